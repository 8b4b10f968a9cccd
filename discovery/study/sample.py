"""The first step of `run`, which draws the discovery sample from the corpus."""

import time

from discovery.config import Config
from discovery.corpus.columns import open_corpus
from discovery.corpus.files import corpus_digest, corpus_files
from discovery.corpus.rows import check_rows
from discovery.corpus.sample import draw_sample
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted, listing
from discovery.files.stored import fingerprint, write_jsonl
from discovery.progress import log
from discovery.store.corpus_choice import corpus_used
from discovery.store.folder import Folder, relative_path
from discovery.store.run_record import SampleStage, is_current
from discovery.store.snapshot import Snapshot


def sample(config: Config, folder: Folder) -> list[Text]:
    """Return the sample in `folder`, drawing it anew if the corpus or `config` has changed."""
    started = time.monotonic()
    corpus = config.corpus
    digest = corpus_digest(corpus)
    inputs = fingerprint(digest, corpus.text_settings, config.sample)
    with folder.lock():
        Snapshot(config, folder).warn_of_other_context()
        if not is_current(folder.record().stages.sample, inputs, folder.sample):
            drawn = draw_sample(corpus, config.sample.size, config.sample.seed)
            files = corpus_files(corpus)
            name = files.get("") or f"{counted(len(files), 'file')} ({listing(files)})"
            log.info("Read column %r of %s, %s.", drawn.text_column, name, drawn.account)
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
        _warn_of_bad_weights(config, folder, digest)
        with folder.recording() as record:
            record.corpus = corpus_used(config, folder, digest)
            record.config = _as_recorded(config, folder, record.corpus.path)
        return folder.sampled_texts()


def _warn_of_bad_weights(config: Config, folder: Folder, digest: str) -> None:
    """Check new weights and clusters early. Discovery needs neither, so it goes on."""
    corpus, record = config.corpus, folder.record()
    recorded = record.config.get("corpus", {})
    checked = (
        record.corpus and record.corpus.sha256,
        recorded.get("weight"),
        recorded.get("cluster"),
    )
    if (corpus.weight or corpus.cluster) and checked != (digest, corpus.weight, corpus.cluster):
        try:
            check_rows(open_corpus(corpus), corpus)
        except InputError as error:
            log.warning("%s `label` and `estimate` will stop at this.", error)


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


def _as_recorded(config: Config, folder: Folder, corpus: str | list[str]) -> dict[str, object]:
    plain = config.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"output"})
    plain["corpus"]["path"] = corpus
    plain["prompts"] = {
        name: relative_path(path, folder.path) for name, path in config.prompts.items()
    }
    return plain
