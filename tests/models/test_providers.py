"""What real providers and servers do, as their docs or their source have it, played on loopback."""

import json
import logging
import sqlite3
from contextlib import closing

import pytest

from discovery.errors import InputError
from discovery.models.cache import ReplyCache
from discovery.models.protocols import Message, Request, Stop
from discovery.models.remote.completion import read_completion
from tests.support.server import LOADING, Response, anthropic_message, completion, error

SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}}
PRICE = {"price": {"input": 3, "output": 15}}


@pytest.fixture(autouse=True)
def said(caplog):
    """How often some words were said to the user."""
    caplog.set_level(logging.INFO, "discovery")
    return lambda words: caplog.text.count(words)


@pytest.fixture
def bill(tmp_path):
    def read():
        with closing(ReplyCache(tmp_path / "cache.sqlite")) as cache:
            [usage] = cache.usage().values()
        return usage

    return read


def texts(count):
    return [f"text {number}" for number in range(count)]


def limit_of(call):
    return call.body.get("max_tokens") or call.body["max_completion_tokens"]


def thinker(call):
    """R1-Distill behind a server with no reasoning parser. `<think>` stands in the prompt."""
    if limit_of(call) < 500:
        return completion("Okay, so\nthe user wants", finish="length", tokens=(100, 20))
    return completion("Okay, so\nthe user wants an issue.\n</think>\n\ncost", tokens=(100, 400))


@pytest.mark.parametrize("stop", [("\n",), ()])
def test_thoughts_that_the_template_opened_are_no_answer(server, model, send, bill, stop):
    server.answer = thinker
    replies = send({**model, "concurrency": 1}, *texts(3), stop=stop)
    assert {(reply.text, reply.stop) for reply in replies} == {("cost", Stop.DONE)}
    assert len(server.calls) == 3 + 2  # the reply that was cut, and the question that told why
    assert bill().output_tokens == 20 + 4 * 400


def test_her_limit_on_a_thinking_model_gives_a_failure_and_no_thoughts(server, model, send):
    server.answer = thinker
    [reply] = send({**model, "max_tokens": 20}, stop=("\n",))
    assert reply.text == ""
    assert reply.fault == "truncated: the limit on the reply was spent on reasoning"


def test_a_model_that_answers_and_runs_on_is_asked_about_that_once(server, model, send):
    runs_on = completion("cost\nand more", finish="length")
    server.answer = lambda call: "Paris" if "France" in call.last else runs_on
    assert {reply.text for reply in send(model, *texts(6), stop=("\n",))} == {"cost"}
    assert len(server.calls) == 6 + 1
    assert send(model, "no stop string")[0].stop is Stop.TRUNCATED


@pytest.mark.parametrize(
    "content",
    [
        "<think>\nHm.\n</think>\n\ncost\nand more",
        "[THINK]Hm.\n[/THINK]cost\nand more",
        "<reasoning>Hm.\n</reasoning>cost\nand more",
    ],
)
def test_thoughts_are_removed_before_stop_strings_apply(server, model, send, content):
    server.in_turn(completion(content, finish="length"))
    [reply] = send(model, stop=("\n",))
    assert (reply.text, reply.stop, len(server.calls)) == ("cost", Stop.DONE, 1)


@pytest.mark.parametrize("form", ['{"quote": "I </think> so"}', '```json\n["I </think> so"]\n```'])
def test_a_mark_in_a_quoted_text_is_no_end_of_thoughts(server, model, send, form):
    server.in_turn(form, f"Hm.</think>{form}")
    assert [reply.text for reply in send(model, *texts(2))] == [form, form]


@pytest.mark.parametrize("reply", ["A", "Answer: A", "Answer:\nA"])
def test_an_opening_that_the_model_repeats_is_not_part_of_its_reply(reply):
    request = Request((Message("user", "A or B?"), Message("assistant", "Answer:")), 8, ("\n",))
    assert read_completion(completion(reply).body, request, 8).reply.text == "A"


SPENT = error(
    400,
    "Could not finish the message because max_tokens or model output limit was reached. "
    "Please try again with higher max_tokens.",
)


@pytest.mark.parametrize(
    "cut_short",
    [
        completion("", finish="length", tokens=(100, 20)),
        completion("<think>Hm.</think> half a", finish="length", tokens=(100, 20)),
        completion("half a", finish="length", tokens=(100, 20), reasoning_content="Hm."),
        SPENT,
    ],
)
def test_a_limit_spent_on_reasoning_is_billed_and_raised(server, model, send, said, cut_short):
    server.answer = lambda call: cut_short if limit_of(call) < 1000 else "whole"
    replies = send({**model, "concurrency": 1}, *texts(2))
    assert [(r.text, r.output_tokens) for r in replies] == [("whole", 20 + 10), ("whole", 10)]
    assert said("reasons before it answers") == 1


def test_a_400_for_her_own_spent_limit_fails_texts_and_not_the_run(server, model, send):
    server.in_turn(SPENT)
    assert {r.stop for r in send({**model, "max_tokens": 5}, *texts(10))} == {Stop.TRUNCATED}


def test_a_loading_server_is_waited_for_beyond_the_retries(server, model, send, said):
    server.in_turn(*[LOADING] * 8, "fine")
    assert send({**model, "retries": 1})[0].text == "fine"
    assert said("to load its model") == 1


def test_a_server_that_never_ends_loading_stops_the_run(server, model, send):
    server.in_turn(LOADING)
    with pytest.raises(InputError, match="is still loading its model"):
        send({**model, "retries": 0})


@pytest.mark.parametrize(
    "usage",
    [
        {"total_tokens": 2110, "completion_tokens_details": {"reasoning_tokens": 2000}},  # xAI
        {"total_tokens": 2110},
        {"total_tokens": None, "completion_tokens_details": {"reasoning_tokens": 2000}},
        {  # OpenAI
            "completion_tokens": 2010,
            "total_tokens": 2110,
            "completion_tokens_details": {"reasoning_tokens": 2000},
        },
    ],
)
def test_reasoning_is_billed_once_wherever_it_is_counted(server, model, send, usage):
    server.in_turn(completion("fine", usage=usage))
    [reply] = send(model)
    assert (reply.input_tokens, reply.output_tokens) == (100, 2010)


def test_max_cost_holds_where_reasoning_goes_beyond_the_limit(server, model, send, bill):
    server.in_turn(completion("fine", usage={"total_tokens": 1110}))
    each = (100 * 3 + 1010 * 15) / 1e6
    for _ in range(2):
        with pytest.raises(InputError, match="Raise `max_cost`"):
            send({**model, **PRICE}, *texts(20), max_cost=0.05)
    assert bill().cost == pytest.approx(len(server.calls) * each)
    assert 0.05 - each < bill().cost <= 0.05


def test_a_call_is_billed_though_the_run_ends_before_its_reply(server, model, send, bill):
    server.answer = lambda call: completion("", finish="length", tokens=(100, 20))
    with pytest.raises(InputError, match="Raise `max_cost`"):
        send({**model, **PRICE}, max_cost=0.05)  # too little for the room to think
    assert (len(server.calls), bill().output_tokens) == (1, 20)


def broken_off(content, finish, **choice):
    response = completion(content, finish=finish)
    response.body["choices"][0].update(choice)
    return response


@pytest.mark.parametrize(
    "unfinished",
    [
        broken_off("co", "error", error={"code": 502, "message": "Provider disconnected"}),
        broken_off(None, "error"),
        broken_off("cost\nand", "abort"),
        broken_off("", "abort"),
    ],
)
def test_a_reply_that_was_broken_off_is_billed_and_asked_again(
    server, model, send, bill, unfinished
):
    server.in_turn(unfinished)
    [reply] = send({**model, "retries": 1}, stop=("\n",))
    assert (reply.text, reply.stop, len(server.calls)) == ("", Stop.ERROR, 2)
    server.in_turn("whole")
    assert send(model, stop=("\n",))[0].text == "whole"
    assert bill().output_tokens == 3 * 10


@pytest.mark.parametrize("finish", [None, "eos", "eos_token", "end_turn", "STOP", "COMPLETE"])
def test_other_words_for_a_normal_end(server, model, send, finish):
    server.in_turn(completion("fine", finish=finish))
    assert send(model)[0].fault is None


@pytest.mark.parametrize(
    ("stop", "detail", "asked_again"),
    [
        ("error", "HTTP 503: Loading model", True),
        ("filtered", "the reply was empty", True),
        ("overflow", "HTTP 500: Context size has been exceeded.", True),
        ("overflow", "HTTP 400: context_length_exceeded", False),
        ("filtered", "", False),
    ],
)
def test_passing_faults_that_release_1_stored_are_asked_again(
    server, model, send, tmp_path, stop, detail, asked_again
):
    send(model)
    with closing(sqlite3.connect(tmp_path / "cache.sqlite")) as database, database:
        database.execute("UPDATE replies SET text = '', stop = ?, detail = ?", (stop, detail))
    assert send(model)[0].stop == ("done" if asked_again else stop)


NO_TEMPERATURE = [
    error(400, "Unsupported value: 'temperature' does not support 0 with this model."),  # OpenAI
    error(400, "invalid temperature: only 1 is allowed for this model"),  # Moonshot
    Response(  # Bedrock
        {"message": "This model doesn't support the temperature field. Remove temperature."}, 400
    ),
    error(400, "The model returned the following errors: temperature is deprecated."),  # Bedrock
]


@pytest.mark.parametrize("refusal", NO_TEMPERATURE)
def test_our_temperature_gives_way_and_hers_does_not(server, model, send, said, refusal):
    server.answer = lambda call: refusal if "temperature" in call.body else "fine"
    assert {reply.text for reply in send({**model, "concurrency": 2}, *texts(9))} == {"fine"}
    assert len(server.calls) <= 9 + 2
    assert said("does not take a temperature") == 1
    with pytest.raises(InputError, match=r"Remove `model\.temperature`"):
        send({**model, "temperature": 0.2})


@pytest.mark.parametrize(
    ("name", "temperature"),
    [
        ("gemini-3-pro-preview", None),
        ("google/gemini-3.5-flash", None),
        ("gemini-flash-latest", None),
        ("gemini-2.5-flash", 0),
        ("gemma-3-27b-it", 0),
    ],
)
def test_gemini_3_runs_at_its_default_temperature(server, model, send, said, name, temperature):
    send({**model, "name": model["name"].replace("test", name)}, *texts(2))
    assert [call.body.get("temperature") for call in server.calls] == [temperature] * 2
    assert said("Google advises") == (1 if temperature is None else 0)
    assert not said("does not take a temperature")


def test_a_configured_temperature_reaches_gemini_3_with_a_warning(server, model, send, said):
    send({**model, "name": model["name"].replace("test", "gemini-3-pro"), "temperature": 0})
    assert server.calls[0].body["temperature"] == 0
    assert said("remove `model.temperature`") == 1


def test_googles_own_protocol_gets_no_temperature_of_0(server, send, monkeypatch):
    monkeypatch.setenv("GEMINI_API_BASE", f"http://{server.host}")
    monkeypatch.setenv("GEMINI_API_KEY", "a-key")
    answer = {"content": {"role": "model", "parts": [{"text": "fine"}]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    server.in_turn(Response({"candidates": [answer], "usageMetadata": usage}))
    assert send({"name": "gemini/gemini-3-flash-preview"})[0].text == "fine"
    assert server.calls[0].body["generationConfig"].get("temperature", 1) == 1


def test_an_error_that_quotes_one_text_changes_nothing_for_the_others(server, model, send, said):
    def answer(call):
        return error(422, f"Bad: {json.dumps(call.body)}") if "rises" in call.last else "fine"

    server.answer = answer
    replies = send({**model, "concurrency": 1}, "The temperature rises.", "other", schema=SCHEMA)
    assert [reply.stop for reply in replies] == [Stop.ERROR, Stop.DONE]
    assert {"temperature", "response_format"} < server.calls[-1].body.keys()
    assert not said("does not take")


@pytest.mark.parametrize(
    ("name", "answer"),
    [("moonshot/kimi-k2.5", "fine"), ("anthropic/claude-opus-4-7", anthropic_message("fine"))],
)
def test_litellm_drops_no_temperature_in_silence(server, send, said, monkeypatch, name, answer):
    provider = name.partition("/")[0].upper()
    monkeypatch.setenv(f"{provider}_API_BASE", f"http://{server.host}")
    monkeypatch.setenv(f"{provider}_API_KEY", "a-key")
    server.in_turn(answer)
    with pytest.raises(InputError, match=r"Remove `model\.temperature`"):
        send({"name": name, "temperature": 0.2})
    assert not server.calls
    assert send({"name": name})[0].text == "fine"
    assert said("does not take a temperature") == 1


def test_the_limit_gets_the_name_that_the_model_asks_for(server, model, send):
    refusal = error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    server.answer = lambda call: refusal if "max_tokens" in call.body else "fine"
    assert {reply.text for reply in send({**model, "concurrency": 1}, *texts(2))} == {"fine"}
    assert len(server.calls) == 3


@pytest.mark.parametrize(
    "words",
    [
        "max_tokens={} cannot be greater than max_model_len=4096. Please request fewer output "
        "tokens.",
        "This model's maximum context length is 4096 tokens. However, you requested {} output "
        "tokens.",
    ],
)
def test_the_room_to_think_is_cut_to_vllms_context(server, model, send, said, words):
    def answer(call):
        return error(400, words.format(limit_of(call))) if limit_of(call) > 3996 else thinker(call)

    server.answer = answer
    assert {reply.text for reply in send(model, *texts(3))} == {"cost"}
    assert said("the limit is lowered") == 1
    assert "8000" in send({**model, "max_tokens": 8000})[0].fault


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "This response_format type is unavailable now"),  # DeepSeek
        error(400, "Invalid request."),
        error(500, "Failed to parse grammar"),
    ],
)
def test_a_schema_that_is_refused_is_left_out(server, model, send, said, refusal):
    server.answer = lambda call: refusal if "response_format" in call.body else "{}"
    replies = send({**model, "concurrency": 1, "retries": 0}, *texts(3), schema=SCHEMA)
    assert ({reply.text for reply in replies}, len(server.calls)) == ({"{}"}, 3 + 1)
    assert said("does not take a JSON schema") == 1


@pytest.mark.parametrize(
    ("text", "tokens_read", "stop"),
    [
        ("word " * 4000, 2048, Stop.OVERFLOW),
        ("word " * 1800, 2048, Stop.DONE),
        ("夜市太吵了。" * 1000, 2050, Stop.OVERFLOW),  # a context of 4,096, cut to its half
        ("夜市太吵了。" * 550, 2050, Stop.DONE),
        ("слишком шумно " * 550, 2050, Stop.DONE),
    ],
    ids=["English cut", "English", "Chinese cut", "Chinese", "Russian"],
)
def test_a_prompt_that_ollama_cut_is_an_overflow(server, model, send, text, tokens_read, stop):
    server.in_turn(completion("fine", tokens=(tokens_read, 1)))
    assert send(model, text)[0].stop is stop


def test_any_403_after_other_replies_concerns_its_text(server, model, send):
    server.in_turn("fine", error(403, "Against the workspace's rules."), "fine")
    replies = send({**model, "concurrency": 1}, *texts(3))
    assert [reply.stop for reply in replies] == [Stop.DONE, Stop.ERROR, Stop.DONE]


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("gemini/gemini-2.5-flash", "GEMINI_API_KEY"),
        ("azure/deployment", "AZURE_OPENAI_API_KEY"),
        ("anthropic/claude-haiku-4-5", "ANTHROPIC_API_KEY"),
    ],
)
def test_a_missing_key_is_named_and_not_retried(server, send, said, monkeypatch, name, variable):
    provider = name.partition("/")[0].upper()
    for key in variable, f"{provider}_API_KEY", "GOOGLE_API_KEY", "ANTHROPIC_AUTH_TOKEN":
        monkeypatch.delenv(key, raising=False)
    monkeypatch.setenv(f"{provider}_API_BASE", f"http://{server.host}")
    with pytest.raises(InputError, match=f"was not called.*{variable}") as raised:
        send({"name": name})
    assert "Traceback" not in str(raised.value)
    assert (server.calls, said("Trying again")) == ([], 0)
