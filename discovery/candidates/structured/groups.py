"""Gather the extracted issues whose phrases mean the same, so that a prompt lists each once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from discovery.candidates.strategy import ExtractedSample, IssueKey
from discovery.models.local.loading import can_run_models
from discovery.models.protocols import Embedder
from discovery.names import fold

# A model does better than embeddings at telling which phrases belong together. So they are used
# only to shorten a list that is longer than this.
_LONGEST_PLAIN_LIST = 150
# The cosine from which two phrases are one, as "waiting time" and "wait times" are.
_SAME_MEANING = 0.85


@dataclass(frozen=True)
class IssueGroup:
    """One issue, and each place where a text raises it."""

    issues: tuple[IssueKey, ...]

    @property
    def items(self) -> set[str]:
        """The texts that raise it."""
        return {issue.item for issue in self.issues}

    @property
    def phrases(self) -> list[str]:
        """Its phrases, the commonest first."""
        return [phrase for phrase, _ in Counter(i.phrase for i in self.issues).most_common()]


def group_issues(sample: ExtractedSample) -> list[IssueGroup]:
    """Return every issue of `sample` in exactly one group, the largest groups first."""
    by_phrase: dict[str, list[IssueKey]] = {}
    for issue in sample.issues:
        by_phrase.setdefault(fold(issue.phrase), []).append(issue)
    groups = _largest_first(IssueGroup(tuple(issues)) for issues in by_phrase.values())
    if len(groups) > _LONGEST_PLAIN_LIST and can_run_models():
        return _merge_synonyms(groups, sample.load_embedder())
    return groups


def restricted(groups: Iterable[IssueGroup], issues: set[IssueKey]) -> list[IssueGroup]:
    """Return what is left of `groups` when only `issues` count, the largest first."""
    parts = (tuple(issue for issue in group.issues if issue in issues) for group in groups)
    return _largest_first(IssueGroup(part) for part in parts if part)


def _merge_synonyms(groups: Sequence[IssueGroup], embedder: Embedder) -> list[IssueGroup]:
    """Join each group to a larger one with the same meaning.

    A phrase is compared only with the commonest phrase of a group, so that no chain of near
    phrases can join two different issues.
    """
    vectors = embedder.embed([group.phrases[0] for group in groups])
    merged: dict[int, list[IssueKey]] = {}
    for number, group in enumerate(groups):
        heads = list(merged)
        likeness = vectors[heads] @ vectors[number]
        if heads and likeness.max() >= _SAME_MEANING:
            merged[heads[int(np.argmax(likeness))]] += group.issues
        else:
            merged[number] = list(group.issues)
    return _largest_first(IssueGroup(tuple(issues)) for issues in merged.values())


def _largest_first(groups: Iterable[IssueGroup]) -> list[IssueGroup]:
    return sorted(groups, key=lambda group: -len(group.items))
