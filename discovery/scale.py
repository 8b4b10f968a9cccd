"""The answers that annotators can give: their categories, order, poles and spellings."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict, StringConstraints

from discovery.errors import InputError, suggestion
from discovery.names import fold

LABEL = "label"
"""The id of the overall question. Every other question is a dimension."""
NOT_ADDRESSED = "N/A"
SKIP = "skip"
MAX_CATEGORIES = 100
MAX_DIMENSIONS = 100
STANCES = ("favor", "against", "neutral")

_ALSO_WRITTEN = {
    NOT_ADDRESSED: {
        "na",
        "n.a.",
        "n.a",
        "n / a",
        "not addressed",
        "not_addressed",
        "not applicable",
    },
    SKIP: {"skipped"},
}

_SIDE_WORDS = {
    1: {"favor", "support", "supports", "pro"},
    -1: {"against", "oppose", "opposes", "anti", "con"},
    0: {"neutral", "neither", "undecided"},
}
_DEGREE_WORDS = {"strongly", "strong", "very", "somewhat", "slightly", "weakly", "mildly", "lean"}
_STRONG_WORDS = {"strongly", "strong", "very"}
_WEAKEST = "Mildly, or with reservations"
_STRONGEST = "Firmly or emphatically"
_DEGREES = {2: (_WEAKEST, _STRONGEST), 3: (_WEAKEST, "Plainly, with no emphasis", _STRONGEST)}

Level = Literal["nominal", "ordinal"]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Poles(BaseModel):
    """The two categories that speak for and against the target."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    favor: Phrase
    against: Phrase


class Scale(NamedTuple):
    """The categories that the label and every dimension are answered in, and their poles."""

    categories: tuple[str, ...]
    poles: Poles | None
    ordered: bool = False
    """Whether the categories are steps from one end to the other."""

    @classmethod
    def of(
        cls, categories: Sequence[str], sides: Sequence[str] | None = None, *, ordered: bool = False
    ) -> Self:
        """Make a scale and find its poles.

        Args:
            categories: The answers on offer.
            sides: The categories for favor and against, as a user typed them. By default they are
                those called favor and against, or else the two ends of an ordered scale if their
                names take opposite sides.
            ordered: Whether the categories are steps from one end to the other.

        Returns:
            The scale. Its `poles` are None if they could not be found.
        """
        named = STANCES[:2] if sides is None else sides
        match [spelled(side, categories, initials=False) for side in named]:
            case [str(favor), str(against)] if favor != against:
                return cls(tuple(categories), Poles(favor=favor, against=against), ordered)
        if ordered and sides is None and categories:
            ends = {_named_side(end): end for end in (categories[0], categories[-1])}
            if ends.keys() == {1, -1}:
                return cls(tuple(categories), Poles(favor=ends[1], against=ends[-1]), ordered)
        return cls(tuple(categories), None, ordered)

    @property
    def signs(self) -> dict[str, int]:
        """Each category's side: 1 for the target, -1 against it, and 0 for neither.

        An ordered scale changes sides at its neutral step, or else midway between the poles.
        """
        signs = dict.fromkeys(self.categories, 0)
        if not self.poles:
            return signs
        if not self.ordered:
            pole_signs = {self.poles.favor: 1, self.poles.against: -1}
            return {name: pole_signs.get(name, 0) for name in self.categories}
        favor = self.categories.index(self.poles.favor)
        against = self.categories.index(self.poles.against)
        between = range(min(favor, against) + 1, max(favor, against))
        neutral = [step for step in between if _named_side(self.categories[step]) == 0]
        middle = neutral[0] if neutral else (favor + against) / 2
        for step, name in enumerate(self.categories):
            if step != middle:
                signs[name] = 1 if (step > middle) == (favor > against) else -1
        return signs

    def steps(self, sign: int) -> list[str]:
        """Return the categories whose side is `sign` (1 or -1), mildest first."""
        names = [name for name, side in self.signs.items() if side == sign]
        return names[::-1] if self.categories[0] in names else names

    @property
    def has_degrees(self) -> bool:
        """Whether a side has several steps."""
        return max(len(self.steps(1)), len(self.steps(-1))) > 1

    @property
    def mildest(self) -> Poles | None:
        """The mildest step on each side, for an annotator who can tell a side but not a degree."""
        if not self.poles:
            return None
        return Poles(favor=self.steps(1)[0], against=self.steps(-1)[0])

    def pole_meanings(self, favor: str, against: str) -> dict[str, str]:
        """Return what each category with a side means, given a question's wording of its poles."""
        meanings = {}
        for sign, pole in (1, favor), (-1, against):
            steps = self.steps(sign)
            count = len(steps)
            numbered = [f"With strength {number} of {count}" for number in range(1, count + 1)]
            for step, degree in zip(steps, _DEGREES.get(count, numbered), strict=True):
                meanings[step] = f"{degree}: {pole}" if count > 1 else pole
        return meanings

    @property
    def sides(self) -> tuple[str, str] | None:
        """The favor and the against category."""
        return (self.poles.favor, self.poles.against) if self.poles else None

    @property
    def side_names(self) -> tuple[str, str]:
        """The headings that a form gives the two sides."""
        if self.sides and not self.has_degrees:
            return self.sides
        return "For the target", "Against the target"

    @property
    def others(self) -> list[str]:
        """The categories that are on neither side."""
        return [name for name, sign in self.signs.items() if not sign]

    @property
    def neutral(self) -> str | None:
        """The category between the poles, if there is exactly one."""
        return self.others[0] if len(self.others) == 1 else None

    def answers(self, question: str) -> list[str]:
        """Return the possible answers to `question`: the categories, and N/A for a dimension."""
        if question == LABEL:
            return list(self.categories)
        return [*self.categories, NOT_ADDRESSED]

    def choices(self, question: str) -> tuple[str, ...]:
        """Return what a form offers for `question`: its answers, and skip."""
        return (*self.answers(question), SKIP)

    def meanings(self, question: str) -> dict[str, str]:
        """Return what the neutral answer and N/A mean on `question`, which no codebook changes."""
        if question == LABEL:
            return {self.neutral: "The author is neither for nor against."} if self.neutral else {}
        if not self.neutral:
            return {NOT_ADDRESSED: "The text does not raise this issue, or takes no side on it."}
        return {
            self.neutral: "The text raises this issue and takes neither side.",
            NOT_ADDRESSED: "The text does not raise this issue.",
        }

    def read(self, typed: str) -> str | None:
        """Return the category, N/A or skip that `typed` spells, or None if it spells none."""
        return spelled(typed, [*self.categories, NOT_ADDRESSED, SKIP])


def is_ordinal(level: str) -> bool:
    """Return whether `level` is `ordinal`. Raise `InputError` if it is not `nominal` either."""
    if fold(level) not in ("nominal", "ordinal"):
        raise InputError(f"--scale: {level!r} is no scale. {suggestion(level, get_args(Level))}")
    return fold(level) == "ordinal"


def step_numbers(categories: Sequence[str]) -> list[float] | None:
    """Return `categories` as numbers, or None unless all of them are numbers."""
    texts = [plain(name).replace("−", "-") for name in categories]
    are_numbers = all(re.fullmatch(r"[-+]?\d+(\.\d+)?", text) for text in texts)
    return [float(text) for text in texts] if are_numbers else None


def looks_ordered(categories: Sequence[str]) -> bool:
    """Return whether `categories` look like the steps of an ordered scale.

    That takes at least four, since three numbers are as often codes for favor, against and none.
    """
    has_degrees = any(_words(name) & _DEGREE_WORDS for name in categories)
    return len(categories) > 3 and (has_degrees or step_numbers(categories) is not None)


def is_in_order(categories: Sequence[str]) -> bool:
    """Return False if the names of `categories` show that they are out of order."""
    positions = step_numbers(categories)
    if positions is None:
        positions = []
        for name in categories:
            side = _named_side(name)
            if side is not None:
                positions.append(2 * side if _words(name) & _STRONG_WORDS else side)
    return positions in (sorted(positions), sorted(positions, reverse=True))


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", plain(name)))


def _named_side(name: str) -> int | None:
    """Return the side that a category's name takes, or None if it does not name exactly one."""
    sides = [side for side, words in _SIDE_WORDS.items() if words & _words(name)]
    if 0 in sides or plain(name) == "0":
        return 0
    return sides[0] if len(sides) == 1 else None


def spelled(typed: str, answers: Sequence[str], *, initials: bool = True) -> str | None:
    """Find the answer that someone meant, trying the closest kinds of match first.

    Args:
        typed: What they typed.
        answers: The answers on offer.
        initials: Whether a single letter may stand for the answer that starts with it.

    Returns:
        The answer, or None if there is no match or several equally close ones.
    """
    bare = plain(typed)
    for matches in (
        [answer for answer in answers if answer == typed],
        [answer for answer in answers if fold(answer) == fold(typed)],
        [answer for answer in answers if plain(answer) in (bare, bare.removesuffix("."))],
        [answer for answer in answers if bare[:1].isdigit() and plain(answer) == f"+{bare}"],
        [answer for answer in answers if bare in _ALSO_WRITTEN.get(answer, ())],
        [answer for answer in answers if initials and bare.isalpha() and plain(answer)[:1] == bare],
    ):
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


def plain(answer: str) -> str:
    """Return `answer` without the differences that typing and saving introduce.

    Those are case, stray spaces, wide letters, a final full stop, British spelling, the apostrophe
    that guards a spreadsheet cell, and the `.0` that pandas adds.
    """
    folded = fold(unicodedata.normalize("NFKC", answer)).replace("favour", "favor")
    unguarded = re.sub(r"^'(?=[-+=@])|(?<=[^\W\d]{2})\.$", "", folded)
    return re.sub(r"^([-+]?\d+)\.0+$", r"\1", unguarded)
