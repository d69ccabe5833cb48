"""The star-convex detector: a small U-Net, and its form in integers. docs/models.md has the format."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

RAYS = 32
# Activations are clipped to this, which is 127 in integers: seven bits never saturate the
# processor's multiply-add of bytes. The input counts in the same steps.
CEILING = 6.0
STEP = CEILING / 127
SHIFT = 22
RAY_UNIT = 8.0


@dataclass(frozen=True)
class Layer:
    """A convolution of tensor `reads`, plus tensor `adds`, which may have half the resolution.

    Tensor 0 is the input, and tensor k the output of the kth layer.
    """

    reads: int
    channels: int
    taps: int = 3
    stride: int = 1
    adds: int = 0


LAYERS = [
    *(Layer(0, 32), Layer(1, 32), Layer(2, 32, adds=1)),
    *(Layer(3, 64, stride=2), Layer(4, 64), Layer(5, 64, adds=4)),
    *(Layer(6, 96, stride=2), Layer(7, 96), Layer(8, 96, adds=7)),
    *(Layer(9, 128, stride=2), Layer(10, 128), Layer(11, 128, adds=10)),
    *(Layer(12, 96, taps=1), Layer(9, 96, adds=13), Layer(14, 96, adds=13)),
    *(Layer(15, 64, taps=1), Layer(6, 64, adds=16), Layer(17, 64, adds=16)),
    *(Layer(18, 32, taps=1), Layer(3, 32, adds=19), Layer(20, 32, adds=19)),
    Layer(21, 64),
]


def enlarged(tensor: Tensor, like: Tensor) -> Tensor:
    if tensor.shape == like.shape:
        return tensor
    return functional.interpolate(tensor, scale_factor=2.0)[..., : like.shape[2], : like.shape[3]]


def cells_of(planes: Tensor) -> Tensor:
    """Four planes of pixels become 16 channels for each cell of 2 x 2: plane, then y, then x."""
    even = functional.pad(planes, (0, planes.shape[3] % 2, 0, planes.shape[2] % 2), "replicate")
    return functional.pixel_unshuffle(even, 2)


def build() -> nn.ModuleDict:
    widths = [16] + [layer.channels for layer in LAYERS]
    convolutions = [
        nn.Conv2d(widths[it.reads], it.channels, it.taps, it.stride, it.taps // 2, bias=False)
        for it in LAYERS
    ]
    head = nn.Conv2d(widths[-1], 1 + RAYS, 1)
    nn.init.constant_(head.bias[1:], 1.0)
    return nn.ModuleDict(
        {
            "convolutions": nn.ModuleList(convolutions),
            "norms": nn.ModuleList(nn.BatchNorm2d(layer.channels) for layer in LAYERS),
            "head": head,
        }
    )


def forward(network: nn.ModuleDict, planes: Tensor) -> tuple[Tensor, Tensor]:
    """Each cell's logit, and its rays in pixels. The planes hold whole numbers from 0 to 127."""
    tensors = [(cells_of(planes) * STEP).contiguous(memory_format=torch.channels_last)]
    for layer, convolve, norm in zip(LAYERS, network.convolutions, network.norms, strict=True):
        result = norm(convolve(tensors[layer.reads]))
        if layer.adds:
            result = result + enlarged(tensors[layer.adds], result).to(result.dtype)
        tensors.append(functional.relu6(result))
    output = network.head(tensors[-1]).float()
    return output[:, 0], output[:, 1:] * RAY_UNIT


def loss_of(
    network: nn.ModuleDict, planes: Tensor, depths: Tensor, rays: Tensor, weights: Tensor
) -> Tensor:
    with torch.autocast(planes.device.type, torch.bfloat16, planes.is_cuda, cache_enabled=False):
        logits, guessed = forward(network, planes)
    presence = functional.binary_cross_entropy_with_logits(logits, depths, weights)
    errors = (guessed - rays).abs().mean(1) / (rays.mean(1) + 2)
    weights = depths * weights
    return presence + 0.6 * (errors * weights).sum() / (weights.sum() + 1)


def quantised(name: str, weights: Tensor, biases: Tensor, unit: float) -> dict[str, Tensor]:
    """A sum of weights times activations, plus the bias, times scale / 2^22, counts in `unit`s."""
    steps = (weights.flatten(1).abs().amax(1) / 127).clamp(min=16 * unit / STEP / 2**SHIFT)
    scales = (steps * STEP / unit * 2**SHIFT).ceil()
    steps = scales / 2**SHIFT * unit / STEP
    rounded = (weights / steps[:, None, None, None]).round().permute(0, 2, 3, 1).contiguous()
    return {
        f"{name}.weights": rounded.to(torch.int8),
        f"{name}.biases": (biases / steps / STEP).round().to(torch.int32),
        f"{name}.scales": scales.to(torch.int32),
    }


def save(network: nn.ModuleDict, path: Path, credit: str) -> None:
    """The head counts the logit and the rays in 256ths."""
    tensors: dict[str, torch.Tensor] = {}
    with torch.no_grad():
        for index, norm in enumerate(network.norms):
            gain = norm.weight.double() / (norm.running_var.double() + norm.eps).sqrt()
            weights = network.convolutions[index].weight * gain[:, None, None, None]
            tensors |= quantised(
                f"{index + 1}", weights, norm.bias - norm.running_mean * gain, STEP
            )
        units = torch.tensor([1.0] + [RAY_UNIT] * RAYS).to(network.head.bias.device).double()
        weights = network.head.weight * units[:, None, None, None]
        tensors |= quantised("head", weights, network.head.bias * units, 1 / 256)
    tensors = {name: tensor.cpu() for name, tensor in sorted(tensors.items())}
    content = b"".join(tensor.numpy().tobytes() for tensor in tensors.values())
    layers = json.dumps([asdict(layer) for layer in LAYERS])
    metadata = {
        "format": "voxcaliper nuclei 1",
        "layers": layers,
        "credit": credit,
        "sha256": hashlib.sha256(layers.encode() + content).hexdigest(),
    }
    save_file(tensors, path, metadata)


def load(path: Path) -> tuple[nn.ModuleDict, str]:
    """A saved model and its credit. Each norm only adds its layer's bias, and must stay in eval mode."""
    with safe_open(path, "pt") as file:
        texts = file.metadata()
    if json.loads(texts["layers"]) != [asdict(layer) for layer in LAYERS]:
        raise ValueError("The project's network has other layers than the built-in one.")
    stored = load_file(path)

    def floats(name: str, unit: float, like: Tensor) -> tuple[Tensor, Tensor]:
        steps = stored[f"{name}.scales"] / 2**SHIFT * unit / STEP
        weights = stored[f"{name}.weights"].view(like.permute(0, 2, 3, 1).shape).permute(0, 3, 1, 2)
        return weights * steps[:, None, None, None], stored[f"{name}.biases"] * steps * STEP

    network = build().eval()
    for index, (convolve, norm) in enumerate(zip(network.convolutions, network.norms, strict=True)):
        convolve.weight.data, norm.bias.data = floats(f"{index + 1}", STEP, convolve.weight)
        norm.running_var -= norm.eps
    units = torch.tensor([1.0] + [RAY_UNIT] * RAYS)
    weights, biases = floats("head", 1 / 256, network.head.weight)
    network.head.weight.data = weights / units[:, None, None, None]
    network.head.bias.data = biases / units
    return network, texts.get("credit", "")


def run_in_integers(path: Path, planes: Tensor) -> Tensor:
    """What the program must compute from a saved model, bit for bit. Doubles hold every sum."""
    stored = {name: tensor.double() for name, tensor in load_file(path).items()}

    def convolve(name: str, tensor: Tensor, stride: int) -> Tensor:
        weights = stored[f"{name}.weights"].permute(0, 3, 1, 2)
        sums = functional.conv2d(
            tensor, weights, stored[f"{name}.biases"], stride, weights.shape[2] // 2
        )
        return (sums * stored[f"{name}.scales"][:, None, None] / 2**SHIFT + 0.5).floor()

    tensors = [cells_of(planes.double())]
    for index, layer in enumerate(LAYERS):
        result = convolve(f"{index + 1}", tensors[layer.reads], layer.stride)
        if layer.adds:
            result += enlarged(tensors[layer.adds], result)
        tensors.append(result.clamp(0, 127))
    return convolve("head", tensors[-1], 1)
