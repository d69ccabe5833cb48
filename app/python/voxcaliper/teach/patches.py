"""Random patches of the training images, as the network sees them, with what it should answer."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

MOST_LABELS = 4096


@dataclass
class Example:
    """Three planes from about 0 to 1, with nuclei bright, and the chance of being drawn."""

    planes: NDArray[np.float32]
    labels: NDArray[np.int32]
    is_brightfield: bool
    chance: float
    diameter: float


class Patches:
    def __init__(self, examples: list[Example], device: str) -> None:
        def column(values: list[float]) -> Tensor:
            return torch.tensor(values, device=device)

        self.device = device
        pixels = np.concatenate([it.planes.reshape(-1, 3).astype(np.float16) for it in examples])
        self.pixels = torch.from_numpy(pixels).to(device)
        labels = np.concatenate([it.labels.ravel() for it in examples])
        assert labels.max() < MOST_LABELS
        self.labels = torch.from_numpy(labels).to(device)
        self.sizes = torch.tensor([it.labels.shape[::-1] for it in examples], device=device)
        self.starts = self.sizes.prod(1).cumsum(0) - self.sizes.prod(1)
        self.diameters = column([it.diameter for it in examples])
        self.chances = column([it.chance for it in examples])
        self.is_brightfield = column([it.is_brightfield for it in examples])

    def uniform(
        self, count: int, low: float, high: float, share: float = 1, planes: int = 1
    ) -> Tensor:
        """A number for each patch; only `share` of the patches get one that is not 0."""
        values = low + (high - low) * torch.rand(count, planes, 1, 1, device=self.device)
        return values * (torch.rand(count, 1, 1, 1, device=self.device) < share)

    def field(self, count: int, planes: int, knots: int, side: int) -> Tensor:
        noise = torch.randn(count, planes, knots, knots, device=self.device)
        return functional.interpolate(noise, size=side, mode="bilinear", align_corners=True)

    def cut(self, chosen: Tensor, zoom: Tensor, side: int) -> tuple[Tensor, Tensor]:
        """Turned, mirrored, stretched and warped. Beyond its edge an image is blank or reflected.

        A nucleus that meets its own reflection has no right answer, and gets a negative label.
        """
        count = len(chosen)
        steps = torch.arange(side, device=self.device) - side / 2
        grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"))
        grid = grid + self.uniform(count, 0, 2.5, 0.5) * self.field(count, 2, 9, side)
        grid = grid / zoom * self.uniform(count, -0.2, 0.2, 0.6, 2).exp()
        x, y = grid[:, :1] * self.uniform(count, -1, 1).sign(), grid[:, 1:]
        turn = self.uniform(count, 0, 2 * math.pi)
        places = torch.cat([x * turn.cos() - y * turn.sin(), x * turn.sin() + y * turn.cos()], 1)
        last = self.sizes[chosen][:, :, None, None] - 1
        places = places + last * self.uniform(count, 0.25, 0.75, planes=2)
        is_beyond = ((places < 0) | (places > last)).any(1)
        is_blank = is_beyond & (self.uniform(count, 1, 1, 0.4)[:, 0] > 0)
        places = (last - (places.remainder(2 * last) - last).abs()).minimum(last - 0.01)
        starts, widths = self.starts[chosen][:, None, None], last[:, 0] + 1
        nearest, corner = places.round().long(), places.long()
        labels = self.labels[starts + nearest[:, 1] * widths + nearest[:, 0]]
        first = starts + corner[:, 1] * widths + corner[:, 0]
        across, down = (places - corner).unsqueeze(-1).unbind(1)
        rows = [
            self.pixels[at].float().lerp(self.pixels[at + 1].float(), across)
            for at in (first, first + widths)
        ]
        labels = (labels * ~is_blank).long().flatten(1)
        on_seam = ((places < 1) | (places > last - 1)).any(1) & is_beyond
        is_doubled = torch.zeros(count, MOST_LABELS, dtype=torch.bool, device=self.device)
        is_doubled.scatter_(1, labels * on_seam.flatten(1), True)
        labels = torch.where(is_doubled.gather(1, labels), -labels, labels).view_as(is_blank)
        image = rows[0].lerp(rows[1], down) * ~is_blank[..., None]
        return image.permute(0, 3, 1, 2), labels

    def restained(self, image: Tensor) -> Tensor:
        """Other hues and strengths of stain, or a grey camera."""
        count = len(image)
        grey = image.mean(1, keepdim=True)
        mixing = self.uniform(count, -0.7, 0.7, 0.7, 9).view(count, 3, 3)
        hue = image - grey
        hue = hue * self.uniform(count, -0.6, 0.5).exp() + torch.einsum(
            "bij,bjyx->biyx", mixing, hue
        )
        image = (grey + hue) * self.uniform(count, -0.2, 0.2, 0.7, 3).exp()
        return torch.where(self.uniform(count, 1, 1, 0.15) > 0, grey, image)

    def imaged(self, image: Tensor) -> Tensor:
        """Other optics, lighting, exposure and noise."""
        count, _, side, _ = image.shape
        blurred = image
        for _ in range(3):
            blurred = functional.avg_pool2d(blurred, 3, 1, 1, count_include_pad=False)
        image = image.lerp(blurred, self.uniform(count, -0.5, 1, 0.4))
        image = image.sign() * image.abs() ** self.uniform(count, -0.45, 0.45, 0.6).exp()
        image = image * (self.uniform(count, 0, 0.5, 0.5) * self.field(count, 1, 4, side)).exp()
        image = image + self.uniform(count, 0, 0.12, 0.3) * self.field(count, 1, 4, side).abs()
        image = image.minimum(3 - self.uniform(count, 2, 2.6, 0.08))
        strength = (
            self.uniform(count, 0, 0.55, 0.5) ** 2
            * (image.clamp(min=0) + self.uniform(count, 0, 0.5)).sqrt()
        )
        noise = torch.randn_like(image[:, :1])
        image = (
            image + strength * noise + strength.amin((1, 2, 3), True) * self.uniform(count, 0, 3)
        )
        is_hot = torch.rand_like(noise) < self.uniform(count, 0, 3e-4, 0.1)
        gain = self.uniform(count, -0.5, 0.4) + self.uniform(count, -1.2, 1.2, 0.2)
        return (image + 2 * is_hot + self.uniform(count, -0.01, 0.12, 0.4)) * gain.exp()

    def draw(self, count: int, side: int) -> tuple[Tensor, Tensor]:
        """The network's four planes, and the labels."""
        chosen = torch.multinomial(self.chances, count, replacement=True)
        native = self.diameters[chosen][:, None, None, None]
        zoom = (self.uniform(count, math.log(11), math.log(44)).exp() / native).clamp(0.5, 2.4)
        is_native = self.uniform(count, 1, 1, 0.35) > 0
        zoom = torch.where(is_native, self.uniform(count, -0.25, 0.25).exp(), zoom)
        image, labels = self.cut(chosen, zoom, side)
        is_brightfield = self.is_brightfield[chosen][:, None, None, None]
        image = self.imaged(torch.where(is_brightfield, self.restained(image), image))

        # An empty field is stretched like any other, so its noise fills the range.
        is_empty = self.uniform(count, 1, 1, 0.02) > 0
        noise = torch.randn_like(image[:, :1])
        noise = noise.lerp(
            3 * functional.avg_pool2d(noise, 3, 1, 1), self.uniform(count, 0, 1, 0.3)
        )
        noise = self.uniform(count, 0.1, 0.2) * noise + self.uniform(count, 0.2, 0.5)
        noise = noise + self.uniform(count, 0, 0.2, 0.5) * self.field(count, 1, 3, side)
        image, labels = torch.where(is_empty, noise, image), labels * ~is_empty[:, 0]

        return planes_of(image, is_brightfield), labels

    def answers(self, labels: Tensor, rays: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each cell's depth as a share of its nucleus's greatest, its rays, and its weight."""
        count = len(labels)
        depths = rays.amin(1).flatten(1)
        owners = labels[:, ::2, ::2].flatten(1).long().abs()
        deepest = depths.new_zeros(count, MOST_LABELS).scatter_reduce(1, owners, depths, "amax")
        deepest = deepest.gather(1, owners).view_as(rays[:, 0])
        # Each nucleus counts once in a result, so the cells of a small one weigh more.
        weights = torch.where(deepest > 0, (8 / deepest.clamp(min=1)).clamp(0.7, 2.5), 1)
        shares = depths.view_as(deepest) / deepest.clamp(min=0.1)
        return shares, rays, weights * (labels[:, ::2, ::2] >= 0)


def planes_of(image: Tensor, is_brightfield: Tensor) -> Tensor:
    """The network's four: fluorescence, and the three colours of a stain."""
    levels = (127 * (image / 2.5).clamp(0, 1).sqrt()).round()
    return torch.cat([levels[:, :1] * ~is_brightfield, levels * is_brightfield], 1)


def diameter_of(labels: NDArray[np.int32]) -> float:
    areas = np.bincount(labels.ravel())[1:]
    areas = areas[areas > 0]
    return float(2 * np.sqrt(np.average(areas, weights=areas) / np.pi)) if areas.size else 20.0
