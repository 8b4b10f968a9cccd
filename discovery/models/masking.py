"""Masking of handles, links, e-mail addresses and phone numbers before a model sees a text."""

import re

from discovery.config import MaskSettings

_END = r"""[^\s<>"]*[^\s<>".,;:!?)\]'’”]"""
_DOMAIN = r"\b(?:[a-z0-9-]{1,63}\.){1,5}"
# One pass, so that no placeholder is read again and an excepted address stays whole.
_PERSONAL = re.compile(
    rf"""
    (?P<emails>(?<![\w.+-])[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+)
    | (?P<links>(?:https?://|\bwww\.){_END}
        | {_DOMAIN}[a-z]{{2,6}}/{_END}
        | {_DOMAIN}(?-i:com|org|net|edu|gov)\b)
    | (?P<handles>[@＠]\w+(?:[.-]\w+)*(?:@[\w-]+(?:\.[\w-]+)+)?
        | (?<![\w/])/?u/[\w-]+)
    | (?P<phones>(?<![\w$€£])(?<!\d[.,])(?:
        \+\d(?:[ ().-]{{0,2}}\d){{7,14}}
        | (?:1[ .-]?)?(?:\(\d{{3}}\)[ ]?|\d{{3}}[ .-]?)\d{{3}}[ .-]?\d{{4}}
        | (?<!\d[ ])(?!\d\d[./-]\d\d[./-]\d{{4}})\(?0(?!00)\d(?:[ ()./-]{{0,2}}\d){{7,11}}
    )(?!\w))
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PLACEHOLDERS = {"emails": "[email]", "links": "[link]", "handles": "@user", "phones": "[phone]"}


def mask(text: str, settings: MaskSettings | None) -> str:
    """Return `text` with placeholders for what `settings` mask, or unchanged if they are None."""
    if settings is None:
        return text
    exceptions = {_bare(exception) for exception in settings.exceptions}

    def replacement(match: re.Match[str]) -> str:
        kind = str(match.lastgroup)
        name = _bare(match[0])
        site = name.partition("/")[0] if kind == "links" else name
        is_kept = not getattr(settings, kind) or {name, site} & exceptions
        return match[0] if is_kept else _PLACEHOLDERS[kind]

    return _PERSONAL.sub(replacement, text)


def _bare(name: str) -> str:
    """Normalise `name`, so that `@POTUS` equals `potus`, and `https://www.who.int/` `who.int`."""
    return re.sub(r"^(@|(https?://)?(www\.)?)|/$", "", name.strip().casefold())
