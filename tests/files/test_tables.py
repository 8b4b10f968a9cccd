import csv
import gzip
import io
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from discovery.errors import InputError
from discovery.files.tables import TableOptions, is_rounded, read_table, workbook
from discovery.files.tables.source import MAX_CELL
from discovery.files.tables.writer import csv_text

HEADER = ["id", "text", "label"]
ROWS = [
    ["1234567890123456789", 'Café prices, "again"; no thanks', "N/A"],
    ["007", "two\nlines", "None"],
    ["3", "plain words", "No"],
]


def delimited(rows=(HEADER, *ROWS), **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return stream.getvalue()


def read(tmp_path, content, name="t.csv", expect=(), **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, TableOptions(**options), expect=expect)


def cells(table):
    return [table.columns, *(list(row.cells.values()) for row in table)]


def xlsx(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return stream.getvalue()


def parquet(records):
    stream = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), stream)
    return stream.getvalue()


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED_AS = {
    "clean.csv": delimited(),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.csv": delimited().encode("utf-16"),
    "utf16-no-mark.csv": delimited().encode("utf-16-le"),
    "cp1252.csv": delimited().encode("cp1252"),
    "crlf.csv": delimited().replace("\n", "\r\n"),
    "cr.csv": delimited().replace("\n", "\r"),
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "commas.tsv": delimited(),
    "tabs.txt": delimited(delimiter="\t"),
    "all-quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "excel-hint.csv": "sep=;\n" + delimited(delimiter=";"),
    "title.csv": "My survey\n\n" + delimited(),
    "padded-title.csv": "My survey,,\n,,\n" + delimited(),
    "dummy.csv": "Column1,Column2,Column3\n" + delimited(),
    "empty-rows.csv": delimited([HEADER, [], ROWS[0], ["", "", ""], *ROWS[1:], [" "]]),
    "empty-columns.csv": delimited([[*row, "", ""] for row in (HEADER, *ROWS)]),
    "spaced-header.csv": delimited([[" id", "text ", " label "], *ROWS]),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "lines.jsonl": "".join(json.dumps(record) + "\n\n" for record in RECORDS),
    "lines.json": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 3, "rows": RECORDS}),
    "columns.json": json.dumps({name: [r[name] for r in RECORDS] for name in HEADER}),
    "book.xlsx": xlsx(Data=[HEADER, *ROWS]),
    "book-with-title.xlsx": xlsx(Empty=[], Data=[["My survey"], [], HEADER, *ROWS]),
    "really-a-book.csv": xlsx(Data=[HEADER, *ROWS]),
    "table.parquet": parquet(RECORDS),
}


@pytest.mark.parametrize("name", SAVED_AS)
@pytest.mark.parametrize("expect", [(), ("text",)])
def test_every_way_of_saving_gives_the_same_cells(tmp_path, name, expect):
    assert cells(read(tmp_path, SAVED_AS[name], name, expect)) == [HEADER, *ROWS]


texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\x00"))


@given(
    st.lists(st.tuples(texts, texts), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_cells_survive_any_dialect(tmp_path_factory, pairs, delimiter, encoding, line_end):
    rows = [HEADER, *([f"r{i}", *pair] for i, pair in enumerate(pairs))]
    content = delimited(rows, delimiter=delimiter).replace("\n", line_end).encode(encoding)
    assert cells(read(tmp_path_factory.mktemp("t"), content, expect=HEADER)) == rows


@pytest.mark.parametrize(
    "tweets", [['"Quoted" and more', "plain"], ['"never closed', "plain", 'ends with one"']]
)
def test_quotes_in_an_unquoted_file_are_part_of_the_text(tmp_path, tweets):
    content = "ID\tTweet\tStance\r\n" + "".join(f"1\t{tweet}\tNONE\r\n" for tweet in tweets)
    assert read(tmp_path, content, "train.txt").cells["Tweet"] == tweets


def test_a_text_file_is_one_text_a_line_even_with_commas(tmp_path):
    lines = ["Well, no", '"Yes", she said', "Fine, then"]
    assert read(tmp_path, "\n\n".join(lines), "t.txt", ["text"]).cells == {"text": lines}


def test_a_single_column_may_hold_unquoted_commas(tmp_path):
    lines = ["fine", "no, thanks", "well, yes", "so, so"]
    assert read(tmp_path, "\n".join(["text", *lines]), expect=["text"]).cells == {"text": lines}


def test_a_known_name_in_the_data_is_not_the_header(tmp_path):
    table = read(
        tmp_path, "words,kind\na b,comment\nc d,comment\ne f,comment\n", expect=["comment"]
    )
    assert (table.columns, len(table)) == (["words", "kind"], 3)


@pytest.mark.parametrize("name", ["t.jsonl", "t.parquet"])
def test_nested_fields_and_long_numbers(tmp_path, name):
    record = {"id": 1234567890123456789, "data": {"text": "hello", "by": None}}
    content = json.dumps(record) if name == "t.jsonl" else parquet([record])
    assert cells(read(tmp_path, content, name)) == [
        ["id", "data.text", "data.by"],
        ["1234567890123456789", "hello", ""],
    ]


def test_a_workbook_shows_that_it_rounded_a_long_number(tmp_path):
    table = read(tmp_path, xlsx(S=[["id"], [12], [1234567890123456789]]), "t.xlsx")
    assert [is_rounded(cell) for cell in table.cells["id"]] == [False, True]
    assert table.place(3, "id").endswith("sheet 'S', cell A3 (id)")


def test_the_sheet_with_the_expected_columns_is_read(tmp_path):
    content = xlsx(Notes=[["About"], ["Read me"]], Data=[HEADER, *ROWS])
    assert read(tmp_path, content, "t.xlsx", ["text"]).columns == HEADER


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "id,text\n1,a\n2,b,c\n3,d\n", "row 3: has 3 cells"),
        ("t.csv", "id,text\n1,a\n2\n3,d\n", "row 3: has 1 cell,"),
        ("t.csv", 'id,text\n1,a\n2,"open\n3,d\n', "row 3: a cell opens with a quote"),
        ("t.csv", "id,text\n1,It’s\n2,Life’".encode()[:-1], "row 3, column 'text': holds broken"),
        ("t.csv", "id,text\n1," + "x" * (MAX_CELL + 1), "row 2: a cell is over the limit"),
        ("t.csv", "a,b;c\n1,2;3\n", "set `delimiter`"),
        ("t.csv", "text,text\na,b\n", "two columns are called 'text'"),
        ("t.csv", "", "is empty"),
        ("t.csv.gz", gzip.compress(delimited().encode(), mtime=0)[:-9], "damaged or cut short"),
        ("t.jsonl", '{"text": "a"}\n{"text": "\\ud83d"}', "line 2, column 'text': holds broken"),
        ("t.jsonl", '{"text": "a"}\n{"text": ', "line 2: is not valid JSON"),
        ("t.json", "[" * 100_000, "nested too deeply"),
        ("t.json", "[[1, 2]]", "record 1: is not an object"),
        ("t.xlsx", b"PK\x03\x04 no more", "cannot be opened as a workbook"),
        ("t.parquet", b"PAR1 no more", "cannot be read as Parquet"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name, ["text"])


def test_broken_characters_are_replaced_on_request(tmp_path):
    table = read(tmp_path, '{"text": "a\\ud83d"}', "t.jsonl", replace_broken=True)
    assert table.cells["text"] == ["a\ufffd"]


def test_a_workbook_that_unpacks_too_large_is_refused(tmp_path, monkeypatch):
    content = xlsx(S=[HEADER, *ROWS])
    size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    monkeypatch.setattr(workbook, "MAX_UNPACKED", size - 1)
    with pytest.raises(InputError, match="Save the sheet as CSV"):
        read(tmp_path, content, "t.xlsx")


def test_written_csv_holds_no_formula():
    written = csv_text(["=a"], [["@b"], ["-1"], ["-1+2"], [-0.5]])
    assert written.split() == ["'=a", "'@b", "-1", "'-1+2", "-0.5"]


@pytest.mark.parametrize(
    ("name", "rows"),
    {
        "semeval2016/trainingdata-all-annotations.txt": 2814,
        "semeval2016/testdata-taskA-all-annotations.txt": 1249,
        "pstance/biden.csv": 745,
        "covid19-stance/fauci.csv": 200,
        "covid19-stance/school_closures.csv": 200,
        "polis/austria-energy.de.csv": 1039,
        "polis/canadian-electoral-reform.csv": 174,
        "aspects/argkp/arguments_dev.csv": 932,
        "gwsd/GWSD.tsv": 2300,
        "appropriateness/appropriateness_corpus_annotator6.csv": 2191,
        "paper-tables/annotations.csv": 900,
    }.items(),
)
def test_public_files_read_whole(shared, name, rows):
    assert len(read_table(shared / name)) == rows
