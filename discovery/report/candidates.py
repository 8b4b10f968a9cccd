"""`candidates.html` and `mentions.csv`, which show what a run has found."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from discovery.candidates.coverage import Cover, standings
from discovery.candidates.map import draw_map, ring_order
from discovery.candidates.records import Discovery, Mention
from discovery.corpus.texts import Text
from discovery.files.tables.writer import csv_text
from discovery.files.templates import render


def candidates_page(discovery: Discovery, texts: Sequence[Text]) -> str:
    """Return the page that shows the candidates of `discovery`, with the sampled `texts`."""
    items = [text.item for text in texts]
    covers = {candidate.id: Cover.of(candidate) for candidate in discovery.candidates}
    return render(
        "candidates.html",
        discovery=discovery,
        texts={text.item: text for text in texts},
        names={candidate.id: candidate.name for candidate in discovery.candidates},
        covers=covers,
        left_out=_left_out(discovery),
        standings=standings(covers.values(), items),
        map=draw_map(items, {id: covers[id] for id in ring_order(covers)}),
    )


def mentions_table(discovery: Discovery, mentions: Sequence[Mention], texts: Sequence[Text]) -> str:
    """Return a CSV table with a row for each issue of `mentions`, and where it went."""
    issues = {(m.item, issue.phrase): issue for m in mentions for issue in m.issues}
    by_item = {text.item: text for text in texts}
    has_context = any(text.context for text in texts)
    rows = []
    for outcome in discovery.issues or ():
        issue, text = issues[outcome.item, outcome.phrase], by_item[outcome.item]
        source = [issue.phrase, issue.quote, issue.side, text.item, text.source_id]
        context = [text.context] if has_context else []
        rows.append([*source, outcome.candidate, outcome.reason, *context])
    header = ["phrase", "quotation", "side", "item", "source_id", "candidate", "reason"]
    return csv_text([*header, "context"] if has_context else header, rows)


def _left_out(discovery: Discovery) -> dict[str | None, Counter[str]]:
    """Return the phrases of the issues that have no candidate, counted under each reason."""
    phrases: dict[str | None, Counter[str]] = defaultdict(Counter)
    for outcome in discovery.issues or ():
        if outcome.candidate is None:
            phrases[outcome.reason][outcome.phrase] += 1
    return phrases
