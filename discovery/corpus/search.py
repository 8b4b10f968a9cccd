"""Looking up texts in the corpus, including those that no sample has drawn."""

from collections.abc import Collection, Iterator

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account, unescaped, usable_rows
from discovery.corpus.columns import open_corpus
from discovery.corpus.texts import Text, item_id


def find_texts(settings: CorpusSettings, keys: Collection[str]) -> Iterator[Text]:
    """Yield the texts of the corpus in `settings` whose id, item id or wording is in `keys`."""
    ids = set(keys) | {key.removesuffix(".0") for key in keys}
    items = {key.casefold() for key in keys} | {item_id(unescaped(key)) for key in keys}
    for rows in usable_rows(open_corpus(settings), settings, Account()):
        for raw, raw_id in zip(rows.texts, rows.ids, strict=True):
            text = unescaped(raw)
            item = item_id(text)
            source_id = str(raw_id).strip()
            if source_id in ids or item in items:
                yield Text(item=item, source_id=source_id, text=text)
