#pragma once

#include "kernels/runtime/grid.h"

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace voxcaliper {

enum class PixelType { UInt8, Int8, UInt16, Int16, UInt32, Int32, Float32, Float64 };

/// Values of any type, in the memory of the device that the kernel is given.
/// `data` is the start of a Buffer, so kernels may load 16 bytes at a time.
struct Pixels {
    const void* data;
    PixelType type;
    Index count;
};

/// Calls `visitor` with `data` as a pointer to the pixel type.
template <class Visitor>
decltype(auto) visitPixels(const void* data, PixelType type, const Visitor& visitor) {
    switch (type) {
    case PixelType::UInt8:
        return visitor(static_cast<const std::uint8_t*>(data));
    case PixelType::Int8:
        return visitor(static_cast<const std::int8_t*>(data));
    case PixelType::UInt16:
        return visitor(static_cast<const std::uint16_t*>(data));
    case PixelType::Int16:
        return visitor(static_cast<const std::int16_t*>(data));
    case PixelType::UInt32:
        return visitor(static_cast<const std::uint32_t*>(data));
    case PixelType::Int32:
        return visitor(static_cast<const std::int32_t*>(data));
    case PixelType::Float32:
        return visitor(static_cast<const float*>(data));
    case PixelType::Float64:
        break;
    }
    return visitor(static_cast<const double*>(data));
}

template <class Visitor>
decltype(auto) visitPixels(const Pixels& pixels, const Visitor& visitor) {
    return visitPixels(pixels.data, pixels.type, visitor);
}

template <class T>
constexpr PixelType pixelTypeOf() {
    if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? PixelType::Float32 : PixelType::Float64;
    } else if constexpr (sizeof(T) == 1) {
        return std::is_signed_v<T> ? PixelType::Int8 : PixelType::UInt8;
    } else if constexpr (sizeof(T) == 2) {
        return std::is_signed_v<T> ? PixelType::Int16 : PixelType::UInt16;
    } else {
        static_assert(sizeof(T) == 4);
        return std::is_signed_v<T> ? PixelType::Int32 : PixelType::UInt32;
    }
}

inline Index bytesPerPixel(PixelType type) {
    return visitPixels(nullptr, type, []<class T>(const T*) { return Index{sizeof(T)}; });
}

constexpr bool isInteger(PixelType type) {
    return type != PixelType::Float32 && type != PixelType::Float64;
}

constexpr std::string_view nameOf(PixelType type) {
    constexpr std::array names{"uint8",  "int8",  "uint16",  "int16",
                               "uint32", "int32", "float32", "float64"};
    return names.at(static_cast<std::size_t>(type));
}

} // namespace voxcaliper
