"""A study's use of a model: its cache and bill, its reader, a chatbot's answer, and failures."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from discovery.config import Config, ModelSettings
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted
from discovery.files.stored import FORMAT
from discovery.files.text import read_text
from discovery.models.cache import ReplyCache, Usage
from discovery.models.cached import CachedChat
from discovery.models.chatbot import LONGEST_ANSWER, chatbot_beside
from discovery.models.cost import CostEstimate
from discovery.models.endpoint import Endpoint
from discovery.models.hub import HubName
from discovery.models.masking import mask
from discovery.models.pool import Models
from discovery.models.protocols import Message
from discovery.progress import log
from discovery.reading.queries import EmbedderChoice, ReadingTask
from discovery.reading.reader import Reader
from discovery.scale import Scale
from discovery.store.folder import File, Folder
from discovery.store.model_choice import defaults_of, embedding_model
from discovery.store.run_record import Tokens

CommitsOf = Callable[[HubName], Sequence[str]]
"""A function that returns the commits at which a model was read."""


@dataclass(frozen=True)
class DryRun:
    """What a stage would send."""

    texts: int
    estimate: CostEstimate
    prompt: tuple[Message, ...]
    """One of its prompts, as it would be sent."""
    max_cost: float | None
    further: str = ""
    """Sentences on what the estimate leaves out, such as the calls that depend on replies."""

    def to_dict(self) -> dict[str, Any]:
        """Return the figures, as `--json` prints them."""
        return {"format": FORMAT, "texts": self.texts, **asdict(self.estimate)}


def commits_here(model: HubName) -> list[str]:
    """Return the commit at which this machine reads `model`, if it has one."""
    commit = model.commit_here()
    return [commit] if commit else []


@contextmanager
def study_chat(
    config: Config,
    folder: Folder,
    settings: ModelSettings,
    models: Models,
    commits_of: CommitsOf = commits_here,
) -> Iterator[CachedChat]:
    """Open a model behind the study's cache. Its use reaches `run.json` even if the stage fails.

    Args:
        config: The study's settings, for `max_cost`.
        folder: The study's folder, whose lock the caller holds when the block ends.
        settings: The model to open.
        models: The models that are loaded already.
        commits_of: Gives a model's commits, if it may have run on other machines.
    """
    with models.open(settings, folder.cache, max_cost=config.max_cost) as chat:
        try:
            yield chat
        finally:
            if chat.used.calls:
                _note_usage(folder)
            if chat.sent.calls:
                note_revisions(folder, chat.endpoint.hub_models, commits_of)


def study_reader(
    config: Config, folder: Folder, chat: CachedChat, models: Models, target: str, scale: Scale
) -> Reader:
    """Return the study's reader.

    Args:
        config: The study's settings, for its prompts and masking.
        folder: The study's folder, for its sample.
        chat: The model that reads.
        models: The models that are loaded already.
        target: The target, from the codebook if there is one.
        scale: The answers on offer, from the codebook if there is one.
    """
    sample = [text.text for text in folder.sampled_texts()] if folder.sample.exists() else []
    name = embedding_model(config, sample)
    embedder = EmbedderChoice(name, partial(models.embedder, name))
    task = ReadingTask(target, scale, config.prompts, sample, embedder)
    return Reader(task, chat, config.mask)


def take_reply(chat: CachedChat, reply: File | None) -> None:
    """Store the chatbot's answer that is in the file `reply`, or on stdin if that is `-`."""
    if reply is None:
        return
    if chat.endpoint.kind != "chatbot":
        raise InputError(
            f"--reply takes a chatbot's answer, but the model here is {chat.endpoint.name}. Set "
            "`model: chatbot` in the config, or add --model chatbot."
        )
    if str(reply) == "-":
        take_answer(chat, sys.stdin.read(LONGEST_ANSWER + 1), "The pasted text")
    else:
        take_answer(chat, read_text(Path(reply), most=LONGEST_ANSWER + 1), str(reply))


def take_answer(chat: CachedChat, answer: str, source: str) -> None:
    """Store `answer` as the reply to the chatbot's waiting prompt. `source` names it in errors."""
    chatbot = chatbot_beside(chat.cache.path)
    chat.keep(*chatbot.check_answer(answer, source))
    chatbot.clear()


def announce_destination(endpoint: Endpoint, texts: int) -> None:
    """Say where a number of `texts` are about to go, if they leave this machine."""
    if endpoint.is_remote:
        log.info("Asking %s at %s about %s.", endpoint.name, endpoint.host, counted(texts, "text"))


def note_revisions(
    folder: Folder, models: Sequence[HubName], commits_of: CommitsOf = commits_here
) -> None:
    """Record in the `run.json` of `folder` the `commits_of` the `models`, which have just run."""
    used = [(model, commit) for model in models for commit in commits_of(model)]
    for model, commit in used:
        known = folder.record().revisions or {}
        earlier = known.get(str(model), [])
        if commit in earlier:
            continue
        if earlier:
            log.warning(
                "%s has changed since this study first used it, and run.json now lists both "
                "commits. To keep to one, add @%s to its name in the config.",
                model,
                earlier[0],
            )
        with folder.recording() as record:
            record.revisions = known | {str(model): [*earlier, commit]}


def masked(texts: Sequence[Text], config: Config) -> list[Text]:
    """Return `texts` as a model gets them under `config`. Each keeps its item."""
    return [
        text.model_copy(
            update={
                "text": mask(text.text, config.mask),
                "context": mask(text.context, config.mask),
            }
        )
        for text in texts
    ]


def library_versions(endpoint: Endpoint, *libraries: str) -> dict[str, str]:
    """Return the versions of `libraries`, and of those that run or call `endpoint`."""
    names = list(libraries)
    if endpoint.is_remote:
        names.append(endpoint.kind)
    elif endpoint.is_in_process:
        names += ["torch", "transformers"]
    return {name: version(name) for name in names}


def failure_counts(reasons: Sequence[str]) -> str:
    """Return `3 filtered, 1 refused`, from `reasons` such as `refused: I cannot help`."""
    kinds = Counter(reason.partition(":")[0] for reason in reasons)
    return ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())


def check_most_succeeded(reasons: Sequence[str], asked: int, noun: str, where: Path) -> None:
    """Raise `InputError` if the model failed on more than half of what it was asked.

    Args:
        reasons: Why it failed, once for each failure.
        asked: How many things it was asked.
        noun: What those things are called.
        where: The file that holds the reasons.
    """
    if 2 * len(reasons) > asked:
        [(commonest, _)] = Counter(reasons).most_common(1)
        raise InputError(
            f"The model failed on {len(reasons):,} of {counted(asked, noun)} "
            f"({failure_counts(reasons)}), most often with: {commonest}\n"
            f"{where} has each reason. Fix the cause and run again with --retry-failed, "
            "or choose another model."
        )


def warn_of_failures(reasons: Sequence[str], asked: int) -> None:
    """Warn that some of the questions `asked` got no answer, if there are any `reasons`."""
    if reasons:
        log.warning(
            "%d of %d questions got no answer (%s). --retry-failed asks them again.",
            len(reasons),
            asked,
            failure_counts(reasons),
        )


def _note_usage(folder: Folder) -> None:
    with closing(ReplyCache(folder.cache)) as cache:
        by_model = cache.usage()
    total = sum(by_model.values(), Usage())
    with folder.recording() as record:
        record.defaults = defaults_of(record)
        record.usage, record.cost = by_model, total.cost
        record.tokens = Tokens(input=total.input_tokens, output=total.output_tokens)
