"""The alternative annotator test (Calderon, Reichart and Dror, 2025).

Each person is left out in turn. On each text, the model and that person are scored by how many of
the other people they match, and each wins where its score is at least the other's.
On an ordered scale a near miss is a partial match, which ranks as their negative RMSE does.
"""

import numpy as np

from discovery.agreement.figures import ALPHA
from discovery.evaluation.judgments import NONE, Codes, Flags, Floats, Votes
from discovery.evaluation.results import AltTest, Duel

MIN_TEXTS = 30


def alt_test(votes: Votes, model: Codes, predicted: Flags, epsilon: float) -> AltTest:
    """`epsilon` is the advantage that a person may have: 0.2 for experts, 0.1 for crowd workers.

    On a text that is `predicted`, the code NONE is a tie, which matches nobody.
    """
    from scipy.stats import false_discovery_control  # slow to import

    others, rows, guess = votes.others, np.arange(len(votes.text)), model[votes.text]
    matches = others @ votes.likeness
    lead = (matches[rows, guess] * (guess != NONE) - matches[rows, votes.code]).round(9)
    usable = others.any(axis=1) & predicted[votes.text]
    leads = {str(name): lead[usable & (votes.annotator == name)] for name in set(votes.annotator)}
    tested = sorted(name for name in leads if len(leads[name]) >= MIN_TEXTS)
    untested = sorted(leads.keys() - set(tested))
    if not tested:
        why = f"it needs {MIN_TEXTS} texts a person, each answered by someone else too"
        return AltTest(passed=None, passed_reason=why, too_few_texts=untested)
    # The person's win minus the model's is 1, 0 or -1: the opposite of the lead's sign.
    raw = [_p_value(-np.sign(leads[name]), epsilon) for name in tested]
    people = [
        Duel(
            annotator=name,
            texts=len(leads[name]),
            model_wins=np.mean(leads[name] >= 0),
            person_wins=np.mean(leads[name] <= 0),
            p=p,
        )
        for name, p in zip(tested, false_discovery_control(raw, method="by"), strict=True)
    ]
    replaced = sum(person.p <= ALPHA for person in people)
    return AltTest(
        passed=2 * replaced >= len(people),
        people=people,
        replaced=replaced,
        advantage=np.mean([person.model_wins for person in people]),
        too_few_texts=untested,
    )


def _p_value(advantages: Floats, epsilon: float) -> float:
    from scipy.stats import ttest_1samp

    if np.ptp(advantages) == 0:  # the t statistic is infinite
        return float(advantages[0] >= epsilon)
    return float(ttest_1samp(advantages, epsilon, alternative="less").pvalue)
