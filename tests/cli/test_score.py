import csv
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from scipy.io import loadmat

from jaxir.data.datasets.image_sets import open_split
from jaxir.data.datasets.sequences import open_sequences
from jaxir.io.box_files import write_boxes
from jaxir.io.images import write_png
from jaxir.io.masks import read_mask
from jaxir.io.results import read_toolkit_curves
from jaxir.metrics.ratios import scores
from jaxir.metrics.tracking import tracking_ratios
from tests.helpers import metrics, write_file, write_pairs

TRUTH = np.tile([10.0, 10, 20, 20], (6, 1))
NAMES = ("car", "car_2")


@pytest.fixture
def boxes(tmp_path):
    for folder, shift in (("truth", 0), ("good", 1), ("poor", 12)):
        for name in NAMES:
            write_boxes(tmp_path / folder / f"{name}.txt", TRUTH + np.array([shift, 0, 0, 0]))
    return ["--truth", tmp_path / "truth", "--out", tmp_path / "out"]


def test_detection_scores_equal_the_fields(data, tmp_path, jaxir):
    reference = data / "reference/sirst-scores"
    jaxir("score", "masks", reference / "predictions", "--truth", data / "sirst", "--out", tmp_path)
    expected = json.loads((reference / "expected.json").read_text())
    assert {name: metrics(tmp_path)[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_apfnet_on_lasher(data, tmp_path, jaxir):
    lasher = data / "reference/lasher"
    jaxir(
        "score",
        "boxes",
        lasher / "APFNet",
        "--truth",
        lasher / "gt",
        "--benchmark",
        "lasher",
        "--out",
        tmp_path,
    )
    assert [round(100 * metrics(tmp_path)[name], 1) for name in ("precision", "success")] == [
        50.0,
        36.2,
    ]


def test_udt_from_the_lsotb_curves(data):
    root = data / "reference/lsotb-tir"
    curves = read_toolkit_curves(
        root / "curves", [sequence.name for sequence in open_sequences(root)]
    )
    found = {
        name: round(100 * value, 1)
        for name, value in scores(tracking_ratios(curves["UDT"], True)).items()
    }
    assert (len(curves), found) == (
        37,
        {"precision": 62.9, "normalized_precision": 57.5, "success": 52.3},
    )


def test_a_tracker_among_the_published_ones(data, tmp_path, jaxir):
    root = data / "reference/lsotb-tir"
    jaxir("score", "boxes", f"oracle={root / 'anno'}", "--truth", root, "--benchmark", "lsotb-tir",
          "--curves", root / "curves", "--out", tmp_path)  # fmt: skip
    found = metrics(tmp_path)
    assert len(found["methods"]) == 38
    assert round(100 * found["by_attribute"]["UDT"]["hand-held"]["success"], 1) == 47.7


def test_two_trackers_and_their_report(boxes, tmp_path, jaxir):
    name = "<b>$x_$"
    jaxir("score", "boxes", f"{name}={tmp_path / 'good'}", f"@poor={tmp_path / 'poor'}", *boxes)
    out = tmp_path / "out"
    (difference,) = metrics(out)["differences"]
    # IoU is 19/21 for one and 1/4 for the other, on five frames of six.
    assert difference["success"] == pytest.approx(5 / 6 * (19 - 5) / 21)
    page = (out / "report.html").read_text()
    assert name not in page
    assert "&lt;b&gt;$x_$" in page
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', page))
    assert [row[0] for row in csv.reader((out / "sequences.csv").read_text().splitlines())][
        -1
    ] == "'@poor"
    assert {p.stem for p in out.glob("*.pdf")} == {"success", "precision", "normalized_precision"}


def test_toolkit_files_round_trip(boxes, tmp_path, jaxir):
    jaxir("score", "boxes", f"my_good={tmp_path / 'good'}", tmp_path / "poor", *boxes, "--matlab")
    before = metrics(tmp_path / "out")["methods"]
    saved = loadmat(tmp_path / "out/matlab/car_2_poor.mat")["results"][0, 0][0, 0]
    assert (saved["type"][0], saved["len"][0, 0], saved["res"][0].tolist()) == (
        "rect",
        6,
        [23, 11, 20, 20],
    )
    jaxir("score", "boxes", tmp_path / "out/matlab", *boxes)
    assert metrics(tmp_path / "out")["methods"] == before


def test_corner_columns_score_as_the_same_boxes(tmp_path, jaxir):
    write_file(tmp_path / "truth/a.txt", "x_min,y_min,x_max,y_max\n101,51,111,59\n103,51,113,59\n")
    write_file(tmp_path / "mine/a.txt", "101,51,10,8\n103,51,10,8\n")
    jaxir("score", "boxes", tmp_path / "mine", "--truth", tmp_path / "truth", "--out", tmp_path)
    assert metrics(tmp_path)["success"] == pytest.approx(20 / 21)


def test_incomplete_box_results_are_named(boxes, tmp_path, refused):
    write_boxes(tmp_path / "good/car.txt", TRUTH[:4])
    assert "car.txt has 4 rows for 6 frames" in refused("score", "boxes", tmp_path / "good", *boxes)
    (tmp_path / "poor/car.txt").rename(tmp_path / "poor/bus.txt")
    assert re.search(
        "1 of 2: car.*no truth: bus.txt", refused("score", "boxes", tmp_path / "poor", *boxes)
    )
    assert not (tmp_path / "out").exists()


def test_faint_probabilities_are_not_taken_for_masks(tmp_path, jaxir, refused):
    for path in (write_pairs(tmp_path, 3) / "masks").iterdir():
        write_png(
            tmp_path / "faint" / path.name, read_mask(path).targets * np.uint8(100) + np.uint8(5)
        )
        write_png(tmp_path / "ones" / path.name, read_mask(path).targets * np.uint8(1))
    words = [
        "score",
        "masks",
        tmp_path / "faint",
        tmp_path / "ones",
        "--truth",
        tmp_path / "masks",
        "--out",
        tmp_path / "o",
    ]
    jaxir(*words)
    found = metrics(tmp_path / "o")
    assert [method["f1"] for method in found["methods"].values()] == [0, 1]
    assert sum(size["targets"] for size in found["by_size"]["ones"].values()) == 3
    assert (tmp_path / "o/report.html").read_text().count("probability 0.41</figcaption>") == 3
    (tmp_path / "ones/001.png").unlink()
    assert "lacks results for 1 of 3: 001" in refused(*words)


@pytest.mark.parametrize("beside", ["images", "masks"])
def test_box_labels_are_the_truth_beside_images_and_not_beside_masks(tmp_path, jaxir, beside):
    write_pairs(tmp_path / "set", 2)
    truth = (tmp_path / "set" / beside).rename(tmp_path / "truth")
    for name in ("000", "001"):
        write_file(truth / f"{name}.txt", "0 0.5 0.5 1 0.5\n")
        write_png(
            tmp_path / f"mine/{name}.png", np.pad(np.ones((20, 48), bool), [(10, 10), (0, 0)])
        )
    jaxir("score", "masks", tmp_path / "mine", "--truth", truth, "--out", tmp_path / "out")
    assert (metrics(tmp_path / "out")["iou"] == 1) == (beside == "images")


def test_a_missing_result_is_not_mistaken_for_a_split(tmp_path, refused):
    write_pairs(tmp_path, 3)
    for pair in open_split(str(tmp_path), "train"):
        write_png(tmp_path / "mine" / f"{pair.name}.png", pair.load().mask)
    assert "1 of 3" in refused(
        "score", "masks", tmp_path / "mine", "--truth", tmp_path, "--out", tmp_path / "o"
    )


def test_scoring_does_not_import_jax(boxes, tmp_path):
    program = "import sys, jaxir.cli; sys.exit(jaxir.cli.main() or 'jax' in sys.modules)"
    subprocess.run(
        [sys.executable, "-c", program, "score", "boxes", tmp_path / "good", *boxes], check=True
    )
