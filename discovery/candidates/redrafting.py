"""Poles for one dimension that a person has named."""

from dataclasses import replace

from discovery.candidates import direction
from discovery.candidates.drafts import Draft
from discovery.candidates.space import IssueSpace
from discovery.candidates.strategy import DiscoverySettings
from discovery.candidates.wording import Topic, Writer
from discovery.models.cached import CachedChat
from discovery.models.endpoint import SMALL_MODEL


def draft_poles(
    topic: Topic, brief: DiscoverySettings, space: IssueSpace, chat: CachedChat
) -> Draft:
    """The model's part alone: what she has worded herself is left empty.

    Poles whose direction is a toss-up are kept, with a note, since she is there to swap them.
    """
    writer = Writer(brief, space, chat)
    [dispute] = [None] if chat.endpoint.model == SMALL_MODEL else writer.disputes([topic])
    [lean] = writer.leans([topic], [dispute])
    hers = topic.own.model_dump(exclude_none=True, exclude={"name"}) if topic.own else {}
    draft = writer.draft(topic, dispute, lean or direction.TOSS_UP)
    return replace(draft, **dict.fromkeys(hers, ""), notes=draft.notes)
