"""The figures at full precision, and every text with a dispute or a note, as CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import fields

import pandas as pd

from discovery.agreement.annotators import AnnotatorAgreement, PairAgreement
from discovery.agreement.figures import with_reasons
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement, has_contexts, listed_texts
from discovery.files.tables.writer import csv_text
from discovery.report.markup import frame_csv


def csv_files(result: Agreement) -> dict[str, str]:
    """Return the text of each CSV file for `result`, by file name."""
    return {
        "agreement.csv": frame_csv(result.to_frame()),
        "loss.csv": frame_csv(result.loss_frame()),
        "annotators.csv": frame_csv(_annotators_frame(result)),
        "pairs.csv": frame_csv(_pairs_frame(result)),
        "disputed.csv": _disputed_csv(result),
    }


def _annotators_frame(result: Agreement) -> pd.DataFrame:
    rows = []
    for target in result.targets:
        for annotator in target.annotators:
            row = {"target": target.target, **vars(annotator)}
            if not target.ordered:
                del row["label_ac2_without"]
            rows.append(with_reasons(row))
    figures = [field.name for field in fields(AnnotatorAgreement)]
    if not any(target.ordered for target in result.targets):
        figures.remove("label_ac2_without")
    return pd.DataFrame(rows, columns=["target", *figures, "undefined"])


def _pairs_frame(result: Agreement) -> pd.DataFrame:
    rows = []
    for target in result.targets:
        for pair in target.pairs:
            first, second = pair.annotators
            row = {"target": target.target, "first": first, "second": second, **vars(pair)}
            rows.append(with_reasons(row))
    figures = [field.name for field in fields(PairAgreement) if field.name != "annotators"]
    return pd.DataFrame(rows, columns=["target", "first", "second", *figures, "undefined"])


def _disputed_csv(result: Agreement) -> str:
    every_question = [q.question for target in result.targets for q in target.questions]
    questions = list(dict.fromkeys(every_question))
    header = ["target", "kind", "item", "text", "annotator", *questions, "source_id", "note"]
    if any(map(has_contexts, result.targets)):
        header.append("context")
    rows = (row[: len(header)] for t in result.targets for row in _disputed_rows(t, questions))
    return csv_text(header, rows)


def _disputed_rows(target: TargetAgreement, questions: Sequence[str]) -> Iterator[list[str]]:
    """Yield a row for each listed text and annotator. Other targets' questions are left empty."""
    asked = [question.question for question in target.questions]
    for kind, _, texts in listed_texts(target):
        for text in texts:
            for name, answers in text.answers.items():
                by_question = dict(zip(asked, answers, strict=True))
                cells = [by_question.get(question, "") for question in questions]
                note = text.notes.get(name, "")
                yield [
                    target.target,
                    kind,
                    text.item,
                    text.text,
                    name,
                    *cells,
                    text.source_id,
                    note,
                    text.context,
                ]
