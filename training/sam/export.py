"""Writes SAM 2.1 tiny's encoder and decoder as ONNX graphs that hold no weights.

Each weight is named by its place in the publisher's model.safetensors, which users download. It
needs torch, transformers and onnx.
"""

import argparse
import io
import json
import struct
from collections.abc import Callable
from pathlib import Path

import onnx
import torch
from torch.nn import functional
from transformers import Sam2Model

WEIGHTS = "model.safetensors"
SIDE = 1024


class Graph(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Sam2Model, work: Callable[..., tuple[torch.Tensor, ...]]) -> None:
        super().__init__()
        self.model = model
        self.work = work

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.work(self.model, *inputs)


def encode(model: Sam2Model, pixels: torch.Tensor) -> tuple[torch.Tensor, ...]:
    return tuple(model.get_image_embeddings(pixels))


def decode(model: Sam2Model, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
    fine, middle, coarse, points, kinds = inputs
    sparse, dense = model.prompt_encoder(points[None, None], kinds[None, None].long(), None, None)
    masks, scores, _, presence = model.mask_decoder(
        image_embeddings=coarse,
        image_positional_embeddings=model.get_image_wide_positional_embeddings(),
        sparse_prompt_embeddings=sparse,
        dense_prompt_embeddings=dense,
        multimask_output=False,
        high_resolution_features=[fine, middle],
    )
    return masks[0, 0], scores[0, 0], presence[0, 0]


def avoid_cubic_resize(backbone: torch.nn.Module) -> None:
    """ONNX Runtime 1.24 miscomputes it, so the same interpolation becomes two products."""
    known = backbone.pos_embed.shape[-1]
    spread = functional.interpolate(
        torch.eye(known)[None, None], size=(SIDE // 4, known), mode="bicubic"
    )[0, 0]
    repeats = SIDE // 4 // backbone.pos_embed_window.shape[-1]

    def positions(_: object) -> torch.Tensor:
        tiles = backbone.pos_embed_window.repeat(1, 1, repeats, repeats)
        return (spread @ backbone.pos_embed @ spread.T + tiles).permute(0, 2, 3, 1)

    backbone._get_pos_embed = positions


def places_in(weights: bytes) -> dict[bytes, int]:
    """Each array's offset by its contents, since transformers renames the arrays."""
    (length,) = struct.unpack_from("<Q", weights)
    header = json.loads(weights[8 : 8 + length])
    spans = [entry["data_offsets"] for entry in header.values() if "data_offsets" in entry]
    start = 8 + length
    return {weights[start + begin : start + end]: start + begin for begin, end in spans}


def exported(
    graph: Graph, inputs: dict[str, torch.Tensor], outputs: list[str], places: dict[bytes, int]
) -> bytes:
    stream = io.BytesIO()
    torch.onnx.export(
        graph,
        tuple(inputs.values()),
        stream,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes={name: [0] for name in ("points", "kinds") if name in inputs},
        do_constant_folding=False,
        dynamo=False,
        opset_version=18,
    )
    model = onnx.load_from_string(stream.getvalue())
    for weight in model.graph.initializer:
        size = len(weight.raw_data)
        onnx.external_data_helper.set_external_data(weight, WEIGHTS, places[weight.raw_data], size)
        weight.ClearField("raw_data")
    short = {name: name for name in ["", *inputs, *outputs]}
    for weight in model.graph.initializer:
        weight.name = short.setdefault(weight.name, f"{len(short):x}")
    for node in model.graph.node:
        node.ClearField("name")
        for names in (node.input, node.output):
            names[:] = [short.setdefault(name, f"{len(short):x}") for name in names]
    return bytes(model.SerializeToString())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="a copy of facebook/sam2.1-hiera-tiny")
    parser.add_argument("output", type=Path, help="resources/models")
    arguments = parser.parse_args()
    model = Sam2Model.from_pretrained(arguments.checkpoint, attn_implementation="eager").eval()
    avoid_cubic_resize(model.vision_encoder.backbone)
    # The decoder then gives all four masks, and the program chooses.
    model.mask_decoder._dynamic_multimask_via_stability = lambda masks, scores: (masks, scores)
    places = places_in((arguments.checkpoint / WEIGHTS).read_bytes())

    pixels = {"pixels": torch.zeros(1, 3, SIDE, SIDE)}
    names = ["fine", "middle", "coarse"]
    prompt = dict(zip(names, encode(model, pixels["pixels"]), strict=True))
    prompt |= {"points": torch.zeros(3, 2), "kinds": torch.ones(3)}
    for name, work, inputs, outputs in (
        ("encoder", encode, pixels, names),
        ("decoder", decode, prompt, ["masks", "scores", "presence"]),
    ):
        graph = exported(Graph(model, work).eval(), inputs, outputs, places)
        (arguments.output / f"sam_{name}.onnx").write_bytes(graph)


if __name__ == "__main__":
    main()
