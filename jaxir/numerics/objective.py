"""What a model hands to the training loop."""

from collections.abc import Callable
from typing import Any, NamedTuple

from jaxtyping import Array, Float, PRNGKeyArray

Tree = Any
Variables = dict[str, Tree]
"""Flax collections: `params`, and any others, such as `batch_stats`."""


class Outcome(NamedTuple):
    loss: Float[Array, ""]
    metrics: dict[str, Float[Array, ""]]
    updated: Variables
    """Collections that the forward pass changed."""


Objective = Callable[[Variables, Any, PRNGKeyArray], Outcome]
"""(variables, batch, key) -> the loss whose gradient trains every parameter."""
