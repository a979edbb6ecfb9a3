"""UCDT's arithmetic in plain eager PyTorch. A baseline, and no more."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from jaxir.imaging.windows import cut_windows
from jaxir.numerics.objective import Tree
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.dcf import gaussian_label
from jaxir.ucdt.features import MEAN_COLOR
from jaxir.ucdt.model import label_sigma


class Ucdt:
    def __init__(self, config: UcdtConfig, params: Tree) -> None:
        self.config, self.size = config, config.window.size
        self.weights = [
            torch.tensor(np.array(array)).contiguous().requires_grad_()
            for layer in (params["features"]["first"], params["features"]["second"])
            for array in (layer["kernel"].transpose(3, 2, 0, 1), layer["bias"])
        ]
        self.log_ridges = [
            torch.tensor(float(params["log_ridge"][d]), requires_grad=True) for d in config.domains
        ]
        hann = torch.hann_window(self.size, periodic=False)
        self.hann = torch.outer(hann, hann)
        self.label = torch.tensor(np.array(gaussian_label((self.size,) * 2, label_sigma(config))))
        self.optimizer = torch.optim.SGD(
            self.weights + self.log_ridges, 1e-5, 0.9, weight_decay=5e-4
        )

    def features(self, windows: Tensor) -> Tensor:
        x = (windows - torch.tensor(MEAN_COLOR)).permute(0, 3, 1, 2).contiguous()
        x = functional.conv2d(x, *self.weights[:2], padding=1).relu()
        x = functional.conv2d(x, *self.weights[2:], padding=1)
        return functional.local_response_norm(x, 5, alpha=1e-4, beta=0.75, k=1)

    def correlate(self, search: Tensor, template: Tensor) -> Tensor:
        return (search * template.conj()).mean(-3) / self.size**2

    def gain(self, template: Tensor, label: Tensor, ridge: Tensor | float) -> Tensor:
        return torch.fft.rfft2(label) / (self.correlate(template, template).real + ridge)

    def respond(self, gain: Tensor, template: Tensor, search: Tensor) -> Tensor:
        return torch.fft.irfft2(gain * self.correlate(search, template), s=(self.size,) * 2)

    @torch.no_grad()
    def track(self, frames: list[np.ndarray], box: np.ndarray) -> np.ndarray:
        window, tracking = self.config.window, self.config.tracking
        center, size, boxes = box[:2] + box[2:] / 2, box[2:], [box]
        ridge = tracking.ridge or self.log_ridges[-1].exp()

        def spectra(frame: np.ndarray, factors: tuple[float, ...]) -> Tensor:
            extents = np.outer(factors, size) * window.context
            cut = cut_windows(frame, center + 0 * extents, extents, self.size, levels=(0, 255))
            windows = torch.as_tensor(cut)
            return torch.fft.rfft2(self.features(windows) * self.hann)

        template = spectra(frames[0], (1,))[0]
        gain = self.gain(template, self.label, ridge)
        for frame in frames[1:]:
            responses = self.respond(
                gain,
                template,
                spectra(
                    frame, (1, 1 / self.config.tracking.scale_step, self.config.tracking.scale_step)
                ),
            )
            best = (
                responses.amax((1, 2)).cpu().numpy() * [1, *[tracking.scale_penalty] * 2]
            ).argmax()
            peak = np.array(divmod(int(responses[best].argmax()), self.size))[::-1]
            size = (
                size
                * (1, 1 / self.config.tracking.scale_step, self.config.tracking.scale_step)[best]
            )
            shift = (peak + self.size // 2) % self.size - self.size // 2
            center = center + shift * size * window.context / self.size
            size = size.clip(tracking.min_scale * box[2:], tracking.max_scale * box[2:])
            seen = spectra(frame, (1,))[0]
            template += tracking.update_rate * (seen - template)
            gain += tracking.update_rate * (self.gain(seen, self.label, ridge) - gain)
            boxes.append(np.concatenate([center - size / 2, size]))
        return np.array(boxes)

    def cycle_loss(self, features: Tensor, ridge: Tensor) -> Tensor:
        frames = torch.fft.rfft2(features * self.hann).unbind(1)

        def hop(source: int, label: Tensor, to: int) -> Tensor:
            return self.respond(self.gain(frames[source], label, ridge), frames[source], frames[to])

        def relabel(responses: Tensor) -> Tensor:
            peaks = responses.flatten(1).argmax(1).tolist()
            return torch.stack([self.label.roll(divmod(peak, self.size), (0, 1)) for peak in peaks])

        def distance(a: Tensor, b: Tensor) -> Tensor:
            return (a - b).square().sum((-2, -1))

        middle = hop(0, self.label, 1)
        last = hop(1, relabel(middle), 2)
        turned = self.gain(frames[2], relabel(last), ridge)
        back_last, back_middle = (self.respond(turned, frames[2], frames[to]) for to in (2, 1))
        back_first = hop(1, relabel(back_middle), 0)
        losses = (
            distance(self.label, back_first)
            + distance(middle, back_middle)
            + distance(last, back_last)
        )
        weights = (distance(middle, self.label) + distance(last, relabel(middle))).detach() + 1e-6
        weights[losses.argsort()[len(losses) - round(0.1 * len(losses)) :]] = 0
        return losses @ weights / weights.sum()

    def step(self, batch: list[Tensor]) -> float:
        losses, samples = [], []
        for clips, log_ridge in zip(batch, self.log_ridges, strict=True):
            features = self.features(clips.flatten(0, 1)).unflatten(0, (-1, 3))
            losses.append(self.cycle_loss(features, log_ridge.exp()))
            samples.append(features[:, 0, :, ::4, ::4].transpose(0, 1).flatten(1))
        source, target = (sample.cov(correction=0) for sample in samples)
        variance = (source.trace() + target.trace()) / 2
        gap = (samples[0].mean(1) - samples[1].mean(1)).square().sum() / variance
        loss = torch.stack(losses).mean() + gap + ((source - target) / variance).square().sum()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return float(loss.detach())
