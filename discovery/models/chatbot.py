"""A chatbot as the model: the researcher pastes each prompt into it, and brings back its answer.

The command stops at the first call that has no reply, and writes its prompt to a file. The answer
goes into the study's cache like any reply, so the next command gets one call further.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.stored import FORMAT, read_json, write_json
from discovery.files.text import read_text, text_hash
from discovery.models.cost import BYTES_PER_TOKEN, prompt_tokens
from discovery.models.json_replies import json_objects
from discovery.models.protocols import Message, Reply, Request

LONGEST_ANSWER = 2_000_000
"""In characters. No chatbot writes a tenth of that."""


class AwaitingReply(Exception):
    """The command can go on only with a chatbot's answer.

    Attributes:
        prompt: The file whose content is to be pasted into the chatbot.
        is_repeat: Whether the prompt asks again for what an answer left out or got wrong.
        texts: How many texts the prompt wants an entry for, or 0 if it drafts dimensions.
    """

    def __init__(self, prompt: Path, is_repeat: bool, texts: int) -> None:
        super().__init__(
            f"Paste all of {prompt} into the chatbot, save its answer in a file, and call this "
            "again with that file as `reply`."
        )
        self.prompt = prompt
        self.is_repeat = is_repeat
        self.texts = texts


class UnusableAnswer(InputError):
    """No part of a chatbot's answer fits the waiting prompt.

    Attributes:
        problem: What is wrong, as the rest of a sentence that begins with "The answer".
    """

    def __init__(self, source: str, problem: str, prompt: Path) -> None:
        super().__init__(
            f"{source}: {problem} Paste all of {prompt} into a new chat, and save the chatbot's "
            "whole answer, with its copy button. Earlier answers are kept."
        )
        self.problem = problem


class _WaitingCall(BaseModel):
    """`chatbot/waiting.json`: the call whose prompt is in `prompt.txt`."""

    format: int = FORMAT
    request: Request


class _Receipt(BaseModel, extra="allow"):
    """Any object of an answer, with the two keys that tie the answer to its prompt."""

    prompt: Any = None
    id: Any = None


@dataclass(frozen=True)
class Chatbot:
    """A `Chat` whose calls a person carries. `folder` holds the prompt that is waiting."""

    folder: Path

    @property
    def prompt_path(self) -> Path:
        """The file whose content is to be pasted."""
        return self.folder / "prompt.txt"

    @property
    def _waiting_path(self) -> Path:
        return self.folder / "waiting.json"

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        """Write the prompt of the first of `requests`, and raise `AwaitingReply`."""
        request = requests[0]
        write_json(self._waiting_path, _WaitingCall(request=request))
        write_text(self.prompt_path, _as_one_message(request))
        raise AwaitingReply(self.prompt_path, request.is_repeat, len(request.ids))

    def check_answer(self, answer: str, source: str) -> tuple[Request, Reply]:
        """Return the waiting call, and `answer` as its reply.

        Args:
            answer: All that the chatbot wrote.
            source: Where the answer came from, for error messages.

        Raises:
            InputError: No prompt is waiting, or no part of the answer fits it.
        """
        if not self._waiting_path.exists():
            raise InputError(
                f"{source}: no prompt is waiting for an answer. Run the command without --reply: "
                "it writes the next prompt, if there is one."
            )
        request = read_json(self._waiting_path, _WaitingCall).request
        if problem := _problem_with(answer, request):
            raise UnusableAnswer(source, problem, self.prompt_path)
        tokens = prompt_tokens(request), len(answer.encode()) // BYTES_PER_TOKEN
        return request, Reply(answer, input_tokens=tokens[0], output_tokens=tokens[1])

    def clear(self) -> None:
        """Remove the waiting prompt, once its reply is stored."""
        self._waiting_path.unlink(missing_ok=True)
        self.prompt_path.unlink(missing_ok=True)

    @contextmanager
    def keeping_prompt(self) -> Iterator[None]:
        """Leave the waiting prompt as it is now, whatever other prompts the block writes."""
        paths = self._waiting_path, self.prompt_path
        contents = {path: read_text(path) for path in paths if path.exists()}
        try:
            yield
        finally:
            self.clear()
            for path, content in contents.items():
                write_text(path, content)


def chatbot_beside(cache_path: Path) -> Chatbot:
    """Return the chatbot of the study whose reply cache is at `cache_path`."""
    return Chatbot(cache_path.parent / "chatbot")


def _as_one_message(request: Request) -> str:
    ending = (
        "Answer in this chat, in one code block, and leave nothing out. Do not write a program "
        f'for it. Make "prompt": "{_code(request.messages)}" the first key of your JSON.'
    )
    return "\n\n".join([*(message.content for message in request.messages), ending]) + "\n"


def _code(messages: Sequence[Message]) -> str:
    """Return the few letters by which an answer shows which prompt it belongs to."""
    return "p" + text_hash("".join(message.content for message in messages))[:5]


def _problem_with(answer: str, request: Request) -> str | None:
    """Return why no part of `answer` can be used, or None if some part can."""
    if len(answer) > LONGEST_ANSWER:
        return f"is over the limit of {LONGEST_ANSWER:,} characters, so it is no chatbot's answer."
    if answer.strip() == _as_one_message(request).strip():
        return "is the prompt itself, not the chatbot's answer."
    receipts = json_objects(answer, _Receipt, nested=True)
    objects = [each.model_dump(exclude_unset=True) for each in receipts]
    codes = {str(each["prompt"]) for each in objects if "prompt" in each}
    if codes and _code(request.messages) not in codes:
        return "answers another prompt than the one that is waiting."
    entries = [each for each in objects if _entry_keys(request) <= each.keys()]
    # A draft may rightly have no new dimension. An answer about texts must have some of them.
    may_be_empty = bool(codes) and not request.ids
    if not entries and not may_be_empty:
        return "holds no answer in the JSON form that the prompt asks for."
    if request.ids and not any(entry["id"] in request.ids for entry in entries):
        return "has none of the ids of the prompt's texts."
    return None


def _entry_keys(request: Request) -> set[str]:
    """Return the keys that an entry of the reply's first list cannot do without."""
    assert request.schema
    first_list = next(iter(request.schema["properties"].values()))
    fields = first_list["items"]["properties"]
    return {name for name, field in fields.items() if field.get("type") != "boolean"}
