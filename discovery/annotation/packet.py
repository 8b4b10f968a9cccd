"""What one annotator is shown, whatever the format. It holds no answer and no corpus column."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from discovery.annotation.rounds import Assignment
from discovery.codebook.model import LABEL, Codebook, Dimension
from discovery.config import NOT_ADDRESSED, SKIP


class Prompt(NamedTuple):
    """A question as a form puts it."""

    id: str
    name: str
    definition: str
    poles: tuple[tuple[str, str], ...]
    """What each of the two directions is called, and what it means here."""
    choices: tuple[str, ...]


@dataclass(frozen=True)
class Packet:
    assignment: Assignment
    codebook: Codebook
    texts: dict[str, str]
    """By item, in the order shown."""

    @property
    def prompts(self) -> list[Prompt]:
        return [_prompt(self.codebook, question) for question in self.assignment.questions]

    @property
    def shows_dimensions(self) -> bool:
        """A label given before the dimensions must be given without having seen them."""
        return self.assignment.layers != "label"


def choices(codebook: Codebook, question: str) -> tuple[str, ...]:
    """Every question can be skipped, but only a dimension can go unaddressed."""
    return (*codebook.categories, *([] if question == LABEL else [NOT_ADDRESSED]), SKIP)


def one_line(wording: str) -> str:
    """The codebook's words without line breaks, or the control characters that XML cannot hold."""
    return re.sub("[\x00-\x1f\ufffe\uffff]", "", " ".join(wording.split()))


def _prompt(codebook: Codebook, question_id: str) -> Prompt:
    question = codebook.questions[question_id]
    if isinstance(question, Dimension):
        name, definition = question.name, question.definition
    else:
        name, definition = "Overall stance", f"The author's stance toward: {codebook.target}"
    named = codebook.poles
    poles = (
        (named.favor if named else "For the target", question.favor),
        (named.against if named else "Against the target", question.against),
    )
    return Prompt(question_id, name, definition, poles, choices(codebook, question_id))
