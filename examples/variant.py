"""Two variants of the papers, each beside its baseline. Nothing in jaxir is edited.

    python examples/variant.py [FOLDER]

Stop it at any time: run again, it resumes where it was and skips what is finished.
"""

import sys
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp

import jaxir
from jaxir.data.synthetic import synthetic_scene


class ChannelGate(nn.Module):
    """In place of the fine attention: each channel is scaled by a summary of all the patches."""

    @nn.compact
    def __call__(self, patches: jax.Array) -> jax.Array:
        summary = jnp.concatenate([patches.mean(axis=1), patches.max(axis=1)], axis=-1)
        return patches * nn.sigmoid(nn.Dense(patches.shape[-1])(summary))[:, None]


def decorrelation(features: jax.Array) -> jax.Array:
    """Added to UCDT's loss: channels should not repeat each other."""
    samples = features.reshape(-1, features.shape[-1])
    samples = (samples - samples.mean(axis=0)) / (samples.std(axis=0) + 1e-6)
    correlation = samples.T @ samples / len(samples)
    return jnp.mean((correlation - jnp.eye(len(correlation))) ** 2)


GATED = {"model.prosecution.fine_module": ChannelGate}
DECORRELATED = {"loss.terms.decorrelation": decorrelation}


def compare(folder: Path, seeds: range, detector: list[str], tracker: list[str]) -> None:
    """`detector` and `tracker` are overrides that both sides of a comparison share."""
    for config, variants, shared in (
        ("courtnet_synthetic", {"baseline": {}, "gated": GATED}, detector),
        ("ucdt_synthetic", {"baseline": {}, "decorrelated": DECORRELATED}, tracker),
    ):
        overrides = [*shared, f"workdir={folder / config}"]
        print(jaxir.sweep(config, variants, overrides, seeds=seeds, out=folder / config))

    # Weights name their own modules, so they load wherever this file has been imported.
    gated = jaxir.Detector.load(folder / "courtnet_synthetic/gated/seed_0")
    print("the gated detector finds", gated(synthetic_scene(7, targets=2).image).centers.round())
    decorrelated = jaxir.Tracker.load(folder / "ucdt_synthetic/decorrelated/seed_0")
    still = [synthetic_scene(7).image] * 3
    print("the tracker stays at", list(decorrelated.track(still, (20, 20, 30, 30)))[-1].box)


if __name__ == "__main__":
    compare(Path(sys.argv[1] if sys.argv[1:] else "runs/variant"), range(3), [], [])
