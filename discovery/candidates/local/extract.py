"""Have a small model name the issues of each text, in one line of phrases."""

import re
from collections import Counter
from collections.abc import Sequence

from discovery.candidates.records import Issue, Mention
from discovery.candidates.strategy import DiscoverySettings
from discovery.corpus.texts import Text
from discovery.models.asking import replies_to
from discovery.models.choices import choice_request, log_odds
from discovery.models.protocols import CUT_TO_FIT, Chat, Reply, Request, Stop
from discovery.reading.passages import add_context
from discovery.reading.words import looks_english, readable, stems

_PHRASE_TOKENS = 16
_PROPOSAL_TOKENS = 32
_PROPOSALS_A_SIDE = 4
_LANGUAGE_CHARACTERS, _LANGUAGE_TOKENS = 300, 6
# Asked for a text's issues, a model nearly always names one. So it is also asked whether the text
# gives a reason at all, and below these log odds it gives none.
_GIVES_A_REASON = -1.5
_MOST_ISSUES = 3
# From this many texts, the words of their one context could make a candidate by themselves.
_SHARING_A_CONTEXT = 3
_SEPARATOR = re.compile("[,;，、；،]")
_REMARK = re.compile(r"\([^()]*\)")
_NO_ISSUE = {"none", "n/a", "no issue", "no issues", "nothing"}


def issue_requests(settings: DiscoverySettings, text: Text) -> list[Request]:
    """Return the call that asks for the issues of `text`, which even a tiny model can answer."""
    messages = settings.prompt("extract").messages(target=settings.target, text=readable(text.text))
    return [Request(add_context(messages, text.passage), _PHRASE_TOKENS, ("\n",))]


def reason_requests(settings: DiscoverySettings, text: Text, language: str) -> list[Request]:
    """Return two calls on `text`: for its issues in `language`, and whether it gives a reason."""
    prompt = settings.prompt("extract_reasons")
    values = {"target": settings.target, "text": readable(text.text), "language": language}
    which = add_context(prompt.messages(**values, whether=False), text.passage)
    whether = add_context(prompt.messages(**values, whether=True), text.passage)
    return [
        Request(which, _limit(_PHRASE_TOKENS, language), ("\n",)),
        choice_request(whether, "Yes", "No"),
    ]


def extract(texts: Sequence[Text], calls: Sequence[list[Request]], chat: Chat) -> list[Mention]:
    """Return a mention for each of `texts`, from the replies of `chat` to that text's `calls`."""
    requests = [request for own in calls for request in own]
    replies = iter(replies_to(chat, requests, "Reading the texts"))
    sharing = Counter(text.context for text in texts if text.context)
    mentions = []
    for text, (which, *whether) in zip(texts, calls, strict=True):
        mention = read_mention(text, which, next(replies))
        odds = log_odds(whether[0], next(replies)) if whether else None
        if odds is not None and odds < _GIVES_A_REASON:
            reason = "the model saw no reason for or against the target"
            mention = Mention(item=text.item, status="no_issue", reason=reason, cut=mention.cut)
        if mention.issues and sharing[text.context] >= _SHARING_A_CONTEXT:
            mention = _without_context_issues(mention, text)
        mentions.append(mention)
    return mentions


def _without_context_issues(mention: Mention, text: Text) -> Mention:
    """Drop the issues whose words the model took from the context of `text`, and not from it."""
    own, foreign = stems(text.text), stems(text.context)
    issues = [i for i in mention.issues if stems(i.phrase) & own or not stems(i.phrase) & foreign]
    if issues:
        return mention.model_copy(update={"issues": issues})
    reason = "the model only repeated the context"
    return Mention(item=text.item, status="no_issue", reason=reason, cut=mention.cut)


def expected_issues(settings: DiscoverySettings, language: str, chat: Chat) -> list[str]:
    """Return the issues that `chat` expects each side to raise, from the target alone."""
    prompt, limit = settings.prompt("propose"), _limit(_PROPOSAL_TOKENS, language)
    requests = [
        Request(
            prompt.messages(target=settings.target, language=language, supporters=supporters),
            limit,
            ("\n",),
        )
        for supporters in (True, False)
    ]
    issues = []
    for reply in replies_to(chat, requests, "Asking for the usual issues"):
        issues += split_phrases(reply.text, complete=reply.stop is Stop.DONE)[:_PROPOSALS_A_SIDE]
    return issues


def language_of(texts: Sequence[Text], settings: DiscoverySettings, chat: Chat) -> str:
    """Return the English name that `chat` gives to the language of `texts`, or "" for English."""
    if looks_english(text.text for text in texts):
        return ""
    passage = readable(" ".join(text.text for text in texts))[:_LANGUAGE_CHARACTERS]
    messages = settings.prompt("language").messages(text=passage)
    [(_, reply)] = chat.complete([Request(messages, _LANGUAGE_TOKENS)])
    name = re.match(r"\W*([A-Z][a-z]+)", reply.text)
    return name[1] if name and name[1] != "English" else ""


def _limit(tokens: int, language: str) -> int:
    """Other languages than English take about twice the tokens."""
    return 2 * tokens if language else tokens


def read_mention(text: Text, request: Request, reply: Reply) -> Mention:
    """Return the issues of `text` from the `reply` to `request`: a line of phrases, or `none`."""
    if reply.stop not in (Stop.DONE, Stop.TRUNCATED):
        return Mention(item=text.item, status="failed", reason=reply.fault)
    cut = reply.detail == CUT_TO_FIT
    line, ended, _ = reply.text.strip().partition("\n")
    # A line that ran out of tokens may stop in the middle of a word.
    phrases = split_phrases(line, complete=reply.stop is Stop.DONE or bool(ended))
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
    is_example = any(phrase.casefold() in split_phrases(answer) for answer in answers)
    return is_example and phrase.casefold() not in text.text.casefold()


def split_phrases(line: str, *, complete: bool = True) -> list[str]:
    """Return the phrases in `line`, without remarks. Unless `complete`, its last one is dropped."""
    line, open_bracket, _ = _REMARK.sub("", line).partition("(")
    pieces = _SEPARATOR.split(line)[: None if complete or open_bracket else -1]
    return [phrase for phrase in dict.fromkeys(map(_tidy, pieces)) if phrase]


def _tidy(piece: str) -> str:
    bare = re.sub(
        r"^(issues?:|at stake:|and |or )", "", " ".join(piece.split()), flags=re.IGNORECASE
    )
    return bare.strip(' .。!?*"“”-')
