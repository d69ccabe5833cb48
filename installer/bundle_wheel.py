"""Puts the libraries that the Python module loads beside it, with their licences.

They get names of their own, so that no other package's copy is taken for them.
Usage: bundle_wheel.py ENVIRONMENT MODULE
"""

import subprocess
import sys
from pathlib import Path

import bundle

FROM_THE_SYSTEM = ("libstdc++", "libgcc_s")


def main(environment: Path, module: Path) -> None:
    def patch(file: Path, *words: str) -> None:
        subprocess.run([environment / "bin/patchelf", *words, file], check=True)

    patch(module, "--set-rpath", str(environment / "lib"))
    libraries = [
        library
        for library in bundle.libraries_of([module], environment)
        if not library.name.startswith(FROM_THE_SYSTEM)
    ]
    names = {
        library.name: library.name.replace("lib", "libvoxcaliper-", 1) for library in libraries
    }
    for library in libraries:
        bundle.copy(library, module.with_name(names[library.name]))
        patch(module.with_name(names[library.name]), "--set-soname", names[library.name])
    for file in [module, *map(module.with_name, names.values())]:
        patch(file, "--set-rpath", "$ORIGIN")
        for old, new in names.items():
            patch(file, "--replace-needed", old, new)
    packages = bundle.packages_of([*libraries, environment / "lib/libstdc++.so.6"], environment)
    bundle.write_licences(packages, environment, module.with_name("third-party"))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
