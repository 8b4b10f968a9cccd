from types import SimpleNamespace

import numpy as np

from discovery.candidates.local.poles import Topic
from discovery.candidates.local.selection import shortlist
from discovery.candidates.local.space import Group
from tests.support.discovering import as_texts


def test_the_issue_that_most_texts_raised_beats_a_vague_one_that_is_near_to_more():
    texts = as_texts(f"text {number}" for number in range(20))
    near = {"traffic": np.arange(20) < 4, "transport": np.arange(20) < 15}
    nearness = SimpleNamespace(
        sample=[text.text for text in texts], of=lambda _, wording: near[wording.name] * 1.0
    )
    groups = {
        Topic("transport"): Group((), (), tuple(texts[10:13])),
        Topic("traffic"): Group((), (), tuple(texts[:8])),
    }
    assert shortlist(groups, {}, nearness, count=1) == [Topic("traffic")]
