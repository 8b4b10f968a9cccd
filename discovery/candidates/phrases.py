"""The phrases that a model offers as issues: reading them, and which can name no dimension."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from discovery.candidates.records import Issue, Mention
from discovery.corpus.texts import Text
from discovery.models.protocols import CUT_TO_FIT, Reply, Request, Stop
from discovery.reading.words import content_words, looks_english, stems, words

_MOST_ISSUES = 3
_SEPARATOR = re.compile("[,;，、；،]")
_REMARK = re.compile(r"\([^()]*\)")
_NO_ISSUE = {"none", "n/a", "no issue", "no issues", "nothing"}
# These say that there is an opinion, and not what it is about.
_EMPTY_WORDS = frozenset(
    word + ending
    for word in (
        *("argument", "concern", "debate", "issue", "opinion", "problem", "topic", "view"),
        *("agreement", "criticism", "disagreement", "opposition", "stance", "support"),
    )
    for ending in ("", "s")
)


def read_mention(text: Text, request: Request, reply: Reply) -> Mention:
    """From one line of phrases with commas between them, or `none`."""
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
    """Remarks in brackets are left out. A line that is not `complete` loses its last piece."""
    line, open_bracket, _ = _REMARK.sub("", line).partition("(")
    pieces = _SEPARATOR.split(line)[: None if complete or open_bracket else -1]
    return [phrase for phrase in dict.fromkeys(map(_tidy, pieces)) if phrase]


def _tidy(piece: str) -> str:
    bare = re.sub(
        r"^(issues?:|at stake:|and |or )", "", " ".join(piece.split()), flags=re.IGNORECASE
    )
    return bare.strip(' .。!?*"“”-')


def phrase_fault(phrase: str, target: str, names: Collection[str] = ()) -> str | None:
    """Why a phrase cannot name a dimension, or None. `names` are from `proper_names`."""
    if re.search(r"[#@]\w|[a-z]{2}[A-Z][a-z]", phrase):
        return "a hashtag or a handle"
    own = [word for word in content_words(phrase) if word not in _EMPTY_WORDS]
    if not any(map(str.isalpha, "".join(own))):
        return "empty of content"
    if stems(" ".join(own)) <= stems(target):
        return "the target itself"
    if any(word in names for word in own):
        return "a proper name"
    return None


def proper_names(texts: Sequence[str]) -> frozenset[str]:
    """In lower case, the words that the texts mostly write as a name, a hashtag or a handle."""
    english = looks_english(texts)  # German capitalises every noun
    as_name, as_word = Counter[str](), Counter[str]()
    for text in texts:
        for sentence in re.split(r"[.!?:\"“]", text):
            pieces = sentence.split()
            is_headline = 2 * sum(piece[0].isupper() for piece in pieces) > len(pieces)
            for position, piece in enumerate(pieces):
                for word in words(piece):
                    if piece[0] in "#@":
                        # `#freedom` is still a word; `#FreeTheSeven` is not.
                        as_name[word.lower()] += piece[0] == "@" or not _is_one_word(word)
                    elif word.islower():
                        as_word[word] += 1
                    elif english and word.istitle() and position and not is_headline:
                        as_name[word.lower()] += 1
    return frozenset(word for word, count in as_name.items() if count > 2 * as_word[word])


def _is_one_word(tag: str) -> bool:
    return tag.isalpha() and (tag.islower() or tag.istitle() or tag.isupper())
