"""Which rows of a table of predictions belong to which study."""

from collections.abc import Sequence
from dataclasses import dataclass

from discovery.errors import InputError, suggestion
from discovery.files.tables import Origin
from discovery.files.tables.cells import value_key
from discovery.files.tables.where import Where
from discovery.predictions.file_reader import predicted_targets
from discovery.predictions.systems import read_systems
from discovery.project.members import Member, Members


@dataclass(frozen=True)
class SortedPredictions:
    """The targets that each of some `tables` has rows on, and the `names` that stand for them."""

    tables: dict[Origin, set[str]]
    names: dict[str, str]

    def of(self, member: Member) -> tuple[list[Origin], Where]:
        """Return the tables that have rows on the target of `member`, and a filter for those rows.

        Raises:
            InputError: If there are tables, and none has.
        """
        own = [table for table, targets in self.tables.items() if member.target in targets]
        if self.tables and not own:
            raise InputError(
                "no row of the predictions has it as its `target`. Add those rows, or give the "
                "file with each other study's own config."
            )
        return own, {"target": [name for name, to in self.names.items() if to == member.target]}


def sort_predictions(members: Members, tables: Sequence[Origin]) -> SortedPredictions:
    """Find the targets of `members` in the `tables`, and refuse a row that names no study's."""
    names, found = members.target_names().targets, {}
    for table in tables:
        targets = predicted_targets(table)
        for name in targets:
            if value_key(name) not in names:
                fix = suggestion(name, (member.target for member in members.studies))
                raise InputError(
                    f"{table}, column 'target': {name!r} is not a target of this project. {fix}"
                )
        found[table] = {names[value_key(name)] for name in targets}
    return SortedPredictions(found, names)


def systems_to_remove(members: Members, member: Member, names: Sequence[str]) -> list[str]:
    """Return those of `names` that `member` keeps, and any that none of `members` does."""
    kept = {
        own: {system.name for system in read_systems(own.folder.path)} for own in members.studies
    }
    known = set().union(*kept.values())
    return [name for name in names if name in kept[member] or name not in known]
