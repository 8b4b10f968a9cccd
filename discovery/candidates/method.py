"""From texts to candidates with any model: choose a strategy, and another where that one fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from discovery.candidates.coverage import read_covers
from discovery.candidates.ids import DimensionWords
from discovery.candidates.local.strategy import LocalStrategy
from discovery.candidates.measure import measure
from discovery.candidates.records import Discovery, Mention
from discovery.candidates.strategy import (
    DiscoverySettings,
    DiscoveryStrategy,
    ExtractedSample,
    Proposals,
)
from discovery.candidates.structured.consolidate import ConsolidationFailed
from discovery.candidates.structured.extract import TEXTS_PER_CALL
from discovery.candidates.structured.strategy import StructuredStrategy
from discovery.config import ModelSettings
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted
from discovery.models.cached import CachedChat
from discovery.models.endpoint import resolve
from discovery.models.protocols import Chat, Request
from discovery.progress import log, working
from discovery.reading.batched import trial_reply
from discovery.reading.batching import UNREADABLE, BatchLimits
from discovery.reading.reader import Reader


class Extraction(NamedTuple):
    """The issues of each text, and how they were asked for."""

    mentions: list[Mention]
    structured: bool
    fallback: str | None = None
    """Why the plain prompt was used, where the structured one was tried."""

    @property
    def failures(self) -> list[str]:
        """Why the model failed, once for each text that it failed on."""
        return [mention.reason or "" for mention in self.mentions if mention.status == "failed"]


def tries_structured(model: ModelSettings, own_prompts: Mapping[str, object]) -> bool:
    """Return whether `model` gets the JSON prompts of a large model, at least for a trial."""
    endpoint = resolve(model)
    if endpoint.kind == "chatbot":
        return True
    if model.structured is not None:
        return model.structured
    # A config's own plain prompt is there to be used.
    has_plain_prompt = "extract" in own_prompts and "extract_structured" not in own_prompts
    return endpoint.is_remote and not has_plain_prompt


@dataclass(frozen=True)
class Method:
    """Discovery with one model.

    Attributes:
        settings: What the config asks of discovery.
        chat: The model that drafts dimensions.
        reader: Tells which texts address a dimension, and on which side.
        extracting_chat: The model that names the issues. A large model does that itself.
    """

    settings: DiscoverySettings
    chat: CachedChat
    reader: Reader
    extracting_chat: CachedChat

    @property
    def tries_structured(self) -> bool:
        """Whether the model gets the JSON prompts, at least for a trial."""
        return tries_structured(self.chat.endpoint.settings, self.settings.own_prompts)

    @property
    def may_fall_back(self) -> bool:
        """Whether the model gets the plain prompts if it cannot follow the JSON ones."""
        endpoint = self.chat.endpoint
        return self.tries_structured and endpoint.is_remote and endpoint.settings.structured is None

    @property
    def extraction_prompts(self) -> tuple[str, ...]:
        """The names of the prompts that `extract` depends on."""
        if self._asks_for_reasons:
            return "extract_reasons", "language"
        return "extract", "extract_structured"

    def first_requests(self, texts: Sequence[Text]) -> tuple[list[Request], str]:
        """Return the calls for `texts` that depend on no new reply, and the others in words."""
        strategy, trial = self._strategy(self.tries_structured), []
        if self.may_fall_back:
            trial = [self._structured.extractor.trial_request()]
            if self.chat.stored_reply(trial[0]) and self._why_unusable(self.chat):
                strategy, trial = self._strategy(structured=False), []
        return strategy.requests(texts) + trial, strategy.further_calls

    @working("Naming the issues")
    def extract(self, texts: Sequence[Text], *, retry_failed: bool = False) -> Extraction:
        """Return the issues of `texts`. With `retry_failed`, failures are asked again."""
        if retry_failed and self.may_fall_back and self._why_unusable(self.chat):
            self._why_unusable(self.chat.afresh())
        extraction = self._extract(texts)
        failed = {mention.item for mention in extraction.mentions if mention.status == "failed"}
        if not (retry_failed and failed):
            return extraction
        strategy = self._strategy(extraction.structured)
        again = strategy.extract_again(texts, failed, self.extracting_chat.afresh())
        by_item = {mention.item: mention for mention in [*extraction.mentions, *again]}
        return extraction._replace(mentions=list(by_item.values()))

    @working("Finding the candidates")
    def candidates(
        self,
        sample: ExtractedSample,
        extraction: Extraction,
        used_ids: Mapping[str, DimensionWords],
        *,
        retry_failed: bool = False,
    ) -> Discovery:
        """Return the candidates of `sample`.

        Args:
            sample: The texts and their issues.
            extraction: How those issues were asked for.
            used_ids: The ids that the study's codebooks have, each with its meaning there.
            retry_failed: Whether to ask again where the model failed before.
        """
        earlier_errors = set(self.chat.errors)
        if retry_failed:
            self.reader.retry_trial()
        uncovered = self._uncovered(sample)
        proposals = self._propose(uncovered, extraction, retry_failed)
        covered = [issue for issue in sample.issues if issue not in uncovered.issues]
        left_out = dict.fromkeys(covered, "A kept dimension covers its text.")
        proposals = replace(proposals, left_out={**left_out, **proposals.left_out})
        wordings = [dimension.draft.wording for dimension in proposals.dimensions]
        covers = read_covers(self.reader, sample.texts, wordings, retry_failed=retry_failed)
        discovery = measure(self.settings, sample, proposals, covers, used_ids)
        if errors := [
            reply for key, reply in self.chat.errors.items() if key not in earlier_errors
        ]:
            discovery.warnings.append(
                "The server failed while the candidates were worded and checked "
                f"({errors[0].detail}). --retry-failed asks again."
            )
        return discovery

    def _uncovered(self, sample: ExtractedSample) -> ExtractedSample:
        """Return `sample` without the issues of the texts that a kept dimension covers."""
        if not self.settings.kept:
            return sample
        covers = read_covers(self.reader, sample.texts, self.settings.kept)
        covered = {item for cover in covers for item in cover.items}
        log.info(
            "The kept dimensions cover %d of the %s. Looking at the rest.",
            len(covered),
            counted(len(sample.texts), "sampled text"),
        )
        mentions = [
            Mention(item=mention.item, status="no_issue") if mention.item in covered else mention
            for mention in sample.mentions
        ]
        return replace(sample, mentions=mentions)

    def _why_unusable(self, chat: Chat) -> str | None:
        extractor = self._structured.extractor
        return extractor.why_unusable(trial_reply(extractor.trial_request(), self.chat, chat))

    def _extract(self, texts: Sequence[Text]) -> Extraction:
        fallback = None
        if self.tries_structured:
            why = self._why_unusable(self.chat) if self.may_fall_back else None
            if not why:
                mentions = self._structured.extract(texts, self.chat)
                unreadable = sum(mention.reason == UNREADABLE for mention in mentions)
                if not self.may_fall_back or 2 * unreadable <= len(texts):
                    return Extraction(mentions, structured=True)
                why = "most of its replies were not in the form asked for"
            name = self.chat.endpoint.name
            fallback = f"{name} got the plain prompt, one text a call, because {why.rstrip('.')}."
            log.info("Falling back to the plain prompt.")
        mentions = self._strategy(structured=False).extract(texts, self.extracting_chat)
        return Extraction(mentions, structured=False, fallback=fallback)

    def _propose(
        self, sample: ExtractedSample, extraction: Extraction, retry_failed: bool
    ) -> Proposals:
        if extraction.structured:
            return self._propose_structured(sample, retry_failed)
        proposals = self._strategy(structured=False).propose(sample, self.chat, self.reader)
        if extraction.fallback:
            return replace(proposals, warnings=[extraction.fallback, *proposals.warnings])
        return proposals

    def _propose_structured(self, sample: ExtractedSample, retry_failed: bool) -> Proposals:
        strategy = self._structured
        if retry_failed:
            strategy = replace(strategy, retry_chat=self.chat.afresh())
        try:
            return strategy.propose(sample, self.chat, self.reader)
        except ConsolidationFailed as error:
            raise InputError(
                f"{self.chat.endpoint.name} did not draft the dimensions: {error}. The issues that "
                "it extracted are kept. Run the command again with --retry-failed, or choose a "
                "larger model. A small one does better with `model.structured: false`."
            ) from None

    @property
    def _asks_for_reasons(self) -> bool:
        is_plain = not self.tries_structured and "extract" not in self.settings.own_prompts
        return is_plain and self.extracting_chat.endpoint.reads_claims

    def _strategy(self, structured: bool) -> DiscoveryStrategy:
        if structured:
            return self._structured
        writes_poles = not self.chat.endpoint.is_tiny
        return LocalStrategy(self.settings, writes_poles, self._asks_for_reasons)

    @property
    def _structured(self) -> StructuredStrategy:
        return StructuredStrategy(self.settings, BatchLimits.of(self.chat.endpoint, TEXTS_PER_CALL))
