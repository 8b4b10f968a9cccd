"""Small studies on disk, made without a model. All texts here are model-written."""

import csv
from pathlib import Path

from discovery import Study
from discovery.answers.owed import find_debts
from discovery.answers.rounds import read_rounds
from discovery.files.atomic import write_text
from discovery.store.folder import Folder

CONSOLIDATION = """\
format: 1
label:
  favor: "The author wants the night market."
  against: "The author does not want the night market."
dimensions:
  - id: noise
    decision: keep
    name: "Noise"
    definition: "How loud the evenings become."
    favor: "The noise is bearable."
    against: "The noise is too much."
  - id: trade
    decision: keep
    name: "Local trade"
    definition: "What happens to nearby shops."
    favor: "Shops gain."
    against: "Shops lose."
  - id: litter
    decision: keep
    name: "Litter"
    definition: "The state of the streets next morning."
    favor: "The streets stay clean."
    against: "The streets get dirty."
"""


def write_csv(path, header, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def sampled_study(where, *, texts=None, ids=None, size=12, settings=""):
    """Write a corpus and `study.yaml` in `where`, and draw the sample. `settings` is more YAML."""
    texts = texts or [f"Opinion number {number} on the night market." for number in range(80)]
    ids = ids or [f"p{number}" for number in range(len(texts))]
    write_csv(where / "corpus.csv", ["id", "text"], zip(ids, texts, strict=True))
    path = write_text(
        where / "study.yaml",
        f"target: The night market\ncorpus: corpus.csv\nsample: {{size: {size}}}\noutput: out\n"
        + settings,
    )
    api = Study(path)
    api.run(until="sample")
    return path, api, Folder(api.folder)


def finalized_study(where, *, consolidation=CONSOLIDATION, **options):
    """`sampled_study` with a codebook of noise, trade and litter: (config, `Study`, folder)."""
    path, api, folder = sampled_study(where, **options)
    write_text(folder.consolidation, consolidation)
    api.finalize()
    return path, api, folder


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    write_text(path, text.replace(old, new, 1))


def debts_of(folder):
    return find_debts(folder.records(), read_rounds(folder.rounds), folder.codebooks())
