"""What a review asks of the study's models: to read the sample, and to draft blank poles."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from discovery.candidates.coverage import scale_with_sides
from discovery.candidates.drafts import Draft, doubts_about
from discovery.candidates.local.extract import language_of
from discovery.candidates.local.poles import PoleWriter, Topic
from discovery.candidates.method import tries_structured
from discovery.candidates.records import Mention
from discovery.candidates.strategy import DiscoverySettings, ExtractedSample, IssueKey
from discovery.candidates.structured.consolidate import ConsolidationFailed, Consolidator
from discovery.candidates.structured.groups import group_issues
from discovery.codebook.consolidation import Entry
from discovery.config import Config, OwnDimension
from discovery.editing.findings import RunFindings
from discovery.editing.similarity import TextIndex
from discovery.errors import InputError
from discovery.models.cached import CachedChat
from discovery.models.endpoint import Endpoint, resolve
from discovery.models.masking import mask
from discovery.models.pool import Models
from discovery.models.protocols import Embedder
from discovery.names import fold
from discovery.progress import taken_warnings
from discovery.reading.nearness import Meanings
from discovery.reading.queries import Query, Reading, Wording
from discovery.reading.reader import Reader
from discovery.reading.words import readable, stems
from discovery.store.folder import Folder
from discovery.store.model_choice import annotator_model, discovery_model, embedding_model
from discovery.store.model_use import masked, study_chat, study_reader, take_answer
from discovery.store.proposals import RecordedDraft, keep_draft

_PARTS = ("definition", "favor", "against")
_ISSUES_SHOWN = 40


class ModelWork:
    """The study's models, as a review uses them.

    Where the model is a chatbot, `read` and `draft` raise `AwaitingReply` until it has answered.

    Attributes:
        annotator: The model that reads. `annotate` and `label` ask the same one.
        writer: The model that drafts. It is the one that `run` drafts with.
        models: The models that are loaded. The reviews of a project's targets share them.
        warnings: The distinct warnings of the work so far.
        has_called_annotator: Whether the annotator has answered, and so is loaded.
    """

    def __init__(
        self, config: Config, folder: Folder, findings: RunFindings, models: Models
    ) -> None:
        self.config, self.folder, self.findings = config, folder, findings
        record = folder.record()
        self.annotator = resolve(annotator_model(config, record))
        self.writer = resolve(discovery_model(config, record))
        self.warnings: list[str] = []
        self.has_called_annotator = False
        fell_back = record.stages.extract and record.stages.extract.fallback
        self._is_large = tries_structured(self.writer.settings, config.prompts) and not fell_back
        self.models = models
        self._masked_texts = masked(list(findings.texts.values()), config)

    def stored(self, wording: Wording) -> dict[str, Reading]:
        """Return the sample's readings on `wording` that need no call, by item."""
        texts = self.findings.texts
        with (
            self._keeping_warnings(),
            self.models.open(self.annotator.settings, self.folder.cache) as chat,
        ):
            stored = self._reader(chat).stored([text.passage for text in texts.values()], [wording])
        queries = {item: Query(text.passage, wording) for item, text in texts.items()}
        return {item: stored[query] for item, query in queries.items() if query in stored}

    def read(
        self, items: Sequence[str], wordings: Sequence[Wording]
    ) -> Iterator[tuple[Wording, str, Reading]]:
        """Read the sampled `items` on `wordings`. Yield each wording and item with its reading."""
        item_of = {self.findings.texts[item].passage: item for item in items}
        with self._chat(self.annotator) as chat:
            for query, reading in self._reader(chat).stream(list(item_of), wordings):
                self.has_called_annotator |= chat.sent.calls > 0
                yield query.wording, item_of[query.text], reading

    def draft(self, entries: Sequence[Entry]) -> dict[str, Draft]:
        """Draft what `entries` leave blank, and record that a model did.

        Returns:
            A draft for each entry, by id. The parts that the researcher has written are empty.
        """
        with self._chat(self.writer) as chat:
            if self._is_large:
                drafts = self._draft_with_large_model(entries, chat)
            else:
                drafts = self._draft_with_small_model(entries, chat)
        by_id = {}
        for entry, draft in zip(entries, drafts, strict=True):
            parts = {p: "" if getattr(entry, p).strip() else getattr(draft, p) for p in _PARTS}
            new = RecordedDraft(**parts)
            keep_draft(self.folder, self.writer.name, new)
            by_id[entry.id] = replace(
                draft, definition=new.definition, favor=new.favor, against=new.against
            )
        return by_id

    def take_answer(self, chatbot: Endpoint, answer: str) -> None:
        """Store `answer` as the reply of `chatbot` to the prompt that is waiting."""
        with self._chat(chatbot) as chat:
            take_answer(chat, answer, "The pasted text")

    def embed_sample(self) -> TextIndex:
        """Return the embedded sample. It loads the embedding model."""
        return TextIndex(self.config.target, self._masked_texts, self._embedder())

    def _draft_with_large_model(self, entries: Sequence[Entry], chat: CachedChat) -> list[Draft]:
        target, is_chatbot = self.config.target, chat.endpoint.kind == "chatbot"
        own = [_own_dimension(entry) for entry in entries]
        settings = DiscoverySettings(target, dimensions=own, own_prompts=self.config.prompts)
        sample = ExtractedSample(self._masked_texts, self._mentions_near(entries), self._embedder)
        codebook = Consolidator(settings, sample.issues, chat, chat.afresh())
        # A chatbot reads the texts in the same answer, which saves a paste.
        texts = [text.passage for text in self.findings.texts.values()]
        reader = self._reader(chat) if is_chatbot and self.annotator == self.writer else None
        reading_task = reader.follow_on_prompt(texts) if reader else None
        try:
            reply = codebook.draft(group_issues(sample), count=0, then=reading_task)
        except ConsolidationFailed as error:
            raise InputError(
                f"{chat.endpoint.name} did not draft the poles: {error}. Try again, or write "
                "them yourself."
            ) from None
        if reader and reading_task:
            reader.keep_follow_on(reply, texts, codebook.wordings)
        drafts = [codebook.dimensions[fold(dimension.name)].draft for dimension in own]
        return [replace(d, notes=d.notes or tuple(doubts_about(d, target))) for d in drafts]

    def _draft_with_small_model(self, entries: Sequence[Entry], chat: CachedChat) -> list[Draft]:
        config, topics = self.config, []
        for entry in entries:
            if any(getattr(entry, part).strip() for part in _PARTS):
                topics.append(Topic.of(_own_dimension(entry)))
            else:
                example = entry.examples[0].text if entry.examples else ""
                topics.append(Topic(entry.name, readable(mask(example, config.mask))))
        if chat.endpoint.is_tiny:
            return [topic.template(config.target) for topic in topics]
        settings = DiscoverySettings(config.target, own_prompts=config.prompts)
        language = language_of(self._masked_texts, settings, chat)
        writer = PoleWriter(settings, Meanings(config.target, self._embedder()), chat, language)
        disputes = writer.disputes(topics)  # entries with one name and example share a topic
        drafts = dict(zip(disputes, writer.drafts(disputes), strict=True))
        return [drafts[topic] for topic in topics]

    def _mentions_near(self, entries: Sequence[Entry]) -> list[Mention]:
        """Return the sample's mentions with only the issues that show what `entries` are about."""
        examples = {example.text_id for entry in entries for example in entry.examples}
        name_stems = stems(" ".join(entry.name for entry in entries)) - stems(self.config.target)
        near = [
            IssueKey(item, issue.phrase)
            for item, issue, _, _ in self.findings.issues
            if item in examples or stems(issue.phrase) & name_stems
        ]
        shown = set(near[:_ISSUES_SHOWN])
        mentions = []
        for mention in self.findings.mentions:
            issues = [i for i in mention.issues if IssueKey(mention.item, i.phrase) in shown]
            mentions.append(mention.model_copy(update={"issues": issues}))
        return mentions

    def _reader(self, chat: CachedChat) -> Reader:
        config = self.config
        scale = scale_with_sides(config.scale)
        return study_reader(config, self.folder, chat, self.models, config.target, scale)

    def _embedder(self) -> Embedder:
        name = embedding_model(self.config, (text.text for text in self._masked_texts))
        return self.models.embedder(name)

    @contextmanager
    def _chat(self, model: Endpoint) -> Iterator[CachedChat]:
        """Open `model`. The folder is locked only while the bill is written, so edits can go on."""
        with (
            self._keeping_warnings(),
            ExitStack() as held,
            study_chat(self.config, self.folder, model.settings, self.models) as chat,
        ):
            try:
                yield chat
            finally:
                held.enter_context(self.folder.lock())

    @contextmanager
    def _keeping_warnings(self) -> Iterator[None]:
        with taken_warnings() as new:
            try:
                yield
            finally:
                self.warnings = list(dict.fromkeys(self.warnings + new))


def _own_dimension(entry: Entry) -> OwnDimension:
    written = {part: getattr(entry, part).strip() or None for part in _PARTS}
    return OwnDimension(name=entry.name, **written)
