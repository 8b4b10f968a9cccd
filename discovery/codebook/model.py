"""The data model of a codebook version: the questions that annotators answer."""

import re
from typing import Literal

from discovery.corpus.texts import item_id
from discovery.files.schema import Section
from discovery.files.stored import FORMAT, added_field
from discovery.names import fold
from discovery.scale import LABEL, Level, Poles, Scale


class Example(Section):
    """A text that the guidelines show as an example of a dimension."""

    text: str
    context: str = added_field("")
    """What the text answers or stands under, in a corpus that has `corpus.context`."""
    answer: str | None = None
    """The answer on this dimension. If None, the text only illustrates the issue."""
    reason: str | None = added_field(None)
    item: str | None = added_field(None)
    """The id of the study's text that this one is an edited or shortened copy of."""

    @property
    def text_id(self) -> str:
        """The item id of exactly this text in this context."""
        return item_id(self.text, self.context)


class Question(Section):
    """What the overall label and the dimensions have in common: two poles and a meaning."""

    favor: str
    against: str
    meaning: str
    """The id and the version that last changed the question's meaning, such as `cost@1`.

    Answers given under two versions can be pooled exactly when this is the same in both.
    """

    def is_swapped_in(self, favor: str, against: str) -> bool:
        """Return whether one of these new poles is the old opposite one, or lightly rewords it.

        Two poles share most of their words, so this follows the words that tell them apart.
        """
        old, new = [_words(self.favor), _words(self.against)], [_words(favor), _words(against)]
        old_marks, new_marks = ([one - other, other - one] for one, other in (old, new))
        stayed = sum(len(old_marks[side] & new_marks[side]) for side in (0, 1))
        for side in (0, 1):
            moved = len(old_marks[side] & new_marks[1 - side])
            is_alike = 2 * len(old[side] & new[1 - side]) > len(old[side] | new[1 - side])
            if is_alike and moved > max(stayed, len(old_marks[side]) / 2):
                return True
        return self.has_opposite(favor, against)

    def has_opposite(self, favor: str, against: str) -> bool:
        """Return whether one of these new poles is, word for word, the old opposite one."""
        return fold(favor) == fold(self.against) or fold(against) == fold(self.favor)


def _words(pole: str) -> set[str]:
    return set(re.findall(r"\w+", fold(pole)))


class Label(Question):
    """The overall question: the author's stance toward the target."""

    answers: dict[str, str] = {}
    """The researcher's descriptions of a scale's steps, or of the categories that are not poles."""
    same_meaning: bool = added_field(False)
    """Whether the researcher declared that a rewording keeps the meaning."""


class Dimension(Question):
    """One issue that people argue about, as annotators are asked it."""

    id: str
    name: str
    definition: str
    examples: tuple[Example, ...] = ()
    neighbour: str | None = None
    """The id of the dimension that it is most easily confused with."""
    includes: tuple[str, ...] | None = added_field(None)
    """The names of the entries merged into it. None in files written by release 1.0.0."""
    merged_from: tuple[str, ...] = ()
    """The meanings of earlier dimensions. Answers to this one can be derived from theirs."""
    same_meaning: bool = False
    """Whether the researcher declared that a rewording keeps the meaning."""


class Change(Section):
    """One difference between a codebook version and the previous one."""

    question: str
    kind: Literal["added", "dropped", "merged", "redefined", "reworded", "edited"]
    description: str


class Codebook(Section):
    """One frozen version of the codebook, as stored in `codebook/v1.yaml` and so on."""

    format: int = FORMAT
    version: int
    target: str
    categories: tuple[str, ...]
    ordered: bool = added_field(False)
    off_scale: tuple[str, ...] = added_field(())
    poles: Poles | None = None
    label: Label
    dimensions: tuple[Dimension, ...]
    changes: tuple[Change, ...] = ()
    accept_top: int | None = None
    """The number of dimensions if `--accept-top` chose any of them, and otherwise None."""

    @property
    def scale(self) -> Scale:
        """The answer categories, with their order and poles."""
        return Scale(self.categories, self.poles, self.ordered, self.off_scale)

    @property
    def level(self) -> Level:
        """The level of measurement of the answers."""
        return "ordinal" if self.ordered else "nominal"

    @property
    def sides(self) -> tuple[str, str] | None:
        """The favor and the against category, or None if the scale has no poles."""
        return self.scale.sides

    @property
    def other_categories(self) -> list[str]:
        """The categories that are on neither side."""
        return self.scale.others

    @property
    def questions(self) -> dict[str, Question]:
        """All questions by id: first the label, then the dimensions."""
        return {LABEL: self.label, **{dimension.id: dimension for dimension in self.dimensions}}

    def options(self, question: str) -> list[str]:
        """Return the possible answers to the question with this id."""
        return self.scale.answers(question)

    def meanings(self, question: str) -> dict[str, str]:
        """Return the description of each answer to the question with this id, where it has one."""
        asked = self.questions[question]
        known = self.scale.meanings(question) | self.scale.pole_meanings(asked.favor, asked.against)
        if question == LABEL:
            # On an unordered scale, `favor` and `against` alone describe the two poles.
            poles = self.sides if self.sides and not self.ordered else ()
            known |= {name: text for name, text in self.label.answers.items() if name not in poles}
        return {answer: known[answer] for answer in self.options(question) if answer in known}

    @property
    def example_items(self) -> frozenset[str]:
        """The ids of the texts that the guidelines show as examples. These are never scored."""
        return frozenset(e.item or e.text_id for d in self.dimensions for e in d.examples)


def question_names(codebook: Codebook) -> dict[str, str]:
    """Return the name that a report gives each question of `codebook`, by the question's id."""
    return {LABEL: "Overall label", **{d.id: d.name for d in codebook.dimensions}}
