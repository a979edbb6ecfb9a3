"""The shape of a UCDT tracker. The defaults are the paper preset."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from jaxir.numerics.own_code import OwnModule
from jaxir.settings import Settings


class FeatureConfig(Settings):
    hidden: PositiveInt = 32
    channels: PositiveInt = 32
    initial_gain: PositiveFloat = 1.0
    """Scales the random first layer, and so sets how hard the normalisation acts."""
    stride: PositiveInt = 1
    """The first layer's output is averaged over cells of this side."""
    inputs: Literal["rgb", "contrast"] = "rgb"
    """`contrast` is grey, with each window brought to mean 0 and deviation 1."""
    norm: Literal["lrn", "length"] = "lrn"
    """`length` shortens each cell's vector to less than 1, over all channels at once."""
    module: OwnModule | None = None
    """In place of the network: (batch, size, size, inputs) to (batch, cells, cells, channels)."""


class WindowConfig(Settings):
    size: int = Field(default=125, ge=8, le=1024)
    context: float = Field(default=3.0, ge=1)
    """The window is the box times this."""
    label_width: PositiveFloat = 0.1
    """The label's deviation, as a share of the box."""
    samples: int = Field(default=1, ge=1, le=4)
    """A window's pixel is the mean of this many samples each way, so large boxes alias less."""


class TrackingConfig(Settings):
    ridge: PositiveFloat | None = None
    """Lambda. Null takes the one that was learned for the thermal domain."""
    update_rate: float = Field(default=0.025, ge=0, le=1)
    scale_step: float = Field(default=1.02, ge=1)
    scale_penalty: float = Field(default=0.9925, gt=0, le=1)
    min_scale: float = Field(default=0.2, gt=0, le=1)
    max_scale: float = Field(default=5.0, ge=1)
    lost_below: float = 0.15
    """A peak under this is reported as lost."""


class UcdtConfig(Settings):
    features: FeatureConfig | None = FeatureConfig()
    """Null is the baseline: a DCF on raw pixels."""
    window: WindowConfig = WindowConfig()
    tracking: TrackingConfig = TrackingConfig()
    cross_domain: bool = True
    """False trains on the source domain alone."""
    initial_ridge: PositiveFloat = 0.01

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.features and self.window.size % self.features.stride:
            raise ValueError("features.stride must divide window.size")
        return self

    @property
    def cells(self) -> int:
        """The side of a window's features."""
        return self.window.size // (self.features.stride if self.features else 1)

    @property
    def domains(self) -> tuple[str, ...]:
        return ("source", "target") if self.cross_domain else ("source",)
