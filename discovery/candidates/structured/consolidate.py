"""Have a large model draft dimensions from the extracted issues, and track where each one goes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pydantic import AliasChoices, BaseModel, Field, field_validator

from discovery.candidates.drafts import Draft, doubts_about, plain_draft
from discovery.candidates.records import Issue
from discovery.candidates.strategy import DiscoverySettings, IssueKey, ProposedDimension
from discovery.candidates.structured.groups import IssueGroup
from discovery.models.json_replies import json_objects, prompt_json, strict_schema
from discovery.models.protocols import Chat, Message, Reply, Request
from discovery.names import fold
from discovery.reading.batching import with_reminder
from discovery.reading.queries import Wording

GROUPS_PER_CALL = 400

_PHRASES_SHOWN = 4
_QUOTES_SHOWN = 3
_LONGEST_QUOTE = 200
_TOKENS_PER_DIMENSION = 200
_TOKENS_PER_GROUP = 12
_PARTS = ("definition", "favor", "against")
_REMINDER = "An earlier reply was not in the JSON form above. Keep to that form exactly."
_TWO_TASKS = "There are two tasks. Do them in order, and give one JSON object for each.\n\nTASK 1"


class ConsolidationFailed(Exception):
    """The model drafted nothing that can be used. The message says why."""


class _DraftedDimension(BaseModel):
    groups: list[int]
    name: str
    definition: str
    favor: str
    against: str

    @field_validator("name", *_PARTS)
    @classmethod
    def _on_one_line(cls, text: str) -> str:
        return " ".join(text.split())


class _LeftOutGroups(BaseModel):
    # A config's own prompt from an earlier release asks for one `group` at a time.
    groups: list[int] = Field(validation_alias=AliasChoices("groups", "group"))
    reason: str

    @field_validator("groups", mode="before")
    @classmethod
    def _as_list(cls, groups: object) -> object:
        return groups if isinstance(groups, list) else [groups]


class _ConsolidationReply(BaseModel):
    dimensions: list[_DraftedDimension]
    left_out: list[_LeftOutGroups] = []


@dataclass
class Consolidator:
    """A codebook that grows with each list of issues that the model is shown.

    Attributes:
        settings: What the config asks of discovery.
        issues: The sample's issues, for their quotations.
        chat: The model.
        retry_chat: The model for a third attempt, which passes by the cache, if one is wanted.
        dimensions: By folded name: the config's own, then those that the model has drafted.
        left_out: Why each issue that the model has passed over is in no dimension.
    """

    settings: DiscoverySettings
    issues: Mapping[IssueKey, Issue]
    chat: Chat
    retry_chat: Chat | None = None
    dimensions: dict[str, ProposedDimension] = field(default_factory=dict)
    left_out: dict[IssueKey, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for own in self.settings.dimensions:
            draft = Draft(own.name, own.definition or "", own.favor or "", own.against or "")
            self.dimensions[fold(own.name)] = ProposedDimension(draft, origin="config")

    @property
    def wordings(self) -> list[Wording]:
        """The words of the dimensions that were kept before, and of those drafted here."""
        return [*self.settings.kept, *(each.draft.wording for each in self.dimensions.values())]

    def draft(
        self, groups: Sequence[IssueGroup], count: int, then: Sequence[Message] | None = None
    ) -> Reply:
        """Have the model assign `groups` to dimensions, and return its reply.

        Args:
            groups: The issues to show it.
            count: The most dimensions that it may add.
            then: A second task for the same reply.

        Raises:
            ConsolidationFailed: No attempt gave a reply that can be used.
        """
        request = self._request(groups, count, then)
        reminded = with_reminder(request, _REMINDER)
        attempts = [(self.chat, request), (self.chat, reminded)]
        if self.retry_chat:
            attempts.append((self.retry_chat, reminded))
        for chat, attempt in attempts:
            [(_, reply)] = chat.complete([attempt])
            # The prompt's own example of the form may be echoed.
            drafted = [d for d in json_objects(reply.text, _DraftedDimension) if d.name.strip(". ")]
            if drafted or _is_empty_draft(reply):
                self._take(drafted, json_objects(reply.text, _LeftOutGroups), groups)
                return reply
        if reply.fault:
            raise ConsolidationFailed(f"its call ended in {reply.fault}")
        raise ConsolidationFailed("it did not reply in the JSON form asked for")

    def _request(
        self, groups: Sequence[IssueGroup], count: int, then: Sequence[Message] | None
    ) -> Request:
        known = [
            {part: getattr(each, part) for part in ("name", *_PARTS)} for each in self.wordings
        ]
        listed = [self._described(number, group) for number, group in enumerate(groups, 1)]
        messages = self.settings.prompt("consolidate").messages(
            target=self.settings.target,
            count=count,
            groups=prompt_json(listed),
            known="\n".join(map(prompt_json, known)),
        )
        if then:
            messages = (Message("user", _TWO_TASKS), *messages, Message("user", "TASK 2"), *then)
        limit = _TOKENS_PER_DIMENSION * (count + len(known) + 1) + _TOKENS_PER_GROUP * len(groups)
        return Request(messages, limit, schema=strict_schema(_ConsolidationReply))

    def _described(self, number: int, group: IssueGroup) -> dict[str, object]:
        quotes = dict.fromkeys(self.issues[issue].quote for issue in group.issues)
        return {
            "group": number,
            "texts": len(group.items),
            "phrases": group.phrases[:_PHRASES_SHOWN],
            "quotes": [quote[:_LONGEST_QUOTE] for quote in quotes if quote][:_QUOTES_SHOWN],
        }

    def _take(
        self,
        drafted: Sequence[_DraftedDimension],
        left_out: Sequence[_LeftOutGroups],
        groups: Sequence[IssueGroup],
    ) -> None:
        unplaced = dict(enumerate(groups, 1))

        def place(numbers: Sequence[int]) -> list[IssueKey]:
            """Return the issues of these groups, but of none that is made up or placed already."""
            placed = [unplaced.pop(number) for number in numbers if number in unplaced]
            return [issue for group in placed for issue in group.issues]

        kept_names = {fold(kept.name): kept.name for kept in self.settings.kept}
        for dimension in drafted:
            issues = place(dimension.groups)
            if name := kept_names.get(fold(dimension.name)):
                self._leave_out(issues, f"The model put it under “{name}”, which is kept already.")
            else:
                self._add(dimension, issues)
        for passed_over in left_out:
            reason = " ".join(passed_over.reason.split())
            self._leave_out(place(passed_over.groups), f"The model left it out: {reason}")
        self._leave_out(place(list(unplaced)), "The model passed over it, and gave no reason.")
        for name, dimension_so_far in self.dimensions.items():
            self.dimensions[name] = self._completed(dimension_so_far)

    def _add(self, drafted: _DraftedDimension, issues: Sequence[IssueKey]) -> None:
        """Add a dimension, or add `issues` to the one of that name, whose wording then stands."""
        name = fold(drafted.name)
        if earlier := self.dimensions.get(name):
            blanks = {p: getattr(drafted, p) for p in _PARTS if not getattr(earlier.draft, p)}
            draft, origin = replace(earlier.draft, **blanks), earlier.origin
            kept_issues = earlier.issues
        else:
            draft = Draft(drafted.name, drafted.definition, drafted.favor, drafted.against)
            draft = replace(draft, notes=tuple(doubts_about(draft, self.settings.target)))
            origin, kept_issues = None, ()
        moved = set(issues) - set(kept_issues)
        for other_name, other in self.dimensions.items():
            staying = [issue for issue in other.issues if issue not in moved]
            self.dimensions[other_name] = replace(other, issues=staying)
        all_issues = list(dict.fromkeys([*kept_issues, *issues]))
        self.dimensions[name] = ProposedDimension(draft, all_issues, origin)

    def _leave_out(self, issues: Sequence[IssueKey], reason: str) -> None:
        self.left_out |= dict.fromkeys(issues, reason)

    def _completed(self, dimension: ProposedDimension) -> ProposedDimension:
        """Return `dimension` with the marked template in each part that is still blank."""
        draft = dimension.draft
        template = plain_draft(draft.name, self.settings.target)
        blanks = {part: getattr(template, part) for part in _PARTS if not getattr(draft, part)}
        notes = template.notes if blanks.keys() & {"favor", "against"} else draft.notes
        return replace(dimension, draft=replace(draft, **blanks, notes=notes))


def _is_empty_draft(reply: Reply) -> bool:
    return any(not each.dimensions for each in json_objects(reply.text, _ConsolidationReply))
