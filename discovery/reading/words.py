"""Words of any script, and the little that discovery knows about English."""

import html
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import groupby

# Words with the same first letters count as one: "moral" and "morality", "school" and "schools".
_STEM_LETTERS = 5
# These make up a fifth or more of English prose and tweets, and are rare in other languages.
_COMMONEST_ENGLISH = re.compile(
    "about|and|are|at|be|because|been|but|by|can|for|from|had|has|have|he|her|his|how|if|it|its|more"
    "|much|my|not|of|on|one|only|or|our|she|should|that|the|their|them|there|they|this|to|too|very"
    "|were|what|when|who|why|with|would|you|your"
)
_LEAST_ENGLISH_SHARE = 0.12
_LINK = re.compile(r"https?://\S+")


def readable(text: str) -> str:
    """Return `text` as models get it: on one line, without links or HTML escapes."""
    return " ".join(_LINK.sub(" ", html.unescape(text)).split())


def words(text: str) -> list[str]:
    """Return the words of `text` with their combining marks, which `\\w` would split off."""
    runs = groupby(text, lambda character: unicodedata.category(character)[0] in "LMN")
    return ["".join(run) for is_word, run in runs if is_word]


def content_words(text: str) -> list[str]:
    """Return the distinct words of `text` that carry meaning, in lower case."""
    return [
        word
        for word in dict.fromkeys(words(text.lower()))
        if word not in _function_words() and (len(word) > 2 or not word.isascii())
    ]


def stems(text: str) -> frozenset[str]:
    """Return the first letters of each word of `text` that carries meaning."""
    return frozenset(word.removesuffix("s")[:_STEM_LETTERS] for word in content_words(text))


def without(text: str, other: str) -> str:
    """Return `text` without the words that it shares with `other`, unless none would be left."""
    shared = stems(other)
    kept = [piece for piece in text.split() if not (own := stems(piece)) or not own <= shared]
    return " ".join(kept) or text


def looks_english(texts: Iterable[str]) -> bool:
    """Return whether `texts` have as many English function words as English does."""
    found = [
        bool(_COMMONEST_ENGLISH.fullmatch(word)) for text in texts for word in words(text.lower())
    ]
    return sum(found) >= _LEAST_ENGLISH_SHARE * len(found)


@cache
def _function_words() -> frozenset[str]:
    # scikit-learn takes a second to import, which a run with nothing to do is spared.
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS)
