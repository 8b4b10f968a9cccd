"""The edits that the review can make to the consolidation file.

Each edit has an `apply` method, which changes the file's parsed content in place. An edit refers to
an entry by id, never by position, so it still applies after someone else has changed the file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, StringConstraints

from discovery.candidates.drafts import Draft, capitalized
from discovery.candidates.ids import distinct_ids
from discovery.codebook.consolidation import WORDING, Entry
from discovery.codebook.model import Codebook
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.yaml_patch import Bare
from discovery.scale import LABEL, Scale

LONGEST_FIELD = 2000

FieldText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_FIELD)]
RequiredText = Annotated[FieldText, StringConstraints(min_length=1)]
YamlMapping = dict[str, Any]
Setting = tuple[str | None, str]
"""An entry's id, or None for the label, and one of its keys."""
ORDER: Setting = (None, "dimensions")
"""Stands for the order of the entries. Its value is the list of their ids."""


class Value(NamedTuple):
    """The value of one key of an entry or of the label. It is None if the key is not there."""

    id: str | None
    key: str
    value: Any


@dataclass(frozen=True)
class EditContext:
    """What an edit needs to know about the study."""

    scale: Scale
    texts: Mapping[str, Text]
    """The sampled texts, by item id."""
    history: Sequence[Codebook]
    """The codebook versions so far, oldest first."""


@dataclass(frozen=True)
class EditableContent:
    """The consolidation file as plain lists and dicts, which edits change in place."""

    data: YamlMapping
    context: EditContext

    @property
    def entries(self) -> list[YamlMapping]:
        """The entries under `dimensions`, in the file's order."""
        return self.data.get("dimensions") or []

    def entry(self, id: str) -> YamlMapping:
        """Return the entry with this id, or raise `InputError` if there is none."""
        for entry in self.entries:
            if entry["id"].strip() == id:
                return entry
        raise InputError(f"The consolidation file no longer has {id!r}.")

    def question(self, id: str | None) -> YamlMapping:
        """Return the entry with this id, or the label's section if `id` is None."""
        if id is not None:
            return self.entry(id)
        label = self.data[LABEL] = self.data.get(LABEL) or {}
        return label

    def text(self, item: str) -> YamlMapping | str:
        """Return the sampled text with this item id as an example, or raise `InputError`."""
        if item not in self.context.texts:
            raise InputError(f"The sample no longer has the text {item!r}.")
        text = self.context.texts[item]
        return {"text": text.text, "context": text.context} if text.context else text.text

    def examples(self, id: str) -> dict[str, YamlMapping | str]:
        """Return the examples of the entry with this id, keyed by the item id of their text."""
        examples = self.entry(id).get("examples") or ()
        given = zip(Entry.model_validate(self.entry(id)).examples, examples, strict=True)
        return {parsed.text_id: example for parsed, example in given}

    def add(self, name: str, index: int) -> YamlMapping:
        """Insert a kept entry called `name` at `index`, and return it.

        Its id is one that neither the file nor an earlier codebook uses.
        """
        used = [dimension.id for book in self.context.history for dimension in book.dimensions]
        used += [entry["id"].casefold() for entry in self.entries]
        # `distinct_ids` reuses an id whose wording matches, so give each a wording that cannot.
        [id] = distinct_ids([Draft(name, "", "", "")], dict.fromkeys(used, ("?", "?", "?")))
        entry = {"id": id, "decision": Bare("keep")} | dict.fromkeys(WORDING, "")
        entry["name"] = capitalized(name)
        self.data["dimensions"] = [*self.entries[:index], entry, *self.entries[index:]]
        return entry


def _set_keys(entry: YamlMapping, **values: Any) -> None:
    """Set keys, or remove those given as None. A new key is inserted in the usual field order."""
    field_order = list(Entry.model_fields)
    for key, value in values.items():
        if value is None:
            entry.pop(key, None)
        elif key in entry:
            entry[key] = value
        else:
            preceding = field_order[: field_order.index(key)]
            index = max((n + 1 for n, name in enumerate(entry) if name in preceding), default=0)
            pairs = list(entry.items())
            pairs.insert(index, (key, value))
            entry.clear()
            entry.update(pairs)


class _Edit(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Decide(_Edit):
    """Keep an entry, drop it, or leave it undecided."""

    action: Literal["decide"]
    id: str
    decision: Literal["undecided", "keep", "drop"]

    def apply(self, content: EditableContent) -> None:
        _set_keys(content.entry(self.id), decision=Bare(self.decision), into=None)


class MergeEntry(_Edit):
    """Merge an entry into another. If the other one is undecided, it is now kept."""

    action: Literal["merge"]
    id: str
    into: str

    def apply(self, content: EditableContent) -> None:
        _set_keys(content.entry(self.id), decision=Bare("merge"), into=self.into)
        kept = content.entry(self.into)
        if Entry.model_validate(kept).decision == "undecided":
            _set_keys(kept, decision=Bare("keep"))


class Reword(_Edit):
    """Replace the name, the definition or a pole of an entry, or a pole of the label."""

    action: Literal["reword"]
    id: str | None
    """None for the label."""
    field: Literal["name", "definition", "favor", "against"]
    value: FieldText

    def apply(self, content: EditableContent) -> None:
        _set_keys(content.question(self.id), **{str(self.field): self.value})


class FillBlanks(_Edit):
    """Copy a model's draft into those of an entry's fields that are still blank."""

    action: Literal["fill"]
    id: str
    definition: FieldText
    favor: FieldText
    against: FieldText

    def apply(self, content: EditableContent) -> None:
        entry = content.entry(self.id)
        for field, text in self.model_dump(include=set(WORDING)).items():
            if not (entry.get(field) or "").strip():
                _set_keys(entry, **{field: text})


class SetSameMeaning(_Edit):
    """Declare whether an entry, or the label if `id` is None, keeps its meaning this time."""

    action: Literal["same_meaning"]
    id: str | None
    value: bool

    def apply(self, content: EditableContent) -> None:
        version = Bare(len(content.context.history) + 1)
        _set_keys(content.question(self.id), same_meaning=version if self.value else None)


class SetNeighbour(_Edit):
    """Name the dimension that an entry is most easily confused with. Empty text removes it."""

    action: Literal["neighbour"]
    id: str
    value: FieldText

    def apply(self, content: EditableContent) -> None:
        _set_keys(content.entry(self.id), neighbour=self.value or None)


class ChangeId(_Edit):
    """Give an entry a new id, and update the entries that refer to it."""

    action: Literal["id"]
    id: str
    value: RequiredText

    def apply(self, content: EditableContent) -> None:
        entry = content.entry(self.id)
        if any(other["id"] == self.value for other in content.entries if other is not entry):
            raise InputError(f"Another dimension has the id {self.value!r}. Choose a new one.")
        entry["id"] = self.value
        for other in content.entries:
            for key in ("into", "neighbour"):
                if other.get(key) == self.id:
                    other[key] = self.value


class SwapPoles(_Edit):
    """Swap an entry's two poles, and mirror the answers of its examples to match."""

    action: Literal["swap"]
    id: str

    def apply(self, content: EditableContent) -> None:
        entry, scale = content.entry(self.id), content.context.scale
        _set_keys(entry, favor=entry.get("against") or "", against=entry.get("favor") or "")
        pairs = list(zip(scale.steps(1), scale.steps(-1), strict=False))
        mirrored = dict(pairs) | {against: favor for favor, against in pairs}
        for example in entry.get("examples") or ():
            if isinstance(example, dict) and example.get("answer") in mirrored:
                example["answer"] = mirrored[example["answer"]]


class MoveEntry(_Edit):
    """Move an entry down the list by `by` places, or up if `by` is negative."""

    action: Literal["move"]
    id: str
    by: int

    def apply(self, content: EditableContent) -> None:
        entries = content.entries
        index = entries.index(content.entry(self.id))
        entries.insert(max(0, index + self.by), entries.pop(index))


class AddEntry(_Edit):
    """Add a kept entry at the end of the list."""

    action: Literal["add"]
    name: FieldText = ""
    definition: FieldText = ""
    favor: FieldText = ""
    against: FieldText = ""
    items: tuple[str, ...] = ()
    """The ids of texts that raise the issue. The first two become its examples."""

    def apply(self, content: EditableContent) -> None:
        if not self.name:
            raise InputError("A new dimension needs a few words, or some texts.")
        entry = content.add(self.name, len(content.entries))
        examples = [content.text(item) for item in self.items[:2]]
        wording = self.model_dump(include={"definition", "favor", "against"})
        _set_keys(entry, **wording, examples=examples or None)


class ShareEntry(_Edit):
    """Keep a dimension under another target's id and wording, and add it if the file lacks it."""

    action: Literal["share"]
    id: RequiredText
    name: RequiredText
    definition: FieldText
    favor: FieldText
    against: FieldText

    def apply(self, content: EditableContent) -> None:
        if all(entry["id"].strip() != self.id for entry in content.entries):
            content.add(self.name, len(content.entries))["id"] = self.id
        Decide(action="decide", id=self.id, decision="keep").apply(content)
        _set_keys(content.entry(self.id), **self.model_dump(include=set(WORDING)))


class SplitEntry(_Edit):
    """Drop an entry, and insert two new ones called `first` and `second` after it."""

    action: Literal["split"]
    id: str
    first: RequiredText
    second: RequiredText

    def apply(self, content: EditableContent) -> None:
        old = content.entry(self.id)
        _set_keys(old, decision=Bare("drop"), into=None)
        index = content.entries.index(old)
        first = content.add(self.first, index + 1)
        second = content.add(self.second, index + 2)
        first["neighbour"], second["neighbour"] = second["id"], first["id"]


class SetExample(_Edit):
    """Set the answer or the reason of an entry's example, adding the example if it is new."""

    action: Literal["example"]
    id: str
    item: str
    field: Literal["answer", "reason"] = "answer"
    value: FieldText = ""

    def apply(self, content: EditableContent) -> None:
        examples = content.examples(self.id)
        example = examples.get(self.item) or content.text(self.item)
        if isinstance(example, str):
            example = {"text": example}
        example = example | {self.field: self.value}
        example = {key: value for key, value in example.items() if value}
        # An example with no answer and no reason is written as its bare text.
        examples[self.item] = example["text"] if len(example) == 1 else example
        _set_keys(content.entry(self.id), examples=list(examples.values()))


class RemoveExample(_Edit):
    """Remove the text with this item id from an entry's examples."""

    action: Literal["remove_example"]
    id: str
    item: str

    def apply(self, content: EditableContent) -> None:
        others = [given for item, given in content.examples(self.id).items() if item != self.item]
        _set_keys(content.entry(self.id), examples=others or None)


class RestoreValues(_Edit):
    """Put back values that another program has overwritten, and leave all others as they are."""

    action: Literal["restore"]
    values: tuple[Value, ...]

    def apply(self, content: EditableContent) -> None:
        entries = {entry["id"].strip(): entry for entry in content.entries}
        order = list(entries)
        for id, key, value in self.values:
            if (id, key) == ORDER and isinstance(value, list):
                order = value
            elif key in Entry.model_fields:
                is_word = value and key in ("decision", "same_meaning")
                question = content.question(None) if id is None else entries.setdefault(id, {})
                _set_keys(question, **{key: Bare(value) if is_word else value})
            else:
                raise InputError(f"The consolidation file has no key {key!r} to put back.")
        ids = dict.fromkeys(id for id in [*order, *entries] if "id" in entries.get(id, ()))
        content.data["dimensions"] = [entries[id] for id in ids]


Edit = (
    Decide
    | MergeEntry
    | SplitEntry
    | AddEntry
    | ShareEntry
    | MoveEntry
    | Reword
    | FillBlanks
    | SwapPoles
    | SetSameMeaning
    | SetNeighbour
    | ChangeId
    | SetExample
    | RemoveExample
    | RestoreValues
)
