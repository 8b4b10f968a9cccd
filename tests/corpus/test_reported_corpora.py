"""Model-written corpora in the forms that surveys, platforms and statistics programs save."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from discovery import InputError, Study
from discovery.config import CorpusSettings
from discovery.corpus.sample import draw_sample
from discovery.corpus.texts import item_id

TABLES = Path(__file__).parent.parent / "fixtures" / "tables"
NURSES = "Night buses get nurses home safely after late shifts"


def sampled(corpus, where, **options):
    study = Study.init(corpus, target="Night buses", config=where / "study.yaml", **options)
    return dict(study.run(until="sample")[["source_id", "text"]].itertuples(index=False))


@pytest.mark.parametrize(
    ("name", "count", "source_id", "text"),
    [
        ("qualtrics.csv", 5, "R_0x", NURSES),
        ("surveymonkey.csv", 12, "1100", NURSES),
        ("optional-answer.csv", 4, "1", NURSES),
        ("api-pages.jsonl", 12, "0", NURSES),
        ("keyed-by-id.json", 5, "1", NURSES),
        ("survey.sav", 5, "1", NURSES),
        ("survey.dta", 5, "1", NURSES),
        ("folder-of-txt", 3, "0", NURSES),
        ("mturk-batch-c.csv", 12, "H000", NURSES),
        ("potato.tsv", 12, "1", NURSES),
        ("prodigy.jsonl", 12, "900", NURSES),
        ("label-studio-b.json", 12, "1", NURSES),
        (
            "reddit-comments.jsonl",
            4,
            "c2",
            f"> {NURSES}\n\nThe engines wake my children every single night",
        ),
        ("cp1252-sharp-s.csv", 2, "1", "Der Bus ist viel zu groß… leider"),
        ("cp1252-mixed.csv", 3, "2", "Das macht doch keinen „Spaß“"),
        ("cut-character.csv", 4, "2", "It’s a waste of money"),
    ],
)
def test_the_texts_and_their_ids(tmp_path, name, count, source_id, text):
    texts = sampled(TABLES / name, tmp_path)
    assert (len(texts), texts[source_id]) == (count, text)


def test_a_survey_as_a_workbook_a_data_frame_and_pandas_json(tmp_path):
    survey = pd.read_csv(TABLES / "qualtrics.csv")
    survey.drop(index=1).to_excel(tmp_path / "t.xlsx", index=False)
    survey[2:].to_json(tmp_path / "t.json")
    for number, corpus in enumerate([tmp_path / "t.xlsx", survey, tmp_path / "t.json"]):
        texts = sampled(corpus, tmp_path / str(number))
        assert (len(texts), NURSES in texts.values()) == (5, True)


def test_a_surveys_column_answers_to_both_rows_of_its_header():
    for name, text in (
        ("surveymonkey", "Open-Ended Response"),
        ("qualtrics", "please tell us why you feel this way."),
    ):
        settings = CorpusSettings(path=TABLES / f"{name}.csv", text=text)
        assert NURSES in [drawn.text for drawn in draw_sample(settings, 60, 0).texts]


@pytest.mark.parametrize(
    "header",
    ["StartDate,Q1\nStart Date,Why do you think so?", "Do you?,Why?\nResponse,Open-Ended Response"],
)
def test_a_survey_whose_ids_were_deleted(tmp_path, header):
    rows = "".join(f"\n1,{NURSES} {number}" for number in range(5))
    (tmp_path / "t.csv").write_text(header + rows)
    assert len(sampled(tmp_path / "t.csv", tmp_path)) == 5


def test_a_first_row_that_may_be_data_is_asked_about(tmp_path):
    with pytest.raises(InputError, match="The table has no header: --header-row 0"):
        sampled(TABLES / "no-header-corpus.csv", tmp_path)
    assert len(sampled(TABLES / "no-header-corpus.csv", tmp_path, header_row=0)) == 5


def test_a_document_is_named_for_what_it_is(tmp_path):
    with pytest.raises(InputError, match="is a Word document"):
        sampled(TABLES / "answers.docx", tmp_path)


def test_removed_posts_are_counted_and_an_old_id_still_excludes_its_text():
    settings = CorpusSettings(path=TABLES / "reddit-comments.jsonl")
    lines = settings.path.read_text(encoding="utf-8").splitlines()
    drawn = draw_sample(settings, 60, 0, exclude={item_id(json.loads(lines[2])["body"])})
    assert drawn.account.removed == 4
    assert {text.source_id for text in drawn.texts} == {"c0", "c4", "c6"}


@pytest.mark.parametrize(
    ("name", "header", "form", "damaged"),
    [
        ("t.csv", "kind,text\n", "a,{}\n", "a,one, two\n"),
        ("t.csv", "kind,text\n", "a,{}\n", 'a,"Quoted" and more\n'),
        ("t.jsonl", "", '{{"text": "{}"}}\n', '{"text": "cut\n'),
        ("t.jsonl", "", '{{"text": "{}"}}\n', '{"text": "\\ud83d"}\n'),
    ],
)
def test_a_damaged_row_is_left_out_and_named_until_many_are(
    tmp_path, caplog, name, header, form, damaged
):
    def draw(times):
        rows = [form.format(f"Text {n}") for n in range(20)]
        (tmp_path / name).write_text("".join([header, rows[0], damaged * times, *rows[1:]]))
        return draw_sample(CorpusSettings(path=tmp_path / name), 60, 0)

    drawn = draw(1)
    assert (drawn.account.rows, drawn.account.damaged, len(drawn.texts)) == (21, 1, 20)
    assert {text.text: text.source_id for text in drawn.texts}["Text 1"] == "3"
    assert ("row 3" if header else "line 2") in caplog.text
    with pytest.raises(InputError, match="5 of 25 rows cannot be read"):
        draw(5)


def test_a_moved_study_whose_corpus_was_edited_draws_its_rounds(tmp_path, caplog):
    old = shutil.copytree(TABLES.parent / "format-1", tmp_path / "s")
    corpus = (old / "corpus.csv").rename(old / "renamed.csv")
    corpus.write_bytes(corpus.read_bytes() + b"\n")
    config = old / "study.yaml"
    config.write_bytes(config.read_bytes().replace(b"corpus.csv", b"renamed.csv"))
    assert len(Study(config).sheets(["dee"], round="more", size=2)) == 1
    assert "WARNING" not in caplog.text
