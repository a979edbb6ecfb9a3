"""Scores as ratios of sums over items, and their bootstrap intervals.

Every score here is sum(numerator) / sum(denominator), with one (numerator, denominator) row per
image or sequence. A mean has denominators of 1, and of 0 for an item that it leaves out.
"""

from collections.abc import Mapping

import numpy as np

Ratios = Mapping[str, np.ndarray]
Interval = tuple[float, float]

RESAMPLES = 2000
_CHUNK = 100


def ratio(parts: np.ndarray) -> float | None:
    """None where the score is undefined, such as Pd on a set with no target."""
    numerator, denominator = parts.sum(axis=0)
    return float(numerator / denominator) if denominator else None


def scores(ratios: Ratios) -> dict[str, float | None]:
    return {name: ratio(parts) for name, parts in ratios.items()}


def resample(ratios: Ratios) -> dict[str, np.ndarray]:
    """Each score on RESAMPLES redraws of the items.

    The draws depend only on the number of items, so two methods' values are paired.
    """
    parts = np.stack(list(ratios.values()), axis=1)
    items, random = len(parts), np.random.default_rng(0)
    sums = np.concatenate(
        [
            np.tensordot(random.multinomial(items, np.full(items, 1 / items), _CHUNK), parts, 1)
            for _ in range(RESAMPLES // _CHUNK)
        ]
    )
    with np.errstate(invalid="ignore"):
        return dict(zip(ratios, (sums[..., 0] / sums[..., 1]).T, strict=True))


def interval(resampled: np.ndarray) -> Interval | None:
    """The 95% percentile interval."""
    defined = resampled[np.isfinite(resampled)]
    if not defined.size:
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)
