"""A report's table as rows of text, for the terminal, the page, LaTeX and Markdown alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from discovery.agreement.figures import Interval, Undefined
from discovery.report.prose import COEFFICIENT

_CHARACTERS_ACROSS_A_PHONE = 40
_CELL_PADDING = 2  # in characters

TableCell = str | int | float | Interval


@dataclass
class ReportTable:
    """A table whose cells are formatted as they are added.

    An undefined figure becomes a mark such as `n.d.(a)`, and a note gives its reason.

    Attributes:
        title: The caption.
        header: The name of each column.
        left: How many of the first columns hold words and are aligned left. The others hold
            figures.
        in_paper: The number of the paper's table that this one corresponds to, if any.
        about: How to read the table. Only the page shows this.
        legend: Notes that are printed with the table in every format.
        rows: The formatted cells.
        reasons: Why figures are undefined, in the order of their marks.
    """

    title: str
    header: Sequence[str]
    left: int = 1
    in_paper: int | None = None
    about: str = ""
    legend: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)

    @property
    def heading(self) -> str:
        """The title, with the number of the paper's table if there is one."""
        return f"{self.title} (the paper's Table {self.in_paper})" if self.in_paper else self.title

    @property
    def notes(self) -> list[str]:
        """The legend, followed by the reason for each mark of an undefined figure."""
        undefined = [f"{self._mark(reason)}: undefined, as {reason}." for reason in self.reasons]
        return self.legend + undefined

    @property
    def fits_a_phone(self) -> bool:
        """Whether the table is narrow enough for a phone's screen once its words are wrapped."""
        width = sum(self._least_width(column) for column in range(len(self.header)))
        return width <= _CHARACTERS_ACROSS_A_PHONE

    def add(self, *cells: TableCell) -> None:
        """Add a row of `cells`, each formatted by `text`."""
        self.rows.append([self.text(cell) for cell in cells])

    def text(self, cell: TableCell, style: str = COEFFICIENT) -> str:
        """Format one cell. If it is undefined, also record its reason for the notes.

        Args:
            cell: A text, a count, a figure or an interval.
            style: The format of a figure, or of an interval's bounds.
        """
        match cell:
            case Undefined():
                if cell.reason not in self.reasons:
                    self.reasons.append(cell.reason)
                return self._mark(cell.reason)
            case Interval():
                return f"[{cell.low:{style}}, {cell.high:{style}}]"
            case float():
                return f"{cell:{style}}"
            case int():
                return f"{cell:,}"
        return cell

    def _mark(self, reason: str) -> str:
        letter = chr(ord("a") + self.reasons.index(reason))
        return f"n.d.({letter})"

    def _least_width(self, column: int) -> int:
        """Return a column's width in characters, given that words wrap and figures do not."""
        unbreakable = self.header[column].split()
        for row in self.rows:
            if column < self.left:
                unbreakable.extend(row[column].split())
            else:
                unbreakable.append(row[column])
        return _CELL_PADDING + max(map(len, unbreakable), default=0)
