"""Downloads from browser packets merge by answer. All answers here are simulated."""

import gzip
import json
import random
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from discovery import InputError
from discovery.answers.records import as_table
from discovery.packets.matching import StudyIndex
from discovery.packets.receiving import receive
from discovery.packets.returned import CollectOptions
from discovery.store.snapshot import Snapshot
from tests.support.crowd import form_of
from tests.support.packets import QUESTIONS
from tests.support.studies import finalized_study

CELLS = [*QUESTIONS, "note"]


def moment(minute):
    return (datetime(2026, 1, 5, tzinfo=UTC) + timedelta(minutes=minute)).isoformat()


def save(path, form, cells, *, by_text=False):
    """Write a download of `{(item, cell): (value, minute)}`. Earlier pages timed `by_text`."""
    rows = []
    for item in (text["item"] for text in form["texts"]):
        given = {name: cells[item, name] for name in CELLS if (item, name) in cells}
        row = {"packet": form["packet"], "item": item} | dict.fromkeys(CELLS)
        row |= {name: value for name, (value, _) in given.items()}
        times = {f"{name} changed at": moment(minute) for name, (_, minute) in given.items()}
        rows.append(row | ({"changed at": max(times.values(), default=None)} if by_text else times))
    path.write_text(json.dumps(rows), encoding="utf-8")
    return path


def standing(records):
    latest = records.drop_duplicates(["item", "question"], keep="last")
    latest = latest[latest["status"] != "withdrawn"]
    return {(r.item, r.question): (r.response, r.note) for r in latest.itertuples()}


@pytest.fixture
def study(tmp_path):
    config, api, folder = finalized_study(tmp_path, size=4)
    form = form_of(api.sheets(["ana"], format="html")[0])
    return config, api, folder, form


@pytest.fixture
def full(study):
    items = [text["item"] for text in study[3]["texts"]]
    return {(item, q): ("favor", n) for n, item in enumerate(items) for q in QUESTIONS}


@pytest.mark.parametrize("seed", range(3))
def test_any_order_and_grouping_of_downloads_gives_the_latest_answers(study, full, tmp_path, seed):
    _, _, folder, form = study
    chance, by_text = random.Random(seed), seed % 3 == 0
    items = list(dict.fromkeys(item for item, _ in full))
    browsers, files, latest = [{}, {}], [], {}
    for minute in range(1, 81):
        browser, item = chance.choice(browsers), chance.choice(items)
        name = chance.choice(CELLS) if (item, "label") in browser else "label"  # a note needs one
        values = ["Hm.", "Ironic?"] if name == "note" else ["favor", "against", "skip"]
        can_clear = name != "label" and (item, name) in browser
        browser[item, name] = chance.choice([*values, "", ""] if can_clear else values), minute
        if minute % 16 == 0:
            files.append(save(tmp_path / f"{minute}.json", form, browser, by_text=by_text))
            for (item, name), (value, time) in browser.items():
                if by_text:
                    time = max(t for (other, _), (_, t) in browser.items() if other == item)
                latest[item, name] = max(latest.get((item, name), (0, "")), (time, value))
    expected = {
        (item, name): (value, latest.get((item, "note"), (0, ""))[1])
        for (item, name), (_, value) in latest.items()
        if value and name != "note"
    }

    snapshot = Snapshot(None, folder)
    mixed = chance.sample(files, len(files))
    for calls in [files], [[file] for file in files[::-1]], [mixed[:1], mixed[1:3], mixed[2:]]:
        stored = as_table(())
        for call in calls:
            index = StudyIndex(
                snapshot.codebooks, snapshot.known_texts, snapshot.rounds, stored, [], lambda _: []
            )
            got = receive(
                dict.fromkeys(call),
                CollectOptions(),
                index,
                stored,
                replace=True,
                skip_invalid=False,
            )
            stored = pd.concat([stored, got.timing, got.added], ignore_index=True)
        assert standing(stored) == expected


@pytest.mark.parametrize("by_text", [False, True])
def test_a_question_never_answered_takes_nothing_back(study, full, tmp_path, by_text):
    _, api, folder, form = study
    first = next(iter(full))
    downloads = full, dict(list(full.items())[:7]), {first: ("against", 30)}
    for number, cells in enumerate(downloads):
        api.collect(save(tmp_path / f"{number}.json", form, cells, by_text=by_text), replace=True)
    assert standing(folder.records()) == dict.fromkeys(full, ("favor", "")) | {
        first: ("against", "")
    }


@pytest.mark.parametrize("by_text", [False, True])
@pytest.mark.parametrize("together", [False, True])
def test_an_older_download_restores_no_answer_and_no_note(
    study, full, tmp_path, caplog, by_text, together
):
    _, api, folder, form = study
    item = form["texts"][0]["item"]
    old = full | {(item, "note"): ("Hm.", 10)}
    new = full | {(item, "note"): ("", 20), (item, "noise"): ("", 21)}
    files = [
        save(tmp_path / f"{n}.json", form, c, by_text=by_text) for n, c in enumerate([new, old])
    ]
    for call in [files] if together else files:
        assert api.collect(call).details.changes == []
    assert standing(folder.records()) == {c: ("favor", "") for c in full if c != (item, "noise")}
    assert f"later answers than this download in 1 cell, and keeps them ('noise on {item}'" in (
        caplog.text
    )
    assert api.collect(files, replace=True).details.wrote == []


def test_a_correction_from_a_clock_that_is_behind_can_be_taken(study, full, tmp_path, cli):
    config, api, folder, form = study
    first = next(iter(full))
    api.collect(earlier := save(tmp_path / "full.json", form, full))
    slow = save(tmp_path / "slow.json", form, {first: ("against", -60)})
    assert "--replace --ignore-times" in " ".join(cli("collect", config, slow).err.split())
    assert cli("collect", config, slow, "--replace", "--ignore-times").code == 0
    api.collect(earlier, replace=True)
    assert standing(folder.records())[first] == ("against", "")
    assert len(api.answers()) == len(full)


@pytest.mark.parametrize("by_text", [False, True])
def test_a_later_note_undoes_another_browsers_work_only_on_an_old_page_and_with_a_warning(
    study, full, tmp_path, caplog, by_text
):
    _, api, folder, form = study
    item = form["texts"][0]["item"]
    other = {(item, "label"): ("against", 20), (item, "noise"): ("", 21)}
    for number, cells in enumerate([full, other, full | {(item, "note"): ("Hm.", 30)}]):
        caplog.clear()
        api.collect(save(tmp_path / f"{number}.json", form, cells, by_text=by_text), replace=True)
    assert standing(folder.records())[item, "label"] == ("favor" if by_text else "against", "Hm.")
    assert (f"('label on {item}', 'noise on {item}'), but its page" in caplog.text) == by_text


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("lines.jsonl", lambda rows: "\n".join(map(json.dumps, rows))),
        ("wrapped.json.gz", lambda rows: json.dumps({"answers": rows})),
        ("page.json", lambda rows: json.dumps([{"data": rows}])),
    ],
)
def test_an_old_download_in_another_shape_keeps_its_clearings(study, full, tmp_path, name, saved):
    _, _, folder, form = study
    cleared, unanswered = [(text["item"], "noise") for text in form["texts"][:2]]
    cells = {cell: full[cell] for cell in full if cell != unanswered} | {cleared: ("", 20)}
    rows = json.loads(save(tmp_path / "download.json", form, cells, by_text=True).read_bytes())
    content = saved(rows).encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    snapshot, stored = Snapshot(None, folder), as_table(())
    index = StudyIndex(
        snapshot.codebooks, snapshot.known_texts, snapshot.rounds, stored, [], lambda _: []
    )
    got = receive(
        {tmp_path / name: None}, CollectOptions(), index, stored, replace=False, skip_invalid=False
    )
    assert list(zip(got.timing["item"], got.timing["question"], strict=True)) == [cleared]


def test_a_note_from_a_fresh_browser_joins_the_answers(study, full, tmp_path, caplog):
    _, api, folder, form = study
    first = next(iter(full))
    note = save(tmp_path / "note.json", form, {(first[0], "note"): ("Hm.", 30)})
    api.collect(note)
    api.collect([note, save(tmp_path / "full.json", form, full)])
    assert caplog.text.count("A note is stored only with an answer") == 1
    assert standing(folder.records())[first] == ("favor", "Hm.")


def test_downloads_that_differ_at_one_moment_are_not_guessed_between(study, full, tmp_path):
    _, api, _, form = study
    edited = full | {next(iter(full)): ("", 0)}
    with pytest.raises(InputError, match="Keep only the one that holds"):
        api.collect([save(tmp_path / f"{n}.json", form, c) for n, c in enumerate([full, edited])])


def test_an_earlier_copy_without_times_takes_back_nothing_that_came_since(study, tmp_path):
    _, api, _, form = study
    rows = [{"packet": form["packet"], "item": t["item"], "label": "favor"} for t in form["texts"]]
    half = [*rows[:3], rows[3] | {"label": ""}]
    for table in half, rows, half:
        api.collect(pd.DataFrame(table), replace=True)
    # The first release's page wrote "" for a question that was never answered.
    (tmp_path / "first.json").write_text(json.dumps(half), encoding="utf-8")
    api.collect(tmp_path / "first.json", replace=True)
    assert len(api.answers()) == 4
