import json
import signal
import subprocess
import sys
import threading

import pytest

from discovery.models.protocols import Reply, Stop
from tests.support.models import TOPICS, capable, fake_models, market_texts, topic_of
from tests.support.server import LOADING, completion, error, only_server
from tests.support.studies import edit, write_csv


@pytest.fixture
def local(monkeypatch):
    return fake_models(monkeypatch)


@pytest.fixture
def server(monkeypatch, local):
    with only_server(monkeypatch, capable) as running:
        yield running


@pytest.fixture
def study(tmp_path):
    def write(settings="", texts=None, name="study"):
        write_csv(tmp_path / "corpus.csv", ["text"], [[text] for text in texts or market_texts()])
        config = tmp_path / f"{name}.yaml"
        opening = f"target: The night market\ncorpus: corpus.csv\ncandidates: 3\noutput: {name}\n"
        config.write_text(opening + settings, encoding="utf-8")
        return config

    return write


def remote(server, more=""):
    return f"model: {{name: test, base_url: '{server.url}', {more}}}\n"


def stored(config, name):
    text = (config.with_suffix("") / name).read_text(encoding="utf-8")
    return [*map(json.loads, text.splitlines())] if name.endswith(".jsonl") else json.loads(text)


def files(config):
    return {path.name: path.read_bytes() for path in config.with_suffix("").glob("[!.]*")}


def test_a_run_ends_with_candidates_a_record_and_the_next_command(cli, study, local):
    config = study()
    result = cli("run", config)
    assert result.code == 0
    assert all(topic in result.out.lower() for topic in TOPICS)
    assert "discovery finalize" in result.out
    assert stored(config, "candidates.json")["texts"] == {
        "sampled": 24,
        "used": 24,
        "no_issue": 0,
        "failed": 0,
    }
    assert {"candidates.html", "consolidation.yaml"} < files(config).keys()
    record = stored(config, "run.json")
    assert record["tokens"] == {
        "input": 10 * len(local.requests),
        "output": 2 * len(local.requests),
    }
    assert (record["cost"], record["model"]["host"]) == (0, "this machine")
    assert "extract" in record["prompts"]
    assert {"torch", "scikit-learn"} < record["versions"].keys()
    assert record["stages"]["extract"]["calls"] == 24
    assert record["stages"]["extract"]["model"].endswith("SmolLM2-360M-Instruct")
    assert record["model"]["name"].endswith("granite-3.3-2b-instruct")
    assert cli("finalize", config, "--accept-top", "2").code == 0


@pytest.mark.parametrize("model", ["local", "local/small"])
def test_every_local_model_fills_the_sides(cli, study, local, model):
    config = study(f"model: {model}")
    assert cli("run", config).code == 0
    found = stored(config, "candidates.json")["candidates"]
    assert [(len(c["favor_items"]), len(c["against_items"])) for c in found] == [(0, 8)] * 3


def test_new_dimensions_in_the_config_read_no_text_again(cli, study, local):
    cli("run", study())
    local.requests.clear()
    config = study("dimensions: [Parking, {name: Tourism}]")
    assert cli("run", config).code == 0
    found = stored(config, "candidates.json")["candidates"]
    assert [(c["id"], c.get("origin")) for c in found[:2]] == [
        ("parking", "config"),
        ("tourism", "config"),
    ]
    assert not any(request.messages[-1].content == "Issues:" for request in local.requests)


def test_a_dimension_named_twice_is_refused(cli, study):
    result = cli("run", study("dimensions: [Noise, noise]"))
    assert result.code == 2
    assert "has 'Noise' twice" in result.err


def test_a_new_candidate_does_not_take_the_id_of_a_reworded_dimension(cli, study, local):
    cli("run", config := study("sample: 15"))
    edit(config.with_suffix("") / "consolidation.yaml", "Much noise arises.", "It is too loud.")
    assert cli("finalize", config, "--accept-top", "3").code == 0
    cli("run", study("sample: 24"))
    ids = {candidate["id"] for candidate in stored(config, "candidates.json")["candidates"]}
    assert ids == {"noise_2", "litter", "parking"}
    assert 'id: "noise_2"' in (config.with_suffix("") / "consolidation.new.yaml").read_text("utf-8")


def test_a_second_run_imports_no_model_library_and_changes_nothing(cli, study, local):
    config = study()
    cli("run", config)
    edit(config.with_suffix("") / "consolidation.yaml", "decision: undecided", "decision: keep")
    before = files(config)
    again = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "discovery", "run", config],
        capture_output=True,
        text=True,
    )
    assert "Nothing has changed" in again.stdout
    imported = {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"torch", "sklearn", "scipy.stats", "openai", "litellm"}
    assert files(config) == before


def test_a_larger_sample_asks_only_about_new_texts_and_keeps_edits(cli, study, local):
    config = study("sample: 15")
    cli("run", config)
    own = config.with_suffix("") / "consolidation.yaml"
    edit(own, "decision: undecided", "decision: keep")
    edited = own.read_bytes()
    result = cli("run", study("sample: 24"))
    assert len(set(local.requests)) == len(local.requests)
    assert own.read_bytes() == edited
    assert "copy what you want from consolidation.new.yaml" in result.out


def test_until_sample_loads_no_model(cli, study, local):
    config = study()
    assert cli("run", config, "--until", "sample").code == 0
    assert (files(config).keys(), local.loads) == ({"sample.jsonl", "run.json"}, [])


@pytest.mark.parametrize("why", ["earlier study", "German"])
def test_the_default_model_names_the_issues_itself_where_the_small_one_may_not(
    cli, study, local, why
):
    german = [f"Wieder dieser noise, sagt Nachbar {number}." for number in range(12)]
    config = study(texts=german) if why == "German" else study()
    cli("run", config, "--until", "sample")
    if why == "earlier study":
        record = stored(config, "run.json")
        record["defaults"] = {"model": "local/default", "annotator": "local/pair"}
        (config.with_suffix("") / "run.json").write_text(json.dumps(record), encoding="utf-8")
    assert cli("run", config).code == 0
    assert not any("360M" in name for name in stored(config, "run.json")["usage"])


def test_several_configs_load_each_model_once(cli, study, local):
    first, second = study(name="first"), study("sample: 18", name="second")
    assert cli("run", first, second).code == 0
    assert local.loads == ["local", "embedder", "local", "entailment"]
    assert stored(second, "candidates.json")["texts"]["sampled"] == 18


def test_several_configs_may_not_share_a_folder(cli, study, tmp_path):
    result = cli("run", study(name="first"), study(name="second"), "--output", tmp_path / "one")
    assert (result.code, (tmp_path / "one").exists()) == (2, False)
    assert "would both write" in result.err


def test_a_changed_prompt_is_asked_again(cli, study, local, tmp_path):
    cli("run", study())
    (tmp_path / "own.jinja").write_text("Issues in: {{ text }}", encoding="utf-8")
    cli("run", study("prompts: {extract: own.jinja}"))
    assert sum(r.messages[0].content.startswith("Issues in") for r in local.requests) == 24


def test_texts_with_no_issue_give_a_clear_error(cli, study, local):
    result = cli("run", study(texts=["Good morning.", "Nice weather."]))
    assert result.code == 2
    assert "0 of 2 texts" in result.err


def test_if_most_texts_fail_there_are_no_candidates(cli, study, local):
    config, working = study(), local.answer
    local.answer = lambda request: Reply("", Stop.REFUSED, detail="No.")
    result = cli("run", config)
    assert result.code == 2
    assert "24 refused" in result.err
    assert "candidates.json" not in files(config)
    local.answer = working
    assert cli("run", config, "--retry-failed").code == 0


def test_a_failed_model_does_not_leave_its_mentions_to_the_earlier_one(cli, study, local):
    config = study()
    cli("run", config)
    first = stored(config, "mentions.jsonl")
    local.answer = lambda request: Reply("", Stop.REFUSED)
    assert cli("run", config, "--model", "local/other").code == 2
    assert cli("run", config).code == 0
    assert stored(config, "mentions.jsonl") == first


def test_a_capable_model_reads_in_batches_and_words_the_candidates(cli, study, server):
    config = study(remote(server, "price: {input: 1, output: 2}"))
    assert cli("run", config).code == 0
    # A trial and three calls to extract, one to draft, and a trial and two calls to read.
    assert len(server.calls) == 4 + 1 + 3
    assert all(call.body["response_format"]["json_schema"]["strict"] for call in server.calls)
    candidates = stored(config, "candidates.json")["candidates"]
    assert {c["name"]: len(c["items"]) for c in candidates} == {f"Evening {t}": 8 for t in TOPICS}
    assert stored(config, "run.json")["cost"] == pytest.approx(8 * 120 / 1e6)


@pytest.mark.parametrize(
    ("structured", "why"),
    [
        (completion(None, refusal="I do not write JSON."), "I do not write JSON"),
        ("Sure! The texts are about a bridge.", "did not reply in the JSON form"),
        ('{"texts": []}', "lost track"),
    ],
)
def test_a_model_that_cannot_answer_in_json_gets_the_plain_prompt(
    cli, study, server, structured, why
):
    server.answer = lambda call: structured if "response_format" in call.body else capable(call)
    config = study(remote(server))
    result = cli("run", config)
    assert result.code == 0
    assert "plain prompt" in result.err
    assert why in result.err
    assert "Calls:  0, and 24 answered" in cli("run", config, "--dry-run").out
    assert stored(config, "candidates.json")["texts"]["used"] == 24


def test_a_server_that_refuses_the_schema_still_reads_in_batches(cli, study, server):
    refusal = error(400, "This response_format type is unavailable now")
    server.answer = lambda call: refusal if "response_format" in call.body else capable(call)
    result = cli("run", config := study(remote(server)))
    assert result.err.count("does not take a JSON schema") == 1
    assert stored(config, "run.json")["stages"]["extract"]["structured"]


@pytest.mark.parametrize("fault", [LOADING, error(502, "Bad gateway."), error(400, "Not now.")])
def test_an_error_on_the_trial_call_is_no_fact_about_the_model(cli, study, server, fault):
    server.in_turn(fault)
    result = cli("run", config := study(remote(server, "retries: 0")))
    assert (result.code, "plain prompt" in result.err) == (2, False)
    server.answer = capable
    assert "Evening noise" in cli("run", config).out


def test_a_study_that_fell_back_stands_until_it_is_retried(cli, study, server):
    server.answer = lambda call: "Half a" if "response_format" in call.body else capable(call)
    cli("run", config := study(remote(server)))
    server.answer = capable
    server.calls.clear()
    assert "--retry-failed tries the structured prompts" in cli("run", config).err
    assert not server.calls
    assert "Evening noise" in cli("run", config, "--retry-failed").out


def test_errors_in_wording_are_said_and_can_be_retried(cli, study, server):
    def answer(call):
        return error(502, "Bad gateway.") if "Issue: noise" in call.last else capable(call)

    server.answer = answer
    config = study(remote(server, "retries: 0, structured: false"))
    assert "failed while the candidates were worded" in cli("run", config).err
    server.answer = capable
    assert "failed while" not in cli("run", config, "--retry-failed").err


def test_a_hosted_model_reads_the_configs_own_dimension(cli, study, server):
    own = "dimensions: [{name: Noise, favor: Little noise., against: Too much noise.}]"
    config = study(remote(server) + own)
    assert cli("run", config).code == 0
    first = stored(config, "candidates.json")["candidates"][0]
    assert (first["against"], len(first["against_items"])) == ("Too much noise.", 8)


def test_a_failed_draft_is_an_error_and_can_be_retried(cli, study, server):
    server.answer = lambda call: "Sorry." if '"group"' in call.last else capable(call)
    config = study(remote(server))
    result = cli("run", config)
    assert (result.code, "did not draft the dimensions" in result.err) == (2, True)
    assert len(stored(config, "mentions.jsonl")) == 24
    server.answer = capable
    assert "Evening noise" in cli("run", config, "--retry-failed").out


@pytest.mark.parametrize("structured", ["true", "false"])
def test_retry_failed_asks_only_the_failed_text(cli, study, server, structured):
    filtered = completion(None, finish="content_filter")
    server.answer = lambda call: filtered if "neighbour 7." in call.last else capable(call)
    config = study(remote(server, f"structured: {structured}"))
    assert "1 filtered" in cli("run", config).err
    assert stored(config, "candidates.json")["texts"]["failed"] == 1
    server.answer = capable
    server.calls.clear()
    cli("run", config)
    assert not server.calls
    cli("run", config, "--retry-failed")
    assert "neighbour 7." in server.calls[0].last
    assert server.calls[0].last.count("neighbour") == 1
    assert stored(config, "candidates.json")["texts"]["failed"] == 0
    assert {str(call.body).count("says neighbour") for call in server.calls} <= {0, 1}


def test_a_finished_study_replays_from_the_cache_alone(cli, study, server, monkeypatch):
    server.answer = lambda call: error(500, "No.") if "neighbour 7." in call.last else capable(call)
    monkeypatch.setenv("MY_KEY", "a-key")
    config = study(remote(server, "retries: 0, api_key_env: MY_KEY"))
    cli("run", config)
    first = files(config)
    for name in first.keys() - {"cache.sqlite"}:
        (config.with_suffix("") / name).unlink()
    server.calls.clear()
    monkeypatch.delenv("MY_KEY")
    assert cli("run", config).code == 0
    assert not server.calls
    assert files(config)["candidates.json"] == first["candidates.json"]
    assert stored(config, "run.json")["tokens"] == json.loads(first["run.json"])["tokens"]


def test_a_damaged_cache_is_reported_and_nothing_is_touched(cli, study, local):
    config = study()
    cli("run", config)
    (config.with_suffix("") / "cache.sqlite").write_bytes(b"not a database" * 100)
    (config.with_suffix("") / "mentions.jsonl").unlink()
    before = files(config)
    result = cli("run", config)
    assert result.code == 2
    assert "cache.sqlite: this store of model replies is damaged" in result.err
    assert files(config) == before


def test_a_dry_run_sends_and_writes_nothing(cli, study, server):
    texts = [f"@ana_b {text}" for text in market_texts()]
    config = study(remote(server, "price: {input: 100, output: 100}") + "mask: true", texts)
    result = cli("run", config, "--dry-run")
    for expected in (server.host, "Texts:  24", "Calls:  4", "about $", "@user Think of the"):
        assert expected in result.out
    assert not server.calls
    assert not config.with_suffix("").exists()
    cli("run", config)
    assert "Calls:  0, and 4 answered from the cache" in cli("run", config, "--dry-run").out


@pytest.mark.parametrize("structured", ["true", "false"])
def test_masked_details_never_reach_the_server(cli, study, server, structured):
    texts = [
        f"@ana_b {text} ana@example.org, +44 20 7946 0958, @Council" for text in market_texts()
    ]
    config = study(remote(server, f"structured: {structured}") + "mask: {except: council}", texts)
    assert cli("run", config).code == 0
    sent = str(server.calls)
    assert "@Council" in sent
    assert not any(detail in sent for detail in ("ana_b", "example.org", "7946"))
    assert "@ana_b" in stored(config, "sample.jsonl")[0]["text"]


def test_a_run_stopped_by_max_cost_records_what_it_spent(cli, study, server):
    config = study(
        remote(server, "price: {input: 0, output: 1000}, max_tokens: 10") + "max_cost: 0.025"
    )
    result = cli("run", config)
    assert (result.code, len(server.calls)) == (2, 2)
    assert stored(config, "run.json")["cost"] == pytest.approx(0.02)


@pytest.mark.parametrize(
    "model",
    [
        "model: {name: openai/test, api_key_env: sk-secret}",
        "model: {name: test, base_url: 'http://me:sk-secret@127.0.0.1/v1'}",
        "annotation: {model: {name: test, base_url: 'http://127.0.0.1/v1?key=sk-secret'}}",
    ],
)
def test_a_key_in_the_config_is_refused_before_it_is_recorded(cli, study, model):
    config = study(model)
    result = cli("run", config, "--until", "sample")
    assert result.code == 2
    assert "sk-secret" not in result.err
    assert not config.with_suffix("").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_killed_run_repeats_only_the_calls_in_flight(cli, study, server, name):
    answered, hanging, counting = [], threading.Semaphore(0), threading.Lock()

    def answer(call):
        with counting:
            if len(answered) < 10:
                answered.append(call.last)
                return topic_of(call.last)
        hanging.release()
        return server.hang()

    server.answer = answer
    config = study(remote(server, "structured: false, concurrency: 4"))
    command = [sys.executable, "-m", "discovery", "run", config]
    # A shell leaves SIGINT ignored in what it starts in the background.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        signal.signal(signal.SIGINT, earlier)
        try:
            assert all(hanging.acquire(timeout=60) for _ in range(4))
            process.send_signal(getattr(signal, name))
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert len(server.calls) == 14
    server.answer = capable
    server.calls.clear()
    assert cli("run", config).code == 0
    assert not {call.last for call in server.calls} & {*answered}
    assert stored(config, "candidates.json")["texts"]["used"] == 24
