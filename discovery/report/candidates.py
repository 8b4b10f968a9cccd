"""`candidates.html`: the page to look at while deciding which candidates to keep."""

from collections.abc import Sequence

from discovery.candidates.coverage import Cover, standings
from discovery.candidates.map import draw_map, ring_order
from discovery.candidates.records import Discovery
from discovery.corpus.texts import Text
from discovery.files.templates import render


def candidates_page(discovery: Discovery, texts: Sequence[Text]) -> str:
    items = [text.item for text in texts]
    covers = {candidate.id: Cover.of(candidate) for candidate in discovery.candidates}
    return render(
        "candidates.html",
        discovery=discovery,
        texts={text.item: text for text in texts},
        names={candidate.id: candidate.name for candidate in discovery.candidates},
        covers=covers,
        standings=standings(covers.values(), items),
        map=draw_map(items, {id: covers[id] for id in ring_order(covers)}),
    )
