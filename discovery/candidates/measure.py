"""Turn proposed dimensions into candidates, with what a researcher needs to judge them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from discovery.candidates.coverage import Cover
from discovery.candidates.ids import DimensionWords, distinct_ids
from discovery.candidates.records import (
    Candidate,
    Discovery,
    IssueOutcome,
    Mention,
    Saturation,
    TextCounts,
)
from discovery.candidates.strategy import (
    DiscoverySettings,
    ExtractedSample,
    IssueKey,
    Proposals,
    ProposedDimension,
)
from discovery.errors import counted

_PHRASES_KEPT = 10
_ENOUGH_TEXTS = 30
_BROAD_COVERAGE = 0.4
_RARE_COVERAGE = 0.08
_RARE_TEXTS = 3
_UNSTEADY_RECURRENCE = 0.5
# A merge is suggested where two candidates' texts have this Jaccard index.
_MERGE_OVERLAP = 0.6

# An issue shows in a part of the sample if it has this many texts there.
_TEXTS_TO_SHOW = 2
_FEWEST_TO_RESAMPLE = 10
_SHARES = (0.4, 0.6, 0.8)
# More texts are unlikely to add much if the smallest part already shows this share of candidates.
_SETTLED = 0.8


def measure(
    settings: DiscoverySettings,
    sample: ExtractedSample,
    proposals: Proposals,
    covers: Sequence[Cover],
    used_ids: Mapping[str, DimensionWords],
) -> Discovery:
    """Return one candidate for each proposed dimension, in the order given.

    Args:
        settings: What the config asks of discovery.
        sample: The texts, with every issue that was extracted from them.
        proposals: What the strategy drafted.
        covers: What the reader found for each proposed dimension.
        used_ids: The ids that the study's codebooks have, each with its meaning there.
    """
    dimensions = proposals.dimensions
    ids = distinct_ids([dimension.draft for dimension in dimensions], used_ids)
    dimensions_per_text = Counter(item for cover in covers for item in cover.items)
    candidates = [
        _candidate(id, dimension, cover, len(sample.texts), dimensions_per_text)
        for id, dimension, cover in zip(ids, dimensions, covers, strict=True)
    ]
    for candidate, dimension, cover in zip(candidates, dimensions, covers, strict=True):
        candidate.notes += _direction_doubt(dimension, cover, sample)
        candidate.notes += _find_neighbour(candidate, candidates)
        candidate.notes += _advice(candidate, cover, len(sample.texts))
    return Discovery(
        target=settings.target,
        texts=_counts(sample.mentions),
        candidates=candidates,
        warnings=[*proposals.warnings, *_run_warnings(sample.mentions, covers)],
        uncovered=[text.item for text in sample.texts if text.item not in dimensions_per_text],
        saturation=_saturation(candidates, len(sample.texts)),
        issues=list(_outcomes(sample, proposals, candidates)),
        has_halves=any(dimension.recurrence is not None for dimension in dimensions),
        beyond=[wording.name for wording in settings.kept],
    )


def _candidate(
    id: str,
    dimension: ProposedDimension,
    cover: Cover,
    sample_size: int,
    dimensions_per_text: Mapping[str, int],
) -> Candidate:
    draft, raised_in = dimension.draft, {issue.item for issue in dimension.issues}
    # The best example raised the issue unprompted, and speaks of little else.
    items = sorted(cover.items, key=lambda item: (item not in raised_in, dimensions_per_text[item]))
    phrases = Counter(issue.phrase for issue in dimension.issues).most_common(_PHRASES_KEPT)
    recurrence = dimension.recurrence
    if recurrence is None and sample_size >= _FEWEST_TO_RESAMPLE:
        recurrence = _chance_to_show(len(items), sample_size, sample_size // 2)
    return Candidate(
        id=id,
        name=draft.name,
        definition=draft.definition,
        favor=draft.favor,
        against=draft.against,
        items=items,
        notes=list(draft.notes),
        coverage=round(len(items) / sample_size, 4),
        recurrence=recurrence,
        phrases=[phrase for phrase, _ in phrases],
        favor_items=[item for item in items if cover.places[item] == "favor"],
        against_items=[item for item in items if cover.places[item] == "against"],
        origin=dimension.origin,
    )


def _chance_to_show(texts: int, sample_size: int, part_size: int) -> float:
    """Return the chance that a random part of the sample has enough of a candidate's `texts`."""
    from scipy.stats import hypergeom

    return round(float(hypergeom.sf(_TEXTS_TO_SHOW - 1, sample_size, texts, part_size)), 3)


def _saturation(candidates: Sequence[Candidate], sample_size: int) -> Saturation | None:
    if not candidates or sample_size < _FEWEST_TO_RESAMPLE:
        return None
    sizes, shares = [round(share * sample_size) for share in _SHARES], []
    for size in sizes:
        chances = [_chance_to_show(len(each.items), sample_size, size) for each in candidates]
        shares.append(round(float(np.mean(chances)), 3))
    return Saturation(texts=sizes, found=shares, settled=shares[0] >= _SETTLED)


def _direction_doubt(
    dimension: ProposedDimension, cover: Cover, sample: ExtractedSample
) -> Iterator[str]:
    """Yield a note if most texts were read onto the side opposite to their extracted issue's."""
    sides = [
        (sample.issues[issue].side, cover.places.get(issue.item)) for issue in dimension.issues
    ]
    comparable = [(one, other) for one, other in sides if one and other in ("favor", "against")]
    opposed = sum(extracted != read for extracted, read in comparable)
    if opposed > 1 and 2 * opposed > len(comparable):
        yield (
            f"Its poles may be swapped: in {opposed} of {len(comparable)} cases, a point that "
            "speaks for the target was read as the against pole, or the other way round."
        )


def _find_neighbour(candidate: Candidate, candidates: Sequence[Candidate]) -> list[str]:
    """Set the candidate that shares most texts with `candidate`, and return any note on it."""

    def overlap(other: Candidate) -> float:
        texts, other_texts = set(candidate.items), set(other.items)
        return len(texts & other_texts) / max(len(texts | other_texts), 1)

    others = [other for other in candidates if other is not candidate and overlap(other)]
    if not others:
        return []
    nearest = max(others, key=overlap)
    candidate.neighbour = nearest.id
    has_enough = len(candidate.items) >= _RARE_TEXTS
    candidate.suggest_merge = has_enough and overlap(nearest) >= _MERGE_OVERLAP
    if candidate.suggest_merge:
        return [f"It has much the same texts as “{nearest.name}”. Consider merging the two."]
    return []


def _advice(candidate: Candidate, cover: Cover, sample_size: int) -> Iterator[str]:
    texts = len(candidate.items)
    if candidate.origin == "target":
        yield "The model proposed it from the target alone, and then found it in the texts."
    if cover.failed:
        yield (
            f"The model failed to read {counted(cover.failed, 'text')} on it, which its counts "
            "leave out. --retry-failed asks again."
        )
    if candidate.coverage > _BROAD_COVERAGE:
        yield (
            f"Broad: {candidate.coverage:.0%} of the texts raise it. Annotators agree best on "
            "concrete dimensions, so consider narrowing it."
        )
    elif cover.failed > sample_size / 2:
        return  # too little was read to call it rare
    elif not texts:
        yield "No sampled text raises it. Nearly all answers would be N/A."
    elif candidate.coverage < _RARE_COVERAGE or texts < _RARE_TEXTS:
        yield (
            f"Rare: raised by only {counted(texts, 'text')}. Most answers would be N/A, which "
            "leaves little to measure agreement on."
        )
    is_unsteady = candidate.recurrence is not None and candidate.recurrence < _UNSTEADY_RECURRENCE
    if is_unsteady and texts > _RARE_TEXTS:
        yield "Unsteady: neither half of the sample yields it. Check that its texts share an issue."


def _run_warnings(mentions: Sequence[Mention], covers: Sequence[Cover]) -> Iterator[str]:
    failed, asked = sum(cover.failed for cover in covers), len(covers) * len(mentions)
    if failed > asked / 2:
        yield (
            f"Reading the texts against the candidates failed {failed:,} times in {asked:,}, so "
            "their counts of texts are too low. Try --retry-failed, or a larger model."
        )
    if (used := sum(bool(mention.issues) for mention in mentions)) < _ENOUGH_TEXTS:
        yield (
            f"Only {counted(used, 'text')} raised an issue, so these candidates are a first "
            "glance. For steadier ones, raise `sample.size`, or bring a larger corpus."
        )
    if cut := sum(mention.cut for mention in mentions):
        yield (
            f"The model read only the start of {counted(cut, 'text')}, cut to fit its context. "
            "Split long texts into paragraphs to have all of them read."
        )


def _outcomes(
    sample: ExtractedSample, proposals: Proposals, candidates: Sequence[Candidate]
) -> Iterator[IssueOutcome]:
    """Yield where each extracted issue went."""
    homes: dict[IssueKey, Candidate] = {}
    for dimension, candidate in zip(proposals.dimensions, candidates, strict=True):
        homes |= dict.fromkeys(dimension.issues, candidate)
    for issue in sample.issues:
        outcome = IssueOutcome(item=issue.item, phrase=issue.phrase)
        if home := homes.get(issue):
            outcome.candidate = home.id
            if issue.item not in home.items:
                outcome.reason = "Read against the wording, this text does not address it."
        else:
            outcome.reason = proposals.left_out.get(issue, "No candidate is near enough to it.")
        yield outcome


def _counts(mentions: Sequence[Mention]) -> TextCounts:
    statuses = Counter(mention.status for mention in mentions)
    return TextCounts(
        sampled=len(mentions),
        used=statuses["found"],
        no_issue=statuses["no_issue"],
        failed=statuses["failed"],
    )
