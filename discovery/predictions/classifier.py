"""The classifier that labels a corpus, and how good its labels are.

It starts from the codebook's wording, learns from the language model's labels, and then from people
and the codebook's examples. That last step is cross-fitted: a text is predicted by the fit that saw
no answer from its fold. So people's answers can correct and score it as they do any model.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from discovery.codebook.model import Codebook
from discovery.corpus.texts import Passage, Text, item_id
from discovery.predictions.embeddings import Vectors
from discovery.predictions.features import FeatureMaker, Features
from discovery.predictions.labels import LabelledRows, Quality
from discovery.predictions.people import FOLDS, Folds, PeopleAnswers
from discovery.predictions.regression import Design, Regressions, Tally, Weights, answer_groups
from discovery.predictions.table import Labels, Predictions
from discovery.progress import log
from discovery.scale import LABEL

MOST_READ = 10_000
"""The classifier learns from the language model's labels on so many texts at most."""
# Until people have checked it, the language model's word counts this many times the classifier's.
_TRUST = 10
_KAPPA_FOLDS = 5
# More answers help while there are fewer cases than this, or while the last half of them has cut
# the squared error by this share.
_FEW_CASES, _WORTHWHILE_GAIN = 15, 0.02


class _Fit(NamedTuple):
    """Weights, and for each dimension the probability from which an answer is not N/A."""

    weights: Weights
    thresholds: Mapping[str, float]


class Classifier:
    """Predicts the answer to every question of a codebook.

    Args:
        book: The codebook.
        maker: What makes the features of texts.
        read: The language model's labels on a random sample, which may be empty.
        passages: The texts of `read`, in its order.
    """

    def __init__(
        self, book: Codebook, maker: FeatureMaker, read: Predictions, passages: Sequence[Passage]
    ) -> None:
        self._book, self._maker, self._read = book, maker, read
        self._regressions = regressions = Regressions(book, maker)
        self._from_model: Weights = {}
        self._model_lesson: tuple[Design, Tally] | None = None
        if passages:
            labels = self._read_labels(read.items[:MOST_READ])
            tally = regressions.tally({q: own.probabilities for q, own in labels.items()})
            self._model_lesson = regressions.design(maker.of(passages[:MOST_READ])), tally
            self._from_model = regressions.fit(*self._model_lesson)
        self._reference = self._design(maker.reference, [""] * len(maker.reference.whole))
        self._folds = Folds()
        self._fits = [self._with_thresholds({})] * FOLDS
        self._answered: set[str] = set()

    def learn(
        self, people: PeopleAnswers, folds: Folds, known: Mapping[str, Text]
    ) -> dict[str, Quality]:
        """Learn from people and from the codebook's examples, with a fit for each fold.

        Args:
            people: People's answers and rulings.
            folds: The fold of every text.
            known: The study's texts by item, from which the examples may have been copied.

        Returns:
            How good the labels are on each question that people answered.
        """
        examples, example_tally = self._examples(known)
        if not (texts := [*people.texts, *examples]):
            return {}
        self._folds, count = folds, len(people.texts)
        self._answered = {question for question, own in people.shares.items() if own.any()}
        items = [text.item for text in people.texts] + [""] * len(examples)
        design = self._design(self._maker.of([text.passage for text in texts]), items)
        # An example was chosen for its answer, so it must not make that answer seem common.
        design.intercept[count:], design.scores[count:] = 0, 0
        answers = self._regressions.tally(people.shares) * np.sqrt(people.weights)[:, None]
        tally = np.concatenate([answers, example_tally], axis=1, dtype=np.float32)
        in_fold = folds.of(text.text for text in texts)
        _warn_of_one_fold(in_fold[:count])

        def without(left_out: NDArray[np.bool_]) -> _Fit:
            return self._with_thresholds(self._regressions.fit(design, tally * ~left_out[:, None]))

        self._fits = [without(in_fold == fold) for fold in range(FOLDS)]
        if not count:
            return {}
        halves = [without(in_fold % 2 == half) for half in (0, 1)] * (FOLDS // 2)
        labels, earlier = (self._labels(design, items, in_fold, f) for f in (self._fits, halves))
        return {
            question: _quality(question, people, labels[question], earlier[question])
            for question in self._book.questions
            if question in self._answered
        }

    def label(self, parts: Iterable[LabelledRows]) -> Iterator[LabelledRows]:
        """Yield each of the corpus's `parts` with this classifier's labels."""
        batches = ((part, [row.passage for row in part.rows]) for part in parts)
        for part, features in self._maker.stream(batches):
            items = [row.item for row in part.rows]
            in_fold = self._folds.of(row.text for row in part.rows)
            labels = self._labels(self._design(features, items), items, in_fold, self._fits)
            yield LabelledRows(part.rows, labels, [by or "classifier" for by in part.labelled_by])

    def kappa_with_model(self) -> dict[str, float | None]:
        """Return Cohen's kappa with the language model, before people's answers, by question.

        Each text is predicted by a fit that left it out.
        """
        if not self._model_lesson:
            return {}
        regressions, (design, tally) = self._regressions, self._model_lesson
        in_fold, log_odds = np.arange(len(design.offsets)) % _KAPPA_FOLDS, design.offsets.copy()
        for fold in range(_KAPPA_FOLDS):
            weights = regressions.fit(design, tally * (in_fold != fold)[:, None])
            log_odds[in_fold == fold] = regressions.log_odds(design, weights)[in_fold == fold]
        probabilities, kappa = regressions.probabilities(log_odds), {}
        thresholds = self._thresholds(probabilities)
        for question, theirs in self._read_labels(self._read.items[:MOST_READ]).items():
            ours = self._choose(question, probabilities[question], thresholds)
            shares = np.equal.outer(theirs.codes, range(theirs.probabilities.shape[1]))
            kappa[question] = _kappa(_confusion(ours, shares))
        return kappa

    def _read_labels(self, items: Iterable[str]) -> dict[str, Labels]:
        items = list(items)
        return {q: self._read.labels_on(items, q).completed() for q in self._book.questions}

    def _design(self, features: Features, items: Sequence[str]) -> Design:
        """Return a design whose offsets hold all that is known before people's answers."""
        regressions = self._regressions
        design = regressions.design(features)
        if not self._model_lesson:
            return design
        taught = regressions.log_odds(design, self._from_model)
        labels = self._read_labels(items)
        yes, no = _TRUST * regressions.tally({q: own.probabilities for q, own in labels.items()})
        offsets = np.log(yes + expit(taught)) - np.log(no + expit(-taught))
        was_read = np.array([labels[split.question].has_answer for split in regressions.splits]).T
        # People's answers can then strengthen, weaken or shift what the language model adds.
        more = [2 * (taught - design.offsets), 2 * (offsets - taught), 2 * was_read]
        return design._replace(
            offsets=offsets, scores=np.dstack([design.scores, *more]).astype("f4")
        )

    def _examples(self, known: Mapping[str, Text]) -> tuple[list[Text], Tally]:
        """Return the codebook's examples, as the `known` texts that they copy, with their tally."""
        book, splits = self._book, self._regressions.splits
        examples = [(each.id, example) for each in book.dimensions for example in each.examples]
        tally = np.zeros((2, len(examples), len(splits)), np.float32)
        for row, (question, example) in enumerate(examples):
            options = book.options(question)
            code = options.index(example.answer) if example.answer in options else None
            for column, split in enumerate(splits):
                if split.question == question:
                    raises_it = code is None and split.kind == "addressed"
                    tally[:, row, column] = code in split.yes or raises_it, code in split.no
        texts = [
            known.get(each.item or item_id(each.text))
            or Text(item="", source_id="", text=each.text)
            for _, each in examples
        ]
        return texts, tally

    def _with_thresholds(self, weights: Weights) -> _Fit:
        log_odds = self._regressions.log_odds(self._reference, weights)
        return _Fit(weights, self._thresholds(self._regressions.probabilities(log_odds)))

    def _thresholds(self, probabilities: Mapping[str, Vectors]) -> dict[str, float]:
        """Return each dimension's threshold, if the `probabilities` of random texts hold.

        The best one for all dimensions together leaves a rare one without labels, and its own best
        one gives it mostly wrong ones. So this is their geometric mean.
        """
        dimensions = [question for question in probabilities if question != LABEL]
        best = np.array([self._likeliest(q, probabilities[q])[1] for q in dimensions])
        cases = np.array([probabilities[question][:, :-1].sum() for question in dimensions])
        pooled = _best_threshold(best.ravel(), cases.sum())
        own = map(_best_threshold, best, cases)
        return {q: (pooled * each) ** 0.5 for q, each in zip(dimensions, own, strict=True)}

    def _likeliest(
        self, question: str, probabilities: Vectors
    ) -> tuple[NDArray[np.int16], Vectors]:
        """Return each text's likeliest answer but N/A, and the probability of its side."""
        favor, against, _ = answer_groups(self._book, question)
        masses = probabilities[:, : len(self._book.categories)].copy()
        steps = masses.copy()
        for side in (favor, against):  # a side's steps must not split its vote
            masses[:, side] = masses[:, side].sum(axis=1, keepdims=True)
        best = masses.max(axis=1)
        return np.where(masses == best[:, None], steps, -1).argmax(axis=1).astype(np.int16), best

    def _choose(
        self, question: str, probabilities: Vectors, thresholds: Mapping[str, float]
    ) -> NDArray[np.int16]:
        codes, probability = self._likeliest(question, probabilities)
        if question != LABEL:
            codes[probability < thresholds[question]] = len(self._book.categories)
        return codes

    def _labels(
        self, design: Design, items: Sequence[str], in_fold: NDArray[np.int64], fits: Sequence[_Fit]
    ) -> dict[str, Labels]:
        regressions, read = self._regressions, self._read_labels(items)
        labels = {q: Labels.blank(*own.probabilities.shape) for q, own in read.items()}
        for fold, (weights, thresholds) in enumerate(fits):
            rows = np.flatnonzero(in_fold == fold)
            log_odds = regressions.log_odds(design.take(rows), weights)
            for question, probabilities in regressions.probabilities(log_odds).items():
                labels[question].codes[rows] = self._choose(question, probabilities, thresholds)
                labels[question].probabilities[rows] = probabilities
        was_read = self._read.items.get_indexer(items) >= 0
        for question, theirs in read.items():
            # A failed call stays without a label, and only people's answers change the others.
            kept = was_read & ~theirs.has_answer if question in self._answered else was_read
            for ours, model in zip(labels[question], theirs, strict=True):
                ours[kept] = model[kept]
        return labels


def _best_threshold(probabilities: Vectors, cases: float) -> float:
    """Return the threshold with the best expected F1, which is half of that F1."""
    hits = np.sort(probabilities)[::-1].cumsum()
    return float((hits / (np.arange(1, len(hits) + 1) + cases)).max(initial=0))


def _warn_of_one_fold(in_fold: NDArray[np.int64]) -> None:
    largest = np.bincount(in_fold, minlength=1).max()
    if len(in_fold) >= 2 * FOLDS and 2 * largest > len(in_fold):
        log.warning(
            "%s of the %s texts that people answered are in one cluster, or in clusters that share "
            "a text. No text learns from its own cluster, so those texts' labels gain little.",
            f"{largest:,}",
            f"{len(in_fold):,}",
        )


def _quality(question: str, people: PeopleAnswers, labels: Labels, earlier: Labels) -> Quality:
    """Score `labels` against `people`. The `earlier` ones learned from half of the answers."""
    shares = people.shares[question]
    rows = np.flatnonzero(shares.any(axis=1) & labels.has_answer[: len(shares)])
    shares, weights = shares[rows], people.weights[rows]
    confusion = _confusion(labels.codes[rows], shares * weights[:, None])
    cases, f1 = len(rows), None
    if question != LABEL:
        cases = int(np.count_nonzero(shares[:, -1] <= 0.5))
        marked = confusion[:-1].sum() + confusion[:, :-1].sum()
        f1 = 2 * np.trace(confusion[:-1, :-1]) / marked if cases else None
    error, earlier_error = (
        weights @ ((each.probabilities[rows] - shares) ** 2).sum(axis=1)
        for each in (labels, earlier)
    )
    more_answers = "yes" if error < (1 - _WORTHWHILE_GAIN) * earlier_error else "little"
    return Quality(
        texts=len(rows),
        cases=cases,
        kappa=_kappa(confusion),
        f1=f1,
        more_answers="few cases" if cases < _FEW_CASES else more_answers,
    )


def _confusion(codes: NDArray[np.int16], shares: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the sum of the `shares` of each answer, with a row for each of our `codes`."""
    return np.asarray(np.eye(shares.shape[1])[codes].T @ shares)


def _kappa(confusion: NDArray[np.float64]) -> float | None:
    """Return Cohen's kappa, or None if the answers that we are compared with do not vary."""
    if np.count_nonzero(confusion.sum(axis=0)) < 2:
        return None
    joint = confusion / confusion.sum()
    chance = joint.sum(axis=0) @ joint.sum(axis=1)
    return float((np.trace(joint) - chance) / (1 - chance))
