"""The consolidation file as plain lists and dicts, for an edit to change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from discovery.candidates.drafts import Draft, capitalized
from discovery.candidates.ids import distinct_ids
from discovery.codebook.entries import WORDING, Entry
from discovery.codebook.model import Codebook
from discovery.corpus.texts import Text, item_id
from discovery.errors import InputError
from discovery.files.yaml_patch import Bare
from discovery.scale import LABEL, Scale

Plain = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    """What a change must know of the study."""

    scale: Scale
    texts: Mapping[str, Text]
    history: Sequence[Codebook]


@dataclass(frozen=True)
class Content:
    plain: Plain
    setting: Setting

    @property
    def entries(self) -> list[Plain]:
        return self.plain.get("dimensions") or []

    def entry(self, id: str) -> Plain:
        if found := next((e for e in self.entries if e["id"].strip() == id), None):
            return found
        raise InputError(f"The consolidation file no longer has {id!r}.")

    def question(self, id: str | None) -> Plain:
        """An entry or, for None, the label."""
        if id is not None:
            return self.entry(id)
        label = self.plain[LABEL] = self.plain.get(LABEL) or {}
        return label

    def text(self, item: str) -> str:
        if item not in self.setting.texts:
            raise InputError(f"The sample no longer has the text {item!r}.")
        return self.setting.texts[item].text

    def examples(self, id: str) -> dict[str, Plain | str]:
        """An entry's, by item."""
        given = self.entry(id).get("examples") or ()
        return {item_id(e if isinstance(e, str) else e["text"]): e for e in given}

    def add(self, name: str, place: int) -> Plain:
        """A kept entry, under an id that neither the file nor an earlier codebook has."""
        earlier = (d.id for book in self.setting.history for d in book.dimensions)
        taken = dict.fromkeys([*earlier, *(e["id"].casefold() for e in self.entries)], ("?",) * 3)
        [id] = distinct_ids([Draft(name, "", "", "")], taken)
        entry = {"id": id, "decision": Bare("keep")} | dict.fromkeys(WORDING, "")
        entry["name"] = capitalized(name)
        self.plain["dimensions"] = [*self.entries[:place], entry, *self.entries[place:]]
        return entry


def put(entry: Plain, **values: Any) -> None:
    """Set keys, or with None remove them. A new key goes where a drafted file has it."""
    usual = [*Entry.model_fields]
    for key, value in values.items():
        if value is None:
            entry.pop(key, None)
        elif key in entry:
            entry[key] = value
        else:
            pairs, earlier = [*entry.items()], usual[: usual.index(key)]
            place = max((n + 1 for n, pair in enumerate(pairs) if pair[0] in earlier), default=0)
            entry.clear()
            entry.update([*pairs[:place], (key, value), *pairs[place:]])
