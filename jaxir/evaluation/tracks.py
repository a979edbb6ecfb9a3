"""Scoring trackers of many targets from their MOTChallenge files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from jaxir.data.datasets.footage import Footage
from jaxir.errors import JaxirError
from jaxir.evaluation.comparison import Score, check_complete, compare
from jaxir.evaluation.report import Report
from jaxir.io.files import by_name, list_files
from jaxir.io.track_files import Sightings, read_sightings
from jaxir.metrics.identity import Outcome, Timeline, hota, identity_ratios, outcome
from jaxir.metrics.ratios import ratio

LOOSE_OVERLAP = 0.3
"""For loose boxes, and for targets so small that one pixel is much of their box."""


def read_results(source: Path, footage: Sequence[Footage]) -> list[Sightings]:
    """From a folder with one NAME.txt for each sequence or, for one sequence, from its file."""
    if source.is_file() and len(footage) == 1:
        return [read_sightings(source)]
    files = by_name(list_files(source, {".txt"}), lambda path: path.stem)
    check_complete(source, files, [item.name for item in footage])
    return [read_sightings(files[item.name]) for item in footage]


def timelines(truth: Sightings, found: Sightings) -> tuple[Timeline, Timeline]:
    """Of the frames that hold any box. A box with no identity is a target of its own."""
    frames = np.union1d(truth.frames, found.frames)

    def timeline(sightings: Sightings) -> Timeline:
        rows = list(sightings.in_frames(frames))
        ids = np.arange(len(sightings.frames)) if sightings.ids is None else sightings.ids
        return Timeline([ids[r].tolist() for r in rows], [sightings.boxes[r] for r in rows])

    return timeline(truth), timeline(found)


def score_tracks(
    methods: Mapping[str, Sequence[Sightings]], footage: Sequence[Footage], out: Path, data: str,
    overlap: float,
) -> Report:  # fmt: skip
    if not 0 < overlap <= 1:
        raise JaxirError(f"an IoU lies above 0 and at most at 1, not at {overlap:g}")
    everything = [[item.truth for item in footage], *methods.values()]
    identified = all(s.ids is not None for sightings in everything for s in sightings)
    pairs = {
        method: [timelines(item.truth, found) for item, found in zip(footage, results, strict=True)]
        for method, results in methods.items()
    }
    outcomes = {m: [outcome(*pair, overlap, identified) for pair in pairs[m]] for m in methods}
    ratios = {method: identity_ratios(outcomes[method], identified) for method in methods}
    comparison = compare(ratios)
    for method in methods if identified else ():
        value = Score(hota(*zip(*pairs[method], strict=True)), None)
        first, *rest = comparison.scores[method].items()
        comparison.scores[method] = dict([first, ("hota", value), *rest])

    note = (
        "HOTA uses all thresholds."
        if identified
        else "With no identities, only detection is scored."
    )
    report = Report(
        "Scores for many targets",
        f"{data}: {len(footage)} sequence(s), with boxes matched at IoU {overlap:g}. {note}",
        {"data": data, "sequences": len(footage), "iou_threshold": overlap},
        comparison,
    )
    names = list(next(iter(ratios.values())))
    rows = (
        [
            method,
            item.name,
            *(ratio(ratios[method][n][row : row + 1]) for n in names),
            *outcomes[method][row],
        ]
        for method in methods
        for row, item in enumerate(footage)
    )
    report.write(out, "sequences", ["method", "sequence", *names, *Outcome._fields], rows)
    return report
