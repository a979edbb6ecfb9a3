"""One jitted, donated training step, for any objective."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Int

from jaxir.numerics.objective import Objective, Outcome, Tree, Variables


class TrainState(NamedTuple):
    step: Int[Array, ""]
    variables: Variables
    optimizer_state: optax.OptState


Step = Callable[[TrainState, Tree], tuple[TrainState, dict[str, Array]]]


def initial_state(variables: Variables, optimizer: optax.GradientTransformation) -> TrainState:
    optimizer_state = jax.jit(optimizer.init)(variables["params"])
    return TrainState(jnp.zeros((), jnp.int32), variables, optimizer_state)


def make_step(objective: Objective, optimizer: optax.GradientTransformation, seed: int) -> Step:
    """The step takes arrays shaped (parts, examples, ...) and averages the parts' gradients."""

    def differentiate(variables: Variables, part: Tree, key: Array) -> tuple[Tree, Outcome]:
        def loss(params: Tree) -> tuple[Array, Outcome]:
            outcome = objective(variables | {"params": params}, part, key)
            return outcome.loss, outcome._replace(metrics={"loss": outcome.loss} | outcome.metrics)

        return jax.grad(loss, has_aux=True)(variables["params"])

    def accumulate(variables: Variables, batch: Tree, keys: Array) -> tuple[Tree, Variables, Tree]:
        if len(keys) == 1:  # no second copy of the gradients
            first = jax.tree.map(lambda x: x[0], batch)
            gradients, outcome = differentiate(variables, first, keys[0])
            return gradients, outcome.updated, outcome.metrics

        def add(carry: Tree, inputs: Tree) -> tuple[Tree, Tree]:
            total, updated = carry
            gradients, outcome = differentiate(variables | updated, *inputs)
            total = optax.tree.add_scale(total, 1 / len(keys), gradients)
            return (total, updated | outcome.updated), outcome.metrics

        others = {name: tree for name, tree in variables.items() if name != "params"}
        start = (optax.tree.zeros_like(variables["params"]), others)
        (gradients, updated), metrics = jax.lax.scan(add, start, (batch, keys))
        return gradients, updated, jax.tree.map(jnp.mean, metrics)

    @partial(jax.jit, donate_argnums=0)
    def step(state: TrainState, batch: Tree) -> tuple[TrainState, dict[str, Array]]:
        key = jax.random.fold_in(jax.random.key(seed), state.step)
        keys = jax.random.split(key, len(jax.tree.leaves(batch)[0]))
        gradients, updated, metrics = accumulate(state.variables, batch, keys)
        params = state.variables["params"]
        updates, optimizer_state = optimizer.update(gradients, state.optimizer_state, params)
        variables = state.variables | updated | {"params": optax.apply_updates(params, updates)}
        return TrainState(state.step + 1, variables, optimizer_state), metrics

    return step
