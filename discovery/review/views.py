"""What the page shows at each address, as HTML. The browser only sets it in place."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, NamedTuple, Self
from urllib.parse import quote

from markupsafe import Markup, escape

from discovery.codebook.consolidation import Entry
from discovery.codebook.sharing import reworded_parts
from discovery.corpus.texts import Text
from discovery.editing.findings import TracedIssue
from discovery.editing.session import Review, Summary
from discovery.editing.state import DimensionRow, ReviewState
from discovery.errors import InputError, counted
from discovery.files.templates import render
from discovery.names import fold
from discovery.scale import LABEL


@dataclass(frozen=True)
class Address:
    """What follows the # in the browser, such as `view=dimension&id=noise`."""

    view: str = "texts"
    id: str = ""
    show: str = ""
    """Which texts: a standing such as `uncovered`, or `kept:both`, `on:ID` or `beside:ITEM`."""
    q: str = ""

    @classmethod
    def of(cls, query: Mapping[str, str]) -> Self:
        """Return the address in the parameters of a request's `query`."""
        return cls(**{f.name: query[f.name] for f in fields(cls) if f.name in query})


class TargetLink(NamedTuple):
    """One target of a project, as the page lists it."""

    name: str
    address: str
    summary: Summary
    is_shown: bool


def render_view(
    review: Review,
    at: Address,
    command: Callable[..., str],
    corpus: Mapping[str, Any] | None = None,
    targets: Sequence[TargetLink] = (),
) -> dict[str, Any]:
    """Render one view of the page.

    Args:
        review: The session.
        at: The view's address.
        command: Spells a command for the page to show, given its name and arguments.
        corpus: The values of the whole corpus's view, if that is the one to show.
        targets: The project's targets, if the page has several.

    Returns:
        The `html`, and the `version` of the file that it shows, which is None if it is unreadable.
    """
    try:
        state = review.state(first=at.id)
    except InputError as error:
        html = render("review/unreadable.html", error=str(error), targets=targets)
        return {"version": None, "html": html}
    row = state.rows.get(at.id) if at.view == "dimension" else None
    view = at.view if row or at.view in ("issues", "finalize", "corpus") else "texts"
    values: dict[str, Any] = {"row": row, "hubs": _hubs(state, row), **(corpus or {})}
    if view == "texts":
        values |= {"shown": _shown_texts(state, at), "marked": _marker(at.q)}
    if view == "issues":
        values |= _issue_groups(state)
    if view == "finalize":
        values |= _preview(review, state) | {"command": command}
    html = render(
        f"review/{view}.html",
        state=state,
        at=at,
        view=view,
        targets=targets,
        kept_elsewhere=_kept_elsewhere(targets),
        kept_counts=Counter(state.kept_set.values()),
        reworded_parts=reworded_parts,
        by_phrase=_by_phrase,
        counted=counted,
        with_code=_with_code,
        with_names=partial(_with_names, state),
        **values,
    )
    return {"version": state.version, "html": html}


def _kept_elsewhere(targets: Sequence[TargetLink]) -> dict[str, dict[str, Entry]]:
    """Return the dimensions that the other targets keep, by id and then by target."""
    kept: dict[str, dict[str, Entry]] = {}
    for target in targets:
        for entry in () if target.is_shown else target.summary.kept:
            kept.setdefault(entry.id, {})[target.name] = entry
    return kept


def _hubs(state: ReviewState, current: DimensionRow | None) -> dict[str, dict[str, object]]:
    return {
        row.id: {
            "number": row.number,
            "name": row.name,
            "href": f"#view=dimension&id={quote(row.id)}",
            "class": f"{row.decision} current" if row is current else row.decision,
        }
        for row in state.in_play
    }


def _issue_groups(state: ReviewState) -> dict[str, Any]:
    """Group the extracted issues by candidate, and those that have none by the reason."""
    by_candidate: dict[str, list[TracedIssue]] = {id: [] for id in state.findings.candidates}
    by_reason: dict[str | None, list[TracedIssue]] = {}
    for traced in state.findings.issues:
        if traced.candidate:
            by_candidate[traced.candidate].append(traced)
        else:
            by_reason.setdefault(traced.reason, []).append(traced)
    by_reason = dict(sorted(by_reason.items(), key=lambda pair: -len(pair[1])))
    rows = {row.candidate.id: row for row in reversed(state.rows.values()) if row.candidate}
    return {"by_candidate": by_candidate, "by_reason": by_reason, "row_of_candidate": rows}


def _by_phrase(issues: Iterable[TracedIssue]) -> list[list[TracedIssue]]:
    """Group `issues` by their phrase, the commonest first."""
    groups: dict[str, list[TracedIssue]] = {}
    for traced in issues:
        groups.setdefault(fold(traced.issue.phrase), []).append(traced)
    return sorted(groups.values(), key=len, reverse=True)


def _preview(review: Review, state: ReviewState) -> dict[str, Any]:
    try:
        return {"preview": None if state.faults else review.preview(), "error": None}
    except InputError as error:
        return {"preview": None, "error": str(error)}


def _shown_texts(state: ReviewState, at: Address) -> list[str]:
    def covering(item: str) -> list[str]:
        return [row.id for row in state.in_play if item in row.cover.places]

    def searched(text: Text) -> str:
        return fold(f"{text.text} {text.context}")

    match at.show.split(":", 1):
        case ["on", id] if id in state.rows:
            items = list(state.rows[id].cover.places)
        case ["beside", item] if item in state.texts:
            own = covering(item)
            items = [item, *(i for i in state.texts if i != item and covering(i) == own)]
        case ["kept", standing]:
            items = [item for item, its in state.kept_set.items() if its == standing]
        case ["uncovered" | "both" as standing]:
            items = [item for item, its in state.standings.items() if its == standing]
        case _:
            items = list(state.texts)
    words = fold(at.q).split()
    return [item for item in items if all(w in searched(state.texts[item]) for w in words)]


def _marker(query: str) -> Callable[[str], Markup]:
    """Return a function that escapes a text and highlights the words of `query` in it."""
    words = sorted(map(re.escape, query.split()), key=len, reverse=True)
    pattern = re.compile(f"({'|'.join(words) or '(?!)'})", re.IGNORECASE)
    return lambda text: _wrapped(pattern, "mark", text)


def _with_code(message: str) -> Markup:
    """Escape `message`, and set what it has in backticks as code."""
    return _wrapped(re.compile("`([^`]*)`"), "code", message)


def _with_names(state: ReviewState, message: str) -> str:
    """Put each question's name for its id, where `message` quotes one or starts with `id:`."""
    names = {d.id: d.name for book in state.history for d in book.dimensions}
    names |= {LABEL: "The overall label"} | {id: row.name for id, row in state.rows.items()}

    def named(match: re.Match[str]) -> str:
        if name := names.get(match["quoted"] or match["first"]):
            return f"“{name}”" if match["quoted"] else name
        return match[0]

    return re.sub(r"(?<!\bid )'(?P<quoted>[^'\s]+)'|^(?P<first>[^:\s]+)(?=:)", named, message)


def _wrapped(pattern: re.Pattern[str], tag: str, text: str) -> Markup:
    element = Markup(f"<{tag}>{{}}</{tag}>")
    parts = enumerate(pattern.split(text))
    return Markup().join(element.format(part) if n % 2 else escape(part) for n, part in parts)
