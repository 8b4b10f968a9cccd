"""The alternative annotator test (Calderon, Reichart and Dror, 2025).

Each person is left out in turn. On each text, the model and that person are scored by how many of
the other people they match, and each wins where its score is at least the other's. On an ordered
scale a near miss is a partial match, which ranks answers as the paper's negative RMSE does.
"""

import numpy as np
from numpy.typing import NDArray

from discovery.agreement.figures import ALPHA
from discovery.evaluation.results import AltTest, AnnotatorComparison
from discovery.evaluation.votes import Votes
from discovery.predictions.table import NO_ANSWER

MIN_TEXTS = 30


def alt_test(
    votes: Votes, codes: NDArray[np.intp], predicted: NDArray[np.bool_], epsilon: float
) -> AltTest:
    """Test whether a model could stand in for an annotator on one question.

    Args:
        votes: People's votes on the question.
        codes: The code of the model's answer on each text. On a text that is `predicted`,
            `NO_ANSWER` stands for tied probabilities, which match nobody.
        predicted: Whether the model has a prediction for each text.
        epsilon: The advantage that a person may have: 0.2 for experts, 0.1 for crowd workers.

    Returns:
        The verdict, with the comparison for each person who has `MIN_TEXTS` usable texts.
    """
    from scipy.stats import false_discovery_control  # slow to import

    leads = _model_leads(votes, codes, predicted)
    tested = sorted(name for name in leads if len(leads[name]) >= MIN_TEXTS)
    untested = sorted(leads.keys() - set(tested))
    if not tested:
        reason = f"it needs {MIN_TEXTS} texts a person, each answered by someone else too"
        return AltTest(passed=None, passed_reason=reason, too_few_texts=untested)
    # The person's win minus the model's is 1, 0 or -1: the opposite of the lead's sign.
    p_values = [_p_value(-np.sign(leads[name]), epsilon) for name in tested]
    people = [
        AnnotatorComparison(
            annotator=name,
            texts=len(leads[name]),
            model_wins=np.mean(leads[name] >= 0),
            person_wins=np.mean(leads[name] <= 0),
            p=p,
        )
        for name, p in zip(tested, false_discovery_control(p_values, method="by"), strict=True)
    ]
    replaced = sum(person.p <= ALPHA for person in people)
    return AltTest(
        passed=2 * replaced >= len(people),
        people=people,
        replaced=replaced,
        advantage=np.mean([person.model_wins for person in people]),
        too_few_texts=untested,
    )


def _model_leads(
    votes: Votes, codes: NDArray[np.intp], predicted: NDArray[np.bool_]
) -> dict[str, NDArray[np.float64]]:
    """Return, for each person and text, how many more of the others the model matches."""
    others, rows, guess = votes.others, np.arange(len(votes.text)), codes[votes.text]
    matches = others @ votes.likeness
    model_matches = np.where(guess == NO_ANSWER, 0, matches[rows, guess])
    leads = (model_matches - matches[rows, votes.code]).round(9)
    usable = others.any(axis=1) & predicted[votes.text]
    return {str(name): leads[usable & (votes.annotator == name)] for name in set(votes.annotator)}


def _p_value(advantages: NDArray[np.float64], epsilon: float) -> float:
    from scipy.stats import ttest_1samp

    if np.ptp(advantages) == 0:  # The t statistic is infinite.
        return float(advantages[0] >= epsilon)
    return float(ttest_1samp(advantages, epsilon, alternative="less").pvalue)
