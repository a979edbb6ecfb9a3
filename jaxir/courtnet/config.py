"""The shape of a CourtNet. The defaults are the paper preset."""

from typing import Literal, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from jaxir.imaging.views import ViewConfig
from jaxir.numerics.own_code import OwnModule
from jaxir.settings import Settings


class NetworkConfig(Settings):
    """A transformer from image to mask. With both switches off it is a plain ViT."""

    width: PositiveInt = 768
    depth: PositiveInt = 12
    heads: PositiveInt = 12
    mlp_ratio: PositiveInt = 4
    dense_connection: bool = False
    growth: PositiveInt = 32
    fine_attention: bool = False
    fine_heads: PositiveInt = 14
    class_token: bool = True
    head_hidden: NonNegativeInt = 0
    """Width of a hidden layer before the pixels; 0 is the paper's linear head."""
    pixel_gain: bool = False
    """The head also gives each patch a gain for its own pixels: a threshold that adapts."""
    coarse_module: OwnModule | None = None
    fine_module: OwnModule | None = None
    """In place of either attention: (batch, tokens, width) to the same shape."""
    module: OwnModule | None = None
    """In place of the whole network: (batch, side, side, planes) to (batch, size, size) logits."""

    @model_validator(mode="after")
    def _heads_divide(self) -> Self:
        if self.width % self.heads or (self.dense_connection and self.growth % self.heads):
            raise ValueError("heads must divide width, and growth with a dense connection")
        return self


class ProsecutionConfig(NetworkConfig):
    width: PositiveInt = 384
    heads: PositiveInt = 8
    dense_connection: bool = True
    fine_attention: bool = True


class JuryConfig(Settings):
    size: PositiveInt = 32
    """Side that its input is max-pooled to."""
    channels: tuple[PositiveInt, ...] = (24, 24, 24, 1)
    hidden: tuple[PositiveInt, ...] = (128, 64)
    output: Literal["confidence", "three_way"] = "confidence"
    """`three_way` is the release's softmax over truth, prosecution and defendant."""


class CourtNetConfig(Settings):
    view: ViewConfig = ViewConfig()
    patch: PositiveInt = 16
    prosecution: ProsecutionConfig | None = ProsecutionConfig()
    defendant: NetworkConfig | None = NetworkConfig()
    jury: JuryConfig | None = JuryConfig()
    squash: Literal["sigmoid", "clamp"] = "sigmoid"
    """How outputs are brought into [0, 1]. `clamp` is the release's."""

    def sized_for(self, network: str) -> Self:
        """This config, with the view that one of its networks has."""
        return self

    @property
    def networks(self) -> dict[str, NetworkConfig]:
        both = {"prosecution": self.prosecution, "defendant": self.defendant}
        return {name: network for name, network in both.items() if network}

    @property
    def has_jury(self) -> bool:
        """A single network leaves a jury nothing to weigh."""
        return self.jury is not None and len(self.networks) == 2

    @property
    def grid(self) -> int:
        return self.view.size // self.patch

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if not self.networks:
            raise ValueError("prosecution and defendant cannot both be null")
        if self.view.size % self.patch or 2 * self.view.margin % self.patch:
            raise ValueError("patch must divide view.size and twice view.margin")
        if self.jury and self.view.size % self.jury.size:
            raise ValueError("jury.size must divide view.size")
        for name, network in self.networks.items():
            patches = self.sized_for(name).grid ** 2
            if network.fine_attention and patches % network.fine_heads:
                raise ValueError(f"{name}.fine_heads must divide the {patches} patches")
        return self
