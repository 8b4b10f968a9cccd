"""A model that only names issues, with a bag-of-words embedder. The texts are model-written."""

import re

import pytest

from discovery.candidates.local.naming import name_groups
from discovery.candidates.local.space import IssueSpace
from discovery.candidates.records import Issue, Mention
from discovery.config import OwnDimension
from discovery.corpus.texts import item_id
from discovery.models.protocols import is_entailment
from discovery.reading.nearness import Meanings
from tests.support.discovering import TARGET, as_texts, discover
from tests.support.models import FakeChat, FakeEmbedder, local_answer

ISSUES = ["noise"] * 18 + ["litter"] * 12 + ["parking"] * 8


def sentences(issues):
    """A distinct text for each entry, which is phrases with commas between them, or nothing."""
    return [
        f"It is all about {entry} for us{'!' * (n % 40)}{'.' * (n // 40)}"
        for n, entry in enumerate(issues)
    ]


def named_issues(request):
    if is_entailment(request):
        return local_answer(request)
    text = request.messages[-1].content
    if "#SleepMatters" in text:
        return "sleep matters"
    return re.search("about (.*?) ?for us", text)[1] or "none"


def found_in(issues, **options):
    return discover(sentences(issues), FakeChat(named_issues), name="local/small", **options)


def test_candidates_are_ranked_and_every_text_is_accounted_for():
    issues = [*ISSUES, "", "weather"]
    found = found_in(issues)
    coverage = [(c.id, c.coverage) for c in found.candidates]
    assert coverage == [("noise", 0.45), ("litter", 0.3), ("parking", 0.2)]
    assert found.uncovered == [item_id(text) for text in sentences(issues)[-2:]]
    assert (found.texts.sampled, found.texts.used, found.texts.no_issue) == (40, 39, 1)
    assert (found.issues[-1].phrase, found.issues[-1].candidate) == ("weather", None)
    assert found.saturation.settled
    assert not found.warnings
    assert found == found_in(issues)


def test_poles_are_a_marked_template_and_a_side_is_the_overall_stance():
    noise = found_in(ISSUES).candidates[0]
    assert "template" in noise.notes[0]
    assert (len(noise.favor_items), len(noise.against_items)) == (0, 18)


def test_a_text_can_raise_two_candidates():
    issues = [*ISSUES, "noise, parking"]
    last = item_id(sentences(issues)[-1])
    assert [c.id for c in found_in(issues).candidates if last in c.items] == ["noise", "parking"]


def test_broad_and_rare_candidates_are_noted():
    notes = {c.id: " ".join(c.notes) for c in found_in([*ISSUES, "rats", "rats"]).candidates}
    assert "Broad" in notes["noise"]
    assert "Rare" in notes["rats"]
    assert not any(word in notes["litter"] for word in ("Broad", "Rare"))


def test_the_target_and_hashtags_are_no_candidates():
    junk = ["night markets", "#LetUsSleep"] * 20
    assert {c.id for c in found_in(ISSUES + junk).candidates} == {"noise", "litter", "parking"}


def test_a_sample_of_rare_issues_is_not_settled_and_is_warned_of():
    found = found_in(["noise", "litter", "parking", "rats", "crowds", "jobs"] * 2)
    assert not found.saturation.settled
    assert all(candidate.recurrence < 1 for candidate in found.candidates)
    assert "Only 12 texts" in found.warnings[0]


@pytest.mark.parametrize("issues", [[""], ["noise"], ["noise", ""], ["night market"] * 5])
def test_too_little_gives_no_candidates(issues):
    found = found_in(issues)
    assert not found.candidates
    assert len(found.uncovered) == len(issues)


def test_an_issue_that_nearly_every_text_raises_is_found_in_all_of_them():
    first = found_in(["noise"] * 12 + ["litter"] * 2).candidates[0]
    assert (first.id, len(first.items)) == ("noise", 12)


def test_a_large_sample_is_all_assigned():
    assert [len(c.items) for c in found_in(ISSUES * 28, count=3).candidates] == [504, 336, 224]


def test_her_own_dimensions_come_first_with_their_texts_or_none():
    own = [OwnDimension(name="Parking", favor="There is room."), OwnDimension(name="Tourism")]
    parking, tourism, *rest = found_in(ISSUES, dimensions=own).candidates
    assert (parking.origin, parking.favor, len(parking.items)) == ("config", "There is room.", 8)
    assert (tourism.items, tourism.notes[-1][:15]) == ([], "No sampled text")
    assert [candidate.id for candidate in rest] == ["noise", "litter"]


def test_a_hashtag_spelled_out_is_no_name():
    texts = sentences(ISSUES) + [f"Again {number}! #SleepMatters" for number in range(6)]
    found = discover(texts, FakeChat(named_issues), name="local/small")
    assert {candidate.id for candidate in found.candidates} == {"noise", "litter", "parking"}


def test_no_name_repeats_another():
    found = found_in(ISSUES + ["loud evening traffic noise"] * 6)
    assert sum("noise" in candidate.id for candidate in found.candidates) == 1


def test_a_group_with_no_phrase_of_its_own_joins_its_twin():
    texts = as_texts(sentences(ISSUES))
    mentions = [
        Mention(item=text.item, status="found", issues=[Issue(phrase=phrase)])
        for text, phrase in zip(texts, ISSUES, strict=True)
    ]
    space = IssueSpace(texts, mentions, Meanings(TARGET, FakeEmbedder()))
    groups = [space.group(range(18, 30)), space.group(range(9)), space.group(range(9, 18))]
    sizes = [(name, len(group.texts)) for group, name in name_groups(space, groups).items()]
    assert sizes == [("noise", 18), ("litter", 12)]
