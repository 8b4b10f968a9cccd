"""The answers that annotators can give: their categories, order, poles and spellings."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict, StringConstraints

from discovery.errors import InputError, listing, suggestion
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
# These show where a step stands, but not whether it speaks for the target.
_END_WORDS = {
    1: {"agree", "positive", "satisfied", "likely", "approve", "good", "high"},
    -1: {"disagree", "negative", "dissatisfied", "unlikely", "disapprove", "bad", "poor", "low"},
    0: {"medium", "moderate"},
}
_WEAK_WORDS = {"somewhat", "slightly", "weakly", "mildly", "lean"}
_STRONG_WORDS = {"strongly", "strong", "very", "extremely", "completely", "totally"}
_NO_STEP = re.compile(
    r"(i )?(don ?t|do not|can ?t|cannot|can not) (know|tell|say|decide|choose|judge)|dk|"
    r"not sure|unsure|unclear|unknown|unrelated|irrelevant|not relevant|off topic|other|refused|"
    r"no (opinion|answer)|prefer not to (say|answer)|not applicable|does(n ?t| not) apply|"
    r"weiss nicht|keine angabe|(je )?ne sai[st] pas|no sabe|não sabe|non so|weet niet"
)
_OFF_SCALE = "This is no step of the scale. Choose it only where no step applies."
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


class _ScaleFields(NamedTuple):
    categories: tuple[str, ...]
    poles: Poles | None
    ordered: bool = False
    """Whether the categories are steps from one end to the other."""


class Scale(_ScaleFields):
    """The categories that the label and every dimension are answered in, and their poles."""

    # This is no field of the tuple, which programs unpack and stored hashes rest on.
    off_scale: tuple[str, ...] = ()
    """The last categories of an ordered scale, if they are no steps, such as "Don't know"."""

    def __new__(
        cls,
        categories: tuple[str, ...],
        poles: Poles | None,
        ordered: bool = False,
        off_scale: tuple[str, ...] = (),
    ) -> Self:
        """Make a scale of these `categories`, `poles`, `ordered` and `off_scale` as they stand."""
        scale = super().__new__(cls, categories, poles, ordered)
        scale.off_scale = off_scale
        return scale

    @classmethod
    def of(
        cls,
        categories: Sequence[str],
        sides: Sequence[str] | None = None,
        *,
        ordered: bool = False,
        off_scale: Sequence[str] = (),
    ) -> Self:
        """Make a scale and find its poles.

        Args:
            categories: The answers on offer.
            sides: The categories for favor and against, as a user typed them. By default they are
                those called favor and against, or else the two ends of an ordered scale if their
                names take opposite sides.
            ordered: Whether the categories are steps from one end to the other.
            off_scale: The answers that are no steps, whether or not `categories` lists them. Those
                such as "Don't know" need not be named, unless they stand in the very middle.

        Returns:
            The scale, with its steps first. Its `poles` are None if they could not be found.
        """
        off = _off_scale(categories, off_scale, sides or ()) if ordered else ()
        steps = [name for name in categories if name not in off]
        poles = None
        named = STANCES[:2] if sides is None else sides
        match [spelled(side, steps, initials=False) for side in named]:
            case [str(favor), str(against)] if favor != against:
                poles = Poles(favor=favor, against=against)
            case _ if ordered and sides is None and steps:
                ends = {_named_side(end): end for end in (steps[0], steps[-1])}
                if ends.keys() == {1, -1}:
                    poles = Poles(favor=ends[1], against=ends[-1])
        return cls((*steps, *off), poles, ordered, off)

    @cached_property
    def on_scale(self) -> tuple[str, ...]:
        """The categories without those that are off the scale, which come last."""
        steps = [name for name in self.categories if name not in self.off_scale]
        # A codebook of an earlier release names none, but may end in "Don't know".
        while self.ordered and len(steps) > 2 and _is_no_step(steps[-1], self.sides or ()):
            steps.pop()
        return tuple(steps)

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
        for step, name in enumerate(self.on_scale):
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
        between = [name for name in self.others if name in self.on_scale]
        return between[0] if len(between) == 1 else None

    def answers(self, question: str) -> list[str]:
        """Return the possible answers to `question`: the categories, and N/A for a dimension."""
        if question == LABEL:
            return list(self.categories)
        return [*self.categories, NOT_ADDRESSED]

    def choices(self, question: str) -> tuple[str, ...]:
        """Return what a form offers for `question`: its answers, and skip."""
        return (*self.answers(question), SKIP)

    def meanings(self, question: str) -> dict[str, str]:
        """Return what the answers with no side mean on `question`, which no codebook changes."""
        off_scale = dict.fromkeys(self.categories[len(self.on_scale) :], _OFF_SCALE)
        if question == LABEL:
            neither = "The author is neither for nor against."
            return {self.neutral: neither, **off_scale} if self.neutral else off_scale
        if not self.neutral:
            no_side = "The text does not raise this issue, or takes no side on it."
            return off_scale | {NOT_ADDRESSED: no_side}
        return {
            self.neutral: "The text raises this issue and takes neither side.",
            **off_scale,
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
    has_degrees = any(_words(name) & (_WEAK_WORDS | _STRONG_WORDS) for name in categories)
    return len(categories) > 3 and (has_degrees or step_numbers(categories) is not None)


def known_order(steps: Sequence[str]) -> list[str] | None:
    """Return `steps` from low to high, if their names show each one's place and that none lacks."""
    positions = _positions(steps)
    places = sorted(set(positions.values()))
    is_whole = places == [-place for place in reversed(places)]
    if step_numbers(steps):
        is_whole = len({round(higher - lower, 9) for lower, higher in pairwise(places)}) < 2
    is_known = is_whole and len(places) == len(steps)
    return sorted(positions, key=positions.__getitem__) if is_known else None


def order_problem(steps: Sequence[str], setting: str) -> str | None:
    """Say what the names of `steps` show to be wrong with their order, if anything.

    The words follow "The scale is ordinal, but". `setting` declares an answer to be off the scale.
    """
    if len(steps) < 2:
        return "it has fewer than two steps."
    positions = _positions(steps)
    places = list(positions.values())
    if places not in (sorted(places), sorted(places, reverse=True)):
        return "its steps are not in order."
    for end, beside in (steps[0], steps[1]), (steps[-1], steps[-2]):
        is_past_the_end = _words(beside) & _STRONG_WORDS and beside in positions
        if is_past_the_end and end not in positions and len(positions) > 2:
            return f"{end!r} stands beyond {beside!r}. If it is no step, name it in {setting}."
    return None


def order_doubt(steps: Sequence[str], setting: str) -> str | None:
    """Return a warning if the order of `steps` may be a mistake. It is as for `order_problem`."""
    positions = _positions(steps)
    unplaced = [name for name in steps if name not in positions]
    names = [fold(name) for name in steps]
    if unplaced and len(steps) > 2 and names == sorted(names) and max(map(len, names)) > 1:
        return (
            f"The steps {listing(steps)} are in alphabetical order. Unless that is their order on "
            "the scale, the weighted figures are wrong: list them from one end to the other."
        )
    worded = _worded_positions(steps)
    for end, *rest in steps[::-1], steps:
        is_odd = any(
            end not in placed and len(placed) == len(rest) for placed in (positions, worded)
        )
        if _is_numbered_apart(end, steps) or (is_odd and len(rest) > 2):
            return f"{end!r} counts as an end of the scale. If it is no step, use {setting}."
    return None


def _is_numbered_apart(end: str, steps: Sequence[str]) -> bool:
    """Return whether the other `steps` are numbered evenly, and `end` stands further off."""
    codes = _codes(steps)
    rest = sorted(code for name, code in codes.items() if name != end)
    gaps = {round(higher - lower, 9) for lower, higher in pairwise(rest)}
    if end not in codes or len(rest) < 3 or len(gaps) > 1:
        return False
    return min(abs(codes[end] - code) for code in rest) > 1.5 * gaps.pop()


def _positions(steps: Sequence[str]) -> dict[str, float]:
    """Return the place on the scale of each step whose name shows it, by a number or by words."""
    codes = _codes(steps)
    return codes if 2 * len(codes) > len(steps) else _worded_positions(steps)


def _codes(steps: Sequence[str]) -> dict[str, float]:
    """Return the number that each step's name starts with, if any."""
    numbers = {}
    for name in steps:
        if number := re.match(r"[-+]?\d+(\.\d+)?(?![\w.,]\w)", plain(name).replace("−", "-")):
            numbers[name] = float(number[0])
    return numbers


def _worded_positions(steps: Sequence[str]) -> dict[str, float]:
    positions = {}
    for name in steps:
        words = _words(name)
        ends = [end for end, known in _END_WORDS.items() if words & known]
        side = _named_side(name)
        if side is None and len(ends) == 1:
            side = ends[0]
        if side is not None and not words & {"not", "no", "t"}:  # the t of "don't"
            strength = 2 if words & _STRONG_WORDS else 1
            positions[name] = side * (0.5 if words & _WEAK_WORDS else strength)
    return positions


def _is_no_step(name: str, poles: Sequence[str]) -> bool:
    """Return whether `name` is such as "Don't know", "9 Don't know" or "Refused / No answer".

    "Neutral / Don't know" and "Never / Don't know" are steps that take in those who cannot say.
    """
    text = re.sub(r"\bn/?a\b", "not applicable", plain(name))
    parts = (re.findall(r"[^\W\d_]+", part) for part in re.split(r"[/,;|(]| or | [-–] ", text))
    first = " ".join(next(filter(None, parts), []))
    return name not in poles and bool(_NO_STEP.fullmatch(first)) and _named_side(name) is None


def _off_scale(
    categories: Sequence[str], declared: Sequence[str], poles: Sequence[str]
) -> tuple[str, ...]:
    """Return the `declared` answers, and those of `categories` that are known to be no steps."""
    off = [spelled(name, categories, initials=False) or name for name in declared]
    rest = [name for name in categories if name not in off]
    known = [name for name in rest if _is_no_step(name, poles)]
    for name in known:
        steps = [other for other in rest if other == name or other not in known]
        has_neutral = any(_named_side(step) == 0 for step in steps)
        is_midpoint = 2 * steps.index(name) + 1 == len(steps) and not has_neutral
        codes = _codes(steps)
        is_between = name in codes and min(codes.values()) < codes[name] < max(codes.values())
        if not (is_midpoint or is_between) and len(steps) > 2:
            off.append(name)
    return tuple(dict.fromkeys([name for name in categories if name in off] + off))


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

    Those are case, stray spaces, wide letters, a final full stop, British spelling, a curly
    apostrophe, the one that guards a spreadsheet cell, and the `.0` that pandas adds.
    """
    folded = fold(unicodedata.normalize("NFKC", answer)).replace("favour", "favor")
    folded = folded.replace("\u2019", "'")
    unguarded = re.sub(r"^'(?=[-+=@])|(?<=[^\W\d]{2})\.$", "", folded)
    return re.sub(r"^([-+]?\d+)\.0+$", r"\1", unguarded)
