"""`model: chatbot`, with a stand-in for the chatbot that answers each pasted prompt."""

import csv
import io
import json
import re
import shlex

import pytest

from discovery import AwaitingReply, Study
from tests.support.models import TOPICS, chatty, fake_models, large_answer, market_texts
from tests.support.studies import edit, write_csv


@pytest.fixture
def local(monkeypatch):
    return fake_models(monkeypatch)


@pytest.fixture
def config(tmp_path, local):
    texts = [f"{text} Ask @ana_b." for text in market_texts(90)]
    write_csv(tmp_path / "corpus.csv", ["text"], [[text] for text in texts])
    path = tmp_path / "study.yaml"
    settings = "target: The night market\ncorpus: corpus.csv\noutput: out\nmask: true\n"
    path.write_text(settings + "model: chatbot/Le Chat\n", encoding="utf-8")
    return path


def prompt(config):
    return (config.parent / "out" / "chatbot" / "prompt.txt").read_text(encoding="utf-8")


def give(cli, config, answer, command="run", encoding="utf-8"):
    (path := config.parent / "answer.txt").write_text(answer, encoding=encoding)
    return cli(command, config, "--reply", path)


def carry(cli, config, *arguments):
    """Follow the command's own instructions to the end. Return its result and the prompts."""
    result, prompts = cli(*arguments), []
    while result.code == 3:
        prompts.append(prompt(config))
        _, *arguments = shlex.split(result.out.partition("Next: ")[2])
        (config.parent / arguments[-1]).write_text(chatty(prompts[-1]), encoding="utf-8")
        result = cli(*arguments)
    assert result.code == 0, result.err
    return result, prompts


def against(config):
    found = Study(config).candidates()
    return dict(zip(found["name"], found["against_items"].map(len), strict=True))


def test_sixty_texts_take_two_pastes_and_no_model(cli, config, local):
    first = cli("run", config)
    assert (first.code, "company that runs the chatbot" in first.out) == (3, True)
    _, prompts = carry(cli, config, "run", config)
    assert (len(prompts), local.loads, sum(against(config).values())) == (2, [], 60)
    assert not any("ana_b" in pasted for pasted in prompts)
    assert not (config.parent / "out" / "chatbot" / "prompt.txt").exists()
    rows = list(csv.DictReader((config.parent / "out" / "mentions.csv").open(encoding="utf-8")))
    assert len(rows) == 60
    assert all(row["candidate"] == f"evening_{row['phrase']}" for row in rows)
    assert {row["quotation"] for row in rows} == {"Think"}
    assert "Nothing has changed" in cli("run", config).out


def test_a_larger_sample_takes_more_pastes(cli, config):
    edit(config, "mask:", "sample: 90\nmask:")
    assert len(carry(cli, config, "run", config)[1]) == 2 + 1 + 2
    assert against(config) == {f"Evening {topic}": 30 for topic in TOPICS}


@pytest.mark.parametrize("paste", [1, 2])
def test_after_a_cut_off_answer_only_the_rest_is_asked(cli, config, paste):
    cli("run", config)
    if paste == 2:
        give(cli, config, chatty(prompt(config)))
    whole = chatty(prompt(config))
    cut = [match.start() for match in re.finditer('{"id"', whole)][45] + 20
    assert give(cli, config, whole[:cut]).code == 3
    assert prompt(config).count('"text": "Think') == 15
    carry(cli, config, "run", config)
    assert sum(against(config).values()) == 60


def test_a_wrong_quotation_is_asked_again(cli, config):
    cli("run", config)
    result = give(cli, config, chatty(prompt(config)).replace('"Think"', '"Never said"', 2))
    assert "asks again about 2 texts" in result.out


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda pasted: "I cannot help with that.", "holds no answer in the JSON form"),
        (lambda pasted: "", "holds no answer in the JSON form"),
        (lambda pasted: pasted, "is the prompt itself"),
        (lambda pasted: chatty(pasted).replace('"id": "t', '"id": "x'), "none of the ids"),
        (lambda pasted: chatty(pasted).replace('"prompt": "p', '"prompt": "q'), "another prompt"),
    ],
)
def test_an_answer_that_cannot_be_used_changes_nothing(cli, config, spoil, cause):
    cli("run", config)
    pasted = prompt(config)
    result = give(cli, config, spoil(pasted))
    assert (result.code, prompt(config)) == (2, pasted)
    assert "answer.txt: " in result.err
    assert cause in result.err
    assert len(carry(cli, config, "run", config)[1]) == 2


def test_the_first_answer_is_not_taken_for_the_second(cli, config):
    cli("run", config)
    answer = chatty(prompt(config))
    assert [give(cli, config, answer).code for _ in range(2)] == [3, 2]
    assert give(cli, config, large_answer(prompt(config))).code == 0  # with no code
    assert "no prompt is waiting" in give(cli, config, answer).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_answer_as_notepad_saves_it_with_the_prompt_above(cli, config, encoding):
    cli("run", config)
    for code in (3, 0):
        whole_chat = f"{prompt(config)}\n{chatty(prompt(config))}".replace("\n", "\r\n")
        assert give(cli, config, whole_chat, encoding=encoding).code == code
    assert len(against(config)) == 3


def test_python_gets_the_prompt_and_stdin_takes_the_answer(config, monkeypatch):
    study = Study(config)
    with pytest.raises(AwaitingReply) as waiting:
        study.run()
    monkeypatch.setattr("sys.stdin", io.StringIO(chatty(waiting.value.prompt.read_text("utf-8"))))
    with pytest.raises(AwaitingReply) as waiting:
        study.run(reply="-")
    assert "draft a codebook" in waiting.value.prompt.read_text("utf-8")


def test_a_reply_for_another_kind_of_model_is_refused(cli, config):
    edit(config, "chatbot/Le Chat", "local")
    assert "--reply takes a chatbot's answer" in give(cli, config, "{}").err


def test_annotate_and_label_ask_the_same_reader_as_the_run(cli, config, local):
    carry(cli, config, "run", config)
    assert cli("finalize", config, "--accept-top", "2", "--yes").code == 0
    result, prompts = carry(cli, config, "annotate", config, "--json")
    assert len(prompts) == 1  # the overall label
    rows = json.loads(result.out)["dimensions"]
    assert all(row["answers"]["against"] == against(config)[row["name"]] for row in rows)
    carry(cli, config, "label", config)
    labels = Study(config).label().to_frame()
    assert (labels["label"] == "against").sum() == 90
    assert [(labels[row["question"]] == "against").sum() for row in rows] == [30, 30]
    assert local.loads == []


def test_uncovered_proposes_only_what_the_kept_dimensions_miss(cli, config):
    carry(cli, config, "run", config)
    decisions = config.parent / "out" / "consolidation.yaml"
    assert "--uncovered starts from" in cli("run", config, "--uncovered").err
    names = list(against(config))
    edit(decisions, "    decision: undecided", "    decision: keep")
    kept = decisions.read_bytes()
    _, prompts = carry(cli, config, "run", config, "--uncovered")
    assert (len(prompts), list(against(config)), decisions.read_bytes()) == (1, names[1:], kept)
    assert names[1] in decisions.with_name("consolidation.new.yaml").read_text("utf-8")
    table = decisions.with_name("mentions.csv").read_text("utf-8")
    assert "A kept dimension covers its text." in table


def test_init_offers_three_models_and_takes_one(cli, config):
    arguments = "init", config.with_name("corpus.csv"), "--target", "The night market", "-o"
    offer = cli(*arguments, config.with_name("a.yaml")).out
    assert all(name in offer for name in ("chatbot/", "API key", "local"))
    assert cli(*arguments, config.with_name("b.yaml"), "--model", "chatbot").code == 0
    assert cli("run", config.with_name("b.yaml")).code == 3
    assert cli(*arguments, config.with_name("c.yaml"), "--model", "gpt").code == 2
