"""Training CourtNet."""

from contextlib import nullcontext
from functools import partial
from typing import Literal, Self

from pydantic import model_validator

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.importing import from_vit_mae
from jaxir.courtnet.model import CourtNet, initialize
from jaxir.courtnet.objective import CourtLossConfig, court_objective
from jaxir.data.crops import CropConfig, CropSampler
from jaxir.data.files import fingerprint
from jaxir.data.mask_sets import FilePair, Pair, Split, open_splits, usable
from jaxir.data.pipeline import batches
from jaxir.errors import JaxirError
from jaxir.experiments.experiment import Experiment, Recipe, data_path
from jaxir.inference.detector import Detector
from jaxir.metrics.detection import THRESHOLD, count, detection_ratios
from jaxir.metrics.ratios import scores
from jaxir.numerics.objective import Variables
from jaxir.numerics.precision import resolve_precision
from jaxir.settings import Settings
from jaxir.storage.foreign import read_hub_model
from jaxir.storage.weights import check_shapes, load_weights
from jaxir.training.loop import Validation


class ImageData(Settings):
    root: str | None = None
    """A folder, or `synthetic`."""
    crops: CropConfig = CropConfig()
    black_hot: bool = False
    skip_bad: bool = False


class MaskData(ImageData):
    split: Split = "train"
    """Only `train` leaves val images out; any other trains blind and keeps its last weights."""


class CourtNetExperiment(Experiment):
    task: Literal["courtnet"] = "courtnet"
    model: CourtNetConfig = CourtNetConfig()
    defendant_from: str | None = None
    """A Hugging Face ViT-MAE, by name or folder. `init_from` takes precedence."""
    loss: CourtLossConfig = CourtLossConfig()
    data: MaskData = MaskData()

    free_keys = Experiment.free_keys | {"data.root", "data.skip_bad"}

    @model_validator(mode="after")
    def _loss_fits(self) -> Self:
        if self.loss.pixel_weight and self.model.squash != "sigmoid":
            raise ValueError("loss.pixel_weight needs model.squash=sigmoid")
        return self

    def recipe(self) -> Recipe:
        data, root = self.data, data_path("data.root", self.data.root)
        splits = open_splits(root)
        if data.split not in splits:
            raise JaxirError(f"{root} has no {data.split} images")
        held_out = splits.get("val", []) if data.split == "train" else []
        good = set(usable(splits[data.split] + held_out, data.skip_bad))
        pairs, held_out = (
            [p for p in part if p in good] for part in (splits[data.split], held_out)
        )
        if not pairs:
            raise JaxirError(f"no {data.split} pair in {root} can be used")

        sampler = CropSampler([p.load for p in pairs], self.model.view, data.crops, data.black_hot)
        stream = partial(batches, sampler, len(pairs), self.train.batch_size, self.seed)
        model = CourtNet(self.model, resolve_precision(self.train.precision))
        files = [p for p in pairs + held_out if isinstance(p, FilePair)]
        return Recipe(
            fingerprint=fingerprint(path for p in files for path in (p.image, p.mask) if path),
            initialize=partial(initialize, self.model),
            warm_start=self._warm_start,
            objective=partial(court_objective, model, self.loss),
            open_batches=lambda: nullcontext(stream),
            validate=partial(self._validate, held_out) if held_out else None,
        )

    def _validate(self, pairs: list[Pair], variables: Variables) -> Validation:
        detector = Detector(self.model, variables, black_hot=self.data.black_hot)
        scenes = (pair.load() for pair in pairs)
        counts = [count(detector.probability(image) > THRESHOLD, mask) for image, mask in scenes]
        found = scores(detection_ratios(counts))
        # With no target in val, all that can be judged is false alarms.
        return Validation(-(found["fa"] or 0) if found["f1"] is None else found["f1"], found)

    def _warm_start(self, variables: Variables) -> Variables:
        encoders, source = {}, self.init_from or self.defendant_from
        if self.init_from:
            saved = load_weights(self.init_from, "courtnet", "mae")
            if saved.kind == "courtnet":
                check_shapes(saved.variables, variables, source)
                return saved.variables
            pretrained = saved.variables["params"]
            encoders = {n: pretrained.get(n, {}).get("encoder", {}) for n in self.model.networks}
        elif self.defendant_from and self.model.defendant:
            try:
                tensors = read_hub_model(self.defendant_from)
                encoders = {"defendant": from_vit_mae(tensors, self.model.defendant)}
            except KeyError as error:
                raise JaxirError(
                    f"{source} does not fit the defendant: it lacks {error}"
                ) from error
        for name, encoder in encoders.items():
            check_shapes(encoder, variables["params"][name]["encoder"], f"{source} ({name})")
            variables["params"][name]["encoder"] = encoder
        return variables
