"""Checking that each id names one text and each name one annotator, and that annotators overlap."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pandas as pd

from discovery.corpus.texts import is_same_text
from discovery.errors import InputError, counted, listing
from discovery.files.tables import is_rounded
from discovery.files.tables.cells import is_prose
from discovery.names import fold
from discovery.ratings.cells import AnswerCells, respell, tidy
from discovery.ratings.layout import Layout, flag
from discovery.ratings.marks import is_nothing
from discovery.ratings.vocabulary import SUMMARIES, has_word
from discovery.scale import plain

_TEXT = ["target", "item"]
_KEY = [*_TEXT, "annotator", "question"]
_MOST_LISTED = 3


def normalize_names(cells: AnswerCells) -> AnswerCells:
    """Return `cells` with one spelling for each id, annotator and target."""
    for name in ("item", "annotator"):
        ids = cells.frame[name].cat.categories
        # pandas writes the id 1 as `1.0` in a column that has a gap.
        are_whole = not any(re.fullmatch(r"\d+\.(?!0$)\d+", value) for value in ids)
        cells = cells.respelled(name, partial(_plain_id, are_whole=are_whole))
    cells = cells.respelled("target", _first_spelling())
    # Two people may be `AL` and `Al`, which shows if both answer one question.
    merged = cells.respelled("annotator", _first_spelling())
    if merged.frame["annotator"].nunique() == cells.frame["annotator"].nunique():
        return cells
    are_same_people = merged.frame.duplicated(_KEY).sum() == cells.frame.duplicated(_KEY).sum()
    return merged if are_same_people else cells


def _plain_id(name: str, *, are_whole: bool) -> str:
    if name.isascii() and name.isdecimal():
        return name
    name = "" if is_nothing(name) else unicodedata.normalize("NFKC", name)
    return re.sub(r"^(\d+)\.0$", r"\1", name) if are_whole else name


def _first_spelling() -> Callable[[str], str]:
    """Return a function that maps each name to the first spelling of it that it was given."""
    first: dict[str, str] = {}
    return lambda name: first.setdefault(plain(name), name)


def check_named(cells: AnswerCells) -> None:
    """Raise `InputError` if an answer in `cells` has a blank name or id, or a rounded id."""
    if problems := list(_unnamed(cells)):
        raise InputError.together(problems)


def check_identities(cells: AnswerCells) -> None:
    """Raise `InputError` if ids are ambiguous in `cells`, answers conflict, or nobody overlaps."""
    _refuse_shared_ids(cells)
    _refuse_renumbered(cells.layouts)
    if problems := list(_contradictions(cells)):
        raise InputError.together(problems)
    _check_overlap(cells)
    _warn_of_names(cells)


def _unnamed(cells: AnswerCells) -> Iterator[str]:
    frame = cells.frame
    for name in _KEY:
        blank = frame[frame[name] == ""].drop_duplicates("row")
        if len(blank):
            yield f"{cells.first_few(blank)}: has an answer but no {name}. Fill it in."
    rounded = [item for item in frame["item"].cat.categories if is_rounded(item)]
    rows = frame[frame["item"].isin(rounded)].drop_duplicates("row")
    if len(rows):
        yield (
            f"{cells.first_few(rows)}: a spreadsheet has rounded the item's id to "
            f"{rows['item'].iloc[0]}. Restore the ids, in a column formatted as text."
        )


def _texts(cells: AnswerCells) -> pd.DataFrame:
    """Return the first cell of each combination of id and wording."""
    frame = cells.frame.assign(text=respell(cells.frame["text"], tidy))
    return frame[frame["text"] != ""].drop_duplicates([*_TEXT, "text"])


def _join_on_text_hint(cells: AnswerCells) -> str:
    for layout in cells.layouts:
        if column := layout.roles.get("text"):
            return f" To match answers by their texts, add {flag('--item-column', [column])}."
    return ""


def _refuse_shared_ids(cells: AnswerCells) -> None:
    texts = _texts(cells)
    # A text may come back cut or mangled, but never as one that has another id.
    texts = texts.assign(elsewhere=texts.duplicated(["target", "text"], keep=False))
    for (_, item), rows in texts[texts.duplicated(_TEXT, keep=False)].groupby(_TEXT, observed=True):
        first, *others = (row for _, row in rows.iterrows())
        for other in others:
            have_other_ids = first["elsewhere"] and other["elsewhere"]
            if have_other_ids or not is_same_text(first["text"], other["text"]):
                raise InputError(
                    f"{cells.place(first)}; {cells.place(other)}: the id {item[:60]} names two "
                    "different texts, so answers to one would be compared with answers to the "
                    f"other. Give each text one id.{_join_on_text_hint(cells)}"
                )


def _refuse_renumbered(layouts: Sequence[Layout]) -> None:
    """Refuse tables that give the same texts different ids.

    A column with an unusual name counts as the texts if most of its cells recur in other tables,
    which an annotator's remarks do not.
    """
    ids: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for layout in layouts:
        if "item" not in layout.roles or "text" in layout.roles:
            continue
        columns = layout.table.cells
        for name in (*layout.others, *layout.left_out):
            if is_prose(list(set(columns[name][:1000]))):
                for text, item in zip(columns[name], columns[layout.roles["item"]], strict=True):
                    ids[name][tidy(text)].add(item.strip().removesuffix(".0"))
    for name, by_text in ids.items():
        moved = sum(1 < len(items) <= len(layouts) for items in by_text.values())
        if len(by_text) > _MOST_LISTED and 2 * moved > len(by_text):
            raise InputError(
                f"{layouts[0].table.place(column=name)}: holds texts that have other ids in other "
                f"tables. To match answers by their texts, add {flag('--item-column', [name])}."
            )


def _contradictions(cells: AnswerCells) -> Iterator[str]:
    repeated = cells.frame[cells.frame.duplicated(_KEY, keep=False)]
    distinct = repeated.drop_duplicates([*_KEY, "answer"])
    clashes = distinct[distinct.duplicated(_KEY, keep=False)]
    firsts = clashes.drop_duplicates(_KEY)
    for _, first in firsts.head(_MOST_LISTED).iterrows():
        rows = clashes[(clashes[_KEY] == first[_KEY]).all(axis=1)]
        yield (
            f"{cells.first_few(rows)}: {first['annotator']} answers {first['question']!r} for "
            f"item {first['item'][:60]} with {listing(rows['answer'], most=3)}. Keep one answer."
        )
    if len(firsts) > _MOST_LISTED:
        yield (
            f"{len(firsts) - _MOST_LISTED:,} more such answers. If different texts share an id, "
            "check --item-column and --target-column. To read one round, use --where."
            + _file_per_person_hint(cells)
        )
    if firsts.empty and (again := len(repeated) - len(distinct)):
        cells.reading.warn(f"Counted once: {counted(again, 'answer')} given again, the same.")


def _file_per_person_hint(cells: AnswerCells) -> str:
    """Return a hint for files that name one account, as each person's own project does."""
    layout = cells.layout
    if not layout.owner or "annotator" not in layout.roles:
        return ""
    if cells.frame["annotator"].nunique() != 1:
        return ""
    column = layout.table.name_in_file(layout.roles["annotator"])
    return f" If each file is another person's, add {flag('--ignore-columns', [column])}."


def _check_overlap(cells: AnswerCells) -> None:
    """Refuse or warn about annotators who share no id with anyone else."""
    pairs = cells.frame.drop_duplicates([*_TEXT, "annotator"])
    everyone = set(pairs["annotator"].unique())
    alone = everyone - set(pairs[pairs.duplicated(_TEXT, keep=False)]["annotator"].unique())
    if len(everyone) == 1 and (fix := _file_per_person_hint(cells)):
        raise InputError(f"Every file's answers are those of {everyone.pop()!r}.{fix}")
    if not alone or len(everyone) == 1:
        return
    # The ids without case, punctuation or leading zeros.
    loose = respell(pairs["item"], lambda item: re.sub(r"(?<!\d)0+(?=\d)|\W|_", "", fold(item)))
    for key, cause in ((pairs["text"], "number"), (loose, "spell")):
        alike = pairs.assign(item=key.astype(object)).drop_duplicates([*_TEXT, "annotator"])
        alike = alike[alike.duplicated(_TEXT, keep=False) & (alike["item"] != "")]
        apart = alike[alike["annotator"].isin(alone)]
        if len(apart):
            raise InputError(
                f"{cells.place(apart.iloc[0])}: {apart['annotator'].iloc[0]} shares no id with the "
                f"others, who {cause} the same texts' ids otherwise. Give each text one id."
                + _join_on_text_hint(cells)
            )
    if alone == everyone:
        raise InputError(
            f"{cells.layout.table.place()}: no two of {listing(sorted(alone), most=3)} have "
            "answered the same item, so nothing can agree. Check that --item-column names "
            f"the texts' ids, and not those of the answers.{_join_on_text_hint(cells)}"
        )
    cells.reading.warn(f"No one else has answered the texts of {listing(sorted(alone))}.")


def _warn_of_names(cells: AnswerCells) -> None:
    frame = cells.frame
    spelling = _first_spelling()
    for name in frame["annotator"].unique():
        if spelling(name) != name:
            cells.reading.warn(
                f"{spelling(name)!r} and {name!r} are scored as two annotators, since both answer "
                "the same texts. If they are one, keep one answer and spell them alike."
            )
    present = set(frame["annotator"].unique())
    folded = set(map(plain, present))
    named = {column.annotator for layout in cells.layouts for column in layout.answers}
    if absent := sorted(name for name in named if name and plain(name) not in folded):
        cells.reading.warn(f"Left out, with no answers: the annotator {listing(absent)}.")
    if summaries := sorted(name for name in present if has_word(name, SUMMARIES)):
        cells.reading.warn(
            f"{listing(summaries)} is scored as an annotator. If it was worked out from the "
            "others' answers, it inflates every figure: leave out its file, or use --where."
        )
