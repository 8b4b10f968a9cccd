import pytest

from discovery.config import MaskSettings
from discovery.models.masking import mask


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (".@ana_b, ask @Ben.", ".@user, ask @user."),
        ("RT@ana: hi @ben@cy", "RT@user: hi @user@user"),
        ("@ana@social.example, @ben.bsky.social and u/cy-9", "@user, @user and @user"),
        ("请问@小明 你好", "请问@user 你好"),
        ("Write to ana.b+news@mail.example.org.", "Write to [email]."),
        ("(https://example.org/a?b=1&c=@d), www.example.de!", "([link]), [link]!"),
        ("pic.twitter.com/abc123 or example.com.", "[link] or [link]."),
        ("Call +44 (0)20 7946 0958 or +1-202-555-0143.", "Call [phone] or [phone]."),
        ("(202) 555-0143, 202.555.0143, 1-800-555-0199", "[phone], [phone], [phone]"),
        ("030 1234567 / 06 12 34 56 78", "[phone] / [phone]"),
    ],
)
def test_personal_details_are_replaced(text, masked):
    assert mask(text, MaskSettings()) == masked


@pytest.mark.parametrize(
    "text",
    [
        "From 2015-2020 it cost $1000000000, or 1 000 000 000 000, or 2,500,000.75.",
        "On 01.02.2020 and 2020-02-01 at 09:30, +1.5 degrees, 0.000000125%.",
        "Meet @ 5, and/or not. It ended.Then more, e.g. U.S./China #hashtag",
    ],
)
def test_figures_dates_and_words_stay(text):
    assert mask(text, MaskSettings()) == text


def test_exceptions_and_switches():
    settings = MaskSettings(**{"except": ["potus", "https://www.who.int/"], "phones": False})
    text = "@POTUS @potus_fan https://who.int/news https://who.int.example.com/x 202-555-0143"
    assert mask(text, settings) == "@POTUS @user https://who.int/news [link] 202-555-0143"
