"""What the released weights find in fixed scenes.

outputs.json is this file's output under commit accc8dd: `python tests/released/outputs.py`.
"""

import json
from pathlib import Path

import numpy as np

import jaxir

OUTPUTS = Path(__file__).with_name("outputs.json")
# The shipped `courtnet-sirst` has been retrained, so a copy of the released file is kept here.
DETECTORS = {
    "courtnet-sirst": Path(__file__).with_name("courtnet-sirst.safetensors"),
    "courtnet-halmstad": "courtnet-halmstad",
}
TRACKERS = ["ucdt", "ucdt-paper", "raw-dcf"]


def sky(seed, spots, shape=(118, 150)):
    """Spots are x, y, spread and height. RandomState's values never change between versions."""
    y, x = np.indices(shape) + 0.5
    scene = 70 + 0.2 * y + 8 * np.sin(x / 17 + y / 29) + np.random.RandomState(seed).randn(*shape)
    for across, down, spread, height in spots:
        scene += height * np.exp(-((x - across) ** 2 + 1.5 * (y - down) ** 2) / (2 * spread**2))
    return scene.round().astype(np.uint8)


def images():
    spots = [(30.2, 40.7, 1.2, 60), (100.5, 20.3, 2.5, 90), (64, 96, 0.9, 25), (146, 70, 1.5, 70)]
    deep = sky(1, spots[:2], (301, 333)).astype(np.uint16) * 3 + 7000
    deep[9, 9] = 16383
    return [sky(0, spots), deep, np.dstack([sky(2, spots[1:]) / 40 + 280] * 3)]


def clip():
    """Two targets cross, and the first is hidden for a while."""
    paths = [[(20 + 2.5 * t, 30 + t, 3, 90 * (t not in range(8, 12))) for t in range(40)]]
    paths.append([(130 - 2 * t, 40 + 0.6 * t, 2.2, 80) for t in range(40)])
    return [sky(t, spots) for t, spots in enumerate(zip(*paths, strict=True))]


def output_of(name):
    if name in DETECTORS:
        found = map(jaxir.Detector.load(DETECTORS[name]), images())
        return [np.c_[each.boxes, each.centers, each.scores].round(4).tolist() for each in found]
    if name in TRACKERS:
        results = jaxir.Tracker.load(name).track(
            clip()[: 24 if name == "ucdt" else 8], (14, 25, 12, 10)
        )
        return [np.r_[r.box, r.score, r.lost].round(3).tolist() for r in results]
    tracks = list(jaxir.MultiTracker.load().track(clip()))[::3]
    return [np.c_[t.ids, t.boxes, t.scores].round(3).tolist() for t in tracks]


if __name__ == "__main__":
    names = [*DETECTORS, *TRACKERS, "MultiTracker"]
    lines = (f'"{name}": {json.dumps(output_of(name))}' for name in names)
    OUTPUTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
