"""Files that ship with the package, and the page templates among them."""

import json
import re
from functools import cache
from pathlib import Path

import jinja2

_PACKAGE = Path(__file__).parent.parent


def shipped(*parts: str) -> Path:
    """Return the path of a shipped file, whose `parts` start with `prompts` or `configs`.

    These folders are inside the package in a wheel, and beside it in a checkout.
    """
    root = _PACKAGE / "shipped"
    return (root if root.is_dir() else _PACKAGE.parent).joinpath(*parts)


def render(template: str, /, **values: object) -> str:
    """Return the file `template` of `discovery/templates/`, filled in with `values`.

    HTML and XML are escaped automatically. Other formats use the `md` or `yaml` filter.
    """
    return _environment().get_template(template).render(**values)


def markdown_text(text: str) -> str:
    """Return `text` on one line, escaped so that Markdown shows it literally."""
    inline = re.sub(r"([\\`*_\[\]<>|~&#$])", r"\\\1", " ".join(text.split()))
    return re.sub(r"^(\d*)([-+=.)])(?=[\s=-]|$)", r"\1\\\2", inline)


def yaml_text(text: str) -> str:
    """Return `text` as a double-quoted YAML string on one line, with non-ASCII text unescaped."""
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
