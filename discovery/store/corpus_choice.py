"""Which corpus a study reads: the config's, unless `run --corpus` has put another in its place."""

from pathlib import Path

from discovery.config import Config, CorpusSettings
from discovery.corpus.files import MissingCorpus, corpus_files
from discovery.progress import log
from discovery.store.folder import Folder, relative_path
from discovery.store.run_record import CorpusUsed


def corpus_used(config: Config, folder: Folder, digest: str) -> CorpusUsed:
    """Return the record of the corpus in `config`, whose hash is `digest`, for `folder`."""
    paths = [relative_path(path, folder.path) for path in config.corpus.paths]
    return CorpusUsed(
        path=paths[0] if isinstance(config.corpus.path, Path) else paths,
        sha256=digest,
        instead_of=config.own_corpus if config.has_other_corpus else "",
    )


def chosen_corpus(config: Config, folder: Folder) -> CorpusSettings:
    """Return the corpus of the study in `folder`.

    A file that `run --corpus` named stands until `corpus.path` in `config` is edited.
    """
    used = folder.record().corpus
    if config.has_other_corpus or not used or not isinstance(used.path, str):
        return config.corpus
    path = (folder.path.resolve() / used.path).resolve()
    sampled = config.corpus.model_copy(update={"path": path})
    if used.instead_of is not None:
        return sampled if used.instead_of == config.own_corpus else config.corpus
    # Earlier releases did not record whether the file came from the flag or from the config.
    if not path.exists():
        return config.corpus
    try:
        files = corpus_files(config.corpus).values()
    except MissingCorpus:
        return sampled
    if path not in {file.resolve() for file in files}:
        log.warning(
            "This study was sampled from %s, but the config's corpus is read. If you meant the "
            "former, name it in `corpus.path`. The next `discovery run` ends this warning.",
            path,
        )
    return config.corpus
