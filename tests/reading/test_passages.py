import json
from contextlib import closing, contextmanager

import pytest

from discovery.candidates.local.extract import extract, issue_requests
from discovery.candidates.strategy import DiscoverySettings
from discovery.candidates.structured.extract import IssueExtractor
from discovery.config import MaskSettings, ModelSettings
from discovery.corpus.texts import InContext, Text
from discovery.models.cache import ReplyCache
from discovery.models.cached import CachedChat
from discovery.models.endpoint import resolve
from discovery.models.prompts import load_prompt
from discovery.reading.batching import BatchLimits, short_id
from discovery.reading.passages import LONGEST_CONTEXT
from discovery.reading.queries import EmbedderChoice, Query, ReadingTask, Wording
from discovery.reading.reader import Reader
from discovery.scale import STANCES, Scale
from tests.support.models import FakeChat, FakeEmbedder, market_texts, prompt_of

NOISE = Wording("Little noise comes.", "Much noise comes.", "Noise", "Is noise bad?")
OVERALL = Wording("The author wants it.", "The author does not want it.", is_overall=True)
TASK = ReadingTask(
    "The market", Scale.of(STANCES), {}, market_texts(), EmbedderChoice("fake", FakeEmbedder)
)
MODELS = [
    ModelSettings(name="openai/test", structured=True),
    ModelSettings(name="openai/test", structured=False),
    ModelSettings(name="chatbot"),
    ModelSettings(name="local/default"),
    ModelSettings(name="entailment"),
]


@contextmanager
def reading(tmp_path, settings, answer=None):
    with closing(ReplyCache(tmp_path / "cache.sqlite")) as cache:
        chat = CachedChat(resolve(settings), cache, lambda: FakeChat(answer))
        yield Reader(TASK, chat, MaskSettings())


@pytest.mark.parametrize("settings", MODELS, ids=lambda model: f"{model.name} {model.structured}")
@pytest.mark.parametrize("wording", [NOISE, OVERALL], ids=["dimension", "label"])
def test_every_reader_gets_the_context_masked_and_cut(tmp_path, settings, wording):
    context = "Ask ana@example.org why. " + "x" * LONGEST_CONTEXT + " The end."
    with reading(tmp_path, settings) as reader:
        plain, prompt = (
            "".join(turn.content for turn in reader.first_prompt([passage], [wording]))
            for passage in ("Nothing.", InContext("Nothing.", context))
        )
    assert "Ask [email] why." in prompt
    assert "The end." not in prompt
    assert "context" not in plain.lower()


def test_one_answer_is_read_under_each_question_and_quoted_from_itself(tmp_path):
    good, better, misquoted = (InContext("Nothing.", c) for c in ("Good?", "Better?", "Loud?"))
    given = {
        good: ("Nothing", "against"),
        better: ("Nothing", "favor"),
        misquoted: ("Loud", "favor"),
    }
    entries = [
        {"id": short_id(passage), "answers": [{"quote": quote, "answer": answer}]}
        for passage, (quote, answer) in given.items()
    ]
    with reading(tmp_path, MODELS[0], lambda _: json.dumps({"texts": entries})) as reader:
        reader.read(list(given), [OVERALL])
        stored = reader.stored([*given, "Nothing."], [OVERALL])
    answers = {query.text: reading.answer for query, reading in stored.items()}
    assert answers == {good: "against", better: "favor", misquoted: None}


def test_what_the_context_alone_entails_is_not_the_texts(tmp_path):
    def entails(request):
        premise, hypothesis = (message.content for message in request.messages)
        holds = "awful" in premise or premise == "What was good? Nothing."
        return "0.95" if holds and "not" in hypothesis else "0.001"

    reply, answer = InContext("Hello.", "It is awful."), InContext("Nothing.", "What was good?")
    with reading(tmp_path, MODELS[-1], entails) as reader:
        readings = reader.read([reply, answer], [OVERALL])
    assert [readings[Query(p, OVERALL)].answer for p in (reply, answer)] == ["neutral", "against"]


def test_a_near_context_gets_a_text_asked_about_but_has_no_vote(tmp_path):
    def entails(request):
        return "0.9" if "Awful" in prompt_of(request) and "Much" in prompt_of(request) else "0.001"

    passages = [InContext(text, "How is the noise?") for text in ("Awful.", "Hello.")]
    with reading(tmp_path, MODELS[-1], entails) as reader:
        readings = reader.read(passages, [NOISE])
    assert [readings[Query(p, NOISE)].answer for p in passages] == ["against", "N/A"]


def test_a_shared_context_gives_no_issue():
    answers = ["Nothing.", "Fine.", "More parking."]
    texts = [Text(item=a, source_id="", text=a, context="How is the parking?") for a in answers]
    calls = [issue_requests(DiscoverySettings("The market"), text) for text in texts]
    assert "How is the parking?" in calls[0][0].messages[-1].content
    mentions = extract(texts, calls, FakeChat(lambda _: "parking space"))
    assert [mention.status for mention in mentions] == ["no_issue", "no_issue", "found"]

    issues = [{"quote": "parking", "phrase": "parking"}]
    reply = json.dumps({"texts": [{"id": short_id(t.passage), "issues": issues} for t in texts]})
    extractor = IssueExtractor("The market", load_prompt("extract_structured"), BatchLimits(10))
    mentions = extractor.extract(texts, FakeChat(lambda _: reply))
    assert [mention.status for mention in mentions] == ["no_issue", "no_issue", "found"]
