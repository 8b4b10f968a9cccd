"""A packet as one offline web page. Its download is JSON, which is read back as a table."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from string import digits
from unicodedata import bidirectional

from discovery.codebook.guidelines import guidelines_fragment
from discovery.errors import InputError
from discovery.files.templates import render
from discovery.files.text import open_bytes
from discovery.packets.packet import CONTEXT_NOTICE, Packet, PacketFormat
from discovery.scale import NOT_ADDRESSED, SKIP, step_numbers


def _write(name: str, parts: Sequence[Packet]) -> dict[str, bytes]:
    sent = parts[0].assignment
    page = render(
        "packet.html",
        parts=parts,
        context_notice=CONTEXT_NOTICE,
        shortcut_keys=_shortcut_keys,
        guidelines=guidelines_fragment,
        form={
            "packet": "+".join(part.assignment.packet for part in parts),
            "download": f"{name}-{sent.round}-answers.json",
            "crowd": bool(sent.crowd),
            "parts": [
                {
                    "packet": part.assignment.packet,
                    "target": part.target,
                    "names": list(part.question_names.items()) if part.is_for_rulings else [],
                }
                for part in parts
            ],
            "texts": [
                {
                    "part": number,
                    "item": item,
                    "text": text.text,
                    "direction": _direction(text.text),
                    **_context(text.context),
                    "asked": part.assignment.asked(item),
                    "opinions": [opinion._asdict() for opinion in part.opinions.get(item, ())],
                }
                for number, part in enumerate(parts)
                for item, text in part.texts.items()
            ],
        },
    )
    return {f"{name}.html": page.encode()}


def _context(context: str) -> dict[str, str]:
    return {"context": context, "contextDirection": _direction(context)} if context else {}


def _shortcut_keys(categories: Sequence[str]) -> dict[str, str]:
    """Give each answer a key. Steps such as -2 to 2 get letters, since digits would mislead."""
    if all(name in set(digits) for name in categories):
        keys = "".join(categories)
    else:
        keys = "QWERTYUIOP" if step_numbers(categories) else "123456789"
    return dict(zip(categories, keys, strict=False)) | {NOT_ADDRESSED: "N", SKIP: "S"}


def _direction(text: str) -> str:
    """The writing direction of most words. A browser would go by the first, often an @handle."""
    words = (word for word in text.split() if not word.startswith(("@", "http", "www.")))
    kinds = Counter(bidirectional(next(filter(str.isalpha, word), " ")) for word in words)
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _refuse_page(path: Path) -> None:
    """Raise `InputError` if an annotator sent back the page itself, and not its download."""
    with open_bytes(path) as file:
        start = file.read(64).lstrip(b"\xef\xbb\xbf \r\n").lower()
    if start.startswith((b"<!doctype html", b"<html")):
        raise InputError(
            f"{path}: is a web page, which holds no answers. Ask the annotator to open their "
            "packet in the browser that they worked in, press Download answers, and send that file."
        )


FORMAT = PacketFormat(
    name="html",
    how_to_send="send each annotator their own page; they send back its download.",
    write=_write,
    check_returned=_refuse_page,
)
