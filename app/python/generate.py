"""Writes steps.py and steps.pyi: a function for each operation, from its declaration.

Usage: generate.py PACKAGE, the folder that holds the built module.
"""

import importlib
import keyword
import re
import sys
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

Declared = dict[str, Any]

# Candidates that nothing has suppressed are of little use.
CHAINS = {"circles": ("circles", "suppress", "count")}
TYPES = {"number": "float", "segment": "int | str", "flag": "bool", "text": "str"}
INPUTS = {
    "image": ("Array", "an image"),
    "mask": ("Array", "a mask"),
    "labels": ("Array", "a label image"),
    "objects": ("Table | Array", "a table from another step, or a label image"),
}
UNITS = {
    "length": "In the unit of the spacing.",
    "volume": "An area or volume, in the unit of the spacing.",
}
HEAD = '''"""The window's steps. This file is generated from their declarations."""

import os
from collections.abc import Sequence
from typing import Any, Literal

from .arrays import Array
from .calls import Step
from .declare import Table
'''


class Argument(NamedTuple):
    name: str
    type: str
    default: str
    help: str

    def text(self) -> str:
        return f"{self.name}: {self.type}" + (f" = {self.default}" if self.default else "")


def name_of(key: str) -> str:
    return key.replace("-", "_") + "_" * keyword.iskeyword(key)


def argument_of_port(port: Declared, is_optional: bool) -> Argument:
    kind, noun = INPUTS[port["kind"]]
    if port["over_time"]:
        kind, noun = "Sequence[Table] | Array", "a table or a label image for each time point"
    return Argument(
        name_of(port["key"]),
        kind + " | None" * is_optional,
        "None" * is_optional,
        f"{port['label']}: {noun}.",
    )


def argument_of_param(param: Declared) -> Argument:
    is_automatic = param["default"] is None
    kind = f"Literal{param['choices']}" if param["kind"] == "choice" else TYPES[param["kind"]]
    help = [
        f"{param['label']}.",
        re.sub(r" \(--[^)]*\)", "", param["help"]),
        UNITS.get(param["dimension"], ""),
    ]
    help += ["None takes the window's default for this input."] * is_automatic
    return Argument(
        name_of(param["key"]),
        kind + " | None" * is_automatic,
        repr(param["default"]),
        " ".join(filter(None, help)),
    )


def shared_arguments(chain: list[Declared]) -> dict[str, Argument]:
    """Those that Step takes after the settings, in its order, and as far as the step has them."""
    first = chain[0]
    outputs = dict.fromkeys(port["key"] for own in reversed(chain) for port in own["outputs"])
    shared = {}
    for port in (port for own in chain for port in own["attached"]):
        actions = ", ".join(port["actions"] or ["ruler"])
        help = f"{port['label']}: each is an action, its points, and perhaps a radius. Actions: {actions}."
        shared["edits"] = Argument("edits", "Sequence[Sequence[Any]]", "()", help)
    if first["model"]:
        shared["model"] = Argument(
            "model",
            "str | os.PathLike[str] | None",
            "None",
            f"A .voxmodel file with a {first['model']}.",
        )
    shared["spacing"] = Argument(
        "spacing",
        "float | Sequence[float] | None",
        "None",
        "A voxel's size along each axis, in the array's order.",
    )
    shared["unit"] = Argument(
        "unit", "str | None", "None", "That of the spacing: nm, um, mm, cm or m."
    )
    if any(port["kind"] == "image" for port in first["inputs"]):
        help = "The axis of an image's channels. By default a last axis of 3 or 4 is colour."
        shared["channel_axis"] = Argument("channel_axis", "int | None", "None", help)
    help = f"What to return, or a tuple of those: {', '.join(outputs)}, or the settings that were used. By default the first."
    shared["outputs"] = Argument("outputs", "str | Sequence[str] | None", "None", help)
    return shared


def texts_of(ids: tuple[str, ...], chain: list[Declared]) -> tuple[str, str]:
    """The function, and its stub."""
    name, ports = ids[0], chain[0]["inputs"]
    inputs = [
        argument_of_port(
            port, port["optional"] or (port["key"] == "image" and ports[0]["kind"] == "labels")
        )
        for port in ports
    ]
    params = {param["key"]: argument_of_param(param) for own in chain for param in own["params"]}
    shared = shared_arguments(chain)
    arguments = [*inputs, *params.values(), *shared.values()]
    words = [each.text() for each in arguments]
    leads_with_number = len(inputs) == 1 and "float" in arguments[1].type and bool(params)
    words.insert(len(inputs) + leads_with_number, "*")
    lines = [*textwrap.wrap(chain[0]["help"], 92), "", "Parameters", "----------"]
    for each in arguments:
        lines += [
            each.name,
            *textwrap.wrap(each.help, 92, initial_indent="    ", subsequent_indent="    "),
        ]
    docstring = textwrap.indent("\n".join(lines).replace("\\", "\\\\"), "    ").lstrip()
    stub = (
        f"def {name}(\n"
        + "".join(f"    {word},\n" for word in words)
        + f') -> Any:\n    """{docstring}\n    """\n'
    )
    given = "".join(f"{each.name}, " for each in inputs)
    settings = ", ".join(f"{key!r}: {each.name}" for key, each in params.items())
    rest = [
        key if key in shared else "None"
        for key in ("edits", "model", "spacing", "unit", "channel_axis", "outputs")
    ]
    call = f"    return _{name}(({given}), {{{settings}}}, {', '.join(rest)})\n"
    return f"_{name} = Step{ids}\n\n\n{stub}{call}", stub


def main(package: Path) -> None:
    # Only the module itself, since the build has no NumPy.
    sys.path.insert(0, str(package))
    operations = importlib.import_module("_core").operations
    chains = [CHAINS.get(name, (name,)) for name in operations]
    texts = [texts_of(ids, [operations[each].declaration() for each in ids]) for ids in chains]
    head = f"{HEAD}\n__all__ = {sorted(operations)}\n"
    for index, file in enumerate(("steps.py", "steps.pyi")):
        source = "\n\n".join([head, *(each[index] for each in texts)])
        compile(source, file, "exec")
        (package / file).write_text(source, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
