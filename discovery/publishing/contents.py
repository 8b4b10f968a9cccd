"""Telling the researcher what an export publishes, before she does."""

from collections.abc import Iterator, Sequence

from discovery.errors import counted, listing
from discovery.publishing.choices import LEFT_OUT, PARTS
from discovery.publishing.package import Publication


def describe_export(publication: Publication, own_files: Sequence[str]) -> Iterator[str]:
    """Yield lines on what `publication` holds and lacks, beside the publisher's `own_files`."""
    choices, materials = publication.choices, publication.materials
    texts = counted(materials.answers["item"].nunique(), "text")
    people = materials.answers["annotator"].unique()
    if choices.text:
        has_context = any(text.context for text in publication.snapshot.texts.values())
        held = [
            f"{texts}{' with their contexts' if has_context else ''}, and the answers on them",
            f"the annotators' names: {listing(sorted(people), most=5)}",
            "the codebook with its examples",
        ]
    else:
        held = [
            f"the answers on {texts}, from {counted(len(people), 'annotator')} under pseudonyms",
            "the target, the categories, and the names, definitions and poles in codebook.yaml",
        ]
    if publication.replication:
        held.append("the settings with their column names, and the candidates' wording")
    if systems := [system.name for system in materials.systems]:
        held.append(f"the predictions of {listing(systems)}")
    lacking = []
    for part, values in _optional_parts(publication).items():
        is_allowed = publication.with_ids if part == "ids" else choices.allows(part)
        if values and is_allowed:
            held.append(f"{PARTS[part]}: {listing(values, most=3 if part == 'ids' else 12)}")
        elif values:
            lacking.append(f"{PARTS[part]} (--include {part})")
    if wordings := sorted(publication.withheld.wordings):
        lacking.append(
            f"{PARTS['quotations']}, which stands as {LEFT_OUT}: {listing(wordings)} "
            "(reword it, or --include quotations)"
        )
    for split in materials.corpus.settings.splits if materials.corpus else []:
        columns = " and ".join(map(repr, split.columns))
        groups = [name for names in split.values.values() for name in names]
        parts = [f"group, as {listing(groups, most=5)}"] if groups else []
        if split.periods or split.options.trend:
            parts.append("date")
        if split.columns:
            held.append(
                f"by {columns}, each text's {', and its '.join(parts)} "
                "(--omit-split COLUMN leaves it out)"
            )
        if not choices.names_groups(split.columns):
            lacking.append(
                f"the names of the groups, or the dates, by {columns} (--name-groups COLUMN)"
            )
    if own_files:
        held.append(f"files of yours, which are not checked: {listing(own_files)}")
    yield "The export holds:"
    yield from (f"  - {line}" for line in held)
    if lacking:
        yield "It leaves out:"
        yield from (f"  - {line}" for line in lacking)


def _optional_parts(publication: Publication) -> dict[str, list[str]]:
    """Return what the study has of each part that `--include` can add."""
    snapshot, materials = publication.snapshot, publication.materials
    config, answered = snapshot.config, materials.answers["item"].unique()
    ruled = snapshot.rulings(materials.book.version)
    reasons = [*snapshot.excluded.values(), *ruled.loc[ruled["item"].isin(answered), "reason"]]
    parts = {
        "ids": [snapshot.texts[item].source_id for item in answered],
        "reasons": [reason for reason in dict.fromkeys(reasons) if reason],
    }
    if publication.replication:
        filters = [value for values in config.corpus.where.values() for value in values]
        parts["filters"] = [*filters, *config.corpus.strip]
        parts["prompts"] = list(config.prompts)
        parts["names"] = [*(path.name for path in snapshot.corpus_settings.paths), *snapshot.rounds]
    return parts
