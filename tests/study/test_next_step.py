"""Each command names the same next command as `status` does."""

import pytest

from discovery import AwaitingReply
from tests.support.market import answer, draw_round, market_corpus, market_study, true_answers
from tests.support.models import fake_models
from tests.support.studies import edit


@pytest.fixture
def study(tmp_path):
    return market_study(tmp_path, market_corpus(60))


def collect(study, ids, **options):
    table = true_answers(study.corpus, ids).assign(annotator="ana")
    step = study.api.collect(table, **options).details.next
    assert step == study.api.status().next
    return step


def revise(study, old, new):
    edit(study.folder.consolidation, old, new)
    assert study.api.status().next == ("finalize",)
    revisions = []
    study.api.finalize(approve=lambda revision: revisions.append(revision) or True)
    assert revisions[0].next == study.api.status().next
    return revisions[0].next


def test_a_pilot_is_collected_and_scored_and_then_the_main_round_follows(study):
    ids = draw_round(study, 6, "pilot")
    assert collect(study, ids[:3], round="pilot") == ("collect", "FILES")
    assert collect(study, ids[3:], round="pilot") == ("score", "--round", "pilot")
    study.api.score(rounds="pilot")
    assert study.api.status().next == ("sheets", "--annotators", "ana")


def test_a_revision_ends_a_pilot_but_is_asked_again_in_another_round(study):
    answer(study, draw_round(study, 6, "pilot"), round="pilot")
    assert revise(study, "Shops gain.", "Shops thrive.") == ("sheets", "--annotators", "ana")
    assert collect(study, draw_round(study, 6, "wave"), round="wave") == ("score",)
    step = revise(study, "Shops thrive.", "Shops boom.")
    assert step == ("sheets", "--missing", "--round", "wave")


def test_the_shares_ask_for_people_and_for_labels_until_they_have_both(study):
    assert study.api.label(predictions=true_answers(study.corpus)).next == ("estimate",)
    assert study.api.estimate().next == ("sheets", "--annotators", "ana,ben", "--size", "150")
    ids = draw_round(study, 40)
    assert study.api.estimate().next == ("collect", "FILES")
    answer(study, ids)
    assert study.api.estimate().next == ()
    assert study.api.status().next == ("export",)


def test_status_repeats_the_command_that_waits_for_a_chatbot(study, monkeypatch):
    fake_models(monkeypatch)
    with pytest.raises(AwaitingReply) as waiting:
        study.api.annotate(model="chatbot", round="sample")
    study.api.annotate(model="chatbot", dry_run=True)
    status, reply = study.api.status(), waiting.value.prompt.with_name("answer.txt")
    options = ("--model", "chatbot", "--round", "sample", "--reply", str(reply))
    assert (status.next, "chatbot" in status.stages) == (("annotate", *options), True)

    details = study.api.annotate().details  # the researcher takes a local model after all
    assert details.next == study.api.status().next == ("sheets", "--annotators", "ana,ben,cy")
