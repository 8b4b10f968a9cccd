"""The agreement report's methods text, which says only what was recorded or computed."""

from collections.abc import Iterable, Iterator, Sequence

from discovery import __version__
from discovery.agreement.figures import defined
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement
from discovery.agreement.weighting import PERMUTATIONS
from discovery.errors import counted
from discovery.report.agreement.tables import describe_categories
from discovery.report.prose import attributed, joined


def methods_text(result: Agreement, sections: Iterable[Sequence[str]] = ()) -> list[str]:
    """Write the methods text.

    Args:
        result: The agreement figures.
        sections: The sentences of each further section of the report. A sentence that the
            paragraph on the data already has is left out.

    Returns:
        A paragraph on the data, one on the analysis, and one for each section that has sentences.
    """
    data = [sentence for target in result.targets for sentence in _data(target)]
    facts = {target.target: [*target.facts, *target.disclosures] for target in result.targets}
    data += attributed(facts) if len(facts) > 1 else facts[result.targets[0].target]
    software = f"Figures were computed with dimension-discovery {__version__}."
    paragraphs = [data, [*_analysis(result), software]]
    for sentences in sections:
        paragraphs.append([sentence for sentence in sentences if sentence not in data])
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def _data(target: TargetAgreement) -> Iterator[str]:
    questions = "an overall label"
    if target.dimensions:
        names = "; ".join(dimension.name for dimension in target.dimensions)
        questions += f" and {counted(len(target.dimensions), 'dimension')} ({names})"
    annotators, texts = counted(target.n_annotators, "annotator"), counted(target.n_items, "text")
    yield (
        f'For "{target.target}", the data hold answers from {annotators} on {texts} to '
        f"{questions}, with q = {len(target.categories)} categories "
        f"({describe_categories(target)})."
    )
    unscored = [dimension.name for dimension in target.dimensions if not defined(dimension.ac1)]
    if unscored:
        yield (
            f"{target.coefficient.upper()} was undefined for {joined(unscored)}, which the "
            "dimension mean leaves out."
        )


def _analysis(result: Agreement) -> Iterator[str]:
    yield (
        "We report observed agreement (agreeing pairs of annotators over all pairs), Gwet's AC1, "
        "Fleiss' kappa and Krippendorff's alpha, leaving out missing and N/A answers. AC1 and "
        "kappa weigh each text alike, whatever its number of answers. The 95% "
        "intervals for AC1 are Agresti-Coull intervals on the rate of disagreement, at the "
        "effective sample size given by AC1's linearized variance."
    )
    if any(target.ordered for target in result.targets):
        yield (
            "On ordered categories we report Gwet's AC2 and observed agreement with quadratic "
            "weights, with intervals made in the same way, and Krippendorff's ordinal alpha. "
            "Conflict and the weighting test take each step's side, not its strength."
        )
    if result.across.targets:
        name = result.coefficient
        seeds = joined(dict.fromkeys(str(target.seed) for target in result.targets))
        yield (
            f"Projection loss is the dimensions' mean {name} minus the label's, and retention is "
            f"the label's {name} over that mean. Matched loss compares each dimension with the "
            "label only where the same annotator answered that dimension. Their 95% intervals are "
            f"percentiles of {result.targets[0].resamples:,} paired bootstrap resamples of texts "
            f"(seed {seeds}). Binomial and sign tests are one-sided and count a tie as a failure."
        )
    tested = [
        target.target
        for target in result.targets
        if defined(target.weighting.p) and target.weighting.texts > 1
    ]
    if tested:
        scope = "" if len(tested) == len(result.targets) else f" for {joined(tested)}"
        yield (
            f"Whether annotators weigh dimensions differently was tested{scope} on conflicting "
            "texts with split labels, taking the larger p of two permutation tests "
            f"({PERMUTATIONS:,} permutations each)."
        )
