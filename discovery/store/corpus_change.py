"""What a new batch of texts, or another change of the corpus, has left to be done."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from discovery.answers.rounds import Round, is_pilot, read_frame
from discovery.corpus.cleaning import Account
from discovery.corpus.columns import open_corpus
from discovery.corpus.rows import read_rows
from discovery.errors import InputError, counted
from discovery.store.results import corpus_has_changed, read_estimates
from discovery.store.snapshot import Snapshot

_NEGLIGIBLE = 0.005  # of the texts: `estimate` widens its intervals by that, and needs no round


@dataclass(frozen=True)
class CorpusChange:
    """How a study's corpus differs from the one that its results or rounds are from.

    Attributes:
        description: That difference, in a few words.
        unreached: The number of texts that had no chance in any round, if they call for another.
    """

    description: str
    unreached: int = 0


_found: WeakKeyDictionary[Snapshot, CorpusChange | None] = WeakKeyDictionary()


def find_corpus_change(snapshot: Snapshot) -> CorpusChange | None:
    """Return how the corpus has changed, or None if the study has caught up with it.

    The corpus is read only if it has changed, and once for each snapshot.
    """
    if snapshot not in _found:
        _found[snapshot] = _find_change(snapshot)
    return _found[snapshot]


def _find_change(snapshot: Snapshot) -> CorpusChange | None:
    folder = snapshot.folder
    sampled, manifest = folder.record().stages.sample, folder.labels.manifest()
    if not sampled or snapshot.corpus_hash is None:
        return None
    rounds = [
        round_
        for name, round_ in snapshot.rounds.items()
        if not is_pilot(name) and (round_.assignments or snapshot.has_answers([name]))
    ]
    is_reached = any(round_.corpus == snapshot.corpus_fingerprint for round_ in rounds)
    has_estimates = folder.estimates.exists()
    are_estimates_old = has_estimates and corpus_has_changed(snapshot, folder.estimates)
    is_behind = are_estimates_old if has_estimates else not is_reached
    rows_before, since = None, "the estimates were made" if are_estimates_old else ""
    if manifest and corpus_has_changed(snapshot, folder.labels.path):
        rows_before, since = manifest.rows, "it was labelled"
    elif not manifest and is_behind and corpus_has_changed(snapshot, folder.sample):
        rows_before, since = sampled.distinct + sampled.duplicates, "the sample was drawn"
    if not since and (is_reached or not any(round_.corpus for round_ in rounds)):
        return None

    settings = snapshot.corpus_settings
    try:
        items = [row.item for row in read_rows(open_corpus(settings), settings, Account())]
    except InputError as error:
        return CorpusChange(f"has changed, and cannot be read: {error}")
    texts = set(items)
    unreached = 0 if is_reached else _count_unreached(snapshot, rounds, texts, sampled.distinct)
    if unreached < _NEGLIGIBLE * len(texts):
        unreached = 0
    parts = []
    if rows_before is not None and len(items) > rows_before:
        parts.append(f"{counted(len(items) - rows_before, 'new row')} since {since}")
    elif since:
        parts.append(f"has changed since {since}")
    if unreached:
        parts.append(f"no round for people reaches {counted(unreached, 'new text')}")
    return CorpusChange("; ".join(parts), unreached) if parts else None


def _count_unreached(snapshot: Snapshot, rounds: list[Round], items: set[str], sampled: int) -> int:
    """Count the `items` that none of `rounds` could draw. `sampled` is the corpus's first size."""
    if drawn := [round_ for round_ in rounds if round_.corpus]:
        frames = (read_frame(snapshot.folder.rounds / round_.name).index for round_ in drawn)
        return len(items.difference(*frames))
    # Earlier releases did not record what a round was drawn from.
    stored = read_estimates(snapshot.folder.estimates)
    return max(0, len(items) - (stored.whole.texts if stored else sampled)) if rounds else 0
