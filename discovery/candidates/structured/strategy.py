"""The steps of discovery with a large model.

It extracts the issues, drafts a codebook from all of them, reads the texts against that codebook,
and proposes again from the texts that are left over. Its wording is never replaced.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from discovery.candidates.coverage import Cover, read_covers
from discovery.candidates.records import Mention
from discovery.candidates.strategy import (
    DiscoverySettings,
    ExtractedSample,
    IssueKey,
    Proposals,
    ProposedDimension,
)
from discovery.candidates.structured.consolidate import (
    GROUPS_PER_CALL,
    ConsolidationFailed,
    Consolidator,
)
from discovery.candidates.structured.extract import IssueExtractor
from discovery.candidates.structured.groups import IssueGroup, group_issues, restricted
from discovery.corpus.texts import Text
from discovery.errors import counted, listing
from discovery.models.protocols import Chat, Request
from discovery.progress import working
from discovery.reading.batching import BatchLimits
from discovery.reading.reader import Reader

_FEWEST_LEFT_OVER = 2
# From this many texts, each half of the sample is large enough to draft a codebook from.
_FEWEST_FOR_HALVES = 200
# Two dimensions are the same if their issues have this Jaccard index.
_SAME_ISSUES = 0.5


@dataclass(frozen=True)
class StructuredStrategy:
    """Discovery with a model that can follow the JSON prompts."""

    settings: DiscoverySettings
    limits: BatchLimits
    retry_chat: Chat | None = None
    """With --retry-failed: the model asked afresh, for a draft whose stored replies failed."""

    @property
    def further_calls(self) -> str:
        """The calls beyond `requests`, in words for a dry run."""
        if self.limits.by_hand:
            return "one paste to draft the dimensions, and one for every 60 texts past the first 60"
        return (
            "about as many calls again, to draft the dimensions, read the texts against them, and "
            "do both once more for the texts left over"
        )

    @property
    def extractor(self) -> IssueExtractor:
        """The first step."""
        prompt = self.settings.prompt("extract_structured")
        return IssueExtractor(self.settings.target, prompt, self.limits)

    def requests(self, texts: Sequence[Text]) -> list[Request]:
        """Return the calls that `extract` makes for `texts`, whatever the replies."""
        return self.extractor.requests(texts)

    def extract(self, texts: Sequence[Text], chat: Chat) -> list[Mention]:
        """Return one mention for each of `texts`, in their order."""
        return self.extractor.extract(texts, chat)

    def extract_again(self, texts: Sequence[Text], failed: set[str], chat: Chat) -> list[Mention]:
        """Return new mentions for those of `texts` whose items have `failed`."""
        return self.extract([text for text in texts if text.item in failed], chat)

    def propose(self, sample: ExtractedSample, chat: Chat, reader: Reader) -> Proposals:
        """Return dimensions for `sample`, those that most texts address first.

        Raises:
            ConsolidationFailed: The model gave no usable first draft.
        """
        groups = group_issues(sample)
        if not groups and not self.settings.dimensions:
            return Proposals([])
        codebook = Consolidator(self.settings, sample.issues, chat, self.retry_chat)
        self._draft(codebook, groups, sample, reader)
        if self.limits.by_hand:  # each further step would cost the researcher more pastes
            return self._choose(codebook, sample, reader)
        warnings = []
        try:
            self._draft_from_left_over(codebook, groups, sample, reader)
        except ConsolidationFailed as error:
            warnings.append(_step_failed("propose again from the texts left over", error))
        proposals = self._choose(codebook, sample, reader)
        if len(sample.texts) >= _FEWEST_FOR_HALVES:
            try:
                proposals = self._with_recurrence(proposals, groups, sample, chat)
            except ConsolidationFailed as error:
                warnings.append(_step_failed("draft from each half of the sample", error))
        return replace(proposals, warnings=[*proposals.warnings, *warnings])

    @working("Drafting the dimensions")
    def _draft(
        self,
        codebook: Consolidator,
        groups: Sequence[IssueGroup],
        sample: ExtractedSample,
        reader: Reader,
    ) -> None:
        texts = [text.passage for text in sample.texts]
        reading_task = reader.follow_on_prompt(texts) if self.limits.by_hand else None
        reply = codebook.draft(groups[:GROUPS_PER_CALL], self.settings.count, then=reading_task)
        if reading_task:
            reader.keep_follow_on(reply, texts, codebook.wordings)
        self._draft_more(codebook, groups[GROUPS_PER_CALL:])

    def _draft_more(self, codebook: Consolidator, groups: Sequence[IssueGroup]) -> None:
        for start in range(0, len(groups), GROUPS_PER_CALL):
            codebook.draft(groups[start : start + GROUPS_PER_CALL], self.settings.count // 2 or 1)

    def _draft_from_left_over(
        self,
        codebook: Consolidator,
        groups: Sequence[IssueGroup],
        sample: ExtractedSample,
        reader: Reader,
    ) -> None:
        covers = self._covers(self._worth_reading(codebook), sample, reader)
        covered = {item for cover in covers for item in cover.items}
        left_over = {issue for issue in sample.issues if issue.item not in covered}
        if len({issue.item for issue in left_over}) >= _FEWEST_LEFT_OVER:
            with working("Drafting from the texts left over"):
                self._draft_more(codebook, restricted(groups, left_over))

    def _worth_reading(self, codebook: Consolidator) -> list[ProposedDimension]:
        """Return the dimensions that may earn a place. It bounds the prompt of each reading."""
        own = [each for each in codebook.dimensions.values() if each.origin == "config"]
        others = [each for each in codebook.dimensions.values() if each.origin != "config"]
        others.sort(key=lambda each: -len({issue.item for issue in each.issues}))
        return own + others[: self.settings.count + self.settings.count // 2 + 1]

    def _covers(
        self, dimensions: Sequence[ProposedDimension], sample: ExtractedSample, reader: Reader
    ) -> list[Cover]:
        return read_covers(reader, sample.texts, [each.draft.wording for each in dimensions])

    def _choose(self, codebook: Consolidator, sample: ExtractedSample, reader: Reader) -> Proposals:
        """Return the config's dimensions and those that most texts address, and list the rest."""
        read = self._worth_reading(codebook)
        covers = self._covers(read, sample, reader)
        texts = {each.draft: len(cover.items) for each, cover in zip(read, covers, strict=True)}
        own = [each for each in read if each.origin == "config"]
        addressed = [each for each in read if each.origin != "config" and texts[each.draft]]
        addressed.sort(key=lambda each: -texts[each.draft])
        chosen = own + addressed[: self.settings.count]

        left_out, crowded_out = dict(codebook.left_out), []
        for dimension in codebook.dimensions.values():
            if dimension in chosen:
                continue
            name = dimension.draft.name
            if texts.get(dimension.draft) == 0:
                why = "which no text turned out to address"
            else:
                why = "for which `candidates` left no place"
                crowded_out.append(name)
            left_out |= dict.fromkeys(dimension.issues, f"It went into “{name}”, {why}.")
        warnings = []
        if crowded_out:
            warnings.append(
                f"The model drafted {counted(len(crowded_out), 'rarer dimension')} too: "
                f"{listing(crowded_out)}. Raise `candidates` in the config to make room."
            )
        return Proposals(chosen, left_out, warnings)

    @working("Drafting from each half of the sample")
    def _with_recurrence(
        self,
        proposals: Proposals,
        groups: Sequence[IssueGroup],
        sample: ExtractedSample,
        chat: Chat,
    ) -> Proposals:
        """Return `proposals` with the share of two halves whose own draft has each dimension."""
        order = np.random.default_rng(self.settings.seed).permutation(len(sample.texts))
        recurs = []
        for half in np.array_split(order, 2):
            items = {sample.texts[number].item for number in half}
            shown = restricted(groups, {i for i in sample.issues if i.item in items})
            shown = shown[:GROUPS_PER_CALL]
            codebook = Consolidator(
                replace(self.settings, dimensions=()), sample.issues, chat, self.retry_chat
            )
            codebook.draft(shown, self.settings.count)
            seen = {issue for group in shown for issue in group.issues}
            recurs.append([_is_in(codebook, seen & set(d.issues)) for d in proposals.dimensions])
        dimensions = [
            replace(dimension, recurrence=float(share))
            for dimension, share in zip(proposals.dimensions, np.mean(recurs, axis=0), strict=True)
        ]
        return replace(proposals, dimensions=dimensions)


def _is_in(codebook: Consolidator, issues: set[IssueKey]) -> bool:
    """Return whether a dimension of `codebook` is made of much the same `issues`."""
    others = (set(dimension.issues) for dimension in codebook.dimensions.values())
    return bool(issues) and any(
        len(issues & other) >= _SAME_ISSUES * len(issues | other) for other in others
    )


def _step_failed(step: str, error: ConsolidationFailed) -> str:
    return f"The model did not {step}: {error}. --retry-failed asks it again."
