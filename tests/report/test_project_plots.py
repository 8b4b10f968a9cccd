import pypdfium2
import pytest

from tests.support.projects import MARKET, TRAM, annotated_project

pytestmark = pytest.mark.plots


def test_the_plots_across_targets_name_each_inside_the_page(tmp_path):
    project = annotated_project(tmp_path, [MARKET, TRAM], size=15)
    project.estimate()
    for stem in ("report/agreement", "report/loss", "estimates/by-target"):
        svg = (project.folder / f"{stem}.svg").read_text(encoding="utf-8")
        with pypdfium2.PdfDocument(project.folder / f"{stem}.pdf") as pdf:
            visible = pdf[0].get_textpage().get_text_bounded()
        assert all(target in svg and target in visible for target in (MARKET, TRAM))
