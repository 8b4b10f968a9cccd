"""Have a large model name the issues of several texts in one call, each with a quotation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from discovery.candidates.records import Issue, Mention
from discovery.corpus.texts import Passage, Text, text_and_context
from discovery.models.json_replies import json_objects, strict_schema
from discovery.models.prompts import Prompt
from discovery.models.protocols import Chat, Reply, Request
from discovery.progress import track
from discovery.reading.batching import (
    UNREADABLE,
    BatchedCalls,
    BatchLimits,
    Checked,
    TextEntry,
    find_quote,
    texts_json,
)
from discovery.reading.passages import explain_contexts

TEXTS_PER_CALL = 10

_LONGEST_PHRASE = 80
_TOKENS_PER_TEXT = 200
# The trial has texts of its own, so that no text of the corpus can decide how the others are read.
_TRIAL_TARGET = "A footbridge over the river"
_TRIAL_TEXTS = (
    "Nine million for a bridge? The town cannot afford that.",
    "My children could at last walk to school without crossing the main road.",
)
# In words; four are asked for. A server's grammar gets valid JSON out of any model.
_LONGEST_TRIAL_PHRASE = 6


class _QuotedIssue(BaseModel):
    quote: str
    phrase: str
    side: Literal["favor", "against", "neither"] = "neither"


class _IssuesEntry(TextEntry):
    issues: list[_QuotedIssue]


class _IssuesReply(BaseModel):
    texts: list[_IssuesEntry]


@dataclass(frozen=True)
class IssueExtractor:
    """Extracts the issues that texts raise about `target`."""

    target: str
    prompt: Prompt
    limits: BatchLimits

    def requests(self, texts: Sequence[Text]) -> list[Request]:
        """Return the calls that `extract` makes for `texts`, whatever the replies."""
        return self._calls().requests([text.passage for text in texts])

    def extract(self, texts: Sequence[Text], chat: Chat) -> list[Mention]:
        """Return one mention for each of `texts`, in their order."""
        distinct = list(dict.fromkeys(text.passage for text in texts))
        results = dict(track(self._calls().ask(distinct, chat), "Naming issues", len(distinct)))
        return [_mention(text.item, results[text.passage]) for text in texts]

    def trial_request(self) -> Request:
        """Return a call on two easy texts, which shows whether a model can follow the prompt."""
        return replace(self, target=_TRIAL_TARGET)._request(_TRIAL_TEXTS)

    def why_unusable(self, reply: Reply) -> str | None:
        """Return what went wrong in the `reply` to the trial request, or None if nothing did."""
        if reply.fault:
            return f"its trial call ended in {reply.fault}"
        if not json_objects(reply.text, _IssuesReply):
            return "it did not reply in the JSON form asked for"
        results = self._calls().checked(reply, _TRIAL_TEXTS).values()
        first_issues = [issues[0] for issues, problem in results if issues and not problem]
        if len(first_issues) < len(_TRIAL_TEXTS):
            return "it lost track of the texts, or misquoted them, in a trial call"
        if all(len(issue.phrase.split()) > _LONGEST_TRIAL_PHRASE for issue in first_issues):
            return "it gave sentences in place of the issues' names in a trial call"
        return None

    def _calls(self) -> BatchedCalls[_IssuesEntry, list[Issue]]:
        return BatchedCalls(self._request, _IssuesEntry, _check, self.limits)

    def _request(self, texts: Sequence[Passage]) -> Request:
        messages = self.prompt.messages(target=self.target, texts=texts_json(texts))
        limit = _TOKENS_PER_TEXT * (len(texts) + 1)
        return Request(explain_contexts(messages, texts), limit, schema=strict_schema(_IssuesReply))


def _check(entry: _IssuesEntry, passage: Passage) -> Checked[list[Issue]]:
    """Return the issues of an entry. One whose quotation is not in the text has no quotation.

    One that quotes the context instead is not the text's, and is dropped.
    """
    text, context = text_and_context(passage)
    own = [i for i in entry.issues if find_quote(i.quote, text) or not find_quote(i.quote, context)]
    issues: dict[str, Issue] = {}
    for issue in own:
        phrase = " ".join(issue.phrase.split())
        if 0 < len(phrase) <= _LONGEST_PHRASE and phrase.isprintable():
            quote = find_quote(issue.quote, text)
            side = None if issue.side == "neither" else issue.side
            issues.setdefault(phrase.casefold(), Issue(phrase=phrase, quote=quote, side=side))
    if own and not issues:
        return Checked(None, UNREADABLE)
    kept = list(issues.values())
    is_misquoted = len(own) < len(entry.issues) or any(issue.quote is None for issue in kept)
    return Checked(kept, "misquoted" if is_misquoted else None)


def _mention(item: str, result: Checked[list[Issue]]) -> Mention:
    if result.content is None:
        return Mention(item=item, status="failed", reason=result.problem)
    if not result.content:
        return Mention(item=item, status="no_issue", reason="the model found no issue")
    return Mention(item=item, status="found", issues=result.content)
