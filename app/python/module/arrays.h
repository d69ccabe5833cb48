#pragma once

#include "app/python/module/queue.h"
#include "engine/data/image.h"

#include <nanobind/ndarray.h>

#include <span>

/// Between DLPack and our buffers.
namespace voxcaliper::python {

/// Without gaps, and with its last axis fastest.
using Array = nb::ndarray<nb::ro, nb::c_contig>;

/// Of a bool it is UInt8. Throws TypeError for a type that kernels lack.
PixelType typeOf(const Array& array);
bool holdsBools(const Array& array);
/// Of one with up to three axes. Throws Error past the limits of an image.
Size3 sizeOf(const Array& array);
std::vector<std::size_t> shapeOf(const Array& array);

/// The array's own memory, or a copy where that is not aligned. Needs no GIL.
Buffer bufferOf(const Device& device, const Array& array);
/// 0 and 1, for zero and all else.
Buffer maskOf(const Device& device, const Array& array);

/// For `from_dlpack`, or with the CPU's queue a NumPy array. The buffer must be on the queue's
/// device, and nothing else may read it from now on.
nb::object arrayOf(nb::handle queue, Buffer buffer, nb::dlpack::dtype type,
                   std::span<const std::size_t> shape);
nb::dlpack::dtype dtypeOf(PixelType type);

template <class T>
nb::object numpyOf(std::vector<T> values) {
    auto* held = new std::vector<T>(std::move(values));
    const nb::capsule owner(held,
                            [](void* own) noexcept { delete static_cast<std::vector<T>*>(own); });
    return nb::cast(
        nb::ndarray<nb::numpy>(held->data(), {held->size()}, owner, {}, nb::dtype<T>()));
}

} // namespace voxcaliper::python
