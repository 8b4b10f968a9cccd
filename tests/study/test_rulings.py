import json
import sys

import pandas as pd
import pytest

from discovery import InputError
from tests.support.annotated import annotated_study
from tests.support.crowd import send_in
from tests.support.packets import fill, sheet_rows, write_rows
from tests.support.studies import edit

ANSWERS = ["ffff ffff ffff", "ffff ffff afff", "ffa- aaf- nnn-", "aaaa aaaa aaa-"]


@pytest.fixture
def study(tmp_path):
    path, api, folder = annotated_study(tmp_path, ANSWERS)
    items = [item for _, item in sorted((t.source_id, t.item) for t in folder.sampled_texts())]
    return path, api, folder, items


def test_a_workbook_has_the_most_disputed_first_and_comes_back_as_rulings(study, tmp_path, cli):
    config, api, folder, items = study
    api.collect(
        pd.DataFrame(
            [{"item": items[2], "annotator": "Cyprian", "label": "neutral", "note": "=hm"}]
        )
    )
    before = api.answers()
    packet = api.adjudicate(format="xlsx").path
    rows = sheet_rows(packet)
    assert [rows[0]["item"], *sorted(row["item"] for row in rows[1:])] == [
        items[2],
        *sorted(items[1::2]),
    ]
    assert "label: favor (Anneliese); against (Bartholomew); neutral" in rows[0]["their answers"]
    assert "Note from Cyprian: =hm" in rows[0]["their answers"]
    assert rows[0]["litter"] == "(not asked)"
    assert api.adjudicate(format="xlsx").wrote == []

    fill(packet, tmp_path / "back.xlsx", lambda item, _: "skip" if item == items[3] else "against")
    rows = [
        row | {"your reason": 'It says "no": twice'} for row in sheet_rows(tmp_path / "back.xlsx")
    ]
    result = cli("collect", config, write_rows(tmp_path / "any name.csv", rows))
    assert (result.code, result.err) == (0, "")
    assert api.answers().equals(before)
    assert len(api.answers(kind="ruling")) == 4
    assert (api.adjudicate().disputed, api.adjudicate(label_only=True).path) == (1, None)

    exported = pd.read_parquet(api.export() / "items.parquet").set_index("ID").loc[items]
    assert list(exported["Stance"]) == ["FAVOR", "AGAINST", "AGAINST", "AGAINST"]
    assert list(exported["votes.label.favor"]) == [3, 2, 1, 0]
    found = api.evaluate(pd.DataFrame({"item": items, "label": exported["Stance"].to_numpy()}))
    assert (found.systems[0].label["all"]["macro_f1"].value, found.ties["all"]) == (1, 0)

    offered = (folder.adjudication / "examples.yaml").read_text(encoding="utf-8")
    assert 'id: "label"' not in offered
    case = offered.partition('id: "noise"\n')[2].partition("\n\n")[0]
    edit(folder.consolidation, "  - id: trade", f"{case}\n  - id: trade")
    api.finalize()
    assert '**Why:** It says "no": twice' in folder.guidelines.read_text(encoding="utf-8")
    assert api.answers().equals(before)


def test_a_table_of_rulings_needs_no_name_and_the_last_word_needs_replace(study, tmp_path):
    _, api, _, items = study
    table = write_rows(tmp_path / "r.csv", [{"id": "p2", "label": "favor", "Reason": "Plain."}])
    api.collect(table, rulings=True)
    assert api.collect(table).details.known == 1  # it is remembered as rulings
    other = pd.DataFrame([{"item": items[2], "label": "against", "annotator": "boss"}])
    assert len(api.collect(other, rulings=True).details.changes) == 1
    assert api.answers(kind="ruling").to_numpy().tolist() == [
        [items[2], "label", "favor", "Plain."]
    ]
    api.collect(other, rulings=True, replace=True)
    assert list(api.answers(kind="ruling")["answer"]) == ["against"]
    with pytest.raises(InputError, match="html or xlsx"):
        api.adjudicate(format="label-studio")


def rule(page, path, answer, time):
    rows = json.loads(send_in(page, path, "", lambda *_: answer).read_text())
    path.write_text(json.dumps([row | {"changed at": time} for row in rows]))
    return path


@pytest.mark.parametrize("skip_first", [True, False])
def test_a_ruling_settles_a_skipped_dispute_whatever_the_order(study, tmp_path, skip_first):
    _, api, _, _ = study
    one, other = (api.adjudicate(annotator=name).path for name in ("kim", "lee"))
    assert "Work alone" not in one.read_text(encoding="utf-8")
    skips = rule(one, tmp_path / "skips.json", "skip", "2026-01-05T11:00:00Z")
    rulings = rule(other, tmp_path / "rulings.json", "favor", "2026-01-05T10:00:00Z")
    for file in [skips, rulings] if skip_first else [rulings, skips]:
        assert api.collect(file).details.changes == []
    assert api.adjudicate().disputed == 0


def test_a_table_settles_a_skipped_dispute_and_examples_outlast_a_kill(study, monkeypatch):
    _, api, folder, items = study
    api.collect(pd.DataFrame([{"item": items[2], "noise": "skip"}]), rulings=True)
    table = pd.DataFrame([{"item": items[2], "noise": "favor"}])
    with monkeypatch.context() as patch:
        patch.setattr("discovery.store.collecting.write_text", lambda *_: sys.exit(137))
        with pytest.raises(SystemExit):
            api.collect(table, rulings=True)
    assert list(api.answers(kind="ruling")["answer"]) == ["favor"]
    assert api.collect(table, rulings=True).details.wrote == [folder.adjudication / "examples.yaml"]
    assert api.collect(table, rulings=True).details.wrote == []
