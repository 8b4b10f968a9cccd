"""`discovery plan`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from discovery.cli.console import conclude, print_json, say
from discovery.cli.options import Json, ScaleLevel
from discovery.errors import InputError, counted

if TYPE_CHECKING:
    from discovery.agreement.planning import Plan
    from discovery.estimation.planning import GuidedPlan, WidthPlan


def plan(
    loss: Annotated[float, typer.Option(help="The smallest loss worth finding.")] = 0.1,
    addressed: Annotated[
        float, typer.Option(help="The share of texts that address each dimension.")
    ] = 0.5,
    power: Annotated[float, typer.Option(help="The chance wanted of finding that loss.")] = 0.8,
    annotators: Annotated[int, typer.Option(help="Annotators per text.")] = 3,
    dimensions: Annotated[int, typer.Option(help="How many dimensions.")] = 3,
    categories: Annotated[int, typer.Option(help="How many answers, not counting N/A.")] = 2,
    dimension_ac1: Annotated[
        float, typer.Option(help="The AC1 or AC2 expected on a dimension.")
    ] = 0.85,
    seed: Annotated[int, typer.Option(help="For the simulation.")] = 0,
    pool: Annotated[
        int | None,
        typer.Option(metavar="N", help="All the annotators, if not each gets each text."),
    ] = None,
    scale: ScaleLevel = None,
    width: Annotated[
        float | None,
        typer.Option(
            help="Plan for a corpus's share, with an interval this wide: 0.1 is ±5 points."
        ),
    ] = None,
    share: Annotated[
        float | None,
        typer.Option(
            help="The share expected. Under 0.1, or without --width, the plan says what a guided "
            "round would gain. [default: 0.5]"
        ),
    ] = None,
    accuracy: Annotated[
        float | None,
        typer.Option(help="For a share: how often the model agrees with people. [default: 0.9]"),
    ] = None,
    corpus_size: Annotated[
        int | None, typer.Option(metavar="N", help="For a share: the corpus's distinct texts.")
    ] = None,
    size: Annotated[int, typer.Option(metavar="N", help="The texts in a guided round.")] = 100,
    as_json: Json = False,
) -> None:
    """Find how many texts a study needs: to show a loss, or for a share of the corpus."""
    given = {"share": share, "accuracy": accuracy, "corpus_size": corpus_size}
    for_width = {name: value for name, value in given.items() if value is not None}
    if width is not None or share is not None:
        _plan_share(width, for_width, size, as_json)
        return
    if for_width:
        raise InputError("--accuracy and --corpus-size need --share or --width, as in --width 0.1.")

    from discovery.agreement.planning import STUDIES, Scenario, plan_study
    from discovery.scale import is_ordinal

    level = cast(Any, scale or "nominal")  # the scenario says what is wrong with another word
    scenario = Scenario(
        loss=loss,
        addressed=addressed,
        power=power,
        annotators=annotators,
        dimensions=dimensions,
        categories=categories,
        dimension_ac1=dimension_ac1,
        seed=seed,
        scale=level,
        pool=pool,
    )
    found = plan_study(scenario)
    coefficient = "AC2" if is_ordinal(level) else "AC1"
    if as_json:
        print_json(found.to_dict())
    else:
        say(
            f"About {found.texts:,} texts give {power:.0%} power to show a loss of {loss:g}.\n"
            f"Allow {found.texts_if_independent:,} if slips on the label have nothing to do with "
            "slips on the dimensions.\n\n"
            f"Simulated {STUDIES:,} studies per size: {annotators} annotators, {categories} "
            f"categories, and {counted(dimensions, 'dimension')}\n"
            f"with {coefficient} {dimension_ac1:g}, each addressed by {addressed:.0%} of texts. "
            "A loss is shown when its 95% interval is above zero.\n"
        )
        say(_weighting_power(found) + "\n")
    next_step = (
        f"annotate a pilot, and plan again with its share addressed and dimension {coefficient}."
    )
    conclude([], next_step, stderr=as_json)


def _plan_share(width: float | None, options: dict[str, Any], size: int, as_json: bool) -> None:
    from discovery.estimation.guided import RARE
    from discovery.estimation.planning import plan_guided, plan_width

    content: dict[str, Any] = {"format": 1}
    paragraphs, step = [], f"--size {size} --round guided --enrich DIMENSION"
    if width is not None:
        found = plan_width(width, **options)
        content, step = found.to_dict(), f"--size {found.answers_people_only}"
        paragraphs.append(_answers_needed(found))
        size = min(size, max(found.answers_people_only // 2, 10))
    if width is None or options.get("share", 1) < RARE:
        guided = plan_guided(**options, size=size)
        content["guided_round"] = asdict(guided)
        paragraphs.append(_guided_gain(guided))
    if as_json:
        print_json(content)
    else:
        say("\n".join(paragraphs))
    conclude([], f"discovery sheets CONFIG --annotators ana,ben {step}", stderr=as_json)


def _answers_needed(found: "WidthPlan") -> str:
    return (
        f"For a share near {100 * found.share:g}%, a 95% interval {100 * found.width:g} points "
        "wide needs people's answers on about\n"
        f"  {found.answers_people_only:,} random texts with no model, or\n"
        f"  {found.answers_with_model:,} with a model that agrees with them on "
        f"{100 * found.accuracy:g}% of texts.\n\n"
        "With --by, each group needs that many. Until an estimate has shown what your model is "
        "worth,\nplan for the first figure.\n"
    )


def _guided_gain(found: "GuidedPlan") -> str:
    rounds = {"at random": found.random, "guided, by sheets --enrich": found.guided}
    lines = ""
    for how, gain in rounds.items():
        low, high = gain.ci
        lines += f"  {how}: {gain.cases:.0f} cases, and an interval of {low:.1%} to {high:.1%}\n"
    return (
        f"Say that {100 * found.share:g}% of texts have a theme, and a model is right on "
        f"{100 * found.accuracy:g}% of texts. After {found.size:,} random answers,\n"
        f"{found.size:,} more would give, in simulation, about\n{lines}\n"
        "A guided round finds cases to read and to learn from, and raises the lower bound. Only "
        "random\nanswers show how many cases the model misses, so the upper one stays.\n"
    )


def _weighting_power(found: "Plan") -> str:
    """Return a sentence on whether the plan can show that annotators weigh dimensions unequally."""
    from discovery.agreement.figures import Undefined
    from discovery.agreement.weighting import ENOUGH_POWER

    blind = "This design cannot tell whether annotators weigh the dimensions differently"
    if isinstance(power := found.weighting_power, Undefined):
        return f"{blind}: {power.reason}."
    figure = f"the weighting test has {power:.0%} power with {found.texts:,} texts."
    if power >= ENOUGH_POWER:
        return f"If each annotator favours one dimension, {figure}"
    return f"{blind}:\n{figure} Add texts or dimensions, or use fewer annotators in all."
