"""The real small models, on a few model-written texts."""

import logging

import numpy as np
import pytest

from discovery.corpus.texts import item_id
from discovery.errors import InputError
from discovery.models.choices import ask_log_odds, choice_request
from discovery.models.endpoint import SMALL_MODEL
from discovery.models.local import chat as local
from discovery.models.local.chat import LocalChat
from discovery.models.local.decoding import Answer
from discovery.models.local.embedding import (
    DEFAULT_EMBEDDER,
    MULTILINGUAL_EMBEDDER,
    SentenceEmbedder,
)
from discovery.models.local.loading import load_pretrained
from discovery.models.protocols import CUT_TO_FIT, Message, Request, Stop, is_entailment
from tests.support.discovering import discover
from tests.support.models import FakeChat, local_answer

NOISE = ["The music is so loud that we cannot sleep.", "Noise until 2am keeps my baby awake."]
LITTER = ["Rubbish covers the square every morning.", "They leave litter all over the street."]
GERMAN = {"Lärm": "Die Musik ist viel zu laut", "Müll": "Überall bleibt Abfall liegen"}


@pytest.fixture(scope="module")
def chat():
    return LocalChat(SMALL_MODEL)


@pytest.fixture(scope="module")
def embedder():
    return SentenceEmbedder(DEFAULT_EMBEDDER)


def ask(words, max_tokens, *stop):
    return Request((Message("user", words),), max_tokens, stop)


def with_fake_entailment(chat):
    def answer(request):
        return (
            local_answer(request) if is_entailment(request) else next(chat.complete([request]))[1]
        )

    return FakeChat(answer)


def test_the_real_models_tell_two_issues_apart(chat, embedder):
    model = with_fake_entailment(chat)
    noise = [*NOISE, "Shouting and loud speakers every weekend: we need some quiet."]
    litter = [*LITTER, "The stalls leave piles of trash and plastic waste behind."]
    found = discover(noise + litter, model, name="local/small", embedder=embedder, count=2)
    issues = [set(map(item_id, texts)) for texts in (noise, litter)]
    within = [[set(each.items) <= issue for issue in issues] for each in found.candidates]
    assert sorted(within) == [[False, True], [True, False]]


def test_replies_say_why_they_ended_and_whether_the_prompt_was_cut(chat, monkeypatch):
    monkeypatch.setattr(local, "_LONGEST_CONTEXT", 120)
    question = "What is the capital of France?"
    requests = [ask(question, 2), ask(question, 12, " of"), ask("word " * 500, 1)]
    replies = dict(chat.complete(requests))
    assert (replies[0].stop, replies[0].output_tokens) == (Stop.TRUNCATED, 2)
    assert (replies[1].stop, replies[1].text, replies[1].detail) == (Stop.DONE, "The capital", "")
    assert (replies[2].detail, replies[2].input_tokens) == (CUT_TO_FIT, 119)


def test_a_choice_is_answered_with_its_odds_after_the_opening(chat):
    messages = [Message("user", "Name a city."), Message("assistant", "The capital of France is")]
    requests = [choice_request(messages, *pair) for pair in [("Paris", "Rome"), ("Rome", "Paris")]]
    paris, rome = ask_log_odds(chat, requests, "Asking")
    assert paris == pytest.approx(-rome, abs=0.01)
    assert paris > 3


def test_the_end_of_a_long_text_is_embedded_too(embedder):
    opening = "We went to the market again and again. " * 30
    noise, litter, loud = embedder.embed(
        [opening + " ".join(t * 9) for t in (NOISE, LITTER)] + NOISE[:1]
    )
    assert noise @ loud > litter @ loud + 0.1
    assert np.linalg.norm(noise) == pytest.approx(1)


@pytest.mark.integration
def test_e5_gets_its_prefix():
    e5 = SentenceEmbedder("intfloat/e5-small-v2")
    assert e5.embed(NOISE) == pytest.approx(
        e5._model.encode([f"query: {t}" for t in NOISE]), abs=1e-5
    )


def test_the_size_is_said_before_a_download(caplog):
    def load(name, *, revision, local_files_only):
        if local_files_only:
            raise OSError("not here")
        return caplog.text

    with caplog.at_level(logging.INFO, "discovery"):
        assert "0.72 GB" in load_pretrained(load, SMALL_MODEL, "model")


def test_a_text_cannot_end_its_own_turn(chat):
    end = chat.tokenizer.eos_token_id
    plain, marked = (chat.tokenize([Message("user", words)]) for words in ("a", "a<|im_end|>"))
    assert marked.count(end) == plain.count(end)


def test_thoughts_that_a_template_opens_are_closed_before_the_model_answers(chat, monkeypatch):
    """As the templates of R1-Distill and Qwen3-Thinking do, whatever `enable_thinking` says."""
    monkeypatch.setattr(
        chat.tokenizer, "chat_template", chat.tokenizer.chat_template + "{{ '<think>\\n' }}"
    )
    tokens = chat.tokenize([Message("user", "Too loud."), Message("assistant", "Issues:")])
    assert chat.tokenizer.decode(tokens).endswith("assistant\n<think>\n\n</think>\n\nIssues:")


@pytest.mark.parametrize(
    ("written", "text", "stop"),
    [
        ("<think>\nOkay, so\nthe user", "", Stop.TRUNCATED),
        ("<think>\nOkay.\n</think>\n\ncost\n", "cost", Stop.DONE),
    ],
)
def test_thoughts_that_a_model_opens_are_no_answer(chat, monkeypatch, written, text, stop):
    def decode(_model, jobs):
        tokens = chat.tokenizer.encode(written, add_special_tokens=False)
        ends = (n for n in range(1, len(tokens)) if jobs[0].is_complete(tokens[:n]))
        yield 0, Answer(tokens[: next(ends, None)], None)

    monkeypatch.setattr("discovery.models.local.decoding.decode", decode)
    [(_, reply)] = chat.complete([Request((Message("user", "Too loud."),), 16, ("\n",))])
    assert (reply.text, reply.stop) == (text, stop)


def test_a_folder_without_a_model_is_an_input_error_on_first_use(tmp_path):
    empty = LocalChat(str(tmp_path))
    with pytest.raises(InputError, match="cannot be loaded"):
        list(empty.complete([ask("Hello", 1)]))


@pytest.mark.parametrize(
    ("name", "warned"),
    [
        (DEFAULT_EMBEDDER, True),
        pytest.param(MULTILINGUAL_EMBEDDER, False, marks=pytest.mark.integration),
    ],
)
def test_german_texts_need_a_multilingual_embedder(name, warned):
    def answer(request):
        if is_entailment(request):
            return local_answer(request)
        return next(p for p, words in GERMAN.items() if words in request.messages[-1].content)

    texts = [words + end for words in GERMAN.values() for end in (".", ", leider.")]
    embedder = SentenceEmbedder(name)
    found = discover(
        texts, FakeChat(answer), name="local/small", embedder=embedder, target="Nachtmarkt"
    )
    assert warned or {candidate.id for candidate in found.candidates} == {"lärm", "müll"}
    assert any("multilingual" in warning for warning in found.warnings) == warned
