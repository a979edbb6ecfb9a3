"""Scoring trackers of many targets from their MOTChallenge files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from jaxir.data.labelled import LabelledVideo
from jaxir.errors import JaxirError
from jaxir.evaluation.comparison import Score, check_complete, compare
from jaxir.evaluation.report.page import Items, Report
from jaxir.io.files import by_name, list_files
from jaxir.io.track_files import read_tracks
from jaxir.metrics.annotations import Annotations
from jaxir.metrics.identity import Outcome, hota, identity_ratios, score_sequence
from jaxir.metrics.ratios import ratio

LOOSE_OVERLAP = 0.3
"""For loose boxes, and for targets so small that one pixel is much of their box."""


def read_results(source: Path, videos: Sequence[LabelledVideo]) -> list[Annotations]:
    """From a folder with one NAME.txt for each sequence or, for one sequence, from its file."""
    if source.is_file() and len(videos) == 1:
        return [read_tracks(source)]
    files = by_name(list_files(source, {".txt"}), lambda path: path.stem)
    check_complete(source, files, [item.name for item in videos])
    return [read_tracks(files[item.name]) for item in videos]


def score_tracks(
    methods: Mapping[str, Sequence[Annotations]],
    videos: Sequence[LabelledVideo],
    data: str,
    overlap: float,
) -> Report:
    if not 0 < overlap <= 1:
        raise JaxirError(f"an IoU lies above 0 and at most at 1, not at {overlap:g}")
    everything = [[item.truth for item in videos], *methods.values()]
    identified = all(s.ids is not None for part in everything for s in part)
    outcomes, associations = {}, {}
    for method, results in methods.items():
        pairs = zip(everything[0], results, strict=True)
        scored = [score_sequence(truth, found, overlap, identified) for truth, found in pairs]
        outcomes[method], associations[method] = zip(*scored, strict=True)
    ratios = {method: identity_ratios(outcomes[method], identified) for method in methods}
    comparison = compare(ratios)
    for method in methods if identified else ():
        value = Score(hota(outcomes[method], associations[method]), None)
        first, *rest = comparison.scores[method].items()
        comparison.scores[method] = dict([first, ("hota", value), *rest])

    note = (
        "HOTA uses all thresholds."
        if identified
        else "With no identities, only detection is scored."
    )
    names = list(next(iter(ratios.values())))
    rows = [
        [method, item.name, *(ratio(ratios[method][n][row : row + 1]) for n in names), *outcome]
        for method in methods
        for row, (item, outcome) in enumerate(zip(videos, outcomes[method], strict=True))
    ]
    report = Report(
        "Scores for many targets",
        f"{data}: {len(videos)} sequence(s), with boxes matched at IoU {overlap:g}. {note}",
        {"data": data, "sequences": len(videos), "iou_threshold": overlap},
        comparison,
        Items("sequences", ["method", "sequence", *names, *Outcome._fields], rows),
    )
    truths = (item.truth.targets for item in videos)
    if unscored := sum(int(t.unscored.sum()) for t in truths if t.unscored is not None):
        report.warnings.append(
            f"As in MOTChallenge, only class 1 is scored, which leaves out {unscored:,} true "
            "box(es). If the classes are your own, name them in a labels.txt beside gt.txt."
        )
    return report
