"""What the checked and the clustered way find."""

from collections.abc import Sequence
from dataclasses import dataclass

from discovery.candidates.drafts import Draft
from discovery.candidates.records import NameOrigin
from discovery.candidates.strategy import ExtractedSample, Proposals, ProposedDimension


@dataclass(frozen=True)
class Finding:
    draft: Draft
    items: Sequence[str]
    phrases: Sequence[str]
    origin: NameOrigin | None = None


def as_proposals(found: Sequence[Finding], sample: ExtractedSample) -> Proposals:
    dimensions = []
    for one in found:
        issues = [i for i in sample.issues if i.item in one.items and i.phrase in one.phrases]
        dimensions.append(ProposedDimension(one.draft, issues, one.origin))
    return Proposals(dimensions)
