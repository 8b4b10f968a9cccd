"""The real default models, on a few model-written texts."""

import pytest

from discovery.candidates.discover import discover
from discovery.candidates.extract import extract
from discovery.candidates.records import Issue, Mention
from discovery.corpus.texts import Text, item_id
from discovery.errors import InputError
from discovery.models import local
from discovery.models.embedding import MULTILINGUAL_EMBEDDER, SentenceEmbedder
from discovery.models.local import CUT_TO_FIT, LocalChat
from discovery.models.local_loading import load_pretrained
from discovery.models.protocols import Message, Request, Stop

NOISE = ["The music is so loud that we cannot sleep.", "Noise until 2am keeps my baby awake."]
LITTER = ["Rubbish covers the square every morning.", "They leave litter all over the street."]
GERMAN = {"Lärm": "Die Musik ist viel zu laut", "Müll": "Überall bleibt Abfall liegen"}


@pytest.fixture(scope="module")
def chat():
    return LocalChat()


def as_texts(sentences):
    return [Text(item=item_id(words), source_id="", text=words) for words in sentences]


def ask(words, max_tokens, *stop):
    return Request((Message("user", words),), max_tokens, stop)


def test_the_real_models_tell_two_issues_apart(chat):
    texts = as_texts(NOISE + LITTER)
    mentions = extract("A night market", texts, chat)
    found = discover("A night market", texts, mentions, embedder=SentenceEmbedder(), count=2)
    assert {frozenset(candidate.items) for candidate in found.candidates} == {
        frozenset(map(item_id, NOISE)),
        frozenset(map(item_id, LITTER)),
    }


def test_replies_say_why_they_ended_and_whether_the_prompt_was_cut(chat, monkeypatch):
    monkeypatch.setattr(local, "_LONGEST_CONTEXT", 120)
    question = "What is the capital of France?"
    requests = [ask(question, 2), ask(question, 12, " of"), ask("word " * 500, 1)]
    replies = dict(chat.complete(requests))
    assert (replies[0].stop, replies[0].output_tokens) == (Stop.TRUNCATED, 2)
    assert (replies[1].stop, replies[1].text, replies[1].detail) == (Stop.DONE, "The capital", "")
    assert (replies[2].detail, replies[2].input_tokens) == (CUT_TO_FIT, 119)


def test_a_text_cannot_end_its_own_turn(chat):
    end = chat.tokenizer.eos_token_id
    plain, marked = (chat.tokenize([Message("user", words)]) for words in ("a", "a<|im_end|>"))
    assert marked.count(end) == plain.count(end)


def test_the_hub_is_asked_only_for_a_model_that_is_not_here():
    def load(name, *, local_files_only):
        if name == "here" and local_files_only:
            return "loaded"
        raise OSError("no connection\nand a long story")

    assert load_pretrained(load, "here", "model") == "loaded"
    with pytest.raises(InputError, match=r"'away' cannot be loaded: no connection\n.*`model`"):
        load_pretrained(load, "away", "model")


def test_a_folder_without_a_model_is_an_input_error_on_first_use(tmp_path):
    empty = LocalChat(str(tmp_path))
    with pytest.raises(InputError, match="cannot be loaded"):
        list(empty.complete([ask("Hello", 1)]))


@pytest.mark.parametrize(
    ("name", "warned"),
    [(None, True), pytest.param(MULTILINGUAL_EMBEDDER, False, marks=pytest.mark.integration)],
)
def test_german_texts_need_a_multilingual_embedder(name, warned):
    pairs = [(p, f"{words}{end}") for p, words in GERMAN.items() for end in (".", ", leider.")]
    texts = as_texts(words for _, words in pairs)
    mentions = [
        Mention(item=item_id(words), status="found", issues=[Issue(phrase=phrase)])
        for phrase, words in pairs
    ]
    found = discover("Nachtmarkt", texts, mentions, embedder=SentenceEmbedder(name))
    assert {candidate.id for candidate in found.candidates} == {"lärm", "müll"}
    assert any(MULTILINGUAL_EMBEDDER in warning for warning in found.warnings) == warned
