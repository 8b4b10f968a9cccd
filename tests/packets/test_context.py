"""One wording under two contexts, out and back in every format. The texts are model-written."""

import json
from xml.etree import ElementTree

import pandas as pd
import pytest

from discovery import InputError, Study
from discovery.corpus.texts import item_id
from discovery.files.atomic import write_text
from discovery.store.folder import Folder
from tests.support.crowd import form_of, send_in
from tests.support.packets import QUESTIONS, sheet_rows, write_rows
from tests.support.studies import CONSOLIDATION, write_csv

GOOD, BAD = "=What was <b>good</b>?", "What could be better?"
ANSWERS = {GOOD: "against", BAD: "favor"}
EXPECTED = {item_id("Nothing.", context): answer for context, answer in ANSWERS.items()}


def study_with_context(where, size=2):
    rows = [["r1", context, "Nothing."] for context in ANSWERS]
    write_csv(where / "corpus.csv", ["id", "asked", "text"], rows)
    path = write_text(
        where / "study.yaml",
        "target: The night market\ncorpus: {path: corpus.csv, id: id, text: text, context: asked}\n"
        f"sample: {{size: {size}}}\noutput: out\nannotation: {{reuse_sample: true}}\n",
    )
    api = Study(path)
    api.run(until="sample")
    write_text(Folder(api.folder).consolidation, CONSOLIDATION)
    api.finalize()
    return api


@pytest.fixture
def api(tmp_path):
    return study_with_context(tmp_path)


def labels(api, **options):
    answers = api.answers(**options).query("question == 'label'")
    return dict(zip(answers["item"], answers["answer"], strict=True))


def filled(packet):
    rows = sheet_rows(packet)
    return [row | dict.fromkeys(QUESTIONS, ANSWERS[row["its context"]]) for row in rows]


@pytest.mark.parametrize("lost", [None, "item", "its context"])
def test_a_workbook_comes_back(api, tmp_path, caplog, lost):
    rows = filled(api.sheets(["ana"])[0])
    rows = [{name: cell for name, cell in row.items() if name != lost} for row in rows]
    api.collect(write_rows(tmp_path / "back.csv", rows))
    assert labels(api) == EXPECTED
    assert "is not a question" not in caplog.text


def test_ids_beside_the_wrong_context_are_refused(api):
    one, other = filled(api.sheets(["ana"])[0])
    with pytest.raises(InputError, match="is not the context of item"):
        api.collect(pd.DataFrame([one | {"item": other["item"]}, other | {"item": one["item"]}]))


@pytest.mark.parametrize("size", [1, 2])
@pytest.mark.parametrize("key", [{"text": "Nothing."}, {"id": "r1"}])
def test_a_plain_table_needs_the_context_even_if_only_one_was_drawn(tmp_path, key, size):
    api = study_with_context(tmp_path, size)
    with pytest.raises(InputError, match="several contexts"):
        api.collect(pd.DataFrame([key | {"label": "favor"}]), annotator="ana")
    rows = [key | {"Context": context, "label": label} for context, label in ANSWERS.items()]
    api.collect(pd.DataFrame(rows), annotator="ana")
    assert labels(api) == EXPECTED


@pytest.mark.parametrize("flat", [False, True])
def test_a_label_studio_project_comes_back(api, tmp_path, caplog, flat):
    config, tasks, _ = api.sheets(["ana"], format="label-studio")
    shown = [text.get("value") for text in ElementTree.parse(config).iter("Text")]
    assert shown == ["$text_context", "$text"]
    export = []
    for number, task in enumerate(json.loads(tasks.read_text())):
        label = ANSWERS[task["data"]["text_context"]]
        result = [{"from_name": "label", "value": {"choices": [label]}}]
        row = task["data"] | {"label": label, "annotator": 1, "annotation_id": number}
        export.append(row if flat else task | {"id": number, "annotations": [{"result": result}]})
    api.collect(write_text(tmp_path / "export.json", json.dumps(export)))
    assert labels(api) == EXPECTED
    assert "is not a question" not in caplog.text


def test_pages_and_the_adjudicators_packets_show_it(api, tmp_path, browser):
    ana, ben = api.sheets(["ana", "ben"], format="html")
    api.collect(send_in(ana, tmp_path / "a.json", "", lambda _, t, __: ANSWERS[t["context"]]))
    assert labels(api) == EXPECTED
    api.collect(send_in(ben, tmp_path / "b.json", "", lambda *_: "neutral"))
    (checked,) = api.sheets(["cai"], format="html", checks=1)
    assert {text["context"] for text in form_of(checked)["texts"]} == set(ANSWERS)

    with browser.new_page() as page:
        page.goto(api.adjudicate().path.as_uri())
        page.click("#guidelines button")
        shown = [page.inner_text("#context-text")]
        page.click("#forward")
        assert {*shown, page.inner_text("#context-text")} == set(ANSWERS)
        assert page.inner_text("#text") == "Nothing."
    api.collect(pd.DataFrame(filled(api.adjudicate(format="xlsx").path)))
    assert labels(api, kind="ruling") == EXPECTED
    assert f'context: "{BAD}"' in (api.folder / "adjudication/examples.yaml").read_text()
