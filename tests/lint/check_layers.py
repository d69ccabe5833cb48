"""Checks that each library's headers stay in their folders, and that layers depend one way."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What an include looks like, and the paths that may have one.
RULES = {
    "ITK": (r"(itk|gdcm|vnl|nifti|meta[A-Z])", ("engine/io/", "tests/benchmarks/itk_peer.cpp")),
    "file format": (r"(dcmtk/|tiff\w*\.h|png\.h|libexif/|NrrdIO)", ("engine/io/",)),
    "VTK": (r"(vtk|QVTK)", ("ui/views/",)),
    "OpenGL": (r"(GL/|QOpenGL)", ("ui/views/",)),
    "Qt": (r"(Q[A-Zt]|q[a-z]+\.h)", ("ui/", "app/window/", "tests/")),
    "CUDA": (r"(cuda|cub/|thrust/|nvtx|cooperative_groups|.*\.cuh)", ("kernels/",)),
    "engine": (r"engine/", ("engine/", "ui/", "app/", "tests/")),
    "ui": (r"ui/", ("ui/", "app/window/", "tests/")),
    "app": (r"app/", ("app/",)),
    "test": (r"tests/", ("tests/",)),
}


def includes_of(path: Path, seen: set[Path]) -> Iterator[str]:
    """Also those that arrive through our own headers."""
    for name in re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', path.read_text(), re.MULTILINE):
        yield name
        header = Path(name)
        if header not in seen and header.is_file():
            seen.add(header)
            yield from includes_of(header, seen)


def violations(path: Path) -> Iterator[str]:
    for name in sorted(set(includes_of(path, set()))):
        for library, (pattern, allowed) in RULES.items():
            if re.match(pattern, name) and not path.as_posix().startswith(allowed):
                yield f"{path}: reaches {name}, but {library} headers belong in {', '.join(allowed)}"


if __name__ == "__main__":
    problems = [problem for name in sys.argv[1:] for problem in violations(Path(name))]
    sys.exit("\n".join(problems) or None)
