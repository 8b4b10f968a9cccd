"""What the run left in the folder for a review to go by."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from discovery.candidates.coverage import Cover
from discovery.candidates.map import ring_order
from discovery.candidates.records import Candidate, Discovery, Mention
from discovery.codebook.consolidation import Entry
from discovery.config import Config
from discovery.corpus.texts import Text
from discovery.files.stored import read_json, read_jsonl
from discovery.models.local.embedding import default_embedder
from discovery.reading.words import looks_english
from discovery.store.folder import Folder


@dataclass(frozen=True)
class Evidence:
    texts: dict[str, Text]
    """The sample, by item."""
    mentions: list[Mention]
    candidates: dict[str, Candidate]
    """By id. There are none before a run, or if the sample has been drawn anew since."""
    warnings: list[str]
    own_embedder: str | None

    @classmethod
    def read(cls, config: Config, folder: Folder) -> Self:
        texts = {text.item: text for text in folder.sampled_texts()}
        mentions = read_jsonl(folder.mentions, Mention) if folder.mentions.exists() else []
        found = read_json(folder.candidates, Discovery) if folder.candidates.exists() else None
        if not found or {*found.uncovered}.union(*(c.items for c in found.candidates)) != {*texts}:
            return cls(texts, mentions, {}, [], config.embedding_model)
        candidates = {candidate.id: candidate for candidate in found.candidates}
        return cls(texts, mentions, candidates, found.warnings, config.embedding_model)

    @property
    def embedding_model(self) -> str:
        english = looks_english(text.text for text in self.texts.values())
        return self.own_embedder or default_embedder(english=english)

    @cached_property
    def ring(self) -> list[str]:
        """The candidates' order on the map, which then holds still while she works."""
        return ring_order({id: Cover.of(candidate) for id, candidate in self.candidates.items()})

    def finding(self, entry: Entry) -> tuple[Candidate, Cover] | None:
        """The candidate that still has this entry's words, with its texts on the entry's sides."""
        for candidate in self.candidates.values():
            poles = candidate.favor, candidate.against
            if entry.definition == candidate.definition and {entry.favor, entry.against} == {
                *poles
            }:
                cover = Cover.of(candidate)
                return candidate, cover if entry.favor == candidate.favor else cover.swapped()
        return None
