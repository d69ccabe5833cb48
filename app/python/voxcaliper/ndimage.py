"""Four functions of scipy.ndimage, with its signatures and its results.

They take and return NumPy, CuPy, PyTorch and JAX arrays. An option that they lack raises
NotImplementedError.
"""

import math
import operator
import warnings
from typing import Any

import numpy as np

from . import _core
from .arrays import PIXEL_TYPES, Array, Library, on_host, recognised
from .calls import spacing_for

__all__ = ["distance_transform_edt", "gaussian_filter", "label", "median_filter"]

# In the order of the kernels' Border, each with its name in numpy.pad.
_BORDERS: dict[str, Any] = {
    "reflect": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
    "wrap": "wrap",
    "constant": "constant",
}
_SYNONYMS = {"grid-mirror": "reflect", "grid-wrap": "wrap", "grid-constant": "constant"}


class _Misuse(ValueError, RuntimeError):
    """SciPy raises RuntimeError for these."""


def _input(given: Any, most_axes: float = 3) -> tuple[Library, Array, Any]:
    library, array = recognised(given)
    if array.ndim > most_axes:
        raise NotImplementedError(f"Arrays of over {most_axes} axes are not supported.")
    if "complex" in library.type_name(array.dtype):
        raise NotImplementedError("Complex numbers are not supported.")
    return library, array, library.queue(library.place(array))


def _as_mask(library: Library, array: Array) -> Any:
    """NaN is not zero."""
    is_whole = array.dtype in library.taken and "float" not in library.type_name(array.dtype)
    return library.dense(array if is_whole else array != 0)


def _is_array(output: Any) -> bool:
    return hasattr(output, "shape") and not isinstance(output, type | np.dtype)


def _type_of(library: Library, output: Any, shape: Any, otherwise: Any) -> str:
    if _is_array(output) and tuple(output.shape) != tuple(shape):
        raise _Misuse(f"The output must have the shape {tuple(shape)}, not {tuple(output.shape)}.")
    name = library.type_name(
        output.dtype if _is_array(output) else otherwise if output is None else output
    )
    if "complex" in name:
        raise NotImplementedError("Complex numbers are not supported.")
    return name


def _delivered(library: Library, result: Array, output: Any, type_name: str) -> Array:
    if not _is_array(output):
        return library.cast(result, type_name)
    output[...] = result
    return output


def _axes_of(axes: Any, count: int) -> list[int]:
    listed = (
        list(range(count))
        if axes is None
        else [operator.index(axis) for axis in (axes if np.iterable(axes) else [axes])]
    )
    if any(not -count <= axis < count for axis in listed):
        raise ValueError(f"An axis is out of range for an array of {count} axes.")
    listed = [axis % count for axis in listed]
    if len(set(listed)) < len(listed):
        raise ValueError("The axes must be unique.")
    return listed


def _for_each(value: Any, count: int) -> list[Any]:
    listed = list(value) if np.iterable(value) and not isinstance(value, str) else [value] * count
    if len(listed) != count:
        raise _Misuse(
            f"A sequence argument must have length equal to input rank, or to the number of axes: {value!r} needs {count} entries."
        )
    return listed


def _border_of(mode: str) -> str:
    if _SYNONYMS.get(mode, mode) not in _BORDERS:
        raise _Misuse(f"The boundary mode {mode!r} is not one of: {', '.join(_BORDERS)}.")
    return _SYNONYMS.get(mode, mode)


def distance_transform_edt(
    input: Any,
    sampling: Any = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
    *,
    float64_distances: bool = True,
) -> Any:
    """The exact Euclidean distance from each element that is not zero to the nearest one that is.

    Of equally near elements, `indices` has the first, which SciPy's may not. With no zero at all,
    distances are infinite and indices -1. float64_distances=False is faster, as in CuPy.
    """
    if not return_distances and not return_indices:
        raise _Misuse("At least one of return_distances and return_indices must be True.")
    if (distances is not None and not return_distances) or (
        indices is not None and not return_indices
    ):
        raise _Misuse(
            "return_distances and return_indices must be True for the arrays that are supplied."
        )
    library, array, queue = _input(input)
    array = array.reshape(1) if array.ndim == 0 else array
    length_type = "float64" if float64_distances else "float32"
    for output, shape, name in (
        (distances, array.shape, length_type),
        (indices, (array.ndim, *array.shape), "int32"),
    ):
        if _type_of(library, output, shape, name) != name:
            raise _Misuse(f"The supplied array must be {name}.")
    spacing = spacing_for(_for_each(1 if sampling is None else sampling, array.ndim), array.ndim)
    if all(array.shape):
        lengths, unit, nearest = _core.distances(
            queue,
            _as_mask(library, array),
            spacing,
            bool(float64_distances and return_distances),
            bool(return_indices),
        )
        lengths, nearest = library.adopt(lengths), [library.adopt(each) for each in nearest]
    else:
        lengths, unit, nearest = array, None, [array] * array.ndim
    if unit is not None:
        lengths = library.cast(lengths, "float64")
        lengths *= unit
        lengths **= 0.5
    results = []
    if return_distances:
        results.append((distances, _delivered(library, lengths, distances, length_type)))
    if return_indices:
        results.append(
            (indices, _delivered(library, library.xp.stack(nearest[::-1]), indices, "int32"))
        )
    made = tuple(result for supplied, result in results if supplied is None)
    return made if len(made) == 2 else made[0] if made else None


def _joins_corners(structure: Any, axes: int) -> bool:
    if structure is None:
        return False
    given = on_host(structure).astype(bool)
    if given.ndim != axes:
        raise _Misuse("The structure and the input must have equal rank.")
    if given.shape != (3,) * axes:
        raise ValueError("Each of the structure's dimensions must be 3.")
    steps = abs(np.indices(given.shape) - 1).sum(0)
    if not given[steps == 1].all() or (given[steps > 1].any() and not given[steps > 1].all()):
        raise NotImplementedError("The structure must join sides only, or sides and all corners.")
    return bool(given[steps > 1].any())


def label(input: Any, structure: Any = None, output: Any = None) -> Any:
    """Numbers the connected components of the elements that are not zero, and counts them.

    With an array as `output`, it returns only the count.
    """
    library, array, queue = _input(input)
    type_name = _type_of(library, output, array.shape, "int32")
    joins_corners = _joins_corners(structure, array.ndim)
    labels, count = array, 0
    if all(array.shape):
        made, count = _core.components(queue, _as_mask(library, array), joins_corners)
        labels = library.adopt(made).reshape(array.shape)
    if type_name != "int32" and np.array(count).astype(type_name) != count:
        raise _Misuse("The output type has too few bits for the labels.")
    labels = _delivered(library, labels, output, type_name)
    return count if _is_array(output) else (labels, count)


def _gaussian_taps(sigma: float, order: int, radius: int) -> list[float]:
    """The centre's weight, and then those before it."""
    offsets = np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 / (sigma * sigma) * offsets**2)
    factor = np.polynomial.Polynomial([1])
    for _ in range(order):
        factor = factor.deriv() - factor * np.polynomial.Polynomial([0, 1 / (sigma * sigma)])
    return list((factor(offsets) * (bell / bell.sum()))[radius:])


def gaussian_filter(
    input: Any,
    sigma: Any,
    order: Any = 0,
    output: Any = None,
    mode: Any = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Any = None,
) -> Array:
    """A Gaussian blur, or with `order` its derivative, along any number of axes.

    As in SciPy, an integer result loses its fraction after each axis.
    """
    library, array, queue = _input(input, math.inf)
    type_name = _type_of(library, output, array.shape, array.dtype)
    if "float16" in type_name:
        raise _Misuse("A result of 16-bit floats is not supported. Give output=numpy.float32.")
    stored = "uint8" if type_name == "bool" else type_name
    own_type = stored if stored in PIXEL_TYPES else "float64"
    listed = _axes_of(axes, array.ndim)
    result = array
    for axis, width, degree, border, reach in zip(
        listed,
        *(_for_each(each, len(listed)) for each in (sigma, order, mode, radius)),
        strict=True,
    ):
        if width <= 1e-15 or not all(array.shape):
            continue
        reach = int(truncate * float(width) + 0.5) if reach is None else reach
        if not isinstance(reach, int | np.integer) or reach < 0 or degree < 0:
            raise ValueError("Radius must be a nonnegative integer, and so must the order.")
        made = _core.filter_axis(
            queue,
            library.export(result),
            axis,
            _gaussian_taps(float(width), degree, int(reach)),
            bool(degree % 2),
            list(_BORDERS).index(_border_of(border)),
            cval,
            PIXEL_TYPES.index(own_type),
        )
        result = library.cast(library.adopt(made), type_name)
    return _delivered(library, result * 1 if result is array else result, output, type_name)


def _window_of(
    size: Any, footprint: Any, origin: Any, axes: list[int], count: int
) -> tuple[Array, list[int]]:
    """With all of the array's axes, and the place of the element itself in it."""
    if footprint is None and size is None:
        raise _Misuse("No footprint or filter size was provided.")
    others = [axis for axis in range(count) if axis not in axes]
    if footprint is None:
        sides = dict(zip(axes, _for_each(size, len(axes)), strict=True))
        window = np.broadcast_to(True, [sides.get(axis, 1) for axis in range(count)])
    elif (given := on_host(footprint)).ndim == len(axes):
        window = np.expand_dims(given.astype(bool), tuple(others))
    else:
        raise _Misuse(f"footprint.ndim ({given.ndim}) must match len(axes) ({len(axes)}).")
    if not window.any():
        raise _Misuse("The window must hold an element.")
    shifts = dict(zip(axes, _for_each(origin, len(axes)), strict=True))
    centre = [length // 2 + shifts.get(axis, 0) for axis, length in enumerate(window.shape)]
    if not all(0 <= at < length for at, length in zip(centre, window.shape, strict=True)):
        raise ValueError("The origin is invalid: it must lie within the footprint.")
    return window, centre


def _padded(
    library: Library, array: Array, widths: list[tuple[int, int]], border: str, cval: float
) -> Array:
    if hasattr(library.xp, "pad"):
        value = (
            {"constant_values": np.array(cval).astype(array.dtype)} if border == "constant" else {}
        )
        return library.xp.pad(array, widths, _BORDERS[border], **value)
    for axis, width in enumerate(widths):
        places = np.pad(np.arange(1, array.shape[axis] + 1), width, _BORDERS[border]) - 1
        array = array[(slice(None),) * axis + (library.beside(array, places),)]
        array[(slice(None),) * axis + (library.beside(array, places < 0),)] = cval
    return array


def _medians(library: Library, array: Array, queue: Any, steps: Any, reach: Any) -> Array:
    """The kernel takes float32, so values that need more go through it as their ranks."""
    name = library.type_name(array.dtype)
    if name in ("bool", "uint8", "int8", "uint16", "int16") and not steps:
        return library.adopt(_core.medians(queue, library.export(array), steps, reach))
    with np.errstate(over="ignore", invalid="ignore"):
        floats = library.cast(array, "float32")
        if (library.cast(floats, name) == array).all():
            return library.adopt(_core.medians(queue, library.dense(floats), steps, reach))
    values, ranks = library.xp.unique(array, return_inverse=True)
    least_normal = 1 << 23  # From there on, floats rise with their bits.
    floats = (library.cast(ranks.reshape(array.shape), "int32") + least_normal).view(
        library.dtype("float32")
    )
    medians = library.adopt(_core.medians(queue, library.dense(floats), steps, reach))
    return values[medians.view(library.dtype("int32")) - least_normal]


def median_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The median within a window. Of two middle values it takes the higher, and NaN counts as highest.

    A window of over 375 elements must be a centred box with odd sides.
    """
    library, array, queue = _input(input)
    if size is not None and footprint is not None:
        warnings.warn("The size is ignored, because a footprint is set.", stacklevel=2)
    if not isinstance(mode, str):
        raise _Misuse("A sequence of modes is not supported by a median filter.")
    type_name, border = _type_of(library, output, array.shape, array.dtype), _border_of(mode)
    window, centre = _window_of(size, footprint, origin, _axes_of(axes, array.ndim), array.ndim)
    if not all(array.shape) or array.ndim == 0:
        return _delivered(library, array * 1, output, type_name)
    widths = [
        (before, length - 1 - before) for before, length in zip(centre, window.shape, strict=True)
    ]
    steps, lacking = [], 3 - array.ndim
    if not window.all() or any(before != after for before, after in widths):
        steps = np.pad((np.argwhere(window) - centre)[:, ::-1], ((0, 0), (0, lacking))).tolist()
    if len(steps) > _core.most_median_voxels:
        raise NotImplementedError(
            f"A window of over {_core.most_median_voxels} elements must be a centred box with odd sides."
        )
    reach = centre[::-1] + [0] * lacking
    # The kernel repeats the border, which is also what reflecting by one element does.
    if border == "nearest" or (border == "reflect" and np.max(widths) <= 1):
        return _delivered(library, _medians(library, array, queue, steps, reach), output, type_name)
    medians = _medians(library, _padded(library, array, widths, border, cval), queue, steps, reach)
    inner = medians[
        tuple(
            slice(before, before + length)
            for before, length in zip(centre, array.shape, strict=True)
        )
    ]
    return _delivered(library, inner * 1, output, type_name)
