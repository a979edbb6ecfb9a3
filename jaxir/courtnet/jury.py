"""The jury, and its verdict."""

from functools import partial

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
from einops import reduce
from jaxtyping import Array, Float

from jaxir.courtnet.config import JuryConfig
from jaxir.courtnet.layers import Linear, neighbourhoods


class Jury(nn.Module):
    """Logits on whether a mask is the image's truth; see `log_odds`."""

    config: JuryConfig

    @nn.compact
    def __call__(
        self,
        images: Float[Array, "batch size size"],
        masks: Float[Array, "batch size size"],
        training: bool = False,
    ) -> Float[Array, "batch classes"]:
        chex.assert_equal_shape([images, masks])
        norm = partial(nn.BatchNorm, use_running_average=not training, momentum=0.9, epsilon=1e-5)
        pool = partial(
            reduce, pattern="b (r y) (c x) -> b r c", reduction="max", r=self.config.size,
            c=self.config.size,
        )  # fmt: skip
        x = jnp.stack([pool(images), 2 * pool(masks) - 1], axis=-1)
        for index, channels in enumerate(self.config.channels):
            x = neighbourhoods(jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0))), 3)
            x = Linear(channels, name=f"conv_{index}")(x)
            x = nn.leaky_relu(norm(name=f"conv_norm_{index}")(x), 0.2)
        x = x.reshape(len(x), -1)
        for index, features in enumerate(self.config.hidden):
            x = Linear(features, name=f"dense_{index}")(x)
            x = jnp.tanh(norm(name=f"dense_norm_{index}")(x))
        if self.config.output == "confidence":
            return Linear(1, name="output")(x)
        return norm(name="output_norm")(Linear(3, name="output")(x))


def log_odds(logits: Float[Array, "*batch classes"]) -> Float[Array, "*batch"]:
    """The jury's confidence C is the sigmoid of this. Among several classes, truth is the first."""
    if logits.shape[-1] == 1:
        return logits[..., 0]
    return logits[..., 0] - jax.nn.logsumexp(logits[..., 1:], axis=-1)
