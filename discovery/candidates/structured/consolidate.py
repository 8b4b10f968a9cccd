"""A capable model merges the clusters, and words each dimension."""

from collections import defaultdict
from typing import NamedTuple

from pydantic import BaseModel

from discovery.candidates.drafts import Draft
from discovery.candidates.grouping import find_groups
from discovery.candidates.space import Group, IssueSpace
from discovery.candidates.words import stems
from discovery.models.json_replies import prompt_json, read_json_reply, strict_schema
from discovery.models.prompts import Prompt
from discovery.models.protocols import Chat, Request

# The model can merge groups and cannot split one, so it gets more than it is to return.
_GROUPS_PER_CANDIDATE = 2
_PHRASES = 8
_QUOTES = 4
_LONGEST_QUOTE = 200
_TOKENS_PER_GROUP = 150


class Unconsolidated(Exception):
    """The model gave no usable consolidation. The message says why."""


class Proposal(NamedTuple):
    group: Group
    draft: Draft | None
    """None for clusters that the model forgot."""

    @property
    def name(self) -> str:
        return self.draft.name if self.draft else self.group.phrases[0]


class LeftOut(NamedTuple):
    name: str
    reason: str


class _Dimension(BaseModel):
    groups: list[int]
    name: str
    definition: str
    favor: str
    against: str


class _LeftOut(BaseModel):
    group: int
    reason: str


class _Consolidation(BaseModel):
    dimensions: list[_Dimension]
    left_out: list[_LeftOut] = []


def consolidate(
    space: IssueSpace, chat: Chat, prompt: Prompt, *, count: int, seed: int
) -> tuple[list[Proposal], list[LeftOut]]:
    """About `count` proposals, those with most texts first."""
    groups = dict(enumerate(find_groups(space, _GROUPS_PER_CANDIDATE * count, seed), 1))
    if not groups:
        return [], []
    plan = _ask(space, groups, chat, prompt, count)
    # Popping uses each group once at most, and passes over numbers that the model made up.
    proposals = []
    for said in plan.dimensions:
        if parts := [groups.pop(number) for number in said.groups if number in groups]:
            name, definition, favor, against = map(
                _line, (said.name, said.definition, said.favor, said.against)
            )
            proposals.append(Proposal(space.merge(parts), Draft(name, definition, favor, against)))
    if not proposals:
        raise Unconsolidated("it kept no cluster")
    left_out = [
        LeftOut(groups.pop(one.group).phrases[0], _line(one.reason))
        for one in plan.left_out
        if one.group in groups
    ]
    proposals += [Proposal(group, None) for group in groups.values()]
    by_name = defaultdict(list)
    for proposal in proposals:
        by_name[stems(proposal.name)].append(proposal)
    merged = [
        Proposal(space.merge(group for group, _ in alike), alike[0].draft)
        for alike in by_name.values()
    ]
    return sorted(merged, key=lambda proposal: -len(proposal.group.texts)), left_out


def _ask(
    space: IssueSpace, groups: dict[int, Group], chat: Chat, prompt: Prompt, count: int
) -> _Consolidation:
    shown = [
        {
            "group": number,
            "texts": len(group.texts),
            "phrases": group.phrases[:_PHRASES],
            "quotes": _quotes(space, group),
        }
        for number, group in groups.items()
    ]
    messages = prompt.messages(target=space.target, count=count, groups=prompt_json(shown))
    limit = _TOKENS_PER_GROUP * (len(groups) + 1)
    [(_, reply)] = chat.complete([Request(messages, limit, schema=strict_schema(_Consolidation))])
    if reply.fault:
        raise Unconsolidated(f"its call ended in {reply.fault}")
    if (plan := read_json_reply(reply.text, _Consolidation)) is None:
        raise Unconsolidated("it did not reply in the JSON form asked for")
    return plan


def _quotes(space: IssueSpace, group: Group) -> list[str]:
    quotes = dict.fromkeys(space.issues[point].quote for point in group.points)
    return [quote[:_LONGEST_QUOTE] for quote in quotes if quote][:_QUOTES]


def _line(text: str) -> str:
    return " ".join(text.split())
