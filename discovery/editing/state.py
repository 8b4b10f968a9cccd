"""A review at one moment: the decisions in the file, and what is known of the texts they cover."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from discovery.candidates.coverage import Cover, JointPlace, merged, standings
from discovery.candidates.drafts import Draft
from discovery.candidates.map import Map, draw_map
from discovery.candidates.records import Candidate
from discovery.codebook.consolidation import Entry, LabelEntry
from discovery.codebook.model import Codebook, Example
from discovery.codebook.working_copy import Fault, WorkingCopy
from discovery.config import Config
from discovery.corpus.texts import Text, canonical, item_id
from discovery.editing.assistant import Assistant
from discovery.editing.evidence import Evidence
from discovery.predictions.trial import Wording, with_readings
from discovery.scale import LABEL


@dataclass(frozen=True)
class Row:
    """An entry of the file, with its evidence."""

    entry: Entry
    number: int
    is_kept: bool
    cover: Cover
    basis: Literal["run", "reading", "embeddings", "none"]
    """Whose word `cover` is: the run's, the model's on this wording, or the embeddings' alone."""
    read: int = 0
    failed: int = 0
    """Both count texts, where the basis is a reading."""
    missed: tuple[str, ...] = ()
    """Texts that seemed to raise it, but in which the model then found neither pole."""
    candidate: Candidate | None = None
    notes: tuple[str, ...] = ()
    takes_in: tuple["Row", ...] = ()
    """The entries that are merged into it, whose texts `cover` includes."""

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def name(self) -> str:
        return self.entry.name.strip() or self.id

    @property
    def decision(self) -> str:
        return "keep" if self.is_kept else self.entry.decision

    @property
    def wording(self) -> Wording:
        return Wording(*(canonical(getattr(self.entry, part)) for part in Wording._fields))

    @property
    def examples(self) -> dict[str, Example]:
        return {item_id(example.text): example for example in self.entry.examples}


@dataclass(frozen=True)
class State:
    config: Config
    evidence: Evidence
    assistant: Assistant
    codebook: Codebook | None
    """The newest."""
    version: str
    label: LabelEntry
    rows: dict[str, Row]
    faults: list[Fault]
    can_undo: bool
    can_redo: bool

    @property
    def texts(self) -> dict[str, Text]:
        return self.evidence.texts

    @property
    def kept(self) -> list[Row]:
        return [row for row in self.rows.values() if row.is_kept]

    @cached_property
    def kept_set(self) -> dict[str, JointPlace]:
        """Each text under the kept dimensions together."""
        return standings((row.cover for row in self.kept), [*self.texts])

    @property
    def missed(self) -> set[str]:
        """The texts that are near a kept dimension, and that none of them covers."""
        return {i for row in self.kept for i in row.missed if self.kept_set[i] == "uncovered"}

    @property
    def in_play(self) -> list[Row]:
        """Those that are kept or may yet be."""
        return [row for row in self.rows.values() if row.decision in ("keep", "undecided")]

    @cached_property
    def standings(self) -> dict[str, JointPlace]:
        return standings((row.cover for row in self.in_play), [*self.texts])

    @cached_property
    def map(self) -> Map:
        covers = {row.id: row.cover for row in self.in_play}
        ring = dict.fromkeys([*(id for id in self.evidence.ring if id in covers), *covers])
        return draw_map([*self.texts], {id: covers[id] for id in ring})

    @property
    def to_read(self) -> list[Row]:
        """Those that the model is to read every text for."""
        return [r for r in self.rows.values() if r.basis == "reading" and r.decision != "drop"]

    @property
    def is_reading(self) -> bool:
        return any(row.read < len(self.texts) for row in self.to_read)

    @property
    def not_in_file(self) -> list[Candidate]:
        """Candidates of a later run, which left the edited file as it was."""
        used = {row.candidate.id for row in self.rows.values() if row.candidate}
        return [c for id, c in self.evidence.candidates.items() if id not in used]

    def overlaps(self, row: Row) -> list[tuple[Row, int]]:
        """The others in play, with how many texts each shares with this one, the most first."""
        own = {*row.cover.items}
        shared = [(r, len(own & {*r.cover.items})) for r in self.in_play if r is not row]
        return sorted(shared, key=lambda pair: -pair[1])

    def faults_at(self, entry: str | None, field: str) -> list[str]:
        return [f.message for f in self.faults if (f.entry, f.field) == (entry, field)]

    def is_reworded(self, id: str | None) -> bool:
        """Whether the newest codebook asks this dimension, or the label, in other words."""
        asked = self.codebook and self.codebook.questions.get(id or LABEL)
        now = self.rows[id].entry if id else self.label
        return bool(asked) and any(
            getattr(asked, part, "") != canonical(getattr(now, part, ""))
            for part in ("definition", "favor", "against")
        )


def rows_of(
    copy: WorkingCopy, target: str, evidence: Evidence, assistant: Assistant, drafts: list[Draft]
) -> dict[str, Row]:
    """`drafts` are those that the model has made in this review, for the sake of their notes."""
    rows = {}
    for number, entry in enumerate(copy.entries.values(), 1):
        row = _row(entry, number, entry.id in copy.kept, target, evidence, assistant)
        own = (d for d in drafts if (d.favor, d.against) == (entry.favor, entry.against))
        rows[entry.id] = replace(row, notes=next((d.notes for d in own), row.notes))
    for id, row in rows.items():
        if parts := tuple(rows[part] for part, heir in copy.decisions.merged.items() if heir == id):
            cover = merged(part.cover for part in (row, *parts))
            rows[id] = replace(row, cover=cover, takes_in=parts)
    return rows


def _row(
    entry: Entry, number: int, is_kept: bool, target: str, evidence: Evidence, assistant: Assistant
) -> Row:
    """The run's finding stands for a draft. What is kept or reworded is read text by text."""
    row = Row(entry, number, is_kept, Cover(), "none", candidate=evidence.candidates.get(entry.id))
    if finding := evidence.finding(entry):
        candidate, cover = finding
        row = replace(row, cover=cover, basis="run", candidate=candidate, notes=(*candidate.notes,))
    is_readable = row.wording.is_readable(target)
    if (finding and not (is_kept and is_readable)) or not (tried := assistant.tried(row.wording)):
        return row
    readings = tried.readings.copy()
    guess = row.cover if finding else Cover(dict.fromkeys(tried.ranking.likely, "likely"))
    return replace(
        row,
        cover=with_readings(guess, readings, tried.ranking.items),
        basis="reading" if is_readable else "embeddings",
        read=len(readings),
        failed=[*readings.values()].count("failed"),
        missed=tuple(item for item in guess.places if readings.get(item) == "not_addressed"),
    )
