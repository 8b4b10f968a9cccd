"""A packet as a Label Studio project. The tool's exports are read back as tables."""

import json
from collections.abc import Sequence

from discovery.codebook.guidelines import guidelines_fragment
from discovery.files.templates import render
from discovery.names import slugs
from discovery.packets.packet import CONTEXT_NOTICE, Packet, PacketFormat, one_line
from discovery.packets.returned import CONTEXT_FIELD


def _write(name: str, parts: Sequence[Packet]) -> dict[str, bytes]:
    """A Label Studio project has one form, so several targets get a folder each."""
    folders = [name]
    if len(parts) > 1:
        folders = [f"{name}/{slug}" for slug in slugs(part.target for part in parts)]
    return {
        f"{folder}/{file}": content.encode()
        for folder, part in zip(folders, parts, strict=True)
        for file, content in _project_files(part).items()
    }


def _project_files(packet: Packet) -> dict[str, str]:
    sent = packet.assignment
    tasks = []
    for item, text in packet.texts.items():
        data = {"packet": sent.packet, "item": item, "text": text.text}
        if packet.has_context:
            data[CONTEXT_FIELD] = text.context
        if sent.only:  # a project has one form, so a line above it says what each text is asked
            names = (field.name for field in packet.fields if field.id in sent.asked(item))
            data["asks"] = f"For this text, answer only: {'; '.join(names)}"
        tasks.append({"data": data})
    return {
        "config.xml": render(
            "packet.xml",
            packet=packet,
            shown=_form_text,
            context_field=CONTEXT_FIELD,
            context_notice=CONTEXT_NOTICE,
        ),
        "tasks.json": json.dumps(tasks, indent=2) + "\n",
        "guidelines.html": guidelines_fragment(packet.guidelines),
    }


def _form_text(text: str) -> str:
    """Label Studio would read `$5` as a field of the task. An invisible joiner prevents that."""
    return one_line(text).replace("$", "$\u2060")


FORMAT = PacketFormat(
    name="label-studio",
    how_to_send="make a Label Studio project for each folder: paste config.xml as its "
    "labeling interface and guidelines.html as its instructions, and import tasks.json. Export "
    "each as JSON.",
    write=_write,
)
