"""The command that a study should run next."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Literal

from discovery.answers.rounds import MAIN_ROUND, is_pilot
from discovery.estimation.results import FEWEST_ANSWERS
from discovery.predictions.labels import Manifest
from discovery.store.corpus_change import find_corpus_change
from discovery.store.estimate_inputs import sample_options
from discovery.store.finalizing import consolidation_state
from discovery.store.people_answers import labels_lack_answers
from discovery.store.results import (
    estimates_are_current,
    labels_are_stale,
    read_estimates,
    report_is_current,
    report_is_stale,
)
from discovery.store.snapshot import Snapshot
from discovery.store.waiting_command import waiting_command

if TYPE_CHECKING:
    from discovery.answers.owed import Debt

Step = tuple[str, ...]
"""A command and its arguments, without the config."""
_Command = Literal["status", "run", "finalize", "collect", "annotate", "label", "estimate"]

_COLLECT: Step = ("collect", "FILES")


def next_step(snapshot: Snapshot, *, after: _Command, rounds: Collection[str] = ()) -> Step:
    """Return the next command and its arguments, without the config.

    A study has a main line, from `run` to `export`, and two optional ones: the model's evaluation
    and the shares of the corpus. The command that has just run says which of them to follow.

    Args:
        snapshot: The study as that command has left it.
        after: That command.
        rounds: The rounds that it worked on. By default, the study's rounds as a whole decide.

    Returns:
        The command. It is empty after `estimate` if the shares need nothing more.
    """
    if after == "status" and (waiting := waiting_command(snapshot.folder)):
        return waiting
    if after in ("status", "run") and consolidation_state(snapshot) in ("undecided", "changed"):
        return ("finalize",)
    if after in ("status", "collect", "label", "estimate") and (steps := catch_up(snapshot)):
        return steps[0]
    if after == "label":
        return _update_shares(snapshot) or ("estimate",)
    if after == "estimate":
        return _update_shares(snapshot) or _complete_shares(snapshot)
    if not snapshot.codebooks:
        return ("run",)
    if after == "annotate" and snapshot.has_answers(rounds):
        pilot = next(filter(is_pilot, rounds), None)
        return ("evaluate", "--round", pilot) if pilot else ("evaluate",)
    return _get_answers(snapshot, rounds, are_new=after == "collect") or _publish(snapshot)


def catch_up(snapshot: Snapshot) -> list[Step]:
    """Return the steps, in order, that bring a study's shares up to date with a changed corpus."""
    folder = snapshot.folder
    manifest = folder.labels.manifest()
    if not (manifest or folder.estimates.exists()) or not (change := find_corpus_change(snapshot)):
        return []
    steps = [_label(manifest)] if manifest and labels_are_stale(snapshot) else []
    latest = [r.name for r in snapshot.rounds.values() if r.corpus == snapshot.corpus_fingerprint]
    if change.unreached:
        steps += [("sheets", *sample_options(snapshot.rounds), *_unit(snapshot)), _COLLECT]
    elif any(debt.owed for debt in snapshot.counted_debts if debt.round in latest):
        steps.append(_COLLECT)
    elif manifest and not steps and _can_learn(snapshot, manifest):
        steps.append(_label(manifest))
    return [*steps, ("estimate", *_unit(snapshot))]


def _can_learn(snapshot: Snapshot, manifest: Manifest) -> bool:
    """Return whether new answers would improve the labels. Another system's stay as they are."""
    return not manifest.outside and labels_lack_answers(snapshot)


def _label(manifest: Manifest) -> Step:
    """Return the step that makes the labels again, as `manifest` says that they were made."""
    return ("label", "--predictions", "FILE") if manifest.outside else ("label", *manifest.options)


def _unit(snapshot: Snapshot) -> Step:
    """Return the option that keeps the stored estimates' unit, if that is not the default."""
    stored = read_estimates(snapshot.folder.estimates)
    default = "row" if snapshot.config.corpus.weight else "text"
    if (
        not stored
        or stored.whole.unit == default
        or stored.whole.weight != snapshot.config.corpus.weight
    ):
        return ()
    return "--unit", stored.whole.unit


def _publish(snapshot: Snapshot) -> Step:
    """Return the step from complete answers toward the benchmark."""
    if not report_is_current(snapshot):
        return ("score",)
    # The shares of the corpus are optional, but are not left half done.
    if step := _update_shares(snapshot):
        return step
    return ("score",) if report_is_stale(snapshot) else ("export",)


def _get_answers(
    snapshot: Snapshot, rounds: Collection[str] = (), *, are_new: bool = False
) -> Step:
    """Return the step toward people's answers in `rounds`, or nothing if they are complete."""
    debts = [debt for debt in snapshot.counted_debts if debt.round in rounds]
    debts = debts or snapshot.counted_debts
    if not debts:
        return "sheets", "--annotators", "ana,ben,cy"
    scored = [debt for debt in debts if not is_pilot(debt.round)]
    if not scored:
        return _finish_pilot(snapshot, debts, has_new_answers=are_new)
    # After a revision, what is stale goes out first, so that it can come back with the rest.
    if unsent := next((debt.round for debt in scored if debt.unsent), None):
        options = () if unsent == MAIN_ROUND else ("--round", unsent)
        return "sheets", "--missing", *options
    return _COLLECT if any(debt.owed for debt in scored) else ()


def _finish_pilot(snapshot: Snapshot, debts: Sequence["Debt"], *, has_new_answers: bool) -> Step:
    """Return how to go on from a pilot. It is over once it is scored, or a revision outdates it."""
    pilot = debts[-1].round
    is_outdated = len(snapshot.codebooks) > 1 and debts[-1].unsent > 0
    if has_new_answers or not is_outdated:
        if any(debt.owed > debt.unsent for debt in debts):
            return _COLLECT
        if has_new_answers or not snapshot.folder.results([pilot]).exists():
            return "score", "--round", pilot
    people = dict.fromkeys(debt.annotator for debt in debts)
    return "sheets", "--annotators", ",".join(people)


def _update_shares(snapshot: Snapshot) -> Step:
    """Return the step that brings the labels and estimates up to date, if the study has any."""
    manifest = snapshot.folder.labels.manifest()
    if manifest and (labels_are_stale(snapshot) or _can_learn(snapshot, manifest)):
        return _label(manifest)
    stored = read_estimates(snapshot.folder.estimates)
    if stored and estimates_are_current(snapshot, stored):
        return ()
    return ("estimate", *_unit(snapshot)) if manifest or stored else ()


def _complete_shares(snapshot: Snapshot) -> Step:
    """Return the step that gives the stored estimates what they lack: answers, and then labels."""
    stored = read_estimates(snapshot.folder.estimates)
    if stored and stored.whole.answers < FEWEST_ANSWERS:
        sent = sum(
            len(round_.texts)
            for round_ in snapshot.rounds.values()
            if round_.assignments and not is_pilot(round_.name)
        )
        if sent < FEWEST_ANSWERS:
            return "sheets", *sample_options(snapshot.rounds), *_unit(snapshot)
        if step := _get_answers(snapshot):
            return step
    return () if snapshot.folder.labels.manifest() else ("label",)
