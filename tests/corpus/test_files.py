import pandas as pd
import pytest

from discovery.config import CorpusSettings, load_config
from discovery.corpus.cleaning import Account
from discovery.corpus.columns import open_corpus
from discovery.corpus.files import corpus_digest, corpus_files
from discovery.corpus.rows import read_rows
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.text import file_hash


def rows_of(path, columns=(), **settings):
    settings = CorpusSettings(path=path, **settings)
    return list(read_rows(open_corpus(settings), settings, Account(), columns))


def test_files_may_differ_in_format_and_columns(tmp_path):
    first = write_text(tmp_path / "a.csv", "text;ward;w\nOne;north;0,5\nTwo;south;1,25\n")
    second = tmp_path / "b.parquet"
    pd.DataFrame({"W": [2.5], "month": ["May"], "comment": ["Three"]}).to_parquet(second)
    rows = rows_of([first, second], ["ward", "month"], weight="w")
    assert [(row.source_id, row.text, row.weight, row.cells) for row in rows] == [
        ("a.csv:1", "One", 0.5, ("north", "")),
        ("a.csv:2", "Two", 1.25, ("south", "")),
        ("b.parquet:1", "Three", 2.5, ("", "May")),
    ]


def test_errors_name_the_file(tmp_path):
    paths = [write_text(tmp_path / "a.csv", "text,w\nOne,1\n"), tmp_path / "b.csv"]
    for content, message in [
        (None, "b.csv: there is no such corpus"),
        ("text,v\nTwo,1\n", "b.csv: has no column 'w'"),
        ("W,text\n1,Two\n-1,Three\n", "b.csv, row 3, column 'W': the weight"),
    ]:
        if content:
            write_text(paths[1], content)
        with pytest.raises(InputError, match=message):
            rows_of(paths, weight="w")


def test_a_new_file_moves_no_id(tmp_path):
    write_text(tmp_path / "2024" / "x.csv", "text\nOne\nTwo\n")
    before = [row[:3] for row in rows_of(tmp_path / "**" / "*.csv")]
    write_text(tmp_path / "2023" / "x.csv", "text\nZero\n")
    after = [row[:3] for row in rows_of(tmp_path / "**" / "*.csv")]
    assert after[1:] == before
    assert [row[1] for row in after] == ["2023/x.csv:1", "2024/x.csv:1", "2024/x.csv:2"]


def test_ids_and_rows_that_two_files_share(tmp_path, caplog):
    write_text(tmp_path / "a.csv", "id,text\n1,One\n2,Two\n")
    write_text(tmp_path / "b.csv", "id,text\n1,Other\n2,Two\n3,Three\n")
    ids = [row.source_id for row in rows_of(tmp_path / "*.csv")]
    assert ids == ["1", "2", "b.csv:1", "2", "3"]
    assert "b.csv: an earlier file uses 1 of its ids" in caplog.text
    assert "b.csv: repeats 1 row" in caplog.text


def test_a_filter_may_leave_nothing_of_one_file(tmp_path):
    write_text(tmp_path / "a.csv", "topic,text\ncats,One\n")
    write_text(tmp_path / "b.csv", "text,topic\nTwo,dogs\n")
    assert [row.text for row in rows_of(tmp_path / "*", where={"topic": "dogs"})] == ["Two"]


def test_a_pattern_leaves_out_studies_and_locks(tmp_path):
    project = tmp_path / "survey [2024]"
    others = ["~$a.xlsx", ".~lock.a.csv#", "a.csv~", ".git/x.csv", "out/rounds/main/ana.csv"]
    for name in ["a.csv", "new/b.csv", *others, "out/run.json", "out/sample.jsonl"]:
        write_text(project / name, "text\nOne\n")
    config = write_text(project / "study.yaml", 'target: T\ncorpus: "**"\n')
    assert list(corpus_files(load_config(config).corpus)) == ["a.csv", "new/b.csv"]
    with pytest.raises(InputError, match="own files"):
        corpus_files(CorpusSettings(path=project / "out" / "*"))
    with pytest.raises(InputError, match="matches no file"):
        corpus_files(CorpusSettings(path=project / "*.xlsx"))


def test_one_file_keeps_its_path_and_hash(tmp_path):
    path = write_text(tmp_path / "a[1].csv", "text\nOne\n")
    config = write_text(tmp_path / "study.yaml", 'target: T\ncorpus: "a[1].csv"\n')
    assert load_config(config).corpus.path == path
    assert corpus_digest(load_config(config).corpus) == file_hash(path)
    write_text(config, "target: T\ncorpus: [a.csv, b.csv]\n")
    assert load_config(config).corpus.path == (tmp_path / "a.csv", tmp_path / "b.csv")
    with pytest.raises(InputError, match=r"line 3: `corpus\.path` must be a file's path"):
        load_config(write_text(config, "target: T\ncorpus:\n  path: []\n"))
