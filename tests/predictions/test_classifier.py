from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from discovery.codebook.model import Codebook, Dimension, Example, Label
from discovery.corpus.rows import CorpusRow
from discovery.corpus.texts import Text, item_id
from discovery.predictions.classifier import Classifier
from discovery.predictions.embeddings import Embeddings
from discovery.predictions.features import FeatureMaker
from discovery.predictions.labels import LabelledRows
from discovery.predictions.people import FOLDS, Folds, PeopleAnswers
from discovery.predictions.table import Predictions
from discovery.predictions.workers import ThisProcess
from discovery.scale import STANCES, Scale
from tests.support.models import fake_models

STEPS = ("strongly against", "against", "neutral", "favor", "strongly favor")
CUES = ("alpha", "bravo", "charlie", "delta", "echo", "foxtrot")


def codebook(categories=STANCES, *, ordered=False, examples=()):
    poles = {"favor": "The parking is easy.", "against": "The parking is hard."}
    parking = Dimension(
        id="parking", name="Parking", definition="", meaning="p@1", examples=examples, **poles
    )
    return Codebook(
        version=1,
        target="The clinic",
        categories=categories,
        ordered=ordered,
        poles=Scale.of(categories, ordered=ordered).poles,
        label=Label(favor="Good.", against="Bad.", meaning="label@1"),
        dimensions=(parking,),
    )


def rows_of(texts, contexts=None, clusters=None):
    blank = [""] * len(texts)
    return [
        CorpusRow(item_id(text, context), "", text, 0, (), context, cluster=cluster)
        for text, context, cluster in zip(texts, contexts or blank, clusters or blank, strict=True)
    ]


def cued(answers, count):
    """Rows whose texts have a cue word for their answer, with those answers."""
    codes = [number % len(answers) for number in range(count)]
    texts = [f"Visit {number} was {CUES[code]}." for number, code in enumerate(codes)]
    return rows_of(texts), [answers[code] for code in codes]


@pytest.fixture
def label(tmp_path, monkeypatch):
    """Labels `rows` on parking, after people's `answers` and a `model`'s on the first of them."""
    fake_models(monkeypatch)
    embeddings = Embeddings("a/fake", tmp_path / "embeddings.sqlite", ThisProcess("cpu"))

    def run(book, rows, answers=(), model=(), weights=None):
        items, passages = [row.item for row in rows], [row.passage for row in rows]
        known = {
            r.item: Text(item=r.item, source_id="", text=r.text, context=r.context) for r in rows
        }
        said = {"parking": dict(zip(items, model, strict=False))}
        if model:
            said["label"] = dict.fromkeys(said["parking"], "neutral")
        read, maker = (
            Predictions.from_answers(book.scale, said),
            FeatureMaker(book, embeddings, passages),
        )
        classifier = Classifier(book, maker, read, passages[: len(model)])
        table = pd.DataFrame({"item": items[: len(answers)], "answer": list(answers)})
        table = table.assign(question="parking", source="people")
        people = PeopleAnswers.of(book, table, known, weights or {})
        quality = classifier.learn(people, Folds(row for row in rows if row.cluster), known)
        [part] = classifier.label([LabelledRows(rows, {}, [None] * len(rows))])
        codes, probabilities = part.labels["parking"]
        assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
        chosen = np.array(book.options("parking"))[codes].tolist()
        return SimpleNamespace(answers=chosen, p=probabilities, quality=quality.get("parking"))

    return run


def test_the_wording_alone_ranks_the_texts(label):
    texts = [f"Visit {number} was {CUES[number % 6]}." for number in range(60)]
    found = label(codebook(), rows_of([*texts, "It was alpha. But the parking is a maze."]))
    assert found.p[:, -1].argmin() == 60


@pytest.mark.parametrize(
    "book", [codebook(STEPS, ordered=True), codebook(("praise", "complaint", "question"))]
)
def test_ordinal_and_non_polar_scales_are_learned(label, book):
    rows, truth = cued(book.options("parking"), 150)
    found = label(book, rows, truth[:120])
    assert np.mean(np.array(found.answers) == truth) > 0.9
    assert min(found.quality.f1, found.quality.kappa) > 0.9


def test_no_text_learns_from_its_own_fold(label):
    rows, truth = cued(["favor", "against", "N/A"], 60)
    rows = [row._replace(cluster=f"c{number // 2}") for number, row in enumerate(rows)]
    folds = Folds(rows).of(row.text for row in rows)
    in_fold = folds == folds[0]
    flipped = ["neutral" if flip else answer for flip, answer in zip(in_fold, truth, strict=True)]
    example = Example(text="Shortened.", item=rows[0].item, answer="against")
    before = label(codebook(), rows, truth[:45])
    after = label(codebook(examples=(example,)), rows, flipped[:45])
    assert after.p[in_fold] == pytest.approx(before.p[in_fold], abs=1e-6)
    assert np.array(after.answers)[in_fold].tolist() == np.array(before.answers)[in_fold].tolist()
    assert (abs(after.p - before.p)[~in_fold].max(axis=1) > 1e-4).all()


def test_copies_and_clusters_share_a_fold_whatever_the_order():
    texts = [f"Text {number}." for number in range(200)] + ["Nothing.", " Nothing."]
    rows = rows_of(texts, clusters=[f"c{number // 2}" for number in range(200)] + ["c0", "c1"])
    folds = Folds(rows).of(texts)
    assert folds.tolist() == Folds(rows[::-1]).of(texts).tolist()
    assert (folds[:200:2] == folds[1:200:2]).all()
    assert len({*folds[:4], *folds[200:]}) == 1
    assert len(set(folds)) == len(set(Folds().of(texts))) == FOLDS


def test_answers_that_no_text_shows_get_no_credit(label):
    rows, _ = cued(["favor"], 100)
    rows = rows_of([f"{row.text} {chr(0x4E00 + number)}" for number, row in enumerate(rows)])
    noise = np.random.default_rng(0).choice(["favor", "against", "N/A"], 100)
    quality = label(codebook(), rows, noise.tolist()).quality
    assert (quality.kappa < 0.2, quality.more_answers) == (True, "little")


def test_people_correct_the_language_model_on_the_texts_that_it_read(label):
    rows, truth = cued(["favor", "against", "N/A"], 120)
    eager = ["favor" if answer == "N/A" else answer for answer in truth]
    assert label(codebook(), rows, model=eager).answers == eager
    assert label(codebook(), rows, truth[:60], model=eager).answers == truth


def test_an_example_teaches_without_making_its_answer_common(label):
    rows, _ = cued(CUES, 60)
    examples = tuple(Example(text=f"My visit was alpha {n}.", answer="against") for n in range(3))
    before, after = (1 - label(codebook(examples=e), rows).p[:, -1] for e in ((), examples))
    assert after[::6].min() > 1.5 * before[::6].max()
    assert np.median(after) < 1.2 * np.median(before)


def test_the_same_words_differ_by_their_context(label):
    texts = [f"Parking {number // 2}." for number in range(80)]
    rows, truth = (
        rows_of(texts, ["What was good?", "Any complaints?"] * 40),
        ["favor", "against"] * 40,
    )
    assert label(codebook(), rows, truth[:40]).answers == truth


def test_a_guided_round_is_scored_as_the_corpus(label):
    rows, truth = cued(["favor", "N/A"], 80)
    truth[:20:2] = ["N/A"] * 10
    heavy = {row.item: 10.0 for row in rows[:20:2]}
    plain, weighted = (label(codebook(), rows, truth, weights=w).quality for w in ({}, heavy))
    assert weighted.f1 < plain.f1 - 0.2


@pytest.mark.parametrize("texts", [["1", "2 3"], ["https://example.org"], ["好。不好！", "🙂"]])
def test_texts_without_words_get_labels(label, texts):
    assert len(label(codebook(), rows_of(texts), ["favor"]).answers) == len(texts)
