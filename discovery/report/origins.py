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

    as_proposed, added, others = [], [], []
    for d in book.dimensions:
        run, draft = sources[d.id] or (None, None)
        helped = [
            (proposal.model, parts)
            for proposal in asked
            for wording in proposal.drafts
            if (parts := _same_parts(d, wording) - {"name"})
        ]
        if run and draft and not draft.own:
            kept = _same_parts(d, draft)
            helped = [(model, parts - kept) for model, parts in helped if parts - kept]
            if kept == PARTS.keys():
                as_proposed.append(_quoted(d.name))
            elif hers := PARTS.keys() - kept - {part for _, parts in helped for part in parts}:
                others.append(_rewritten(d, draft, hers))
        elif not draft and any(earlier.is_partial for earlier in runs):
            others.append(f"Who proposed {_quoted(d.name)} was not recorded.")
        else:
            added.append(_quoted(d.name))
            if run and draft:
                drafted = {p for p in _same_parts(d, draft) if not {*PARTS[p]} <= {*draft.own}}
                helped += [(run.model, drafted)] * bool(drafted)
        others += dict.fromkeys(
            f"At the researcher's request, {model} drafted the {_listed(parts)} of "
            f"{_quoted(d.name)}."
            for model, parts in helped
        )
        if merged := d.includes or [m.rpartition("@")[0] for m in d.merged_from]:
            taken_in = joined(_quoted(name) for name in merged if name != d.id)
            others.append(f"The researcher merged {taken_in} into {_quoted(d.name)}.")
    if as_proposed:
        yield f"The codebook keeps the model's wording of {joined(as_proposed)}."
    if added:
        yield f"The researcher added {joined(added)}."
    yield from others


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


def _run_fact(run: Proposal) -> str:
    proposed = sum(not draft.own for draft in run.drafts)
    count = counted(proposed, "candidate dimension") if run.drafts else "candidate dimensions"
    return (
        f"The model {run.model} proposed {count} from a seeded sample of {run.sampled:,} of the "
        f"corpus's {counted(run.distinct or 0, 'distinct text')}, with embeddings from "
        f"{run.embedder}."
    )


def _rewritten(d: Dimension, draft: Drafted, parts: set[str]) -> str:
    deeds = []
    if (d.against, d.favor) == (canonical(draft.favor), canonical(draft.against)):
        deeds, parts = ["swapped the poles"], parts - {"poles"}
    deeds += [f"rewrote the {_listed(parts)}"] if parts else []
    now = f", now {_quoted(d.name)}" if "name" in parts else ""
    return f"The researcher {joined(deeds)} of the candidate {_quoted(draft.name)}{now}."


def _listed(parts: set[str]) -> str:
    return joined(part for part in PARTS if part in parts)


def _quoted(name: str) -> str:
    return f"“{name}”"
