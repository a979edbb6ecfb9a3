"""The settings of the shipped tracker."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from jaxir.settings import Settings, without
from jaxir.ucdt.config import UcdtConfig


class StepConfig(Settings):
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


class PursuitConfig(UcdtConfig):
    pursuit: StepConfig

    @model_validator(mode="after")
    def _takes_grey(self) -> Self:
        if self.features and self.features.inputs != "contrast":
            raise ValueError("a pursuit needs features.inputs=contrast")
        return self


def tracker_type(values: Mapping[str, Any]) -> tuple[type[UcdtConfig], Mapping[str, Any]]:
    """The config that a `model` section describes, and the section less the parts that are off."""
    if values.get("pursuit") is not None:
        return PursuitConfig, values
    return UcdtConfig, without(values, "pursuit")
