import json
from contextlib import closing
from dataclasses import replace

import pytest

from discovery.config import MaskSettings, ModelSettings
from discovery.models.cache import ReplyCache
from discovery.models.cached import CachedChat
from discovery.models.cost import prompt_tokens
from discovery.models.endpoint import resolve
from discovery.models.protocols import Reply, Stop
from discovery.reading.queries import Query, ReadingTask, Wording, WorkedExample
from discovery.reading.reader import Reader
from discovery.reading.single import OneWordStrategy
from discovery.scale import STANCES, Scale
from tests.support.models import FakeChat, large_answer, market_texts, prompt_of

TEXTS = market_texts(6)
NOISE = Wording("Little noise comes.", "Much noise comes.", "Noise", "Is noise bad?")
LITTER = Wording("Little litter comes.", "Much litter comes.", "Litter", "Is litter bad?")
OVERALL = Wording("The author wants it.", "The author does not want it.", is_overall=True)
TASK = ReadingTask("The night market", Scale.of(STANCES))


@pytest.fixture
def model():
    return FakeChat(lambda request: large_answer(prompt_of(request)))


@pytest.fixture
def reader(tmp_path, model):
    """Opens a new reader on the same cache, as each command does."""
    with closing(ReplyCache(tmp_path / "cache.sqlite")) as cache:

        def open_reader(task=TASK, masking=None, structured=True):
            endpoint = resolve(ModelSettings(name="openai/test", structured=structured))
            return Reader(task, CachedChat(endpoint, cache, lambda: model), masking)

        yield open_reader


def answers(readings, wording):
    return [readings[Query(text, wording)].answer for text in TEXTS]


def test_one_call_reads_all_dimensions_and_another_the_label(reader, model):
    readings = reader().read(TEXTS, [OVERALL, NOISE, LITTER])
    assert answers(readings, NOISE) == ["against", "N/A", "N/A"] * 2
    assert answers(readings, OVERALL) == ["against"] * 6
    assert readings[Query(TEXTS[1], LITTER)].quote == "Think"
    dimensions, label = map(prompt_of, model.requests)
    assert "Is litter bad?" in dimensions
    assert "The author wants it." not in dimensions
    assert "litter comes" not in label


def test_a_text_keeps_its_answer_whatever_is_asked_beside_it(reader, model):
    first = reader().read(TEXTS, [NOISE, LITTER])
    renamed = replace(NOISE, name="Din", favor=" Little  noise comes.")
    again = reader().read(TEXTS[::-1], [renamed])
    assert (answers(again, renamed), len(model.requests)) == (answers(first, NOISE), 1)


def test_a_new_wording_is_read_by_itself(reader, model):
    reader().read(TEXTS, [NOISE, LITTER])
    reader().read(TEXTS, [NOISE, replace(LITTER, against="Rubbish piles up.")])
    assert "Rubbish piles up." in prompt_of(model.requests[1])
    assert "Is noise bad?" not in prompt_of(model.requests[1])


@pytest.mark.parametrize(
    ("example", "calls"),
    [
        (WorkedExample(TEXTS[0]), 1),
        (WorkedExample(TEXTS[0], "against"), 1),
        (WorkedExample(TEXTS[0], "favor", "It is sarcasm."), 2),
        (WorkedExample(TEXTS[1]), 2),
        (WorkedExample("A text from elsewhere.", "favor"), 2),
    ],
)
def test_only_an_example_that_corrects_the_model_has_texts_read_again(
    reader, model, example, calls
):
    reader().read(TEXTS, [NOISE])
    for _ in range(2):
        reader().read(TEXTS, [replace(NOISE, examples=(example,))])
    assert len(model.requests) == calls


def test_examples_reach_the_model_and_are_masked_like_texts(reader, model):
    wording = replace(NOISE, examples=(WorkedExample("@ana_b hates it.", "against", "Loud."),))
    texts = ["@ana_b minds the noise", "@ben_c minds the noise"]
    readings = reader(masking=MaskSettings()).read(texts, [wording])
    assert [readings[Query(text, wording)].answer for text in texts] == ["against"] * 2
    [prompt] = map(prompt_of, model.requests)
    assert '"text": "@user hates it.", "answer": "against", "reason": "Loud."' in prompt
    assert "ana_b" not in prompt


@pytest.mark.parametrize(
    ("given", "noise", "litter"),
    [
        ([("noise", "the noise", "Favour.")], "favor", "N/A"),
        ([("Noise", "the noise", "neutral"), ("Litter", None, "n/a")], "neutral", "N/A"),
        ([("Noise", "not in the text", "favor"), ("Litter", "Think", "favor")], None, "favor"),
        ([("Noise", "", "favor")], None, "N/A"),
        ([("Noise", "Think", "maybe")], None, "N/A"),
        ([("Noise", "Think", "favor"), ("Noise", "noise", "against")], None, "N/A"),
        ([("Sound", "Think", "favor")], None, None),
    ],
)
def test_an_answer_counts_only_with_its_quotation(reader, model, given, noise, litter):
    listed = [dict(zip(("dimension", "quote", "answer"), each, strict=True)) for each in given]
    model.answer = lambda request: json.dumps({"id": request.ids[0], "answers": listed})
    readings = reader().read(TEXTS[:1], [NOISE, LITTER])
    assert [reading.answer for reading in readings.values()] == [noise, litter]
    assert all(bool(reading.failure) != bool(reading.answer) for reading in readings.values())


def test_a_failure_stands_until_it_is_retried_but_a_servers_error_does_not(reader, model):
    working = model.answer
    model.answer = lambda request: Reply(
        "", Stop.REFUSED if "noise," in prompt_of(request) else Stop.ERROR
    )
    reader().read(TEXTS[:2], [NOISE])
    model.answer = working
    assert [r.answer for r in reader().read(TEXTS[:2], [NOISE]).values()] == [None, "N/A"]
    retried = reader().read(TEXTS[:2], [NOISE], retry_failed=True)
    assert retried[Query(TEXTS[0], NOISE)].answer == "against"
    assert reader().stored(TEXTS[:2], [NOISE]) == retried


def test_a_model_that_fails_the_trial_answers_in_one_word(reader, model, caplog):
    model.answer = lambda request: '{"texts": []}' if request.schema else "favor"
    assert answers(reader(structured=None).read(TEXTS, [NOISE]), NOISE) == ["favor"] * 6
    assert (len(model.requests), "misread two easy texts" in caplog.text) == (1 + 6, True)


def test_a_configs_own_prompt_for_one_text_is_used(reader, model, tmp_path):
    (own := tmp_path / "own.jinja").write_text("On {{ name }}: {{ text }}", encoding="utf-8")
    model.answer = lambda request: large_answer(prompt_of(request)) if request.schema else "favor"
    task = replace(TASK, own_prompts={"annotate_dimension": own})
    readings = reader(task).read(TEXTS, [OVERALL, NOISE])
    assert (answers(readings, NOISE), answers(readings, OVERALL)) == (
        ["favor"] * 6,
        ["against"] * 6,
    )


def test_an_ordered_scale_offers_every_step(reader, model):
    steps = ["strongly against", "against", "favor", "strongly favor"]
    reader(replace(TASK, scale=Scale.of(steps, ordered=True))).read(TEXTS, [NOISE])
    assert "- strongly favor: Firmly or emphatically" in prompt_of(model.requests[0])


def test_batches_send_under_a_fifth_of_the_tokens_of_one_call_a_question(reader):
    tweets = [
        f"Tweet {number} " + "with about as many words as most have " * 3 for number in range(200)
    ]
    examples = tuple(WorkedExample(text) for text in tweets[:2])
    dimensions = [
        replace(NOISE, definition=f"Is noise {n} bad?", examples=examples) for n in range(8)
    ]
    wordings = [OVERALL, *dimensions]
    singly = OneWordStrategy(TASK).requests([Query(t, w) for t in tweets for w in wordings])
    batched = reader().requests(tweets, wordings)
    assert len(batched) == 2 * 10
    assert 5 * sum(map(prompt_tokens, batched)) < sum(map(prompt_tokens, singly))
