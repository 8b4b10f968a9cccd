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

MOST_ISSUES = 3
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
    return [read_reply(text, replies[index]) for index, text in enumerate(texts)]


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


def read_reply(text: Text, reply: Reply) -> Mention:
    if reply.stop not in (Stop.DONE, Stop.TRUNCATED):
        reason = f"{reply.stop}: {reply.detail}" if reply.detail else str(reply.stop)
        return Mention(item=text.item, status="failed", reason=reason)
    cut = reply.detail == CUT_TO_FIT
    line, ended, _ = reply.text.strip().partition("\n")
    pieces = _SEPARATOR.split(line)
    if reply.stop is Stop.TRUNCATED and not ended:
        pieces.pop()  # it may stop in the middle of a word
    phrases = [phrase for phrase in dict.fromkeys(map(_tidy, pieces)) if phrase]
    if not phrases:
        reason = "the reply was empty" if reply.stop is Stop.DONE else "the reply ran on too long"
        return Mention(item=text.item, status="failed", reason=reason, cut=cut)
    issues = [Issue(phrase=phrase) for phrase in phrases if phrase.casefold() not in _NO_ISSUE]
    if not issues:
        return Mention(item=text.item, status="no_issue", reason="the model saw no issue", cut=cut)
    return Mention(item=text.item, status="found", issues=issues[:MOST_ISSUES], cut=cut)


def _tidy(piece: str) -> str:
    bare = " ".join(piece.split()).strip(' .。!?*"“”-')
    return re.sub(r"^(issues?:|and |or )\s*", "", bare, flags=re.IGNORECASE)
