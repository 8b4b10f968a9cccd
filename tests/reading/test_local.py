"""The local reader, with a scripted model and a bag-of-words embedder. Texts are model-written."""

from contextlib import closing

import pytest

from discovery.config import ModelSettings
from discovery.models.cache import ReplyCache
from discovery.models.cached import CachedChat
from discovery.models.choices import odds_text
from discovery.models.endpoint import resolve
from discovery.reading.queries import EmbedderChoice, Query, ReadingTask, Wording
from discovery.reading.reader import Reader
from discovery.scale import STANCES, Scale
from tests.support.models import FakeChat, FakeEmbedder, local_answer, market_texts

SAMPLE = market_texts()
NOISE = Wording("Little noise arises.", "Much noise arises.", "Noise", "Is noise bad?")
LITTER = Wording("Little litter arises.", "Much litter arises.", "Litter", "Is litter bad?")


@pytest.fixture
def read(tmp_path_factory):
    def answers(texts, wordings, model=None, sample=SAMPLE):
        embedder = EmbedderChoice("bag of words", FakeEmbedder)
        task = ReadingTask("The night market", Scale.of(STANCES), {}, sample, embedder)
        model = model or FakeChat(local_answer)
        with closing(ReplyCache(tmp_path_factory.mktemp("cache") / "replies")) as cache:
            chat = CachedChat(resolve(ModelSettings(name="local/pair")), cache, lambda: model)
            return Reader(task, chat).read(texts, wordings)

    return answers


def test_only_the_near_texts_are_asked_about_both_poles(read):
    model = FakeChat(local_answer)
    readings = read(SAMPLE, [NOISE], model)
    assert [readings[Query(text, NOISE)].answer for text in SAMPLE[:3]] == ["against", "N/A", "N/A"]
    assert ["noise" in request.messages[-2].content for request in model.requests] == [True] * 16


def test_a_reading_depends_on_neither_the_other_texts_nor_the_other_dimensions(read):
    new = "So much noise, says a visitor."
    alone = read([new], [NOISE])[Query(new, NOISE)]
    assert alone == read([*SAMPLE, new], [LITTER, NOISE])[Query(new, NOISE)]
    assert alone.answer == "against"
    assert sum(alone.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(("odds", "answer"), [(-3, "against"), (-20, "N/A")])
def test_a_very_near_text_counts_unless_the_model_firmly_denies_both_poles(read, odds, answer):
    model = FakeChat(lambda r: odds_text(odds if "Much" in r.messages[-1].content else odds - 2))
    assert read(SAMPLE[:1], [NOISE], model)[Query(SAMPLE[0], NOISE)].answer == answer


def test_an_issue_that_no_text_raises_is_not_given_the_nearest_texts(read):
    jobs = Wording("It brings jobs.", "It costs jobs.", "Jobs", "Does it bring work?")
    always_yes = FakeChat(lambda _: "Yes")
    assert {each.answer for each in read(SAMPLE, [jobs], always_yes).values()} == {"N/A"}


def test_a_study_with_no_sample_is_read_against_its_own_texts(read):
    assert read(SAMPLE, [NOISE], sample=[]) == read(SAMPLE, [NOISE])
