import json
from contextlib import closing

import pytest

from discovery.candidates.method import Method
from discovery.candidates.records import Issue, Mention
from discovery.candidates.strategy import DiscoverySettings, ExtractedSample, candidates_for
from discovery.candidates.structured.groups import group_issues
from discovery.config import ModelSettings, OwnDimension
from discovery.corpus.texts import Text, item_id
from discovery.errors import InputError
from discovery.models.cache import ReplyCache
from discovery.models.cached import CachedChat
from discovery.models.endpoint import resolve
from discovery.reading.queries import ReadingTask
from discovery.reading.reader import Reader
from discovery.scale import STANCES, Scale
from tests.support.models import (
    TOPICS,
    FakeChat,
    FakeEmbedder,
    dimension_for,
    large_answer,
    market_texts,
    prompt_of,
)

TARGET = "The night market"


def as_texts(contents):
    return [Text(item=item_id(text), source_id="", text=text) for text in contents]


@pytest.fixture
def discover(tmp_path):
    """Run discovery. `draft` maps the groups of a drafting call, and its number, to the reply."""

    def run(draft=None, texts=None, **settings):
        drafts = []

        def answer(request):
            if not (draft and "draft a codebook" in prompt_of(request)):
                return large_answer(prompt_of(request))
            drafts.append(request)
            reply = draft(json.loads(request.messages[-1].content), len(drafts))
            return reply if isinstance(reply, str) else json.dumps(reply)

        run.model = FakeChat(answer)
        endpoint = resolve(ModelSettings(name="openai/test", structured=True))
        with closing(ReplyCache(tmp_path / "cache.sqlite")) as cache:
            chat = CachedChat(endpoint, cache, lambda: run.model)
            reader = Reader(ReadingTask(TARGET, Scale.of(STANCES)), chat)
            method = Method(DiscoverySettings(TARGET, **settings), chat, reader, chat)
            sampled = as_texts(texts or market_texts())
            extraction = method.extract(sampled)
            sample = ExtractedSample(sampled, extraction.mentions, FakeEmbedder)
            return method.candidates(sample, extraction, {})

    return run


def drafting(*topics, left_out=(), **changes):
    def draft(groups, _):
        dimensions = [dimension_for(topic, groups) | changes for topic in topics]
        return {"dimensions": dimensions, "left_out": list(left_out)}

    return draft


def counts(discovery):
    return {candidate.name: len(candidate.against_items) for candidate in discovery.candidates}


def outcomes(discovery, phrase):
    return {(each.candidate, each.reason) for each in discovery.issues if each.phrase == phrase}


def test_sixty_texts_take_ten_calls_and_every_issue_has_its_candidate(discover):
    found = discover(texts=market_texts(60))
    assert counts(found) == {f"Evening {topic}": 20 for topic in TOPICS}
    assert len(discover.model.requests) == 6 + 1 + 3
    assert (len(found.issues), outcomes(found, "noise")) == (60, {("evening_noise", None)})


def test_counts_come_from_the_reading_and_not_from_the_groups(discover):
    found = discover(drafting("noise", groups=[1, 2, 3, 3, 99]))
    assert counts(found) == {"Evening noise": 8}
    [(candidate, reason)] = outcomes(found, "litter")
    assert (candidate, "does not address it" in reason) == ("evening_noise", True)


def test_what_the_first_draft_misses_is_proposed_from_the_texts_left_over(discover):
    shown = []

    def draft(groups, number):
        shown.append([group["phrases"][0] for group in groups])
        return drafting("noise" if number == 1 else "parking")(groups, number)

    found = discover(draft)
    assert shown == [list(TOPICS), ["litter", "parking"]]
    assert counts(found) == {"Evening noise": 8, "Evening parking": 8}
    assert outcomes(found, "litter") == {(None, "The model passed over it, and gave no reason.")}


@pytest.mark.parametrize("numbers", [{"groups": [3]}, {"group": 3}])
def test_an_issue_that_is_left_out_keeps_the_models_reason(discover, numbers):
    def draft(groups, number):
        last = {key: [len(groups)] if key == "groups" else len(groups) for key in numbers}
        return drafting("noise", "litter", left_out=[last | {"reason": "a slogan"}])(groups, number)

    assert outcomes(discover(draft), "parking") == {(None, "The model left it out: a slogan")}


def test_a_dimension_with_no_place_is_named_and_its_issues_say_so(discover):
    found = discover(texts=market_texts(23), count=2)
    assert counts(found).keys() == {"Evening noise", "Evening litter"}
    assert "'Evening parking'. Raise `candidates`" in found.warnings[0]
    assert "`candidates` left no place" in outcomes(found, "parking").pop()[1]


def test_doubtful_wording_is_kept_and_flagged(discover):
    [candidate] = discover(drafting("noise", favor="Fine.", against="fine")).candidates
    assert (candidate.favor, candidate.against) == ("Fine.", "fine")
    assert "Check the wording: its poles are the same." in candidate.notes


def test_poles_against_the_texts_own_sides_are_flagged(discover, monkeypatch):
    def entry_for(shown):
        issue = {"quote": shown["text"].split()[0], "phrase": "noise", "side": "favor"}
        return {"id": shown["id"], "issues": [issue]}

    monkeypatch.setattr("tests.support.models.entry_for", entry_for)
    [candidate] = discover().candidates
    assert candidate.favor == "Little noise comes."
    assert "may be swapped: in 8 of 8 cases" in candidate.notes[0]


def test_the_configs_dimension_keeps_its_words_and_takes_no_place(discover):
    own = [OwnDimension(name="Parking", against="No room to park."), OwnDimension(name="Tourism")]
    parking, tourism, *rest = discover(dimensions=own, count=2).candidates
    assert (parking.favor, parking.against) == ("Little parking comes.", "No room to park.")
    assert (parking.origin, len(parking.items), len(rest)) == ("config", 8, 2)
    assert "plain template" in tourism.notes[0]


def test_a_draft_that_is_cut_off_keeps_its_whole_dimensions(discover):
    def draft(groups, number):
        whole = json.dumps(drafting(*TOPICS)(groups, number))
        return whole[: whole.index("Evening parking")] if number == 1 else whole

    assert len(discover(draft).candidates) == 3


def test_an_unusable_draft_is_asked_once_more_and_then_reported(discover):
    with pytest.raises(InputError, match="did not draft the dimensions: it did not reply in the"):
        discover(lambda *_: "Sorry.")
    assert sum(request.is_repeat for request in discover.model.requests) == 1


def test_calls_grow_linearly_and_an_issue_in_one_text_of_a_hundred_is_found(discover):
    texts = [
        f"Think of the {'litter' if n % 100 == 50 else 'noise'}, says {n}." for n in range(2000)
    ]
    found = discover(texts=texts, count=candidates_for(len(texts)))
    assert counts(found) == {"Evening noise": 1980, "Evening litter": 20}
    assert len(discover.model.requests) <= 200 + 100 + 3 + 2  # two texts' short ids may clash
    assert found.has_halves


def test_recurrence_is_the_share_of_halves_that_yield_the_dimension(discover):
    def draft(groups, number):
        return drafting(*TOPICS[: 4 - number])(groups, number)

    found = discover(draft, texts=market_texts(201))
    assert [candidate.recurrence for candidate in found.candidates] == [1, 0.5, 0]
    assert "neither half" in found.candidates[2].notes[-1]


def test_a_larger_sample_has_room_for_more_candidates():
    assert [candidates_for(size) for size in (20, 60, 600, 2000, 10**5)] == [8, 8, 24, 40, 40]


@pytest.mark.parametrize(("fillers", "together"), [(10, 2), (150, 3)])
def test_embeddings_merge_only_the_same_meaning_and_only_in_a_long_list(fillers, together):
    letters = "abcdefghijklm"
    others = [f"{a}{b} {b}{a}x {a}{b}y" for a in letters for b in letters][:fillers]
    phrases = ["Waiting time", "waiting time", "time waiting", "waiting room", *others]
    texts = as_texts(map(str, range(len(phrases))))
    mentions = [
        Mention(item=text.item, status="found", issues=[Issue(phrase=phrase)])
        for text, phrase in zip(texts, phrases, strict=True)
    ]
    groups = group_issues(ExtractedSample(texts, mentions, FakeEmbedder))
    assert [issue.phrase for issue in groups[0].issues] == phrases[:together]
    assert sum(len(group.issues) for group in groups) == len(phrases)
