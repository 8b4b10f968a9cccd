"""A review with `model: chatbot`, whose prompts a stand-in answers."""

import re

import pytest

from discovery import AwaitingReply
from discovery.corpus.texts import item_id
from discovery.store.proposals import read_proposals
from tests.support.review import (
    CHATBOT,
    OTHER_TEXTS,
    change,
    chatbot_answer,
    quick_models,
    reviewing,
    reword,
    run_study,
)
from tests.support.studies import edit

MIXED, *SOOT, _ = map(item_id, OTHER_TEXTS)
PLENTY = "Plenty of parking is free."


@pytest.fixture
def study(tmp_path, monkeypatch):
    """No model is loaded in any of these tests, not even for embeddings."""
    local = quick_models(monkeypatch)
    _, api, folder = run_study(tmp_path, CHATBOT)
    with reviewing(api) as review:
        yield review, api, folder
    assert local.loads == []


def ask(review):
    review.show_prompt()
    return prompt_of(review)


def prompt_of(review):
    return review.state().assistant.prompt


def test_all_new_wordings_are_read_in_one_paste_which_annotate_does_not_repeat(study):
    review, api, _ = study
    assert ask(review) is None
    reword(review, "parking", favor=PLENTY)
    change(review, "swap", id="litter")
    prompt = ask(review)
    assert {wording.name for wording in prompt.task.wordings} == {"Parking", "Litter"}
    review.answer(chatbot_answer(prompt.text))
    state = review.state()
    assert (state.assistant.prompt, state.unread) == (None, [])
    assert state.rows["parking"].cover.on("favor") == [MIXED]
    assert len(state.rows["litter"].cover.on("favor")) == 8

    change(review, "decide", id="parking", decision="keep")
    review.finalize(review.state().version)
    with pytest.raises(AwaitingReply) as waiting:
        api.annotate()
    assert PLENTY not in waiting.value.prompt.read_text("utf-8")  # only the overall label is left


def test_new_dimensions_are_drafted_and_read_in_one_paste(study):
    review, _, folder = study
    change(review, "add", items=SOOT)
    change(review, "add", name="Dogs", favor="My own pole.")
    review.answer(chatbot_answer(ask(review).text))
    assert review.state().assistant.is_drafting("soot")  # so its blanks are not yet mistakes
    for id, draft in list(review.state().assistant.drafts.items()):
        parts = {"definition": draft.definition, "favor": draft.favor, "against": draft.against}
        change(review, "fill", id=id, **parts)
    state = review.state()
    assert state.assistant.chatbot_tasks == []
    assert state.rows["soot"].cover.places == dict.fromkeys(SOOT, "against")
    assert state.rows["dogs"].entry.favor == "My own pole."
    assert "Le Chat" in read_proposals(folder)[-1].model


def test_a_dimension_that_she_words_herself_no_longer_waits_for_a_draft(study):
    review, *_ = study
    change(review, "add", name="Soot")
    assert set(review.state().rows["soot"].cover.on("likely")) == set(SOOT)
    assert ask(review).task.entries
    reword(review, "soot", definition="Is there soot?", favor="Little soot.", against="Much soot.")
    assert ask(review).task.wordings


def test_only_what_a_cut_off_answer_lacks_is_asked_again(study):
    review, *_ = study
    reword(review, "parking", favor=PLENTY)
    whole = chatbot_answer(ask(review).text)
    review.answer(whole[: [match.start() for match in re.finditer('{"id"', whole)][20] + 9])
    prompt = prompt_of(review)
    assert (prompt.is_repeat, prompt.texts, review.state().rows["parking"].read) == (True, 8, 20)
    review.answer(chatbot_answer(prompt.text))
    assert len(review.state().rows["parking"].cover.items) == 9


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda prompt: "I cannot help with that.", "holds no answer"),
        (lambda prompt: prompt, "is the prompt itself"),
        (lambda prompt: chatbot_answer(prompt).replace('t": "p', 't": "q'), "another prompt"),
    ],
)
def test_an_answer_that_cannot_be_used_is_explained(study, spoil, problem):
    review, *_ = study
    reword(review, "parking", favor=PLENTY)
    text = ask(review).text
    review.answer(spoil(text))
    assert problem in prompt_of(review).problem
    assert prompt_of(review).text == text
    review.answer(chatbot_answer(text))
    assert prompt_of(review) is None


def test_she_can_edit_while_the_chatbot_writes(study):
    review, *_ = study
    reword(review, "parking", favor=PLENTY)
    first = ask(review)
    change(review, "swap", id="litter")
    assert ask(review).text != first.text
    review.answer(chatbot_answer(first.text))
    assert [wording.name for wording in prompt_of(review).task.wordings] == ["Litter"]


def test_a_prompt_that_a_command_is_waiting_on_stays(study, tmp_path):
    review, api, _ = study
    change(review, "decide", id="noise", decision="keep")
    review.finalize(review.state().version)
    with pytest.raises(AwaitingReply) as waiting:
        api.annotate()
    pasted = waiting.value.prompt.read_text("utf-8")
    change(review, "swap", id="litter")
    review.answer(chatbot_answer(ask(review).text))
    assert waiting.value.prompt.read_text("utf-8") == pasted
    (tmp_path / "answer.txt").write_text(chatbot_answer(pasted), encoding="utf-8")
    assert len(api.annotate(reply=tmp_path / "answer.txt").details.dimensions) == 1


def test_the_prompt_is_masked(study, tmp_path):
    review, *_ = study
    edit(tmp_path / "study.yaml", "output:", "mask: true\noutput:")
    reword(review, "parking", favor=PLENTY)
    assert "gets into our flat" in ask(review).text
    assert "ana_b" not in ask(review).text
