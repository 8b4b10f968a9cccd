"""What `discovery run` left in the study's folder: the sample, its issues and the candidates."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from discovery.candidates.coverage import Cover
from discovery.candidates.map import ring_order
from discovery.candidates.records import Candidate, Discovery, Issue, IssueOutcome, Mention
from discovery.codebook.consolidation import Entry
from discovery.corpus.texts import Text, canonical
from discovery.files.stored import read_json, read_jsonl
from discovery.names import fold
from discovery.store.folder import Folder

_NOT_RECORDED = "The run did not record where these went."


class TracedIssue(NamedTuple):
    """An extracted issue and where it went, like a row of `mentions.csv`."""

    item: str
    issue: Issue
    candidate: str | None
    reason: str | None
    """Why it has no candidate, or why its text is not among that candidate's."""


@dataclass(frozen=True)
class RunFindings:
    """The results of the latest run.

    Attributes:
        texts: The sample, by item.
        mentions: What the model extracted from each sampled text.
        candidates: By id. There are none before a run, or if the sample was drawn again since.
        warnings: The run's warnings.
        outcomes: Where each issue went. Releases before 1.1 did not record that.
        has_halves: Whether recurrence comes from a draft on each half of the sample.
    """

    texts: dict[str, Text]
    mentions: list[Mention]
    candidates: dict[str, Candidate] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    outcomes: list[IssueOutcome] = field(default_factory=list)
    has_halves: bool = False

    @classmethod
    def read(cls, folder: Folder) -> Self:
        """Return the findings that are stored in `folder`."""
        texts = {text.item: text for text in folder.sampled_texts()}
        mentions = read_jsonl(folder.mentions, Mention) if folder.mentions.exists() else []
        mentions = [mention for mention in mentions if mention.item in texts]
        if not folder.candidates.exists():
            return cls(texts, mentions)
        found = read_json(folder.candidates, Discovery)
        covered = {item for candidate in found.candidates for item in candidate.items}
        if covered.union(found.uncovered) != set(texts):
            return cls(texts, mentions)
        candidates = {candidate.id: candidate for candidate in found.candidates}
        return cls(
            texts, mentions, candidates, found.warnings, found.issues or [], found.has_halves
        )

    @cached_property
    def ring(self) -> list[str]:
        """The candidates' order on the map. It is fixed, so that edits do not move them."""
        return ring_order({id: Cover.of(candidate) for id, candidate in self.candidates.items()})

    @cached_property
    def issues(self) -> list[TracedIssue]:
        """Every extracted issue, in the order of the texts."""
        outcomes = {(outcome.item, outcome.phrase): outcome for outcome in self.outcomes}
        traced = []
        for mention in self.mentions:
            for issue in mention.issues:
                outcome = outcomes.get((mention.item, issue.phrase))
                candidate = outcome.candidate if outcome else None
                reason = outcome.reason if outcome else _NOT_RECORDED
                traced.append(TracedIssue(mention.item, issue, candidate, reason))
        return traced

    def items_raising(self, phrase: str) -> list[str]:
        """Return the texts from which the issue `phrase` was extracted."""
        return [each.item for each in self.issues if fold(each.issue.phrase) == fold(phrase)]

    def candidate_worded_as(self, entry: Entry) -> Candidate | None:
        """Return the candidate whose definition and poles `entry` still has, if there is one."""
        words = _words(entry)
        return next((each for each in self.candidates.values() if _words(each) == words), None)


def _words(dimension: Entry | Candidate) -> list[str]:
    return [canonical(part) for part in (dimension.definition, dimension.favor, dimension.against)]
