"""The shape of a UCDT tracker. The defaults are the paper preset."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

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
    """A peak under this is reported as lost. Only a pursuit acts on it."""


class PursuitConfig(Settings):
    least_window: PositiveFloat = 44.0
    """In pixels: a tiny target moves further in a frame than its own size."""
    focus: PositiveFloat = 1.4
    """The filter is fitted to the box times this."""
    context_weight: NonNegativeFloat = 0.3
    """How much the filter is made to ignore what is around the target."""
    anchor: float = Field(default=0.15, ge=0, le=1)
    """The first frame's lasting share of the template."""
    lead: float = Field(default=0.7, ge=0, le=1)
    """The share of its velocity by which the window runs ahead."""
    prior: float = Field(default=0.6, ge=0, le=1)
    prior_width: PositiveFloat = 0.15
    """A peak far from the window's middle loses `prior` of its height; far is this share of it."""
    scale_rate: float = Field(default=0.45, ge=0, le=1)
    blurred_below: NonNegativeFloat = 34.0
    """A box of this side, in pixels, changes its size at half the rate."""
    found_above: float = 0.55
    far_doubt: NonNegativeFloat = 0.2
    """A lost target is taken up again above this score, plus up to `far_doubt` with distance."""


class UcdtConfig(Settings):
    features: FeatureConfig | None = FeatureConfig()
    """Null is the baseline: a DCF on raw pixels."""
    window: WindowConfig = WindowConfig()
    tracking: TrackingConfig = TrackingConfig()
    pursuit: PursuitConfig | None = None
    """Null is the paper's tracking step and cycle."""
    cross_domain: bool = True
    """False trains on the source domain alone."""
    initial_ridge: PositiveFloat = 0.01

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.features and self.window.size % self.features.stride:
            raise ValueError("features.stride must divide window.size")
        if self.pursuit and self.features and self.features.inputs != "contrast":
            raise ValueError("a pursuit needs features.inputs=contrast")
        if not self.pursuit and self.window.samples > 1:
            raise ValueError("window.samples is for a pursuit")
        return self

    @property
    def pursuing(self) -> PursuitConfig:
        assert self.pursuit
        return self.pursuit

    @property
    def cells(self) -> int:
        """The side of a window's features."""
        return self.window.size // (self.features.stride if self.features else 1)

    @property
    def domains(self) -> tuple[str, ...]:
        return ("source", "target") if self.cross_domain else ("source",)
