"""A packet as a Label Studio project. The tool's exports are read back as tables."""

import json

from discovery.codebook.guidelines import guidelines_fragment
from discovery.files.templates import render
from discovery.packets.packet import CONTEXT_NOTICE, Packet, PacketFormat, one_line
from discovery.packets.returned import CONTEXT_FIELD


def _write(packet: Packet) -> dict[str, bytes]:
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
    contents = {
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
    return {f"{sent.name}/{name}": content.encode() for name, content in contents.items()}


def _form_text(text: str) -> str:
    """Label Studio would read `$5` as a field of the task. An invisible joiner prevents that."""
    return one_line(text).replace("$", "$\u2060")


FORMAT = PacketFormat(
    name="label-studio",
    how_to_send="make a Label Studio project for each annotator: paste config.xml as its "
    "labeling interface and guidelines.html as its instructions, and import tasks.json. Export "
    "each as JSON.",
    write=_write,
)
