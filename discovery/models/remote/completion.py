"""Reading a chat completion in OpenAI's format, which both clients return, as a `Reply`."""

import re
from dataclasses import replace
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from pydantic import AliasChoices, BaseModel, Field, NonNegativeInt, ValidationError

from discovery.models.cost import BYTES_PER_TOKEN, prompt_tokens
from discovery.models.protocols import Reply, Request, Stop
from discovery.models.remote.failures import Cause, Failure, response_failure
from discovery.models.thoughts import SPENT_ON_THOUGHT, has_thoughts, without_thoughts

# litellm's table of finish reasons is not used here: it maps `error` and unknown ones to `stop`.
_NORMAL_END = re.compile(r"stop|^eos|^end|^complete|^tool_", re.IGNORECASE)
# The fewest tokens that a character comes to: in Chinese, Japanese or Korean, and in other scripts.
_WIDE_TOKENS, _NARROW_TOKENS = 0.55, 0.2


class _ContentPart(BaseModel):
    type: str = "text"
    text: str = ""


class _CompletionMessage(BaseModel):
    content: str | list[_ContentPart] | None = None
    refusal: str | None = None
    reasoning: Any = Field(None, validation_alias=AliasChoices("reasoning_content", "reasoning"))
    provider_specific_fields: dict[str, Any] | None = None  # where litellm moves a refusal

    @property
    def text(self) -> str:
        """The content as one string."""
        if isinstance(self.content, list):
            return _encodable("".join(part.text for part in self.content if part.type == "text"))
        return _encodable(self.content or "")


class _Choice(BaseModel):
    message: _CompletionMessage = _CompletionMessage()
    finish_reason: str | None = None
    error: Any = None
    # litellm keeps the server's own finish reason and error here.
    provider_specific_fields: dict[str, Any] | None = None

    @property
    def ending(self) -> str:
        """Why the reply ended: `stop`, `length`, `content_filter`, or the server's own word."""
        if self.finish_reason in ("length", "content_filter"):
            return self.finish_reason
        native = (self.provider_specific_fields or {}).get("native_finish_reason")
        reason = str(native or self.finish_reason or "stop")
        if _NORMAL_END.search(reason):
            return "stop"
        from discovery.models.providers import litellm

        known = litellm.Choices(finish_reason=reason).finish_reason
        return known if known in ("length", "content_filter") else reason


class _TokenDetails(BaseModel):
    reasoning_tokens: NonNegativeInt | None = None


class _TokenCounts(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None
    completion_tokens_details: _TokenDetails | None = None

    @property
    def reasoning(self) -> int:
        """The tokens that were spent on reasoning."""
        return (self.completion_tokens_details or _TokenDetails()).reasoning_tokens or 0

    @property
    def output(self) -> int:
        """The billed output tokens. Some providers leave reasoning out of `completion_tokens`."""
        written = self.completion_tokens or 0
        if self.reasoning > written:
            written += self.reasoning
        if self.prompt_tokens and self.total_tokens:
            return max(written, self.total_tokens - self.prompt_tokens)
        return written


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _TokenCounts | None = None


class ParsedReply(NamedTuple):
    """A reply, and what it shows about the model."""

    reply: Reply
    shows_thoughts: bool | None = False
    """Whether the text has reasoning tags. None if it was cut off before one could appear."""


def read_completion(body: Any, request: Request, limit: int) -> ParsedReply:
    """Turn a server's response into a reply.

    Args:
        body: The decoded JSON of the response.
        request: The request that it answers.
        limit: The token limit that the call was sent with.

    Returns:
        The reply, which may be a refusal or be filtered or truncated.

    Raises:
        Failure: The body is not a completion, or the server broke the reply off.
    """
    try:
        completion = _Completion.model_validate(body)
    except ValidationError:
        error = body.get("error") if isinstance(body, dict) else None
        raise _failure(error, f"the reply is not a chat completion: {body}") from None
    choice = completion.choices[0]
    usage = completion.usage or _TokenCounts()
    tokens = _billed_tokens(choice, usage, request, limit)
    error = choice.error or (choice.provider_specific_fields or {}).get("error")
    if error or choice.ending not in ("stop", "length", "content_filter"):
        failure = _failure(error, f"the server ended the reply with {choice.ending!r}")
        failure.billed = tokens
        raise failure
    reply, shows_thoughts = _unanswered(choice, usage, request) or _answer(choice, usage, request)
    reply = replace(reply, input_tokens=tokens[0], output_tokens=tokens[1])
    return ParsedReply(reply, shows_thoughts)


def _billed_tokens(
    choice: _Choice, usage: _TokenCounts, request: Request, limit: int
) -> tuple[int, int]:
    """Return the input and output tokens. Those that the server does not report are estimated."""
    input_tokens = usage.prompt_tokens or prompt_tokens(request)
    if usage.output:
        return input_tokens, usage.output
    if choice.ending == "length":
        return input_tokens, limit
    written = f"{choice.message.text}{choice.message.reasoning or ''}"
    return input_tokens, len(written.encode(errors="replace")) // BYTES_PER_TOKEN


def _unanswered(choice: _Choice, usage: _TokenCounts, request: Request) -> ParsedReply | None:
    """Return the reply for a refusal, a filtered text or a cut prompt, and otherwise None."""
    message = choice.message
    if refusal := message.refusal or (message.provider_specific_fields or {}).get("refusal"):
        return ParsedReply(Reply("", Stop.REFUSED, detail=_encodable(str(refusal))))
    if choice.ending == "content_filter":
        return ParsedReply(Reply("", Stop.FILTERED))
    tokens_read = usage.prompt_tokens
    if tokens_read and _was_cut(request, tokens_read):
        detail = (
            f"the server read only {tokens_read:,} tokens of the prompt; raise its context size"
        )
        return ParsedReply(Reply("", Stop.OVERFLOW, detail=detail))
    return None


def _answer(choice: _Choice, usage: _TokenCounts, request: Request) -> ParsedReply:
    """Return the model's answer, without its reasoning and up to the first stop string."""
    message = choice.message
    text = without_thoughts(message.text)
    has_tags = has_thoughts(message.text)
    has_reasoned = has_tags or not text or bool(usage.reasoning or message.reasoning)
    is_truncated = choice.ending == "length"
    if request.messages[-1].role == "assistant":  # it was shown the opening, and may repeat it
        text = text.removeprefix(request.messages[-1].content).lstrip()
    # Stop strings are applied here: reasoning models reject them, or meet them while thinking.
    if ends := [text.index(stop) for stop in request.stop if stop in text]:
        reply = Reply(text[: min(ends)], Stop.DONE)
    elif is_truncated:
        reply = Reply(text, Stop.TRUNCATED, detail=SPENT_ON_THOUGHT if has_reasoned else "")
    elif text:
        reply = Reply(text, Stop.DONE)
    else:
        reply = Reply("", Stop.FILTERED, detail="the reply had no text")
    return ParsedReply(reply, None if is_truncated and not has_reasoned else has_tags)


def _was_cut(request: Request, tokens_read: int) -> bool:
    """Return whether the server silently cut the prompt, as Ollama does.

    That shows as a count of `tokens_read` that is near a multiple of 1,024 and far too low.
    """
    is_round = tokens_read > 1000 and (tokens_read + 8) % 1024 <= 16
    return is_round and tokens_read < sum(
        _WIDE_TOKENS if east_asian_width(character) in "WF" else _NARROW_TOKENS
        for message in request.messages
        for character in message.content
    )


def _failure(error: Any, otherwise: str) -> Failure:
    """Return the failure for an error in a response with status 200, as gateways send them."""
    if isinstance(error, dict) and isinstance(error.get("code"), int):
        return response_failure(error["code"], str(error), {})
    return Failure(Cause.SERVER, otherwise)


def _encodable(text: str) -> str:
    """Replace the half of an emoji that a truncated `text` can end in."""
    return text.encode(errors="replace").decode()
