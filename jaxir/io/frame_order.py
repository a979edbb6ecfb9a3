"""Which files of a folder are a recording's frames, and which axis of an array is time."""

import re
from decimal import Decimal
from pathlib import Path

import numpy as np

from jaxir.errors import JaxirError
from jaxir.imaging.pixels import to_float
from jaxir.io.files import natural_key

_DECIMAL = re.compile(r"(.*?)([0-9]+)(?:\.([0-9]+))?([^0-9]*)", re.DOTALL)
_SENSOR_ASPECTS = (1, 5 / 4, 4 / 3, 3 / 2, 16 / 9)


def in_time_order(files: list[Path]) -> list[Path]:
    """`files` are in natural order. Refuses them unless they are one series, each frame once."""
    _check_one_series(files)
    names = [_DECIMAL.fullmatch(path.stem) for path in files]
    if not all(names):
        return files
    parts = {path: name.groups("") for path, name in zip(files, names, strict=True) if name}
    decimals = [digits for _, _, digits, _ in parts.values() if digits]
    # 1.05 can only be a fraction, and 1.10 beside 1.9 only a counter.
    counter = next((d for d in decimals if len(d) > 1 and d.endswith("0")), None)
    fraction = next((d for d in decimals if len(d) > 1 and d.startswith("0")), None)
    if not decimals or (counter and not fraction):
        return files

    def time(path: Path) -> tuple[object, Decimal]:
        before, whole, digits, _ = parts[path]
        return natural_key(before), Decimal(f"{whole}.{digits or 0}")

    if counter and sorted(files, key=time) != files:
        raise JaxirError(
            f"the frames in {files[0].parent} may be numbered by fractions (.{fraction}) or by "
            f"counts (.{counter}); give all their numbers the same number of digits"
        )
    return sorted(files, key=time)


def _check_one_series(files: list[Path]) -> None:
    keys = [tuple(natural_key(path.stem.casefold())) for path in files]
    forms = {re.sub(r"[0-9]+(\.[0-9]+)?", "0", path.stem.casefold()) for path in files}
    # Names of several forms are still one series if a first number alone orders them.
    by_first_number = len(forms) > 1 and any(len(key) > 1 for key in keys)
    seen: dict[object, Path] = {}
    for path, key in zip(files, keys, strict=True):
        other = seen.setdefault(key[:2] if by_first_number else key, path)
        if by_first_number and key[0] != keys[0][0]:
            raise JaxirError(
                f"{path.parent} holds more than one series of frames, such as {files[0].name} and "
                f"{path.name}; keep one series in a folder"
            )
        if other != path:
            raise JaxirError(
                f"{other} and {path.name} stand for the same frame; keep one series in a folder"
            )


def check_frames_first(stack: np.ndarray, source: object) -> None:
    """MATLAB and many camera programs put time last, which would be read as sideways slices."""
    if stack.ndim != 3 or stack.dtype.kind not in "uif" or not stack.size:
        return
    if stack.shape[2] <= 4:
        raise JaxirError(f"{source} is shaped {stack.shape}, which is one image; give its frames")
    if _may_have_time_last(stack):
        raise JaxirError(
            f"{source} is shaped {stack.shape}, whose axes may be (height, width, frames). Give it "
            "as (frames, height, width, 1): add `[..., None]`, after `np.moveaxis(stack, 2, 0)` "
            "if time is last"
        )


def _may_have_time_last(stack: np.ndarray) -> bool:
    first, middle, last = stack.shape
    usual_as_saved, usual_otherwise = (
        np.isclose(aspect, _SENSOR_ASPECTS, 0.005).any()
        for aspect in (last / middle, middle / first)
    )
    if not 0.5 <= middle / first <= 2 or (usual_as_saved and not usual_otherwise):
        return False
    if not 0.5 <= last / middle <= 4:
        return True
    some = np.nan_to_num(
        to_float(stack[tuple(slice(None, None, n // 24 + 1) for n in stack.shape)])
    )
    # A scene changes less from frame to frame than from place to place.
    along_first, along_middle, along_last = (
        np.median(abs(some - np.median(some, axis, keepdims=True)).mean(axis)) for axis in range(3)
    )
    if first <= middle > last:  # upright frames, where the other reading gives wide ones
        return bool(along_last <= 2 * along_first)
    return bool(2 * along_last < min(along_first, along_middle))
