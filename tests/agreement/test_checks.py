import numpy as np
import pytest

from benchmarks.calibration_worlds import World, as_frame, simulate
from discovery.agreement import score_target
from discovery.report.agreement.verdict import target_verdict


@pytest.fixture
def study():
    return as_frame(simulate(World(), 60, np.random.default_rng(0)))


def warned(answers):
    return [(w.kind, w.question, *w.annotators) for w in score_target(answers).warnings]


def of(study, annotator, question):
    return (study["annotator"] == annotator) & (study["question"] == question)


def test_a_sound_study_or_crowd_raises_nothing(study):
    crowd = simulate(World(annotators=200, per_text=3), 1000, np.random.default_rng(0))
    assert warned(study) == warned(as_frame(crowd)) == []


def test_reversed_poles_on_one_dimension(study):
    swapped = study["answer"].replace({"favor": "against", "against": "favor"})
    study.loc[of(study, "a0001", "d2"), "answer"] = swapped
    assert warned(study) == [("reversed_poles", "d2", "a0001")]


@pytest.mark.parametrize(("question", "answer"), [("label", "favor"), ("d3", "N/A")])
def test_one_answer_throughout(study, question, answer):
    study.loc[of(study, "a0002", question), "answer"] = answer
    assert warned(study) == [("one_answer", question, "a0002")]


def test_two_identical_files(study):
    copied = study.loc[study["annotator"] == "a0000", "answer"].to_numpy()
    study.loc[study["annotator"] == "a0002", "answer"] = copied
    assert warned(study) == [("identical", None, "a0000", "a0002")]


def test_a_dimension_that_is_nearly_always_na(table):
    (warning,) = score_target(table("++ ++", "-- --", *["+n -n", "-n -n", "-n +n"] * 16)).warnings
    assert (
        warning.message
        == "d1 is N/A in 96% of its answers. Its AC1 rests on 2 texts and says little."
    )


def test_a_dimension_with_nearly_one_answer(table):
    assert warned(table("+- ++", *["++ -+", "-+ ++"] * 10))[0] == ("one_sided", "d1")


def test_a_worker_with_few_texts_who_finds_no_dimension(study):
    is_theirs, is_early = study["annotator"] == "a0002", study["item"] < "t0000008"
    study.loc[is_theirs & (study["question"] != "label"), "answer"] = "N/A"
    assert warned(study[~is_theirs | is_early]) == [("one_answer", None, "a0002")]


def test_a_guesser_is_flagged_and_a_minority_view_is_not(study):
    rng, theirs = np.random.default_rng(0), study["annotator"] == "a0002"
    study.loc[of(study, "a0002", "label"), "answer"] = rng.choice(["favor", "against"], 60)
    assert warned(study) == []
    assert warned(as_frame(simulate(World(own_weight=0.99), 200, rng))) == []
    study.loc[theirs, "answer"] = rng.choice(["favor", "against"], theirs.sum())
    assert warned(study) == [("chance_level", None, "a0002")]


def test_settled_answers_as_a_fourth_annotator(study):
    renamed = study.replace({"annotator": {"a0002": "Adjudicated"}})
    assert warned(renamed) == [("settled_answers", None, "Adjudicated")]


@pytest.mark.parametrize(
    ("world", "pivot"),
    [(World(flips=(0.3, 0, 0), reading_noise=0), ("a0000",)), (World(own_weight=0.8), ())],
)
def test_the_verdict_says_when_it_rests_on_one_annotator(world, pivot):
    found = score_target(as_frame(simulate(world, 200, np.random.default_rng(0))))
    assert found.rests_on == pivot
    assert ("rests on one annotator" in target_verdict(found).headline) == bool(pivot)
