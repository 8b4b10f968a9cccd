import pytest

from discovery.answers.counting import COLUMNS, count_answers
from discovery.answers.records import Annotation, as_table
from discovery.answers.revisions import History
from discovery.answers.store import add_annotations
from discovery.errors import InputError
from tests.support.studies import debts_of, finalized_study


@pytest.fixture
def folder(tmp_path):
    return finalized_study(tmp_path)[2]


def add(folder, item, question, status="answered", **other):
    usual = {"annotator": "ana", "kind": "person", "round": "main", "codebook": 1, "source": "x"}
    usual["answer"] = "favor" if status == "answered" else None
    record = Annotation(item=item, question=question, status=status, **usual | other)
    add_annotations(folder.annotations, as_table([record]))


def read(folder, **options):
    versions = folder.codebooks()
    return count_answers(folder.records(), {}, History(versions, versions[-1]), **options)


def test_a_study_without_answers_has_an_empty_table(folder):
    answers = read(folder)
    assert (list(answers.frame), len(answers.frame), answers.total("used")) == (COLUMNS, 0, 0)


def test_not_addressed_skipped_failed_and_not_asked_stay_apart(folder):
    for question, status in ("label", "failed"), ("noise", "not_addressed"), ("trade", "skipped"):
        add(folder, "t1", question, status, kind="model")
    answers = read(folder, kind="model")
    assert answers.frame.to_numpy().tolist() == [["t1", "ana", "noise", "N/A", False, "main"]]
    assert answers.outcomes == {
        "label": {"failed": 1},
        "noise": {"used": 1},
        "trade": {"skipped": 1},
        "litter": {},
    }


def test_a_models_answers_are_never_a_persons(folder):
    add(folder, "t1", "label", kind="model")
    assert read(folder).frame.empty
    assert debts_of(folder) == []


def test_the_later_record_holds(folder):
    add(folder, "t1", "label", simulated=True)
    assert read(folder).simulated
    add(folder, "t1", "label", answer="against")
    answers = read(folder)
    assert (list(answers.frame.answer), answers.simulated) == (["against"], False)


def test_pilots_are_read_only_by_name(folder):
    add(folder, "t1", "label")
    add(folder, "t2", "label", round="pilot-2")
    usual, pilot = read(folder), read(folder, rounds=["Pilot-2"])
    assert (list(usual.frame.item), usual.total("pilot")) == (["t1"], 1)
    assert (list(pilot.frame.item), pilot.total("other_round")) == (["t2"], 1)
    assert usual.pass_order == ("not recorded",)
    with pytest.raises(InputError, match="Did you mean 'pilot-2'"):
        read(folder, rounds=["pilot2"])


def test_a_record_cannot_be_a_skip_with_an_answer(folder):
    with pytest.raises(ValueError, match="exactly when"):
        add(folder, "t1", "label", "skipped", answer="favor")
