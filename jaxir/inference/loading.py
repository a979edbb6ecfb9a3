"""From saved weights and a user's changes to a model's config."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jax

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.model import initialize
from jaxir.courtnet.trial.config import TrialConfig
from jaxir.courtnet.trial.model import initialize_trial
from jaxir.numerics.objective import Variables
from jaxir.settings import Settings, TypePicker, merge, nest, parse_settings
from jaxir.storage.weights import Weights, check_shapes


def initialize_detector(config: CourtNetConfig, key: jax.Array) -> Variables:
    return (
        initialize_trial(config, key)
        if isinstance(config, TrialConfig)
        else initialize(config, key)
    )


def _shaping(config: Settings) -> Any:
    """Finding a model's shapes is slow, and these sections have no say in them."""
    return config.model_dump(exclude={"window", "tracking", "pursuit"})


def load_config(
    saved: Weights,
    settings: Mapping[str, Any] | None,
    pick_type: TypePicker,
    initializer: Callable[[Any, jax.Array], Variables],
) -> Any:
    """`settings` are nested, or have dotted keys. Any that the tensors do not fit is refused."""
    kind, values = pick_type(saved.config)
    own = parse_settings(kind, values, "the weights' config")
    config = parse_settings(*pick_type(merge(values, nest(settings or {}))), "settings")
    if _shaping(config) != _shaping(own):
        needed = jax.eval_shape(partial(initializer, config), jax.random.key(0))
        check_shapes(saved.variables, needed, "with these settings, the weights' file")
    return config
