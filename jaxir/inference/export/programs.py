"""The exported programs. They take and give only arrays, lists and dicts, which JAX alone reads."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import ShapeDtypeStruct
from jax.export import Exported
from jaxtyping import Array

from jaxir.inference.detector import Detector
from jaxir.inference.export.detector import probability
from jaxir.inference.export.filters import to_byte_levels, to_grey
from jaxir.inference.export.targets import targets_in
from jaxir.inference.tracker import Tracker
from jaxir.ucdt import tracking

PLATFORMS = ("cpu", "cuda", "tpu")


def _export(function: Callable[..., Any], *arguments: Any) -> Exported:
    # By default a TPU would round the inputs of every product to bfloat16.
    with jax.default_matmul_precision("highest"):
        return jax.export.export(jax.jit(function), platforms=PLATFORMS)(*arguments)


def export_detector(detector: Detector, image: ShapeDtypeStruct) -> dict[str, Exported]:
    return {"detector": _export(lambda x: targets_in(probability(detector, x)), image)}


def export_tracker(tracker: Tracker, frame: ShapeDtypeStruct) -> dict[str, Exported]:
    config, params, box = tracker.config, tracker.params, ShapeDtypeStruct((4,), jnp.float32)

    def prepared(frame: Array) -> Array:
        return to_grey(frame) if config.pursuit else to_byte_levels(frame, frame)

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
