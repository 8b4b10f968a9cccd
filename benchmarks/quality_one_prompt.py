"""The baseline that a researcher really has: all the texts in one prompt to a large model."""

from collections.abc import Sequence

from pydantic import BaseModel

from discovery.candidates.records import Candidate
from discovery.corpus.texts import Text
from discovery.models.json_replies import json_objects
from discovery.models.protocols import Chat, Message, Request

_ANSWER_TOKENS = 8000
_PROMPT = """\
Here are {size} numbered texts about this target: “{target}”.

{texts}

I study stance. Find the dimensions along which these authors argue about the target: at most \
{count}, the commonest first. A dimension is one concrete question on which people take sides, and \
not the overall stance. For each, give a name, a definition, the position that speaks for the \
target (favor), the position that speaks against it (against), and the numbers of the texts that \
take each position. A text may address several dimensions, or none.

Reply with JSON only:
{{"dimensions": [{{"name": "...", "definition": "...", "favor": "...", "against": "...", \
"favor_texts": [1, 2], "against_texts": [3]}}]}}"""


class _Dimension(BaseModel):
    name: str
    definition: str
    favor: str
    against: str
    favor_texts: list[int]
    against_texts: list[int]


def one_prompt(target: str, texts: Sequence[Text], count: int, chat: Chat) -> list[Candidate]:
    """Return at most `count` dimensions that `chat` finds in `texts`, as its reply gives them."""
    numbered = dict(enumerate(texts, 1))
    lines = "\n".join(f"{n}. {' '.join(text.text.split())}" for n, text in numbered.items())
    prompt = _PROMPT.format(size=len(texts), target=target, texts=lines, count=count)
    [(_, reply)] = chat.complete([Request((Message("user", prompt),), _ANSWER_TOKENS)])
    candidates = []
    for dimension in json_objects(reply.text, _Dimension)[:count]:
        favor = [numbered[n].item for n in dimension.favor_texts if n in numbered]
        against = [numbered[n].item for n in dimension.against_texts if n in numbered]
        candidate = Candidate(
            id=dimension.name,
            items=list(dict.fromkeys(favor + against)),
            favor_items=favor,
            against_items=against,
            **dimension.model_dump(include={"name", "definition", "favor", "against"}),
        )
        candidates.append(candidate)
    return candidates
