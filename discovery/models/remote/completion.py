"""A chat completion in OpenAI's layout, which both clients return, as a `Reply`."""

import re
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from pydantic import AliasChoices, BaseModel, Field, NonNegativeInt, ValidationError

from discovery.models.cost import BYTES_PER_TOKEN, prompt_tokens
from discovery.models.protocols import Reply, Request, Stop
from discovery.models.remote.failures import Cause, Failure, from_response
from discovery.models.thoughts import SPENT_ON_THOUGHT, has_thoughts, without_thoughts

# litellm's table of these cannot serve: it reads `error`, and all that it does not know, as `stop`.
_NORMAL_END = re.compile(r"stop|^eos|^end|^complete|^tool_", re.IGNORECASE)
# The fewest tokens that a character comes to: in Chinese, Japanese or Korean, and in other scripts.
_WIDE_TOKENS, _NARROW_TOKENS = 0.55, 0.2


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = Field(None, validation_alias=AliasChoices("reasoning_content", "reasoning"))
    provider_specific_fields: dict[str, Any] | None = None  # where litellm moves a refusal

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return _encodable("".join(part.text for part in self.content if part.type == "text"))
        return _encodable(self.content or "")


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None
    error: Any = None
    provider_specific_fields: dict[str, Any] | None = None  # where litellm keeps the server's own

    @property
    def ending(self) -> str:
        """`stop`, `length` or `content_filter`; or the server's word for another end."""
        if self.finish_reason in ("length", "content_filter"):
            return self.finish_reason
        own = (self.provider_specific_fields or {}).get("native_finish_reason")
        reason = str(own or self.finish_reason or "stop")
        if _NORMAL_END.search(reason):
            return "stop"
        from discovery.models.providers import litellm

        known = litellm.Choices(finish_reason=reason).finish_reason
        return known if known in ("length", "content_filter") else reason


class _Details(BaseModel):
    reasoning_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None
    completion_tokens_details: _Details | None = None

    @property
    def reasoning(self) -> int:
        return (self.completion_tokens_details or _Details()).reasoning_tokens or 0

    @property
    def output(self) -> int:
        """Some providers count reasoning in the total and not in the completion, and bill it."""
        written = self.completion_tokens or 0
        beyond_prompt = (self.total_tokens or 0) - self.prompt_tokens if self.prompt_tokens else 0
        return max(written + self.reasoning * (self.reasoning > written), beyond_prompt)


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class Reading(NamedTuple):
    reply: Reply
    shows_thoughts: bool | None = False
    """Whether its text has marks of thoughts. None where it was cut before any could come."""


def read_completion(body: Any, request: Request, limit: int) -> Reading:
    """Raises a `Failure` if the server did not finish."""
    try:
        completion = _Completion.model_validate(body)
    except ValidationError:
        error = body.get("error") if isinstance(body, dict) else None
        raise _failure(error, f"the reply is not a chat completion: {body}") from None
    choice, usage = completion.choices[0], completion.usage or _Usage()
    message, ending = choice.message, choice.ending
    # A server that reports no usage must not look free.
    written = len(f"{message.text}{message.reasoning or ''}".encode(errors="replace"))
    tokens = (
        usage.prompt_tokens or prompt_tokens(request),
        usage.output or (limit if ending == "length" else written // BYTES_PER_TOKEN),
    )
    error = choice.error or (choice.provider_specific_fields or {}).get("error")
    if error or ending not in ("stop", "length", "content_filter"):
        failure = _failure(error, f"the server ended the reply with {ending!r}")
        failure.billed = tokens
        raise failure
    if refusal := message.refusal or (message.provider_specific_fields or {}).get("refusal"):
        return Reading(Reply("", Stop.REFUSED, *tokens, _encodable(str(refusal))))
    if ending == "content_filter":
        return Reading(Reply("", Stop.FILTERED, *tokens))
    if usage.prompt_tokens and _was_cut(request, usage.prompt_tokens):
        detail = f"the server read only {tokens[0]:,} tokens of the prompt; raise its context size"
        return Reading(Reply("", Stop.OVERFLOW, *tokens, detail))
    text, marked = without_thoughts(message.text), has_thoughts(message.text)
    thought = marked or not text or bool(usage.reasoning or message.reasoning)
    if request.messages[-1].role == "assistant":  # it was shown the opening, and may repeat it
        text = text.removeprefix(request.messages[-1].content).lstrip()
    # Stop strings are applied here: reasoning models reject them, or meet them while thinking.
    if ends := [text.index(stop) for stop in request.stop if stop in text]:
        reply = Reply(text[: min(ends)], Stop.DONE, *tokens)
    elif ending == "length":
        reply = Reply(text, Stop.TRUNCATED, *tokens, SPENT_ON_THOUGHT if thought else "")
    elif text:
        reply = Reply(text, Stop.DONE, *tokens)
    else:
        reply = Reply("", Stop.FILTERED, *tokens, "the reply had no text")
    return Reading(reply, None if ending == "length" and not thought else marked)


def _was_cut(request: Request, tokens_read: int) -> bool:
    """Ollama cuts a long prompt without an error. It shows as a round count that is far too low."""
    is_round = tokens_read > 1000 and (tokens_read + 8) % 1024 <= 16
    return is_round and tokens_read < sum(
        _WIDE_TOKENS if east_asian_width(character) in "WF" else _NARROW_TOKENS
        for message in request.messages
        for character in message.content
    )


def _failure(error: Any, otherwise: str) -> Failure:
    """Gateways send an error with status 200 once the model has begun."""
    if isinstance(error, dict) and isinstance(error.get("code"), int):
        return from_response(error["code"], str(error), {})
    return Failure(Cause.SERVER, otherwise)


def _encodable(text: str) -> str:
    """Without the half of an emoji that a cut-off reply can end in."""
    return text.encode(errors="replace").decode()
