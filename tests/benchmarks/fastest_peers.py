"""The CPU path beside the fastest library for each job, cold and warm, on generated and real data.

Usage: fastest_peers.py VOXCALIPER_CLI [TEXT]. It needs the package, and skips a peer that is not
installed: opencv-python-headless, connected-components-3d, edt, diplib, fast-slic, localthickness
and hotcoco.
"""

import contextlib
import io
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import labelling
import numpy as np
import reviewing
import tifffile
from bench import Library, scene
from finders import Array, discs

import voxcaliper as vx

THREADS = len(os.sched_getaffinity(0))
DATA = Path(os.environ.get("VOXCALIPER_DATA", Path(__file__).parents[3] / "shared/data"))


def dip_distance(dip: Array, mask: Array) -> Array:
    return np.asarray(dip.EuclideanDistanceTransform(mask.view(bool), "object", "separable"))


def fast_slic(_: Array, photo: Array) -> Array:
    count = photo.shape[0] * photo.shape[1] // 225
    return (
        import_module("fast_slic.avx2")
        .SlicAvx2(count, compactness=20, num_threads=THREADS)
        .iterate(photo)
    )


# By title: its module, and the call.
PEERS: dict[str, tuple[str, Callable[[Array, Array], Array]]] = {
    "OpenCV median 3": ("cv2", lambda cv2, a: cv2.medianBlur(a, 3)),
    "OpenCV median 5": ("cv2", lambda cv2, a: cv2.medianBlur(a, 5)),
    "OpenCV components": ("cv2", lambda cv2, a: cv2.connectedComponents(a, connectivity=8)[1]),
    "OpenCV Gaussian": (
        "cv2",
        lambda cv2, a: cv2.GaussianBlur(a, (17, 17), 2, borderType=cv2.BORDER_REPLICATE),
    ),
    "OpenCV distance": (
        "cv2",
        lambda cv2, a: cv2.distanceTransform(a, cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
    ),
    "OpenCV circles": (
        "cv2",
        lambda cv2, a: cv2.HoughCircles(a, cv2.HOUGH_GRADIENT, 1, 30, None, 100, 20, 10, 60),
    ),
    "cc3d": (
        "cc3d",
        lambda cc3d, a: cc3d.connected_components(
            a, 0, 26 if a.ndim == 3 else 8, binary_image=True
        ),
    ),
    "edt": ("edt", lambda edt, a: edt.edt(a.view(bool), parallel=THREADS)),
    "DIPlib": ("diplib", dip_distance),
    "fast-slic": ("fast_slic", fast_slic),
    "localthickness": ("localthickness", lambda own, a: own.local_thickness(a)),
}
# Their results may differ from ours, as other methods' do.
INEXACT = {"OpenCV circles", "fast-slic", "localthickness"}


class Job(NamedTuple):
    title: str
    make: Callable[[], Array]
    step: str
    settings: dict[str, float | str]
    peers: list[str]


def generated(name: str, side: int, axes: int, scale: int = 1, dtype: str = "") -> Array:
    values = scene(Library("cpu"), name, (side, side, side if axes == 3 else 1), 1)
    return (values * scale).astype(dtype or values.dtype)


@cache
def real(name: str, side: int) -> Array:
    """Mirrored up to that size."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [sys.argv[1], "convert", DATA / name, "-o", f"{folder}/a.tif", "--quiet"], check=True
        )
        values = tifffile.imread(f"{folder}/a.tif")
    whole = np.pad(values, [(0, max(side - length, 0)) for length in values.shape], "symmetric")
    return np.ascontiguousarray(whole[(slice(side),) * values.ndim])


def real_mask(name: str, side: int) -> Array:
    return vx.threshold(real(name, side)).view(np.uint8)


def jobs() -> Iterator[Job]:
    full: dict[str, float | str] = {"connectivity": "full"}
    yield Job(
        "Median of 3^2, 4096^2 uint8 noise",
        partial(generated, "noise", 4096, 2, 255, "uint8"),
        "median",
        {"radius": 1.5},
        ["OpenCV median 3"],
    )
    yield Job(
        "Median of 5^2, 4096^2 uint16 noise",
        partial(generated, "noise", 4096, 2, 65535, "uint16"),
        "median",
        {"radius": 2.9},
        ["OpenCV median 5"],
    )
    yield Job(
        "Components, 4096^2 blobs",
        partial(generated, "blobs", 4096, 2),
        "components",
        full,
        ["OpenCV components", "cc3d"],
    )
    yield Job(
        "Components, 256^3 blobs", partial(generated, "blobs", 256, 3), "components", full, ["cc3d"]
    )
    yield Job(
        "Gaussian of 2, 4096^2 noise",
        partial(generated, "noise", 4096, 2),
        "smooth",
        {"sigma": 2},
        ["OpenCV Gaussian"],
    )
    yield Job(
        "Distance, 4096^2 sparse",
        partial(generated, "sparse", 4096, 2),
        "distance",
        {},
        ["OpenCV distance", "edt", "DIPlib"],
    )
    yield Job(
        "Distance, 256^3 blobs",
        partial(generated, "blobs", 256, 3),
        "distance",
        {},
        ["edt", "DIPlib"],
    )
    yield Job(
        "Circles, discs",
        lambda: discs(1)[0],
        "circles",
        {"min-radius": 10, "max-radius": 60},
        ["OpenCV circles"],
    )
    if not DATA.exists():
        return
    yield Job(
        "SLIC, photo",
        lambda: labelling.photo(1).copy(),
        "superpixels",
        {"method": "slic", "size": 15},
        ["fast-slic"],
    )
    yield Job(
        "BASS, photo",
        lambda: labelling.photo(1).copy(),
        "superpixels",
        {"method": "bass", "size": 15},
        [],
    )
    nuclei, bone = (
        partial(real_mask, *each)
        for each in (("circles/nuclei.tif", 4096), ("volumes/bone_microct.mha", 256))
    )
    yield Job(
        "Median of 5^2, 4096^2 real nuclei",
        partial(real, "circles/nuclei.tif", 4096),
        "median",
        {"radius": 2.9},
        ["OpenCV median 5"],
    )
    yield Job(
        "Components, 4096^2 real nuclei", nuclei, "components", full, ["OpenCV components", "cc3d"]
    )
    yield Job("Components, 256^3 real bone", bone, "components", full, ["cc3d"])
    yield Job("Distance, 256^3 real bone", bone, "distance", {}, ["edt", "DIPlib"])
    yield Job("Thickness, 256^3 real bone", bone, "thickness", {}, ["localthickness"])


def warm_ms(call: Callable[[], Array]) -> float:
    first = timeit.timeit(call, number=1)
    return 1000 * (
        first if first > 2 else statistics.median(timeit.repeat(call, number=1, repeat=7))
    )


def first_call_ms(peer: str, path: Path) -> float:
    name, call = PEERS[peer]
    return 1000 * timeit.timeit(partial(call, import_module(name), tifffile.imread(path)), number=1)


def cold_ms(measure: Callable[..., float], *arguments: object) -> float:
    """Each time in a new process, once that has its library and its input."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 3000:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            times.append(pool.apply(measure, arguments))
    return statistics.median(times)


def agree(job: Job, ours: Array, theirs: Array) -> bool:
    if job.step != "components":
        return bool(np.allclose(ours, theirs, rtol=1e-5, atol=1e-5))
    pairs = len(np.unique(ours.astype(np.int64) << 32 | theirs))
    return pairs == len(np.unique(ours)) == len(np.unique(theirs))


def print_rows(job: Job, folder: Path) -> None:
    values, path = job.make(), folder / "in.tif"
    tifffile.imwrite(
        path,
        values,
        imagej=values.ndim == 3,
        metadata={"axes": "ZYX"} if values.ndim == 3 and values.shape[2] > 3 else {},
    )
    flags = [f"--{key}={value}" for key, value in job.settings.items()]
    output = folder / ("out.csv" if job.step == "circles" else "out.nii")
    call = [
        sys.argv[1],
        job.step,
        str(path),
        *flags,
        "-o",
        str(output),
        "--device=cpu",
        "--json",
        "--quiet",
    ]
    cold = statistics.median(
        json.loads(subprocess.check_output(call))["compute_ms"] for _ in range(5)
    )
    ours = partial(
        getattr(vx, job.step),
        values,
        **{key.replace("-", "_"): value for key, value in job.settings.items()},
    )
    warm = warm_ms(ours)
    peers = [peer for peer in job.peers if find_spec(PEERS[peer][0])]
    for peer in peers:
        theirs = partial(PEERS[peer][1], import_module(PEERS[peer][0]), values)
        if peer not in INEXACT and not agree(job, ours(), theirs()):
            sys.exit(f"{job.title}: {peer} gives another result.")
        times = cold_ms(first_call_ms, peer, path), warm_ms(theirs)
        print(
            f"| {job.title} | {cold:.1f}; {warm:.1f} | {peer} | {times[0]:.1f}; {times[1]:.1f} | {times[0] / cold:.1f}; {times[1] / warm:.1f} |",
            flush=True,
        )
    if not peers:
        print(f"| {job.title} | {cold:.1f}; {warm:.1f} | | | |", flush=True)


def hotcoco_ms(results: Path, truth: Path, expected: float) -> float:
    hotcoco = import_module("hotcoco")
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        known = hotcoco.COCO(str(truth))
        peer = hotcoco.COCOeval(known, known.load_res(str(results)), "bbox")
        peer.evaluate(), peer.accumulate(), peer.summarize()
    seconds = time.perf_counter() - start
    if abs(peer.stats[0] - expected) > 1e-9:
        raise ValueError("hotcoco gives another AP.")
    return 1000 * seconds


def print_coco_row(title: str, folder: Path) -> None:
    """Ours is the whole process, from its start."""
    results, truth = reviewing.write_data_set(folder)
    run = partial(
        subprocess.check_output,
        [sys.argv[1], "evaluate", results, "--truth", truth, "--device=cpu", "--json", "--quiet"],
    )
    ours = warm_ms(run)
    theirs = (
        cold_ms(hotcoco_ms, results, truth, json.loads(run())["AP"])
        if find_spec("hotcoco")
        else np.nan
    )
    print(f"| {title} | {ours:.0f} | hotcoco | {theirs:.0f} | {theirs / ours:.1f} |")


def main(only: str) -> None:
    warnings.simplefilter("ignore", vx.Notice)
    print(
        "| Work | Ours cold; warm, ms | Peer | Peer cold; warm, ms | Ratio |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for job in jobs():
            if only.lower() in job.title.lower():
                print_rows(job, Path(folder))
        if only.lower() in (title := "COCO's twelve numbers, from files").lower():
            print_coco_row(title, Path(folder))


if __name__ == "__main__":
    main("".join(sys.argv[2:]))
