from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from discovery.errors import InputError
from discovery.files.tables import TableOptions, fast_csv, grid, open_table

SOUND = [b"a", b"", b" ", "é".encode(), b'"a,b"', b'"a\nb"', b'"a\r\nb"', b'"a""b"', b'""']
FAULTY = [b'"a', b'a"b', b'"a"b', b"a,b", b"\xe9", b"\x00", b"\r", b"\xef\xbb\xbfa"]
cell = st.sampled_from(SOUND * 12 + FAULTY)
row = st.tuples(cell, cell).map(b",".join) | st.just(b"")


def outcome(read):
    try:
        return [
            (int(number), *map(str, cells))
            for batch in read(["text", "id"])
            for number, *cells in zip(batch.numbers, *batch.columns, strict=True)
        ]
    except InputError as error:
        return str(error)


@settings(max_examples=400)
@given(st.lists(row, max_size=14), st.sampled_from([b"\n", b"\r\n"]), st.booleans(), st.booleans())
def test_it_gives_the_rows_or_the_error_of_the_careful_reader(
    tmp_path_factory, rows, line_end, closed, quotes
):
    path = tmp_path_factory.getbasetemp() / "fast.csv"
    path.write_bytes(line_end.join([b"Title", b"id,text", *rows]) + line_end * closed)
    options = TableOptions(delimiter=",", header_row=2, encoding="utf-8", quotes=quotes)
    # Tiny blocks and batches, so that short files cross their borders.
    with (
        patch.object(fast_csv, "BLOCK", 24),
        patch.object(grid, "BATCH", 1),
        patch("discovery.files.tables.delimited.HEAD", 2),
    ):
        source = open_table(path, options)
        assert outcome(source.arrow_batches) == outcome(source.batches)


def test_a_clean_file_never_needs_the_careful_reader(tmp_path):
    path = tmp_path / "clean.csv"
    path.write_bytes(b"\xef\xbb\xbfid,text\r\n" + b'1,"a, ""b""\r\nc"\r\n' * 100_000)
    source = open_table(path)
    with patch.object(source, "_rows", side_effect=AssertionError):
        assert sum(len(batch.numbers) for batch in source.arrow_batches(["text"])) == 100_000
