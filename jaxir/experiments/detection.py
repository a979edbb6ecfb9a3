"""Training CourtNet."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, SerializeAsAny, model_validator

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.importing import from_vit_mae
from jaxir.courtnet.model import CourtNet
from jaxir.courtnet.objective import court_objective
from jaxir.courtnet.trial.config import TrialConfig, detector_type
from jaxir.courtnet.trial.model import Trial
from jaxir.courtnet.trial.objective import TrialLossConfig, trial_objective
from jaxir.data.datasets.image_sets import open_split, open_splits, provided_splits
from jaxir.data.datasets.inspection import content_digest, usable
from jaxir.data.datasets.pairs import Pair
from jaxir.data.datasets.provided import sampled_digest
from jaxir.data.datasets.splits import Split, Splits, pick_split
from jaxir.data.datasets.videos import open_videos, stills, unlabelled_videos
from jaxir.data.sampling.crops import CropConfig, CropSampler
from jaxir.data.sampling.pipeline import batches
from jaxir.data.sampling.sources import (
    Draw,
    Source,
    draw_scene,
    from_stills,
    generated,
    labelled,
    stock_of,
)
from jaxir.data.sampling.staging import StagingConfig
from jaxir.data.synthetic import SYNTHETIC
from jaxir.errors import JaxirError, listing
from jaxir.experiments.experiment import Experiment, Recipe, data_path
from jaxir.experiments.mining import Miner, RoundConfig
from jaxir.imaging.blobs import THRESHOLD
from jaxir.inference.detector import Detector
from jaxir.inference.loading import initialize_detector
from jaxir.io.files import digest, fingerprint
from jaxir.metrics.detection import count, detection_ratios
from jaxir.metrics.ratios import scores
from jaxir.numerics.objective import Objective, Variables
from jaxir.numerics.own_code import OwnFunction
from jaxir.numerics.precision import resolve_precision
from jaxir.settings import Settings, typed_by
from jaxir.storage.foreign import read_hub_model
from jaxir.storage.weights import check_shapes, load_weights
from jaxir.storage.workdir import ROUNDS
from jaxir.training.loop import Batches, Validation

_log = logging.getLogger(__name__)


class ImageData(Settings):
    root: str | None = None
    """A folder, or `synthetic`."""
    crops: CropConfig = CropConfig()
    black_hot: bool = False
    skip_bad: bool = False


class MoreScenes(Settings):
    root: str = SYNTHETIC
    labels: Literal["masks", "blobs", "none"] = "none"
    """`masks` is any set that `data.root` takes. `blobs` outlines what is in a video's boxes."""
    split: Split = "train"
    lists: str | None = None
    share: PositiveFloat = 1.0
    """How many scenes it gives for each one of `data.root`."""
    frames: PositiveInt = 8
    """How many frames of each recording are used."""
    staging: StagingConfig = StagingConfig()

    def open(self, name: str) -> tuple[Callable[[], Draw], list[str]]:
        """Its scenes, which may take long to make ready, and their digests."""
        root = data_path(f"data.more.{name}.root", self.root)
        if self.labels == "masks":
            pairs = open_split(root, self.split, self.lists)
            return partial(labelled, pairs), [s.digest for s in usable(pairs, False).values()]
        if root == SYNTHETIC:
            return lambda: generated, []
        videos = (open_videos if self.labels == "blobs" else unlabelled_videos)(Path(root))
        digests = [item.recording().digest for item in videos]
        return lambda: from_stills(stills(videos, self.frames)), digests


class MaskData(ImageData):
    provider: OwnFunction | None = None
    """In place of `root`: returns `train`, and maybe `val` and `test`, as (image, mask) pairs."""
    split: Split = "train"
    """Only `train` leaves val images out; any other trains blind and keeps its last weights."""
    lists: str | None = None
    """The folder of split lists to use, where `root` has several."""
    leave_out: tuple[str, ...] = ()
    """Names of images that are neither trained nor validated on."""
    staging: StagingConfig = StagingConfig()
    rounds: RoundConfig = RoundConfig()
    more: dict[str, MoreScenes | None] = Field(default={})
    """These three are for a trial. `more` names other sources of scenes; null drops one."""

    def open(self) -> tuple[str, Splits]:
        """A name for messages, and the splits."""
        if self.provider:
            return "data.provider", provided_splits(self.provider)
        root = data_path("data.root", self.root)
        return root, open_splits(root, self.lists, self.skip_bad)


class CourtNetExperiment(Experiment):
    task: Literal["courtnet"] = "courtnet"
    model: Annotated[SerializeAsAny[CourtNetConfig], typed_by(detector_type)] = CourtNetConfig()
    defendant_from: str | None = None
    """A Hugging Face ViT-MAE, by name or folder. `init_from` takes precedence."""
    loss: TrialLossConfig = TrialLossConfig()
    data: MaskData = MaskData()

    free_keys = Experiment.free_keys | {"data.root", "data.skip_bad"}

    @model_validator(mode="after")
    def _loss_fits(self) -> Self:
        if self.loss.pixel_weight and self.model.squash != "sigmoid":
            raise ValueError("loss.pixel_weight needs model.squash=sigmoid")
        data = self.data
        if not isinstance(self.model, TrialConfig) and (
            any(data.more.values()) or data.staging != StagingConfig()
        ):
            raise ValueError("data.more and data.staging need model.trial, as in courtnet_trial")
        return self

    def recipe(self) -> Recipe:
        data, (root, splits) = self.data, self.data.open()
        chosen = pick_split(splits, data.split, root)
        held_out = splits.get("val", []) if data.split == "train" else []
        good = usable(chosen + held_out, data.skip_bad)
        pairs, held_out = (
            [p for p in part if p in good and p.name not in data.leave_out]
            for part in (chosen, held_out)
        )
        if not pairs:
            raise JaxirError(f"no {data.split} pair in {root} can be used")
        if len(classes := sorted(frozenset().union(*(good[p].classes for p in pairs)))) > 1:
            _log.warning(
                "merging %d classes into one target class: %s", len(classes), listing(classes)
            )
        if data.split == "all" and "test" in splits:
            _log.warning("data.split=all trains on the %d test images too", len(splits["test"]))

        more = {name: scenes.open(name) for name, scenes in data.more.items() if scenes}
        others = [item for _, digests in more.values() for item in digests]
        learned = {*(good[pair].digest for pair in pairs), *others}
        if copies := [pair.name for pair in held_out if good[pair].digest in learned]:
            _log.warning("val images that are copies of training images: %s", listing(copies))
        paths = [path for pair in pairs + held_out for path in pair.files]
        precision = resolve_precision(self.train.precision)
        objective: Objective
        if isinstance(self.model, TrialConfig):
            model = Trial(self.model, precision)
            objective = partial(trial_objective, model, self.loss)
            open_batches = partial(
                self._open_regions, model, pairs, {name: draw for name, (draw, _) in more.items()}
            )
        else:
            objective = partial(court_objective, CourtNet(self.model, precision), self.loss)
            open_batches = partial(self._open_crops, pairs)
        return Recipe(
            fingerprint=sampled_digest(p.load().image for p in pairs + held_out)
            if data.provider
            else fingerprint(paths),
            contents=digest(content_digest(pairs + held_out), others),
            trained_on=learned,
            initialize=partial(initialize_detector, self.model),
            warm_start=self._warm_start,
            objective=objective,
            open_batches=open_batches,
            validate=partial(self._validate, held_out) if held_out else None,
        )

    @contextmanager
    def _open_crops(self, pairs: list[Pair]) -> Iterator[Batches]:
        data, size = self.data, self.train.batch_size
        sampler = CropSampler([p.load for p in pairs], self.model.view, data.crops, data.black_hot)
        yield lambda start, _: batches(sampler, len(pairs), size, self.seed, start)

    @contextmanager
    def _open_regions(
        self, model: Trial, pairs: list[Pair], more: dict[str, Callable[[], Draw]]
    ) -> Iterator[Batches]:
        data = self.data
        sources = [Source(labelled(pairs, data.black_hot), 1.0, data.staging)]
        sources += [Source(more[name](), s.share, s.staging) for name, s in data.more.items() if s]
        stock = stock_of(sources, min(data.rounds.scenes * 3, 1500))
        draw = partial(draw_scene, sources, stock)
        steps, size, folder = self.train.steps, self.train.batch_size, self.folder / ROUNDS
        with Miner(
            model, draw, data.crops, data.rounds, steps, size, self.seed, folder
        ).open() as mined:
            yield mined

    def _validate(self, pairs: list[Pair], variables: Variables) -> Validation:
        detector = Detector(self.model, variables, black_hot=self.data.black_hot)
        scenes = (pair.load() for pair in pairs)
        counts = [
            count((detector.probability(s.image) > THRESHOLD) & ~s.void_pixels, s.mask)
            for s in scenes
        ]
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
