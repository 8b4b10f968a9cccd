import pytest

from discovery.codebook.model import Codebook, Dimension, Label
from discovery.report.origins import origin_facts
from discovery.store.proposals import (
    Proposal,
    RecordedDraft,
    keep_draft,
    model_in_words,
    read_proposals,
)
from tests.support.models import fake_models, market_texts
from tests.support.studies import edit, sampled_study

NOISE = {"id": "noise", "name": "Noise", "definition": "Loud?", "favor": "No.", "against": "Yes."}
BINS = {"id": "bins", "name": "Bins", "definition": "Full?", "favor": "Never.", "against": "Often."}


def run(*drafts, **more):
    return Proposal(model="m", embedder="e", sampled=60, distinct=148, drafts=drafts, **more)


def facts(dimension, *proposals):
    book = Codebook(
        version=1,
        target="t",
        categories=("favor", "against"),
        label=Label(favor="f", against="a", meaning="label@1"),
        dimensions=[Dimension(**dimension, meaning="x@1")],
    )
    return [*origin_facts(book, proposals)]


@pytest.mark.parametrize(
    ("dimension", "sentence"),
    [
        (NOISE | {"id": "n"}, "The codebook keeps the model's wording of “Noise”."),
        (BINS, "The researcher added “Bins”."),
        (NOISE | {"favor": "Quiet."}, "The researcher rewrote the poles of the candidate “Noise”."),
        (
            NOISE | {"name": "Din", "favor": "Yes.", "against": "No."},
            "The researcher swapped the poles and rewrote the name of the candidate “Noise”, now "
            "“Din”.",
        ),
        (NOISE | {"includes": ["Music"]}, "The researcher merged “Music” into “Noise”."),
    ],
)
def test_each_dimension_is_credited_to_whoever_worded_it(dimension, sentence):
    first, *_, last = facts(dimension, run(RecordedDraft(**NOISE)))
    assert first.startswith("The model m proposed 1 candidate dimension from a seeded sample of 60")
    assert last == sentence


def test_her_own_dimension_with_drafted_poles():
    assert facts(
        BINS, run(RecordedDraft(**NOISE), RecordedDraft(**BINS, own=["name", "definition"]))
    )[1:] == [
        "The researcher added “Bins”.",
        "At the researcher's request, m drafted the poles of “Bins”.",
    ]


def test_poles_that_she_asked_for_stay_the_models_if_she_swaps_them():
    asked = Proposal(
        model="n", drafts=[RecordedDraft(definition="", favor="Often.", against="Never.")]
    )
    last = facts(BINS, run(RecordedDraft(**NOISE)), asked)[-1]
    assert last == "At the researcher's request, n drafted the poles of “Bins”."


def test_nobody_is_credited_where_the_record_is_incomplete():
    last = facts(BINS, run(RecordedDraft(**NOISE), is_partial=True))[-1]
    assert last == "Who proposed “Bins” was not recorded."


def test_a_model_is_named_with_its_revision():
    assert model_in_words("local/a/b", {"a/b": ["c" * 40]}) == "a/b (revision cccccccccccc)"
    assert model_in_words("openai/gpt-4o", {}) == "openai/gpt-4o"


def test_a_later_run_does_not_take_the_credit_from_an_earlier_one(tmp_path, monkeypatch):
    fake_models(monkeypatch)
    path, study, folder = sampled_study(tmp_path, texts=market_texts(80), size=30)
    study.run()
    (kept,) = study.finalize(accept_top=1).dimensions
    edit(path, "size: 30}", "size: 40}\ndimensions: [Weather]")
    study.run()
    study.run()
    draft = RecordedDraft(definition="Wet?", favor="Dry.", against="Soaked.")
    keep_draft(folder, "other/model", draft)
    proposals = read_proposals(folder)
    assert [proposal.sampled for proposal in proposals] == [30, 40, None]
    assert proposals[1].drafts[0].own == ["name"]
    said = [*origin_facts(study.codebook(), proposals)]
    assert said[-1] == f"The codebook keeps the model's wording of “{kept.name}”."
