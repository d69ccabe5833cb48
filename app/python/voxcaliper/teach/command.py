"""Fine-tunes the network for nuclei on the objects that you have corrected in a project."""

import argparse
import importlib.util
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..programs import command

MOST_SLICES = 64


def slices_of(folder: Path, lesson: dict[str, Any]) -> Iterator[tuple[Any, Any, bool]]:
    """Of a stack, those that hold objects, evenly spread."""
    stored: Any = np.memmap(
        folder / lesson["file"], np.float32, "r", shape=(4, *lesson["size"][::-1])
    )
    labels = stored[3].view(np.uint32)
    filled = np.flatnonzero(labels.any((1, 2))) if min(labels.shape[1:]) >= 8 else np.zeros(0, int)
    for z in filled[:: len(filled) // MOST_SLICES + 1]:
        yield np.nan_to_num(stored[:3, z]).clip(-10, 10), np.array(labels[z]), lesson["dark"]


def teach(project: Path, output: Path, steps: int) -> None:
    if output.suffix != ".voxmodel" or not output.parent.is_dir():
        raise ValueError("The output must be a .voxmodel file in a folder that exists.")
    if importlib.util.find_spec("torch") is None:
        raise ValueError("Teaching needs PyTorch. Install it with: pip install torch")
    import torch

    from . import network, tuning

    def report(step: int, loss: float) -> None:
        if step % 50 == 0 or step == steps:
            print(f"Step {step} of {steps}: loss {loss:.3f}", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lessons = command("lessons", project.absolute(), "-o", folder)[0]["lessons"]
        examples = [tuning.example_of(*own) for each in lessons for own in slices_of(folder, each)]
        model, credit = network.load(folder / "start.voxmodel")
    if not examples:
        raise ValueError("The corrected images hold no objects.")
    print("Learning from", ", ".join(lesson["name"] for lesson in lessons), flush=True)
    torch.manual_seed(1)
    tuning.tune(model, examples, steps, report)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        whole = Path(scratch, output.name)
        network.save(model, whole, f"{credit} Fine-tuned on a user's own images.".strip())
        whole.replace(output)
    print(f"Saved {output}. Open it in the Nuclei step.")


def main() -> None:
    parser = argparse.ArgumentParser("voxcaliper-teach", description=__doc__)
    parser.add_argument("project", type=Path, help="a .voxcal file")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="the .voxmodel file to write"
    )
    parser.add_argument("--steps", type=int, default=400, help="how long to train (default: 400)")
    arguments = parser.parse_args()
    if arguments.steps < 1:
        parser.error("--steps must be 1 or more")
    try:
        teach(arguments.project, arguments.output, arguments.steps)
    except (ValueError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
