"""Drawing the texts of a new round, with a record of the chance that every text had."""

from dataclasses import replace

import numpy as np
import pandas as pd

from discovery.agreement.terms import Flags, Floats
from discovery.answers.draws import combined
from discovery.answers.rounds import DrawRecord, Round, is_pilot
from discovery.corpus.columns import open_corpus
from discovery.corpus.rows import find_texts
from discovery.corpus.sample import draw_sample
from discovery.corpus.table import read_table
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted
from discovery.estimation import guided
from discovery.files.stored import fingerprint
from discovery.progress import log
from discovery.store.guidance import Guidance, GuidedChances, guided_chances
from discovery.store.snapshot import Snapshot
from discovery.store.study_draws import study_draws

PILOT_SIZE = 20


def draw_round(snapshot: Snapshot, name: str, size: int | None, guidance: Guidance) -> Round:
    """Draw the texts of a new round. Nothing is written.

    It leaves out the texts of every other round, and the examples of every codebook version, which
    annotators may have seen with their answers.

    Args:
        snapshot: The study.
        name: The round's name.
        size: How many texts to draw. If None, the config decides.
        guidance: What makes some texts likelier than others.

    Returns:
        The round. It has fewer than `size` texts, with a warning, if the corpus runs out.

    Raises:
        InputError: If no text is left.
    """
    config = snapshot.config
    usual = min(PILOT_SIZE, config.sample.size) if is_pilot(name) else config.sample.size
    size = size or config.annotation.size or usual
    taken = {text.item for other in snapshot.rounds.values() for text in other.texts}
    taken |= {item for version in snapshot.codebooks for item in version.example_items}
    unused = [text for text in snapshot.sample if text.item not in taken]
    if config.annotation.reuse_sample and unused and not is_pilot(name) and guidance == Guidance():
        round_ = _from_the_sample(snapshot, name, unused[:size])
    else:
        if config.corpus.weight and not is_pilot(name):
            guidance = replace(guidance, unit=guidance.unit or "row")
        round_ = _Drawing(snapshot, name, guidance, taken).draw(size)
    if len(round_.texts) < size:
        log.warning(
            "Round %r has %s, not %d: every other text is an example or is in another round.",
            name,
            counted(len(round_.texts), "text"),
            size,
        )
    return round_


def _from_the_sample(snapshot: Snapshot, name: str, texts: list[Text]) -> Round:
    """Return a round of the discovery sample's `texts`, which needs no corpus."""
    sampling = snapshot.folder.record().stages.sample
    if not sampling:
        return Round(name, texts)
    chance = len(texts) / sampling.distinct
    return Round(name, texts, probabilities={text.item: chance for text in texts})


class _Drawing:
    """One draw from the corpus as it is now.

    The draw passes no text over for what it says. It may therefore land on one that is `taken`, as
    an example or from a table of chosen texts. That text counts as drawn, but is not sent.

    The discovery sample shaped the dimensions, so it is held back while there are enough other
    texts. It is itself random, so this makes no text likelier than another. That stops being true
    once the corpus has changed, and it is then no longer held back.
    """

    def __init__(self, snapshot: Snapshot, name: str, guidance: Guidance, taken: set[str]) -> None:
        self.snapshot, self.name, self.guidance, self.taken = snapshot, name, guidance, taken
        self.seed = snapshot.config.sample.seed
        corpus = open_corpus(snapshot.corpus)
        column = (
            [corpus.source.require(guidance.stratify, "--stratify")] if guidance.stratify else []
        )
        self.table = table = read_table(corpus, snapshot.corpus, column)
        counted_rounds = [] if is_pilot(name) else [r for r in snapshot.rounds if not is_pilot(r)]
        self.draws = study_draws(snapshot, table, counted_rounds)
        self.undrawn = np.ones(len(table.items), bool)
        for draw in self.draws:
            self.undrawn &= ~draw.drawn
        self.sendable = self.undrawn & ~table.marked(taken)
        self.held = snapshot.sample if self._is_as_sampled() else []

    def draw(self, size: int) -> Round:
        """Return the round, with up to `size` texts."""
        table, snapshot = self.table, self.snapshot
        size = min(size, int(self.sendable.sum()))
        if not size:
            raise InputError(
                f"No text is left for round {self.name!r}: each is in another round or is an "
                "example in the guidelines. Add texts to the corpus, or name an existing round "
                "with --round."
            )
        open_ = self.undrawn & ~table.marked(text.item for text in self.held)
        if (open_ & self.sendable).sum() < size:
            open_ = self.undrawn
        earlier = sum(combined(self.draws, len(open_)).chances, np.zeros(len(open_)))
        chances = guided_chances(
            snapshot, table, self.guidance, earlier, size, open_ & self.sendable
        )
        if chances:
            texts, drawn = self._unequally(chances, open_)
            chance: Floats = chances.chance * open_.sum() / self.undrawn.sum()
        else:
            texts, drawn = self._equally(size)
            chance = np.full(len(drawn), drawn.sum() / self.undrawn.sum())
        items = [text.item for text in texts]
        probabilities = chance[table.items.get_indexer(items)].tolist()
        return Round(
            self.name,
            texts,
            probabilities=dict(zip(items, probabilities, strict=True)),
            draw=DrawRecord(
                number=1
                + max((r.draw.number for r in snapshot.rounds.values() if r.draw), default=0),
                corpus=snapshot.corpus_fingerprint,
                texts=len(drawn),
                seed=self.seed,
                design=chances.design if chances else "",
            ),
            frame=pd.DataFrame({"item": table.items, "chance": chance, "drawn": drawn}).assign(
                rows=np.bincount(table.text)
            ),
        )

    def _is_as_sampled(self) -> bool:
        record = self.snapshot.folder.record()
        if not (record.corpus and record.stages.sample):
            return False
        now = (self.snapshot.corpus_hash, len(self.table.items))
        return now == (record.corpus.sha256, record.stages.sample.distinct)

    def _equally(self, size: int) -> tuple[list[Text], Flags]:
        """Take the first `size` texts of a seeded order that can be sent, and all before them."""
        table, snapshot = self.table, self.snapshot
        records = [round_.draw for round_ in snapshot.rounds.values() if round_.draw]
        # Rounds of one corpus share an order. In a changed one, new texts would fill its start.
        is_one_corpus = len(records) == len(self.draws) and all(
            record.corpus == snapshot.corpus_fingerprint for record in records
        )
        unsent = set(table.items[self.undrawn & ~self.sendable])
        order = draw_sample(
            snapshot.corpus,
            size + len(unsent),
            self.seed,
            purpose="annotation" if is_one_corpus else f"round {self.name}",
            exclude={
                *table.items[~self.undrawn],
                *(self.taken - unsent),
                *(t.item for t in self.held),
            },
        ).texts
        undrawn = set(table.items[self.undrawn & table.marked(text.item for text in self.held)])
        order += [text for text in self.held if text.item in undrawn]
        texts = [text for text in order if text.item not in unsent][:size]
        if reused := sum(text.item in undrawn for text in texts):
            log.warning(
                "The corpus has too few other texts, so round %r takes %s from the discovery "
                "sample.",
                self.name,
                counted(reused, "text"),
            )
        return texts, table.marked(text.item for text in order[: order.index(texts[-1]) + 1])

    def _unequally(self, chances: GuidedChances, open_: Flags) -> tuple[list[Text], Flags]:
        """Draw among the `open_` texts, whatever the order of the corpus's rows."""
        table = self.table
        random = np.random.default_rng(int(fingerprint(self.seed, self.name), 16))
        stratum = np.zeros(len(open_), int)
        for number, own in enumerate(chances.strata, 1):
            stratum[own] = number
        shuffled = random.permutation(table.items.argsort())
        order = shuffled[np.argsort(stratum[shuffled], kind="stable")]
        drawn = np.zeros(len(open_), bool)
        for part in (self.sendable, ~self.sendable):
            drawn[guided.draw(chances.chance, order[(open_ & part)[order]], random.random())] = True
        items = list(table.items[shuffled[(drawn & self.sendable)[shuffled]]])
        found: dict[str, Text] = {}
        for text in find_texts(self.snapshot.corpus, items):
            found.setdefault(text.item, text)
        return [found[item] for item in items], drawn
