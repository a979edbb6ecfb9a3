"""Other people's tensors, in PyTorch layout, as CourtNet variables."""

from collections.abc import Mapping

import numpy as np

from jaxir.courtnet.config import CourtNetConfig, JuryConfig, NetworkConfig
from jaxir.numerics.objective import Tree, Variables

Tensors = Mapping[str, np.ndarray]

RELEASE = CourtNetConfig(jury=JuryConfig(output="three_way"), squash="clamp")
"""The paper preset, computing as the authors' release does."""


def _linear(tensors: Tensors, name: str) -> Tree:
    weight = tensors[f"{name}.weight"]
    return {"kernel": weight.reshape(len(weight), -1).T, "bias": tensors[f"{name}.bias"]}


def _norm(tensors: Tensors, name: str) -> Tree:
    return {"scale": tensors[f"{name}.weight"], "bias": tensors[f"{name}.bias"]}


def _mlp(tensors: Tensors, name: str) -> Tree:
    return {"expand": _linear(tensors, f"{name}.fc1"), "reduce": _linear(tensors, f"{name}.fc2")}


def _attention(tensors: Tensors, prefix: str) -> Tree:
    return {"qkv": _linear(tensors, f"{prefix}qkv"), "out": _linear(tensors, f"{prefix}proj")}


def _encoder(tensors: Tensors, config: NetworkConfig) -> Tree:
    encoder = {
        "class_token": tensors["cls_token"],
        "positions": tensors["pos_embed"],
        "embed": _linear(tensors, "patch_embed.proj"),
        "norm": _norm(tensors, "norm"),
    }
    for index in range(config.depth):
        at = f"blocks.{index}"
        block = encoder[f"block_{index}"] = {
            "coarse_norm": _norm(tensors, f"{at}.norm1"),
            "coarse": _attention(tensors, f"{at}.attn."),
            "mlp_norm": _norm(tensors, f"{at}.norm2"),
            "mlp": _mlp(tensors, f"{at}.mlp"),
        }
        if config.fine_attention:
            block["fine_norm"] = _norm(tensors, f"{at}.norm3")
            block["fine"] = {"transposed": _attention(tensors, f"{at}.channelattn.channel_")}
            block["fine_mlp_norm"] = _norm(tensors, f"{at}.norm4")
            block["fine_mlp"] = _mlp(tensors, f"{at}.channelmlp")
    return encoder


def _jury(tensors: Tensors) -> tuple[Tree, Tree]:
    params, stats = {}, {}
    for index in range(4):
        name = f"d_conv{index + 1}"
        channels_last = {**tensors, f"{name}.weight": np.moveaxis(tensors[f"{name}.weight"], 1, -1)}
        params[f"conv_{index}"] = _linear(channels_last, name)
    for number, ours in enumerate(["dense_0", "dense_1", "output"], start=1):
        params[ours] = _linear(tensors, f"fc{number}")
    norms = [*(f"conv_norm_{i}" for i in range(4)), "dense_norm_0", "dense_norm_1", "output_norm"]
    for number, ours in enumerate(norms, start=1):
        name = f"d_bn{number}"
        params[ours] = _norm(tensors, name)
        stats[ours] = {part: tensors[f"{name}.running_{part}"] for part in ("mean", "var")}
    return params, stats


def release_role(tensors: Tensors) -> str | None:
    """Which of the release's three checkpoints this is, judged by its contents."""
    if "d_conv1.weight" in tensors:
        return "jury"
    if "blocks.0.channelattn.channel_qkv.weight" in tensors:
        return "prosecution"
    return "defendant" if "decoder_pred.weight" in tensors else None


def from_release(checkpoints: Mapping[str, Tensors], config: CourtNetConfig = RELEASE) -> Variables:
    """The authors' three checkpoints, keyed by role."""
    params = {
        name: {
            "encoder": _encoder(checkpoints[name], network),
            "head": _linear(checkpoints[name], "decoder_pred"),
        }
        for name, network in config.networks.items()
    }
    params["jury"], stats = _jury(checkpoints["jury"])
    return {"params": params, "batch_stats": {"jury": stats}}


def from_vit_mae(tensors: Tensors, config: NetworkConfig) -> Tree:
    """The defendant's encoder, from a Hugging Face `ViTMAEForPreTraining`."""
    renamed = {
        "cls_token": tensors["vit.embeddings.cls_token"],
        "pos_embed": tensors["vit.embeddings.position_embeddings"],
    }
    layers = {
        "patch_embed.proj": ["embeddings.patch_embeddings.projection"],
        "norm": ["layernorm"],
    }
    block = {
        "norm1": ["layernorm_before"],
        "attn.qkv": [f"attention.attention.{part}" for part in ("query", "key", "value")],
        "attn.proj": ["attention.output.dense"],
        "norm2": ["layernorm_after"],
        "mlp.fc1": ["intermediate.dense"],
        "mlp.fc2": ["output.dense"],
    }
    for index in range(config.depth):
        for ours, theirs in block.items():
            layers[f"blocks.{index}.{ours}"] = [f"encoder.layer.{index}.{name}" for name in theirs]
    for ours, theirs in layers.items():
        for part in ("weight", "bias"):
            renamed[f"{ours}.{part}"] = np.concatenate([tensors[f"vit.{n}.{part}"] for n in theirs])
    return _encoder(renamed, config)
