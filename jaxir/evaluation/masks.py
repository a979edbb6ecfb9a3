"""Scoring detectors, live or from saved results."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from jaxir.data.datasets.inspection import check_meaning_of_white
from jaxir.data.datasets.predictions import (
    Truth,
    holds_masks,
    list_predictions,
    open_truth,
    read_probability,
)
from jaxir.evaluation.comparison import check_complete, compare
from jaxir.evaluation.report import gallery
from jaxir.evaluation.report.page import Cell, Gallery, Items, Report, Table
from jaxir.evaluation.report.plots import Line, plot_lines
from jaxir.imaging.blobs import THRESHOLD, Blobs, find_blobs, find_targets
from jaxir.imaging.filters import resize
from jaxir.imaging.pixels import resize_mask
from jaxir.io.ahead import behind
from jaxir.io.masks import fit_to_image
from jaxir.metrics.detection import Counts, count_blobs, detection_ratios, match_blobs
from jaxir.metrics.ratios import ratio, scores

Predict = Callable[[str, np.ndarray | None], np.ndarray]
"""(name, image if it is known) -> probability map."""

PAPER_SHAPE = (224, 224)
_CURVE_THRESHOLDS = (0.01, 0.02, 0.05, *(step / 10 for step in range(1, 10)), 0.95, 0.98, 0.99)
_SIZES = {"1-9 px": 1, "10-25 px": 10, "26-81 px": 26, "over 81 px": 82}


class _Tally:
    """One method's results, in memory that hardly grows with the data set."""

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold
        self.counts: list[Counts] = []
        self.swept = np.zeros((len(_CURVE_THRESHOLDS), len(Counts._fields)), np.int64)
        self.graded = False
        self.by_size = np.zeros((len(_SIZES), 4), np.int64)
        self.misses, self.false_alarms = gallery.Worst(), gallery.Worst()

    def add(
        self, name: str, image: np.ndarray | None, probability: np.ndarray, truth: Blobs
    ) -> None:
        predicted = find_targets(probability, self.threshold)[1]
        self.counts.append(count_blobs(predicted, truth))
        graded = bool(((probability > 0) & (probability < 1)).any())
        self.graded |= graded
        # Masks nest, so thresholds that leave as many pixels leave the same ones.
        known = {int(predicted.areas.sum()): self.counts[-1]} if self.threshold <= THRESHOLD else {}
        for row, threshold in enumerate(_CURVE_THRESHOLDS):
            mask = probability > threshold
            if (pixels := int(np.count_nonzero(mask))) not in known:
                known[pixels] = count_blobs(find_blobs(mask), truth)
            self.swept[row] += known[pixels]

        matches = match_blobs(truth, predicted)
        hits = np.bincount(truth.labels[predicted.labels > 0], minlength=len(truth) + 1)[1:]
        each = np.stack([np.ones_like(matches), matches >= 0, truth.areas, hits], axis=1)
        np.add.at(self.by_size, np.digitize(truth.areas, list(_SIZES.values())) - 1, each)

        case = gallery.Case(name, image, probability, truth, predicted)
        self.misses.offer(case, truth, np.flatnonzero(matches < 0))
        self.false_alarms.offer(case, predicted, np.setdiff1d(np.arange(len(predicted)), matches))

    def curves(self) -> dict[str, np.ndarray]:
        """Pooled over the data set; a single point, for masks."""
        swept = self.swept if self.graded else self.swept[:1]
        each = [scores(detection_ratios([Counts(*row)])) for row in swept]
        return {name: np.array([point[name] or 0 for point in each]) for name in each[0]}

    def sizes(self) -> dict[str, dict[str, float | None]]:
        return {
            size: {
                "targets": int(targets),
                "pd": found / targets if targets else None,
                "recall": hits / pixels if targets else None,
            }
            for size, (targets, found, pixels, hits) in zip(_SIZES, self.by_size, strict=True)
        }


def score_saved_masks(
    folders: Mapping[str, Path], truth: Path, split: str | None = None,
    images: Path | None = None, lists: str | None = None,
    progress: Callable[[list[Truth]], Iterable[Truth]] = iter,
) -> Report:  # fmt: skip
    files = {method: list_predictions(folder) for method, folder in folders.items()}
    items = open_truth(truth, split, images, lists, next(iter(files.values())))
    for method, found in files.items():
        check_complete(folders[method], found, {item.name: item for item in items})

    def read(
        found: dict[str, Path], is_mask: bool, name: str, image: np.ndarray | None
    ) -> np.ndarray:
        probability = read_probability(found[name], is_mask)
        return probability if image is None else fit_to_image(probability, image.shape, found[name])

    methods = {method: partial(read, found, holds_masks(found)) for method, found in files.items()}
    return score_masks(methods, progress(items), str(truth))


def score_masks(
    methods: Mapping[str, Predict],
    items: Iterable[Truth],
    data: str,
    paper_scoring: bool = False,
    threshold: float = THRESHOLD,
) -> Report:
    tallies, names = {method: _Tally(threshold) for method in methods}, []
    white, with_void = {}, 0
    with behind(_Tally.add) as add:
        for item in items:
            names.append(item.name)
            image, mask = item.load()
            white[item.name], with_void = mask.white, with_void + (mask.void is not None)
            for method, predict in methods.items():
                probability, shown = predict(item.name, image), image
                truth = fit_to_image(mask.targets, probability.shape, item.source)
                if mask.void is not None:
                    probability = probability * ~fit_to_image(mask.void, truth.shape, item.source)
                if paper_scoring:
                    probability, truth = (
                        resize(probability, PAPER_SHAPE),
                        resize_mask(truth, PAPER_SHAPE),
                    )
                    shown = None if image is None else resize(image.astype(np.float32), PAPER_SHAPE)
                add(tallies[method], item.name, shown, probability, find_blobs(truth))

    check_meaning_of_white(white)
    ratios = {method: detection_ratios(tally.counts) for method, tally in tallies.items()}
    counts = next(iter(tallies.values())).counts
    empty = sum(not image.targets for image in counts)
    size = "224x224, only to compare with the CourtNet paper" if paper_scoring else "their own size"
    cut = "" if threshold == THRESHOLD else f", with a threshold of {threshold:g}"
    left_out = f" The {empty} with no target are left out of precision, recall, F1 and nIoU."
    void = f" Void pixels, in {with_void} of them, are neither hits nor false alarms."
    per_image = ("precision", "recall", "f1", "iou")
    rows = [
        [method, name, *(ratio(ratios[method][s][row : row + 1]) for s in per_image), *counted]
        for method, tally in tallies.items()
        for row, (name, counted) in enumerate(zip(names, tally.counts, strict=True))
    ]
    report = Report(
        "Detection scores",
        f"{data}: {len(names)} images with {sum(c.targets for c in counts)} targets, "
        f"scored at {size}{cut}." + (left_out if empty else "") + (void if with_void else ""),
        {
            "data": data,
            "images": len(names),
            "images_without_target": empty,
            "paper_scoring": paper_scoring,
            "threshold": threshold,
            "by_size": {method: tally.sizes() for method, tally in tallies.items()},
        },
        compare(ratios),
        Items("images", ["method", "image", *per_image, *Counts._fields], rows),
    )
    _add_details(report, tallies)
    return report


def _add_details(report: Report, tallies: Mapping[str, _Tally]) -> None:
    curves = {method: tally.curves() for method, tally in tallies.items()}
    pixels = sum(image.pixels for image in next(iter(tallies.values())).counts)

    def lines(x: str, y: str, least: float = 0) -> list[Line]:
        kept = {
            m: c["precision"] > 0 if x == "recall" else np.ones(len(c[x]), bool)
            for m, c in curves.items()
        }
        return [
            Line(method, curve[x][kept[method]].clip(least), curve[y][kept[method]], style)
            for style, (method, curve) in enumerate(curves.items())
        ]

    report.plots = [
        plot_lines(
            "precision_recall", "Precision and recall, pooled over pixels",
            "recall", "precision", lines("recall", "precision"), x_limit=1,
        ),
        plot_lines(
            "pd_fa", "Targets found against false alarms",
            "Fa (none is drawn as half a pixel)", "Pd", lines("fa", "pd", 0.5 / pixels), log_x=True,
        ),
    ]  # fmt: skip

    sizes = report.facts["by_size"]
    header = [f"{size} ({row['targets']})" for size, row in next(iter(sizes.values())).items()]
    rows = [
        [Cell(method)]
        + [
            Cell(report.number(r["pd"]), f"recall {report.number(r['recall'])}")
            for r in by_size.values()
        ]
        for method, by_size in sizes.items()
    ]
    note = "Pd and pixel recall by the target's area, with the number of targets in brackets."
    report.tables = [Table("By target size", note, ["", *header], rows)]
    for method, tally in tallies.items():
        for kind, worst in (("misses", tally.misses), ("false alarms", tally.false_alarms)):
            note = gallery.NOTE if worst.pictures else "None."
            report.galleries.append(Gallery(f"Worst {kind}: {method}", note, worst.pictures))
