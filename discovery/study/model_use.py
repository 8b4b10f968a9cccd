"""What the stages that ask a model share: the cache, the bill, masking and the dry run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from discovery.config import Config, ModelSettings
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted
from discovery.files.stored import FORMAT
from discovery.models.cache import ReplyCache, Usage
from discovery.models.cached import CachedChat
from discovery.models.cost import Estimate
from discovery.models.endpoint import Endpoint
from discovery.models.hub import HubName
from discovery.models.masking import mask
from discovery.models.pool import Models
from discovery.models.protocols import Message
from discovery.progress import log
from discovery.store.folder import Folder
from discovery.store.run_record import Tokens
from discovery.study.defaults import defaults_of


@dataclass(frozen=True)
class DryRun:
    """What a stage would send."""

    texts: int
    estimate: Estimate
    prompt: tuple[Message, ...]
    """One of its prompts, as it would be sent."""
    max_cost: float | None
    further: str = ""
    """The calls that depend on replies, which the estimate leaves out."""

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "texts": self.texts, **asdict(self.estimate)}


@contextmanager
def study_chat(
    config: Config, folder: Folder, settings: ModelSettings, models: Models
) -> Iterator[CachedChat]:
    """The model, behind the study's cache. Its use reaches `run.json` even if the stage fails."""
    with models.open(settings, folder.cache, max_cost=config.max_cost) as chat:
        try:
            yield chat
        finally:
            if chat.used.calls:
                _note_usage(folder)
            if chat.sent.calls:
                note_revisions(folder, chat.endpoint.hub_models)


def note_revisions(folder: Folder, models: Sequence[HubName]) -> None:
    """Record the commits of models that have just run."""
    for model in models:
        known = folder.record().revisions or {}
        earlier = known.get(str(model), [])
        if not (commit := model.commit_here()) or commit in earlier:
            continue
        if earlier:
            log.warning(
                "%s has changed since this study first used it, and run.json now lists both "
                "commits. To keep to one, add @%s to its name in the config.",
                *(model, earlier[0]),
            )
        with folder.recording() as record:
            record.revisions = known | {str(model): [*earlier, commit]}


def masked(texts: Sequence[Text], config: Config) -> list[Text]:
    """The texts as a model gets them. Each keeps its item."""
    return [text.model_copy(update={"text": mask(text.text, config.mask)}) for text in texts]


def library_versions(endpoint: Endpoint, *libraries: str) -> dict[str, str]:
    client = [endpoint.kind] if endpoint.is_remote else ["torch", "transformers"]
    return {name: version(name) for name in (*client, *libraries)}


def failure_counts(reasons: Sequence[str]) -> str:
    """`3 filtered, 1 refused`, from reasons such as `refused: I cannot help`."""
    kinds = Counter(reason.partition(":")[0] for reason in reasons)
    return ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())


def check_most_succeeded(reasons: Sequence[str], asked: int, noun: str, where: Path) -> None:
    if 2 * len(reasons) > asked:
        [(commonest, _)] = Counter(reasons).most_common(1)
        raise InputError(
            f"The model failed on {len(reasons):,} of {counted(asked, noun)} "
            f"({failure_counts(reasons)}), most often with: {commonest}\n"
            f"{where} has each reason. Mend the cause and run again with --retry-failed, "
            "or choose another model."
        )


def _note_usage(folder: Folder) -> None:
    with closing(ReplyCache(folder.cache)) as cache:
        by_model = cache.usage()
    total = sum(by_model.values(), Usage())
    with folder.recording() as record:
        record.defaults = defaults_of(record)
        record.usage, record.cost = by_model, total.cost
        record.tokens = Tokens(input=total.input_tokens, output=total.output_tokens)
