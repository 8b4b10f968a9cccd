"""The two stored stages of discovery, `mentions.jsonl` and `candidates.json`.

Each runs again only when its inputs have changed.
"""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from discovery.candidates.method import Extraction, Method
from discovery.candidates.records import Discovery, Mention
from discovery.candidates.strategy import ExtractedSample
from discovery.codebook.versions import read_versions
from discovery.config import Config
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted
from discovery.files.stored import fingerprint, read_json, read_jsonl, write_json, write_jsonl
from discovery.models.hub import HubName
from discovery.models.local.embedding import full_name
from discovery.models.pool import Models
from discovery.models.prompts import prompt_digests
from discovery.models.protocols import Embedder
from discovery.store.earlier_releases import is_earlier_run
from discovery.store.folder import Folder
from discovery.store.model_choice import embedding_model
from discovery.store.model_use import (
    announce_destination,
    check_most_succeeded,
    library_versions,
    note_revisions,
)
from discovery.store.run_record import CandidatesStage, ExtractStage, ModelUsed, is_current


@dataclass
class DiscoveryStages:
    """Runs discovery for a study, whose lock the caller holds.

    Attributes:
        config: The study's settings.
        folder: The study's folder.
        method: Discovery with the study's model.
        texts: The sample, masked.
        models: The models that are loaded already.
    """

    config: Config
    folder: Folder
    method: Method
    texts: Sequence[Text]
    models: Models
    _embedder: HubName | None = None

    def run(self, *, retry_failed: bool, has_new_reply: bool) -> tuple[Extraction, Discovery]:
        """Return the sample's issues and candidates, as stored or newly found.

        Args:
            retry_failed: Whether to ask again where the model failed before.
            has_new_reply: Whether a chatbot's answer has come in, which the candidates may lack.
        """
        may_reuse = not (retry_failed or has_new_reply) and self.folder.candidates.exists()
        stored = self._stored_extraction()
        if stored and may_reuse and self._is_earlier_run(stored):
            return stored, read_json(self.folder.candidates, Discovery)
        is_reusable = is_current(self.folder.record().stages.extract, self._extraction_inputs())
        if stored and is_reusable and not (retry_failed and (stored.failures or stored.fallback)):
            extraction = stored
        else:
            extraction = self._extract(retry_failed)
        inputs = self._candidates_inputs(extraction)
        if may_reuse and is_current(self.folder.record().stages.candidates, inputs):
            return extraction, read_json(self.folder.candidates, Discovery)
        return extraction, self._find_candidates(extraction, inputs, retry_failed)

    def _stored_extraction(self) -> Extraction | None:
        stage = self.folder.record().stages.extract
        if not (stage and self.folder.mentions.exists()):
            return None
        mentions = read_jsonl(self.folder.mentions, Mention)
        if [mention.item for mention in mentions] != [text.item for text in self.texts]:
            return None
        return Extraction(mentions, stage.structured, stage.fallback)

    def _is_earlier_run(self, stored: Extraction) -> bool:
        stages, endpoint = self.folder.record().stages, self.method.chat.endpoint
        if self.method.settings.kept:
            return False
        return is_earlier_run(self.config, stages, endpoint, self.texts, stored)

    def _extraction_inputs(self) -> str:
        config, method = self.config, self.method
        digests = prompt_digests(config.prompts)
        prompts = {name: digests[name] for name in method.extraction_prompts}
        layout = method.tries_structured, method.may_fall_back, config.model.texts_per_call
        identity = method.extracting_chat.endpoint.identity
        return fingerprint(config.target, self.texts, identity, layout, prompts)

    def _extract(self, retry_failed: bool) -> Extraction:
        started, folder, chat = time.monotonic(), self.folder, self.method.extracting_chat
        writer = self.method.chat.endpoint
        announce_destination(chat.endpoint, len(self.texts))
        extraction = self.method.extract(self.texts, retry_failed=retry_failed)
        # Whatever ends the run from here on, these mentions must not pass for the earlier inputs'.
        with folder.recording() as record:
            record.stages.extract = None
        write_jsonl(folder.mentions, extraction.mentions)
        check_most_succeeded(extraction.failures, len(self.texts), "text", folder.mentions)
        with folder.recording() as record:
            record.versions |= library_versions(chat.endpoint)
            record.model = ModelUsed(name=writer.name, host=writer.host)
            record.stages.extract = ExtractStage(
                inputs=self._extraction_inputs(),
                seconds=time.monotonic() - started,
                structured=extraction.structured,
                fallback=extraction.fallback,
                model=None if chat is self.method.chat else chat.endpoint.name,
                **asdict(chat.used),
            )
        return extraction

    def _candidates_inputs(self, extraction: Extraction) -> str:
        settings, reader = self.method.settings, self.method.reader
        return fingerprint(
            self._extraction_inputs(),
            extraction,
            [settings.count, settings.seed, settings.dimensions, settings.kept],
            [self.method.chat.endpoint.identity, reader.digest, reader.task.scale],
            self.config.embedding_model,
            prompt_digests(self.config.prompts),
        )

    def _find_candidates(
        self, extraction: Extraction, inputs: str, retry_failed: bool
    ) -> Discovery:
        started, folder, chat = time.monotonic(), self.folder, self.method.chat
        used_before = chat.used
        used_ids = {
            dimension.id: (dimension.definition, dimension.favor, dimension.against)
            for codebook in read_versions(folder.codebook)
            for dimension in codebook.dimensions
        }
        sample = ExtractedSample(self.texts, extraction.mentions, self._load_embedder)
        discovery = self.method.candidates(sample, extraction, used_ids, retry_failed=retry_failed)
        if not discovery.candidates:
            raise InputError(self._why_no_candidate(discovery))
        write_json(folder.candidates, discovery)
        libraries = ["numpy"]
        if self._embedder:
            note_revisions(folder, [self._embedder])
            libraries += ["sentence-transformers", "scikit-learn"]
        with folder.recording() as record:
            record.versions |= library_versions(chat.endpoint, *libraries)
            record.model = ModelUsed(name=chat.endpoint.name, host=chat.endpoint.host)
            record.prompts = prompt_digests(self.config.prompts)
            record.stages.candidates = CandidatesStage(
                inputs=inputs,
                seconds=time.monotonic() - started,
                embedding_model=str(self._embedder) if self._embedder else None,
                **asdict(chat.used - used_before),
            )
        return discovery

    def _load_embedder(self) -> Embedder:
        name = embedding_model(self.config, (text.text for text in self.texts))
        self._embedder = HubName.read(full_name(name))
        return self.models.embedder(name)

    def _why_no_candidate(self, discovery: Discovery) -> str:
        texts = counted(len(self.texts), "text")
        if discovery.beyond:
            return (
                f"Among the sample's {texts}, the kept dimensions leave no further issue, so "
                "nothing was changed. To look for rarer issues, raise `sample.size` in the config."
            )
        return (
            f"No issue recurs, so there is no candidate: {discovery.texts.used} of {texts} raised "
            f"one. Check in {self.folder.sample} that the texts are about {self.config.target!r}, "
            "then raise `sample.size` or choose another model."
        )
