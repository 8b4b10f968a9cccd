import json
import threading

import pytest

from discovery.corpus.texts import item_id
from discovery.editing.editor import ChangedElsewhere
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.store.proposals import read_proposals
from tests.support.models import local_answer
from tests.support.review import (
    OTHER_TEXTS,
    all_read,
    change,
    quick_models,
    reviewing,
    run_study,
    until,
)
from tests.support.server import only_server
from tests.support.studies import CONSOLIDATION, edit, sampled_study

MIXED, *SOOT, _ = map(item_id, OTHER_TEXTS)


def answer(request):
    if "Plenty" in request.messages[-1].content:
        return "Yes" if "plenty" in request.messages[-2].content else "No"
    return local_answer(request)


@pytest.fixture
def chat(monkeypatch):
    return quick_models(monkeypatch, answer)


@pytest.fixture
def study(tmp_path, chat):
    _, api, folder = run_study(tmp_path)
    with reviewing(api) as review:
        yield review, api, folder


def reword(review, id, **fields):
    for field, value in fields.items():
        change(review, "reword", id=id, field=field, value=value)


def test_likely_texts_come_before_the_model_has_read_any_and_she_edits_meanwhile(study, chat):
    review, *_ = study
    until(review, lambda state: state.assistant.is_ready)
    asked, released = threading.Event(), threading.Event()

    def slowly(request):
        asked.set()
        released.wait()
        return "Yes" if "soot" in request.messages[-2].content.lower() else "No"

    chat.answer = slowly
    try:
        wording = {"definition": "Soot", "favor": "Little soot", "against": "Much soot"}
        change(review, "add", name="soot", **wording)
        assert {*review.state().rows["soot"].cover.on("likely")[:2]} == {*SOOT}
        asked.wait()
        change(review, "decide", id="noise", decision="drop")
    finally:
        released.set()
    assert all_read(review).rows["soot"].cover.places == dict.fromkeys(SOOT, "against")


def test_the_kept_set_counts_coverage_and_conflict_as_annotate_does(study):
    review, api, _ = study
    for id in "noise", "parking":
        change(review, "decide", id=id, decision="keep")
    reword(review, "parking", favor="Plenty of parking is free.")
    state = all_read(review)
    assert [item for item, standing in state.kept_set.items() if standing == "both"] == [MIXED]
    assert [*state.kept_set.values()].count("uncovered") == 28 - 17
    assert state.rows["litter"].basis == "run"
    overlaps = state.overlaps(state.rows["noise"])
    assert [(row.id, shared) for row, shared in overlaps] == [("parking", 1), ("litter", 0)]

    review.finalize(state.version)
    figures = {d.question: d.answers for d in api.annotate().details.dimensions}
    for row in state.kept:
        sides = {side: len(row.cover.on(side)) for side in ("favor", "against")}
        assert figures[row.id] == sides | {"neutral": 0}


def test_texts_that_the_reading_drops_are_still_shown(study):
    review, *_ = study
    found = review.state().rows["litter"].cover.items
    change(review, "decide", id="litter", decision="keep")
    reword(review, "litter", against="Think of the litter.")
    state = all_read(review)
    assert (state.rows["litter"].cover.items, state.missed >= {*found}) == ([], True)


def test_a_swap_turns_the_texts_and_a_merge_joins_them(study):
    review, *_ = study
    before = review.state().rows
    change(review, "swap", id="litter")
    assert review.state().rows["litter"].cover.on("favor") == before["litter"].cover.on("against")
    change(review, "merge", id="litter", into="noise")
    noise = all_read(review).rows["noise"]
    assert noise.is_kept
    assert {*noise.cover.items} >= {*before["litter"].cover.items, MIXED}


def test_selected_texts_give_a_named_dimension_with_drafted_poles(study):
    review, *_ = study
    assert change(review, "add", items=SOOT).show == "soot"
    draft = until(review, lambda state: state.assistant.drafts).assistant.drafts["soot"]
    assert (draft.favor, draft.against) == ("Little Soot arises.", "Much Soot arises.")
    assert [*review.state().rows["soot"].examples] == SOOT


def test_only_the_models_part_of_a_wording_is_recorded_as_its_own(study):
    review, _, folder = study
    change(review, "add", name="soot", definition="My own question?")
    until(review, lambda state: state.assistant.drafts)
    [draft] = read_proposals(folder)[-1].drafts
    assert (draft.definition, draft.against) == ("", "Much Soot arises.")


def test_typing_is_one_step_and_undoing_restores_every_byte(study):
    review, _, folder = study
    first = folder.consolidation.read_bytes()
    for name in "D", "Di", "Din":
        reword(review, "noise", name=name)
    change(review, "move", id="noise", by=1)
    last = folder.consolidation.read_bytes()
    steps = [review.step(review.state().version, back=True).show for _ in range(2)]
    assert (steps, folder.consolidation.read_bytes()) == ([None, "noise"], first)
    for _ in range(2):
        review.step(review.state().version, back=False)
    assert folder.consolidation.read_bytes() == last


def test_nothing_overwrites_an_outside_edit(study):
    review, _, folder = study
    keep = {"action": "decide", "id": "noise", "decision": "keep"}
    seen = review.edit(keep, review.state().version).version
    edit(folder.consolidation, "dimensions:", "dimensions:  # mine")
    outside = folder.consolidation.read_bytes()
    assert review.edit(keep, seen).version == seen  # so her next edit is still refused
    for attempt in (
        lambda: review.edit({"action": "swap", "id": "noise"}, seen),
        lambda: review.step(seen, back=True),
        lambda: review.finalize(seen),
    ):
        with pytest.raises(ChangedElsewhere):
            attempt()
    review.step(review.state().version, back=True)
    assert folder.consolidation.read_bytes() == outside
    assert not folder.codebook.exists()


def test_a_preview_writes_nothing_and_has_the_warnings(study, caplog):
    review, _, folder = study
    change(review, "decide", id="noise", decision="keep")
    caplog.clear()
    preview = review.preview()
    assert "Noise (noise)" in preview.guidelines
    assert "still undecided" in preview.warnings[0]
    assert not caplog.records
    assert not folder.codebook.exists()
    assert review.next_step() == ("finalize",)


def test_a_later_runs_candidates_are_offered(tmp_path, chat):
    _, api, folder = run_study(tmp_path)
    write_text(folder.consolidation, CONSOLIDATION)
    with reviewing(api) as review:
        assert [candidate.id for candidate in review.state().not_in_file] == ["parking"]


def remote_study(where, server, settings=""):
    model = f"model: {{name: m, base_url: {server.url}, price: {{input: 1000, output: 0}}}}\n"
    config, api, folder = sampled_study(where, size=4, settings=model + settings)
    write_text(folder.consolidation, CONSOLIDATION)
    return config, api, folder


def test_a_remote_model_stops_at_max_cost_until_that_is_raised(tmp_path, chat, monkeypatch):
    with only_server(monkeypatch, lambda _: "favor") as server:
        config, api, folder = remote_study(tmp_path, server, "max_cost: 1.5\n")
        with reviewing(api) as review:
            assert "`max_cost`" in until(review, lambda s: s.assistant.error).assistant.error
            assert 0 < len(server.calls) < 12
            assert json.loads(folder.run.read_bytes())["cost"] <= 1.5
            edit(config, "max_cost: 1.5", "max_cost: 50")
            assert {*all_read(review).kept_set.values()} == {"favor"}
            assert len(server.calls) == 12


def test_with_no_max_cost_a_remote_model_waits_to_be_asked(tmp_path, chat, monkeypatch):
    with only_server(monkeypatch, lambda _: "no idea") as server:
        _, api, _ = remote_study(tmp_path, server)
        with reviewing(api) as review:
            until(review, lambda state: state.is_reading)
            assert review.state().assistant.paused
            assert not server.calls
            review.pause(False)
            assert [row.failed for row in all_read(review).kept] == [4, 4, 4]


def test_there_is_nothing_to_review_before_a_run(tmp_path):
    with pytest.raises(InputError, match="Run `discovery run` first"):
        sampled_study(tmp_path)[1].review()
