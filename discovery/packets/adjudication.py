"""The adjudicator's packet: the disputed questions, with every annotator's answers."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from discovery.agreement.terms import likeness
from discovery.answers.counting import CountedAnswers
from discovery.answers.rounds import (
    ADJUDICATION,
    ASSIGNMENTS,
    Assignment,
    pass_of,
    read_assignments,
)
from discovery.corpus.texts import Text
from discovery.files.stored import append_jsonl, fingerprint
from discovery.names import file_safe
from discovery.packets.allocation import QuestionsByItem
from discovery.packets.file_names import free_name, names_in_use
from discovery.packets.packet import Opinion, Packet
from discovery.scale import LABEL, NOT_ADDRESSED


def open_disputes(
    answers: CountedAnswers, rulings: pd.DataFrame, *, label_only: bool
) -> QuestionsByItem:
    """Find the questions on which annotators disagree, and that no ruling has settled.

    Args:
        answers: The annotators' answers.
        rulings: The rulings so far.
        label_only: Whether to ignore disagreement on the dimensions.

    Returns:
        The disputed questions of each text, with the most disputed text first. A text's score is
        the share of pairs of annotators who disagree, summed over its disputed questions.
    """
    book, frame = answers.codebook, answers.frame
    size = len(book.scale.on_scale)
    # How far any two answers agree. N/A and those off the scale agree only with themselves.
    alike = np.eye(len(book.categories) + 1)
    alike[:size, :size] = likeness(size, book.ordered)
    asks: QuestionsByItem = defaultdict(list)
    dispute: dict[str, float] = defaultdict(float)
    for question in [LABEL] if label_only else book.questions:
        settled = rulings.loc[rulings["question"] == question, "item"]
        given = frame[(frame["question"] == question) & ~frame["item"].isin(settled)]
        votes = given.groupby(["item", "answer"]).size().unstack(fill_value=0)
        votes = votes[(votes > 0).sum(axis=1) > 1]
        counts = votes.reindex(columns=[*book.categories, NOT_ADDRESSED], fill_value=0).to_numpy()
        n = counts.sum(axis=1)
        # The pairs of annotators who disagree, weighted by how far, over all pairs.
        shares = (counts @ (1 - alike) * counts).sum(axis=1) / (n * (n - 1))
        for item, share in zip(votes.index, shares, strict=True):
            asks[item].append(question)
            dispute[item] += share
    return {item: asks[item] for item in sorted(asks, key=lambda i: (-round(dispute[i], 9), i))}


def adjudication_packet(
    folder: Path,
    judge: str,
    asks: QuestionsByItem,
    answers: CountedAnswers,
    texts: Mapping[str, Text],
) -> Packet:
    """Build the packet for an adjudicator. The same content as before gives the same packet.

    Args:
        folder: The study's adjudication folder.
        judge: The adjudicator's name.
        asks: The questions to rule on, in the order to show them.
        answers: The annotators' answers, which the packet shows.
        texts: The study's texts, by item id.

    Returns:
        The packet, which is not recorded or written yet.
    """
    book, earlier = answers.codebook, read_assignments(folder)
    opinions = _opinions(answers.records[answers.records["item"].isin(asks)])
    packet = "p" + fingerprint(book, ADJUDICATION, judge, asks, opinions)[:10]
    questions = [q for q in book.questions if any(q in asked for asked in asks.values())]
    in_use = names_in_use(folder, (sent.name for sent in earlier))
    sent = next((sent for sent in earlier if sent.packet == packet), None) or Assignment(
        packet=packet,
        annotator=judge,
        round=ADJUDICATION,
        name=free_name(file_safe(judge, "--annotator"), in_use),
        codebook=book.version,
        layers=pass_of(questions),
        questions=tuple(questions),
        items=tuple(asks),
        only={item: tuple(asked) for item, asked in asks.items() if asked != questions},
        kind="ruling",
    )
    return Packet(sent, book, {item: texts[item] for item in asks}, opinions=opinions)


def record_adjudication(folder: Path, sent: Assignment) -> None:
    """Record the packet `sent` in a study's adjudication `folder`, unless it is there already."""
    if sent not in read_assignments(folder):
        append_jsonl(folder / ASSIGNMENTS, [sent])


def _opinions(records: pd.DataFrame) -> dict[str, list[Opinion]]:
    found = defaultdict(list)
    for (item, annotator), theirs in records.groupby(["item", "annotator"]):
        given = dict(zip(theirs["question"], theirs["response"], strict=True))
        note = " / ".join(filter(None, theirs["note"].unique()))
        found[item].append(Opinion(annotator, given, note))
    return dict(found)
