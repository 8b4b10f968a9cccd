"""The clustered way, with a bag-of-words embedder. The texts are model-written."""

import pytest

from discovery.candidates.clustered.naming import name_groups
from discovery.candidates.clustered.way import ClusteredWay
from discovery.candidates.drafts import plain_draft
from discovery.candidates.measure import measure
from discovery.candidates.records import Issue, Mention
from discovery.candidates.space import IssueSpace
from discovery.candidates.strategy import DiscoverySettings
from discovery.candidates.way import Finding, Findings
from discovery.config import OwnDimension
from discovery.corpus.texts import Text
from tests.support.models import FakeChat, FakeEmbedder, local_answer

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


def discover(texts, mentions, **options):
    space = IssueSpace(TARGET, texts, mentions, FakeEmbedder())
    chat = FakeChat(local_answer)
    way = ClusteredWay(DiscoverySettings(TARGET, **options), chat, writes_poles=False)
    return measure(space, way.find(space, chat), {})


def found_in(issues, **options):
    return discover(*study(issues), **options)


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


def test_texts_that_all_raise_one_issue_give_one_candidate():
    assert [c.id for c in found_in(["noise"] * 12).candidates] == ["noise"]


def test_a_large_sample_is_all_assigned():
    assert [len(c.items) for c in found_in(ISSUES * 30, count=3).candidates] == [540, 360, 240]


def test_near_findings_are_suggested_for_merging():
    texts, mentions = study(ISSUES)
    mentions[2].cut = True
    space = IssueSpace(TARGET, texts, mentions, FakeEmbedder())
    named = {"noise": "noise", "noise levels": "noise", "litter": "litter"}
    findings = [Finding(plain_draft(n, TARGET), ["t0"], [], [], [p]) for n, p in named.items()]
    found = measure(space, Findings(findings), {})
    noise, _, litter = found.candidates
    assert (noise.neighbour, noise.suggest_merge) == ("noise_levels", True)
    assert not litter.suggest_merge
    assert "only the start of 1 text" in found.warnings[0]


def test_a_text_takes_the_side_that_the_model_gave_or_else_the_one_it_entails():
    texts, mentions = study(ISSUES)
    mentions[0].issues[0].side = "favor"
    noise = discover(texts, mentions).candidates[0]
    assert (noise.favor_items, len(noise.against_items)) == (["t0"], 17)


def test_her_own_dimensions_come_first_with_their_texts_or_none():
    own = [OwnDimension(name="Parking", favor="There is room."), OwnDimension(name="Tourism")]
    parking, tourism, *rest = found_in(ISSUES, dimensions=own).candidates
    assert (parking.origin, parking.favor, len(parking.items)) == ("config", "There is room.", 8)
    assert (tourism.items, tourism.notes[-1][:15]) == ([], "No sampled text")
    assert [candidate.id for candidate in rest] == ["noise", "litter"]


def test_a_hashtag_spelled_out_is_no_name():
    texts, mentions = study(ISSUES + ["sleep matters"] * 6)
    for number in range(len(ISSUES), len(texts)):
        texts[number] = texts[number].model_copy(update={"text": "Again! #SleepMatters"})
    found = discover(texts, mentions)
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
