"""The names that people give their columns. A name suggests a role, which the cells must fit."""

import re

from discovery.names import fold

# For each role, likeliest first. Case, spaces, hyphens and underscores do not matter.
ROLES = {
    "item": ("item", "item_id", "id", "text_id", "guid", "post_id", "tweet_id"),
    "annotator": (
        "annotator",
        "annotator_id",
        "rater",
        "rater_id",
        "coder",
        "worker",
        "worker_id",
        "coder_id",
        "annotator_name",
        "rater_name",
        "coder_name",
    ),
    "target": ("target",),
    "label": ("label", "stance", "answer", "rating", "value"),
    "question": ("question", "dimension"),
    "text": ("text", "tweet", "sentence", "post_text"),
}
# These often mean something else, so they count only where the cells fit the role.
POSSIBLE_ROLES = {
    "item": ("source_id", "instance_id", "unit", "unit_id", "doc_id", "subject", "subject_id"),
    "annotator": ("user", "user_id", "username", "judge", "reviewer", "participant", "name"),
    "text": ("body", "content", "message", "post", "full_text", "tweet_text", "argument", "data"),
}
NOTES = ("note", "notes", "comment", "comments")
INDEXES = ("column 1", "unnamed: 0")  # what pandas saves with a table

ANNOTATOR_NAME = re.compile(r"(annotator|rater|coder|worker|judge)[ _-]?\d+")
ITEM_NAME = re.compile(
    r"(item|text|tweet|post|unit|doc|case|subject|statement|[iqtu])[ _-]?\d[\d_]*"
)

SUMMARIES = frozenset(
    "gold golden truth majority consensus final adjudicated adjudication resolved reconciled "
    "agree agreed agreement disagree disagreement match conflict mean average avg median mode sum "
    "total count std sd predicted prediction reference correct expected actual verdict diff "
    "same".split()
)
"""Words in the names of columns that are computed from the answers."""
CIRCUMSTANCES = frozenset(
    "confidence conf confident certainty sure difficulty round batch wave session".split()
)
"""Words in the names of columns that say how an answer was given, often as a number."""
RECORDS = frozenset(
    "id idx index time timestamp date duration seconds created updated url source split topic "
    "group condition note notes comment comments remark remarks reason rationale".split()
)
"""Words in the names of other columns that are commonly kept beside answers."""
FREQUENCIES = ("n", "count", "freq", "frequency", "weight")
ANSWERS = frozenset(
    "favor favour against neutral none pro con anti yes no agree agrees disagree disagrees support "
    "oppose positive negative pos neg".split()
)


def bare(name: str) -> str:
    """Return `name` without case, spaces, hyphens and underscores."""
    return re.sub(r"[ _-]", "", fold(name))


def _words(name: str) -> list[str]:
    """Split `name` into lower-case words, so that `WorkTime_2` gives work and time."""
    return re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def has_word(name: str, *kinds: frozenset[str]) -> bool:
    """Return whether `name` has a word from one of the sets `kinds`.

    A name of over four words never counts, because a question's wording may hold any word.
    """
    words = _words(name)
    return len(words) <= 4 and any(word in kind for word in words for kind in kinds)
