"""Mixed precision: matrix products take bfloat16 in, and everything else stays float32."""

from typing import Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float
from numpy._core import _multiarray_umath  # type: ignore[attr-defined]

from jaxir.errors import JaxirError

Precision = Literal["float32", "bfloat16"]


def resolve_precision(asked: Precision | Literal["auto"]) -> Precision:
    """`auto` is bfloat16 only where hardware has it; emulated, it is slower than float32."""
    if asked not in ("auto", "float32", "bfloat16"):
        raise JaxirError(f"precision must be auto, float32 or bfloat16, not {asked!r}")
    if asked != "auto":
        return asked
    device = jax.local_devices()[0]
    if device.platform == "cpu":
        native = _multiarray_umath.__cpu_features__.get("AVX512BF16", False)
    else:
        native = float(getattr(device, "compute_capability", 8)) >= 8
    return "bfloat16" if native else "float32"


def contract(subscripts: str, a: Array, b: Array, precision: Precision) -> Float[Array, "..."]:
    """An einsum of two arrays that accumulates and answers in float32, whatever the precision."""
    if precision == "float32":
        # A GPU or TPU rounds to TF32 or bfloat16 by itself unless it is told not to.
        return jnp.einsum(subscripts, a, b, precision="highest")
    return _bfloat16_contract(subscripts, a.astype(jnp.float32), b)


def _narrow(subscripts: str, a: Array, b: Array) -> Array:
    a, b = a.astype(jnp.bfloat16), b.astype(jnp.bfloat16)
    return jnp.einsum(subscripts, a, b, preferred_element_type=jnp.float32)


def _narrow_forward(subscripts: str, a: Array, b: Array) -> tuple[Array, tuple[Array, Array]]:
    return _narrow(subscripts, a, b), (a.astype(jnp.bfloat16), b.astype(jnp.bfloat16))


def _narrow_backward(
    subscripts: str, inputs: tuple[Array, Array], dy: Array
) -> tuple[Array, Array]:
    (left, right, out), (a, b) = subscripts.replace("->", ",").split(","), inputs
    return _narrow(f"{out},{right}->{left}", dy, b), _narrow(f"{left},{out}->{right}", a, dy)


# Autodiff would multiply the float32 cotangent as it is, and so run the backward pass in float32.
_bfloat16_contract = jax.custom_vjp(_narrow, nondiff_argnums=(0,))
_bfloat16_contract.defvjp(_narrow_forward, _narrow_backward)
