"""Trackers' saved results: plain text, the MATLAB toolkits' files, and their saved curves."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxir.errors import JaxirError, listing
from jaxir.io.box_files import from_file_coordinates, read_boxes, to_file_coordinates
from jaxir.io.files import by_name, check_exists, list_files, read_text
from jaxir.io.matlab import encode_mat, read_mat

_CURVE_FILES = {"success": "overlap", "precision": "error", "normalized_precision": "norm_error"}


class Result(NamedTuple):
    boxes: np.ndarray
    frames_per_second: float | None


def speed_file(sequence: str) -> str:
    """Seconds for each frame, where the Python toolkits keep them."""
    return f"times/{sequence}_time.txt"


def find_results(source: Path, sequences: Collection[str]) -> dict[str, dict[str, Path]]:
    """Result files by tracker, then by sequence. Text files' tracker is the empty string."""
    check_exists(source)
    files = list_files(source, {".txt", ".mat", ".json"}) if source.is_dir() else [source]
    files = [path for path in files if path.suffix.lower() != ".json" or path.stem in sequences]
    longest_first = sorted(sequences, key=len, reverse=True)

    def split(path: Path) -> tuple[str, str]:
        if path.suffix.lower() != ".mat":
            return "", path.stem
        # Both halves of <sequence>_<tracker>.mat may hold underscores.
        guess = path.stem.rpartition("_")[0] or path.stem
        name = next((n for n in longest_first if path.stem.startswith(f"{n}_")), guess)
        return path.stem[len(name) + 1 :], name

    grouped: dict[str, list[Path]] = {}
    for path in files:
        if path.stem in sequences or not path.stem.endswith("_time"):
            grouped.setdefault(split(path)[0], []).append(path)
    if not grouped:
        raise JaxirError(f"{source} holds no <sequence>.txt or <sequence>_<tracker>.mat files")
    return {tracker: by_name(paths, lambda p: split(p)[1]) for tracker, paths in grouped.items()}


def read_result(path: Path) -> Result:
    if path.suffix.lower() == ".mat":
        return _read_toolkit_result(path)
    timings = (path.parent / speed_file(path.stem), path.with_name(f"{path.stem}_time.txt"))
    timing = next(filter(Path.is_file, timings), None)
    return Result(read_boxes(path), _read_speed(timing) if timing else None)


def _read_speed(path: Path) -> float | None:
    try:
        seconds = np.array(read_text(path).replace(",", " ").split(), float)
    except ValueError as error:
        raise JaxirError(f"{path} must hold the seconds of one frame on each line") from error
    # The first two frames include starting up and compiling.
    seconds = seconds[2:][seconds[2:] > 0]
    return float(1 / seconds.mean()) if seconds.size else None


def _read_toolkit_result(path: Path) -> Result:
    try:
        runs = read_mat(path)["results"]
        run = runs if isinstance(runs, dict) else runs[0]
        rows, kind = np.atleast_2d(np.asarray(run["res"], float)), run.get("type", "rect")
        speed = float(np.ravel(run.get("fps", 0))[:1].sum())
    except JaxirError:
        raise
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise JaxirError(f"{path} must hold results{{1}}.res, one box for each frame") from error
    if kind != "rect" or rows.shape[1] != 4:
        raise JaxirError(
            f"{path} holds '{kind}' results of {rows.shape[1]} values; jaxir reads 'rect'"
        )
    return Result(from_file_coordinates(rows, path), speed if 0 < speed < np.inf else None)


def encode_toolkit_result(result: Result) -> bytes:
    run = {
        "res": to_file_coordinates(result.boxes),
        "type": "rect",
        "len": float(len(result.boxes)),
    }
    run |= {"annoBegin": 1.0, "startFrame": 1.0}
    if result.frames_per_second:
        run["fps"] = result.frames_per_second
    return encode_mat({"results": np.array([run], object)})


def read_toolkit_curves(folder: Path, sequences: list[str]) -> dict[str, dict[str, np.ndarray]]:
    """By tracker, then by score: (sequences, thresholds), in the order of `sequences`."""
    if not (listed := folder / "sequences.txt").is_file():
        raise JaxirError(f"{listed} is missing; list the curves' sequences in it, in their order")
    order = read_text(listed).split()
    if differing := sorted(set(order) ^ set(sequences)):
        raise JaxirError(f"{listed} and the truth do not both have: {listing(differing)}")
    rows = [order.index(name) for name in sequences]
    curves: dict[str, dict[str, np.ndarray]] = {}
    for score, word in _CURVE_FILES.items():
        for path in sorted(folder.glob(f"aveSuccessRatePlot_*alg_{word}_OPE.mat")):
            contents = read_mat(path)
            try:
                names = np.atleast_1d(contents["nameTrkAll"])
                shape = (len(names), len(order), 21 if score == "success" else 51)
                values = contents["aveSuccessRatePlot"].reshape(shape)
            except (KeyError, ValueError) as error:
                raise JaxirError(
                    f"{path} does not hold curves for {len(order)} sequences"
                ) from error
            for name, tracker in zip(names, values, strict=True):
                curves.setdefault(str(name), {})[score] = tracker[rows]
    if not curves:
        raise JaxirError(f"{folder} holds no aveSuccessRatePlot_*_OPE.mat files")
    return curves
