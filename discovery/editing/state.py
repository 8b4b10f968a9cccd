"""A review at one moment: the decisions in the file, and what is known of the texts they cover."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from discovery.candidates.coverage import Cover, JointPlace, Place, scale_with_sides, standings
from discovery.candidates.drafts import Draft
from discovery.candidates.map import SampleMap, draw_map
from discovery.candidates.records import Candidate
from discovery.codebook.consolidation import WORDING, Entry, LabelEntry
from discovery.codebook.edits import Value
from discovery.codebook.model import Codebook, Example
from discovery.codebook.revision import declares_same_meaning
from discovery.codebook.working_copy import Fault, WorkingCopy
from discovery.config import Config
from discovery.corpus.texts import Text, canonical
from discovery.editing.assistant import Assistant
from discovery.editing.findings import RunFindings
from discovery.models.protocols import Stop
from discovery.names import fold
from discovery.predictions.driver import wording_of
from discovery.reading.queries import Reading, Wording
from discovery.scale import LABEL, NOT_ADDRESSED


@dataclass(frozen=True)
class DimensionRow:
    """An entry of the consolidation file, with the texts that it covers.

    Attributes:
        entry: The entry.
        number: Its position in the file, from 1.
        is_kept: Whether `finalize` would put it into the codebook.
        wording: Its words and examples, as `annotate` would give them to the reader.
        candidate: The run's candidate that it came from, if any.
        basis: Where `cover` comes from. It is the annotator's `reading`; or the stored result of a
            `run` that another model or release read for; or a `guess`, for want of two poles.
        cover: Its texts. Those that are not read yet can only be likely.
        readings: The annotator's readings so far, by item.
        expected: The texts that seemed to address it before they were read.
        notes: What the researcher should know about its wording.
        takes_in: The rows that are merged into it.
    """

    entry: Entry
    number: int
    is_kept: bool
    wording: Wording
    candidate: Candidate | None
    basis: Literal["reading", "run", "guess"]
    cover: Cover
    readings: Mapping[str, Reading] = field(default_factory=dict)
    expected: Sequence[str] = ()
    notes: tuple[str, ...] = ()
    takes_in: tuple["DimensionRow", ...] = ()

    @property
    def id(self) -> str:
        """The entry's id."""
        return self.entry.id

    @property
    def name(self) -> str:
        """The entry's name, or its id while the name is blank."""
        return self.entry.name.strip() or self.id

    @property
    def decision(self) -> str:
        """The entry's decision. One that `--accept-top` chose counts as kept."""
        return "keep" if self.is_kept else self.entry.decision

    @property
    def examples(self) -> dict[str, Example]:
        """The entry's examples, by item."""
        return {example.text_id: example for example in self.entry.examples}

    @property
    def read(self) -> int:
        """How many texts the annotator has read on this wording."""
        return len(self.readings)

    @property
    def unanswered(self) -> set[str]:
        """The texts on which the model's server failed, and which can be asked again."""
        failures = {item: reading.failure or "" for item, reading in self.readings.items()}
        return {item for item, failure in failures.items() if failure.startswith(Stop.ERROR)}

    @property
    def missed(self) -> list[str]:
        """The texts that were expected, or that a merged row has, but that were read as N/A."""
        merged = [item for part in self.takes_in for item in part.cover.items]
        return [
            item
            for item in dict.fromkeys([*merged, *self.expected])
            if item in self.readings and self.readings[item].answer == NOT_ADDRESSED
        ]

    def quote(self, item: str) -> str | None:
        """Return the words of the text `item` that its reading rests on, if the model gave any."""
        return self.readings[item].quote if item in self.readings else None


@dataclass(frozen=True)
class ReviewState:
    """All that the page shows.

    Attributes:
        config: The study's settings.
        findings: The results of the latest run.
        assistant: The models' work.
        history: The codebook versions so far, oldest first.
        version: Names the content of the consolidation file.
        label: The wording of the overall label.
        rows: The file's entries, by id and in order.
        faults: The mistakes that would stop `finalize`.
        overwritten: The values from the page that another program has set back.
        can_undo: Whether there is an edit to undo.
        can_redo: Whether there is an edit to redo.
    """

    config: Config
    findings: RunFindings
    assistant: Assistant
    history: Sequence[Codebook]
    version: str
    label: LabelEntry
    rows: dict[str, DimensionRow]
    faults: list[Fault]
    overwritten: list[Value]
    can_undo: bool
    can_redo: bool

    @property
    def codebook(self) -> Codebook | None:
        """The newest codebook, if there is one."""
        return self.history[-1] if self.history else None

    @property
    def texts(self) -> dict[str, Text]:
        """The sample, by item."""
        return self.findings.texts

    @property
    def kept(self) -> list[DimensionRow]:
        """The rows that `finalize` would put into the codebook."""
        return [row for row in self.rows.values() if row.is_kept]

    @property
    def in_play(self) -> list[DimensionRow]:
        """The rows that are kept or undecided."""
        return [row for row in self.rows.values() if row.decision in ("keep", "undecided")]

    @cached_property
    def kept_set(self) -> dict[str, JointPlace]:
        """Where each text stands under the kept rows together."""
        return standings((row.cover for row in self.kept), list(self.texts))

    @cached_property
    def standings(self) -> dict[str, JointPlace]:
        """Where each text stands under all the rows in play."""
        return standings((row.cover for row in self.in_play), list(self.texts))

    @property
    def missed(self) -> set[str]:
        """The texts that are near a kept dimension, and that none of them covers."""
        near = {item for row in self.kept for item in row.missed}
        return {item for item in near if self.kept_set[item] == "uncovered"}

    @cached_property
    def map(self) -> SampleMap:
        """The map of the sample under the rows in play."""
        covers = {row.id: row.cover for row in self.in_play}
        ring = [id for id in self.findings.ring if id in covers]
        ring += [id for id in covers if id not in ring]
        return draw_map(list(self.texts), {id: covers[id] for id in ring})

    @property
    def unread(self) -> list[DimensionRow]:
        """The rows in play that the annotator has yet to finish."""
        return [r for r in self.in_play if r.basis == "reading" and r.read < len(self.texts)]

    @property
    def unanswered(self) -> set[str]:
        """The texts on which the model's server failed for a row in play."""
        return {item for row in self.in_play for item in row.unanswered}

    def is_settled(self, row: DimensionRow) -> bool:
        """Return whether the count of `row` is final: no text is left that could still be read."""
        is_read = row.read == len(self.texts) and row.read > row.cover.failed
        return row.basis == "run" or (is_read and not row.unanswered)

    def is_counted(self, row: DimensionRow) -> bool:
        """Return whether anything is known of how many texts `row` covers."""
        return bool(row.cover.places) or self.is_settled(row)

    @property
    def not_in_file(self) -> list[Candidate]:
        """The candidates of a later run, which left the edited file as it was."""
        used = {row.candidate.id for row in self.rows.values() if row.candidate}
        return [candidate for id, candidate in self.findings.candidates.items() if id not in used]

    def row_named(self, name: str) -> DimensionRow | None:
        """Return the row that is called `name`, whatever its case, if there is one."""
        return next((row for row in self.rows.values() if fold(row.name) == fold(name)), None)

    def overlaps(self, row: DimensionRow) -> list[tuple[DimensionRow, int]]:
        """Return the other rows in play with how many texts each shares with `row`, most first."""
        own = set(row.cover.items)
        others = [other for other in self.in_play if other is not row]
        shared = [(other, len(own.intersection(other.cover.items))) for other in others]
        return sorted(shared, key=lambda pair: -pair[1])

    def faults_at(self, entry: str | None, field: str) -> list[str]:
        """Return the mistakes in one `field` of the entry with the id `entry`, or of the label."""
        return [f.message for f in self.faults if (f.entry, f.field) == (entry, field)]

    def declares_same_meaning(self, id: str | None) -> bool:
        """Return whether the entry `id`, or the label, is said to keep its meaning this time."""
        return declares_same_meaning(self.rows[id].entry if id else self.label, self.history)

    def is_swapped(self, id: str | None) -> bool:
        """Return whether the entry `id`, or the label, has swapped the newest codebook's poles."""
        asked = self.codebook and self.codebook.questions.get(id or LABEL)
        now = self.rows[id].entry if id else self.label
        return bool(asked and asked.is_swapped_in(now.favor, now.against))

    def is_reworded(self, id: str | None) -> bool:
        """Return whether the newest codebook words the entry `id`, or the label, differently."""
        asked = self.codebook and self.codebook.questions.get(id or LABEL)
        now = self.rows[id].entry if id else self.label
        return bool(asked) and any(
            getattr(asked, part, "") != canonical(getattr(now, part, ""))
            for part in ("definition", "favor", "against")
        )


def rows_of(
    copy: WorkingCopy, assistant: Assistant, drafts: Sequence[Draft], reread: Collection[str]
) -> dict[str, DimensionRow]:
    """Return a row for each entry of a consolidation file, by id. It makes no call.

    Args:
        copy: The file.
        assistant: Has the readings so far.
        drafts: What the model has drafted in this review, for the notes on it.
        reread: The ids of the entries whose counts from the run are to be replaced by a reading.
    """
    rows = {}
    for number, entry in enumerate(copy.entries.values(), 1):
        row = _row(entry, number, entry.id in copy.kept, assistant, entry.id in reread)
        for draft in drafts:
            if (draft.favor, draft.against) == (entry.favor, entry.against):
                row = replace(row, notes=draft.notes)
        rows[entry.id] = row
    for part, heir in copy.decisions.merged.items():
        rows[heir] = replace(rows[heir], takes_in=(*rows[heir].takes_in, rows[part]))
    return rows


def _row(
    entry: Entry, number: int, is_kept: bool, assistant: Assistant, reread: bool
) -> DimensionRow:
    """Return the row of `entry`. Its texts depend on its words alone, never on its decision."""
    config, findings = assistant.work.config, assistant.work.findings
    as_frozen = entry.model_copy(update={part: canonical(getattr(entry, part)) for part in WORDING})
    wording = wording_of(as_frozen)
    unchanged = findings.candidate_worded_as(entry)
    candidate = unchanged or findings.candidates.get(entry.id)
    notes = tuple(unchanged.notes) if unchanged else ()
    row = DimensionRow(entry, number, is_kept, wording, candidate, "reading", Cover(), notes=notes)

    readings = assistant.readings(wording)
    if len(readings) < len(findings.texts):
        if unchanged and not reread and not _has_read_draft(assistant, wording):
            return replace(row, basis="run", cover=Cover.of(unchanged))
        if not unchanged and not _has_two_poles(wording, config.target):
            row = replace(row, basis="guess")
    expected = _expected_items(row, assistant)
    in_order = {item: readings[item] for item in [*expected, *readings] if item in readings}
    read = Cover.from_readings(in_order, scale_with_sides(config.scale))
    likely: dict[str, Place] = {item: "likely" for item in expected if item not in readings}
    cover = Cover({**read.places, **likely}, read.failed)
    return replace(row, cover=cover, readings=readings, expected=expected)


def _has_read_draft(assistant: Assistant, wording: Wording) -> bool:
    """Return whether the annotator has read `wording` without its examples, as a run does."""
    readings = assistant.readings(replace(wording, examples=()))
    return len(readings) == len(assistant.work.findings.texts)


def _has_two_poles(wording: Wording, target: str) -> bool:
    """The template's poles do not count, since they only repeat the overall stance."""
    poles = {wording.favor, wording.against} - {""}
    return len(poles) == 2 and not wording.has_template_poles(target)


def _expected_items(row: DimensionRow, assistant: Assistant) -> list[str]:
    """Return the run's texts while the definition is the run's, and else the nearest texts.

    Where there are no embeddings, a new dimension gets the texts whose extracted issue is its name.
    """
    from_run = row.candidate.items if row.candidate else []
    if row.candidate and canonical(row.candidate.definition) == row.wording.definition:
        return from_run
    by_name = assistant.work.findings.items_raising(row.name)
    return assistant.likely_items(row.wording) or from_run or by_name
