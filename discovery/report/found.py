"""The result of a search in words, as a page and as a CSV table."""

import codecs
from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from discovery.codebook.model import question_names
from discovery.corpus.search_terms import NO_MATCH
from discovery.errors import counted
from discovery.files.tables.writer import inert
from discovery.files.templates import render
from discovery.predictions.meaning_index import MOST_TEXTS
from discovery.store.matches import Hit, Matches, Placement
from discovery.store.placements import CONFIRMED, DISPUTED, MODEL_LABELLED

PAGE_TEXTS = 1000
_CSV_ROWS = 16_384


def heading(matches: Matches) -> str:
    """Return what was searched for, such as `Confirmed texts on “Noise”, against`."""
    search, book = matches.search, matches.book
    words = "Confirmed texts" if search.confirmed else "Texts"
    if search.words:
        is_quoted = search.words[0] in '"“'
        words += f" that match {search.words}" if is_quoted else f" that match “{search.words}”"
    if book and search.dimension:
        words += f" on “{question_names(book)[search.dimension]}”"
    elif search.confirmed:
        words += " on any dimension"
    return f"{words}, {search.side}" if search.side else words


def counts(matches: Matches) -> dict[str, int]:
    """Return the numbers of texts and rows, and of the texts of each kind that the search has."""
    search, copies = matches.search, matches.index.copies
    numbers = {
        "texts": len(matches.rows),
        "rows": copies[matches.rows].sum(),
        "corpus_texts": np.count_nonzero(copies),
    }
    if search.words:
        alike = (matches.quality == NO_MATCH).sum()
        numbers |= {"with_words": len(matches.rows) - alike, "like_meaning": alike}
    if search.dimension or search.confirmed:
        kinds = {"confirmed": CONFIRMED, "disputed": DISPUTED, "model_labelled": MODEL_LABELLED}
        numbers |= {name: (matches.standings == kind).sum() for name, kind in kinds.items()}
    return {name: int(number) for name, number in numbers.items()}


def is_simulated(matches: Matches) -> bool:
    """Return whether any of the study's answers is simulated."""
    return bool(matches.sought) and matches.placements.people.simulated


def summary(matches: Matches) -> str:
    """Return how many texts match, with people's and the model's counted apart."""
    number, search = counts(matches), matches.search
    among = f"among the corpus's {number['corpus_texts']:,}"
    if not number["texts"]:
        return f"No text matches, {among}."
    sentences = [f"Found {counted(number['texts'], 'text')} {among}"]
    if number["rows"] > number["texts"]:
        sentences[0] += f", in {number['rows']:,} rows"
    if number.get("like_meaning"):
        sentences.append(
            f"With the words: {number['with_words']:,}. Of like meaning: {number['like_meaning']:,}"
        )
    if "confirmed" in number:
        whom = "SIMULATED answers" if is_simulated(matches) else "people"
        sentences.append(f"Confirmed by {whom}: {number['confirmed']:,}")
        if number["disputed"]:
            sentences.append(f"Disputed: {number['disputed']:,}")
        if not search.confirmed and search.dimension in matches.placements.labelled:
            sentences.append(f"Only model-labelled: {number['model_labelled']:,}")
    return ". ".join(sentences) + "."


def notes(matches: Matches, hits: list[Hit]) -> Iterator[str]:
    """Yield how to read `matches`, of which `hits` are shown."""
    search, number, manifest = matches.search, counts(matches), matches.placements.manifest
    if number["texts"]:
        yield "A count of matches is not a share of the corpus: `discovery estimate` gives shares."
    if number["texts"] and "confirmed" in number:
        disputed = " Disputed: half of them or fewer do." if number["disputed"] else ""
        yield f"Confirmed: a ruling, or most of a text's annotators, put it here.{disputed}"
    if manifest and any(each.probability is not None for hit in hits for each in hit.placements):
        sought = "is on this side" if search.side else "addresses the dimension"
        by = manifest.labelled_by
        if manifest.classifier:
            by = f"{by} and a classifier" if manifest.read else f"a classifier on {by}"
            if manifest.learned and manifest.learned.simulated:
                by += ", which learned from SIMULATED answers"
        yield f"The labels are by {by}. The probability is the model's, that a text {sought}."
    if number.get("like_meaning"):
        yield (
            "Texts of like meaning lack some or all of the words. A model picked the "
            f"nearest, {MOST_TEXTS} at most, so some will be beside the point or say the opposite."
        )
    elif search.words and not search.exact and not matches.has_meanings:
        yield "Only the words were searched. Like meaning needs `discovery label`'s embeddings."


def says_so(placement: Placement) -> str:
    """Return who puts a text where `placement` has it, and the model's probability."""
    source = placement.source.replace("simulated", "SIMULATED")
    if placement.annotators:
        after = "after " if "ruling" in source else ""
        source += f" ({after}{placement.annotators})"
    if placement.probability is None:
        return source
    whose = "" if placement.source == "model-labelled" else "model's "
    return f"{source}, {whose}probability {placement.probability:.2f}"


def facts(hit: Hit) -> str:
    """Return the id of `hit`, its copies, and how it was found if not by whole words."""
    parts = [f"id {hit.source_id}"]
    if hit.copies > 1:
        parts.append(f"{hit.copies:,} copies")
    if hit.match and hit.match != "words":
        parts.append(hit.match)
    return ", ".join(parts)


def shown_values(matches: Matches, limit: int) -> dict[str, Any]:
    """Return what the template `hits.html` needs to show the first `limit` of `matches`."""
    hits = matches.hits(limit)
    return {
        "matches": matches,
        "hits": hits,
        "heading": heading(matches),
        "summary": summary(matches),
        "notes": list(notes(matches, hits)),
        "signs": matches.book.scale.signs if matches.book else {},
        "says_so": says_so,
        "facts": facts,
    }


def found_page(matches: Matches, table: str) -> str:
    """Return the page of `matches`, which links to the file `table` beside it."""
    values = shown_values(matches, PAGE_TEXTS)
    return render("found.html", table=table, day=date.today().isoformat(), **values)


def found_csv(table: pa.Table) -> Iterator[bytes]:
    """Yield `table` as CSV with inert cells. Its byte order mark tells Excel that it is UTF-8."""
    names = list(map(inert, table.column_names))
    yield codecs.BOM_UTF8
    for start in range(0, max(len(table), 1), _CSV_ROWS):
        part = table.slice(start, _CSV_ROWS)
        columns = [_inert(column.combine_chunks()) for column in part.columns]
        stream = pa.BufferOutputStream()
        csv.write_csv(pa.table(columns, names), stream, csv.WriteOptions(include_header=not start))
        yield stream.getvalue().to_pybytes()


def _inert(cells: pa.Array) -> pa.Array:
    if cells.type not in (pa.string(), pa.large_string()):
        return cells
    # Only a cell that starts with neither a letter nor a digit needs Python's slow look at it.
    is_plain = pc.utf8_is_alnum(pc.utf8_slice_codeunits(cells, 0, 1))
    is_odd = pc.and_not(pc.not_equal(cells, ""), is_plain).fill_null(False)
    made = pa.array(map(inert, cells.filter(is_odd).to_pylist()), cells.type)
    return pc.replace_with_mask(cells, is_odd, made) if len(made) else cells
