"""Have the reader answer a codebook's questions, for `annotate` and for `label`."""

from collections.abc import Sequence
from dataclasses import dataclass

from discovery.codebook.consolidation import Entry
from discovery.codebook.model import Codebook, Dimension
from discovery.corpus.texts import Passage, in_context
from discovery.errors import listing
from discovery.predictions.table import Labels
from discovery.progress import log, track
from discovery.reading.queries import Query, Reading, Wording, WorkedExample
from discovery.reading.reader import FIRST_TEXTS, Reader
from discovery.scale import LABEL


@dataclass(frozen=True)
class CodebookReadings:
    """A model's answers to a codebook on some texts."""

    codebook: Codebook
    by_question: dict[str, list[Reading]]
    """For each question, a reading of each text, in the order of the texts."""

    @property
    def failures(self) -> list[str]:
        """Why each missing answer is missing."""
        readings = (reading for column in self.by_question.values() for reading in column)
        return [reading.failure or "" for reading in readings if reading.answer is None]

    @property
    def asked(self) -> int:
        """The number of texts times the number of questions."""
        return sum(map(len, self.by_question.values()))

    def labels(self) -> dict[str, Labels]:
        """Return each question's answers as codes and probabilities."""
        labels = {}
        for question, readings in self.by_question.items():
            options = self.codebook.options(question)
            codes, probabilities = labels[question] = Labels.blank(len(readings), len(options))
            for row, reading in enumerate(readings):
                if reading.answer is not None:
                    weights = reading.probabilities or {reading.answer: 1}
                    codes[row] = options.index(reading.answer)
                    probabilities[row] = [weights.get(option, 0) for option in options]
        return labels


def answer_codebook(
    reader: Reader, codebook: Codebook, texts: Sequence[Passage], *, retry_failed: bool = False
) -> CodebookReadings:
    """Return the answers of `reader` to every question of `codebook` on each of `texts`.

    If most answers on the first texts fail, only those are returned, and the rest is not paid for.
    With `retry_failed`, what failed in an earlier command is asked again.
    """
    wordings = wordings_of(codebook)
    _warn_of_template_poles(reader, codebook)
    distinct = list(dict.fromkeys(texts))
    questions = len(set(wordings.values()))
    stream = reader.stream(distinct, list(wordings.values()), retry_failed=retry_failed)
    readings: dict[Query, Reading] = {}
    for query, reading in track(stream, "Answering questions", len(distinct) * questions):
        readings[query] = reading
        if len(readings) == FIRST_TEXTS * questions and _mostly_failed(readings):
            texts = texts[:FIRST_TEXTS]
            break
    by_question = {
        question: [readings[Query(text, wording)] for text in texts]
        for question, wording in wordings.items()
    }
    return CodebookReadings(codebook, by_question)


def wordings_of(codebook: Codebook) -> dict[str, Wording]:
    """Return each question of `codebook` as the reader takes it, by the question's id."""
    label, meanings = codebook.label, codebook.meanings(LABEL)
    own_meanings = tuple((name, meanings[name]) for name in label.answers if name in meanings)
    overall = Wording(label.favor, label.against, is_overall=True, own_meanings=own_meanings)
    return {LABEL: overall} | {each.id: wording_of(each) for each in codebook.dimensions}


def wording_of(dimension: Dimension | Entry) -> Wording:
    """Return a `dimension` of a codebook or of the consolidation file as the reader takes it."""
    examples = tuple(
        WorkedExample(in_context(e.text, e.context), e.answer, e.reason) for e in dimension.examples
    )
    return Wording(
        dimension.favor, dimension.against, dimension.name, dimension.definition, examples
    )


def _mostly_failed(readings: dict[Query, Reading]) -> bool:
    return 2 * sum(reading.answer is None for reading in readings.values()) > len(readings)


def _warn_of_template_poles(reader: Reader, codebook: Codebook) -> None:
    wordings = wordings_of(codebook).values()
    names = [w.name for w in wordings if w.name and w.has_template_poles(codebook.target)]
    if names and reader.chat.endpoint.is_in_process:
        log.warning(
            "The poles of %s only take a side on the target, so this model's sides follow the "
            "overall stance and overstate overlap. Say in consolidation.yaml what each side holds.",
            listing(names),
        )
