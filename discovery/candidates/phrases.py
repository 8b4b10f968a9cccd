"""Which of the phrases that a model offers as issues can name no dimension."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from discovery.reading.words import content_words, looks_english, stems, words

# These say that there is an opinion, and not what it is about.
_EMPTY_WORDS = frozenset(
    word + ending
    for word in (
        *("argument", "concern", "debate", "issue", "opinion", "problem", "topic", "view"),
        *("agreement", "criticism", "disagreement", "opposition", "stance", "support"),
    )
    for ending in ("", "s")
)


def phrase_fault(phrase: str, target: str, names: Collection[str] = ()) -> str | None:
    """Return why `phrase` cannot name a dimension of `target`, if so. `names` are proper names."""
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
    """Return, in lower case, the words that `texts` mostly write as a name, hashtag or handle."""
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
