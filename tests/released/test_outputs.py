import json

import numpy as np
import pytest

from tests.helpers import BOX_TOLERANCE
from tests.released.outputs import DETECTORS, OUTPUTS, output_of


@pytest.mark.parametrize(
    ("name", "recorded"), json.loads(OUTPUTS.read_text()).items(), ids=lambda v: str(v)[:17]
)
def test_the_released_weights_find_what_they_found(name, recorded):
    tolerance = 2e-3 if name in DETECTORS else BOX_TOLERANCE
    assert any(recorded)
    for found, expected in zip(output_of(name), recorded, strict=True):
        np.testing.assert_allclose(np.ravel(found), np.ravel(expected), atol=tolerance)
