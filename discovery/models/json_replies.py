"""JSON in prompts and replies. Servers may ignore a schema, so every reply is validated here."""

import json
import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Shape = TypeVar("Shape", bound=BaseModel)


def prompt_json(value: object) -> str:
    """Texts as JSON, which they cannot break out of. Jinja's `tojson` would garble `'` and `&`."""
    # A self-hosted server would read a mark such as <|im_end|> as the end of the turn.
    return json.dumps(value, ensure_ascii=False).replace("<|", "\\u003c|")


def strict_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """A schema that strict servers take: all keys required, no others allowed, no references."""
    schema = shape.model_json_schema()
    definitions = schema.pop("$defs", {})

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return strict(definitions[node["$ref"].rpartition("/")[2]])
        kept: dict[str, Any] = {key: node[key] for key in ("type", "enum") if key in node}
        if "items" in node:
            kept["items"] = strict(node["items"])
        if "properties" in node:
            fields = {name: strict(field) for name, field in node["properties"].items()}
            kept.update(properties=fields, required=list(fields), additionalProperties=False)
        return kept

    return strict(schema)


def read_json_reply(text: str, shape: type[Shape]) -> Shape | None:
    """The object of this shape in a reply, whatever fences or words surround it.

    None if there is none, or if two differ: one of them may be a text's own, quoted by the model.
    """
    decoder = json.JSONDecoder(strict=False)
    found: list[Shape] = []
    end = 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() < end:
            continue
        try:
            content, end = decoder.raw_decode(text, opening.start())
            # Through JSON again, because that refuses an escape for half of an emoji.
            found.append(shape.model_validate_json(json.dumps(content)))
        except (ValueError, ValidationError, RecursionError):
            continue
    return found[0] if found and all(other == found[0] for other in found) else None
