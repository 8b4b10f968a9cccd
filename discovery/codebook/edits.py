"""The changes that a person can make to the consolidation file, each on its plain content.

A change names what it wants to be so, and not where that stands in the file. It therefore means the
same on a file that someone else has edited meanwhile.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

from discovery.codebook.content import Content, put
from discovery.codebook.entries import WORDING, Entry
from discovery.errors import InputError
from discovery.files.yaml_patch import Bare

LONGEST_FIELD = 2000

Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_FIELD)]
Name = Annotated[Words, StringConstraints(min_length=1)]


class _Edit(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Decide(_Edit):
    action: Literal["decide"]
    id: str
    decision: Literal["undecided", "keep", "drop"]

    def apply(self, content: Content) -> None:
        put(content.entry(self.id), decision=Bare(self.decision), into=None)


class Merge(_Edit):
    """Merging into an undecided entry is a decision to keep that one."""

    action: Literal["merge"]
    id: str
    into: str

    def apply(self, content: Content) -> None:
        put(content.entry(self.id), decision=Bare("merge"), into=self.into)
        if Entry.model_validate(heir := content.entry(self.into)).decision == "undecided":
            put(heir, decision=Bare("keep"))


class Reword(_Edit):
    action: Literal["reword"]
    id: str | None
    """None for the label."""
    field: Literal["name", "definition", "favor", "against"]
    value: Words

    def apply(self, content: Content) -> None:
        put(content.question(self.id), **{str(self.field): self.value})


class Fill(_Edit):
    """A model's draft, which goes only where she has written nothing."""

    action: Literal["fill"]
    id: str
    definition: Words
    favor: Words
    against: Words

    def apply(self, content: Content) -> None:
        entry, drafted = content.entry(self.id), self.model_dump(include={*WORDING})
        put(entry, **{k: v for k, v in drafted.items() if not (entry.get(k) or "").strip()})


class DeclareSame(_Edit):
    action: Literal["same_meaning"]
    id: str | None
    value: bool

    def apply(self, content: Content) -> None:
        put(content.question(self.id), same_meaning=Bare("true") if self.value else None)


class SetNeighbour(_Edit):
    action: Literal["neighbour"]
    id: str
    value: Words

    def apply(self, content: Content) -> None:
        put(content.entry(self.id), neighbour=self.value or None)


class ChangeId(_Edit):
    action: Literal["id"]
    id: str
    value: Name

    def apply(self, content: Content) -> None:
        entry = content.entry(self.id)
        if any(other["id"] == self.value for other in content.entries if other is not entry):
            raise InputError(f"Another dimension has the id {self.value!r}. Choose a new one.")
        entry["id"] = self.value
        for other in content.entries:
            other.update({k: self.value for k in ("into", "neighbour") if other.get(k) == self.id})


class Swap(_Edit):
    """The examples of each pole go with it."""

    action: Literal["swap"]
    id: str

    def apply(self, content: Content) -> None:
        entry, scale = content.entry(self.id), content.setting.scale
        put(entry, favor=entry.get("against") or "", against=entry.get("favor") or "")
        pairs = [*zip(scale.steps(1), scale.steps(-1), strict=False)]
        mirrored = dict(pairs) | {against: favor for favor, against in pairs}
        for example in entry.get("examples") or ():
            if isinstance(example, dict) and example.get("answer") in mirrored:
                example["answer"] = mirrored[example["answer"]]


class Move(_Edit):
    action: Literal["move"]
    id: str
    by: int

    def apply(self, content: Content) -> None:
        entries = content.entries
        place = entries.index(content.entry(self.id))
        entries.insert(max(0, place + self.by), entries.pop(place))


class Add(_Edit):
    action: Literal["add"]
    name: Words = ""
    definition: Words = ""
    favor: Words = ""
    against: Words = ""
    items: tuple[str, ...] = ()
    """Texts that raise it. The first two become its examples."""

    def apply(self, content: Content) -> None:
        if not self.name:
            raise InputError("A new dimension needs a few words, or some texts.")
        entry = content.add(self.name, len(content.entries))
        examples = [content.text(item) for item in self.items[:2]]
        wording = self.model_dump(include={*WORDING} - {"name"})
        put(entry, **wording, examples=examples or None)


class Split(_Edit):
    """Two new entries follow the old one, which is dropped."""

    action: Literal["split"]
    id: str
    first: Name
    second: Name

    def apply(self, content: Content) -> None:
        whole = content.entry(self.id)
        put(whole, decision=Bare("drop"), into=None)
        place = content.entries.index(whole)
        first, second = content.add(self.first, place + 1), content.add(self.second, place + 2)
        first["neighbour"], second["neighbour"] = second["id"], first["id"]


class SetExample(_Edit):
    """Adds the text with this item id as an example, or changes the example that it is."""

    action: Literal["example"]
    id: str
    item: str
    field: Literal["answer", "reason"] = "answer"
    value: Words = ""

    def apply(self, content: Content) -> None:
        examples = content.examples(self.id)
        given = examples.get(self.item) or content.text(self.item)
        example = ({"text": given} if isinstance(given, str) else given) | {self.field: self.value}
        example = {key: value for key, value in example.items() if value}
        examples[self.item] = example["text"] if len(example) == 1 else example
        put(content.entry(self.id), examples=[*examples.values()])


class RemoveExample(_Edit):
    action: Literal["remove_example"]
    id: str
    item: str

    def apply(self, content: Content) -> None:
        others = [given for item, given in content.examples(self.id).items() if item != self.item]
        put(content.entry(self.id), examples=others or None)


_OnTheList = Decide | Merge | Split | Add | Move
_OnWords = Reword | Fill | Swap | DeclareSame | SetNeighbour | ChangeId | SetExample | RemoveExample
Edit = _OnTheList | _OnWords
