"""The steps that ask models, which a project takes in one study after another."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from discovery.progress import log
from discovery.project.members import Member, Members
from discovery.project.results import ByTarget, finished
from discovery.store.folder import File
from discovery.store.waiting_command import waiting_command


def ask_models(
    members: Members, method: Callable[..., Any], options: Mapping[str, Any]
) -> ByTarget[Any]:
    """Take a step in each study, after a dry run in all of them.

    A model can still fail, or a chatbot be waited for. The studies before it have then finished,
    its own replies are kept, and the later studies are untouched.

    Args:
        members: The project's studies.
        method: `Study.run`, `Study.annotate` or `Study.label`.
        options: Its keywords.

    Returns:
        Each study's result, or its estimate if the `options` ask only for the dry run.
    """

    def call(member: Member, **changed: Any) -> Any:
        return method(member.study, **{**options, **changed})

    if options.get("dry_run"):
        return ByTarget(members.check(call))
    answered = {}
    if reply := options.get("reply"):
        # The answer is stored first, so that no other study's prompt can come in its way.
        addressee = _addressee(members, reply, method.__name__)
        answered = replace(members, studies=[addressee]).each(call)
        log.info("%s: finished.", addressee.target)
    else:
        members.check(lambda member: call(member, dry_run=True))

    def step(member: Member) -> Any:
        if member.target in answered:
            return answered[member.target]
        log.info("target %d of %d.", members.studies.index(member) + 1, len(members.studies))
        return call(member, reply=None)

    return finished(members.each(step))


def _addressee(members: Members, reply: File, command: str) -> Member:
    """Return a study that waits for an answer: the one whose folder has `reply`, or the first."""
    path = Path(reply).resolve()
    waiting = [own for own in members.studies if waiting_command(own.folder)[:1] == (command,)]
    holding = [own for own in waiting if path.is_relative_to(own.folder.path.resolve())]
    return [*holding, *waiting, *members.studies][0]
