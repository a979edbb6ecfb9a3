"""The classic baseline detector, which needs no training."""

import cv2
import numpy as np

from jaxir.imaging.palettes import to_levels
from jaxir.inference.detection import Finder, ImageLike

TOP_HAT = "top-hat"
_SIDE, _CUT = 9, 0.45


class TopHat(Finder):
    """What an opening removes, cut at 0.45 of its maximum. It finds something in any scene."""

    def probability(self, image: ImageLike) -> np.ndarray:
        operation = cv2.MORPH_BLACKHAT if self.black_hot else cv2.MORPH_TOPHAT
        square = np.ones((_SIDE, _SIDE), np.uint8)
        residue = cv2.morphologyEx(to_levels(self.read(image)), operation, square)
        return np.interp(residue / (residue.max() or 1), [0, _CUT, 1], [0, 0.5, 1]).astype(
            np.float32
        )
