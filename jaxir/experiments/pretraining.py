"""MAE pre-training on any folder of images."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import SerializeAsAny

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.mae import MaeConfig, MaskedAutoencoders, initialize_mae, mae_objective
from jaxir.courtnet.trial.config import detector_type
from jaxir.data.datasets.image_sets import open_split
from jaxir.data.datasets.inspection import Loadable, usable
from jaxir.data.labelled import LabelledImage
from jaxir.data.sampling.crops import CropSampler
from jaxir.data.sampling.pipeline import batches
from jaxir.data.synthetic import SYNTHETIC
from jaxir.errors import JaxirError
from jaxir.experiments.detection import ImageData
from jaxir.experiments.experiment import Experiment, Recipe, data_path
from jaxir.io.files import digest, file_digest, fingerprint, list_files
from jaxir.io.images import IMAGE_SUFFIXES, read_image
from jaxir.numerics.precision import resolve_precision
from jaxir.settings import typed_by


@dataclass(frozen=True)
class _Unlabelled:
    path: Path

    def load(self) -> LabelledImage:
        image = read_image(self.path)
        return LabelledImage(image, np.zeros(image.shape[:2], bool))


class MaeExperiment(Experiment):
    task: Literal["mae"] = "mae"
    model: Annotated[SerializeAsAny[CourtNetConfig], typed_by(detector_type)] = CourtNetConfig()
    mae: MaeConfig = MaeConfig()
    data: ImageData = ImageData()

    free_keys = Experiment.free_keys | {"data.root", "data.skip_bad"}

    def recipe(self) -> Recipe:
        data, root = self.data, data_path("data.root", self.data.root)
        images: list[Loadable]
        if root == SYNTHETIC:
            images, paths, seen = list(open_split(root, "train")), [], []
        else:
            paths = list_files(Path(root), IMAGE_SUFFIXES, recursive=True)
            if not paths:
                raise JaxirError(f"{root} holds no images")
            good = usable([_Unlabelled(path) for path in paths], data.skip_bad)
            images, seen = list(good), [summary.digest for summary in good.values()]
        sampler = CropSampler([i.load for i in images], self.model.view, data.crops, data.black_hot)

        def view(index: int, random: np.random.Generator) -> np.ndarray:
            return sampler(index, random)[0]

        stream = partial(batches, view, len(images), self.train.batch_size, self.seed)
        model = MaskedAutoencoders(self.model, self.mae, resolve_precision(self.train.precision))
        return Recipe(
            fingerprint=fingerprint(paths),
            contents=digest(*map(file_digest, paths)),
            trained_on=seen,
            initialize=partial(initialize_mae, model),
            warm_start=self.start_from_weights,
            objective=partial(mae_objective, model),
            open_batches=lambda: nullcontext(lambda start, _: stream(start)),
            validate=None,
        )
