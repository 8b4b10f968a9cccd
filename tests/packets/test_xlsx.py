import csv
import html
import shutil
import subprocess
import zipfile

import openpyxl
import pytest

from discovery.errors import InputError
from discovery.files.tables import read_table
from tests.support.packets import (
    AWKWARD_ANSWERS,
    AWKWARD_TEXTS,
    LONG_IDS,
    QUESTIONS,
    awkward_study,
    fill,
    opinion,
    stored,
)
from tests.support.studies import finalized_study


@pytest.fixture
def study(tmp_path):
    path, api, folder = awkward_study(tmp_path)
    return path, folder, api.sheets(["ana"])[0]


@pytest.fixture(scope="module")
def libreoffice(tmp_path_factory):
    """Have LibreOffice open files and save them in `folder`."""
    if not (program := shutil.which("soffice")):
        pytest.skip("LibreOffice (soffice) is not on the PATH")
    profile = f"-env:UserInstallation={tmp_path_factory.mktemp('libreoffice').as_uri()}"

    def save_as(kind, folder, *paths):
        command = [program, profile, "--headless", "--convert-to", kind, "--outdir", folder, *paths]
        subprocess.run(command, check=True, capture_output=True, timeout=180)
        return [folder / f"{path.stem}.{kind.partition(':')[0]}" for path in paths]

    return save_as


def test_the_form_is_blank_and_has_its_aids(study):
    _, _, packet = study
    book = openpyxl.load_workbook(packet)
    form = book.worksheets[0]
    header, *rows = form.iter_rows()
    assert [cell.value for cell in header] == ["packet", "item", "text", *QUESTIONS, "note"]
    assert len({row[0].value for row in rows}) == 1
    assert {cell.value for row in rows for cell in row[3:]} == {None}
    assert all(row[2].alignment.wrap_text and row[2].data_type == "s" for row in rows)
    assert form.freeze_panes == "D2"
    offered = {
        str(rule.sqref): [cell.value for (cell,) in book["Choices"][rule.formula1.split("!")[1]]]
        for rule in form.data_validations.dataValidation
    }
    assert offered["D2:D10"] == [*AWKWARD_ANSWERS, "skip"]
    assert offered["G2:G10"] == [*AWKWARD_ANSWERS, "N/A", "skip"]
    assert any("How loud the evenings" in row[0] for row in book["Guidelines"].values)
    with zipfile.ZipFile(packet) as parts:
        above_the_header = html.unescape(parts.read("xl/drawings/drawing1.xml").decode())
        assert "=Shops gain $5 & </script> more." in above_the_header
        assert not any(b"<f>" in parts.read(name) for name in parts.namelist())


@pytest.mark.parametrize(
    "kind", ["xlsx", "csv:Text - txt - csv (StarCalc):44,34,76", "ods"], ids=["xlsx", "csv", "ods"]
)
def test_libreoffice_round_trip(study, libreoffice, kind, tmp_path, cli):
    config, folder, packet = study
    filled = tmp_path / "filled.xlsx"
    entered = fill(packet, filled, lambda i, q: opinion("ana", i, q, AWKWARD_ANSWERS))
    untouched, returned = libreoffice(kind, tmp_path / "saved", packet, filled)

    result = cli("collect", config, returned)

    assert (result.code, result.err) == (0, "")
    assert stored(folder, "ana") == entered
    assert {"No", "None", "N/A"} <= set(entered.values())
    table = read_table(untouched, expect=["item"])
    ids = {row.cells["text"]: folder.texts()[row.cells["item"]].source_id for row in table}
    assert ids == dict(zip(AWKWARD_TEXTS, LONG_IDS, strict=True))


def test_libreoffice_semicolons_in_windows_1252(study, libreoffice, tmp_path, cli):
    config, folder, packet = study
    filled = tmp_path / "filled.xlsx"
    entered = fill(packet, filled, lambda i, q: opinion("ana", i, q, AWKWARD_ANSWERS))
    (returned,) = libreoffice("csv:Text - txt - csv (StarCalc):59,34,1", tmp_path / "saved", filled)
    with returned.open(encoding="cp1252", newline="") as file:
        assert next(csv.reader(file, delimiter=";"))[:2] == ["packet", "item"]
    assert cli("collect", config, returned).code == 0
    assert stored(folder, "ana") == entered


def test_a_text_is_never_cut_short(tmp_path):
    _, api, folder = finalized_study(tmp_path, texts=["word " * 7000, "Short."], size=2)
    with pytest.raises(InputError, match="--format html"):
        api.sheets(["ana"])
    assert not folder.rounds.exists()


def test_a_text_taller_than_a_row_is_warned_of(tmp_path, cli):
    path, _, _ = finalized_study(tmp_path, texts=["word " * 700, "Short."], size=2)
    warnings = cli("sheets", path, "--annotators", "ana").err
    assert "not tall enough to show 1 text in full" in warnings
