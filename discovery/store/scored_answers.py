"""People's answers as `score`, `evaluate`, `adjudicate` and `export` all read them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

import pandas as pd

from discovery.agreement.checks import Caveat
from discovery.agreement.disputes import Particulars
from discovery.agreement.target import TargetAgreement, score_target
from discovery.answers.annotator_checks import Conduct, review_conduct
from discovery.answers.counting import CountedAnswers
from discovery.answers.report_sentences import (
    codebook_disclosures,
    conduct_facts,
    correction_disclosures,
    exclusion_disclosure,
    method_facts,
    ruling_disclosures,
    why_nothing_counts,
)
from discovery.answers.rounds import ADJUDICATOR, MAIN_ROUND, is_pilot
from discovery.answers.store import unknown_text_error
from discovery.codebook.model import Codebook
from discovery.errors import InputError, counted, listing
from discovery.files.stored import fingerprint
from discovery.names import as_list
from discovery.predictions.systems import KeptSystem, System, annotator_systems
from discovery.progress import log, working
from discovery.scale import LABEL
from discovery.store.snapshot import Snapshot

_ACCENT = "[\u0300-\u036f]"
# Latin, Greek and Cyrillic. In other scripts a name may touch the next word.
_SPACED_LETTER = "[A-Za-z\u00c0-\u052f]"


@dataclass(frozen=True)
class ScoredAnswers:
    """The answers that count, with all that a reader is told about them.

    Attributes:
        snapshot: The study that they were read from.
        answers: People's independent answers.
        rulings: The latest rulings on the texts of `answers`.
        conduct: How each annotator worked, including the excluded ones.
        results: Where their results go: the study's folder for the headline figures, and a folder
            under `reports/` for named rounds or an earlier codebook.
        named_rounds: The rounds that were asked for, if any.
        scope: Those rounds and that codebook, in words for the report's title.
        facts: Sentences for the methods paragraph.
        disclosures: Sentences that are shown beside the figures.
    """

    snapshot: Snapshot
    answers: CountedAnswers
    rulings: pd.DataFrame
    conduct: list[Conduct]
    results: Path
    named_rounds: list[str]
    scope: str
    facts: list[str]
    disclosures: list[str]

    @property
    def is_headline(self) -> bool:
        """Whether these are the study's main figures: all but pilots, under the newest codebook."""
        return self.results == self.snapshot.folder.path

    @property
    def is_pilot(self) -> bool:
        """Whether all the answers are from pilots."""
        return all(is_pilot(name) for name in self.answers.rounds)

    @property
    def labelled_items(self) -> set[str]:
        """The texts that have an overall label from a person."""
        frame = self.answers.frame
        return set(frame.loc[frame["question"] == LABEL, "item"])

    @property
    def evaluation(self) -> Path:
        """The file that holds the evaluation of stance models against these answers."""
        return self.results / self.snapshot.folder.evaluation.name

    @property
    def answers_hash(self) -> str:
        """A fingerprint of the answers, their codebook and the rulings."""
        return answers_hash(self.answers, self.rulings)

    def conduct_warnings(self) -> list[Caveat]:
        """Return the warnings on the conduct of the annotators whose answers count."""
        excluded = self.snapshot.excluded
        included = [person for person in self.conduct if person.annotator not in excluded]
        return [flag for person in included for flag in person.flags()]

    def text_details(self) -> Particulars:
        """Return what the report shows beside a disputed text: its source id, notes and skips."""
        records = self.answers.records
        noted = records[records["note"] != ""].drop_duplicates(["item", "annotator", "note"])
        skipped = records.loc[records["outcome"] == "skipped", ["item", "annotator", "question"]]
        return Particulars(
            source_ids={item: text.source_id for item, text in self.snapshot.texts.items()},
            contexts={item: text.context for item, text in self.snapshot.texts.items()},
            notes=noted.groupby(["item", "annotator"])["note"].agg(" ".join).to_dict(),
            skips=set(skipped.itertuples(index=False, name=None)),
        )


@working("Counting the answers")
def read_scored_answers(
    snapshot: Snapshot,
    rounds: Sequence[str] | None = None,
    version: int | None = None,
    *,
    needs_texts: bool = False,
    with_reasons: bool = True,
    with_round_names: bool = True,
) -> ScoredAnswers:
    """Return people's answers that count, with their rulings, facts and disclosures.

    Args:
        snapshot: The study.
        rounds: The rounds to read. By default, all but the pilots.
        version: The codebook version to read them under. By default, the newest.
        needs_texts: Treat an answer on a text that the study lacks as an error, not a warning.
        with_reasons: Whether the disclosures give the reasons for exclusions.
        with_round_names: Whether the facts name the rounds, or number them.

    Raises:
        InputError: If no answer counts.
    """
    folder, book, rounds = snapshot.folder, snapshot.codebook(version), as_list(rounds)
    records, texts = snapshot.records, snapshot.texts
    if error := unknown_text_error(folder.annotations, records, texts.keys()):
        if needs_texts:
            raise InputError(error)
        log.warning("%s", error)
    answers = snapshot.answers(rounds, version)
    if answers.frame.empty:
        raise InputError(f"{folder.path}: {why_nothing_counts(answers)}")

    named_rounds = list(answers.rounds) if rounds else []
    earlier_version = None if book == snapshot.codebook() else book.version
    scope = []
    if named_rounds and named_rounds != ["pilot"]:  # the report's title already says "pilot"
        scope.append(f"round {', '.join(named_rounds)}")
    if earlier_version:
        scope.append(f"codebook version {earlier_version}")
    rulings = snapshot.rulings_on(answers)
    in_rounds = records[records["round"].isin(answers.rounds)]
    conduct = review_conduct(in_rounds, snapshot.packets, texts)
    return ScoredAnswers(
        snapshot=snapshot,
        answers=answers,
        rulings=rulings,
        conduct=conduct,
        results=folder.results(named_rounds, earlier_version),
        named_rounds=named_rounds,
        scope="; ".join(scope),
        facts=[
            *answer_facts(answers, with_round_names=with_round_names),
            *conduct_facts(conduct, snapshot.excluded),
        ],
        disclosures=[
            *codebook_disclosures(answers, snapshot.codebooks),
            *_design_disclosures(snapshot, answers, with_round_names=with_round_names),
            *change_disclosures(snapshot, answers, with_reasons=with_reasons),
            *ruling_disclosures(rulings, simulated=snapshot.has_simulated_rulings),
        ],
    )


def answer_facts(answers: CountedAnswers, *, with_round_names: bool) -> list[str]:
    """Return sentences on how `answers` were given and counted, with rounds named or numbered."""
    rounds = tuple(
        name if with_round_names or name == MAIN_ROUND else f"round {number}"
        for number, name in enumerate(answers.rounds, 1)
    )
    return list(method_facts(replace(answers, rounds=rounds)))


def change_disclosures(
    snapshot: Snapshot, answers: CountedAnswers, *, with_reasons: bool = True
) -> list[str]:
    """Return sentences on what exclusions and corrections did to the figures of `answers`."""
    sentences = []
    if unexcluded := snapshot.unexcluded(answers):
        mask = masking_names(snapshot)
        reasons = {
            name: mask(reason) if with_reasons else "for reasons that are not published"
            for name, reason in snapshot.excluded.items()
        }
        sentences.append(exclusion_disclosure(answers, unexcluded, reasons))
    if first := snapshot.uncorrected(answers):
        sentences += correction_disclosures(answers, first)
    return sentences


def _design_disclosures(
    snapshot: Snapshot, answers: CountedAnswers, *, with_round_names: bool
) -> list[str]:
    """Return a sentence on the rounds of `answers` whose texts had unequal chances, if any."""
    rounds = [snapshot.rounds[name] for name in answers.rounds if name in snapshot.rounds]
    designs = dict.fromkeys(each.design for each in rounds if each.design)
    if not designs:
        return []
    sentence = (
        f"These figures include texts that were drawn with unequal chances ({'; '.join(designs)}) "
        "and are not weighted back, so they are of those texts and not of the corpus."
    )
    if others := [each.name for each in rounds if not each.design]:
        flag = f"--round {','.join(others)}" if with_round_names else "--round"
        sentence += f" `{flag}` scores the other rounds alone."
    return [sentence]


def annotator_names(snapshot: Snapshot) -> set[str]:
    """Return the name of every person who has answered, ruled or been sent a packet."""
    records = snapshot.records
    names = set(records.loc[records["kind"] != "model", "annotator"])
    names.update(packet.annotator for packet in snapshot.packets.values() if not packet.crowd)
    return names.union(*map(annotator_names, snapshot.published_with)) - {ADJUDICATOR, ""}


def masking_names(snapshot: Snapshot) -> Callable[[str], str]:
    """Return a function that masks annotators' names and their words, with accents or none."""
    names = {re.sub(_ACCENT, "", normalize("NFD", name)) for name in annotator_names(snapshot)}
    parts = names | {part for name in names for part in re.findall(r"[^\W\d_]{2,}", name)}
    choices = "|".join(
        "".join(f"{re.escape(letter)}{_ACCENT}*" for letter in part)
        for part in sorted(parts, key=len, reverse=True)
    )
    pattern = re.compile(f"(?<!{_SPACED_LETTER})(?:{choices})(?!{_SPACED_LETTER})", re.IGNORECASE)
    return lambda text: (
        normalize("NFC", pattern.sub("[name]", normalize("NFD", text))) if parts else text
    )


def scored_systems(
    scored: ScoredAnswers, new: Sequence[KeptSystem], earlier: Sequence[KeptSystem]
) -> list[System]:
    """Return the systems that can be scored, and warn of the texts that each does not predict.

    Args:
        scored: The answers that the systems are scored against.
        new: The systems that were just read. They come first, followed by the model annotators.
        earlier: The systems that the study had kept. They come last.
    """
    book, labelled = scored.answers.codebook, scored.labelled_items
    annotators = annotator_systems(scored.snapshot.model_answers(book.version), book)
    systems = _usable_systems(new, scored)
    systems += [system for system in annotators if system.labelled & labelled]
    systems += _usable_systems(earlier, scored)
    for system in systems:
        if missing := sorted(labelled - system.labelled):
            log.warning(
                "%s is scored without the %s that it does not predict: %s.",
                system.name,
                counted(len(missing), "text"),
                listing(missing),
            )
    return systems


def _usable_systems(kept: Sequence[KeptSystem], scored: ScoredAnswers) -> list[System]:
    usable, labelled = [], scored.labelled_items
    for stored in kept:
        system = stored.under(scored.answers.codebook)
        if system and system.labelled & labelled:
            usable.append(system)
        else:
            cause = "predicts none of these texts" if system else "is from another overall question"
            log.warning("%s %s, so is not scored here. Name its file again.", stored.name, cause)
    return usable


def answers_hash(answers: CountedAnswers, rulings: pd.DataFrame) -> str:
    """Return a fingerprint of `answers`, their codebook, and the `rulings` on their texts."""
    rows = answers.frame.to_numpy().tolist()
    return fingerprint(rows, answers.codebook, *rulings.to_numpy().tolist())


def score_answers(answers: pd.DataFrame, book: Codebook, **options: Any) -> TargetAgreement:
    """Return the agreement of `answers` under `book`. The `options` go to `score_target`."""
    return score_target(
        answers,
        target=book.target,
        categories=book.categories,
        dimensions={dimension.id: dimension.name for dimension in book.dimensions},
        scale=book.level,
        off_scale=book.scale.off_scale,
        poles=book.sides,
        **options,
    )
