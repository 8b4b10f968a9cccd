"""Replace what identifies people in a text, before a model sees it."""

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
    if settings is None:
        return text
    exceptions = {_bare(exception) for exception in settings.exceptions}

    def replacement(match: re.Match[str]) -> str:
        kind = str(match.lastgroup)
        found = _bare(match[0])
        site = found.partition("/")[0] if kind == "links" else found
        kept = not getattr(settings, kind) or {found, site} & exceptions
        return match[0] if kept else _PLACEHOLDERS[kind]

    return _PERSONAL.sub(replacement, text)


def _bare(name: str) -> str:
    """`@POTUS` and `potus` are the same exception, as are `https://www.who.int/` and `who.int`."""
    return re.sub(r"^(@|(https?://)?(www\.)?)|/$", "", name.strip().casefold())
