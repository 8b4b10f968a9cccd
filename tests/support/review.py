"""Studies under review. Run as a module, it is the `discovery` command with stand-in models."""

import json
import re
import sys
import time
from contextlib import contextmanager

import pytest

from discovery import AwaitingReply
from discovery.cli.app import main
from discovery.editing import assistant
from tests.support.models import (
    TOPICS,
    dimension_for,
    entry_for,
    fake_models,
    large_answer,
    market_texts,
)
from tests.support.studies import sampled_study

CHATBOT = "model: chatbot/Le Chat\n"

# Model-written. The first is in conflict once a pole of parking says that there is enough of it.
OTHER_TEXTS = [
    "The noise is awful, though there is plenty of parking.",
    "Soot from the grills gets into our flat, says @ana_b.",
    "My washing smells of soot all weekend.",
    "<img src=x onerror=alert(1)> {{ 7 * 7 }} </script> & so on",
]

HAND_EDITED = """\
# Notes of 3 May. Ask Kim about litter.
label: {favor: Wants it, against: Does not}   # short on purpose
dimensions:
# the big one
-   name: Noise   # renamed
    id: noise
    decision: Keep
    definition: >   # folded
        How loud the evenings
        become. # no comment
    favor: 'It''s bearable'
    against: Too loud
      by far
    examples: [one,   # the best
       "two # no comment"]
    # to do: more examples

# perhaps
-   {id: trade, name: Trade, decision: merge, into: noise}  # unsure
-
    id: litter
    decision:
    favor:   # later
    against: "Dirty"
    examples:
    - text: three
      answer: favor  # Kim's
    # a weak one
    - four
# the end"""


def quick_models(monkeypatch, answer=None):
    monkeypatch.setattr(assistant, "SECONDS_TO_SETTLE", 0.03)
    return fake_models(monkeypatch, answer)


def answer_by_poles(prompt):
    """A large model's answer, in which a text's side depends on the words of the poles."""
    if '"dimension": "overall"' in prompt:
        return large_answer(prompt)
    lines = prompt.splitlines()
    lists = [json.loads(line) for line in lines if line.startswith(('[{"', "[]"))]
    if "list the issues at stake" in prompt:
        return json.dumps({"texts": [_issues_of(shown) for shown in lists[0]]})
    dimensions = [json.loads(line) for line in lines if line.startswith('{"name"')]
    parts = []
    if "draft a codebook" in prompt:
        groups = lists.pop(0)
        dimensions = [_completed(known) for known in dimensions] or [
            dimension_for(topic, groups) | {"name": topic.capitalize()} for topic in TOPICS
        ]
        parts.append({"dimensions": dimensions, "left_out": []})
    if lists:
        parts.append({"texts": [_entry_for(shown, dimensions) for shown in lists[0]]})
    return "\n".join(map(json.dumps, parts))


def _issues_of(shown):
    entry = entry_for(shown)
    if soot := re.search("soot", shown["text"], re.IGNORECASE):
        entry["issues"][0] |= {"phrase": "soot", "quote": soot[0]}
    return entry


def _completed(known):
    drafted = dimension_for(known["name"].lower(), [])
    return drafted | {part: words for part, words in known.items() if words}


def _entry_for(shown, dimensions):
    """A text is on the pole "Plenty ..." if it has that word, or on "Much X ..." if it has X."""
    answers = []
    for dimension in dimensions:
        found = []
        for side in ("favor", "against"):
            cue = re.match(r"Much (\w+)|(Plenty)", dimension[side])
            if cue and (cue[1] or cue[2]).lower() in shown["text"].lower():
                found.append(
                    {"dimension": dimension["name"], "quote": cue[1] or cue[2], "answer": side}
                )
        answers += found[:1]
    return {"id": shown["id"], "gives_orders": False, "answers": answers}


def server_answer(call):
    return answer_by_poles("\n".join(message["content"] for message in call.body["messages"]))


def chatbot_answer(prompt):
    code = re.search(r'"prompt": "(\w+)"', prompt)[1]
    body = answer_by_poles(prompt).replace("{", f'{{"prompt": "{code}", ', 1)
    return f"Here it is:\n\n```json\n{body}\n```\n"


def on_server(server, price=0, max_cost=1):
    """The config's lines for a large model on `server`."""
    model = f"name: m, base_url: {server.url}, structured: true"
    limit = f"max_cost: {max_cost}\n" if max_cost else ""
    return f"model: {{{model}, price: {{input: {price}, output: 0}}}}\n{limit}"


def to_the_end(command, where):
    """Call `command`, and answer each prompt that it has for a chatbot."""
    reply = None
    while True:
        try:
            return command(reply=reply)
        except AwaitingReply as waiting:
            reply = where / "answer.txt"
            reply.write_text(chatbot_answer(waiting.prompt.read_text("utf-8")), encoding="utf-8")


def run_study(where, settings=""):
    """Candidates noise, litter and parking, from stand-in models: (config, `Study`, folder)."""
    texts = market_texts() + OTHER_TEXTS
    config, api, folder = sampled_study(where, texts=texts, size=28, settings=settings)
    to_the_end(api.run, where)
    return config, api, folder


@contextmanager
def reviewing(api):
    review = api.review()
    try:
        yield review
    finally:
        review.close(None)


def change(review, action, **values):
    return review.edit({"action": action, **values}, review.state().version)


def reword(review, id, **fields):
    for field, value in fields.items():
        change(review, "reword", id=id, field=field, value=value)


def until(review, condition):
    """The first state that meets a condition. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 120
    while not condition(state := review.state()):
        assert time.monotonic() < deadline, state.assistant.error
        time.sleep(0.02)
    return state


def all_read(review):
    return until(review, lambda state: not state.unread)


if __name__ == "__main__":
    quick_models(pytest.MonkeyPatch())
    main(sys.argv[1:])


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)
