import numpy as np
import pytest

from benchmarks.calibration_worlds import World, as_frame, simulate
from discovery.agreement import score_target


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
