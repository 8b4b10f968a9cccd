"""A candidate's id, which becomes a column of every packet."""

import itertools
import re
import unicodedata
from collections.abc import Mapping, Sequence

from discovery.candidates.drafts import Draft
from discovery.reading.words import words
from discovery.scale import LABEL

# The other columns of packets, of plain tables and of Label Studio's exports.
RESERVED_IDS = frozenset(
    {"packet", "item", "text", LABEL, "note", "target", "annotator", "id", "source_id", "asks"}
    | {"annotation_id", "created_at", "updated_at", "lead_time"}
)
_LONGEST = 40

DimensionWords = tuple[str, str, str]
"""A dimension's definition and its two poles."""


def distinct_ids(drafts: Sequence[Draft], used: Mapping[str, DimensionWords]) -> list[str]:
    """Return an id for each of `drafts`: a slug of its name, in the name's own script.

    An id that a codebook has `used` is given again only to the same wording.
    """
    ids: list[str] = []
    for draft in drafts:
        wording, slug = (draft.definition, draft.favor, draft.against), _slug(draft.name)
        options = itertools.chain([slug], (f"{slug}_{number}" for number in itertools.count(2)))
        free = (name for name in options if name not in RESERVED_IDS and name not in ids)
        ids.append(next(name for name in free if used.get(name, wording) == wording))
    return ids


def _slug(name: str) -> str:
    slug = "_".join(words(re.sub("['’]", "", unicodedata.normalize("NFKC", name).casefold())))
    slug = slug[:_LONGEST].rstrip("_")
    # A spreadsheet would make a number of one that starts with a digit.
    return slug if slug[:1].isalpha() else f"dimension_{slug}".rstrip("_")
