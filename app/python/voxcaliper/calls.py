"""What the functions of steps.py do with their arguments."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from . import _core
from .arrays import Array, Library, recognised
from .declare import Table

WHOLE_COLUMNS = {"id", "label", "layer", "voxels", "time", "track", "children"}


class Notice(UserWarning):
    """Says what was done to an input or a result, as the window's banner does."""


@dataclass(slots=True)
class Frame:
    """What all inputs of a call share."""

    library: Library
    place: Any
    shape: tuple[int, ...]
    spacing: tuple[float, ...] | None
    unit: str | None


class Objects(Table):
    """A table whose objects the next step can take. A copy of it is a plain table."""

    rows: Any
    frame: Frame

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (dict(self), self.units)


def worded(sentence: str) -> str:
    return re.sub(r" \(--[^)]*\)", "", sentence)


def notify(notices: Sequence[str]) -> None:
    for notice in notices:
        warnings.warn(worded(notice), Notice, skip_file_prefixes=(os.path.dirname(__file__),))


def spacing_for(given: Any, axes: int) -> tuple[float, ...] | None:
    """As x, y and z."""
    if given is None:
        return None
    steps = [float(step) for step in given] if np.iterable(given) else [float(given)] * axes
    if len(steps) != axes or not all(1e-12 <= step <= 1e12 for step in steps):
        raise ValueError(
            f"The spacing must be {axes} positive numbers, one for each axis, not {given}."
        )
    return (*steps[::-1], *[steps[0]] * (3 - axes))


def axis_of_channels(array: Array, spacing: Any) -> int | None:
    """Of a first input, where the caller names none."""
    shape = array.shape
    if len(shape) < 3 or shape[-1] not in (3, 4):
        return None
    if np.iterable(spacing):
        return -1 if len(list(spacing)) < len(shape) else None
    return -1 if len(shape) > 3 or min(shape[:2]) >= 16 else None


def channels_of(library: Library, array: Array, axis: int | None) -> list[Array]:
    if axis is None:
        return [array]
    if not -array.ndim <= axis < array.ndim or array.shape[axis] == 0:
        raise ValueError(
            f"An array of shape {tuple(array.shape)} has no channels along axis {axis}."
        )
    return list(library.xp.moveaxis(library.narrowed(array), axis, 0))


def edit_of(given: Any, actions: list[str], axes: int) -> tuple[Any, ...]:
    action, *parts = given
    if action not in actions:
        raise ValueError(f"An edit starts with its action, which is one of: {', '.join(actions)}.")
    radius = float(parts.pop()) if parts and isinstance(parts[-1], Real) else 0.0
    points = np.array(parts, float)
    if (
        points.ndim != 2
        or points.shape[1] != axes
        or not (abs(points) < 1e8).all()
        or not 0 <= radius < 1e8
    ):
        raise ValueError(
            f"After its action, an edit has points of {axes} numbers each, and perhaps a radius."
        )
    return action, np.pad(points[:, ::-1], ((0, 0), (0, 3 - axes))).tolist(), radius, 2


def table_of(rows: Any, frame: Frame, has_objects: bool) -> Table:
    table = Objects() if has_objects else Table()
    for key, unit, cells in rows.columns():
        if isinstance(cells, list):
            cells = np.array(cells, dtype=object)
        elif key in WHOLE_COLUMNS and (cells == np.rint(cells)).all():
            cells = cells.astype(np.int64)
        table[key] = cells
        # A spacing that comes without a unit is not in pixels.
        if unit and not ("px" in unit and frame.spacing and frame.unit is None):
            table.units[key] = unit
    if isinstance(table, Objects):
        table.rows, table.frame = rows, frame
    return table


class Step:
    """One operation, or several of which each takes the objects of the one before."""

    def __init__(self, *ids: str) -> None:
        self.operations = [_core.operations[each] for each in ids]
        declared = [each.declaration() for each in self.operations]
        self.inputs = declared[0]["inputs"]
        self.actions = [
            port["actions"] or ["ruler"] for own in declared for port in own["attached"]
        ]
        # By key: the operation, and the output's place and kind.
        self.outputs = {
            port["key"]: (stage, index, port["kind"])
            for stage, own in enumerate(declared)
            for index, port in enumerate(own["outputs"])
        }
        self.main = declared[-1]["outputs"][0]["key"]
        flags = {
            param["key"] for own in declared for param in own["params"] if param["kind"] == "flag"
        }
        self.on_request = [key for key in self.outputs if key in flags]
        self.stages_for = cache(self.stages)

    def stages(self, keys: tuple[str, ...]) -> list[tuple[Any, list[str], list[int]]]:
        """Each operation, with the keys that it gives and the places of the outputs to ask for."""
        stages = []
        for stage, operation in enumerate(self.operations):
            own = [key for key in keys if key != "settings" and self.outputs[key][0] == stage]
            handed_on = [] if operation is self.operations[-1] else [0]
            stages.append((operation, own, [self.outputs[key][1] for key in own] + handed_on))
        return stages

    def __call__(
        self,
        given: tuple[Any, ...],
        settings: dict[str, Any],
        edits: Any,
        model: Any,
        spacing: Any,
        unit: str | None,
        channel_axis: int | None,
        outputs: Any,
    ) -> Any:
        frame, inputs = self.gathered(given, spacing, unit, channel_axis)
        keys = self.wanted(outputs, settings)
        axes = len(frame.shape)
        listed = [edit_of(each, self.actions[0], axes) for each in edits] if edits else ()
        queue = frame.library.queue(frame.place)
        results: dict[str, Any] = {"settings": {}}
        for operation, own, indices in self.stages_for(keys):
            values, notices, used = operation.run(
                queue,
                inputs,
                axes,
                frame.spacing,
                frame.unit,
                settings,
                listed,
                os.fspath(model) if model else "",
                indices,
                "settings" in keys,
            )
            if notices:
                notify(notices)
            for place, key in enumerate(own):
                results[key] = self.converted(key, values[place], frame, channel_axis)
            for key, value in used.items():
                results["settings"][key.replace("-", "_")] = value
            inputs = values[-1:]
        if len(keys) == 1 and (outputs is None or isinstance(outputs, str)):
            return results[keys[0]]
        return tuple(results[key] for key in keys)

    def wanted(self, outputs: Any, settings: dict[str, Any]) -> tuple[str, ...]:
        if outputs is None:
            return self.main, *filter(settings.get, self.on_request)
        keys = (outputs,) if isinstance(outputs, str) else tuple(outputs)
        for key in keys:
            if key not in self.outputs and key != "settings":
                raise ValueError(
                    f"There is no output {key!r}; the outputs are: {', '.join(self.outputs)}, settings."
                )
            if key in self.on_request:
                settings[key] = True
        return keys

    def gathered(
        self, given: tuple[Any, ...], spacing: Any, unit: str | None, channel_axis: int | None
    ) -> tuple[Frame, list[Any]]:
        frame, inputs = None, list[Any]()
        for place, port in enumerate(self.inputs):
            value = given[place]
            if value is None and frame is not None:
                takes_first = port["key"] == "image" and self.inputs[0]["kind"] == "labels"
                if not port["optional"] and not takes_first:
                    raise TypeError(f"{port['key']} must be an array, not None.")
                inputs.append(inputs[0] if takes_first else None)
                continue
            if port["kind"] == "objects":
                own, taken = objects_for(port, value, spacing, unit, frame)
            else:
                own, taken = channels_for(port, value, spacing, unit, channel_axis, frame)
            frame = frame or own
            if own is not frame:
                check_alike(frame, own, port["key"], self.inputs[0]["key"])
            inputs.append(taken)
        assert frame is not None
        return frame, inputs

    def converted(self, key: str, value: Any, frame: Frame, channel_axis: int | None) -> Any:
        kind = self.outputs[key][2]
        if not isinstance(value, list):
            return (
                table_of(value, frame, kind == "objects")
                if isinstance(value, _core.Rows)
                else value
            )
        if len(value) == 1:
            return frame.library.adopt(value[0])
        channels = [frame.library.adopt(each) for each in value]
        if kind == "coordinates":
            return frame.library.xp.stack(channels[len(frame.shape) - 1 :: -1])
        is_in_front = channel_axis is not None and channel_axis % (len(frame.shape) + 1) == 0
        return frame.library.xp.stack(channels, 0 if is_in_front else -1)


def check_alike(frame: Frame, other: Frame, key: str, first: str) -> None:
    if other.place != frame.place:
        raise ValueError(f"{key} and {first} must be on one device.")
    if other.shape != frame.shape:
        raise ValueError(f"{key} has the shape {other.shape}, and {first} has {frame.shape}.")
    if (other.spacing, other.unit) != (frame.spacing, frame.unit):
        raise ValueError(f"{key} and {first} were measured with different spacings or units.")


def channels_for(
    port: dict[str, Any],
    given: Any,
    spacing: Any,
    unit: str | None,
    axis: int | None,
    first: Frame | None,
) -> tuple[Frame, list[Any]]:
    library, array = recognised(given)
    if port["kind"] != "image" or (first and array.ndim == len(first.shape)):
        axis = None
    elif axis is None and first:
        axis = (
            -1
            if tuple(array.shape[:-1]) == first.shape
            else 0
            if tuple(array.shape[1:]) == first.shape
            else None
        )
    elif axis is None:
        axis = axis_of_channels(array, spacing)
    channels = channels_of(library, array, axis)
    exported = [library.export(each) for each in channels]
    shape = tuple(channels[0].shape)
    if not 1 <= len(shape) <= 3:
        raise ValueError(
            f"{port['key']} must have 1 to 3 axes besides any channel_axis, but its shape is {tuple(array.shape)}."
        )
    place = library.place(array)
    if first:
        return Frame(library, place, shape, first.spacing, first.unit), exported
    return Frame(library, place, shape, spacing_for(spacing, len(shape)), unit), exported


def objects_for(
    port: dict[str, Any], given: Any, spacing: Any, unit: str | None, first: Frame | None
) -> tuple[Frame, Any]:
    """Labels are measured first, and a mask's connected components."""
    if first and first.spacing:
        spacing = first.spacing[len(first.shape) - 1 :: -1]
    unit = first.unit if first else unit
    if port["over_time"]:
        each = [objects_for(port | {"over_time": False}, own, spacing, unit, None) for own in given]
        if not each:
            raise ValueError(f"{port['key']} must hold at least one time point.")
        for frame, _ in each:
            check_alike(each[0][0], frame, "A later time point", "the first")
        return each[0][0], tuple(rows for _, rows in each)
    if isinstance(given, dict) and not isinstance(given, Objects):
        raise TypeError(f"{port['key']} must be labels, or a table just as a step returned it.")
    if not isinstance(given, Objects):
        given = MEASURE((given, None), {"pieces": True}, None, None, spacing, unit, None, None)
    elif (
        spacing is not None and spacing_for(spacing, len(given.frame.shape)) != given.frame.spacing
    ):
        raise ValueError(f"{port['key']} was measured with another spacing.")
    return given.frame, given.rows


MEASURE = Step("measure")
