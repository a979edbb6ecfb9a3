"""Seeded MOTChallenge files, and TrackEval's scores for them.

To make trackeval_scores.json again, in an environment with `pip install trackeval==1.3.0`:

    python tests/metrics/random_tracks.py
"""

import json
import random
import tempfile
from pathlib import Path

import numpy as np

SCORES = Path(__file__).with_name("trackeval_scores.json")
CASES, FRAMES = 24, 40


def threshold_of(seed):
    return 0.3 if seed % 3 == 2 else 0.5


def sequence_names(seed):
    return [f"{'MOT20' if seed % 4 == 3 else 'MOT17'}-{number}" for number in range(3)]


def write_case(seed, root):
    """A crowd in a small scene, with every class, gaps, swaps, twins and whole-pixel ties."""
    draw = random.Random(seed).random  # the one method whose values Python promises to keep

    def below(limit):
        return int(draw() * limit)

    for name in sequence_names(seed):
        truth, found, digits = [], [], 2 * (seed % 2)
        blind = {below(FRAMES) + 1 for _ in range(5)}
        for target in range(1, 2 + below(9)):
            kind = 1 if target == 1 or draw() < 0.6 else 2 + below(12)
            counts = int(target == 1 or draw() < (0.9 if kind == 1 else 0.2))
            box = [20 + 25 * draw(), 20 + 25 * draw(), 8 + 10 * draw(), 8 + 10 * draw()]
            identity = target
            for frame in range(1 + below(10), FRAMES + 1 - below(10)):
                box = [box[0] + 3 * draw() - 1.5, box[1] + 3 * draw() - 1.5, *box[2:]]
                if draw() < 0.93:
                    truth.append([frame, target, *(round(v, digits) for v in box), counts, kind, 1])
                if draw() < 0.06:
                    identity = 1 + below(14)
                for twin in range((draw() < 0.85) + (draw() < 0.15)) if frame not in blind else ():
                    seen = [round(value + 4 * draw() - 2, digits) for value in box]
                    found.append([frame, identity + 20 * twin, *seen, 1, -1, -1, -1])
        found = [] if draw() < 0.05 else {tuple(row[:2]): row for row in found}.values()
        for path, rows in ((f"truth/{name}/gt/gt.txt", truth), (f"mine/{name}.txt", found)):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def trackeval_scores(seed, root):
    import trackeval

    names, quiet = sequence_names(seed), {"PRINT_CONFIG": False}
    places = {"GT_FOLDER": root / "truth", "TRACKERS_FOLDER": root, "TRACKER_SUB_FOLDER": ""}
    data = trackeval.datasets.MotChallenge2DBox(
        {key: str(place) for key, place in places.items()}
        | {"TRACKERS_TO_EVAL": ["mine"], "SKIP_SPLIT_FOL": True, "BENCHMARK": names[0][:5]}
        | {"SEQ_INFO": dict.fromkeys(names, FRAMES)}
        | quiet
    )
    settings, scores = quiet | {"THRESHOLD": threshold_of(seed)}, {}
    for kind in ("CLEAR", "Identity", "HOTA"):
        metric = getattr(trackeval.metrics, kind)(dict(settings))
        raw = {name: data.get_raw_seq_data("mine", name) for name in names}
        each = {name: data.get_preprocessed_seq_data(raw[name], "pedestrian") for name in names}
        scores |= metric.combine_sequences({n: metric.eval_sequence(s) for n, s in each.items()})
    fields = {"idf1": "IDF1", "mota": "MOTA", "hota": "HOTA", "switches": "IDSW"}
    return {name: round(float(np.mean(scores[field])), 10) for name, field in fields.items()}


if __name__ == "__main__":
    lines = []
    for seed in range(CASES):
        with tempfile.TemporaryDirectory() as folder:
            write_case(seed, Path(folder))
            lines.append(json.dumps(trackeval_scores(seed, Path(folder))))
    SCORES.write_text("[\n" + ",\n".join(lines) + "\n]\n")
