"""Words, phrases, drafts and ids."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from discovery.candidates.drafts import Draft, doubts_about, plain_draft
from discovery.candidates.ids import distinct_ids
from discovery.candidates.phrases import phrase_fault, proper_names
from discovery.reading.words import looks_english, without, words

TARGET = "We should allow night markets"
SOUND = Draft("Noise", "Whether it is too loud.", "It is quiet enough.", "It is far too loud.")


def faults(draft):
    return list(doubts_about(draft, TARGET))


def test_words_keep_their_marks():
    assert words("ध्वनि प्रदूषण, Lärm!") == ["ध्वनि", "प्रदूषण", "Lärm"]


def test_the_target_is_taken_out_unless_it_is_all_there_is():
    assert without("The night market is loud", TARGET) == "The is loud"
    assert without("night market", TARGET) == "night market"


def test_english_is_told_from_german():
    assert looks_english(["The stalls are too loud for those who live nearby."])
    assert not looks_english(["Die Stände sind für alle, die in der Nähe wohnen, viel zu laut."])


@pytest.mark.parametrize(
    ("phrase", "fault"),
    [
        ("the night market debate", "the target itself"),
        ("progressive taxation", None),
        ("#sleep", "a hashtag or a handle"),
        ("LetUsSleep", "a hashtag or a handle"),
        ("opposition", "empty of content"),
        ("2024", "empty of content"),
        ("Okafor's record", "a proper name"),
        ("market noise", None),
        ("property values", None),
        ("騒音", None),
    ],
)
def test_what_cannot_name_a_dimension(phrase, fault):
    assert phrase_fault(phrase, TARGET, {"okafor"}) == fault


def test_proper_names_are_learned_from_the_texts():
    texts = [
        "Noise is all that we get from Okafor and her friends. #sleep #LetUsSleep @cityhall",
        "Stop The Dreadful Racket",
        "We told the Council, and the council did not care.",
    ]
    assert proper_names(texts) == {"okafor", "letussleep", "cityhall"}
    assert not proper_names(["Uns stört der Lärm jeden Abend sehr."])


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"name": "Night markets"}, "only repeats the target"),
        ({"name": "noise " * 20}, "is long"),
        ({"favor": "Yes"}, "favor pole is not one sentence"),
        ({"against": "it is quiet enough"}, "poles are the same"),
    ],
)
def test_a_faulty_draft_is_caught(change, fault):
    assert not faults(SOUND)
    [found] = faults(replace(SOUND, **change))
    assert fault in found


def test_the_template_passes_the_checks_and_is_marked():
    draft = plain_draft("noise", TARGET, ["noise", "sleep", "#loud", "loud music"])
    assert draft.definition.endswith("noise, including sleep and loud music.")
    assert not faults(draft)
    assert "template" in draft.notes[0]


def ids_of(names, used=None):
    return distinct_ids([replace(SOUND, name=name) for name in names], used or {})


def test_an_id_of_a_codebook_is_given_again_only_to_the_same_wording():
    assert ids_of(["Noise"], {"noise": (SOUND.definition, SOUND.favor, SOUND.against)}) == ["noise"]
    assert ids_of(["Noise", "Lead time"], {"noise": ("", "", "")}) == ["noise_2", "lead_time_2"]


def test_ids_keep_their_script_and_avoid_other_columns():
    names = ["Women's rights", "Text", "Шум и сон", "ध्वनि", "5G", "!", "text"]
    assert ids_of(names) == [
        *("womens_rights", "text_2", "шум_и_сон", "ध्वनि", "dimension_5g", "dimension", "text_3")
    ]


@given(st.lists(st.text(max_size=50), max_size=5))
def test_ids_are_distinct_slugs(names):
    ids = ids_of(names * 2)
    assert len(set(ids)) == 2 * len(names)
    assert all(slug[0].isalpha() and "".join(words(slug)) == slug.replace("_", "") for slug in ids)
