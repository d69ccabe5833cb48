#include "app/python/module/arrays.h"

#include "kernels/runtime/error.h"
#include "kernels/threshold/threshold.h"

#include <bit>

namespace voxcaliper::python {

namespace {

/// The queue outlives the buffer, which goes back to its stream.
struct Exported {
    nb::object queue;
    Buffer buffer;
};

void release(void* exported) noexcept {
    const KeepCurrentCard kept(static_cast<Exported*>(exported)->buffer.isOnCard());
    delete static_cast<Exported*>(exported);
}

} // namespace

nb::dlpack::dtype dtypeOf(PixelType type) {
    return visitPixels(nullptr, type, []<class T>(const T*) { return nb::dtype<T>(); });
}

bool holdsBools(const Array& array) {
    return array.dtype() == nb::dtype<bool>();
}

PixelType typeOf(const Array& array) {
    using enum PixelType;
    for (const PixelType type : {UInt8, Int8, UInt16, Int16, UInt32, Int32, Float32, Float64}) {
        if (holdsBools(array) || array.dtype() == dtypeOf(type)) {
            return type;
        }
    }
    throw nb::type_error("The array must hold real numbers of up to 32 bits, or float64.");
}

Size3 sizeOf(const Array& array) {
    Size3 size{1, 1, 1};
    for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
        size.at(axis) = static_cast<Index>(array.shape(array.ndim() - 1 - axis));
    }
    checkSize(size);
    return size;
}

std::vector<std::size_t> shapeOf(const Array& array) {
    return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
}

Buffer bufferOf(const Device& device, const Array& array) {
    constexpr std::uintptr_t alignment = 16;
    if (device.isCuda() == (array.device_type() == nb::device::cpu::value)) {
        throw Error("All arrays must be on one device.");
    }
    const auto bytes = static_cast<Index>(array.nbytes());
    if (std::bit_cast<std::uintptr_t>(array.data()) % alignment == 0) {
        return device.adopt({std::make_shared<Array>(array), const_cast<void*>(array.data())},
                            bytes);
    }
    Buffer copy = device.copyOf(array.data(), bytes);
    device.finish();
    return copy;
}

Buffer maskOf(const Device& device, const Array& array) {
    Buffer values = bufferOf(device, array);
    if (holdsBools(array)) {
        return values;
    }
    const auto count = static_cast<Index>(array.size());
    Buffer mask = device.allocateBytes(count);
    kernels::markNonZero(device, {values.data(), typeOf(array), count}, mask.data<std::uint8_t>());
    device.finish();
    return mask;
}

nb::object arrayOf(nb::handle queue, Buffer buffer, nb::dlpack::dtype type,
                   std::span<const std::size_t> shape) {
    auto* exported = new Exported{nb::borrow(queue), std::move(buffer)};
    const nb::capsule owner(exported, release);
    void* data = exported->buffer.data();
    if (!exported->buffer.isOnCard()) {
        return nb::cast(
            nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), owner, nullptr, type),
            nb::rv_policy::reference);
    }
    return nb::cast(nb::ndarray<nb::array_api>(data, shape.size(), shape.data(), owner, nullptr,
                                               type, nb::device::cuda::value,
                                               nb::cast<const Queue&>(queue).ordinal),
                    nb::rv_policy::reference);
}

} // namespace voxcaliper::python
