"""Other people's weight files, as jaxir weights."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import jax

from jaxir.courtnet import model as courtnet
from jaxir.courtnet.importing import RELEASE, from_release, release_role
from jaxir.errors import JaxirError, listing
from jaxir.io.matlab import read_mat
from jaxir.storage.foreign import read_pth
from jaxir.storage.weights import Weights, check_shapes
from jaxir.ucdt import model as ucdt
from jaxir.ucdt.importing import DCFNET, from_matconvnet

_ROLES = ("prosecution", "defendant", "jury")


def convert(files: Sequence[Path]) -> Weights:
    """One UDT or DCFNet .mat file, or CourtNet's three .pth files in any order."""
    is_tracker = len(files) == 1 and files[0].suffix.lower() == ".mat"
    weights = _tracker(files[0]) if is_tracker else _detector(files)
    initialize = (
        partial(ucdt.initialize, DCFNET) if is_tracker else partial(courtnet.initialize, RELEASE)
    )
    check_shapes(weights.variables, jax.eval_shape(initialize, jax.random.key(0)), listing(files))
    weights.notes["converted_from"] = [path.name for path in files]
    return weights


def _tracker(path: Path) -> Weights:
    contents = read_mat(path)
    try:
        variables = from_matconvnet(contents)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise JaxirError(f"{path} does not hold UDT's or DCFNet's two convolutions") from error
    return Weights("ucdt", DCFNET.model_dump(mode="json"), variables)


def _detector(files: Sequence[Path]) -> Weights:
    if len(files) != len(_ROLES):
        raise JaxirError(f"give one .mat file, or three .pth files: {listing(_ROLES)}")
    checkpoints = {str(release_role(tensors)): tensors for tensors in map(read_pth, files)}
    if missing := [role for role in _ROLES if role not in checkpoints]:
        raise JaxirError(f"none of {listing(files)} holds CourtNet's {listing(missing)}")
    try:
        variables = from_release(checkpoints)
    except KeyError as error:
        raise JaxirError(f"{listing(files)} lack the tensor {error}") from error
    return Weights("courtnet", RELEASE.model_dump(mode="json"), variables)
