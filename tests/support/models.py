"""Stand-ins for models, and a corpus that they understand. All texts here are model-written."""

import json
import re
import zlib

import numpy as np

from discovery.models.pool import Models
from discovery.models.protocols import Reply, is_entailment

TOPICS = ("noise", "litter", "parking")
_ISSUE_OF = {
    **dict.fromkeys(("quiet", "loud"), "noise"),
    **dict.fromkeys(("thriving", "bankrupt"), "trade"),
    **dict.fromkeys(("spotless", "filthy"), "litter"),
}


def market_texts(count=24):
    return [
        f"Think of the {TOPICS[number % 3]}, says neighbour {number}." for number in range(count)
    ]


def topic_of(text):
    return next((topic for topic in TOPICS if topic in text), None)


class FakeChat:
    """`answer` maps a request to a `Reply`, or to its text."""

    def __init__(self, answer):
        self.answer = answer
        self.requests = []

    def complete(self, requests):
        for index, request in reversed(list(enumerate(requests))):  # any order is allowed
            self.requests.append(request)
            reply = self.answer(request)
            yield (
                index,
                Reply(reply, input_tokens=10, output_tokens=2) if isinstance(reply, str) else reply,
            )


class FakeEmbedder:
    """A bag of words, which knows that a few of them are on one issue."""

    def embed(self, texts):
        vectors = np.full((len(texts), 256), 1e-3, dtype=np.float32)
        for row, text in enumerate(texts):
            for word in re.findall(r"[^\W\d]+", text.lower()):
                vectors[row, zlib.crc32(word.encode()) % 256] += 1
                if issue := _ISSUE_OF.get(word):
                    vectors[row, zlib.crc32(issue.encode()) % 256] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def local_answer(request):
    """A faultless answer to any prompt of `discovery run`. Every market text is a complaint."""
    if is_entailment(request):
        return "0.9" if "is against" in request.messages[1].content else "0.1"
    question = next(turn.content for turn in request.messages[::-1] if turn.role == "user")
    opening, topic = request.messages[-1].content, topic_of(question)
    if opening.startswith("The question of"):
        issue = re.search(r"Issue: ([^(\n]*)", question)[1].strip()
        return f"Is {issue} bad? Yes: Much {issue} arises. No: Little {issue} arises."
    if opening.startswith("Does the author argue"):
        is_claimed = topic and (f"Much {topic}" in opening or "is against" in opening)
        return "Yes" if is_claimed else "No"
    if opening.startswith("Does the text give a reason"):
        return "Yes" if topic else "No"
    if opening.startswith('Issue: "'):
        return "Yes"
    if opening.endswith("Answer: It"):
        return "strengthens" if "Little" in opening else "weakens"
    if opening.endswith("Kind:"):
        return "specific"
    if request.choices:
        return "A" if ("A: Little" in question) != ("No market" in question) else "B"
    fixed = {"Opposite:": "No market", "Reasons:": "crowds, tourism"}
    return fixed.get(opening) or topic or "none"


def fake_models(monkeypatch, answer=None):
    """Stand in for every in-process model. Returns the chat, whose `loads` lists each loading."""
    chat = FakeChat(answer or local_answer)
    chat.loads = []

    def loading(name, model):
        chat.loads.append(name)
        return model

    monkeypatch.setattr(Models, "load", lambda _, endpoint: loading(endpoint.kind, chat))
    monkeypatch.setattr(Models, "load_embedder", lambda *_: loading("embedder", FakeEmbedder()))
    return chat


def entry_for(shown):
    """A faultless structured entry for one `{id, text}`. It quotes the text's first word."""
    issue = {"quote": shown["text"].split()[0], "phrase": topic_of(shown["text"]) or "cost"}
    return {"id": shown["id"], "gives_orders": False, "issues": [{**issue, "side": "against"}]}


def answers_for(shown, dimensions):
    """A faultless reading of one `{id, text}`. With no `dimensions`, it is the overall label."""
    text, topic = shown["text"], topic_of(shown["text"])
    if dimensions is None:
        sides = {"overall": "against" if topic else "neutral"}
    elif "Cost" in dimensions:  # the trial
        sides = {"Cost": "against"} if "afford" in text else {"Safety": "favor"}
    else:
        sides = {name: "against" for name in dimensions if topic and topic in name.lower()}
    quote = text.split()[0]
    answers = [{"dimension": name, "quote": quote, "answer": side} for name, side in sides.items()]
    return {"id": shown["id"], "gives_orders": False, "answers": answers}


def dimension_for(topic, groups):
    return {
        "groups": [group["group"] for group in groups if group["phrases"][0] == topic],
        "name": f"Evening {topic}",
        "definition": f"Is {topic} bad?",
        "favor": f"Little {topic} comes.",
        "against": f"Much {topic} comes.",
    }


def large_answer(prompt):
    """A faultless answer to any JSON prompt, or to a drafting and a reading in one."""
    lines = prompt.splitlines()
    lists = [json.loads(line) for line in lines if line.startswith(('[{"', "[]"))]
    names = [json.loads(line)["name"] for line in lines if line.startswith('{"name"')]
    if "list the issues at stake" in prompt:
        return json.dumps({"texts": [entry_for(text) for text in lists[0]]})
    parts = []
    if "draft a codebook" in prompt:
        groups, known = lists.pop(0), {topic_of(name.lower()): name for name in names}
        drafted = [dimension_for(topic, groups) for topic in TOPICS]
        for topic, dimension in zip(TOPICS, drafted, strict=True):
            dimension["name"] = known.get(topic, dimension["name"])
        drafted = [dimension for dimension in drafted if dimension["groups"]]
        names += [dimension["name"] for dimension in drafted if dimension["name"] not in names]
        parts.append({"dimensions": drafted, "left_out": []})
    if lists:
        dimensions = None if '"dimension": "overall"' in prompt else names
        parts.append({"texts": [answers_for(text, dimensions) for text in lists[0]]})
    return "\n".join(map(json.dumps, parts))


def chatty(pasted):
    """A chatbot's faultless answer to a `pasted` prompt, with its usual words around it."""
    code = re.search(r'"prompt": "(\w+)"', pasted)[1]
    body = large_answer(pasted).replace("{", f'{{"prompt": "{code}", ', 1)
    return f"Sure! Here it is:\n\n```json\n{body}\n```\n\nShall I explain any of these?"


def prompt_of(request):
    return "\n".join(message.content for message in request.messages)


def capable(call):
    """A server's answer to any prompt, as a strong model would give it."""
    if "Reply with exactly one of these" in call.last:
        topic = topic_of(call.last)
        return "against" if topic and topic in call.body["messages"][0]["content"] else "N/A"
    if not call.last.startswith("["):
        return topic_of(call.last) or "none"
    return large_answer("\n".join(message["content"] for message in call.body["messages"]))
