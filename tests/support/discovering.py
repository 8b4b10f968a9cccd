"""Discovery with a small model, from texts to candidates, with no study around it."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from discovery.candidates.method import Method
from discovery.candidates.strategy import DiscoverySettings, ExtractedSample
from discovery.config import ModelSettings
from discovery.corpus.texts import Text, item_id
from discovery.models.cache import ReplyCache
from discovery.models.cached import CachedChat
from discovery.models.endpoint import resolve
from discovery.reading.queries import EmbedderChoice, ReadingTask
from discovery.reading.reader import Reader
from discovery.scale import STANCES, Scale
from tests.support.models import FakeEmbedder

TARGET = "The night market"


def as_texts(sentences):
    return [Text(item=item_id(words), source_id="", text=words) for words in sentences]


def discover(sentences, model, *, name="local", embedder=None, target=TARGET, **settings):
    """`model` plays the one called `name`, and its reader too."""
    texts, embedder = as_texts(sentences), embedder or FakeEmbedder()
    choice = EmbedderChoice("embedder", lambda: embedder)
    task = ReadingTask(target, Scale.of(STANCES), {}, sentences, choice)
    with TemporaryDirectory() as folder, closing(ReplyCache(Path(folder, "cache"))) as cache:
        chat, reading = (
            CachedChat(resolve(ModelSettings(name=each)), cache, lambda: model)
            for each in (name, "entailment" if name == "local/small" else name)
        )
        method = Method(DiscoverySettings(target, **settings), chat, Reader(task, reading), chat)
        extraction = method.extract(texts)
        sample = ExtractedSample(texts, extraction.mentions, choice.load)
        return method.candidates(sample, extraction, {})
