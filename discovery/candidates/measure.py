"""Turn described groups into candidates, with what a reviewer needs to judge them."""

from collections import Counter
from collections.abc import Sequence

from discovery.candidates.drafts import Draft
from discovery.candidates.grouping import Group, IssueSpace
from discovery.candidates.records import Candidate, Discovery, TextCounts


def measure(
    space: IssueSpace, groups: Sequence[Group], drafts: Sequence[Draft], seed: int = 0
) -> Discovery:
    statuses = Counter(mention.status for mention in space.mentions)
    return Discovery(
        target=space.target,
        texts=TextCounts(
            sampled=len(space.texts),
            used=statuses["found"],
            no_issue=statuses["no_issue"],
            failed=statuses["failed"],
        ),
        candidates=[
            Candidate(
                id=f"{'_'.join(draft.name.lower().split())}_{number}",
                name=draft.name,
                definition=draft.definition,
                favor=draft.favor,
                against=draft.against,
                notes=list(draft.notes),
                items=[text.item for text in group.texts],
                coverage=len(group.texts) / len(space.texts),
            )
            for number, (group, draft) in enumerate(zip(groups, drafts, strict=True))
        ],
    )
