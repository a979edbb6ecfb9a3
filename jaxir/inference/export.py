"""The exported programs. They take and give only arrays, lists and dicts, which JAX alone reads."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import ShapeDtypeStruct
from jax.export import Exported
from jaxtyping import Array

from jaxir.imaging.pixels import byte_levels, rescale, to_grey
from jaxir.inference.detector import Detector
from jaxir.inference.tracker import Tracker
from jaxir.ucdt import tracking

PLATFORMS = ("cpu", "cuda", "tpu")
_EXPORTED_PROPOSALS = 8192


def _export(function: Callable[..., Any], *arguments: Any) -> Exported:
    # For users' own modules, whose products a TPU would round to bfloat16.
    with jax.default_matmul_precision("highest"):
        return jax.export.export(jax.jit(function), platforms=PLATFORMS)(*arguments)


def export_detector(detector: Detector, image: ShapeDtypeStruct) -> dict[str, Exported]:
    def detect(image: Array) -> dict[str, Array]:
        return detector.pure(detector.variables, image, max_proposals=_EXPORTED_PROPOSALS)._asdict()

    return {"detector": _export(detect, image)}


def export_tracker(tracker: Tracker, frame: ShapeDtypeStruct) -> dict[str, Exported]:
    config, params, box = tracker.config, tracker.params, ShapeDtypeStruct((4,), jnp.float32)

    def prepared(frame: Array) -> Array:
        return to_grey(frame) if tracker.preset.grey else rescale(frame, byte_levels(frame))

    def init(frame: Array, box: Array) -> Any:
        return tracking.init(config, params, prepared(frame), box)

    leaves, layout = jax.tree.flatten(jax.eval_shape(init, frame, box))

    def update(state: list[Array], frame: Array) -> tuple[list[Array], dict[str, Array]]:
        new, estimate = tracking.update(
            config, params, jax.tree.unflatten(layout, state), prepared(frame)
        )
        return jax.tree.leaves(new), estimate._asdict()

    return {
        "tracker_init": _export(lambda *given: jax.tree.leaves(init(*given)), frame, box),
        "tracker_update": _export(update, leaves, frame),
    }
