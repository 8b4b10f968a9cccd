"""Small projects on disk, made without a model. Texts are model-written, and answers simulated."""

import random

import openpyxl
import pandas as pd

from discovery import Project
from discovery.files.atomic import write_text
from discovery.store.folder import Folder
from tests.support.packets import opinion
from tests.support.studies import CONSOLIDATION, write_csv

MARKET, TRAM, STADIUM = TARGETS = ["The night market", "A tram line", "The stadium"]
# All three share `noise`, which the stadium words differently. The first two share `trade`.
CONSOLIDATIONS = {
    MARKET: CONSOLIDATION,
    TRAM: CONSOLIDATION.replace("the night market", "the tram line")
    .replace("id: litter", "id: access")
    .replace('"Litter"', '"Access"'),
    STADIUM: CONSOLIDATION.replace("the night market", "the stadium")
    .replace("How loud the evenings become.", "How loud the match days are.")
    .replace("id: trade", "id: jobs")
    .replace('"Local trade"', '"Jobs"')
    .replace("id: litter", "id: streets"),
}


def write_corpus(path, targets=TARGETS, texts=60):
    rows = [
        [f"{target[-3:]}{number}", target, f"Opinion {number} on {target}.", "NS"[number % 2]]
        for number in range(texts)
        for target in targets
    ]
    return write_csv(path, ["id", "target", "text", "ward"], rows)


def sampled_project(where, targets=TARGETS, *, texts=60, settings=""):
    """Write a corpus and `project.yaml` in `where`, and draw each sample. `settings` is YAML."""
    corpus = write_corpus(where / "corpus.csv", targets, texts)
    project = Project.init(corpus, config=where / "project.yaml")
    for study in project.studies.values():
        config = study.path.read_text(encoding="utf-8").replace("size: 60", "size: 12")
        write_text(study.path, config + settings)
    project.run(until="sample")
    for target, study in project.studies.items():
        write_text(study.folder / "consolidation.yaml", CONSOLIDATIONS[target])
    return project


def finalized_project(where, targets=TARGETS, **options):
    project = sampled_project(where, targets, **options)
    project.finalize()
    return project


def owed_answers(project, answer=None):
    """A table of all that is owed, from `answer(target, annotator, item, question)`."""
    answer = answer or (lambda target, *cell: opinion(*cell))
    return pd.DataFrame(
        {"target": target, "item": item, "annotator": debt.annotator}
        | {question: answer(target, debt.annotator, item, question) for question in questions}
        for target, status in project.status().targets.items()
        for debt in status.annotators
        for item, questions in debt.missing.items()
    )


def noisy_tram(target, annotator, item, question):
    """Nearly every text on the tram complains of noise, and few on the other targets do."""
    if question != "noise":
        return opinion(annotator, item, question)
    complains = random.Random(item).random() < (0.9 if target == TRAM else 0.1)
    return "against" if complains else "N/A"


def annotated_project(where, targets=TARGETS, *, size=30, **options):
    project = finalized_project(where, targets, **options)
    project.sheets(["Anneliese", "Bartholomew", "Cyprian"], size=size)
    project.collect(owed_answers(project, noisy_tram), simulated=True)
    return project


def fill_workbook(packet, returned):
    """Fill in every form of a workbook, and return the answers by packet, item and question."""
    book, entered = openpyxl.load_workbook(packet), {}
    for sheet in book.worksheets:
        header, *rows = sheet.iter_rows()
        for row in rows if header[0].value == "packet" else ():
            for name, cell in list(zip(header, row, strict=True))[3:-1]:
                if cell.value is None:
                    key = row[0].value, row[1].value, name.value
                    cell.value = entered[key] = opinion(packet.stem, *key[1:])
    book.save(returned)
    return entered


def stored_answers(project):
    """Every study's stored answers, by packet, item and question."""
    return {
        (record.packet, record.item, record.question): record.response
        for study in project.studies.values()
        for record in Folder(study.folder).records().itertuples()
    }


def files_of(where):
    """The content of every file below `where`, to show that a refused step changed none."""
    return {p: p.read_bytes() for p in where.rglob("*") if p.is_file() and p.name != ".lock"}
