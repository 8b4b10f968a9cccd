"""What `score`, `evaluate` and `export` rest on: the answers that count, and what to disclose."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from discovery.answers.conduct import Conduct, review_conduct
from discovery.answers.corrections import corrections, exclusions
from discovery.answers.counting import CountedAnswers
from discovery.answers.disclosures import (
    conduct_facts,
    disclosures,
    method_facts,
    ruling_disclosures,
    why_nothing_counts,
)
from discovery.answers.store import unknown_text
from discovery.errors import InputError
from discovery.files.stored import fingerprint
from discovery.progress import log, working
from discovery.store.snapshot import Snapshot


@dataclass(frozen=True)
class ScoredAnswers:
    snapshot: Snapshot
    answers: CountedAnswers
    rulings: pd.DataFrame
    """Those on the texts of `answers`."""
    conduct: list[Conduct]
    """Of everyone, the excluded too."""
    excluded: dict[str, str]
    results: Path
    """The study's folder for the headline figures; below it for a pilot's or an old version's."""
    scope: str
    facts: list[str]
    disclosures: list[str]

    @property
    def evaluation(self) -> Path:
        return self.results / "evaluation.json"

    @property
    def answers_hash(self) -> str:
        answers, rulings = (
            table.to_numpy().tolist() for table in (self.answers.frame, self.rulings)
        )
        return fingerprint(answers, self.answers.codebook, *rulings)


@working("Counting the answers")
def read_scored_answers(
    snapshot: Snapshot,
    rounds: Sequence[str] | None,
    version: int | None,
    *,
    needs_texts: bool = False,
) -> ScoredAnswers:
    """People's answers in `rounds` (all but the pilots) under a codebook `version` (the newest)."""
    folder, versions, history = snapshot.folder, snapshot.codebooks, snapshot.history(version)
    records, texts, left_out = snapshot.records, snapshot.texts, snapshot.excluded
    if fault := unknown_text(folder.annotations, records, texts.keys()):
        if needs_texts:
            raise InputError(fault)
        log.warning("%s", fault)
    answers = snapshot.answers(rounds, version)
    if answers.frame.empty:
        raise InputError(f"{folder.path}: {why_nothing_counts(answers)}")
    name = [*(answers.rounds if rounds else ())]
    scope = [f"round {', '.join(name)}"] if name not in ([], ["pilot"]) else []
    if history.under != versions[-1]:
        name.append(f"v{history.under.version}")
        scope.append(f"codebook version {history.under.version}")
    rulings = snapshot.rulings(version)
    rulings = rulings[rulings["item"].isin(answers.frame["item"])]
    conduct = review_conduct(
        records[records["round"].isin(answers.rounds)], snapshot.packets, texts
    )
    return ScoredAnswers(
        snapshot,
        answers,
        rulings,
        conduct,
        left_out,
        folder.path / "reports" / "-".join(name) if name else folder.path,
        "; ".join(scope),
        [
            *method_facts(answers),
            *conduct_facts(conduct, left_out),
        ],
        [
            *disclosures(answers, versions),
            *exclusions(answers, records, history, left_out),
            *corrections(answers, records, history, left_out),
            *ruling_disclosures(rulings, simulated=snapshot.has_simulated_rulings),
        ],
    )
