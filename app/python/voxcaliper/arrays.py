"""What differs between NumPy, CuPy, PyTorch and JAX. None of the last three is ever imported here."""

import sys
from functools import cache, lru_cache
from typing import Any

import numpy as np

from . import _core

Array = Any

# In the order of the kernels' PixelType.
PIXEL_TYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64")
CPU = _core.Queue()
# CUDA's handle for its default stream, which is also in order with each thread's own default one.
DEFAULT_STREAM = 1


@lru_cache(maxsize=32)
def queue_in(gpu: int, stream: int, owner: object) -> Any:
    return _core.Queue(gpu, stream, (owner,))


class Library:
    """NumPy's ways, which the others mostly share."""

    def __init__(self, xp: Any) -> None:
        self.xp = xp
        self.taken = {self.dtype(name) for name in ("bool", *PIXEL_TYPES)}

    def dtype(self, name: str) -> Any:
        return np.dtype(name)

    def type_name(self, dtype: Any) -> str:
        return str(np.dtype(dtype).name)

    def cast(self, array: Array, name: str) -> Array:
        return array.astype(name, copy=False)

    def place(self, array: Array) -> Any:
        """Its GPU's number, or None."""
        return None

    def queue(self, place: Any) -> Any:
        """The caller's current stream there."""
        return CPU

    def dense(self, array: Array) -> Any:
        """Without gaps, as _core takes it."""
        return np.ascontiguousarray(array)

    def adopt(self, result: Any) -> Array:
        return result

    def to_host(self, array: Array) -> Array:
        return np.asarray(array)

    def beside(self, other: Array, values: Any) -> Array:
        return self.xp.asarray(values)

    def narrowed(self, array: Array) -> Array:
        """The same values, in a type that the kernels take."""
        if array.dtype in self.taken:
            return array
        name = self.type_name(array.dtype)
        if name in ("int64", "uint64"):
            low, high = (int(array.min()), int(array.max())) if all(array.shape) else (0, 0)
            if max(-low, high) > 2**53:
                raise ValueError("Integers past 2^53 are not supported.")
            return self.cast(array, "int32" if max(-low, high) < 2**31 else "float64")
        if name in PIXEL_TYPES:  # Its bytes are swapped.
            return self.cast(array, name)
        if name in ("float16", "bfloat16"):
            return self.cast(array, "float32")
        raise TypeError(f"The array must hold real numbers of up to 64 bits, not {name}.")

    def export(self, array: Array) -> Any:
        return self.dense(array if array.dtype in self.taken else self.narrowed(array))


class CuPy(Library):
    def place(self, array: Array) -> Any:
        return array.device.id

    def queue(self, place: Any) -> Any:
        stream = self.xp.cuda.get_current_stream(place)
        return (
            queue_in(place, stream.ptr, stream)
            if stream.ptr > 2
            else queue_in(place, DEFAULT_STREAM, None)
        )

    def dense(self, array: Array) -> Any:
        # -1 asks for no waiting, since we work in the same stream.
        own = array if array.flags.c_contiguous else array.copy("C")
        return own.__dlpack__(stream=-1)

    def adopt(self, result: Any) -> Array:
        return self.xp.from_dlpack(result)

    def to_host(self, array: Array) -> Array:
        return array.get()

    def beside(self, other: Array, values: Any) -> Array:
        with other.device:
            return self.xp.asarray(values)


class Torch(Library):
    def dtype(self, name: str) -> Any:
        return getattr(self.xp, name)

    def type_name(self, dtype: Any) -> str:
        is_own = isinstance(dtype, self.xp.dtype)
        return str(dtype).removeprefix("torch.") if is_own else super().type_name(dtype)

    def cast(self, array: Array, name: str) -> Array:
        return array.to(self.dtype(name))

    def place(self, array: Array) -> Any:
        if not array.is_cpu and not array.is_cuda:
            raise ValueError(
                f"A tensor must be on the CPU or an NVIDIA GPU, not on {array.device}."
            )
        return array.get_device() if array.is_cuda else None

    def queue(self, place: Any) -> Any:
        if place is None:
            return CPU
        # PyTorch never destroys a stream.
        stream = self.xp.cuda.current_stream(place).cuda_stream
        return queue_in(place, stream if stream > 2 else DEFAULT_STREAM, None)

    def dense(self, array: Array) -> Any:
        return self.xp.utils.dlpack.to_dlpack(array.detach().resolve_neg().contiguous())

    def adopt(self, result: Any) -> Array:
        is_host = isinstance(result, np.ndarray)
        return self.xp.from_numpy(result) if is_host else self.xp.from_dlpack(result.__dlpack__())

    def to_host(self, array: Array) -> Array:
        return (
            self.narrowed(array.detach()).cpu().numpy()
            if array.is_floating_point()
            else array.cpu().numpy()
        )

    def beside(self, other: Array, values: Any) -> Array:
        return self.xp.as_tensor(values, device=other.device)


class Jax(Library):
    """It has no current stream, so it is asked to make the default one wait for its arrays."""

    def cast(self, array: Array, name: str) -> Array:
        return array.astype(sys.modules["jax"].dtypes.canonicalize_dtype(name))

    def place(self, array: Array) -> Any:
        kind, number = array.__dlpack_device__()
        return None if kind == 1 else int(number)

    def queue(self, place: Any) -> Any:
        return CPU if place is None else queue_in(place, DEFAULT_STREAM, None)

    def dense(self, array: Array) -> Any:
        if self.place(array) is None:
            return np.ascontiguousarray(array)
        return array.__dlpack__(stream=DEFAULT_STREAM)

    def adopt(self, result: Any) -> Array:
        return self.xp.from_dlpack(result)


NUMPY = Library(np)


@cache
def library_of(kind: type) -> Library | None:
    """None for what is no array of the four."""
    for name, base, library in (("cupy", "ndarray", CuPy), ("torch", "Tensor", Torch)):
        if name in sys.modules and issubclass(kind, getattr(sys.modules[name], base)):
            return library(sys.modules[name])
    if kind.__module__.startswith(("jax.", "jaxlib.")):
        return Jax(sys.modules["jax.numpy"])
    return NUMPY if kind is np.ndarray else None


def recognised(given: Any) -> tuple[Library, Array]:
    """Anything else that NumPy can read becomes its array."""
    kind: type = type(given)
    library = library_of(kind)
    if library is not None:
        return library, given
    if np.ma.is_masked(given):
        raise TypeError("A masked array would lose its mask. Use its filled() method first.")
    return NUMPY, np.asarray(given)


def on_host(given: Any) -> Array:
    library, array = recognised(given)
    return library.to_host(array)
