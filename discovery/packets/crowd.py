"""Packets for crowd workers, whose names are not known yet, and the links for their platforms."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from discovery.answers.rounds import Assignment, HandIn
from discovery.config import CrowdSettings
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.stored import fingerprint
from discovery.files.tables.writer import csv_text
from discovery.progress import log

USUAL_CHECKS = 2
MAX_WORKERS = 5000
_PROLIFIC_ID = "?PROLIFIC_PID={{%PROLIFIC_PID%}}"


def places(count: int) -> list[str]:
    """Return `count` placeholder names, which stand for the workers until their answers come in."""
    if count > MAX_WORKERS:
        raise InputError(f"--crowd: is over the limit of {MAX_WORKERS:,}. Split it into rounds.")
    return [f"worker-{number:02}" for number in range(1, count + 1)]


def require_settings(settings: CrowdSettings | None) -> CrowdSettings:
    """Return the config's crowd `settings`, or raise `InputError` if it has none."""
    if settings is None:
        raise InputError(
            "--crowd: the config does not say where the pages will be, or where workers upload "
            "their answers. Add `annotation: {crowd: {url: https://..., upload_url: https://...}}`."
        )
    return settings


def write_links(
    folder: Path, packets: Mapping[Path, Assignment], settings: CrowdSettings
) -> Iterator[Path]:
    """Write the lists of links that crowd platforms import.

    Args:
        folder: The round's folder.
        packets: The packets that no worker has returned yet, by their pages.
        settings: Where the pages are hosted, and how workers hand them in.

    Yields:
        The path of `links.csv`, for any platform and for checking completion codes, and then of
        `taskflow.csv`, for Prolific.
    """
    rows = [
        (sent.annotator, f"{settings.url.rstrip('/')}/{quote(page.name)}", sent.crowd.code)
        for page, sent in packets.items()
        if sent.crowd
    ]
    if any(sent.crowd != hand_in(sent, settings) for sent in packets.values()):
        log.warning(
            "Some packets keep the upload address and completion code that they were made with. "
            "If none has gone out, delete %s and run this again.",
            folder,
        )
    yield write_text(folder / "links.csv", csv_text(["packet", "link", "code"], rows))
    # Taskflow takes a link and a number of participants on each row, with no header.
    places = [[link + _PROLIFIC_ID, "1"] for _, link, _ in rows]
    yield write_text(folder / "taskflow.csv", csv_text(places[0], places[1:]) if places else "")


def hand_in(sent: Assignment, settings: CrowdSettings) -> HandIn:
    """Return the upload address and completion code of the packet `sent`, under `settings`."""
    generated = "C" + fingerprint("completion", sent.packet)[:7].upper()
    return HandIn(upload_url=settings.upload_url, code=settings.completion_code or generated)
