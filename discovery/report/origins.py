"""Sentences for the methods paragraph on who worded each dimension: a model or the researcher."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from discovery.codebook.model import Codebook, Dimension
from discovery.corpus.texts import canonical
from discovery.errors import counted
from discovery.report.prose import joined
from discovery.store.proposals import Proposal, RecordedDraft

# The parts of a dimension that the sentences speak of, and the fields of each.
PARTS = {"name": ("name",), "definition": ("definition",), "poles": ("favor", "against")}


class _Ancestor(NamedTuple):
    """The candidate that a dimension came from, and the run that proposed it."""

    run: Proposal
    draft: RecordedDraft


def origin_facts(book: Codebook, proposals: Sequence[Proposal]) -> Iterator[str]:
    """Say where the dimensions of a codebook came from.

    Args:
        book: The codebook.
        proposals: Everything that models have proposed in the study, oldest first.

    Yields:
        Sentences on the runs that were used, and on what the researcher kept, added and changed.
    """
    runs = [proposal for proposal in proposals if proposal.sampled is not None]
    requests = [proposal for proposal in proposals if proposal.sampled is None]
    ancestors = [_ancestor(dimension, runs) for dimension in book.dimensions]
    used = [run for run in runs if any(found and found.run is run for found in ancestors)]
    yield from map(_run_fact, used or runs[-1:])
    has_gaps = any(run.is_partial for run in runs)
    yield from _dimension_facts(book.dimensions, ancestors, requests, has_gaps)


def _dimension_facts(
    dimensions: Sequence[Dimension],
    ancestors: Sequence[_Ancestor | None],
    requests: Sequence[Proposal],
    has_gaps: bool,
) -> Iterator[str]:
    as_proposed, added, changes = [], [], []
    for dimension, ancestor in zip(dimensions, ancestors, strict=True):
        name = _quoted(dimension.name)
        kept = _same_parts(dimension, ancestor.draft) if ancestor else set()
        drafted = _drafted_parts(dimension, ancestor, requests)
        if ancestor and not ancestor.draft.own:
            if kept == PARTS.keys():
                as_proposed.append(name)
            elif rewritten := PARTS.keys() - kept - drafted.keys():
                changes.append(_rewriting_fact(dimension, ancestor.draft, rewritten))
        elif not ancestor and has_gaps:
            changes.append(f"Who proposed {name} was not recorded.")
        else:
            added.append(name)
        changes += _drafting_facts(dimension, drafted)
        changes += _merging_facts(dimension)
    if as_proposed:
        yield f"The codebook keeps the model's wording of {joined(as_proposed)}."
    if added:
        yield f"The researcher added {joined(added)}."
    yield from changes


def _ancestor(dimension: Dimension, runs: Sequence[Proposal]) -> _Ancestor | None:
    """Find the candidate that has most in common with `dimension`. The latest wins a tie."""

    def likeness(ancestor: _Ancestor) -> tuple[int, bool]:
        return len(_same_parts(dimension, ancestor.draft)), ancestor.draft.id == dimension.id

    candidates = (_Ancestor(run, draft) for run in reversed(runs) for draft in run.drafts)
    related = [candidate for candidate in candidates if any(likeness(candidate))]
    return max(related, key=likeness, default=None)


def _drafted_parts(
    dimension: Dimension, ancestor: _Ancestor | None, requests: Sequence[Proposal]
) -> dict[str, str]:
    """Map each part that a model drafted at the researcher's request to that model."""
    kept = _same_parts(dimension, ancestor.draft) if ancestor else set()
    drafted: dict[str, str] = {}
    for request in requests:
        for draft in request.drafts:
            parts = _same_parts(dimension, draft)
            if _is_swapped(dimension, draft):
                parts.add("poles")
            drafted |= dict.fromkeys(parts - kept, request.model)
    if ancestor and ancestor.draft.own:  # the run completed a dimension of the config's
        completed = [part for part in kept if set(PARTS[part]) - set(ancestor.draft.own)]
        drafted |= dict.fromkeys(completed, ancestor.run.model)
    return drafted


def _same_parts(dimension: Dimension, draft: RecordedDraft) -> set[str]:
    return {
        part
        for part, fields in PARTS.items()
        if all(getattr(dimension, field) == canonical(getattr(draft, field)) for field in fields)
    }


def _is_swapped(dimension: Dimension, draft: RecordedDraft) -> bool:
    poles = canonical(draft.favor), canonical(draft.against)
    return poles == (dimension.against, dimension.favor)


def _run_fact(run: Proposal) -> str:
    proposed = sum(not draft.own for draft in run.drafts)
    count = counted(proposed, "candidate dimension") if run.drafts else "candidate dimensions"
    helpers = [f"issues named by {run.extractor}"] if run.extractor else []
    if run.embedder:
        helpers.append(f"embeddings from {run.embedder}")
    aids = f", with {' and '.join(helpers)}" if helpers else ""
    return (
        f"The model {run.model} proposed {count} from a seeded sample of {run.sampled:,} of the "
        f"corpus's {counted(run.distinct or 0, 'distinct text')}{aids}."
    )


def _rewriting_fact(dimension: Dimension, draft: RecordedDraft, parts: set[str]) -> str:
    changes = []
    if _is_swapped(dimension, draft):
        changes.append("swapped the poles")
        parts = parts - {"poles"}
    if parts:
        changes.append(f"rewrote the {_listed(parts)}")
    now = f", now {_quoted(dimension.name)}" if "name" in parts else ""
    return f"The researcher {joined(changes)} of the candidate {_quoted(draft.name)}{now}."


def _drafting_facts(dimension: Dimension, drafted: Mapping[str, str]) -> Iterator[str]:
    for model in sorted(set(drafted.values())):
        parts = _listed([part for part, author in drafted.items() if author == model])
        name = _quoted(dimension.name)
        yield f"At the researcher's request, {model} drafted the {parts} of {name}."


def _merging_facts(dimension: Dimension) -> Iterator[str]:
    # Release 1.0.0 has no `includes`, only the ids of merged dimensions that already had answers.
    ids = (meaning.rpartition("@")[0] for meaning in dimension.merged_from)
    merged = dimension.includes or [id for id in ids if id != dimension.id]
    if merged:
        names = joined(map(_quoted, merged))
        yield f"The researcher merged {names} into {_quoted(dimension.name)}."


def _listed(parts: Collection[str]) -> str:
    return joined(part for part in PARTS if part in parts)


def _quoted(name: str) -> str:
    return f"“{name}”"
