"""From mentions to candidates, with a bag-of-words embedder. The texts are model-written."""

import pytest

from discovery.candidates.discover import discover
from discovery.candidates.drafts import plain_draft
from discovery.candidates.measure import measure
from discovery.candidates.naming import name_groups
from discovery.candidates.records import Issue, Mention
from discovery.candidates.space import IssueSpace
from discovery.corpus.texts import Text
from tests.support.models import FakeEmbedder

TARGET = "A night market"
ISSUES = ["noise"] * 18 + ["litter"] * 12 + ["parking"] * 8


def study(issues):
    """A text and a mention for each entry: phrases with commas between them, or nothing."""
    texts, mentions = [], []
    for number, entry in enumerate(issues):
        item = f"t{number}"
        texts.append(Text(item=item, source_id="", text=f"It is all about {entry} for us."))
        found = [Issue(phrase=phrase) for phrase in entry.split(",") if phrase]
        mentions.append(Mention(item=item, status="found" if found else "no_issue", issues=found))
    return texts, mentions


def found_in(issues, **options):
    return discover(TARGET, *study(issues), embedder=FakeEmbedder(), **options)


def test_candidates_are_ranked_and_every_text_is_accounted_for():
    found = found_in([*ISSUES, "", "weather"])
    assert [(c.id, c.coverage, c.recurrence) for c in found.candidates] == [
        ("noise", 0.45, 1),
        ("litter", 0.3, 1),
        ("parking", 0.2, 1),
    ]
    assert found.uncovered == ["t38", "t39"]
    assert (found.texts.sampled, found.texts.used, found.texts.no_issue) == (40, 39, 1)
    assert found.saturation.settled
    assert not found.warnings
    assert found == found_in([*ISSUES, "", "weather"])


def test_a_text_can_raise_two_candidates():
    found = found_in([*ISSUES, "noise,parking"])
    assert [c.id for c in found.candidates if "t38" in c.items] == ["noise", "parking"]


def test_broad_and_rare_candidates_are_noted():
    notes = {c.id: " ".join(c.notes) for c in found_in([*ISSUES, "rats", "rats"]).candidates}
    assert "Broad" in notes["noise"]
    assert "Rare" in notes["rats"]
    assert not any(word in notes["litter"] for word in ("Broad", "Rare"))


def test_the_target_camps_and_hashtags_are_no_candidates():
    junk = ["night markets", "pro-market", "#LetUsSleep"] * 20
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


def test_texts_that_all_raise_one_issue_give_one_candidate():
    assert [c.id for c in found_in(["noise"] * 12).candidates] == ["noise"]


def test_a_large_sample_is_all_assigned():
    assert [len(c.items) for c in found_in(ISSUES * 30, count=3).candidates] == [540, 360, 240]


def test_near_groups_are_suggested_for_merging_and_sides_are_kept():
    texts, mentions = study(ISSUES)
    mentions[0].issues[0].side, mentions[1].issues[0].side = "favor", "against"
    mentions[2].cut = True
    space = IssueSpace(TARGET, texts, mentions, FakeEmbedder())
    groups = [space.group(range(9)), space.group(range(9, 18)), space.group(range(18, 30))]
    found = measure(space, groups, [plain_draft(n, TARGET) for n in ("noise", "din", "litter")])
    noise, _, litter = found.candidates
    assert (noise.neighbour, noise.suggest_merge, litter.suggest_merge) == ("din", True, False)
    assert (noise.favor_items, noise.against_items) == (["t0"], ["t1"])
    assert "only the start of 1 text" in found.warnings[0]


def test_a_hashtag_spelled_out_is_no_name():
    texts, mentions = study(ISSUES + ["sleep matters"] * 6)
    for number in range(len(ISSUES), len(texts)):
        texts[number] = texts[number].model_copy(update={"text": "Again! #SleepMatters"})
    found = discover(TARGET, texts, mentions, embedder=FakeEmbedder())
    assert {candidate.id for candidate in found.candidates} == {"noise", "litter", "parking"}


def test_no_name_repeats_another():
    found = found_in(ISSUES + ["loud evening traffic noise"] * 6)
    assert sum("noise" in candidate.id for candidate in found.candidates) == 1


def test_a_group_with_no_phrase_of_its_own_joins_its_twin():
    space = IssueSpace(TARGET, *study(ISSUES), FakeEmbedder())
    groups = [space.group(range(18, 30)), space.group(range(9)), space.group(range(9, 18))]
    names = name_groups(space, groups)
    assert [(name, len(group.texts)) for group, name in names.items()] == [
        ("noise", 18),
        ("litter", 12),
    ]
