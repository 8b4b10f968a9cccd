"""The manual's crowd study, run as written, with 12 simulated workers of whom one guesses."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from discovery import InputError, Study
from tests.support.crowd import careful, clicking, form_of, send_in
from tests.support.manual import DOCS
from tests.support.studies import edit, finalized_study
from tests.test_docs import blocks

CROWD = "annotation: {crowd: {url: https://lab.example/s, upload_url: https://lab.example/up}}\n"


def test_from_packets_through_flags_exclusion_and_rulings_to_an_export(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings, exclusion = (block for _, block in blocks("guides/crowd.md") if "upload_url" in block)
    config, api, folder = finalized_study(tmp_path, settings=settings)
    said = {}
    lines = (
        line
        for kind, block in blocks("guides/crowd.md")
        if kind == "sh"
        for line in block.splitlines()
    )
    for line in lines:
        name, *arguments = shlex.split(line)[1:]
        if "returned/*.json" in arguments:
            arguments[1:] = [
                send_in(page, Path(f"returned/{n}.json"), f"W{n:02}", *[clicking, 1.2] * (n == 7))
                for n, page in enumerate(sorted(folder.rounds.glob("main/*.html")), 1)
            ]
        elif name == "collect":
            page = folder.adjudication / "adjudicator.html"
            send_in(page, Path(arguments[1]), "", lambda *_: "strongly against")
        result = cli(name, *arguments)
        assert result.code == 0, (line, result.err)
        if name == "score" and name not in said:
            edit(config, settings, exclusion)
        said.setdefault(name, []).append(result)

    for kind in ("attention check", "faster than they can be read", "as a guess would"):
        (flag,) = (line for line in said["score"][0].err.splitlines() if kind in line)
        assert "W07" in flag
    assert "W07 failed 2 of 2" in said["collect"][0].err
    assert "W07" not in said["score"][-1].err
    assert said["score"][1].out == said["score"][2].out  # the rulings came between them

    assert (api.answers()["item"].nunique(), api.answers()["annotator"].nunique()) == (60, 11)
    assert {debt.owed for debt in api.status().annotators} == {0}
    bundle = folder.path / "benchmark-no-text"
    for published in (folder.report, folder.path / "report/methods.txt", bundle / "README.md"):
        text = published.read_text(encoding="utf-8")
        for step in (
            "1 of 12 annotators, with 80",
            "Attention checks were",
            "Adjudication settled",
        ):
            assert step in text
        assert ("W07" in text) == (published == folder.report)
    items = pd.read_parquet(bundle / "items.parquet")
    ruled = items[items["ruled"].str.contains("label", na=False)]
    assert len(items) == 60 > len(ruled) > 0
    assert set(zip(ruled["Stance"], ruled["step"], strict=True)) == {
        ("AGAINST", "strongly against")
    }


@pytest.fixture
def study(tmp_path):
    return finalized_study(tmp_path, settings=CROWD)


def test_a_place_is_owed_until_taken_and_an_excluded_workers_texts_go_out_again(study, tmp_path):
    config, api, folder = study
    first, *_ = api.sheets(crowd=4, per_text=2)
    api.collect(send_in(first, tmp_path / "a.json", "A1", lambda *_: "favor"))
    owed = {debt.annotator: debt.owed for debt in api.status().annotators}
    assert owed == {"A1": 0, "worker-02": 24, "worker-03": 24, "worker-04": 24}

    edit(config, "annotation: {", "annotation: {exclude: {a1: one answer}, ")
    pages = api.sheets(crowd=5, per_text=2)
    one, other = ({t["item"] for t in form_of(p)["texts"]} for p in (first, pages[-1]))
    assert (len(one), len(one & other)) == (6 + 2, 6)
    links = pd.read_csv(folder.rounds / "main" / "links.csv")
    assert list(links["link"]) == [f"https://lab.example/s/worker-0{n}.html" for n in range(2, 6)]
    assert links["code"].nunique() == 4


def agreeing(worker, text, question):
    return careful(worker, text, question) if "“" in text["text"] else "favor"


def open_places(folder):
    return list(pd.read_csv(folder.rounds / "main" / "links.csv")["packet"])


def test_a_revision_reopens_no_finished_place(study, tmp_path):
    config, api, folder = study
    *done, _ = api.sheets(crowd=3, per_text=1)
    api.collect([send_in(p, tmp_path / f"{n}.json", f"A{n}", agreeing) for n, p in enumerate(done)])
    edit(folder.consolidation, 'name: "Noise"', 'name: "Loudness"')
    api.finalize()
    edit(config, "annotation: {", "annotation: {exclude: {A0: careless}, ")
    pages = api.sheets(crowd=4, per_text=1)
    assert (pages[:2], open_places(folder)) == (done, ["worker-03", "worker-04"])

    api.collect([send_in(pages[n], tmp_path / f"{n}.json", f"A{n}", agreeing) for n in (2, 3)])
    assert {debt.owed for debt in api.status().annotators} == {0}
    assert "every place is taken" in api.sheets(crowd=4, per_text=1).how_to_send
    assert open_places(folder) == []


def test_a_worker_who_skips_everything_is_flagged_and_replaced(study, tmp_path, caplog):
    _, api, folder = study
    first, _ = api.sheets(crowd=2, per_text=1, checks=0)
    api.collect(send_in(first, tmp_path / "a.json", "A1", lambda *_: "skip"))
    assert "A1 skipped 6 of 6 texts" in caplog.text
    again = api.sheets(crowd=3, per_text=1, checks=0)[-1]
    one, other = ({text["item"] for text in form_of(page)["texts"]} for page in (first, again))
    assert (one, open_places(folder)) == (other, ["worker-02", "worker-03"])


def test_an_excluded_workers_second_file_holds_up_nobody(study, tmp_path):
    config, api, folder = study
    pages = api.sheets(crowd=3, checks=0)
    sent = ("A1", "favor"), ("A1", "against"), ("B2", "neutral")
    files = [
        send_in(page, tmp_path / f"{n}.json", name, lambda *_, answer=answer: answer)
        for n, (page, (name, answer)) in enumerate(zip(pages, sent, strict=True))
    ]
    with pytest.raises(InputError, match="leave this annotator out"):
        api.collect(files)
    edit(config, "annotation: {", "annotation: {exclude: {a1: took two pages}, ")
    api.collect(files)
    assert set(api.answers()["annotator"]) == {"B2"}
    api.sheets(crowd=3, checks=0)
    assert open_places(folder) == ["worker-02"]


@pytest.mark.parametrize("together", [False, True])
def test_a_corrected_id_is_the_same_worker(study, tmp_path, caplog, together):
    _, api, _ = study
    (page,) = api.sheets(crowd=1)
    typo = send_in(page, tmp_path / "typo.json", "5f3", agreeing)
    right = send_in(page, tmp_path / "right.json", "5f3a", agreeing, seconds=15)
    other = send_in(page, tmp_path / "other.json", "B2", agreeing)
    rows = [row | {"changed at": "2026-01-06T08:00:00Z"} for row in json.loads(other.read_text())]
    other.write_text(json.dumps(rows))
    for call in [[typo, right, other]] if together else [right, typo, other]:
        api.collect(call)
    assert set(api.answers()["annotator"]) == {"5f3a", "B2"}
    assert "has the ID '5f3', but is the work of '5f3a'" in caplog.text


@pytest.mark.parametrize("format", ["xlsx", "label-studio"])
def test_named_annotators_can_have_checks_too(study, format):
    (packet,) = study[1].sheets(["ana"], format=format, checks=3).packets
    assert len(packet.assignment.shown) == 12 + 3
    assert len({check.answer for check in packet.assignment.checks.values()}) == 3


@pytest.mark.parametrize(
    ("settings", "call", "message"),
    [
        ("", lambda api: api.sheets(crowd=3), "upload_url"),
        (CROWD, lambda api: api.sheets(["ana"], crowd=3), "Leave out --annotators"),
        (CROWD, lambda api: api.sheets(crowd=3, checks=50), "only 12 texts"),
        (CROWD.replace("https://lab.example/up", "javascript:x"), Study.status, "web address"),
        ("annotation: {exclude: [ana]}", Study.status, "a reason for each name"),
        ("annotation: {exclude: {ana: slow}}", Study.status, "has no annotator 'ana'"),
    ],
)
def test_what_cannot_be_done_is_named(tmp_path, settings, call, message):
    with pytest.raises(InputError, match=message):
        call(finalized_study(tmp_path, settings=settings)[1])


def test_the_guide_recommends_neither_mturk_nor_a_form_that_identifies_the_worker():
    guide = " ".join((DOCS / "guides/crowd.md").read_text(encoding="utf-8").split())
    assert not re.search("mturk|mechanical turk", guide, re.IGNORECASE)
    assert "records nothing about the sender" in guide
    named = "file request|dropbox|google forms?|onedrive|microsoft forms?|e-?mail"
    for sentence in guide.split(". "):
        assert "will not do" in sentence or not re.search(named, sentence, re.IGNORECASE)
