"""A methods paragraph that says only what was recorded or computed."""

from collections.abc import Iterable, Iterator, Sequence

from discovery import __version__
from discovery.agreement.figures import defined
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement
from discovery.agreement.weighting import PERMUTATIONS
from discovery.errors import counted
from discovery.report.prose import joined


def methods_text(result: Agreement, more: Iterable[Sequence[str]] = ()) -> list[str]:
    """Paragraphs on the data, on the analysis, and with the sentences of each further section.

    A section leaves out what has been said before it.
    """
    data = [sentence for t in result.targets for sentence in _data(t)]
    software = f"Figures were computed with dimension-discovery {__version__}."
    further = [[sentence for sentence in own if sentence not in data] for own in more]
    return [" ".join(own) for own in (data, [*_analysis(result), software], *further) if own]


def _data(t: TargetAgreement) -> Iterator[str]:
    questions = "an overall label"
    if t.dimensions:
        names = "; ".join(d.name for d in t.dimensions)
        questions += f" and {counted(len(t.dimensions), 'dimension')} ({names})"
    how = "inferred from the answers" if t.categories_inferred else "declared"
    yield (
        f'For "{t.target}", the data hold answers from {counted(t.n_annotators, "annotator")} on '
        f"{counted(t.n_items, 'text')} to {questions}, with q = {len(t.categories)} categories "
        f"({', '.join(t.categories)}; {how}{', in order' * t.ordered})."
    )
    if unscored := [d.name for d in t.dimensions if not defined(d.ac1)]:
        yield (
            f"{t.coefficient.upper()} was undefined for {joined(unscored)}, which the dimension "
            "mean leaves out."
        )
    yield from t.facts
    yield from t.disclosures


def _analysis(result: Agreement) -> Iterator[str]:
    yield (
        "We report observed agreement (agreeing pairs of annotators over all pairs), Gwet's AC1, "
        "Fleiss' kappa and Krippendorff's alpha, leaving out missing and N/A answers. AC1 and "
        "kappa weigh each text alike, whatever its number of answers. The 95% "
        "intervals for AC1 are Agresti-Coull intervals on the rate of disagreement, at the "
        "effective sample size given by AC1's linearized variance."
    )
    if any(t.ordered for t in result.targets):
        yield (
            "On ordered categories we report Gwet's AC2 and observed agreement with quadratic "
            "weights, with intervals made in the same way, and Krippendorff's ordinal alpha. "
            "Conflict and the weighting test take each step's side, not its strength."
        )
    if result.across.targets:
        name = result.coefficient
        seeds = joined(dict.fromkeys(str(t.seed) for t in result.targets))
        yield (
            f"Projection loss is the dimensions' mean {name} minus the label's, and retention is "
            f"the label's {name} over that mean. Matched loss compares each dimension with the "
            "label only where the same annotator answered that dimension. Their 95% intervals are "
            f"percentiles of {result.targets[0].resamples:,} paired bootstrap resamples of texts "
            f"(seed {seeds}). Binomial and sign tests are one-sided and count a tie as a failure."
        )
    if tested := [
        t.target for t in result.targets if defined(t.weighting.p) and t.weighting.texts > 1
    ]:
        scope = "" if len(tested) == len(result.targets) else f" for {joined(tested)}"
        yield (
            f"Whether annotators weigh dimensions differently was tested{scope} on conflicting "
            "texts with split labels, taking the larger p of two permutation tests "
            f"({PERMUTATIONS:,} permutations each)."
        )
