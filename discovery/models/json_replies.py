"""JSON in prompts and replies. Servers may ignore a schema, so every reply is validated here."""

import json
import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Shape = TypeVar("Shape", bound=BaseModel)


def prompt_json(value: object) -> str:
    """Return `value` as JSON for a prompt, which no text in it can break out of.

    Jinja's `tojson` would garble `'` and `&`.
    """
    # A self-hosted server would read a mark such as <|im_end|> as the end of the turn.
    return json.dumps(value, ensure_ascii=False).replace("<|", "\\u003c|")


def strict_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """Return the schema of `shape` for strict servers: no optional keys, nulls or references."""
    schema = shape.model_json_schema()
    definitions = schema.pop("$defs", {})

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return strict(definitions[node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:  # a value that we also accept as null
            return strict(node["anyOf"][0])
        kept: dict[str, Any] = {key: node[key] for key in ("type", "enum") if key in node}
        if "items" in node:
            kept["items"] = strict(node["items"])
        if "properties" in node:
            fields = {name: strict(field) for name, field in node["properties"].items()}
            kept.update(properties=fields, required=list(fields), additionalProperties=False)
        return kept

    return strict(schema)


def json_objects(text: str, shape: type[Shape], *, nested: bool = False) -> list[Shape]:
    """Return every JSON object of one shape in a reply, whatever fences or words surround it.

    Objects count at any depth, so a reply that was cut off, or is broken in one place, still gives
    those that are whole.

    Args:
        text: The reply.
        shape: The form that an object must have.
        nested: Whether to go on looking inside an object that has that form.
    """
    decoder = json.JSONDecoder(strict=False)
    objects: list[Shape] = []
    taken_until = 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() < taken_until:
            continue
        try:
            content, end = decoder.raw_decode(text, opening.start())
            # Through JSON again, because that refuses an escape for half of an emoji.
            objects.append(shape.model_validate_json(json.dumps(content)))
        except (ValueError, ValidationError, RecursionError):
            continue
        if not nested:
            taken_until = end
    return objects
