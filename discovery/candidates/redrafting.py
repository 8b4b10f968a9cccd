"""Poles for one dimension that a person has named."""

from discovery.candidates import direction
from discovery.candidates.drafts import Draft
from discovery.candidates.space import IssueSpace
from discovery.candidates.way import Brief
from discovery.candidates.wording import Topic, Writer
from discovery.models.cached import CachedChat
from discovery.models.endpoint import SMALL_MODEL


def draft_poles(topic: Topic, brief: Brief, space: IssueSpace, chat: CachedChat) -> Draft:
    """Poles whose direction is a toss-up are kept, with a note, since she is there to swap them."""
    writer = Writer(brief, space, chat)
    [dispute] = [None] if chat.endpoint.model == SMALL_MODEL else writer.disputes([topic])
    [lean] = writer.leans([topic], [dispute])
    return writer.draft(topic, dispute, lean or direction.TOSS_UP)
