import csv
import json
import os
from fractions import Fraction
from pathlib import Path

import av
import cv2
import jax
import numpy as np

from jaxir.courtnet.config import CourtNetConfig
from jaxir.data.synthetic import synthetic_scene
from jaxir.experiments.config import load_experiment
from jaxir.io.images import write_png
from jaxir.training.log import read_log

TINY_COURT = [
    "--config", "courtnet_synthetic", "model.view.size=16", "train.batch_size=16",
    "train.steps=400", "train.checkpoint_every=100", "train.validate_every=200",
    "model.jury.channels=[4,1]", "model.jury.hidden=[8]", "optimizer.name=adam",
]  # fmt: skip
TINY_UCDT = [
    "--config", "ucdt_synthetic", "model.features.hidden=4", "model.features.channels=4",
    "train.steps=6", "train.batch_size=4", "data.clips.count=8", "train.validate_every=3",
    "train.log_every=1", "data.val_frames=10",
]  # fmt: skip
TINY_TRIAL = [
    "--config", "courtnet_trial", "data.root=synthetic", "model.view.size=16",
    "model.prosecution={width: 8, depth: 1}", "model.defendant={width: 8, depth: 1}",
    "model.trial={region: 20, jury_channels: [4, 4, 4], jury_features: 8}", "optimizer.name=adam",
    "train.steps=6", "train.batch_size=8", "train.log_every=1", "train.checkpoint_every=2",
    "data.split=trainval", "data.rounds={steps: 3, scenes: 6}", "loss.jury_multiple=2",
]  # fmt: skip
TWO_SCALES = ["model.defendant.convolution_width=8", "model.trial.large_targets=true"]
TINY_PURSUIT = [
    "--config", "ucdt", "data.source=synthetic", "data.target=synthetic", "data.clips.count=8",
    "model.window.size=16", "model.features={hidden: 2, channels: 2}", "train.steps=6",
    "train.batch_size=4", "train.log_every=1",
]  # fmt: skip
# Between windows cut by OpenCV and by JAX. OpenCV 4 rounds its sampling places to 1/32 px.
BOX_TOLERANCE = 0.2 if cv2.__version__.startswith("4.") else 0.1


def experiment(words, *changes):
    return load_experiment(words[1], words[2:], changes)


def losses(workdir):
    return [entry["loss"] for entry in read_log(workdir / "log.jsonl")]


def read_csv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def stop_at(last):
    """A listener that ends a run as a crash would, without a save."""

    def listen(step, entry):
        if step == last:
            raise KeyboardInterrupt

    return listen


def small_court(**changes):
    network = {"width": 8, "depth": 1, "heads": 2, "growth": 4, "fine_heads": 2}
    return CourtNetConfig.model_validate(
        {
            "view": {"size": 8, "channels": 1},
            "patch": 2,
            "prosecution": network,
            "defendant": network,
            "jury": {"size": 4, "channels": [2, 1], "hidden": [4]},
        }
        | changes
    )


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def random_variables(initialize, *arguments):
    """Random everywhere, biases included, and without compiling an initialiser."""
    leaves, tree = jax.tree.flatten_with_path(
        jax.eval_shape(initialize, jax.random.key(0), *arguments)
    )
    return tree.unflatten(
        0.3 * normal(*leaf.shape, seed=seed) + 2 * (path[-1].key == "var")
        for seed, (path, leaf) in enumerate(leaves)
    )


def size_of(tree):
    return sum(leaf.size for leaf in jax.tree.leaves(tree))


def write_pairs(root, count, shape=(40, 48)):
    for seed in range(count):
        image, mask = synthetic_scene(seed, shape, targets=1)
        write_png(root / "images" / f"{seed:03d}.png", image)
        write_png(root / "masks" / f"{seed:03d}.png", mask)
    return root


def write_lossless_video(path, frames, rate=25):
    layout = "gray16le" if frames[0].dtype == np.uint16 else "gray"
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", rate)
        stream.height, stream.width = frames[0].shape
        stream.pix_fmt = layout
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, layout)))
        container.mux(stream.encode())
    return path


def frames_of(recording):
    return [frame.load() for frame in recording.frames()]


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def encode_video(target, frames, codec="libx264", ticks=None, time_base=None, **container_options):
    """At 25 frames/s, or at these ticks of the clock. H.264 has B-frames, and a key every ten."""
    with av.open(
        str(target) if isinstance(target, Path) else target, "w", **container_options
    ) as file:
        options = {"x264-params": "bframes=3:b-adapt=0:keyint=10:scenecut=0"}
        stream = file.add_stream(codec, 25, options if codec == "libx264" else {"qmax": "2"})
        stream.height, stream.width = frames[0].shape
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if time_base:
            stream.time_base = time_base
        for tick, pixels in zip(ticks or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, "gray")
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return target


def on_cpu(**more):
    """An environment for a process that simulates devices or hosts, which only a CPU can."""
    return os.environ | {"JAX_PLATFORMS": "cpu"} | more
