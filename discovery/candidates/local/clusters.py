"""Cluster the extracted issues into groups, each of which may become a candidate."""

import numpy as np

from discovery.candidates.local.space import Group, IssueSpace, Rows

# More clusters are cut than are wanted, so that stray issues fall into clusters of their own.
_CLUSTERS_PER_GROUP = 2
# A point belongs to its own cluster, and to every other whose centre is this near, by cosine.
_BELONGS = 0.25
# A cluster that grows this near to a larger one has become its double, and is left out.
_SAME_ISSUE = 0.8
_FEWEST_TEXTS = 2
# Clustering takes quadratic time. This many points fix the centres; all are then assigned.
_MOST_CLUSTERED = 1000


def group_around(space: IssueSpace, name: str) -> Group:
    """Return the issues of `space` that are near to `name`. There may be none."""
    if not space.issues:
        return Group((), (), ())
    return space.group(np.flatnonzero(space.vectors @ space.around(name) > _BELONGS).tolist())


def find_groups(space: IssueSpace, count: int, seed: int = 0) -> list[Group]:
    """Return at most `count` groups of the issues in `space`, those with most texts first.

    They may overlap, and leave gaps. `seed` chooses the points to cluster in a large sample.
    """
    from sklearn.cluster import AgglomerativeClustering

    seeds = np.flatnonzero(space.sound)
    if len(seeds) < _FEWEST_TEXTS:
        return []
    if len(seeds) > _MOST_CLUSTERED:
        seeds = np.random.default_rng(seed).choice(seeds, _MOST_CLUSTERED, replace=False)
    cuts = min(_CLUSTERS_PER_GROUP * count, max(len(space.text_numbers(seeds)) // _FEWEST_TEXTS, 1))
    # Points have length 1, so this is the cosine distance, but defined for a zero vector too.
    distances = 1 - space.vectors[seeds] @ space.vectors[seeds].T
    # Equal points stay together: only rounding, which differs by processor, could part them.
    cuts = min(cuts, len(seeds) - int(np.tril(distances < 1e-5, -1).any(axis=1).sum()))
    labels = AgglomerativeClustering(cuts, metric="precomputed", linkage="average").fit_predict(
        distances
    )
    cores = [seeds[labels == label] for label in range(cuts)]
    groups: list[Rows] = []
    for core in _largest_first(space, cores):
        if len(groups) == count or len(space.text_numbers(core)) < _FEWEST_TEXTS:
            break
        grown = np.union1d(core, np.flatnonzero(space.vectors @ space.centre(core) > _BELONGS))
        if all(space.centre(grown) @ space.centre(other) < _SAME_ISSUE for other in groups):
            groups.append(grown)
    return [space.group(rows) for rows in _largest_first(space, groups)]


def _largest_first(space: IssueSpace, groups: list[Rows]) -> list[Rows]:
    return sorted(groups, key=lambda rows: -len(space.text_numbers(rows)))
