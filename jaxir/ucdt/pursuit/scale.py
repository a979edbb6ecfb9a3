"""Lining features up with a template, and reading a change of size from what is left."""

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxir.numerics.precision import contract
from jaxir.ucdt.pursuit.masked_filter import Planes, offsets

_MOST_CHANGE = 0.1


def shifted(planes: Planes, shift: Float[Array, "2"]) -> Planes:
    """With what was at `shift` in the middle."""
    at = offsets(planes.shape[-1])

    def weights(axis: int) -> Array:
        gap = abs((at + shift[axis])[:, None] - at)
        # Catmull-Rom: a linear kernel would blur the template a little more with each shift.
        near, far = (1.5 * gap - 2.5) * gap**2 + 1, ((2.5 - 0.5 * gap) * gap - 4) * gap + 2
        return jnp.where(gap < 1, near, jnp.where(gap < 2, far, 0))

    across = contract("chw,xw->chx", planes, weights(0), "float32")
    return contract("yh,chx->cyx", weights(1), across, "float32")


def log_scale_change(
    seen: Planes, template: Planes, weight: Float[Array, "cells cells"]
) -> Float[Array, ""]:
    """How much larger `seen` is: one Gauss-Newton step, which allows for shift and for gain."""
    both, at = (seen + template) / 2, offsets(len(weight))[1:-1]
    dx = (both[:, 1:-1, 2:] - both[:, 1:-1, :-2]) / 2
    dy = (both[:, 2:, 1:-1] - both[:, :-2, 1:-1]) / 2
    inner = jnp.s_[..., 1:-1, 1:-1]
    rows = jnp.stack([(template - seen)[inner], dx * at + dy * at[:, None], dx, dy, both[inner]])
    rows = (rows * jnp.sqrt(weight[inner])).reshape(len(rows), -1)
    gram = contract("in,jn->ij", rows, rows, "float32")
    for allowed in (4, 3, 2):
        gram -= jnp.outer(gram[:, allowed], gram[allowed]) / (gram[allowed, allowed] + 1e-9)
    return (gram[0, 1] / (gram[1, 1] + 1e-9)).clip(-_MOST_CHANGE, _MOST_CHANGE)
