"""Times each kernel beside its peer on the same inputs, and slider to frame in the real window."""

import argparse
import importlib
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import cores
import finders
import labelling
import large
import measures
import numpy as np
import reviewing
import scale
from finders import Row, Work

# A NumPy or CuPy array, with axes z, y, x.
Array = Any
Size = tuple[int, int, int]
Spacing = tuple[float, float, float]

SEEDS = (1, 2)
SIGMA = 2.0


class Library:
    """NumPy with SciPy on the CPU, or CuPy on the card."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.on_card = device == "cuda"
        self.arrays = importlib.import_module("cupy" if self.on_card else "numpy")
        self.ndimage = importlib.import_module(
            "cupyx.scipy.ndimage" if self.on_card else "scipy.ndimage"
        )

    def to_host(self, array: Array) -> Array:
        return array.get() if self.on_card else array

    def median_ms(self, function: Callable[[Array], Array], inputs: list[Array]) -> float:
        times = []
        for i in range(len(inputs) + (15 if self.on_card else 3)):
            start = time.perf_counter()
            function(inputs[i % len(inputs)])
            if self.on_card:
                self.arrays.cuda.Device().synchronize()
            times.append(1000 * (time.perf_counter() - start))
        return statistics.median(times[len(inputs) :])

    def bytes_per_ms(self) -> float:
        """Read and written by a plain copy, on all threads."""
        threads = 1 if self.on_card else len(os.sched_getaffinity(0))
        size = 1 << (31 if self.on_card else 29)  # Enough to outweigh the call itself.
        source, target = self.arrays.ones((2, threads, size // threads), np.uint8)
        with ThreadPoolExecutor(threads) as pool:
            ms = self.median_ms(lambda _: list(pool.map(self.arrays.copyto, target, source)), [0])
        return float(2 * source.nbytes / ms)


@lru_cache(maxsize=len(SEEDS))
def scene(library: Library, name: str, size: Size, seed: int) -> Array:
    shape = [length for length in reversed(size) if length > 1]
    noise = library.arrays.random.default_rng(seed).random(shape, dtype=np.float32)
    if name == "blobs":
        return (library.ndimage.gaussian_filter(noise, 6) > 0.5).astype(np.uint8)
    if name == "bone":
        smooth = library.ndimage.gaussian_filter(noise, 5) - 0.5
        return (abs(smooth) < 0.32 * smooth.std()).astype(np.uint8)
    if name == "sparse":
        return (noise >= 1e-4).astype(np.uint8)
    if name == "ball":
        squares = (library.arrays.arange(size[0], dtype=np.float32) / size[0] - 0.503) ** 2
        return (squares + squares[:, None] + squares[:, None, None] < 0.49**2).astype(np.uint8)
    if name == "foam":
        return (library.ndimage.gaussian_filter(noise, 1.5) > 0.5).astype(np.uint8)
    if name == "labels":
        return (noise * 8).astype(np.uint8)
    return noise


@dataclass
class Case:
    kernel: str
    scene: str
    size: Size
    spacing: Spacing = (0.7, 0.7, 2.5)
    parameter: float = 0

    def title(self) -> str:
        shape = "x".join(str(length) for length in self.size if length > 1)
        spacing = "" if self.spacing == Case.spacing else f", spacing {self.spacing}"
        return f"{self.kernel}, {shape} {self.scene}{spacing}"

    def peer(self, library: Library) -> tuple[str, Callable[[Array], Array]]:
        steps = [step for step, n in zip(self.spacing, self.size, strict=True) if n > 1][::-1]
        # CuPy's faster output type, which is also ours.
        single = {"float64_distances": False} if library.on_card else {}
        widths = [self.parameter / step for step in steps]
        peers: dict[str, tuple[str, Callable[[Array], Array]]] = {
            "distance": (
                "SciPy",
                lambda a: library.ndimage.distance_transform_edt(a, sampling=steps, **single),
            ),
            "gaussian": (
                "SciPy",
                lambda a: library.ndimage.gaussian_filter(a, widths, mode="nearest"),
            ),
            "components": ("SciPy", lambda a: library.ndimage.label(a)[0]),
            "median": ("SciPy", lambda a: library.ndimage.median_filter(a, 3, mode="nearest")),
            "threshold": ("NumPy", lambda a: a > self.parameter),
            "label": ("NumPy", lambda a: a == int(self.parameter)),
            "histogram": ("NumPy", lambda a: library.arrays.histogram(a, 4096, (0, 1))[0]),
        }
        name, function = peers[self.kernel]
        return "CuPy" if library.on_card else name, function


def cases(library: Library) -> Iterator[Case]:
    side = 512 if library.on_card else 256
    cube = (side, side, side)
    yield Case("distance", "blobs", cube)
    # Most spacings of CT are in no simple ratio, which takes longer keys.
    for name in ("blobs", "ball", "foam") if library.on_card else ("blobs",):
        yield Case("distance", name, cube, (0.683594, 0.683594, 1.25))
    if library.on_card:
        yield Case("distance", "sparse", cube)
        yield Case("distance", "blobs", (512, 512, 40))
        yield Case("distance", "blobs", (4096, 4096, 1))
        yield Case("distance", "blobs", (1024, 1024, 1024))
    yield Case("gaussian", "noise", cube, parameter=SIGMA)
    yield Case("components", "blobs", cube)
    yield Case("median", "noise", cube, (1, 1, 1), 1.8)
    yield Case("threshold", "noise", cube, parameter=0.5)
    yield Case("histogram", "noise", cube)
    yield Case("label", "labels", cube, parameter=3)


def run_kernel(
    programs: Path, kernel: str, device: str, case: Case, inputs: list[Array]
) -> tuple[Work, Array]:
    kinds = {"threshold": "uint8", "label": "uint8", "histogram": "int64", "components": "uint32"}
    call = [kernel, device, *case.size, *case.spacing, case.parameter]
    return finders.time_ours(programs, call, inputs, kinds.get(kernel, "float32"))


def row_of(case: Case, ours: tuple[Work, Array], name: str, peer: tuple[float, Array]) -> Row:
    theirs = peer[1].ravel().astype(np.float32)
    return (
        case.title(),
        ours[0],
        name,
        peer[0],
        float(np.abs(ours[1] - theirs).max() / theirs.max()),
    )


def kernel_rows(programs: Path, library: Library, only: str) -> Iterator[Row]:
    for case in cases(library):
        if only not in case.title():
            continue
        inputs = [scene(library, case.scene, case.size, seed) for seed in SEEDS]
        copies = [library.to_host(array) for array in inputs]
        ours = run_kernel(programs, case.kernel, library.device, case, copies)
        if case.kernel == "distance" and not library.on_card:
            work, signed = run_kernel(programs, "maurer", "cpu", case, copies)
            yield row_of(case, ours, "ITK Maurer", (work.ms, signed.clip(0)))
        name, function = case.peer(library)
        peer = library.median_ms(function, inputs), library.to_host(function(inputs[0]))
        yield row_of(case, ours, name, peer)

    def on_host(name: str, side: int) -> list[Array]:
        return [library.to_host(scene(library, name, (side,) * 3, seed)) for seed in SEEDS]

    yield from finders.rows(programs, library.device, only)
    yield from measures.rows(programs, library.device, only, on_host)
    yield from labelling.rows(programs, library.device, only)
    yield from reviewing.rows(programs, library.device, only)


def time_kernels(programs: Path, library: Library, only: str) -> bool:
    """Returns whether the outputs agree. What is NaN was not measured, for want of the peer."""
    bandwidth = library.bytes_per_ms()
    print(f"A copy moves {bandwidth / 1e6:.0f} GB/s; the floor is its time for a row's bytes.\n")
    print(
        "| Kernel | Ours, ms | MB | Floor | Card MB | Peer | Peer, ms | Ratio | Largest difference |"
    )
    print("|---" * 9 + "|")
    agreed = True
    for title, (ms, moved, held), name, peer, difference in kernel_rows(programs, library, only):
        ours = f"{ms:.2f} | {moved / 1e6:.3g} | {moved / bandwidth / ms:.1%} | {held / 1e6:.0f}"
        theirs = f"{name} | {peer:.2f} | {peer / ms:.1f}x"
        print(f"| {title} | {ours} | {theirs} | {difference:.0e} |", flush=True)
        agreed &= difference <= 1e-5 or (name == "none" and bool(np.isnan(difference)))
    return agreed


def time_starts(programs: Path, device: str) -> None:
    command = finders.command_line(programs)
    with tempfile.TemporaryDirectory() as folder:
        picture = f"{folder}/start.png"
        window = [command[: -len("-cli")], "--device", device, "--screenshot"]
        for title, call in (
            ("The window, to a saved picture and exit", window),
            ("info on that picture", [command, "info", "--quiet"]),
        ):
            run = partial(subprocess.check_output, [*call, picture])
            print(f"{title}: {statistics.median(timeit.repeat(run, number=1)):.2f} s", flush=True)


def run_with_package(programs: Path, script: str, argument: str | Path) -> None:
    print(flush=True)
    subprocess.run(
        [sys.executable, "-B", Path(__file__).with_name(script), argument],
        env=os.environ | {"PYTHONPATH": str(programs.parent / "python")},
        check=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help="holds the compiled halves")
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], help="by default cuda if CuPy is there"
    )
    parser.add_argument("--only", default="", help="run the rows whose title contains this")
    options = parser.parse_args()
    device = options.device or ("cuda" if importlib.util.find_spec("cupy") else "cpu")

    print(f"Device: {device}; CPU threads: {len(os.sched_getaffinity(0))}\n")
    library = Library(device)
    agreed = time_kernels(options.programs, library, options.only)
    if options.only in "fastest peers" and not library.on_card:
        run_with_package(
            options.programs, "fastest_peers.py", finders.command_line(options.programs)
        )
    if options.only in "from python":
        run_with_package(options.programs, "from_python.py", device)
    if options.only in "cores":
        agreed &= cores.print_table(
            options.programs,
            lambda name, side: library.to_host(scene(library, name, (side,) * 3, 1)),
        )
    if options.only in "slabs" and library.on_card:
        blobs = library.to_host(scene(library, "blobs", (1024, 1024, 1024), 1))
        agreed &= large.check_slabs(options.programs, blobs)
    if options.only in "slider to frame":
        print(flush=True)
        side = "512" if device == "cuda" else "128"
        for drag in (
            "512" if device == "cuda" else "256",
            f"margin{side}",
            f"split{side}",
            "discs",
            "search",
            "crowd",
        ):
            subprocess.run([options.programs / "latency_bench", device, drag], check=True)
    if options.only in "slider to frame, labelling":
        labelling.time_window(options.programs, device)
    if options.only in "slider to frame, detections":
        reviewing.time_window(options.programs, device)
    if options.only in "nuclei and classes":
        side = "2048" if device == "cuda" else "1024"
        subprocess.run([options.programs / "learning_bench", device, side], check=True)
        for drag in ("nuclei", "classes"):
            subprocess.run([options.programs / "latency_bench", device, drag], check=True)
    if options.only in "growing":
        subprocess.run([options.programs / "segmenting_bench", device], check=True)
    if options.only in "surfaces":
        subprocess.run([options.programs / "surfaces_bench", device], check=True)
        subprocess.run([options.programs / "latency_bench", device, "organs"], check=True)
    if options.only in "long lists of steps":
        for steps in ("chain200", "rejoin30"):
            subprocess.run([options.programs / "latency_bench", device, steps], check=True)
    if options.only in "start":
        time_starts(options.programs, device)
    if options.only in "soak":
        subprocess.run([options.programs / "latency_bench", device, "soak48"], check=True)
    scale.print_table(options.programs, device, options.only)
    if options.only == "huge":
        agreed &= large.print_table(options.programs, device)
    if not agreed:
        print("An output is wrong, or off its peer's by more than 1e-5 of the largest value.")
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
