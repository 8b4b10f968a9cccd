"""What `score`, `evaluate` and `export` rest on: the answers that count, and what to disclose."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from discovery.answers.conduct import Conduct, review_conduct
from discovery.answers.corrections import corrections, exclusions
from discovery.answers.counting import CountedAnswers, count_answers, standing_rulings
from discovery.answers.disclosures import (
    conduct_facts,
    disclosures,
    method_facts,
    ruling_disclosures,
    why_nothing_counts,
)
from discovery.answers.revisions import History
from discovery.answers.rounds import is_pilot, read_rounds
from discovery.answers.store import unknown_text
from discovery.config import Config
from discovery.errors import InputError
from discovery.files.stored import fingerprint
from discovery.progress import log, working
from discovery.report.agreement import Edition
from discovery.report.origins import origin_facts
from discovery.store.folder import Folder
from discovery.study.base import excluded, listed
from discovery.study.proposals import read_proposals


@dataclass(frozen=True)
class ScoredAnswers:
    answers: CountedAnswers
    rulings: pd.DataFrame
    """Those on the texts of `answers`."""
    conduct: list[Conduct]
    """Of everyone, the excluded too."""
    excluded: dict[str, str]
    results: Path
    """The study's folder for the headline figures; below it for a pilot's or an old version's."""
    edition: Edition
    state: str
    """`Folder.answers_state` when the answers were read."""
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
    config: Config,
    folder: Folder,
    rounds: Sequence[str] | None,
    version: int | None,
    *,
    needs_texts: bool = False,
) -> ScoredAnswers:
    """People's answers in `rounds` (all but the pilots) under a codebook `version` (the newest)."""
    state, versions = folder.answers_state(config.annotation.exclude), folder.codebooks()
    history = History(versions, folder.codebook_version(version))
    sent, records = read_rounds(folder.rounds), folder.records()
    texts, left_out = folder.texts(), excluded(config, records, sent)
    if fault := unknown_text(folder.annotations, records, texts.keys()):
        if needs_texts:
            raise InputError(fault)
        log.warning("%s", fault)
    answers = count_answers(records, sent, history, rounds=listed(rounds), exclude=left_out)
    if answers.frame.empty:
        raise InputError(f"{folder.path}: {why_nothing_counts(answers)}")
    name = [*(answers.rounds if rounds else ())]
    scope = [f"round {', '.join(name)}"] if name not in ([], ["pilot"]) else []
    if history.under != versions[-1]:
        name.append(f"v{history.under.version}")
        scope.append(f"codebook version {history.under.version}")
    rulings = standing_rulings(records, history)
    rulings = rulings[rulings["item"].isin(answers.frame["item"])]
    packets = {a.packet: a for round_ in sent.values() for a in round_.assignments}
    conduct = review_conduct(records[records["round"].isin(answers.rounds)], packets, texts)
    return ScoredAnswers(
        answers,
        rulings,
        conduct,
        left_out,
        folder.path / "reports" / "-".join(name) if name else folder.path,
        Edition(all(map(is_pilot, answers.rounds)), "; ".join(scope), answers.simulated),
        state,
        [
            *origin_facts(history.under, read_proposals(folder)),
            *method_facts(answers),
            *conduct_facts(conduct, left_out),
        ],
        [
            *disclosures(answers, versions),
            *exclusions(answers, records, history, left_out),
            *corrections(answers, records, history, left_out),
            *ruling_disclosures(
                rulings, simulated=bool(records.loc[records["kind"] == "ruling", "simulated"].any())
            ),
        ],
    )
