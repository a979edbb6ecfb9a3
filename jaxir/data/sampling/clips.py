"""Training clips: three frames of one window, cut from unlabelled video.

They are cut once, in one pass over each recording, into a file that the steps read from. So no
step waits on a decoder, and memory depends on neither the corpus nor the number of clips.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from jaxir.data.sampling.pipeline import Sampler
from jaxir.data.synthetic import SYNTHETIC
from jaxir.data.synthetic.video import moving_scene
from jaxir.errors import JaxirError
from jaxir.imaging.filters import resize
from jaxir.imaging.pixels import byte_levels, rescale, sample, to_grey
from jaxir.imaging.windows import cut_windows
from jaxir.io.frames import Recording, find_recordings
from jaxir.settings import Settings


class ClipConfig(Settings):
    count: PositiveInt = 2048
    """Clips in one epoch, for each domain."""
    gap: PositiveInt = 2
    """The paper's k: a clip is frames t, t + k and t + 2k."""
    side: tuple[PositiveFloat, PositiveFloat] = (0.2, 0.8)
    """The range of a window's side, as shares of the frame's shorter side."""
    hardness: NonNegativeFloat = 1.0
    """For a pursuit: how much each frame is turned, stretched, blurred, shaded and made noisy."""


def open_corpus(root: str, color: bool, gap: int) -> dict[Recording, int]:
    """The recordings that are long enough for a clip, with their lengths."""
    if root == SYNTHETIC:
        recordings = [moving_scene(seed, color=color).recording() for seed in range(8)]
    else:
        recordings = find_recordings(Path(root))
    return long_enough(recordings, gap, root)


def long_enough(recordings: Sequence[Recording], gap: int, root: str) -> dict[Recording, int]:
    lengths = {recording: recording.count() for recording in recordings}
    if not (corpus := {r: length for r, length in lengths.items() if length > 2 * gap}):
        raise JaxirError(f"{root} holds no video or folder of at least {2 * gap + 1} frames")
    return corpus


def cut_clips(
    corpus: dict[Recording, int], config: ClipConfig, size: int, random: Generator
) -> Iterator[np.ndarray]:
    """(3, size, size, RGB) clips. Every recording gives about as many, whatever its length."""
    shares = np.bincount(
        np.resize(random.permutation(len(corpus)), config.count), minlength=len(corpus)
    )
    for (recording, length), share in zip(corpus.items(), shares, strict=True):
        if share:
            starts = random.integers(length - 2 * config.gap, size=share).tolist()
            yield from _cut_recording(recording, starts, config, size, random)


def _cut_recording(
    recording: Recording, starts: Sequence[int], config: ClipConfig, size: int, random: Generator
) -> Iterator[np.ndarray]:
    offsets = (0, config.gap, 2 * config.gap)
    wanted = {start + offset for start in starts for offset in offsets}
    held: dict[int, np.ndarray] = {}
    for frame in recording.frames(0, max(wanted) + 1):
        if frame.number not in wanted:
            continue
        first = frame.number - offsets[-1]
        held = {n: image for n, image in held.items() if n >= first} | {frame.number: frame.load()}
        for _ in range(starts.count(first)):
            center, extent = _choose_window(held[first], held[frame.number], config, random)
            levels = byte_levels(held[first])
            windows = [
                cut_windows(held[first + o], center, extent, size, levels=levels) for o in offsets
            ]
            yield np.stack([np.broadcast_to(w, (size, size, 3)) for w in windows])


def _choose_window(
    frame: np.ndarray, later: np.ndarray, config: ClipConfig, random: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Centred on detail that changes: blank sky and still scenery teach nothing."""
    before, after = (to_grey(rescale(sample(f), byte_levels(frame))) for f in (frame, later))
    grey = resize(after, before.shape) - before
    detail = (grey - cv2.blur(grey, (9, 9))).astype(float) ** 4 + 1e-9
    row, column = np.unravel_index(
        random.choice(grey.size, p=detail.ravel() / detail.sum()), grey.shape
    )
    center = (np.array([column, row]) + 0.5) * frame.shape[1::-1] / grey.shape[::-1]
    limits = np.log(np.multiply(config.side, min(frame.shape[:2])))
    return center, np.exp(
        random.uniform(*sorted(limits)) + random.uniform(-0.3, 0.3) * np.array([1, -1])
    )


@contextmanager
def clip_store(
    clips: Iterator[np.ndarray], size: int, folder: Path
) -> Iterator[tuple[Sampler, int]]:
    """A sampler over the clips, and their number. The file is gone when the process is."""
    shape = (3, size, size, 3)
    length = 2 * int(np.prod(shape))
    with tempfile.TemporaryFile(dir=folder) as file:
        count = sum(file.write(clip.astype(np.float16).tobytes()) for clip in clips) // length

        def read(index: int, random: Generator) -> np.ndarray:
            file.seek(index * length)
            clip = np.frombuffer(file.read(length), np.float16).reshape(shape)
            return clip[:, :, ::-1] if random.random() < 0.5 else clip

        yield read, count
