"""Deals documents into parts so that each part gets its share of every stratum."""

import numpy as np
import pandas as pd


def apportion(sizes: np.ndarray, share: float) -> np.ndarray:
    """Whole shares of `sizes`. Rounding carries over, so that neighbours and the total add up too."""
    return np.diff(np.floor(np.cumsum(sizes) * share + 0.5).astype(int), prepend=0)


def deal(strata: np.ndarray, groups: np.ndarray, quotas: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A part for each document, with every group whole.

    `quotas[s, p]` is how many documents of stratum `s` part `p` should get. Groups go first, the largest
    first, and single documents fill the room that is left: exactly, unless a group has overfilled a part.
    """
    parts = np.empty(len(strata), int)
    groups = pd.factorize(groups)[0]
    sizes = np.bincount(groups)
    room = quotas.copy()
    # How full one document makes a part, within its stratum and overall.
    share = (quotas.sum(axis=0) + 1e-9) / len(strata)
    weights = 1 / np.outer(np.maximum(quotas.sum(axis=1), 1), share)
    filled = np.zeros(len(share))

    members, ends = np.argsort(groups, kind="stable"), np.cumsum(sizes)
    order = rng.permutation(np.flatnonzero(sizes > 1))
    for group in order[np.argsort(-sizes[order], kind="stable")]:
        rows = members[ends[group] - sizes[group] : ends[group]]
        counts = np.bincount(strata[rows])
        held = counts.nonzero()[0]
        counts, left = counts[held, None], room[held]
        overflow = np.maximum(counts - np.maximum(left, 0), 0).sum(axis=0)
        fullness = (counts * (quotas[held] - left + counts / 2) * weights[held]).sum(axis=0) / len(rows)
        part = np.argmin((overflow > 0) + fullness + (filled + len(rows) / 2) / (share * len(strata)))
        parts[rows] = part
        room[held, part] -= counts[:, 0]
        filled[part] += len(rows)

    singles = rng.permutation(np.flatnonzero(sizes[groups] == 1))
    for stratum, at in pd.Series(singles).groupby(strata[singles]).indices.items():
        left = np.maximum(room[stratum], 0)
        places = np.repeat(np.arange(len(left)), left)
        # Where places outnumber documents, the parts with the most room are served first.
        depth = np.concatenate([np.arange(n, 0, -1) for n in left])
        parts[singles[at]] = places[np.argsort(-depth, kind="stable")[: len(at)]]
    return parts
