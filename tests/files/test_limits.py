import gzip
import zipfile

import pytest
import xlsxwriter

from discovery.errors import InputError
from discovery.files import text
from discovery.files.tables import read_table


def workbook(path, stray, sheet="Data", value="x", style=None):
    with xlsxwriter.Workbook(path) as book:
        sheets = {name: book.add_worksheet(name) for name in ("Data", "Other")}
        sheets["Data"].write_column("A1", ["text", "One", "Two"])
        sheets[sheet].write(stray, value, style and book.add_format(style))
    return path


@pytest.mark.parametrize("cell", ["XFD5000", "Z1048576", "XFD1"])
def test_a_far_cell_is_named_and_blocks_only_its_own_sheet(tmp_path, cell):
    with pytest.raises(InputError, match=r"sheet 'Data': reaches to [A-Z]+\d+, over the limit"):
        read_table(workbook(tmp_path / "t.xlsx", cell), expect=["text"])
    table = read_table(workbook(tmp_path / "t.xlsx", cell, "Other"), expect=["text"])
    assert table.cells == {"text": ["One", "Two"]}
    assert f"sheet 'Other': reaches to {cell}" in table.source.remarks[0]


def test_a_far_cell_that_only_has_a_style_is_none(tmp_path):
    path = workbook(tmp_path / "t.xlsx", "XFD5000", value=None, style={"bold": True})
    assert len(read_table(path)) == 2


def test_a_stray_cell_within_the_limits_is_named(tmp_path):
    with pytest.raises(InputError, match="cell F2000: stands apart"):
        read_table(workbook(tmp_path / "t.xlsx", "F2000"))


def test_a_far_cell_of_an_ods_file(tmp_path):
    content = """<d xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0"><t:table t:name="S">
        <t:table-row t:number-rows-repeated="99999"><t:table-cell/></t:table-row><t:table-row>
        <t:table-cell t:number-columns-repeated="701"/><t:table-cell><p>x</p></t:table-cell>
        </t:table-row></t:table></d>"""
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("content.xml", content)
    with pytest.raises(InputError, match="reaches to ZZ100000"):
        read_table(tmp_path / "t.ods")


def test_a_huge_number_formatted_as_a_duration(tmp_path):
    path = workbook(tmp_path / "t.xlsx", "A4", value=1e10, style={"num_format": "[h]:mm:ss"})
    with pytest.raises(InputError, match="formatted as a date or a duration"):
        read_table(path)


def test_a_gzip_file_that_unpacks_without_end(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a" * 30_000_000))
    for read in (read_table, text.file_hash):
        with pytest.raises(InputError, match="unpacks to over 300 times its size"):
            read(tmp_path / "t.csv.gz")


def test_a_long_line(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE", 100)
    (tmp_path / "t.txt").write_text("one\n" + "x" * 200)
    with pytest.raises(InputError, match="line 2: is over the limit of 100 characters"):
        read_table(tmp_path / "t.txt")


def test_too_many_columns(tmp_path):
    (tmp_path / "t.csv").write_text("\n".join([",".join(map(str, range(10_000)))] * 4))
    with pytest.raises(InputError, match="10,000 columns, over the limit of 5,000"):
        read_table(tmp_path / "t.csv")


def test_a_long_line_in_a_gzip_file_is_not_unpacked_to_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE", 100_000)
    cut_short = gzip.compress(b"text\n" + b"a" * 5_000_000)[:-9]
    (tmp_path / "t.csv.gz").write_bytes(cut_short)
    for read in (read_table, text.file_hash):
        with pytest.raises(InputError, match="characters for one line"):
            read(tmp_path / "t.csv.gz")
