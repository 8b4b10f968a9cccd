"""`candidates.html`: the page to look at while deciding which candidates to keep."""

from collections.abc import Sequence

from discovery.candidates.records import Discovery
from discovery.corpus.texts import Text
from discovery.files.templates import render


def candidates_page(discovery: Discovery, texts: Sequence[Text]) -> str:
    return render(
        "candidates.html",
        discovery=discovery,
        texts={text.item: text for text in texts},
        names={candidate.id: candidate.name for candidate in discovery.candidates},
    )
