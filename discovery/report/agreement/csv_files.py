"""The figures at full precision, and every text with a dispute or a note, as CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import fields

import pandas as pd

from discovery.agreement.annotators import AnnotatorAgreement, PairAgreement
from discovery.agreement.figures import with_reasons
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement, listed_texts
from discovery.files.tables.writer import csv_text


def csv_files(result: Agreement) -> Iterator[tuple[str, str]]:
    """Each file's name and text."""
    yield "agreement.csv", _csv(result.to_frame())
    yield "loss.csv", _csv(result.loss_frame())

    annotators = (
        with_reasons({"target": t.target, **_figures(a, t.ordered)})
        for t in result.targets
        for a in t.annotators
    )
    columns = ["target", *(f.name for f in fields(AnnotatorAgreement)), "undefined"]
    if not any(t.ordered for t in result.targets):
        columns.remove("label_ac2_without")
    yield "annotators.csv", _csv(pd.DataFrame(annotators, columns=columns))

    pairs = (
        with_reasons(
            {"target": t.target, "first": p.annotators[0], "second": p.annotators[1], **vars(p)}
        )
        for t in result.targets
        for p in t.pairs
    )
    columns = [
        "target",
        "first",
        "second",
        *(f.name for f in fields(PairAgreement)[1:]),
        "undefined",
    ]
    yield "pairs.csv", _csv(pd.DataFrame(pairs, columns=columns))

    questions = list(dict.fromkeys(q.question for t in result.targets for q in t.questions))
    header = ["target", "kind", "item", "text", "annotator", *questions, "source_id", "note"]
    rows = (row for t in result.targets for row in _disputed(t, questions))
    yield "disputed.csv", csv_text(header, rows)


def _disputed(t: TargetAgreement, questions: Sequence[str]) -> Iterator[list[str]]:
    own = [q.question for q in t.questions]
    for kind, _, texts in listed_texts(t):
        for text in texts:
            for name, answers in text.answers.items():
                given = dict(zip(own, answers, strict=True))
                yield [
                    *(t.target, kind, text.item, text.text, name),
                    *(given.get(question, "") for question in questions),
                    *(text.source_id, text.notes.get(name, "")),
                ]


def _figures(annotator: AnnotatorAgreement, ordered: bool) -> dict[str, object]:
    return {k: v for k, v in vars(annotator).items() if ordered or k != "label_ac2_without"}


def _csv(frame: pd.DataFrame) -> str:
    cells = frame.astype(object).where(frame.notna(), None)
    return csv_text(list(frame.columns), cells.itertuples(index=False))
