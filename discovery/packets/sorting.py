"""Sort the rows of a returned file that has answers on several targets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from discovery.errors import InputError, counted, listing, suggestion
from discovery.files.tables import Origin, Table
from discovery.files.tables.cells import value_key
from discovery.names import fold
from discovery.packets.checking import CheckedFile
from discovery.packets.formats import open_returned
from discovery.packets.matching import RowError, StudyIndex
from discovery.packets.returned import METADATA_COLUMNS, CollectOptions, ReturnedTable, cells_of
from discovery.progress import log


class TargetNames(NamedTuple):
    """How a table can name a project's targets.

    Attributes:
        columns: The case-folded names that a column of targets may have, in order of preference.
        targets: The target that each value stands for, by its `value_key`.
    """

    columns: list[str]
    targets: dict[str, str]


class Sorter:
    """Sorts returned files among the studies of a project.

    Args:
        studies: Each study, by its target.
        names: How a table can name them.

    Attributes:
        tables: For each target, its part of each file that has any.
        unsorted: The files that cannot be read, or that have rows of no study, with their faults.
        packets: The ids of the packets that each file has rows of.
    """

    def __init__(self, studies: Mapping[str, StudyIndex], names: TargetNames) -> None:
        self._studies, self._names = studies, names
        self._packets = {id: target for target, study in studies.items() for id in study.packets}
        self.tables: dict[str, dict[Origin, list[ReturnedTable]]] = {own: {} for own in studies}
        self.unsorted: list[CheckedFile] = []
        self.packets: dict[Origin, set[str]] = {}

    def add(self, origin: Origin, options: CollectOptions) -> None:
        """Read the file `origin` as the `options` say, and give each study its rows."""
        questions = {name for study in self._studies.values() for name in study.question_names}
        parts, faults = [], []
        try:
            for table, owner, _ in open_returned(origin, questions, options):
                column = next(filter(table.find, self._names.columns), "target")
                targets, own_faults = self._targets(table, column)
                faults += own_faults
                self.packets.setdefault(origin, set()).update(cells_of(table, "packet"))
                for target in filter(None, dict.fromkeys(targets)):
                    keep = [own == target for own in targets]
                    parts.append((target, _part(table, keep, self._studies[target], column), owner))
        except InputError as error:
            faults.append(str(error))
        is_joint = len({target for target, _, _ in parts}) > 1
        for target, part, owner in parts:
            self.tables[target].setdefault(origin, []).append(ReturnedTable(part, owner, is_joint))
        if faults:
            self.unsorted.append(CheckedFile(origin, faults=faults))

    def _targets(self, table: Table, column: str) -> tuple[list[str | None], list[str]]:
        """Return each row's target, which `column` may name, and the faults of those with none."""
        if not len(table):
            raise InputError(f"{table.place()}: holds no answers. Give a table that has rows.")
        if not any(map(table.find, ["packet", column, "item", "text"])):
            raise InputError(
                f"{table.place()}: has no column to say which target a row is about. Add one "
                "called `target`, or collect the file with its own study's config."
            )
        packets, names, items = (cells_of(table, name) for name in ("packet", column, "item"))
        texts = table.cells[text] if (text := table.find("text")) else items
        # A row that was retyped may have lost its packet id. The others of its sheet have it.
        only_packet = next(iter(ids)) if len(ids := set(packets) - {""}) == 1 else ""
        targets: list[str | None] = []
        unsorted: dict[tuple[str | None, str], list[int]] = {}
        for number, packet, name, item, text in zip(
            table.numbers, packets, names, items, texts, strict=True
        ):
            try:
                packet = packet or ("" if name else only_packet)
                targets.append(self._target(packet, column, name, [item, text]))
            except RowError as error:
                targets.append(None)
                unsorted.setdefault((error.column, str(error)), []).append(number)
        faults = []
        for (at_fault, message), (first, *others) in unsorted.items():
            more = f" The same holds for {counted(len(others), 'more row')}." if others else ""
            faults.append(
                f"{table.place(first, at_fault and table.find(at_fault))}: {message}{more}"
            )
        return targets, faults

    def _target(self, packet: str, column: str, name: str, keys: Iterable[str]) -> str:
        if packet:
            if packet not in self._packets:
                raise RowError(
                    "packet",
                    f"{packet!r} is not a packet of any study of this project. Check the project "
                    "file, or copy the id from the packet that went out.",
                )
            return self._packets[packet]
        if name:
            if value_key(name) not in self._names.targets:
                fix = suggestion(name, self._studies)
                raise RowError(column, f"{name!r} is not a target of this project. {fix}")
            return self._names.targets[value_key(name)]
        # A corpus's own ids are not used, since another study's corpus may have the same ones.
        known = [
            target
            for target, study in self._studies.items()
            if any(key and study.has_text(key) for key in keys)
        ]
        if len(known) == 1:
            return known[0]
        cause = f"its text is in the studies of {listing(known)}" if known else "no study drew it"
        raise RowError(
            None,
            f"does not say which target it is about, and {cause}. Name it in a column `target`.",
        )


def without_other_studies(
    tables: Sequence[ReturnedTable], study: StudyIndex
) -> Sequence[ReturnedTable]:
    """Return the part of a project's packet that belongs to `study`, and warn of the rest.

    Any other file's `tables` are returned as they are.
    """
    packets = [cells_of(table, "packet") for table, *_ in tables]
    if not any(packet in study.packets for cells in packets for packet in cells):
        return tables
    kept = []
    for (table, owner, _), cells in zip(tables, packets, strict=True):
        ours = [packet in study.packets for packet in cells]
        if all(ours) and not table.find("target"):
            kept.append(ReturnedTable(table, owner, is_part=len(tables) > 1))
        elif any(ours):
            names = cells_of(table, "target")
            own_names = {"", *(name for name, is_ours in zip(names, ours, strict=True) if is_ours)}
            keep = [name in own_names for name in names]
            kept.append(ReturnedTable(_part(table, keep, study, "target"), owner, not all(keep)))
    if others := sum(len(own.table) for own in tables) - sum(len(own.table) for own in kept):
        log.warning(
            "%s: left out %s of other studies. Collect with the project file to take them all.",
            tables[0].table.source.origin,
            counted(others, "row"),
        )
    return kept


def _part(table: Table, keep: Sequence[bool], study: StudyIndex, target_column: str) -> Table:
    """Return the rows to `keep`, without their target and the columns that only others fill."""
    part = table.only(keep)
    known = {*METADATA_COLUMNS, *study.question_ids}
    columns = [
        column
        for column in table.columns
        if fold(column) != target_column
        and (fold(column) in known or any(part.cells[column]) or not any(table.cells[column]))
    ]
    return replace(part, columns=columns)
