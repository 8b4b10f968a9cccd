"""Match each returned row to its annotator, text, round and codebook version."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import pandas as pd

from discovery.answers.records import AnnotatorKind
from discovery.answers.rounds import (
    ADJUDICATION,
    ADJUDICATOR,
    MAIN_ROUND,
    Assignment,
    Round,
    is_pilot,
)
from discovery.codebook.model import Codebook
from discovery.config import CorpusSettings
from discovery.corpus.cleaning import unescaped
from discovery.corpus.columns import Corpus
from discovery.corpus.texts import Text, canonical, is_same_text, item_id, letters
from discovery.errors import counted, listing
from discovery.files.tables import Table, is_rounded
from discovery.names import Names, fold
from discovery.packets.returned import (
    CONTEXT_COLUMN,
    KEY_COLUMNS,
    CollectOptions,
    ReturnedFile,
    ReturnedRow,
)
from discovery.progress import log
from discovery.ratings.joins import check_row_numbers, column_of_texts, omitted_prefixes

SPREADSHEET_DIGITS = 15
"""A spreadsheet keeps this many digits of a number, and turns the rest into zeros."""


class RowMatch(NamedTuple):
    """Who answered a row, about which text, in which round and under which codebook."""

    annotator: str
    item: str
    round: str
    codebook: Codebook
    assignment: Assignment | None
    """The packet that the row came from. None for a row of a plain table."""
    kind: AnnotatorKind


class _EarlierMatch(NamedTuple):
    """How a row was matched when the same file was collected before."""

    annotator: str
    round: str
    codebook: int
    kind: AnnotatorKind


class OpenCorpus(NamedTuple):
    """The corpus that a plain table's ids are checked against."""

    corpus: Corpus
    settings: CorpusSettings
    has_new_ids: bool
    """Whether it has gained a column of ids since texts were drawn by their row numbers."""


class RowError(Exception):
    """A row cannot be matched. `column` is the column at fault, or None for the whole file."""

    def __init__(self, column: str | None, message: str) -> None:
        super().__init__(message)
        self.column = column


class StudyIndex:
    """The study's packets, texts, annotators and questions, indexed for matching rows to them.

    Args:
        versions: The codebook versions, oldest first.
        texts: The texts that the study has drawn so far.
        rounds: The rounds, by name.
        stored: The records that have already been collected.
        adjudications: The packets sent to adjudicators.
        search_corpus: Finds texts in the corpus, given their ids or wordings.
        corpus: Opens the corpus, or returns None if it is gone. Packets do not need it.
    """

    def __init__(
        self,
        versions: Sequence[Codebook],
        texts: Sequence[Text],
        rounds: dict[str, Round],
        stored: pd.DataFrame,
        adjudications: Iterable[Assignment],
        search_corpus: Callable[[set[str]], Iterable[Text]],
        corpus: Callable[[], OpenCorpus | None] = lambda: None,
    ) -> None:
        self.versions = versions
        self.target = versions[-1].target
        self._search_corpus = search_corpus
        self._corpus = cache(corpus)
        # What the ids of the file that is being read may have left off.
        self._prefixes: list[str] = []
        self._columns = {book.version: _column_names(book, versions) for book in versions}

        assignments = [sent for round_ in rounds.values() for sent in round_.assignments]
        assignments += adjudications
        self.packets = {sent.packet: sent for sent in assignments}
        self._sent_items = {packet: frozenset(sent.items) for packet, sent in self.packets.items()}
        recipients = [sent.annotator for sent in assignments if not sent.crowd]
        self.people = Names([*recipients, *stored["annotator"].unique()])
        self.answered = set(stored["item"].unique())

        # A file that was collected before is read as it was then, so that it changes nothing.
        key = ["source_hash", "item"]
        last = stored.drop_duplicates(key, keep="last")[[*key, *_EarlierMatch._fields]]
        self._earlier = {(row[0], row[1]): _EarlierMatch(*row[2:]) for row in last.to_numpy()}

        # A text that is in several rounds belongs to the first one that is not a pilot.
        self._round_of: dict[str, str] = {}
        for round_ in sorted(rounds.values(), key=lambda round_: is_pilot(round_.name)):
            for text in round_.texts:
                self._round_of.setdefault(text.item, round_.name)

        # One corpus id can name several texts, if the corpus was renumbered between rounds.
        self._by_source: dict[str, list[str]] = defaultdict(list)
        # One wording can stand under several contexts.
        self._by_wording: dict[str, list[str]] = defaultdict(list)
        self._by_letters: dict[str, list[str]] = defaultdict(list)
        self._contexts: set[str] = set()
        self.texts: dict[str, Text] = {}
        self._add(texts)

    @property
    def question_names(self) -> set[str]:
        """Every name that a question's column may have in any version, case-folded."""
        return {name for names in self._columns.values() for name in names}

    @property
    def question_ids(self) -> set[str]:
        """The id of every question in any version, case-folded."""
        return {fold(question) for version in self.versions for question in version.questions}

    @property
    def has_context(self) -> bool:
        """Whether any of the study's texts has a context."""
        return bool(self._contexts)

    def text_column(self, table: Table, id_column: str, taken: Collection[str]) -> str | None:
        """Return the column of `table` that holds texts beside `id_column`, and is not `taken`."""
        opened = self._corpus()
        if not opened:
            return None
        return column_of_texts(table, id_column, taken, opened.corpus, opened.settings)

    def check_ids(self, returned: ReturnedFile, rows: Iterable[ReturnedRow]) -> None:
        """Settle what the ids in the `rows` of a plain table refer to, or raise `InputError`."""
        self._prefixes = []
        rows = [r for r in rows if not r.metadata.get("packet") and _key_column(r) != "text"]
        ids = [key for row in rows if (key := row.metadata[_key_column(row)])]
        if all(fold(key) in self.texts for key in ids) or not (opened := self._corpus()):
            return
        corpus, settings, has_new_ids = opened
        self._prefixes = omitted_prefixes(corpus, ids)
        if has_new_ids:  # Texts that were drawn by their row numbers do not answer to these ids.
            self._by_source.clear()
        if not any(row.metadata.get("text") for row in rows):
            place = returned.place(None, _key_column(rows[0]))
            check_row_numbers(place, ids, corpus, settings, corpus.id)

    def add_from_corpus(self, rows: Iterable[ReturnedRow]) -> None:
        """Add the corpus's texts that plain-table `rows` refer to but that no round has drawn."""
        unknown, unsure = set[str](), set[str]()
        for row in (row for row in rows if not row.metadata.get("packet")):
            key, text = row.metadata[_key_column(row)], row.metadata.get("text", "")
            context = row.metadata.get(CONTEXT_COLUMN)
            if text and context and not self._find_texts(text, context):
                unknown.add(item_id(unescaped(text), unescaped(context)))
            unsure.update(prefix + key for prefix in self._prefixes)
            if key and not self._is_known(key):
                unknown.add(key)
            elif key and self.has_context and fold(key) not in self.texts:
                unsure.add(key)  # the corpus may have this id or wording under other contexts too
        found = list(self._search_corpus(unknown | unsure)) if unknown or unsure else []
        unsure.update(
            text.source_id.removeprefix(prefix)
            for text in found
            for prefix in self._prefixes
            if text.source_id.startswith(prefix)
        )
        undrawn = [
            text
            for text in found
            if text.item not in self.texts
            and (text.item in unknown or unsure.isdisjoint([text.source_id, text.text]))
        ]
        self._add(found)
        if undrawn:
            log.warning(
                "Took %s that no round has drawn from the corpus, such as %s: %s. Check that "
                "the table uses the corpus's ids.",
                counted(len(undrawn), "text"),
                undrawn[0].source_id,
                listing([undrawn[0].text]),
            )

    def _add(self, texts: Iterable[Text]) -> None:
        for text in texts:
            if text.item not in self.texts:
                wording = item_id(text.text) if text.context else text.item
                self._by_wording[wording].append(text.item)
                self._by_letters[letters(text.text)].append(text.item)
            if text.context:
                self._contexts.add(canonical(text.context))
            self.texts[text.item] = text
            if text.item not in self._by_source[text.source_id]:
                self._by_source[text.source_id].append(text.item)

    def names_text(self, column: str) -> bool:
        """Whether the name of `column` is a text's wording, or contains a text's id."""
        names = {column, *re.split(r"[ _.:/]+", column)} if len(column) < 60 else {column}
        return any(self._is_known(name) for name in names)

    def has_text(self, given: str) -> bool:
        """Whether `given` is the item id or the wording of one of the study's texts."""
        return bool(self._find_texts(given))

    def _is_known(self, given: str) -> bool:
        return given in self._by_source or self.has_text(given)

    def _find_texts(self, given: str, context: str | None = None) -> list[str]:
        """Return the texts whose item id or wording is `given`, and which fit `context` if any."""
        if fold(given) in self.texts:
            return [fold(given)]
        wordings = (item_id(given), item_id(unescaped(given)))
        items = next((self._by_wording[key] for key in wordings if key in self._by_wording), [])
        if not context:
            return items
        spellings = (canonical(context), canonical(unescaped(context)))
        return [item for item in items if canonical(self.texts[item].context) in spellings]

    def question(self, column: str, codebook: Codebook) -> str | None:
        """Return the id of the question in `codebook` that `column` answers, or None."""
        return self._columns[codebook.version].get(fold(column))

    def match(
        self, row: ReturnedRow, packet: str, file_hash: str, options: CollectOptions
    ) -> RowMatch:
        """Work out who answered a row, about which text, and in which round and version.

        Args:
            row: The returned row.
            packet: The id of the row's packet, or an empty string for a plain table.
            file_hash: The hash of the row's file, to recognise a file collected before.
            options: What the user said about the file.

        Returns:
            The match.

        Raises:
            RowError: If the packet, the text or the annotator cannot be identified.
        """
        sent = self._assignment(packet, options) if packet else None
        item = fold(row.metadata.get("item", ""))
        if not sent or item not in sent.checks:
            item = self._item(row, sent)
        earlier = None if options.account else self._earlier.get((file_hash, item))
        round_, codebook = self._round_and_codebook(item, sent, earlier, options)

        in_ruling_packet = sent is not None and sent.kind == "ruling"
        was_ruling = earlier is not None and earlier.kind == "ruling"
        is_ruling = options.rulings or in_ruling_packet or was_ruling
        if is_ruling and not in_ruling_packet:
            name = options.annotator or row.metadata.get("annotator") or ADJUDICATOR
            annotator = self.people.spell(name)
        else:
            annotator = self._annotator(row, options.annotator, sent, earlier)

        kind: AnnotatorKind = "person"
        if is_ruling:
            kind, round_ = "ruling", ADJUDICATION
        if sent and item in sent.checks:
            kind = "check"
        return RowMatch(annotator, item, round_, codebook, sent, kind)

    def _round_and_codebook(
        self,
        item: str,
        sent: Assignment | None,
        earlier: _EarlierMatch | None,
        options: CollectOptions,
    ) -> tuple[str, Codebook]:
        if sent:
            return sent.round, self.versions[sent.codebook - 1]
        if earlier:
            round_, version = earlier.round, earlier.codebook
        else:
            round_, version = self._round_of.get(item, MAIN_ROUND), len(self.versions)
        return options.round or round_, self.versions[(options.codebook or version) - 1]

    def _assignment(self, packet: str, options: CollectOptions) -> Assignment:
        if (sent := self.packets.get(packet)) is None:
            raise RowError(
                "packet",
                f"{packet!r} is not a packet of this study. Check the config and --output, "
                "or copy the id from the packet that went out.",
            )
        other_round = options.round not in (None, sent.round)
        other_codebook = options.codebook not in (None, sent.codebook)
        if other_round or other_codebook:
            raise RowError(
                None,
                f"is a packet of round {sent.round!r}, made from codebook v{sent.codebook}. "
                "Leave out --round and --codebook, which are for plain tables.",
            )
        return sent

    def _item(self, row: ReturnedRow, sent: Assignment | None) -> str:
        """Find the row's text, and check that its id, its wording and its packet agree."""
        column = _key_column(row)
        given, text = row.metadata[column], row.metadata.get("text", "")
        by_text = self._find_texts(text) if text else []
        if not given:
            raise RowError(
                column, "is empty, so nothing says which text this row is about. Fill it in."
            )
        items = by_text if column == "text" else self._by_id(given, column)
        if not items:
            raise RowError(
                column,
                f"{given[:60]!r} is not among the study's texts, or in its corpus. Use an `item` "
                "or one of the corpus's ids.",
            )
        item = self._one_of(items, by_text, row, sent)
        if text and not by_text and not is_same_text(text, self.texts[item].text):
            by_text = self._by_letters.get(letters(text), [])
        # A text may come back mangled by an encoding, but never as another of the study's texts.
        if by_text and item not in by_text:
            raise RowError(
                "text",
                f"is the text of item {by_text[0]}, not of {item}: some columns were sorted or "
                "moved without the others. Put the ids back beside their texts.",
            )
        is_by_item = item == fold(given)
        if text and not (by_text or is_by_item or is_same_text(text, self.texts[item].text)):
            raise RowError(
                "text",
                f"is not the text that the study knows by the id {given!r}. If these are another "
                "file's or tool's numbers, remove their column, and the texts will be matched.",
            )
        context = canonical(unescaped(row.metadata.get(CONTEXT_COLUMN, "")))
        own = canonical(self.texts[item].context)
        if context not in ("", own, unescaped(own)) and (
            context in self._contexts or not (is_by_item or (own and is_same_text(context, own)))
        ):
            raise RowError(
                CONTEXT_COLUMN,
                f"is not the context of item {item}, which is {own[:60]!r}. If some columns were "
                "sorted or moved without the others, put them back. Otherwise fix the row.",
            )
        if sent and item not in self._sent_items[sent.packet]:
            raise RowError(
                column, f"{given!r} was not in packet {sent.packet}. Fix or remove the row."
            )
        return item

    def _one_of(
        self, items: list[str], by_text: list[str], row: ReturnedRow, sent: Assignment | None
    ) -> str:
        """Choose among the `items` that a row's key names, by its wording, context and packet."""
        if len(items) == 1:
            return items[0]
        items = [item for item in items if item in by_text] or items
        if text := row.metadata.get("text"):
            items = [item for item in items if is_same_text(text, self.texts[item].text)] or items
        if CONTEXT_COLUMN in row.metadata:
            context = canonical(unescaped(row.metadata[CONTEXT_COLUMN]))
            items = [i for i in items if canonical(self.texts[i].context) == context] or items
        if sent:
            items = [item for item in items if item in self._sent_items[sent.packet]] or items
        if len(items) == 1:
            return items[0]
        column = _key_column(row)
        contexts = sorted({self.texts[item].context for item in items})
        if len(contexts) > 1:
            raise RowError(
                column,
                f"{row.metadata[column][:60]!r} stands under several contexts "
                f"({listing(contexts, most=3)}). Say which in a column `context`, or use the "
                "`item` id.",
            )
        raise RowError(
            column,
            f"the corpus gives the id {row.metadata[column]!r} to several texts, or has been "
            "renumbered since some were drawn. Use the `item` id instead, or add a column `text`.",
        )

    def _by_id(self, given: str, column: str) -> list[str]:
        """Return the texts that an item id or a corpus id names."""
        if fold(given) in self.texts:
            return [fold(given)]
        # pandas writes whole numbers as `12.0` if their column has an empty cell.
        is_float = re.fullmatch(rf"\d{{1,{SPREADSHEET_DIGITS}}}\.0", given)
        if is_float and given not in self._by_source:
            given = given.removesuffix(".0")
        names = [prefix + given for prefix in ["", *self._prefixes]]
        if items := [item for name in names for item in self._by_source.get(name, ())]:
            return list(dict.fromkeys(items))
        ends_in_zeros = given.isdecimal() and set(given[SPREADSHEET_DIGITS:]) == {"0"}
        if is_rounded(given) or ends_in_zeros:
            raise RowError(
                column,
                f"a spreadsheet has rounded the id {given}. Format the column as text and enter "
                "the ids again, or use the `item` ids, which are never rounded.",
            )
        return self._find_texts(given)

    def _annotator(
        self,
        row: ReturnedRow,
        named: str | None,
        sent: Assignment | None,
        earlier: _EarlierMatch | None,
    ) -> str:
        cell = row.metadata.get("annotator", "")
        if named and cell and fold(named) != fold(cell):
            raise RowError("annotator", f"is {cell!r}, not {named!r}. Leave out --annotator.")
        if name := named or cell:
            return self.people.spell(name)
        if "annotator" not in row.metadata and earlier:
            return earlier.annotator
        if sent:
            return sent.annotator
        if "annotator" in row.metadata:
            raise RowError("annotator", "is empty. Say on every row who answered.")
        raise RowError(
            None,
            "has no column `annotator` or `packet` to say whose answers these are. "
            "Add one, or name the person with --annotator.",
        )


def _key_column(row: ReturnedRow) -> str:
    return next((name for name in KEY_COLUMNS if name in row.metadata), "text")


def _column_names(codebook: Codebook, versions: Sequence[Codebook]) -> dict[str, str]:
    """Map each name that a column may have to its question: the id, name, or a former id."""
    ids = {question.meaning: name for name, question in codebook.questions.items()}
    former = {
        name: ids[question.meaning]
        for version in versions
        for name, question in version.questions.items()
        if question.meaning in ids
    }
    named = {dimension.name: dimension.id for dimension in codebook.dimensions}
    current = {name: name for name in codebook.questions}
    return {fold(name): q for names in (former, named, current) for name, q in names.items()}
