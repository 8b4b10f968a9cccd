"""One response to one question about one text: a line of `annotations.jsonl`."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, PositiveInt, model_validator

from discovery.config import NOT_ADDRESSED, SKIP

MAIN_ROUND = "main"

Kind = Literal["person", "model"]
Status = Literal["answered", "not_addressed", "skipped", "failed"]

_WORDS: dict[Status, str] = {"not_addressed": NOT_ADDRESSED, "skipped": SKIP}


class Annotation(BaseModel):
    """A question that was not asked, or was left blank, has no record."""

    model_config = ConfigDict(frozen=True)

    item: str
    annotator: str
    kind: Kind
    question: str
    """`label`, or the dimension's id in the version that `codebook` names."""
    round: str
    codebook: PositiveInt
    source: str
    """The name of the collected file, or of the model."""
    status: Status
    answer: str | None = None
    """One of the codebook's categories, exactly when the status is `answered`."""
    note: str | None = None
    """The annotator's note on the text, or why a model's call failed."""
    packet: str | None = None
    source_hash: str | None = None
    """A hash of the collected file, or of the model's prompt and settings."""
    simulated: bool = False

    @model_validator(mode="after")
    def _answer_goes_with_status(self) -> Self:
        if (self.status == "answered") != (self.answer is not None):
            raise ValueError("there must be an answer exactly when the status is `answered`")
        return self

    @property
    def response(self) -> str:
        """As a form shows it: a category, `N/A` or `skip`; or else `failed`."""
        return self.answer or _WORDS.get(self.status, self.status)


def status_and_answer(response: str) -> tuple[Status, str | None]:
    """How a category, `N/A` or `skip` is stored."""
    for status, word in _WORDS.items():
        if response == word:
            return status, None
    return "answered", response


def is_pilot(round_name: str) -> bool:
    """Pilots stay out of the headline figures."""
    return round_name.casefold().startswith("pilot")
