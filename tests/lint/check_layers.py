"""Checks that layers depend one way, and that the core knows no task and no large library."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# What an include looks like, and the paths that may have one.
RULES = {
    "ITK": (r"(itk|gdcm|vnl|nifti|meta[A-Z])", ("engine/io/", "tests/benchmarks/itk_peer.cpp")),
    "file format": (
        r"(dcmtk/|tiff\w*\.h|png\.h|libexif/|NrrdIO|webp/|openslide/)",
        ("engine/io/",),
    ),
    "ONNX Runtime": (r".*onnxruntime", ("engine/models/network.cpp",)),
    "network": (r"curl/", ("engine/models/weights.cpp",)),
    "VTK": (r"(vtk|QVTK)", ("ui/views/",)),
    "OpenGL": (r"(GL/|QOpenGL)", ("ui/views/",)),
    "Qt": (r"(Q[A-Zt]|q[a-z]+\.h)", ("ui/", "app/window/", "tests/")),
    "CUDA": (r"(cuda|cub/|thrust/|nvtx|cooperative_groups|.*\.cuh)", ("kernels/",)),
    "engine": (r"engine/", ("engine/", "ui/", "app/", "tests/")),
    "ui": (r"ui/", ("ui/", "app/window/", "tests/")),
    "app": (r"app/", ("app/",)),
    "test": (r"tests/", ("tests/",)),
}

GENERAL = ("engine/data/", "engine/graph/")
IMAGE_OPERATIONS = ("engine/masks/", "engine/objects/", "engine/ops/", "engine/registration/")
NEEDS_FILES = ("engine/ops/annotations/", "engine/ops/files/", "engine/ops/models/")
# By folder, the only folders of the same layer that it may reach. The first that fits holds.
REACH = {
    ("engine/data/",): ("engine/data/",),
    ("engine/graph/",): (*GENERAL, "engine/masks/"),
    NEEDS_FILES: ("engine/",),
    IMAGE_OPERATIONS: GENERAL + IMAGE_OPERATIONS,
    ("ui/views/",): ("ui/session/", "ui/views/", "ui/widgets/"),
    ("ui/tools/",): ("ui/session/", "ui/tools/", "ui/views/", "ui/widgets/"),
    ("ui/panels/",): (
        "ui/panels/",
        "ui/session/",
        "ui/shell/",
        "ui/tools/",
        "ui/views/",
        "ui/widgets/",
    ),
}
TASK_WORDS = re.compile(r"task|margin|thickness|circles|detect|annotat|labelling", re.IGNORECASE)
MOST_LOOSE_FILES = 3
MOST_USERS_OF_THE_WINDOW = 3


def direct_includes_of(path: Path) -> list[str]:
    return re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', path.read_text(), re.MULTILINE)


def includes_of(path: Path, seen: set[Path]) -> Iterator[str]:
    """Also those that arrive through our own headers."""
    for name in direct_includes_of(path):
        yield name
        header = Path(name)
        if header not in seen and header.is_file():
            seen.add(header)
            yield from includes_of(header, seen)


def violations(path: Path) -> Iterator[str]:
    own = path.as_posix()
    reach = next((to for folders, to in REACH.items() if own.startswith(folders)), None)
    for name in sorted(set(includes_of(path, set()))):
        for library, (pattern, allowed) in RULES.items():
            if re.match(pattern, name) and not own.startswith(allowed):
                yield f"{own}: reaches {name}, but {library} headers belong in {', '.join(allowed)}"
        if reach and name.startswith(f"{path.parts[0]}/") and not name.startswith(reach):
            yield f"{own}: reaches {name}, but may only reach {', '.join(reach)}"
    if own.startswith(GENERAL) and (word := TASK_WORDS.search(path.read_text())):
        yield f'{own}: says "{word[0]}", but the core knows no task'


def crowding(paths: list[Path]) -> Iterator[str]:
    loose = Counter(path.parent.as_posix() for path in paths)
    for folder in ("engine", "ui"):
        if loose[folder] + 1 > MOST_LOOSE_FILES:  # With its CMakeLists.txt.
            yield f"{folder}/ holds over {MOST_LOOSE_FILES} files; give the new ones a folder"
    users = [str(path) for path in paths if "ui/shell/main_window.h" in direct_includes_of(path)]
    if len(users) > MOST_USERS_OF_THE_WINDOW:
        yield f"main_window.h is included by {', '.join(users)}; take a Workbench instead"


if __name__ == "__main__":
    sources = [Path(name) for name in sys.argv[1:]]
    problems = [problem for source in sources for problem in violations(source)]
    sys.exit("\n".join([*problems, *crowding(sources)]) or None)
