import pytest

from discovery.candidates.coverage import Cover
from discovery.candidates.drafts import Draft
from discovery.candidates.measure import measure
from discovery.candidates.records import Mention
from discovery.candidates.strategy import (
    DiscoverySettings,
    ExtractedSample,
    Proposals,
    ProposedDimension,
)
from tests.support.discovering import TARGET, as_texts
from tests.support.models import FakeEmbedder


@pytest.mark.parametrize(("failed", "is_unread"), [(0, False), (2, False), (7, True), (12, True)])
def test_texts_that_were_not_read_are_not_said_to_leave_an_issue_out(failed, is_unread):
    texts = as_texts(f"Opinion {number}." for number in range(12))
    mentions = [Mention(item=text.item, status="no_issue") for text in texts]
    noise = ProposedDimension(Draft("Noise", "Is it loud?", "It is quiet.", "It is loud."))
    sample = ExtractedSample(texts, mentions, FakeEmbedder)
    found = measure(
        DiscoverySettings(TARGET), sample, Proposals([noise]), [Cover(failed=failed)], {}
    )
    notes = " ".join(found.candidates[0].notes)
    assert ("failed to read" in notes) == bool(failed)
    assert ("No sampled text raises it" in notes) != is_unread
    assert (f"failed {failed} times in 12" in " ".join(found.warnings)) == is_unread
