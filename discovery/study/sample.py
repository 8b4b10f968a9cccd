"""The first step of `run`, which draws the discovery sample from the corpus."""

import time

from discovery.config import Config
from discovery.corpus.sample import draw_sample
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted, listing
from discovery.files.stored import fingerprint, write_jsonl
from discovery.files.tables.folder import corpus_hash
from discovery.progress import log
from discovery.store.folder import Folder, relative_path
from discovery.store.run_record import CorpusUsed, SampleStage, is_current


def sample(config: Config, folder: Folder) -> list[Text]:
    """Return the sample in `folder`, drawing it anew if the corpus or `config` has changed."""
    started = time.monotonic()
    corpus = config.corpus
    if not corpus.path.exists():
        raise InputError(
            f"{corpus.path}: there is no such corpus. Correct `corpus.path` in the config (it "
            "is relative to the config), or name the file with --corpus."
        )
    digest = corpus_hash(corpus.path)
    inputs = fingerprint(digest, corpus.text_settings, config.sample)
    with folder.lock():
        if not is_current(folder.record().stages.sample, inputs, folder.sample):
            drawn = draw_sample(corpus, config.sample.size, config.sample.seed)
            log.info("Read column %r of %s, %s.", drawn.text_column, corpus.path, drawn.account)
            if len(drawn.texts) < config.sample.size:
                log.warning(
                    "The corpus has only %s, fewer than the sample size of %d. All are used.",
                    counted(len(drawn.texts), "distinct text"),
                    config.sample.size,
                )
            _warn_of_moved_ids(folder, drawn.texts)
            write_jsonl(folder.sample, drawn.texts)
            with folder.recording() as record:
                record.stages.sample = SampleStage(
                    inputs=inputs,
                    seconds=time.monotonic() - started,
                    **drawn.account.model_dump(),
                    sampled=len(drawn.texts),
                    text_column=drawn.text_column,
                    id_column=drawn.id_column,
                )
        with folder.recording() as record:
            record.config = _as_recorded(config, folder)
            record.corpus = CorpusUsed(path=relative_path(corpus.path, folder.path), sha256=digest)
        return folder.sampled_texts()


def _warn_of_moved_ids(folder: Folder, drawn: list[Text]) -> None:
    try:
        known = folder.known_texts()
    except InputError:  # a damaged sample is about to be replaced
        return
    ids = {text.source_id for text in known}
    pairs = {(text.source_id, text.item) for text in known}
    moved = [
        t.source_id for t in drawn if t.source_id in ids and (t.source_id, t.item) not in pairs
    ]
    if moved:
        log.warning(
            "The corpus's ids have moved: %s now name other texts than before. In tables of "
            "answers and predictions, name texts by their `item`, which never changes.",
            listing(moved, most=3),
        )


def _as_recorded(config: Config, folder: Folder) -> dict[str, object]:
    plain = config.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"output"})
    plain["corpus"]["path"] = relative_path(config.corpus.path, folder.path)
    plain["prompts"] = {
        name: relative_path(path, folder.path) for name, path in config.prompts.items()
    }
    return plain
