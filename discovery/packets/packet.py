"""What a packet shows an annotator, and the interface of a packet format."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from discovery.answers.rounds import Assignment
from discovery.codebook.guidelines import Block, guideline_blocks
from discovery.codebook.model import Codebook, Dimension
from discovery.corpus.texts import Text

CONTEXT_NOTICE = "Context: it helps you to understand the text, and is not judged itself."
_HOW_TO_RULE = (
    "You settle the questions on which the annotators disagreed. They had the guidelines above.",
    "Read the whole text, then their answers and notes. You may discuss it with them.",
    "Rule by the guidelines. The majority may be wrong, and you may give an answer that none gave.",
    "Give your reason. It can become an example in the next version of the guidelines.",
    "A skip or a blank leaves the dispute open, and you can rule on it later.",
)


class FormField(NamedTuple):
    """A question as a form shows it."""

    id: str
    name: str
    definition: str
    poles: tuple[tuple[str, str], ...]
    """The name and the description of each of the two poles."""
    choices: tuple[str, ...]


class Opinion(NamedTuple):
    """One annotator's answers and note on a text. Only an adjudicator is shown these."""

    annotator: str
    answers: dict[str, str]
    note: str


@dataclass(frozen=True)
class Packet:
    """Everything that one annotator is shown on one target, in any format."""

    assignment: Assignment
    codebook: Codebook
    texts: dict[str, Text]
    """The texts by item id, in the order shown."""
    earlier: Sequence[Codebook] = ()
    """The versions before `codebook`, whose changes the guidelines list too."""
    opinions: Mapping[str, Sequence[Opinion]] = field(default_factory=dict)
    """In an adjudicator's packet, the annotators' answers by item id."""

    @property
    def target(self) -> str:
        """What its texts take a stance on."""
        return self.codebook.target

    @property
    def is_for_rulings(self) -> bool:
        """Whether the packet is for an adjudicator."""
        return self.assignment.kind == "ruling"

    @property
    def has_context(self) -> bool:
        """Whether any of the texts has a context to show beside it."""
        return any(text.context for text in self.texts.values())

    @property
    def guidelines(self) -> list[Block]:
        """The guidelines that go with the packet."""
        blocks = guideline_blocks(self.codebook, self.earlier, dimensions=self.shows_dimensions)
        if self.is_for_rulings:
            start = blocks.index(Block("heading", "Procedure")) + 1
            end = next(n for n in range(start, len(blocks)) if blocks[n].kind == "heading")
            blocks[start:end] = [Block("item", step) for step in _HOW_TO_RULE]
        return blocks

    @property
    def question_names(self) -> dict[str, str]:
        """The name of each of the codebook's questions by id, whether or not the packet asks it."""
        return {name: _field(self.codebook, name).name for name in self.codebook.questions}

    @property
    def fields(self) -> list[FormField]:
        """The questions that the packet asks."""
        return [_field(self.codebook, question) for question in self.assignment.questions]

    @property
    def shows_dimensions(self) -> bool:
        """False in a label-only pass, where the annotator must not see the dimensions yet."""
        return self.assignment.layers != "label" or self.is_for_rulings


@dataclass(frozen=True)
class PacketFormat:
    """A file format for packets. Whatever comes back from one is read as a table."""

    name: str
    """The value of `--format` that selects it."""
    how_to_send: str
    """Tells the researcher what to do with the files."""
    write: Callable[[str, Sequence[Packet]], dict[str, bytes]]
    """Takes a name and one annotator's packets, one for each target, which go out as one.

    It returns the content of each file, by its path within the round's folder.
    """
    check_returned: Callable[[Path], None] = lambda path: None
    """Raises `InputError` for a file of this format that cannot hold answers."""
    warn_of_texts: Callable[[Collection[Text]], None] = lambda texts: None
    """Warns if the format would show some of a round's texts badly."""


def one_line(wording: str) -> str:
    """Return `wording` without line breaks, and without characters that XML cannot hold."""
    return re.sub("[\x00-\x1f\ufffe\uffff]", "", " ".join(wording.split()))


def _field(codebook: Codebook, question_id: str) -> FormField:
    question = codebook.questions[question_id]
    if isinstance(question, Dimension):
        name, definition = question.name, question.definition
    else:
        name, definition = "Overall stance", f"The author's stance toward: {codebook.target}"
    poles = zip(codebook.scale.side_names, (question.favor, question.against), strict=True)
    return FormField(
        question_id, name, definition, tuple(poles), codebook.scale.choices(question_id)
    )
