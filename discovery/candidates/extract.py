"""Ask a model which issues each text raises, one text a call. Any `Chat` can answer this."""

import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from discovery.candidates.records import Issue, Mention
from discovery.corpus.texts import Text
from discovery.models.local import CUT_TO_FIT
from discovery.models.prompts import load_prompt
from discovery.models.protocols import Chat, Reply, Request, Stop
from discovery.progress import track

_MOST_ISSUES = 3
_MAX_TOKENS = 16
_SEPARATOR = re.compile("[,;，、；،]")
_LINK = re.compile(r"https?://\S+")
_NO_ISSUE = {"none", "n/a", "no issue", "no issues", "nothing"}


def extract(
    target: str, texts: Sequence[Text], chat: Chat, prompts: Mapping[str, Path] | None = None
) -> list[Mention]:
    """One mention for each text, in the texts' order. `prompts` are the config's own."""
    requests = extraction_requests(target, texts, prompts)
    replies = dict(track(chat.complete(requests), "Reading the texts", len(requests)))
    return [read_reply(text, requests[n], replies[n]) for n, text in enumerate(texts)]


def extraction_requests(
    target: str, texts: Sequence[Text], prompts: Mapping[str, Path] | None = None
) -> list[Request]:
    prompt = load_prompt("extract", prompts)
    return [
        Request(prompt.messages(target=target, text=readable(text.text)), _MAX_TOKENS, ("\n",))
        for text in texts
    ]


def readable(text: str) -> str:
    """A text as models get it: on one line, without links or HTML escapes."""
    return " ".join(_LINK.sub(" ", html.unescape(text)).split())


def read_reply(text: Text, request: Request, reply: Reply) -> Mention:
    if reply.stop not in (Stop.DONE, Stop.TRUNCATED):
        return Mention(item=text.item, status="failed", reason=reply.fault)
    cut = reply.detail == CUT_TO_FIT
    line, ended, _ = reply.text.strip().partition("\n")
    # A line that ran out of tokens may stop in the middle of a word.
    phrases = _phrases(line, complete=reply.stop is Stop.DONE or bool(ended))
    if not phrases:
        reason = "the reply was empty" if reply.stop is Stop.DONE else "the reply ran on too long"
        return Mention(item=text.item, status="failed", reason=reason, cut=cut)
    named = [phrase for phrase in phrases if phrase.casefold() not in _NO_ISSUE]
    if own := [phrase for phrase in named if not _is_echo(phrase, text, request)]:
        issues = [Issue(phrase=phrase) for phrase in own[:_MOST_ISSUES]]
        return Mention(item=text.item, status="found", issues=issues, cut=cut)
    reason = "the model only repeated the prompt's examples" if named else "the model saw no issue"
    return Mention(item=text.item, status="no_issue", reason=reason, cut=cut)


def _is_echo(phrase: str, text: Text, request: Request) -> bool:
    """A small model that finds nothing in a text tends to repeat a worked example's answer."""
    answers = (turn.content.casefold() for turn in request.messages if turn.role == "assistant")
    is_example = any(phrase.casefold() in _phrases(answer) for answer in answers)
    return is_example and phrase.casefold() not in text.text.casefold()


def _phrases(line: str, *, complete: bool = True) -> list[str]:
    pieces = _SEPARATOR.split(line)[: None if complete else -1]
    return [phrase for phrase in dict.fromkeys(map(_tidy, pieces)) if phrase]


def _tidy(piece: str) -> str:
    bare = re.sub(
        r"^(issues?:|at stake:|and |or )", "", " ".join(piece.split()), flags=re.IGNORECASE
    )
    return bare.strip(' .。!?*"“”-')
