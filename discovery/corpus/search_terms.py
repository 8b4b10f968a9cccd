"""Finding words in texts, in any letter case and any script."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

PHRASE, WORDS, INSIDE, NO_MATCH = range(4)
"""How well a text matches: as typed, word by word, only inside longer words, or not at all."""

_TERM = re.compile(r'["“„«]([^"“”„«»]+)["”“»]|([^\s"“”„«»]+)')
_NO_LETTER = r"[^\pL\pM\pN]"


def searchable(text: str) -> str:
    """Return `text` without differences of case, width, encoding, apostrophes or spacing."""
    return " ".join(_folded(text).split())


def search_terms(query: str) -> list[str]:
    """Return the words of `query`, and its phrases in quotation marks, as `searchable` has them."""
    terms = (
        phrase.strip() or word.rstrip(",;.?!") or word
        for phrase, word in _TERM.findall(searchable(query))
    )
    return [term for term in terms if term]


def match_quality(texts: pa.ChunkedArray, terms: list[str]) -> NDArray[np.int8]:
    """Return how well each of the `searchable` `texts` matches all of `terms`. Nulls never do.

    A term may stand inside a longer word, since many scripts and compounds mark no word's ends.
    """
    quality, rows = np.full(len(texts), NO_MATCH, np.int8), np.arange(len(texts))
    steps = [
        (INSIDE, list(map(_literal, terms))),
        (WORDS, list(map(_whole, terms))),
        (PHRASE, [_whole(" ".join(terms))] if terms[1:] else []),
    ]
    for level, patterns in steps:
        for pattern in patterns:
            has_it = pc.match_substring_regex(texts, pattern).fill_null(False)
            texts, rows = texts.filter(has_it), rows[has_it.to_numpy()]
        quality[rows] = level
    return quality


def split_at_terms(text: str, terms: list[str], *, whole: bool = False) -> list[str]:
    """Cut `text` into pieces. Every second is one of `terms`, and with `whole` a whole word."""
    if not terms:
        return [text]
    # Folding can change a text's length, so each letter is folded by itself, with its marks.
    starts = [n for n, letter in enumerate(text) if not n or not unicodedata.combining(letter)]
    letters = list(zip(starts, [*starts[1:], len(text)], strict=True))
    folded = [_folded(text[start:end]) for start, end in letters]
    origins = [letter for letter, own in zip(letters, folded, strict=True) for _ in own]
    longest_first = sorted(terms, key=len, reverse=True)
    pattern = "|".join(r"\s+".join(map(re.escape, term.split())) for term in longest_first)
    cuts = [0]
    for match in re.finditer(
        rf"(?<![^\W_])(?:{pattern})(?![^\W_])" if whole else pattern, "".join(folded)
    ):
        cuts += [max(origins[match.start()][0], cuts[-1]), origins[match.end() - 1][1]]
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    # The last two make Turkish's dotted and dotless i match in either case.
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return text.replace("i\u0307", "i").replace("\u0131", "i")


def _literal(term: str) -> str:
    return "".join(f"\\x{{{ord(letter):x}}}" for letter in term)


def _whole(term: str) -> str:
    return f"(?:^|{_NO_LETTER}){_literal(term)}(?:$|{_NO_LETTER})"
