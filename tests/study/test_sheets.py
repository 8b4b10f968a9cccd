import json
import zipfile
from collections import Counter

import pytest

from discovery.annotation.rounds import read_rounds
from discovery.study.answers import read_answers
from discovery.study.collecting import collect
from discovery.study.finalizing import finalize
from discovery.study.owed import owed
from discovery.study.sheets import sheets
from tests.support.packets import QUESTIONS, fill, opinion, sheet_rows
from tests.support.studies import CONSOLIDATION, edit, finalized_study


def items(packet):
    return [row["item"] for row in sheet_rows(packet)]


def send_back(config, folder, packet, answer=lambda item, question: opinion("", item, question)):
    returned = folder.path.parent / f"back-{packet.name}"
    fill(packet, returned, answer)
    return collect(config, folder, [returned])


def test_everyone_gets_the_same_fresh_texts_in_a_seeded_order_of_their_own(tmp_path):
    orders = []
    for copy in ("one", "other"):
        (tmp_path / copy).mkdir()
        _, config, folder = finalized_study(tmp_path / copy)
        orders.append([*map(items, sheets(config, folder, annotators=["ana", "ben"]).paths)])
    ana, ben = orders[0]
    assert orders[0] == orders[1]
    assert ana != ben
    assert sorted(ana) == sorted(ben)
    assert len(ana) == 12
    assert not {*ana} & {text.item for text in folder.sampled_texts()}


def test_the_config_can_reuse_the_sample_which_a_pilot_leaves_alone(tmp_path):
    _, config, folder = finalized_study(tmp_path, settings="annotation: {reuse_sample: true}\n")
    (pilot,) = sheets(config, folder, annotators=["ana"], round="pilot", size=5).paths
    (main,) = sheets(config, folder, annotators=["ana"]).paths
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
    _, config, folder = finalized_study(tmp_path, texts=texts, size=3, consolidation=shown)
    (packet,) = sheets(config, folder, annotators=["ana"]).paths
    assert sorted(row["text"] for row in sheet_rows(packet)) == texts[1:]
    edit(folder.consolidation, "View 1.", "View 2.")
    finalize(config, folder)
    (packet,) = sheets(config, folder, annotators=["ben"]).paths
    assert [row["text"] for row in sheet_rows(packet)] == ["View 3."]
    assert [debt.owed for debt in owed(folder, folder.codebooks())] == [4, 4]


def test_a_packet_is_never_overwritten_and_a_lost_one_comes_back(tmp_path, cli):
    path, config, folder = finalized_study(tmp_path)
    ana, ben = sheets(config, folder, annotators=["ana", "ben"]).paths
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
    _, config, folder = finalized_study(tmp_path)
    people = ["ana", "ben", "cai", "dee"]
    first = sheets(config, folder, annotators=people, per_text=2, layers="label").paths
    second = sheets(config, folder, annotators=people, layers="dimensions").paths
    assert [*Counter(item for path in first for item in items(path)).values()] == [2] * 12
    assert [sorted(items(path)) for path in first] == [sorted(items(path)) for path in second]


@pytest.mark.parametrize("format", ["xlsx", "html", "label-studio"])
def test_a_label_pass_shows_no_dimension_and_no_packet_a_corpus_id(tmp_path, format):
    _, config, folder = finalized_study(tmp_path, ids=[f"post-id-{n}" for n in range(80)])
    content = b""
    for path in sheets(config, folder, annotators=["ana"], layers="label", format=format).paths:
        if format == "xlsx":
            with zipfile.ZipFile(path) as parts:
                content += b"".join(map(parts.read, parts.namelist()))
        else:
            content += path.read_bytes()
    assert b"The author wants the night market." in content
    for hidden in (b"noise", b"litter", b"shops", b"n/a", b"post-id", b"each dimension"):
        assert hidden not in content.lower()


def test_the_order_of_passes_is_recorded(tmp_path, cli):
    path, config, folder = finalized_study(tmp_path)
    (label,) = sheets(config, folder, annotators=["ana"], layers="label").paths
    assert owed(folder, folder.codebooks())[0].owed == 12
    early = cli("sheets", path, "--annotators", "ana", "--pass", "dimensions")
    assert "Labels are still owed by 'ana'" in early.err
    dimensions = label.with_name("ana-dimensions.xlsx")
    assert list(sheet_rows(dimensions)[0])[3:-1] == QUESTIONS[1:]
    for packet in label, dimensions:
        send_back(config, folder, packet)
    versions = folder.codebooks()
    assert read_answers(folder, versions, versions[-1]).pass_order == ("label first",)
    lines = label.with_name("assignments.jsonl").read_bytes().splitlines()
    assert [json.loads(line)["pass"] for line in lines] == ["label", "dimensions"]


def test_a_label_that_is_made_up_beside_the_dimensions_is_not_called_first(tmp_path):
    _, config, folder = finalized_study(tmp_path)
    for layers in "label", "dimensions":
        sheets(config, folder, annotators=["ana"], layers=layers)
    send_back(config, folder, *sheets(config, folder, missing=True).paths)
    versions = folder.codebooks()
    assert read_answers(folder, versions, versions[-1]).pass_order == ("together",)


def test_missing_asks_only_what_is_stale_or_blank(tmp_path, cli):
    path, config, folder = finalized_study(tmp_path)
    (packet,) = sheets(config, folder, annotators=["ana"]).paths
    first, second, *_ = items(packet)
    gaps = {(first, "litter"): None, (second, "litter"): "skip"}
    send_back(config, folder, packet, lambda *cell: gaps.get(cell, "favor"))
    edit(folder.consolidation, "How loud the evenings become.", "How loud the nights become.")
    finalize(config, folder)
    (debt,) = owed(folder, folder.codebooks())
    assert (debt.expected, debt.owed, debt.unsent) == (48, 13, 12)

    (follow_up,) = sheets(config, folder, missing=True).paths
    assert owed(folder, folder.codebooks())[0].unsent == 0
    result = send_back(config, folder, follow_up)

    assert follow_up.name == "ana-2.xlsx"
    asked = {(first, "litter"), *((item, "noise") for item in items(packet))}
    assert {(record.item, record.question) for record in result.added} == asked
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
