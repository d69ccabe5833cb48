#include "engine/io/instruments/binary_file.h"
#include "engine/io/nifti_header.h"
#include "engine/io/placement.h"
#include "engine/io/stored_array.h"

// FreeSurfer's MGH, which is MGZ once it is gzipped. It is big-endian.
namespace voxcaliper::io {

namespace mgh {
namespace {

template <class T>
T fieldAt(std::string_view header, Index offset) {
    auto value = valueIn<T>(header, offset);
    swapBytes(&value, sizeof(T), {StoredType::Unsigned, sizeof(T)});
    return value;
}

/// The header gives the axes in RAS, and the place of the voxel at half the size.
Geometry gridOf(std::string_view header, const Size3& size) {
    Geometry grid{.size = size, .unit = "mm"};
    const auto vectorAt = [&](Index offset) {
        Vec3 lps{};
        for (int row = 0; row < 3; ++row) {
            lps[row] = rasToLps[row] * fieldAt<float>(header, offset + Index{4} * row);
        }
        return lps;
    };
    const bool isPlaced = fieldAt<std::int16_t>(header, 28) > 0;
    Vec3 origin = vectorAt(78);
    for (int axis = 0; axis < 3; ++axis) {
        const Vec3 step =
            vectorAt(42 + Index{12} * axis) * fieldAt<float>(header, 30 + Index{4} * axis);
        setStep(grid, axis, step, isPlaced ? length(step) : 0);
        origin = origin - step * (static_cast<double>(size[axis]) / 2);
    }
    grid.origin = isPlaced && std::isfinite(length(origin)) ? origin : Vec3{};
    completePlacement(grid);
    return grid;
}

} // namespace
} // namespace mgh

Reader openMgh(const Request& request) {
    using namespace mgh;
    using enum StoredType::Class;
    constexpr Index headerBytes = 284;
    const std::map<int, StoredType> types{{0, {Unsigned, 1}},
                                          {1, {Signed, 4}},
                                          {3, {Real, 4}},
                                          {4, {Signed, 2}},
                                          {10, {Unsigned, 2}}};
    StoredArray array{.isBigEndian = true,
                      .packing = packingOf(request.path),
                      .files = {{request.path}},
                      .skippedBytes = headerBytes};
    std::string header(headerBytes, '\0');
    Payload(request.path, 0, array.packing, {}).read(header.data(), headerBytes);
    const auto type = types.find(fieldAt<std::int32_t>(header, 20));
    if (fieldAt<std::int32_t>(header, 0) != 1 || type == types.end()) {
        throw damagedHeader();
    }
    array.type = type->second;
    for (Index axis = 0; axis < 4; ++axis) {
        array.addAxis(fieldAt<std::int32_t>(header, 4 + 4 * axis), AxisRole::Space);
    }
    return openArray(array, gridOf(header, array.size()), request, [](Loaded&) {});
}

} // namespace voxcaliper::io
