#pragma once

#include "kernels/runtime/pixels.h"

namespace voxcaliper {

/// For loops that are not worth compiling once for each type.
HOST_DEVICE double valueAt(const Pixels& pixels, Index i) {
    switch (pixels.type) {
    case PixelType::UInt8:
        return static_cast<const std::uint8_t*>(pixels.data)[i];
    case PixelType::Int8:
        return static_cast<const std::int8_t*>(pixels.data)[i];
    case PixelType::UInt16:
        return static_cast<const std::uint16_t*>(pixels.data)[i];
    case PixelType::Int16:
        return static_cast<const std::int16_t*>(pixels.data)[i];
    case PixelType::UInt32:
        return static_cast<const std::uint32_t*>(pixels.data)[i];
    case PixelType::Int32:
        return static_cast<const std::int32_t*>(pixels.data)[i];
    case PixelType::Float32:
        return static_cast<const float*>(pixels.data)[i];
    case PixelType::Float64:
        break;
    }
    return static_cast<const double*>(pixels.data)[i];
}

} // namespace voxcaliper
