"""Runs clang-tidy on every source of a build, CUDA included, or on the ones named after it."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

ENVIRONMENT = Path(os.environ["CONDA_PREFIX"])
TOOLCHAIN = ["--target=x86_64-conda-linux-gnu", f"--gcc-toolchain={ENVIRONMENT}"]
SYSROOT = f"--sysroot={ENVIRONMENT}/x86_64-conda-linux-gnu/sysroot"
CUDA_HEADERS = ENVIRONMENT / "targets/x86_64-linux/include"
CUDA = [
    *("-x", "cuda", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"),
    f"--cuda-path={CUDA_HEADERS.parent}",
    *("-isystem", str(CUDA_HEADERS), "-isystem", str(CUDA_HEADERS / "cccl")),
]


def flags_for(source: str, command: str) -> list[str]:
    """The build's include paths and definitions; clang cannot read nvcc's other flags."""
    flags = ["-std=c++20", "-fPIC", *TOOLCHAIN, SYSROOT]
    if source.endswith(".cu"):
        return [*flags, *CUDA, f"-I{Path.cwd()}"]
    words = shlex.split(command)
    for word, following in pairwise(words):
        if word == "-isystem":
            flags += [word, following]
        elif word.startswith("-I") and "_autogen" in word:
            flags += ["-isystem", word[2:]]
        elif word.startswith(("-I", "-D")):
            flags.append(word)
    # One of Highway's targets shows all of our code.
    return [*flags, "-DHWY_COMPILE_ONLY_STATIC"]


def precompile(source: str, command: str) -> None:
    """Leaves clang's version of a precompiled header beside the build's own."""
    header = source.removesuffix(".cxx")
    call = ["clang-22", "-x", "c++-header", header, "-fpch-instantiate-templates", "-w"]
    subprocess.run([*call, *flags_for(source, command), "-o", f"{header}.clang"], check=True)


def passes(source: str, command: str) -> bool:
    call = ["clang-tidy", "--quiet", source, "--", *flags_for(source, command)]
    if header := re.search(r"-include (\S+/cmake_pch\.hxx)", command):
        call += ["-include-pch", f"{header[1]}.clang"]
    result = subprocess.run(call, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def our_sources_in(unit: Path, build: Path) -> set[Path]:
    """A unit is one source, or a batch that includes several."""
    names = (
        re.findall(r'#include "(.+)"', unit.read_text()) if unit.parent.name == "Unity" else [unit]
    )
    paths = {Path(name).resolve() for name in names}
    return {
        path for path in paths if path.is_relative_to(Path.cwd()) and not path.is_relative_to(build)
    }


def main(build: Path, only: list[str]) -> int:
    wanted = {Path(name).resolve() for name in only}
    entries = json.loads((build / "compile_commands.json").read_text())
    everything = {entry["file"]: entry["command"] for entry in entries}
    commands = {
        unit: command
        for unit, command in everything.items()
        if (sources := our_sources_in(Path(unit), build.resolve()))
        and (not wanted or sources & wanted)
    }
    headers = {
        unit: command
        for unit, command in everything.items()
        if unit.endswith("cmake_pch.hxx.cxx")
        and any(unit.removesuffix(".cxx") in user for user in commands.values())
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(precompile, headers, headers.values()))
        results = list(pool.map(passes, commands, commands.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
