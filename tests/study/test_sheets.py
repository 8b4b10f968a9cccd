import json
import zipfile
from collections import Counter

import pytest

from discovery.answers.rounds import read_rounds
from discovery.config import load_config
from discovery.store.snapshot import Snapshot
from tests.support.packets import QUESTIONS, fill, opinion, sheet_rows
from tests.support.studies import CONSOLIDATION, debts_of, edit, finalized_study


def items(packet):
    return [row["item"] for row in sheet_rows(packet)]


def send_back(api, packet, answer=lambda item, question: opinion("", item, question)):
    returned = api.folder.parent / f"back-{packet.name}"
    fill(packet, returned, answer)
    return api.collect(returned).details


def test_everyone_gets_the_same_fresh_texts_in_a_seeded_order_of_their_own(tmp_path):
    orders = []
    for copy in ("one", "other"):
        (tmp_path / copy).mkdir()
        _, api, folder = finalized_study(tmp_path / copy)
        orders.append([*map(items, api.sheets(["ana", "ben"]))])
    ana, ben = orders[0]
    assert orders[0] == orders[1]
    assert ana != ben
    assert sorted(ana) == sorted(ben)
    assert len(ana) == 12
    assert not {*ana} & {text.item for text in folder.sampled_texts()}


def test_the_config_can_reuse_the_sample_which_a_pilot_leaves_alone(tmp_path):
    _, api, folder = finalized_study(tmp_path, settings="annotation: {reuse_sample: true}\n")
    (pilot,) = api.sheets(["ana"], round="pilot", size=5)
    (main,) = api.sheets(["ana"])
    assert {*items(main)} == {text.item for text in folder.sampled_texts()}
    assert len({*items(pilot)} - {*items(main)}) == 5


def test_a_small_corpus_falls_back_on_the_sample_and_then_runs_out(tmp_path, cli):
    path, _, folder = finalized_study(tmp_path, texts=[f"View {n}." for n in range(16)])
    assert "takes 8 texts from the discovery" in cli("sheets", path, "--annotators", "ana").err
    more = cli("sheets", path, "--annotators", "ana", "--round", "more")
    assert "has 4 texts, not 12" in more.err
    assert len({t.item for r in read_rounds(folder.rounds).values() for t in r.texts}) == 16
    assert "No text is left" in cli("sheets", path, "--annotators", "ana", "--round", "last").err


def test_examples_are_never_sent(tmp_path):
    shown = CONSOLIDATION + '    examples: [{text: "View 1."}]\n'
    texts = ["View 1.", "View 2.", "View 3."]
    _, api, folder = finalized_study(tmp_path, texts=texts, size=3, consolidation=shown)
    (packet,) = api.sheets(["ana"])
    assert sorted(row["text"] for row in sheet_rows(packet)) == texts[1:]
    edit(folder.consolidation, "View 1.", "View 2.")
    api.finalize()
    (packet,) = api.sheets(["ben"])
    assert [row["text"] for row in sheet_rows(packet)] == ["View 3."]
    assert [debt.owed for debt in debts_of(folder)] == [4, 4]


def test_a_packet_is_never_overwritten_and_a_lost_one_comes_back(tmp_path, cli):
    path, api, folder = finalized_study(tmp_path)
    ana, ben = api.sheets(["ana", "ben"])
    fill(ana, ana, lambda item, question: "favor")
    worked_on, bens = ana.read_bytes(), sheet_rows(ben)
    ben.unlink()
    result = cli("sheets", path, "--annotators", "Ana,ben,cai")
    assert f"Kept {ana}" in result.out
    assert ana.read_bytes() == worked_on
    assert sheet_rows(ben) == bens
    assert sorted(items(ana.with_name("cai.xlsx"))) == sorted(items(ana))
    assert len(read_rounds(folder.rounds)["main"].assignments) == 3


def test_per_text_spreads_texts_and_the_second_pass_keeps_them(tmp_path):
    _, api, _folder = finalized_study(tmp_path)
    people = ["ana", "ben", "cai", "dee"]
    first = api.sheets(people, per_text=2, layers="label")
    second = api.sheets(people, layers="dimensions")
    assert [*Counter(item for path in first for item in items(path)).values()] == [2] * 12
    assert [sorted(items(path)) for path in first] == [sorted(items(path)) for path in second]


@pytest.mark.parametrize("format", ["xlsx", "html", "label-studio"])
def test_a_label_pass_shows_no_dimension_and_no_packet_a_corpus_id(tmp_path, format):
    _, api, _folder = finalized_study(tmp_path, ids=[f"post-id-{n}" for n in range(80)])
    content = b""
    for path in api.sheets(["ana"], layers="label", format=format):
        if format == "xlsx":
            with zipfile.ZipFile(path) as parts:
                content += b"".join(map(parts.read, parts.namelist()))
        else:
            content += path.read_bytes()
    assert b"The author wants the night market." in content
    for hidden in (b"noise", b"litter", b"shops", b"n/a", b"post-id", b"each dimension"):
        assert hidden not in content.lower()


def test_the_order_of_passes_is_recorded(tmp_path, cli):
    path, api, folder = finalized_study(tmp_path)
    (label,) = api.sheets(["ana"], layers="label")
    assert debts_of(folder)[0].owed == 12
    early = cli("sheets", path, "--annotators", "ana", "--pass", "dimensions")
    assert "Labels are still owed by 'ana'" in early.err
    dimensions = label.with_name("ana-dimensions.xlsx")
    assert list(sheet_rows(dimensions)[0])[3:-1] == QUESTIONS[1:]
    for packet in label, dimensions:
        send_back(api, packet)
    assert Snapshot(
        load_config(folder.path.parent / "study.yaml"), folder
    ).answers().pass_order == ("label first",)
    lines = label.with_name("assignments.jsonl").read_bytes().splitlines()
    assert [json.loads(line)["pass"] for line in lines] == ["label", "dimensions"]


def test_a_label_that_is_made_up_beside_the_dimensions_is_not_called_first(tmp_path):
    _, api, folder = finalized_study(tmp_path)
    for layers in "label", "dimensions":
        api.sheets(["ana"], layers=layers)
    send_back(api, *api.sheets(missing=True))
    assert Snapshot(
        load_config(folder.path.parent / "study.yaml"), folder
    ).answers().pass_order == ("together",)


def test_missing_asks_only_what_is_stale_or_blank(tmp_path, cli):
    path, api, folder = finalized_study(tmp_path)
    (packet,) = api.sheets(["ana"])
    first, second, *_ = items(packet)
    gaps = {(first, "litter"): None, (second, "litter"): "skip"}
    send_back(api, packet, lambda *cell: gaps.get(cell, "favor"))
    edit(folder.consolidation, "How loud the evenings become.", "How loud the nights become.")
    api.finalize()
    (debt,) = debts_of(folder)
    assert (debt.expected, debt.owed, debt.unsent) == (48, 13, 12)

    (follow_up,) = api.sheets(missing=True)
    assert debts_of(folder)[0].unsent == 0
    result = send_back(api, follow_up)

    assert follow_up.name == "ana-2.xlsx"
    asked = {(first, "litter"), *((item, "noise") for item in items(packet))}
    assert {(record.item, record.question) for record in result.added.itertuples()} == asked
    assert (result.files[0].expected, result.files[0].blank) == (13, 0)
    assert "Nothing is stale or missing" in cli("sheets", path, "--missing").out
    assert "ask again what is already answered" in cli("sheets", path, "--annotators", "ana").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "list who is to annotate"),
        ("--annotators ana,Ana", "twice"),
        ("--annotators ana,../ben", "cannot name a file"),
        ("--annotators nul", "cannot name a file"),
        ("--annotators ana --round ..", "cannot name a file"),
        ("--annotators ana --format xls", "Did you mean 'xlsx'?"),
        ("--annotators ana --pass labels", "Did you mean 'label'?"),
        ("--annotators ana --size 0", "Give 1 or more"),
        ("--annotators ana,ben --per-text 3", "only 2 annotators, not 3"),
        ("--annotators a,b,c --per-text 2 --size 1", "has no text left for"),
        ("--missing", "no round 'main' yet"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(tmp_path, cli, arguments, message):
    path, _, folder = finalized_study(tmp_path)
    result = cli("sheets", path, *arguments.split())
    assert result.code == 2
    assert message in result.err
    assert not folder.rounds.exists()
