"""The files of a corpus, and their hash."""

from discovery.config import CorpusSettings
from discovery.files.tables.folder import corpus_hash


def corpus_digest(settings: CorpusSettings) -> str:
    """Return a SHA-256 of the corpus in `settings`, which for one file is that file's."""
    return corpus_hash(settings.path)
