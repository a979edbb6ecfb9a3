"""The shape of a trial."""

import logging
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from jaxir.courtnet.config import CourtNetConfig, NetworkConfig
from jaxir.imaging.views import ViewConfig
from jaxir.settings import Settings, without

_log = logging.getLogger(__name__)


class RegionConfig(Settings):
    region: int = Field(default=32, ge=20, le=256)
    """Side of what the defendant outlines, around a proposal."""
    least_contrast: NonNegativeFloat = 0.0
    """A tile is skipped if no pixel of it has this much, in units of the image's clutter."""
    accuse_above: float = Field(default=0.1, gt=0, lt=1)
    """A peak of the prosecution's mask is a proposal if it is above this."""
    doubt: float = 0.0
    """Taken off the log odds of objectness. More gives fewer false targets, and more misses."""
    temperature: PositiveFloat = 1.0
    """What is left of the log odds is divided by this, so that a score is a chance."""
    screen_margin: PositiveFloat | None = None
    """A region is not outlined if the jury's log odds are this far under what is reported."""
    large_targets: bool = False
    """The image is tried again at a quarter of its size."""
    large_doubt: float = 0.0
    """More doubt at that size, since large targets are far rarer than in training."""
    sees_rivals: bool = True
    """The jury is told how a proposal ranks in its image."""
    beyond_border: Literal["edge", "blank"] = "edge"
    """What a region holds outside the image. Repeated edge pixels make a spot there a streak."""
    flip: bool = True
    """A region that may be reported is tried again upside down, and the results are averaged."""
    outline_at: float = Field(default=0.45, gt=0, lt=1)
    """A target ends where a mask falls to this share of its value at the proposal."""
    jury_channels: tuple[PositiveInt, PositiveInt, PositiveInt] = (24, 32, 48)
    jury_features: PositiveInt = 64


class DefendantConfig(NetworkConfig):
    box_head: bool = False
    """The mask is one filled box, for box labels."""
    convolution_width: NonNegativeInt = 0
    """Channels of a convolutional path beside the transformer, for exact outlines."""

    @property
    def is_convolutional(self) -> bool:
        return bool(self.convolution_width) and not (self.box_head or self.module)


class TrialConfig(CourtNetConfig):
    defendant: DefendantConfig = DefendantConfig()
    trial: RegionConfig

    @property
    def region_view(self) -> ViewConfig:
        return self.view.model_copy(update={"size": self.trial.region})

    def sized_for(self, network: str) -> Self:
        return (
            self.model_copy(update={"view": self.region_view}) if network == "defendant" else self
        )

    @model_validator(mode="after")
    def _stages_fit(self) -> Self:
        if not self.prosecution or self.view.mode != "tiles":
            raise ValueError("a trial needs a prosecution and view.mode=tiles")
        if self.jury or self.squash != "sigmoid":
            raise ValueError("a trial has its own jury and takes a sigmoid; set jury to null")
        if self.trial.region % self.patch:
            raise ValueError("patch must divide trial.region")
        if self.defendant.is_convolutional and (self.patch % 2 or not self.view.margin):
            raise ValueError("defendant.convolution_width needs an even patch and a view.margin")
        return self


def detector_type(values: Mapping[str, Any]) -> tuple[type[CourtNetConfig], Mapping[str, Any]]:
    """The config that a `model` section describes, and the section less the parts that are off."""
    values = without(values, "prosecution.box_head")
    if isinstance(trial := values.get("trial"), Mapping):
        trial = dict(trial)
        if trial.pop("doubt_by_area", 0):  # in all that 0.2.0 saved
            _log.warning("doubt_by_area is ignored: doubt is now the same at every image size")
        values = {**values, "trial": trial}
    if trial is not None:
        return TrialConfig, values
    return CourtNetConfig, without(
        values, "trial", "defendant.box_head", "defendant.convolution_width"
    )
