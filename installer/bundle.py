"""Copies what the programs load from the build environment, and the licences of all of it.

Usage: bundle.py ENVIRONMENT FOLDER PROGRAM...
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

PLUGINS = [
    "iconengines/libqsvgicon.so",
    "imageformats/libqjpeg.so",
    "imageformats/libqsvg.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
    "platforms/libqxcb.so",
    "xcbglintegrations/libqxcb-glx-integration.so",
]
# NVIDIA's OpenGL driver loads these.
FOR_THE_DRIVER = ["libXext.so.6", "libxcb-dri3.so.0", "libxcb-present.so.0", "libdrm.so.2"]
FONTS = ["DejaVuSans", "Ubuntu-B", "Ubuntu-L", "Ubuntu-M", "Ubuntu-R", "UbuntuMono-R"]
COMPILED_IN = ["cli11", "cuda-cccl_linux-64", "cuda-cudart-static_linux-64", "nlohmann_json"]
# Packages whose licence text comes in another.
LICENSED_IN = {"libfreetype6": "freetype"}
# These have no licence text, and need none.
PUBLIC_DOMAIN = ["libsqlite"]
# Qt's LGPL and GCC's exception add to this text, and their packages leave it out.
GPL_PACKAGE, GPL_FILE = "ccache", "info/licenses/GPL-3.0.txt"


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)  # A running program keeps the old one.
    shutil.copyfile(source, target)


def libraries_of(files: list[Path], environment: Path) -> set[Path]:
    """By the names that they are loaded under. The C library is the system's."""
    listing = subprocess.run(["ldd", *files], capture_output=True, text=True, check=True).stdout
    found = {Path(name) for name in re.findall(r"=> (/.+) \(0x", listing)}
    return {path for path in found if path.resolve().is_relative_to(environment)}


def places_of(programs: list[Path], environment: Path) -> dict[Path, Path]:
    """The file to copy, by its place in the bundle. Plugins find their libraries three up."""
    places = {Path("qt6/plugins", name): environment / "lib/qt6/plugins" / name for name in PLUGINS}
    places |= {Path(name): environment / "lib" / name for name in FOR_THE_DRIVER}
    for library in libraries_of([*programs, *places.values()], environment):
        places[Path(library.name)] = library
    places |= {Path(f"fonts/{name}.ttf"): environment / f"fonts/{name}.ttf" for name in FONTS}
    (dcmtk,) = environment.glob("share/dcmtk*")
    for table in [*dcmtk.glob("csmapper/**/*"), *dcmtk.glob("esdb/**/*")]:
        if table.is_file():
            places["dcmtk" / table.relative_to(dcmtk)] = table
    return places


def packages_of(files: list[Path], environment: Path) -> list[dict[str, Any]]:
    names = {str(file.resolve().relative_to(environment)) for file in files}
    records = [
        json.loads(path.read_text()) for path in sorted(environment.glob("conda-meta/*.json"))
    ]
    used = {one["name"] for one in records if names & set(one["files"])}
    wanted = {LICENSED_IN.get(name, name) for name in [*used, *COMPILED_IN]}
    return [one for one in records if one["name"] in wanted]


def write_licences(packages: list[dict[str, Any]], environment: Path, folder: Path) -> None:
    lines = [
        "Voxcaliper comes with these conda-forge packages, or parts of them. Their licence texts are",
        "in the folders beside this file, with the recipe that says where their source code is.",
        "",
    ]
    for package in packages:
        info = Path(package["extracted_package_dir"]) / "info"
        if not info.is_dir():
            sys.exit(f"The licence of {package['name']} has been cleaned out of {info.parent}.")
        texts = {
            Path(name).name: environment / name
            for name in package["files"]
            if name.startswith("share/licenses/")
        }
        for file in info.glob("licenses/**/*"):
            if file.is_file():
                texts[str(file.relative_to(info / "licenses"))] = file
        for file in [*info.glob("recipe/meta.yaml"), *info.glob("recipe/recipe.yaml")]:
            texts[file.name] = file
        for name, file in texts.items():
            copy(file, folder / package["name"] / name)
        if package["name"] in PUBLIC_DOMAIN:
            notice = folder / package["name"] / "NOTICE.txt"
            notice.write_text("Its authors have placed it in the public domain.\n")
        lines.append(f"{package['name']} {package['version']}: {package['license']}")
    (record,) = environment.glob(f"conda-meta/{GPL_PACKAGE}-*.json")
    holder = Path(json.loads(record.read_text())["extracted_package_dir"])
    copy(holder / GPL_FILE, folder / "GPL-3.0.txt")
    (folder / "README.txt").write_text("\n".join(lines) + "\n")


def main(environment: Path, folder: Path, programs: list[Path]) -> None:
    places = places_of(programs, environment)
    for place, source in places.items():
        copy(source, folder / place)
    write_licences(
        packages_of(list(places.values()), environment),
        environment,
        folder.parent.parent / "share/doc/voxcaliper/third-party",
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
