"""A packet as an Excel workbook, with a sheet for each target's form and one for its guidelines."""

import io
import re
import textwrap
from collections.abc import Collection, Sequence
from typing import Any

import xlsxwriter

from discovery.codebook.guidelines import Block
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted
from discovery.packets.packet import CONTEXT_NOTICE, FormField, Packet, PacketFormat, one_line
from discovery.packets.returned import (
    CONTEXT_COLUMN,
    FORM_SHEET,
    NOT_ASKED,
    OPINIONS_COLUMN,
    REASON_COLUMN,
)
from discovery.progress import log

# Excel's limits.
MAX_CELL = 32_767
MAX_ROW_HEIGHT = 409
MAX_TITLE, MAX_MESSAGE, MAX_SHEET_NAME = 32, 255, 31

# Widths are in characters, and heights in points.
TEXT_WIDTH, CONTEXT_WIDTH, ANSWER_WIDTH, GUIDELINE_WIDTH = 60, 30, 25, 110
LINE_HEIGHT, SMALL_LINE_HEIGHT = 15, 12
MAX_HEADER_LINES = 15
PIXELS_PER_CHARACTER, PIXELS_PER_POINT = 7, 4 / 3

_TEXT_BOX: dict[str, Any] = {
    "font": {"size": 9},
    "fill": {"none": True},
    "line": {"none": True},
    # Not tied to a cell. Otherwise its words become part of the header when saved as ods.
    "object_position": 3,
}
_CELL = {"num_format": "@", "text_wrap": True, "valign": "top", "bottom": 1}
_CELL |= {"border_color": "#D9DDE4"}
_STYLES: dict[str, dict[str, Any]] = {
    "header": {"bold": True, "bg_color": "#E8EDF5", "valign": "bottom", "bottom": 2},
    "id": _CELL | {"text_wrap": False, "font_color": "#8A93A1", "font_size": 8},
    # The prefix keeps `=1+1` text even after someone has clicked into the cell.
    "text": _CELL | {"quote_prefix": True},
    "context": _CELL | {"quote_prefix": True, "italic": True, "bg_color": "#F1F3F6", "right": 1},
    "answer": _CELL | {"bg_color": "#FFFDF2", "left": 1, "right": 1},
    "not_asked": _CELL | {"bg_color": "#E4E6EA", "font_color": "#6B7482", "italic": True},
    "prose": {"text_wrap": True, "valign": "top", "quote_prefix": True},
    "lead": {"bold": True},
    "heading": {"text_wrap": True, "bold": True, "font_size": 13, "quote_prefix": True},
}


def _write(name: str, parts: Sequence[Packet]) -> dict[str, bytes]:
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        sheets = _add_sheets(book, parts)
        lists = book.add_worksheet("Choices")
        lists.hide()
        for number, (part, (form, guide)) in enumerate(zip(parts, sheets, strict=True)):
            _write_header(form, part, styles, guide.name)
            _write_rows(form, part, styles)
            _write_drop_downs(form, lists, part, sum(len(own.fields) for own in parts[:number]))
            blocks = part.guidelines
            if len(parts) > 1:
                blocks.insert(
                    1, Block("paragraph", _part_notice(number + 1, len(parts), form.name))
                )
            _write_guidelines(guide, blocks, styles)
    return {f"{name}.xlsx": stream.getvalue()}


def _add_sheets(book: Any, parts: Sequence[Packet]) -> list[tuple[Any, Any]]:
    """Add each target's form and guidelines. With several targets, the guidelines come first."""
    if len(parts) == 1:
        return [(book.add_worksheet("Answers"), book.add_worksheet("Guidelines"))]
    book.set_tab_ratio(90)
    sheets = []
    for number, part in enumerate(parts, 1):
        guide = book.add_worksheet(f"{number} Guidelines")
        allowed = one_line(re.sub(r"[][:*?/\\']", " ", f"{number} {FORM_SHEET} - {part.target}"))
        sheets.append((book.add_worksheet(_truncate(allowed, MAX_SHEET_NAME)), guide))
    return sheets


def _part_notice(number: int, total: int, form: str) -> str:
    return (
        f"This is target {number} of {total}. Each has its own guidelines and questions. Read "
        f"these, and then answer on the next sheet, “{form}”."
    )


def _warn_of_long_texts(texts: Collection[Text]) -> None:
    if tall := sum(_text_height(text) > MAX_ROW_HEIGHT for text in texts):
        log.warning(
            "A spreadsheet's row is not tall enough to show %s in full. Consider --format html.",
            counted(tall, "text"),
        )


def _leading_columns(packet: Packet) -> list[str]:
    """The columns before the answers."""
    columns = ["packet", "item", *([CONTEXT_COLUMN] if packet.has_context else []), "text"]
    return [*columns, OPINIONS_COLUMN] if packet.is_for_rulings else columns


def _opinions(packet: Packet, item: str) -> str:
    """List who gave each answer on a text, with a line for each question and each note."""
    opinions = packet.opinions.get(item, ())
    lines = []
    for question in packet.codebook.questions:
        votes = {
            answer: [o.annotator for o in opinions if o.answers.get(question) == answer]
            for answer in packet.codebook.scale.choices(question)
        }
        if given := [f"{answer} ({', '.join(who)})" for answer, who in votes.items() if who]:
            lines.append(f"{question}: {'; '.join(given)}")
    return "\n".join([*lines, *(f"Note from {o.annotator}: {o.note}" for o in opinions if o.note)])


def _write_header(sheet: Any, packet: Packet, styles: dict[str, Any], guide: str) -> None:
    """The poles go in text boxes over the header, so that its cells hold only column names."""
    leading = _leading_columns(packet)
    first = len(leading)
    note_column = REASON_COLUMN if packet.is_for_rulings else "note"
    header = [*leading, *packet.assignment.questions, note_column]
    for column, name in enumerate(header):
        sheet.write_string(0, column, name, styles["header"])
    sheet.set_column(0, 1, 11)
    sheet.set_column(2, first - 1, TEXT_WIDTH)
    sheet.set_column(first, len(header) - 1, ANSWER_WIDTH)
    boxes = {leading.index("text"): (_instructions(packet, guide), TEXT_WIDTH)}
    if packet.has_context:
        sheet.set_column(0, 1, 7)  # the frozen columns must leave room for the answers
        sheet.set_column(2, 2, CONTEXT_WIDTH)
        boxes[2] = (CONTEXT_NOTICE, CONTEXT_WIDTH)
    for column, field in enumerate(packet.fields, first):
        boxes[column] = (f"{one_line(field.name).upper()}\n{_poles(field)}", ANSWER_WIDTH)
    lines = max(_line_count(text, width + 2) for text, width in boxes.values())
    height = SMALL_LINE_HEIGHT * min(MAX_HEADER_LINES, lines + 1)
    sheet.set_row(0, height + LINE_HEIGHT + 3)
    for column, (text, width) in boxes.items():
        size = {"width": width * PIXELS_PER_CHARACTER, "height": height * PIXELS_PER_POINT}
        sheet.insert_textbox(0, column, text, _TEXT_BOX | size)
    sheet.freeze_panes(1, 0 if packet.is_for_rulings else first)  # two wide columns fill a screen
    sheet.set_selection(1, first, 1, first)


def _write_rows(sheet: Any, packet: Packet, styles: dict[str, Any]) -> None:
    sent, leading = packet.assignment, _leading_columns(packet)
    first, text_column = len(leading), leading.index("text")
    for row, (item, text) in enumerate(packet.texts.items(), 1):
        for what, content in ("Text", text.text), ("The context of text", text.context):
            if len(content.encode("utf-16-le")) // 2 > MAX_CELL:
                raise InputError(
                    f"{what} {item}, on {packet.target!r}, has more than the {MAX_CELL:,} "
                    "characters that a spreadsheet's cell holds. Use --format html or --format "
                    "label-studio."
                )
        opinions = _truncate(_opinions(packet, item), MAX_CELL)
        height = max(_text_height(text), _height(opinions, TEXT_WIDTH))
        sheet.set_row(row, min(MAX_ROW_HEIGHT, height))
        sheet.write_string(row, 0, sent.packet, styles["id"])
        sheet.write_string(row, 1, item, styles["id"])
        if CONTEXT_COLUMN in leading:
            _write_text(sheet, row, 2, text.context, styles["context"])
        _write_text(sheet, row, text_column, text.text, styles["text"])
        if packet.is_for_rulings:
            _write_text(sheet, row, text_column + 1, opinions, styles["text"])
        for column, question in enumerate(sent.questions, first):
            if question in sent.asked(item):
                sheet.write_blank(row, column, None, styles["answer"])
            else:
                sheet.write_string(row, column, NOT_ASKED, styles["not_asked"])
        sheet.write_blank(row, first + len(sent.questions), None, styles["answer"])


def _write_drop_downs(sheet: Any, lists: Any, packet: Packet, first_list: int) -> None:
    """The choices go on a hidden sheet, because a rule's own list cannot hold a comma."""
    for index, field in enumerate(packet.fields):
        own = first_list + index
        for row, choice in enumerate(field.choices):
            _write_text(lists, row, own, choice, None)
        cells = xlsxwriter.utility.xl_range_abs(0, own, len(field.choices) - 1, own)
        rule = {
            "validate": "list",
            "source": f"={lists.name}!{cells}",
            "input_title": _truncate(one_line(field.name), MAX_TITLE),
            "input_message": _truncate(one_line(field.definition), MAX_MESSAGE),
            "error_message": _truncate(f"Choose one of: {', '.join(field.choices)}", MAX_MESSAGE),
        }
        column = len(_leading_columns(packet)) + index
        sheet.data_validation(1, column, len(packet.texts), column, rule)


def _write_guidelines(sheet: Any, blocks: Sequence[Block], styles: dict[str, Any]) -> None:
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, GUIDELINE_WIDTH)
    for row, block in enumerate(blocks):
        text = f"{block.lead} {block.text}".strip()
        is_heading = block.kind in ("title", "heading", "subheading")
        height = _height(text, GUIDELINE_WIDTH) + (12 if is_heading else 0)
        sheet.set_row(row, min(MAX_ROW_HEIGHT, height))
        if block.lead and block.text:
            sheet.write_rich_string(
                row, 0, styles["lead"], f"{block.lead} ", block.text, styles["prose"]
            )
        else:
            _write_text(sheet, row, 0, text, styles["heading" if is_heading else "prose"])


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this text for its own XML, unless it is written in pieces.
        pieces = ["<", "r", text[2:]]
        if style:
            pieces.append(style)
        sheet.write_rich_string(row, column, *pieces)
    else:
        sheet.write_string(row, column, text, style)


def _instructions(packet: Packet, guide: str) -> str:
    if packet.is_for_rulings:
        return (
            f"TARGET: {one_line(packet.codebook.target)}\n"
            "The most disputed texts come first. Choose your ruling in each yellow cell, and give "
            "your reason in the last column. An empty cell, or skip, leaves a dispute unsettled."
        )
    unaddressed = "N/A means that the text does not address the dimension. "
    return (
        f"TARGET: {one_line(packet.codebook.target)}\n"
        f"Read the sheet “{guide}” first. Then choose an answer in every yellow cell; "
        "the note is optional.\n"
        f"{unaddressed if packet.shows_dimensions else ''}"
        "Choose skip where you would rather not answer. An empty cell counts as not done yet."
    )


def _poles(field: FormField) -> str:
    return "\n".join(one_line(f"{name}: {meaning}") for name, meaning in field.poles)


def _truncate(text: str, most: int) -> str:
    """Shorten `text` to `most` UTF-16 units, which Excel counts. An emoji takes two."""
    units = text.encode("utf-16-le")
    if len(units) <= 2 * most:
        return text
    return units[: 2 * (most - 1)].decode("utf-16-le", "ignore") + "…"


def _line_count(text: str, width: int) -> int:
    return sum(len(textwrap.wrap(line, width)) or 1 for line in text.split("\n"))


def _text_height(text: Text) -> int:
    return max(_height(text.text, TEXT_WIDTH), _height(text.context, CONTEXT_WIDTH))


def _height(text: str, width: int) -> int:
    # Chinese, Japanese and Korean characters and emoji are twice as wide as letters.
    widened = "".join("mm" if character >= "\u2e80" else character for character in text)
    return LINE_HEIGHT * _line_count(widened, width) + 8


FORMAT = PacketFormat(
    name="xlsx",
    how_to_send="send each annotator their own workbook.",
    write=_write,
    warn_of_texts=_warn_of_long_texts,
)
