"""From texts to candidates with any model: in JSON where it can, and plainly where it cannot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from discovery.candidates.extract import extract, extraction_requests
from discovery.candidates.records import Discovery, Mention
from discovery.candidates.structured import UNREADABLE, StructuredExtractor
from discovery.corpus.texts import Text
from discovery.models.cached import CachedChat
from discovery.models.prompts import load_prompt
from discovery.models.protocols import Embedder, Request
from discovery.progress import log


class Extraction(NamedTuple):
    mentions: list[Mention]
    structured: bool
    fallback: str | None = None
    """Why the plain prompt was used, where the structured one was tried."""


@dataclass(frozen=True)
class Method:
    target: str
    chat: CachedChat
    prompts: Mapping[str, Path] = field(default_factory=dict)

    @property
    def tries_structured(self) -> bool:
        endpoint = self.chat.endpoint
        if endpoint.settings.structured is not None:
            return endpoint.settings.structured
        # A config's own plain prompt is there to be used.
        own_plain = "extract" in self.prompts and "extract_structured" not in self.prompts
        return endpoint.is_remote and not own_plain

    @property
    def may_fall_back(self) -> bool:
        return self.tries_structured and self.chat.endpoint.settings.structured is None

    def first_requests(self, texts: Sequence[Text]) -> list[Request]:
        """The calls that do not depend on a new reply. Nothing is sent."""
        structured = self._structured()
        trial = [structured.trial_request()] if self.may_fall_back else []
        failed_before = self.chat.estimate(trial).stored and structured.why_unusable(self.chat)
        if failed_before or not self.tries_structured:
            return extraction_requests(self.target, texts, self.prompts)
        return structured.requests(texts) + trial

    def extract(self, texts: Sequence[Text], *, retry_failed: bool = False) -> Extraction:
        found = self._extract(texts)
        if not retry_failed:
            return found
        # A failed text's last call was its own, so the new reply replaces that one in the cache.
        failed = [t for t, m in zip(texts, found.mentions, strict=True) if m.status == "failed"]
        if found.structured:
            again = self._structured().extract_singly(failed, self.chat.afresh())
        else:
            again = extract(self.target, failed, self.chat.afresh(), self.prompts)
        by_item = {mention.item: mention for mention in [*found.mentions, *again]}
        return found._replace(mentions=list(by_item.values()))

    def candidates(
        self,
        texts: Sequence[Text],
        found: Extraction,
        embedder: Embedder,
        *,
        count: int = 8,
        seed: int = 0,
        retry_failed: bool = False,
    ) -> Discovery:
        # scikit-learn takes a second to import, which a run with nothing to do is spared.
        from discovery.candidates.consolidate import Unconsolidated, consolidate
        from discovery.candidates.discover import discover
        from discovery.candidates.space import IssueSpace

        warnings = [found.fallback] if found.fallback else []
        if found.structured:
            space = IssueSpace(self.target, texts, found.mentions, embedder)
            prompt = load_prompt("consolidate", self.prompts)
            for chat in [self.chat, self.chat.afresh()][: 1 + retry_failed]:
                try:
                    return consolidate(space, chat, prompt, count=count, seed=seed)
                except Unconsolidated as why:
                    warnings = [
                        f"The model did not consolidate the clusters: {why}. They were worded one "
                        "by one. --retry-failed asks it again."
                    ]
        discovery = discover(
            self.target,
            texts,
            found.mentions,
            embedder=embedder,
            chat=self.chat,
            count=count,
            seed=seed,
            prompts=self.prompts,
        )
        discovery.warnings[:0] = warnings
        return discovery

    def _extract(self, texts: Sequence[Text]) -> Extraction:
        fallback = None
        if self.tries_structured:
            structured = self._structured()
            why = structured.why_unusable(self.chat) if self.may_fall_back else None
            if not why:
                mentions = structured.extract(texts, self.chat)
                unreadable = sum(mention.reason == UNREADABLE for mention in mentions)
                if not self.may_fall_back or 2 * unreadable <= len(texts):
                    return Extraction(mentions, structured=True)
                why = "most of its replies were not in the form asked for"
            name = self.chat.endpoint.name
            fallback = f"{name} got the plain prompt, one text a call, because {why.rstrip('.')}."
            log.info("Falling back to the plain prompt.")
        return Extraction(extract(self.target, texts, self.chat, self.prompts), False, fallback)

    def _structured(self) -> StructuredExtractor:
        prompt = load_prompt("extract_structured", self.prompts)
        return StructuredExtractor(self.target, prompt, self.chat.endpoint.settings.texts_per_call)
