"""What is said of a simulated system that the alternative annotator test alone would pass."""

import pandas as pd
import pytest

from discovery.evaluation.compare import compare
from discovery.predictions.systems import System
from discovery.predictions.table import Predictions
from discovery.report.evaluation import sentences, tables
from tests.support.studies import finalized_study

TEXTS = 300
PEOPLE = {
    "label": ["neutral"] * 17 + ["favor"] * 140 + ["against"] * 143,
    "noise": ["favor"] * 5 + ["against"] * 4 + ["N/A"] * 291,
}
SWAPPED = {"favor": "against", "against": "favor", "N/A": "N/A"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return finalized_study(tmp_path_factory.mktemp("study"))[1]


@pytest.fixture
def said(study):
    """Return the sentences on a system with these changes, its verdicts and their notes."""
    items, book = [f"t{number}" for number in range(TEXTS)], study.codebook()
    rows = [
        (item, who, question, answer)
        for question, answers in PEOPLE.items()
        for item, answer in zip(items, answers, strict=True)
        for who in ("ana", "ben")
    ]
    people = pd.DataFrame(rows, columns=["item", "annotator", "question", "answer"])

    def run(**changes):
        given = {q: dict(zip(items, a, strict=True)) for q, a in (PEOPLE | changes).items()}
        system = System("bert", Predictions.from_answers(book.scale, given))
        result = compare(people, book, [system], epsilon=0.15, seed=0)
        assert all(test.passed for test in result.systems[0].alt_test.values())
        *_, table = tables.comparison_tables(result)
        verdicts = [row[-1] for row in table.rows if row[0] == "bert"]
        return " ".join(sentences.describe(result, result.systems[0])), verdicts, table.legend

    return run


def test_a_reversed_dimension_never_passes(said):
    words, verdicts, _ = said(noise=[SWAPPED[answer] for answer in PEOPLE["noise"]])
    assert verdicts == ["passes", "fails: sides reversed"]
    assert "It reverses Noise: it opposes the annotators on 9 of the 9" in words
    assert "passes" not in words


def test_a_class_that_is_mostly_missed_gets_a_caveat(said):
    words, verdicts, notes = said(
        label=["favor"] * 10 + PEOPLE["label"][10:], noise=["N/A"] * 3 + PEOPLE["noise"][3:]
    )
    assert verdicts == ["passes, with a caveat"] * 2
    assert "but it finds only 7 of 17 neutral texts; 2 of 5 favor texts on Noise." in words
    assert notes[1] == "Caveat: on Noise, bert finds only 2 of 5 favor texts."


def test_a_few_slips_get_none(said):
    words, verdicts, notes = said(noise=["against"] * 2 + PEOPLE["noise"][2:])
    assert (verdicts, notes) == (["passes", "passes"], [])
    assert words.endswith("could stand in for an annotator.")
