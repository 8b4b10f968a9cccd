"""Files that ship with the package, and the page templates among them."""

import json
import re
from functools import cache
from pathlib import Path

import jinja2

_PACKAGE = Path(__file__).parent.parent


def shipped(*parts: str) -> Path:
    """`prompts/` or `configs/example/`: inside the package in a wheel, beside it in a checkout."""
    root = _PACKAGE / "shipped"
    return (root if root.is_dir() else _PACKAGE.parent).joinpath(*parts)


def render(template: str, /, **values: object) -> str:
    """Fill a file of `discovery/templates/`.

    HTML and XML are escaped by themselves. Other formats name their filter: `md` or `yaml`.
    """
    return _environment().get_template(template).render(**values)


def markdown_text(text: str) -> str:
    """One line that Markdown shows as it is."""
    inline = re.sub(r"([\\`*_\[\]<>|~&#$])", r"\\\1", " ".join(text.split()))
    return re.sub(r"^(\d*)([-+=.)])(?=[\s=-]|$)", r"\1\\\2", inline)


def yaml_text(text: str) -> str:
    """A double-quoted YAML string on one line, with every script left readable."""
    quoted = json.dumps(text, ensure_ascii=False)
    unprintable = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
    return re.sub(unprintable, lambda match: f"\\u{ord(match[0]):04x}", quoted)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PACKAGE / "templates"),
        autoescape=jinja2.select_autoescape(["html", "xml", "svg"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(md=markdown_text, yaml=yaml_text)
    return environment
