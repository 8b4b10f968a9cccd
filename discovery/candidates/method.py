"""From texts to candidates with any model: chooses the way, and another where that one fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from discovery.candidates.checked.way import CheckedWay
from discovery.candidates.clustered.way import ClusteredWay
from discovery.candidates.ids import Wording
from discovery.candidates.measure import measure
from discovery.candidates.records import Discovery, Mention
from discovery.candidates.space import IssueSpace
from discovery.candidates.structured.consolidate import Unconsolidated
from discovery.candidates.structured.extract import UNREADABLE
from discovery.candidates.structured.way import StructuredWay
from discovery.candidates.way import Brief, Findings, Way
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted
from discovery.models.cached import CachedChat
from discovery.models.endpoint import SMALL_MODEL
from discovery.models.protocols import Chat, Embedder, Request, Stop
from discovery.progress import log, working


class Extraction(NamedTuple):
    mentions: list[Mention]
    structured: bool
    fallback: str | None = None
    """Why the plain prompt was used, where the structured one was tried."""


@dataclass(frozen=True)
class Method:
    brief: Brief
    chat: CachedChat
    entailment: Chat
    """Tells the texts' sides in the clustered way. It is loaded only then."""

    @property
    def tries_structured(self) -> bool:
        endpoint, own = self.chat.endpoint, self.brief.own_prompts
        if endpoint.settings.structured is not None:
            return endpoint.settings.structured
        # A config's own plain prompt is there to be used.
        return endpoint.is_remote and ("extract" not in own or "extract_structured" in own)

    @property
    def may_fall_back(self) -> bool:
        return self.tries_structured and self.chat.endpoint.settings.structured is None

    @property
    def checks(self) -> bool:
        plain = not self.tries_structured and "extract" not in self.brief.own_prompts
        return plain and self.chat.endpoint.reads_claims

    @property
    def extraction_prompts(self) -> tuple[str, ...]:
        return ("extract_reasons", "language") if self.checks else ("extract", "extract_structured")

    def first_requests(self, texts: Sequence[Text]) -> tuple[list[Request], str]:
        """The calls that depend on no new reply, and the others in words. Nothing is sent."""
        trial = [self._structured.extractor.trial_request()] if self.may_fall_back else []
        if self.chat.estimate(trial).stored and self._why_unusable(self.chat):
            return self._clustered.requests(texts), self._clustered.further_calls
        way = self._way(self.tries_structured)
        return way.requests(texts) + trial, way.further_calls

    @working("Naming the issues")
    def extract(self, texts: Sequence[Text], *, retry_failed: bool = False) -> Extraction:
        if retry_failed and self.may_fall_back and self._why_unusable(self.chat):
            self._why_unusable(self.chat.afresh())
        found = self._extract(texts)
        failed = {mention.item for mention in found.mentions if mention.status == "failed"}
        if not (retry_failed and failed):
            return found
        again = self._way(found.structured).extract_again(texts, failed, self.chat.afresh())
        by_item = {mention.item: mention for mention in [*found.mentions, *again]}
        return found._replace(mentions=list(by_item.values()))

    @working("Finding the candidates")
    def candidates(
        self,
        texts: Sequence[Text],
        found: Extraction,
        embedder: Embedder,
        used_ids: Mapping[str, Wording],
        *,
        retry_failed: bool = False,
    ) -> Discovery:
        space = IssueSpace(self.brief.target, texts, found.mentions, embedder)
        earlier = set(self.chat.errors)
        discovery = measure(space, self._find(space, found, retry_failed), used_ids)
        if errors := [reply for key, reply in self.chat.errors.items() if key not in earlier]:
            discovery.warnings.append(
                f"{counted(len(errors), 'call')} failed while the candidates were worded and "
                f"checked ({errors[0].detail}). --retry-failed asks again."
            )
        return discovery

    def _why_unusable(self, chat: Chat) -> str | None:
        """Try the structured prompt. A server's error tells nothing of the model, and ends the run
        unless it is a finished study's, replayed."""
        extractor, sent = self._structured.extractor, self.chat.sent
        [(_, reply)] = chat.complete([extractor.trial_request()])
        if reply.stop is Stop.ERROR and self.chat.sent != sent:
            raise InputError(
                f"{self.chat.endpoint.host} failed the first call ({reply.detail}). Check the "
                "server, then run the command again. A slow one needs a longer `model.timeout`, "
                "and `model.structured: false` sends shorter calls."
            )
        return extractor.why_unusable(reply)

    def _extract(self, texts: Sequence[Text]) -> Extraction:
        fallback = None
        if self.tries_structured:
            way = self._structured
            why = self._why_unusable(self.chat) if self.may_fall_back else None
            if not why:
                mentions = way.extract(texts, self.chat)
                unreadable = sum(mention.reason == UNREADABLE for mention in mentions)
                if not self.may_fall_back or 2 * unreadable <= len(texts):
                    return Extraction(mentions, structured=True)
                why = "most of its replies were not in the form asked for"
            name = self.chat.endpoint.name
            fallback = f"{name} got the plain prompt, one text a call, because {why.rstrip('.')}."
            log.info("Falling back to the plain prompt.")
        return Extraction(self._way(structured=False).extract(texts, self.chat), False, fallback)

    def _find(self, space: IssueSpace, found: Extraction, retry_failed: bool) -> Findings:
        way, warnings = self._way(found.structured), [found.fallback] if found.fallback else []
        for chat in [self.chat, self.chat.afresh()][: 1 + retry_failed]:
            try:
                findings = way.find(space, chat)
            except Unconsolidated as error:
                why = str(error)
            else:
                return replace(findings, warnings=[*warnings, *findings.warnings])
        warning = (
            f"The model did not consolidate the clusters: {why}. They were worded one by one. "
            "--retry-failed asks it again."
        )
        return replace(self._clustered.find(space, self.chat), warnings=[warning])

    def _way(self, structured: bool) -> Way:
        if structured:
            return self._structured
        return CheckedWay(self.brief) if self.checks else self._clustered

    @property
    def _structured(self) -> StructuredWay:
        return StructuredWay(self.brief, self.chat.endpoint.settings.texts_per_call)

    @property
    def _clustered(self) -> ClusteredWay:
        writes_poles = self.chat.endpoint.model != SMALL_MODEL
        return ClusteredWay(self.brief, self.entailment, writes_poles)
