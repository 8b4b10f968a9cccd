import json
import re
import threading

import pandas as pd
import pytest

from discovery import Study
from discovery.candidates.coverage import Cover
from discovery.codebook.consolidation import Entry
from discovery.corpus.texts import item_id
from discovery.editing.editor import ChangedElsewhere
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.models.pool import Models
from discovery.review.views import Address, render_view
from discovery.store.folder import Folder
from discovery.store.proposals import read_proposals
from tests.support.models import market_texts
from tests.support.review import (
    CHATBOT,
    OTHER_TEXTS,
    all_read,
    change,
    on_server,
    quick_models,
    reviewing,
    reword,
    run_study,
    server_answer,
    to_the_end,
    until,
)
from tests.support.server import error, only_server
from tests.support.studies import CONSOLIDATION, edit, sampled_study, write_csv

MIXED, *SOOT, _ = map(item_id, OTHER_TEXTS)
SOOT_WORDING = {"name": "soot", "definition": "Soot", "favor": "No soot", "against": "Much soot"}


@pytest.fixture
def local(monkeypatch):
    return quick_models(monkeypatch)


@pytest.fixture
def server(monkeypatch, local):
    with only_server(monkeypatch, server_answer) as server:
        yield server


@pytest.fixture
def study(tmp_path, server):
    _, api, folder = run_study(tmp_path, on_server(server))
    with reviewing(api) as review:
        yield review, api, folder


def sides(cover):
    return {side: sorted(cover.on(side)) for side in ("favor", "against", "unclear", "likely")}


def assert_annotate_and_label_agree(review, api, where):
    state = review.state()
    review.finalize(state.version)
    annotated = to_the_end(api.annotate, where).details.dimensions
    assert {each.question: each.answers for each in annotated} == {
        row.id: {side: len(row.cover.on(side)) for side in ("favor", "against")} | {"neutral": 0}
        for row in state.kept
    }
    to_the_end(api.label, where)
    labels = pd.read_parquet(Folder(api.folder).labels.path).set_index("item")
    for row in state.kept:
        shown = {item: row.cover.places.get(item, "N/A") for item in state.texts}
        assert labels[row.id].to_dict() == shown


@pytest.mark.parametrize("model", ["local", "server", "chatbot"])
def test_keep_leaves_the_runs_counts_and_the_commands_agree(tmp_path, server, local, model):
    settings = {"local": "", "server": on_server(server), "chatbot": CHATBOT}[model]
    _, api, _ = run_study(tmp_path, settings)
    calls = len(server.calls), len(local.requests)
    with reviewing(api) as review:
        candidates = review.state().findings.candidates
        for id, candidate in candidates.items():
            before = review.state().rows[id]
            change(review, "decide", id=id, decision="keep")
            reword(review, id, name=f"My {id}")
            after = review.state().rows[id]
            assert sides(before.cover) == sides(after.cover) == sides(Cover.of(candidate))
            assert (after.basis, after.read) == ("reading", 28)
        assert any(candidate.against_items for candidate in candidates.values())
        assert (len(server.calls), len(local.requests)) == calls
        assert_annotate_and_label_agree(review, api, tmp_path)


def test_the_page_asks_the_annotator_and_keeps_another_readers_counts_until_then(tmp_path, server):
    config, api, _ = run_study(tmp_path, CHATBOT)
    model = f"{{name: m, base_url: {server.url}, structured: true}}"
    edit(config, "output:", f"annotation: {{model: {model}}}\noutput:")
    with reviewing(api) as review:
        review.pause(False)
        change(review, "decide", id="noise", decision="keep")
        state = review.state()
        noise = state.rows["noise"]
        assert (noise.basis, len(noise.cover.items), state.unread) == ("run", 9, [])
        review.reread("noise")
        assert all_read(review).rows["noise"].read == 28
        assert server.calls
        assert_annotate_and_label_agree(review, api, tmp_path)


def test_likely_texts_come_before_the_model_has_read_any_and_she_edits_meanwhile(study, server):
    review, *_ = study
    review.pause(True)
    change(review, "add", **SOOT_WORDING)
    state = until(review, lambda state: state.rows["soot"].cover.places)
    assert set(state.rows["soot"].cover.on("likely")[:2]) == set(SOOT)
    asked, released = threading.Event(), threading.Event()

    def slowly(call):
        asked.set()
        released.wait()
        return server_answer(call)

    server.answer = slowly
    try:
        review.pause(False)
        assert asked.wait(120)
        change(review, "decide", id="noise", decision="drop")
    finally:
        released.set()
    soot = all_read(review).rows["soot"]
    assert soot.cover.places == dict.fromkeys(SOOT, "against")
    assert [soot.quote(item) for item in SOOT] == ["Soot", "soot"]


def test_the_review_goes_on_without_an_embedder_that_cannot_be_loaded(study, monkeypatch):
    def offline(*_):
        raise InputError("It cannot be downloaded.")

    monkeypatch.setattr(Models, "load_embedder", offline)
    review, *_ = study
    change(review, "add", **SOOT_WORDING)
    until(review, lambda state: "cannot be downloaded" in str(state.assistant.work.warnings))
    assert set(all_read(review).rows["soot"].cover.items) == set(SOOT)


def test_the_kept_set_counts_coverage_and_conflict_as_annotate_does(study, tmp_path):
    review, api, _ = study
    for id in "noise", "parking":
        change(review, "decide", id=id, decision="keep")
    reword(review, "parking", favor="Plenty of parking is free.")
    state = all_read(review)
    assert [item for item, standing in state.kept_set.items() if standing == "both"] == [MIXED]
    assert list(state.kept_set.values()).count("uncovered") == 28 - 17
    overlaps = state.overlaps(state.rows["noise"])
    assert [(row.id, shared) for row, shared in overlaps] == [("parking", 1), ("litter", 0)]
    assert_annotate_and_label_agree(review, api, tmp_path)


def test_an_example_has_the_texts_read_again_only_if_it_corrects_the_model(study, server):
    review, *_ = study
    item = review.state().rows["litter"].cover.items[-1]
    change(review, "example", id="litter", item=item, value="against")
    assert not review.state().unread
    change(review, "example", id="litter", item=item, value="favor")
    all_read(review)
    assert '"answer": "favor"' in server.calls[-1].body["messages"][0]["content"]


def test_texts_that_the_reading_drops_are_still_shown(study):
    review, *_ = study
    found = review.state().rows["litter"].cover.items
    change(review, "decide", id="litter", decision="keep")
    reword(review, "litter", against="Think of the litter.")
    state = all_read(review)
    assert (state.rows["litter"].cover.items, state.missed) == ([], set(found))


def test_only_the_reader_gives_sides_after_a_swap_or_a_merge(study):
    review, *_ = study
    litter = set(review.state().rows["litter"].cover.on("against"))
    review.pause(True)
    change(review, "swap", id="litter")
    assert review.state().rows["litter"].cover.places == dict.fromkeys(litter, "likely")
    review.pause(False)
    assert set(all_read(review).rows["litter"].cover.on("favor")) == litter
    change(review, "merge", id="litter", into="noise")
    noise = review.state().rows["noise"]
    assert (noise.is_kept, len(noise.cover.items), set(noise.missed)) == (True, 9, litter)


def test_selected_texts_give_a_named_dimension_with_drafted_poles(study):
    review, *_ = study
    assert change(review, "add", items=SOOT).show == "soot"
    draft = until(review, lambda state: state.assistant.drafts).assistant.drafts["soot"]
    assert (draft.favor, draft.against) == ("Little soot comes.", "Much soot comes.")
    assert list(review.state().rows["soot"].examples) == SOOT


@pytest.mark.parametrize("is_local", [True, False])
def test_only_the_models_part_of_a_wording_is_recorded_as_its_own(tmp_path, server, is_local):
    _, api, folder = run_study(tmp_path, "" if is_local else on_server(server))
    with reviewing(api) as review:
        change(review, "add", name="soot", definition="My own question?")
        until(review, lambda state: state.assistant.drafts)
    [draft] = read_proposals(folder)[-1].drafts
    assert draft.definition == ""
    assert "soot" in draft.against.lower()


def test_trying_a_draft_again_starts_no_reading_that_she_has_not_agreed_to(tmp_path, server):
    _, api, _ = run_study(tmp_path, on_server(server, max_cost=None))
    server.answer = lambda call: "No."
    with reviewing(api) as review:
        reword(review, "noise", favor="Plenty of quiet.")
        change(review, "add", name="soot")
        assert "did not draft" in until(review, lambda s: s.assistant.error).assistant.error
        html = render_view(review, Address(), str)["html"]
        assert """{"action": "retry"}'>Try again""" in html
        assert "which may charge for it" in html
        server.answer = server_answer
        review.retry()
        state = until(review, lambda state: state.assistant.drafts)
        assert (state.assistant.paused, state.rows["noise"].read) == (True, 0)


def test_two_entries_with_one_name_and_example_are_both_drafted(tmp_path, local):
    with reviewing(run_study(tmp_path)[1]) as review:
        twins = [Entry(id=id, name="soot", examples=[OTHER_TEXTS[1]]) for id in "ab"]
        drafts = review.state().assistant.work.draft(twins)
    assert drafts["a"] == drafts["b"]


def test_a_text_that_failed_in_an_outage_can_be_read_again(study, server):
    review, *_ = study
    server.answer = lambda call: (
        error(400, "The upstream is down.") if "washing" in call.last else server_answer(call)
    )
    change(review, "add", **SOOT_WORDING)
    assert all_read(review).unanswered == {SOOT[1]}
    html = render_view(review, Address(), str)["html"]
    assert all(words in html for words in ("~1 text", "Read them again"))
    server.answer = server_answer
    review.retry()
    assert set(all_read(review).rows["soot"].cover.items) == set(SOOT)


def test_a_count_that_is_not_known_is_not_shown_as_zero(tmp_path, local):
    with reviewing(run_study(tmp_path, CHATBOT)[1]) as review:
        change(review, "add", **SOOT_WORDING | {"name": "Smoke"})
        for at in Address("dimension", "smoke"), Address(show="on:smoke"):
            html = render_view(review, at, str)["html"]
            assert "not known yet" in html
            assert not re.search(r"\b0(</b>)? (of 28 )?texts", html)


def test_a_texts_context_is_shown_read_and_kept_with_its_example(tmp_path, server):
    rows = [(text, f"<Question {n % 2}>") for n, text in enumerate(market_texts() * 2)]
    rows.append((rows[0][0], "<Question 1>"))
    write_csv(tmp_path / "corpus.csv", ["text", "asked"], rows)
    settings = "target: The night market\ncorpus: {path: corpus.csv, context: asked}\noutput: out\n"
    api = Study(write_text(tmp_path / "study.yaml", settings + on_server(server)))
    api.run()
    with reviewing(api) as review:
        change(review, "decide", id="noise", decision="keep")
        state = review.state()
        item = state.rows["noise"].cover.items[-1]
        change(
            review, "example", id="noise", item=item, value=state.rows["noise"].cover.places[item]
        )
        noise = review.state().rows["noise"]
        assert item in noise.examples.keys() <= state.texts.keys()
        assert (noise.basis, noise.read) == ("reading", len(state.texts))
        for view in "texts", "dimension", "finalize":
            html = render_view(review, Address(view, "noise"), str)["html"].partition("<main")[2]
            assert re.search(r"&lt;Question \d&gt;</(p|bdi)>", html)
        assert review.preview().revision.codebook.example_items == set(noise.examples)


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


def test_an_edit_is_made_once_however_often_it_is_sent_and_to_whichever_review(study):
    review, api, folder = study
    first = review.state().version
    swap = {"action": "swap", "id": "noise"}
    buffer = folder.consolidation.read_bytes()
    saved = review.edit(swap, first, "key")
    folder.consolidation.write_bytes(buffer)
    assert review.edit(swap, first, "key") == saved
    assert review.state().version == first
    reword(review, "noise", name="Newer")
    before = folder.consolidation.read_bytes()
    with reviewing(api) as later:
        assert later.edit(swap, first, "key") == saved
        assert later.edit(swap, later.state().version, "key") == saved
    assert folder.consolidation.read_bytes() == before


def test_an_edit_that_did_not_reach_the_file_is_not_taken_for_saved(study, monkeypatch):
    review, *_ = study
    swap, first = {"action": "swap", "id": "noise"}, review.state().version
    with monkeypatch.context() as patch:
        patch.setattr("discovery.editing.editor.write_text", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            review.edit(swap, first, "key")
    assert review.edit(swap, first, "key").version == review.state().version != first


def test_edits_that_an_outdated_buffer_overwrites_are_named_and_can_be_put_back(study):
    review, api, folder = study
    review.pause(True)
    buffer = folder.consolidation.read_text(encoding="utf-8")
    reword(review, "noise", name="Din")
    change(review, "add", **SOOT_WORDING)
    change(review, "id", id="litter", value="rubbish")
    change(review, "merge", id="rubbish", into="noise")
    change(review, "move", id="noise", by=2)
    own = {id: row.entry for id, row in review.state().rows.items()}
    write_text(folder.consolidation, buffer.replace('"Parking"', '"Cars"'))
    html = render_view(review, Address(), str)["html"].partition('id="overwritten"')[2]
    assert all(words in html for words in ("Din</q>", "“<bdi>Soot</bdi>”", "The order of"))

    review.step(review.state().version, back=True)
    assert (list(review.state().rows), review.state().can_undo) == (list(own), True)
    write_text(folder.consolidation, buffer.replace('"Parking"', '"Vans"'))
    with reviewing(api) as later:
        later.pause(True)
        change(later, "restore", values=json.loads(json.dumps(later.state().overwritten)))
        own["parking"] = own["parking"].model_copy(update={"name": "Vans"})
        assert [row.entry for row in later.state().rows.values()] == list(own.values())
        assert not later.state().overwritten
        write_text(folder.consolidation, buffer)
        later.forget_overwritten()
        assert not later.state().overwritten


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_edit_keeps_the_line_ends_of_windows(study, encoding):
    review, _, folder = study
    review.pause(True)
    folder.consolidation.write_text(CONSOLIDATION, encoding=encoding, newline="\r\n")
    reword(review, "noise", name="Din")
    wanted = CONSOLIDATION.replace('"Noise"', '"Din"').replace("\n", "\r\n")
    assert folder.consolidation.read_bytes() == wanted.encode()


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
    html = render_view(review, Address("finalize"), str)["html"]
    assert re.search("still undecided: “(Litter”, “Parking|Parking”, “Litter)”", html)


def test_a_later_runs_candidates_are_offered(study):
    review, _, folder = study
    write_text(folder.consolidation, CONSOLIDATION)
    assert [candidate.id for candidate in review.state().not_in_file] == ["parking"]


def test_a_remote_model_stops_at_max_cost_until_that_is_raised(tmp_path, server):
    settings = on_server(server, price=1000, max_cost=0.01)
    config, api, folder = sampled_study(tmp_path, size=4, settings=settings)
    write_text(folder.consolidation, CONSOLIDATION)
    with reviewing(api) as review:
        assert "`max_cost`" in until(review, lambda s: s.assistant.error).assistant.error
        assert not server.calls
        edit(config, "max_cost: 0.01", "max_cost: 50")
        assert [row.read for row in all_read(review).kept] == [4, 4, 4]
    assert len(server.calls) == 1  # all the wordings together
    assert json.loads(folder.run.read_bytes())["cost"] == pytest.approx(0.1)


def test_with_no_max_cost_a_remote_model_waits_to_be_asked(tmp_path, server):
    _, api, folder = sampled_study(tmp_path, size=4, settings=on_server(server, max_cost=None))
    write_text(folder.consolidation, CONSOLIDATION)
    server.answer = lambda call: "no idea"
    with reviewing(api) as review:
        assert until(review, lambda state: not state.assistant.is_embedding).assistant.paused
        assert not server.calls
        review.pause(False)
        assert [row.cover.failed for row in all_read(review).kept] == [4, 4, 4]


def test_there_is_nothing_to_review_before_a_run(tmp_path):
    with pytest.raises(InputError, match="Run `discovery run` first"):
        sampled_study(tmp_path)[1].review()
