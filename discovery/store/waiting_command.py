"""`chatbot/command.json`: the command that has stopped to wait for a chatbot's answer."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from discovery.files.stored import FORMAT, read_json, write_json
from discovery.models.chatbot import AwaitingReply, chatbot_beside
from discovery.store.folder import Folder


class _WaitingCommand(BaseModel):
    format: int = FORMAT
    name: str
    arguments: list[str]


@contextmanager
def remember_if_waiting(folder: Folder, name: str, **options: object) -> Iterator[None]:
    """Remember a command if it stops for a chatbot's answer, and forget it once it has finished.

    Args:
        folder: The study's folder.
        name: The command's name.
        **options: The options that it needs to go on. True is a flag, and None or False is unset.
    """
    path = _path(folder)
    try:
        yield
    except AwaitingReply:
        arguments = []
        for option, value in options.items():
            flag = "--" + option.replace("_", "-")
            if value is True:
                arguments.append(flag)
            elif value is not None and value is not False:
                arguments += [flag, str(value)]
        write_json(path, _WaitingCommand(name=name, arguments=arguments))
        raise
    if path.exists() and read_json(path, _WaitingCommand).name == name:
        path.unlink()


def waiting_command(folder: Folder) -> tuple[str, ...]:
    """Return the command that takes the chatbot's answer, or nothing if no prompt is waiting."""
    path, prompt = _path(folder), chatbot_beside(folder.cache).prompt_path
    if not (path.exists() and prompt.exists()):
        return ()
    command = read_json(path, _WaitingCommand)
    answer = os.path.normpath(prompt.with_name("answer.txt"))
    return command.name, *command.arguments, "--reply", answer


def _path(folder: Folder) -> Path:
    return chatbot_beside(folder.cache).folder / "command.json"
