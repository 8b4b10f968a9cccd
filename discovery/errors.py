"""The error for problems that a user can fix, and helpers that word its messages."""

import difflib
from collections.abc import Iterable, Mapping


class InputError(Exception):
    """A problem with the input that the user can fix.

    The message names the place, the cause and the fix. The command line prints it and exits with
    status 2.
    """

    @classmethod
    def together(cls, problems: Iterable[str], *, most: int = 20) -> "InputError":
        """Combine several problems into one error, so that they can be fixed in one go.

        Args:
            problems: A message for each problem.
            most: How many to show. The rest are counted.

        Returns:
            The error, ready to raise.
        """
        messages = list(problems)
        if len(messages) == 1:
            return cls(messages[0])
        lines = [f"{len(messages)} problems:"]
        lines += [f"  {message}" for message in messages[:most]]
        if len(messages) > most:
            lines.append(f"  ... and {len(messages) - most} more.")
        return cls("\n".join(lines))

    @classmethod
    def two_readings(cls, doubt: str, *readings: tuple[str, str]) -> "InputError":
        """Make an error that asks the user to choose between interpretations of the input.

        Args:
            doubt: A sentence that says what is ambiguous, and where.
            *readings: Each interpretation, paired with the flag or setting that chooses it.

        Returns:
            The error, ready to raise.
        """
        lines = [f"{doubt} Say which is meant:"]
        lines += [f"  {reading}: {choice}" for reading, choice in readings]
        return cls("\n".join(lines))


def listing(values: Iterable[object], *, most: int = 12) -> str:
    """Return up to `most` of `values` for a message, such as `'a', 'b' and 3 more`."""
    shown = [repr(_short(value)) for value in values]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def _short(value: object) -> object:
    return f"{value[:77]}..." if isinstance(value, str) and len(value) > 80 else value


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the `known` name nearest to `word`, or else all of them."""
    names = {name.casefold(): name for name in known}
    if nearest := difflib.get_close_matches(word.casefold(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Use one of {listing(names.values())}."


def about_targets(sentences: Mapping[str, Iterable[str]]) -> list[str]:
    """Return each target's `sentences` after its name. One that all of several have comes once."""
    own = {target: list(theirs) for target, theirs in sentences.items()}
    common = [s for s in next(iter(own.values()), []) if all(s in each for each in own.values())]
    if len(own) < 2:
        common = []
    return [
        *(f"Every target: {sentence}" for sentence in common),
        *(f"{target}: {s}" for target, theirs in own.items() for s in theirs if s not in common),
    ]


def counted(number: int, noun: str) -> str:
    """Return `number` with `noun` in the singular or plural, such as `1 text` or `1,200 texts`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
