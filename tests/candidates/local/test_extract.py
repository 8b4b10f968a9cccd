import pytest

from discovery.candidates.local.strategy import LocalStrategy
from discovery.candidates.strategy import DiscoverySettings
from discovery.corpus.texts import Text, item_id
from discovery.models.protocols import CUT_TO_FIT, Reply, Stop
from tests.support.models import FakeChat

TARGET = "A night market"


def strategy(**options):
    return LocalStrategy(DiscoverySettings(TARGET, **options), writes_poles=False)


def text(words):
    return Text(item=item_id(words), source_id="1", text=words)


def mention(reply, words="It keeps the whole street awake."):
    [found] = strategy().extract([text(words)], FakeChat(lambda _: reply))
    return found


@pytest.mark.parametrize(
    ("reply", "phrases"),
    [
        ("noise, sleep", ["noise", "sleep"]),
        (' Issues: "noise"; and sleep.\nBecause the text says so', ["noise", "sleep"]),
        ("noise, noise, litter, rats, crowds", ["noise", "litter", "rats"]),
        ("騒音、睡眠。", ["騒音", "睡眠"]),
        ("order, android use", ["order", "android use"]),
        ("noise (music, shouting), litter", ["noise", "litter"]),
        (Reply("noise, litter (such as cups, bo", Stop.TRUNCATED), ["noise", "litter"]),
        (Reply("noise, sleep depriv", Stop.TRUNCATED), ["noise"]),
    ],
)
def test_a_reply_is_read_into_phrases(reply, phrases):
    assert [issue.phrase for issue in mention(reply).issues] == phrases


@pytest.mark.parametrize(
    ("reply", "status", "reason"),
    [
        ("None.", "no_issue", "no issue"),
        (" ", "failed", "empty"),
        (Reply("The writer of this text seems to", Stop.TRUNCATED), "failed", "too long"),
        (Reply("I cannot", Stop.REFUSED, detail="policy"), "failed", "refused: policy"),
    ],
)
def test_nothing_found_comes_with_its_reason(reply, status, reason):
    found = mention(reply)
    assert (found.status, found.issues) == (status, [])
    assert reason in found.reason


def test_a_worked_example_counts_only_if_the_text_says_it():
    assert mention("Animal suffering").status == "no_issue"
    assert mention("animal suffering", "The stalls cause animal suffering.").status == "found"


def test_a_cut_text_is_marked():
    assert mention(Reply("noise", detail=CUT_TO_FIT)).cut
    assert not mention("noise").cut


def test_mentions_keep_the_order_of_the_texts(tmp_path):
    own = tmp_path / "own.jinja"
    own.write_text("{{ text }}", encoding="utf-8")
    texts = [text("noise"), text("litter")]
    chat = FakeChat(lambda request: request.messages[0].content)
    found = strategy(own_prompts={"extract": own}).extract(texts, chat)
    assert [(m.item, m.issues[0].phrase) for m in found] == [(t.item, t.text) for t in texts]


def test_the_model_gets_one_line_without_links_or_escapes():
    [request] = strategy().requests([text("Fish &amp;\nchips https://t.co/x {{ 1 }}")])
    assert "Fish & chips {{ 1 }}" in request.messages[-1].content
