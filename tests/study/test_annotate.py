import json

import pytest

from discovery.candidates.drafts import plain_draft
from discovery.models.choices import odds_text
from discovery.models.protocols import Reply, Stop
from tests.support.models import fake_models
from tests.support.packets import records_of
from tests.support.server import completion, only_server
from tests.support.studies import edit, finalized_study

# What an entailment model would say of four texts; every other pair is improbable.
ENTAILED = {
    "Noise. Litter.": ("The noise is too much.", "The streets get dirty.", "The author does not"),
    "Noise. Good for trade and shops.": (
        "The noise is too much.",
        "Shops gain.",
        "The author wants",
    ),
    "Bearable noise. Litter.": ("The noise is bearable.", "The streets get dirty."),
    "Hello @ana_b.": (),
}
PRICE = "{input: 1, output: 1}"


def entailment(request):
    """Also answers as the pair's chat model, which is asked whether a text argues a pole."""
    if request.choices:
        text, pole = (message.content.split('"')[1] for message in request.messages[1:])
        return odds_text(-0.5 if pole.startswith(ENTAILED.get(text, ())) else -6)
    text, pole = (message.content for message in request.messages)
    return "0.9" if pole.startswith(ENTAILED.get(text, ())) else "0.001"


@pytest.fixture
def model(monkeypatch):
    return fake_models(monkeypatch, entailment)


@pytest.fixture
def server(monkeypatch):
    with only_server(monkeypatch, lambda call: "Favor.") as running:
        yield running


def study(where, settings=""):
    config, _, folder = finalized_study(where, texts=list(ENTAILED), settings=settings)
    return config, folder


def chat_study(where, server, more=""):
    model = f"{{name: test, base_url: '{server.url}', structured: false, price: {PRICE}}}"
    return study(where, f"annotation: {{model: {model}}}\n{more}")


def responses(folder, question):
    texts = folder.texts()
    records = records_of(folder)
    latest = {texts[r.item].text: r.response for r in records if r.question == question}
    return [latest[text] for text in ENTAILED]


@pytest.mark.parametrize(
    ("settings", "loads"),
    [("", ["embedder", "local", "entailment"]), ("model: local/small", ["embedder", "entailment"])],
)
def test_the_default_answers_both_layers_on_the_sample(cli, tmp_path, model, settings, loads):
    config, folder = study(tmp_path, settings)
    result = cli("annotate", config)
    assert (result.code, model.loads) == (0, loads)
    assert "Model-labelled" in result.out
    assert responses(folder, "label") == ["against", "favor", "neutral", "neutral"]
    assert responses(folder, "noise") == ["against", "against", "favor", "N/A"]
    assert {(r.kind, r.round) for r in records_of(folder)} == {("model", "sample")}


def test_the_preview_counts_coverage_and_overlap(cli, tmp_path, model):
    figures = json.loads(cli("annotate", study(tmp_path)[0], "--json").out)
    assert figures["labelled_by"] == "model"
    shares = {row["question"]: row["addressed"] for row in figures["dimensions"]}
    assert shares == {"noise": 0.75, "trade": 0.25, "litter": 0.5}
    assert figures["overlaps"] == [
        {
            "questions": ["noise", "litter"],
            "both": 2,
            "either": 3,
            "same_answer": 1,
            "jaccard": 2 / 3,
        },
        {
            "questions": ["noise", "trade"],
            "both": 1,
            "either": 3,
            "same_answer": 0,
            "jaccard": 1 / 3,
        },
    ]


def test_a_second_call_loads_and_adds_nothing(cli, tmp_path, model):
    config, folder = study(tmp_path)
    cli("annotate", config)
    before = folder.annotations.read_bytes(), folder.run.read_bytes()
    assert cli("annotate", config).code == 0
    assert (folder.annotations.read_bytes(), folder.run.read_bytes()) == before
    assert model.loads == ["embedder", "local", "entailment"]


def test_after_a_revision_only_the_changed_pole_is_asked(cli, tmp_path, model):
    config, folder = study(tmp_path)
    cli("annotate", config)
    edit(folder.consolidation, "Shops lose.", "Shops close.")
    assert cli("finalize", config, "--yes").code == 0
    model.requests.clear()
    cli("annotate", config)
    assert ["Shops close." in request.messages[-1].content for request in model.requests] == [True]


def test_once_there_is_a_round_its_texts_are_answered(cli, tmp_path, model):
    config, _, folder = finalized_study(tmp_path)
    assert cli("sheets", config, "--annotators", "ana,ben").code == 0
    assert cli("annotate", config).code == 0
    records = records_of(folder)
    lines = (folder.rounds / "main" / "items.jsonl").read_text(encoding="utf-8").splitlines()
    assert {(r.round, r.item) for r in records} == {
        ("main", json.loads(line)["item"]) for line in lines
    }
    assert "Did you mean 'main'" in cli("annotate", config, "--round", "mian").err


def test_with_two_categories_the_label_is_a_forced_choice(cli, tmp_path, model):
    config, folder = study(tmp_path, "categories: [favor, against]")
    cli("annotate", config)
    assert set(responses(folder, "label")) == {"favor", "against"}
    assert responses(folder, "trade") == ["N/A", "favor", "N/A", "N/A"]


def test_entailment_needs_poles(cli, tmp_path, model):
    result = cli("annotate", study(tmp_path, "categories: [agree, disagree]")[0])
    assert result.code == 2
    assert "poles:" in result.err


def test_failed_questions_stay_out_of_the_shares(cli, tmp_path, model):
    model.answer = lambda r: (
        Reply("", Stop.OVERFLOW) if "Bearable" in str(r.messages) else entailment(r)
    )
    noise = json.loads(cli("annotate", study(tmp_path)[0], "--json").out)["dimensions"][0]
    assert (noise["addressed"], noise["not_addressed"], noise["failed"]) == (2 / 3, 1, 1)


def test_a_chat_model_sees_each_layer_apart_and_no_handle(cli, tmp_path, server):
    config, folder = chat_study(tmp_path, server, "mask: true")
    assert cli("annotate", config).code == 0
    assert responses(folder, "label") == ["favor"] * 4
    poles = ("wants the night market", "noise is bearable", "Shops gain", "stay clean")
    assert [sum(pole in str(call.body) for pole in poles) for call in server.calls] == [1] * 16
    assert "ana_b" not in str(server.calls)


@pytest.mark.parametrize(
    ("reply", "response"),
    [
        ("**Against**", "against"),
        ("- against", "against"),
        ("Answer: favour\nBecause...", "favor"),
        ("<think>against?</think> n/a", "N/A"),
        ("NA", "N/A"),
        ("Not against.", "failed"),
        ("favor or against", "failed"),
        (completion(None, refusal="N/A"), "failed"),
        (completion("favor", finish="content_filter"), "failed"),
    ],
)
def test_only_a_plain_answer_is_an_answer(cli, tmp_path, server, reply, response):
    server.answer = lambda call: reply if "Shops gain" in str(call.body) else "favor"
    config, folder = chat_study(tmp_path, server)
    assert cli("annotate", config).code == 0
    assert responses(folder, "trade") == [response] * 4


def test_retry_failed_asks_only_what_failed(cli, tmp_path, server):
    server.answer = lambda call: "Hm." if "Hello" in call.last else "favor"
    config, folder = chat_study(tmp_path, server)
    assert "4 unreadable" in cli("annotate", config).err
    server.in_turn("against")
    server.calls.clear()
    cli("annotate", config, "--retry-failed")
    assert len(server.calls) == 4
    assert responses(folder, "noise") == ["favor", "favor", "favor", "against"]


def test_mostly_failed_answers_fail_the_command(cli, tmp_path, server):
    server.in_turn(completion(None, refusal="No."))
    config, folder = chat_study(tmp_path, server)
    assert cli("annotate", config).code == 2
    assert {record.status for record in records_of(folder)} == {"failed"}


def test_dry_run_and_max_cost_send_nothing(cli, tmp_path, server):
    config, folder = chat_study(tmp_path, server, "max_cost: 0")
    assert "Calls:  16" in cli("annotate", config, "--dry-run").out
    assert json.loads(cli("annotate", config, "--dry-run", "--json").out)["host"] == server.host
    assert "max_cost" in cli("annotate", config).err
    assert not server.calls
    assert not folder.annotations.exists()


def test_the_model_flag_finds_the_configs_server(cli, tmp_path, server):
    config, _ = study(
        tmp_path, f"model: {{name: test, base_url: '{server.url}', structured: false}}"
    )
    assert cli("annotate", config, "--model", "test").code == 0
    assert len(server.calls) == 16


def test_template_poles_get_a_warning(cli, tmp_path, model):
    config, folder = study(tmp_path)
    assert "overstate overlap" not in cli("annotate", config).err
    template = plain_draft("trade", "The night market")
    edit(folder.consolidation, "Shops gain.", template.favor)
    edit(folder.consolidation, "Shops lose.", template.against)
    assert cli("finalize", config, "--yes").code == 0
    assert "The poles of 'Local trade' only take a side" in cli("annotate", config).err
