"""Registers the public lung and kidney pairs beside elastix and greedy, and scores the landmarks.

Usage: registering.py VOXCALIPER_CLI [DEVICE]. It needs SimpleITK, which applies every transform,
and skips a peer that is not installed: itk-elastix and picsl-greedy.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

sitk = import_module("SimpleITK")
DATA = Path(os.environ.get("VOXCALIPER_DATA", Path(__file__).parents[3] / "shared/data"))

# Seconds without reading and writing, and the displacement field.
Fit = tuple[float, Any]
Array = Any


def ours(fixed: str, moving: str, method: str) -> Fit:
    call = [str(Path(PROGRAM).resolve()), "register", fixed, moving, "--method", method, "--json"]
    call += ["--device", DEVICE, "--transform", f"{FOLDER}/field.nrrd"]
    times = [json.loads(subprocess.check_output(call))["compute_ms"] for _ in range(3)]
    return statistics.median(times) / 1000, sitk.ReadImage(f"{FOLDER}/field.nrrd")


def elastix(fixed: str, moving: str, method: str) -> Fit:
    itk = import_module("itk")
    images = [itk.imread(path, itk.F) for path in (fixed, moving)]
    stages = itk.ParameterObject.New()
    for name in ["rigid"] if method == "rigid" else ["rigid", "affine", "bspline"]:
        stage = stages.GetDefaultParameterMap(name)
        stage["AutomaticTransformInitialization"] = ["true"]
        stage["WriteResultImage"] = ["false"]
        stages.AddParameterMap(stage)
    register = itk.elastix_registration_method
    start = time.perf_counter()
    _, found = register(*images, parameter_object=stages)
    seconds = time.perf_counter() - start
    field = itk.transformix_deformation_field(images[1], found, output_directory=FOLDER)
    itk.imwrite(field, f"{FOLDER}/field.nrrd")
    return seconds, sitk.ReadImage(f"{FOLDER}/field.nrrd")


def greedy(fixed: str, moving: str, method: str) -> Fit:
    images = {"f": sitk.ReadImage(fixed), "m": sitk.ReadImage(moving)}
    axes = images["f"].GetDimension()
    program = getattr(import_module("picsl_greedy"), f"Greedy{axes}D")()
    common = f"-V 0 -i f m -m NCC {'x'.join('2' * axes)} -n 100x50x10"
    freedom = 6 if method == "rigid" else 12
    start = time.perf_counter()
    program.execute(f"{common} -a -dof {freedom} -ia-image-centers -o a", a=None, **images)
    if method != "rigid":
        program.execute(f"{common} -it a -o w", w=None)
    seconds = time.perf_counter() - start
    program.execute(f"-V 0 -rf f -r {'a' if method == 'rigid' else 'w a'} -rc all", all=None)
    return seconds, program["all"]


def landmarks(pair: str, name: str) -> Array:
    path = DATA / "registration" / pair
    if pair == "lung":
        return np.loadtxt(path / f"{name}_points.txt", skiprows=2)
    return np.loadtxt(path / f"{name}_points.csv", skiprows=1, delimiter=",")[:69, 1:]


def in_grey(path: str) -> str:
    """The peers take no colour."""
    image = sitk.ReadImage(path)
    if image.GetNumberOfComponentsPerPixel() > 1:
        image = sitk.GetImageFromArray(sitk.GetArrayFromImage(image).mean(axis=-1))
    grey = f"{FOLDER}/{Path(path).stem}.mha"
    sitk.WriteImage(sitk.Cast(image, sitk.sitkFloat32), grey)
    return grey


def row(pair: str, register: Callable[[], Fit]) -> str:
    seconds, field = register()
    transform = sitk.DisplacementFieldTransform(sitk.Cast(field, sitk.sitkVectorFloat64))
    moved = [transform.TransformPoint(point) for point in landmarks(pair, "fixed")]
    errors = np.linalg.norm(moved - landmarks(pair, "moving"), axis=1)
    return f"{seconds:.2f} | {errors.mean():.2f} | {np.median(errors):.2f}"


def main() -> None:
    peers = {elastix: "itk", greedy: "picsl_greedy"}
    print("| Pair | Method | Program | Seconds | Mean error | Median error |\n" + "|---" * 6 + "|")
    for pair, ending in (("lung", "mha"), ("kidney", "jpg")):
        fixed, moving = (f"{DATA}/registration/{pair}/{n}.{ending}" for n in ("fixed", "moving"))
        for method in ("rigid", "deformable")[pair == "kidney" :]:
            fits = {"ours": partial(ours, fixed, moving, method)}
            for peer in (peer for peer, module in peers.items() if find_spec(module)):
                fits[peer.__name__] = partial(peer, in_grey(fixed), in_grey(moving), method)
            for name, fit in fits.items():
                print(f"| {pair} | {method} | {name} | {row(pair, fit)} |", flush=True)


if __name__ == "__main__":
    PROGRAM, DEVICE = (*sys.argv[1:], "cpu")[:2]
    with tempfile.TemporaryDirectory() as FOLDER:
        main()
