"""Who worded each dimension, for the methods paragraph: a model, or the researcher."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from discovery.codebook.model import Codebook, Dimension
from discovery.corpus.texts import canonical
from discovery.errors import counted
from discovery.report.agreement.numbers import joined

PARTS = {"name": ("name",), "definition": ("definition",), "poles": ("favor", "against")}
FIELDS = tuple(field for fields in PARTS.values() for field in fields)


class Drafted(BaseModel):
    id: str = ""
    name: str = ""
    definition: str
    favor: str
    against: str
    own: list[str] = []
    """The fields that the researcher gave in the config."""


class Proposal(BaseModel):
    """A line of `proposals.jsonl`: what one run proposed, or one wording that she asked for."""

    model: str
    """In words, with its revision."""
    drafts: list[Drafted]
    embedder: str | None = None
    sampled: int | None = None
    """None for a wording that she asked for."""
    distinct: int | None = None
    is_partial: bool = False
    """Whether candidates were replaced or deleted before any record of them was kept."""


def model_in_words(name: str, revisions: Mapping[str, Sequence[str]]) -> str:
    """`revisions` has the commits of each hub model that stands behind the name."""
    kind, _, chatbot = name.partition("/")
    if kind == "chatbot":
        return f"{chatbot or 'of an unnamed chatbot'} (prompted by hand through its chat window)"
    if not revisions:
        plain = name.removeprefix("local/")
        return f"{Path(plain).name} (a local folder)" if Path(plain).is_absolute() else plain
    return joined(
        f"{model} (revision {joined(commit[:12] for commit in commits)})"
        for model, commits in revisions.items()
    )


def origin_facts(book: Codebook, proposals: Sequence[Proposal]) -> Iterator[str]:
    runs = [proposal for proposal in proposals if proposal.sampled is not None]
    asked = [proposal for proposal in proposals if proposal.sampled is None]
    sources = {d.id: _source(d, runs) for d in book.dimensions}
    used = [run for run in runs if any(found and found[0] is run for found in sources.values())]
    yield from map(_run_fact, used or runs[-1:])

    as_proposed, added, changes = [], [], []
    for d in book.dimensions:
        run, draft = sources[d.id] or (None, None)
        kept = _same_parts(d, draft) if draft else set()
        drafted = {part: model for part, model in _drafted(d, asked) if part not in kept}
        if draft and not draft.own:
            if kept == PARTS.keys():
                as_proposed.append(_quoted(d.name))
            elif hers := PARTS.keys() - kept - drafted.keys():
                changes.append(_rewritten(d, draft, hers))
        elif not draft and any(earlier.is_partial for earlier in runs):
            changes.append(f"Who proposed {_quoted(d.name)} was not recorded.")
        else:
            added.append(_quoted(d.name))
            if run and draft:
                drafted |= {part: run.model for part in kept if {*PARTS[part]} - {*draft.own}}
        changes += [*_help(d, drafted), *_merges(d)]
    if as_proposed:
        yield f"The codebook keeps the model's wording of {joined(as_proposed)}."
    if added:
        yield f"The researcher added {joined(added)}."
    yield from changes


def _drafted(d: Dimension, asked: Sequence[Proposal]) -> Iterator[tuple[str, str]]:
    """The parts that stand as a model drafted them at her request, each with that model."""
    for proposal in asked:
        for draft in proposal.drafts:
            parts = _same_parts(d, draft) | ({"poles"} if _is_swapped(d, draft) else set())
            yield from ((part, proposal.model) for part in parts)


def _help(d: Dimension, drafted: Mapping[str, str]) -> Iterator[str]:
    for model in sorted({*drafted.values()}):
        parts = _listed({part for part, own in drafted.items() if own == model})
        yield f"At the researcher's request, {model} drafted the {parts} of {_quoted(d.name)}."


def _merges(d: Dimension) -> Iterator[str]:
    """Release 1.0.0 recorded only the ids of the dimensions that already had answers."""
    ids = (meaning.rpartition("@")[0] for meaning in d.merged_from)
    if merged := d.includes or [name for name in ids if name != d.id]:
        yield f"The researcher merged {joined(map(_quoted, merged))} into {_quoted(d.name)}."


def _source(d: Dimension, runs: Sequence[Proposal]) -> tuple[Proposal, Drafted] | None:
    """The candidate that has most in common with the dimension; of equals, the latest."""
    related = [
        (run, draft)
        for run in reversed(runs)
        for draft in run.drafts
        if draft.id == d.id or _same_parts(d, draft)
    ]
    return max(related, key=lambda r: (len(_same_parts(d, r[1])), r[1].id == d.id), default=None)


def _same_parts(d: Dimension, draft: Drafted) -> set[str]:
    return {
        part
        for part, fields in PARTS.items()
        if all(getattr(d, field) == canonical(getattr(draft, field)) for field in fields)
    }


def _is_swapped(d: Dimension, draft: Drafted) -> bool:
    return (d.against, d.favor) == (canonical(draft.favor), canonical(draft.against))


def _run_fact(run: Proposal) -> str:
    proposed = sum(not draft.own for draft in run.drafts)
    count = counted(proposed, "candidate dimension") if run.drafts else "candidate dimensions"
    embeddings = f", with embeddings from {run.embedder}" if run.embedder else ""
    return (
        f"The model {run.model} proposed {count} from a seeded sample of {run.sampled:,} of the "
        f"corpus's {counted(run.distinct or 0, 'distinct text')}{embeddings}."
    )


def _rewritten(d: Dimension, draft: Drafted, parts: set[str]) -> str:
    deeds = []
    if _is_swapped(d, draft):
        deeds, parts = ["swapped the poles"], parts - {"poles"}
    deeds += [f"rewrote the {_listed(parts)}"] if parts else []
    now = f", now {_quoted(d.name)}" if "name" in parts else ""
    return f"The researcher {joined(deeds)} of the candidate {_quoted(draft.name)}{now}."


def _listed(parts: set[str]) -> str:
    return joined(part for part in PARTS if part in parts)


def _quoted(name: str) -> str:
    return f"“{name}”"
