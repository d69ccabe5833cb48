"""Runs plug-ins for the programs, which have this text built in. It needs Python 3.10 and NumPy.

Its arguments are the plug-in folder and the text of declare.py. Its standard input is a socket, on
which it first sends what it has found. A request is a file of arrays, and then a message.
"""

import faulthandler
import hashlib
import importlib.metadata
import importlib.util
import inspect
import json
import math
import mmap
import os
import re
import signal
import socket
import sys
import threading
import time
import traceback
import types
import typing
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

try:
    import numpy as np
except ImportError:
    sys.exit(f"{sys.executable} lacks NumPy. Install that, or choose another Python.")

Message = dict[str, Any]
IMAGES = ("image", "channels", "mask", "labels")
MOST_SECONDS_TO_LOAD = 120


class Unfit(Exception):
    """A step does not keep to the rules. Its message says it all, with no traceback."""


def title_of(name: str) -> str:
    return name.replace("_", " ").capitalize()


def kind_of(hint: Any) -> str:
    marks = [
        mark for mark in getattr(hint, "__metadata__", ()) if str(mark).startswith("voxcaliper:")
    ]
    return marks[0].partition(":")[2] if marks else str(getattr(hint, "voxcaliper_kind", ""))


def type_in(hint: Any) -> Any:
    return hint.__origin__ if hasattr(hint, "__metadata__") else hint


def slider_of(name: str, hint: Any, default: float) -> Message:
    given = [mark for mark in getattr(hint, "__metadata__", ()) if hasattr(mark, "high")]
    reach = 4 * abs(default) or (10 if type_in(hint) is int else 1)
    low, high, step = given[0] if given else (-reach if default < 0 else 0, reach, None)
    if not (low <= default <= high and 0 < high - low < math.inf and (step or 1) > 0):
        raise Unfit(f"The Range of {name} must rise, and hold its default.")
    step = step or (
        1 if type_in(hint) is int else 10.0 ** math.floor(math.log10((high - low) / 100))
    )
    numbers = {"default": default, "low": low, "high": high, "step": step}
    flags = {"limited": bool(given), "length": kind_of(hint) == "length"}
    return {key: float(value) for key, value in numbers.items()} | flags


def param_of(name: str, hint: Any, default: Any) -> Message:
    marks = getattr(hint, "__metadata__", ())
    helps = [mark for mark in marks if isinstance(mark, str) and not mark.startswith("voxcaliper:")]
    param = {"key": name.replace("_", "-"), "label": title_of(name), "help": " ".join(helps)}
    own = type_in(hint)
    choices = typing.get_args(own) if typing.get_origin(own) is typing.Literal else ()
    if default in choices:
        return param | {"default": str(default), "choices": [str(each) for each in choices]}
    if own in (bool, str) and isinstance(default, own):
        return param | {"default": default}
    if own in (int, float) and isinstance(default, int | float):
        return param | slider_of(name, hint, default)
    raise Unfit(
        f"{name} needs a type: voxcaliper.Image, Channels, Mask, Labels or Spacing; "
        "or float, int, bool, str or Literal, with a default of that type."
    )


def outputs_of(hint: Any, label: str) -> list[Message]:
    kinds = [
        kind_of(each)
        for each in (typing.get_args(hint) if typing.get_origin(hint) is tuple else [hint])
    ]
    if not kinds or not set(kinds) <= {*IMAGES, "table", "numbers"}:
        raise Unfit(
            "Its return type must be voxcaliper.Image, Mask, Labels, Table or Numbers, or a tuple of those."
        )
    kinds = [kind.replace("channels", "image") for kind in kinds]
    keys = [
        kind + str(kinds[: i + 1].count(kind) if kind in kinds[:i] else "")
        for i, kind in enumerate(kinds)
    ]
    return [{"key": key, "label": f"{label}: {key}" if i else label} for i, key in enumerate(keys)]


def declaration_of(function: Any) -> Message:
    if not re.fullmatch("[a-z][a-z0-9_]*", function.__name__):
        raise Unfit("Its name must be small letters, digits and underscores.")
    hints = typing.get_type_hints(function, include_extras=True)
    label = function.voxcaliper_step["label"] or title_of(function.__name__)
    inputs, params = [], []
    for name, parameter in inspect.signature(function).parameters.items():
        kind = kind_of(hints.get(name))
        if not re.fullmatch("[a-zA-Z][a-zA-Z0-9_]*", name):
            raise Unfit(f"The name {name} must be plain letters, digits and underscores.")
        if kind in IMAGES:
            inputs.append({"key": name, "label": title_of(name), "kind": kind})
        elif kind != "spacing":
            params.append(param_of(name, hints.get(name), parameter.default))
    if not inputs:
        raise Unfit("It must take a voxcaliper.Image, Channels, Mask or Labels.")
    return {
        "name": function.__name__,
        "label": label,
        "help": " ".join((inspect.getdoc(function) or label).split("\n\n")[0].split()),
        "inputs": inputs,
        "params": params,
        "outputs": outputs_of(hints.get("return"), label),
    }


def described(error: BaseException) -> str:
    """A line with the cause, and then the traceback without this script's part."""
    if isinstance(error, Unfit):
        return str(error)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<")
    ]
    *where, cause = traceback.format_exception_only(type(error), error)
    lines = [
        cause,
        "Traceback (most recent call last):\n",
        *traceback.format_list(frames[-12:]),
        *where,
    ]
    return "".join(lines).rstrip()


def imported(script: Path) -> types.ModuleType:
    """Under a name that hides no package, and from its text, since a cached one may be stale."""
    module = types.ModuleType(f"voxcaliper_plugin_{script.stem}")
    module.__file__ = str(script)
    sys.modules[module.__name__] = module
    exec(compile(script.read_bytes(), script, "exec"), vars(module))
    return module


def code_in(folder: Path) -> list[Path]:
    """The scripts, and the packages beside them, since any of these can import any other."""
    scripts = list(folder.glob("[!.]*.py"))
    for package in {each.parent for each in folder.glob("[!.]*/*.py")}:
        scripts += package.rglob("[!.]*.py")
    return sorted(each for each in scripts if each.is_file() and os.access(each, os.R_OK))


def sources_in(folder: Path, code: list[Path]) -> Iterator[tuple[str, Callable[[], Any], str]]:
    """Each one's name, what loads it, and what changes when its helpers do."""
    helpers = hashlib.sha256(b"".join(each.read_bytes() for each in code))
    for script in code:
        if script.parent == folder and script.name[0] != "_":
            yield script.name, partial(imported, script), helpers.hexdigest()
    for entry in importlib.metadata.entry_points(group="voxcaliper.steps"):
        yield entry.value, entry.load, entry.dist.version if entry.dist else ""


def find_steps(folder: Path, functions: dict[str, Any]) -> Message:
    steps, problems = [], []
    code = code_in(folder)
    for source, load, version in sources_in(folder, code):
        try:
            loaded = load()
        except BaseException as error:
            problems.append(f"The plug-in {source} does not load: {described(error)}")
            continue
        for function in [loaded] if callable(loaded) else list(vars(loaded).values()):
            if not inspect.isfunction(function) or "voxcaliper_step" not in vars(function):
                continue
            try:
                if functions.get(function.__name__, function) is not function:
                    raise Unfit("Another step has that name.")
                text = Path(inspect.getfile(inspect.unwrap(function))).read_bytes()
                digest = hashlib.sha256(text + version.encode()).hexdigest()
                steps.append(declaration_of(function) | {"version": digest})
                functions[function.__name__] = function
            except Exception as error:
                problems.append(
                    f"The step {function.__name__} in {source} cannot be used: {described(error)}"
                )
    return {"steps": steps, "problems": problems, "files": list(map(str, code))}


def arguments_of(function: Any, request: Message, shape: list[int], memory: mmap.mmap) -> Message:
    hints = typing.get_type_hints(function, include_extras=True)
    arguments: Message = {}
    for name in inspect.signature(function).parameters:
        kind, own = kind_of(hints[name]), type_in(hints[name])
        if kind in IMAGES:
            given = request["inputs"][name]
            planes = np.ndarray([given["channels"], *shape], given["type"], memory, given["offset"])
            array = np.moveaxis(planes, 0, -1) if kind == "channels" else planes[0]
            needs_integers = kind == "labels" and array.dtype.kind == "f"
            arguments[name] = (
                array.view(bool)
                if kind == "mask"
                else array.astype(np.int64)
                if needs_integers
                else array
            )
        elif kind == "spacing":
            arguments[name] = tuple(request["spacing"][len(shape) - 1 :: -1])
        else:
            value = request["params"][name.replace("_", "-")]
            choices = {str(each): each for each in typing.get_args(own)}
            arguments[name] = (
                choices[value] if choices else round(value) if own is int else own(value)
            )
    return arguments


def array_of(value: Any) -> Any:
    return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)


def planes_of(kind: str, value: Any, shape: list[int]) -> list[Any]:
    array = array_of(value)
    has_channels = kind == "image" and list(array.shape[:-1]) == shape and array.size > 0
    if list(array.shape) != shape and not has_channels:
        raise Unfit(f"Its {kind} must have the input's shape {tuple(shape)}, not {array.shape}.")
    if array.dtype.kind not in "biuf":
        raise Unfit(f"Its {kind} must hold real numbers, not {array.dtype}.")
    if kind == "image":
        return [
            plane.astype(np.float32, "C")
            for plane in (np.moveaxis(array, -1, 0) if has_channels else [array])
        ]
    if array.dtype.kind == "f" and (array != np.rint(array)).any():
        raise Unfit(f"Its {kind} must hold whole numbers. Threshold it, or return it as an Image.")
    if kind == "labels" and (array.min() < 0 or array.max() >= 2**32):
        raise Unfit("Its labels must be from 0 to 4294967295.")
    return [np.ascontiguousarray(array != 0) if kind == "mask" else array.astype(np.uint32, "C")]


def number_of(value: Any) -> float | str:
    return float(value) if math.isfinite(value) else str(float(value))


def table_of(table: Any) -> Message:
    columns = []
    for key, cells in table.items():
        column = array_of(cells)
        if column.ndim != 1:
            raise Unfit(f"The column {key} must have one axis.")
        listed = (
            {"values": [number_of(cell) for cell in column]}
            if column.dtype.kind in "biuf"
            else {"texts": [str(cell) for cell in column]}
        )
        units = getattr(table, "units", None)
        columns.append(
            {"key": str(key), "unit": str(units.get(key, "")) if isinstance(units, dict) else ""}
            | listed
        )
    lengths = {len(cells) for _, cells in table.items()}
    if len(lengths) > 1:
        raise Unfit("The columns of its table must be equally long.")
    return {"columns": columns, "rows": max(lengths, default=0)}


def packed(kind: str, value: Any, shape: list[int], file: typing.BinaryIO) -> Any:
    if kind in IMAGES:
        offsets = []
        for plane in planes_of(kind, value, shape):
            offsets.append(file.seek(0, os.SEEK_END))
            file.write(plane.data)
        return offsets
    if not hasattr(value, "items"):
        raise Unfit(f"Its {kind} must be a dict, not {type(value).__name__}.")
    if kind == "table":
        return table_of(value)
    return [
        {"key": str(key), "label": title_of(str(key)), "value": number_of(own)}
        for key, own in value.items()
    ]


def interrupt(*_: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def answer(function: Any, request: Message, file: typing.BinaryIO) -> Message:
    if function is None:
        raise Unfit("Its function is gone. Choose Edit > Plug-ins to see what was found.")
    width, height, depth = request["size"]
    shape = [depth, height, width] if depth > 1 else [height, width]
    # A private mapping, so that the function may change or keep its arrays.
    memory = mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE)
    arguments = arguments_of(function, request, shape, memory)
    keys = [output["key"] for output in declaration_of(function)["outputs"]]
    faulthandler.dump_traceback_later(function.voxcaliper_step["timeout"], exit=True)
    try:
        signal.signal(signal.SIGINT, interrupt)
        result = function(**arguments)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    values = result if isinstance(result, tuple) else (result,)
    if result is None or len(values) != len(keys):
        raise Unfit(f"It must return what its type says: {', '.join(keys)}.")
    return {
        "outputs": {
            key: packed(key.rstrip("0123456789"), value, shape, file)
            for key, value in zip(keys, values, strict=True)
        }
    }


def end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os.killpg(0, signal.SIGKILL)


def prepare(folder: Path, declaring: str) -> socket.socket:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable(all_threads=False)
    threading.Thread(target=end_with_parent, args=[os.getppid()], daemon=True).start()
    link = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.register_at_fork(after_in_child=link.close)
    sys.path = [each for each in sys.path if each]
    sys.argv[1:] = []
    sys.dont_write_bytecode = True
    if importlib.util.find_spec("voxcaliper") is None:
        sys.modules["voxcaliper"] = types.ModuleType("voxcaliper")
        exec(declaring, vars(sys.modules["voxcaliper"]))
    if folder.is_dir():
        sys.path.append(str(folder))
        os.chdir(folder)
    return link


def main(folder: Path, declaring: str) -> None:
    link = prepare(folder, declaring)
    functions: dict[str, Any] = {}
    faulthandler.dump_traceback_later(MOST_SECONDS_TO_LOAD, exit=True)
    reply = find_steps(folder, functions)
    while True:
        faulthandler.cancel_dump_traceback_later()
        text = json.dumps(reply, ensure_ascii=False).encode(errors="replace")
        link.sendall(len(text).to_bytes(8, sys.byteorder) + text)
        descriptors = socket.recv_fds(link, 1, 1)[1]
        if not descriptors:
            return
        length = int.from_bytes(link.recv(8, socket.MSG_WAITALL), sys.byteorder)
        request = json.loads(link.recv(length, socket.MSG_WAITALL))
        # What is printed goes to a file in memory, whose end is shown after a crash.
        os.ftruncate(2, os.lseek(2, 0, os.SEEK_SET))
        try:
            with open(descriptors[0], "r+b") as file:
                reply = answer(functions.get(request["name"]), request, file)
        except BaseException as error:
            reply = {"error": described(error)}


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
