"""A plain eager PyTorch model with the paper-size CourtNet's shapes. A baseline, and no more."""

import torch
from torch import Tensor, nn


def mlp(width: int, out: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, out))


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.qkv, self.out = heads, nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.qkv(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        weights = (query @ key.mT * query.shape[-1] ** -0.5).softmax(-1)
        return self.out((weights @ value).transpose(1, 2).flatten(2))


class Block(nn.Module):
    def __init__(self, width: int, heads: int, dense: bool) -> None:
        super().__init__()
        self.dense = dense
        self.coarse = nn.Sequential(nn.LayerNorm(width), Attention(width, heads))
        self.mlp = nn.Sequential(nn.LayerNorm(width), mlp(width, 32 if dense else width))
        if dense:
            self.fine_norm, self.fine = nn.LayerNorm(32), Attention(196, 14)
            self.fine_mlp = nn.Sequential(nn.LayerNorm(32), mlp(32, 32))

    def forward(self, x: Tensor) -> Tensor:
        attended = x + self.coarse(x)
        y = self.mlp(attended)
        if not self.dense:
            return attended + y
        normal = self.fine_norm(y)
        y = y + torch.cat([normal[:, :1], self.fine(normal[:, 1:].mT).mT], 1)
        return torch.cat([x, y + self.fine_mlp(y)], -1)


class Segmenter(nn.Module):
    def __init__(self, width: int, heads: int, dense: bool) -> None:
        super().__init__()
        self.embed = nn.Conv2d(3, width, 16, 16)
        self.token = nn.Parameter(torch.zeros(1, 1, width))
        self.positions = nn.Parameter(torch.zeros(1, 197, width))
        blocks = [Block(width + 32 * index * dense, heads, dense) for index in range(12)]
        self.body = nn.Sequential(*blocks, nn.LayerNorm(768), nn.Linear(768, 256))

    def forward(self, images: Tensor) -> Tensor:
        x = self.embed(images.expand(-1, 3, -1, -1)).flatten(2).mT
        x = self.body(torch.cat([self.token.expand(len(x), -1, -1), x], 1) + self.positions)
        return nn.functional.fold(x[:, 1:].mT, 224, 16, stride=16).sigmoid()


class CourtNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.networks = nn.ModuleList([Segmenter(384, 8, True), Segmenter(768, 12, False)])
        layers: list[nn.Module] = [nn.MaxPool2d(7)]
        for inputs, outputs in ((2, 24), (24, 24), (24, 24), (24, 1)):
            layers += [
                nn.Conv2d(inputs, outputs, 3, padding=1),
                nn.BatchNorm2d(outputs),
                nn.LeakyReLU(0.2),
            ]
        layers.append(nn.Flatten())
        for inputs, outputs in ((1024, 128), (128, 64)):
            layers += [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.Tanh()]
        self.jury = nn.Sequential(*layers, nn.Linear(64, 1), nn.Sigmoid())

    def judge(self, images: Tensor, masks: Tensor) -> Tensor:
        return self.jury(torch.cat([images, 2 * masks - 1], 1))[..., None, None]

    def forward(self, images: Tensor) -> Tensor:
        masks = torch.stack([network(images) for network in self.networks])
        confidence = torch.stack([self.judge(images, mask) for mask in masks])
        return (confidence * masks).sum(0) / confidence.sum(0)


class Trainer:
    """The release's passes: the jury, then each network, each turn running both networks."""

    def __init__(self, model: CourtNet) -> None:
        self.model = model.train()
        self.optimizers = [
            torch.optim.Adam(m.parameters(), 2.5e-5) for m in (*model.networks, model.jury)
        ]

    def step(self, images: Tensor, truth: Tensor) -> None:
        for turn, optimizer in enumerate(self.optimizers):
            masks = []
            for index, network in enumerate(self.model.networks):
                with torch.set_grad_enabled(index == turn):
                    masks.append(network(images))
            if turn < len(masks):
                hits = (masks[turn] * truth).sum()
                rates = torch.stack([hits / masks[turn].sum(), hits / truth.sum()])
                loss = -10 * ((1 - rates) ** 3 * rates.log()).sum()
            else:
                real, *fakes = (self.model.judge(images, mask) for mask in (truth, *masks))
                loss = -real.log().mean() - (1 - torch.stack(fakes)).log().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
