#include "engine/io/instruments/binary_file.h"
#include "engine/io/instruments/scenes.h"
#include "engine/io/placement.h"
#include "engine/io/stored_array.h"

#include <fmt/format.h>

// MRC2014 and CCP4 maps, of electron microscopy.
namespace voxcaliper::io {

namespace mrc {
namespace {

constexpr Index headerBytes = 1024;

struct Header {
    std::string bytes;

    Index whole(Index word) const { return valueIn<std::int32_t>(bytes, 4 * word); }
    double real(Index word) const { return valueIn<float>(bytes, 4 * word); }
};

StoredType typeOf(const Header& header) {
    using enum StoredType::Class;
    constexpr Index imodStamp = 1146047817;
    // IMOD says whether its bytes have a sign.
    const bool hasNoSign = header.whole(38) == imodStamp && header.whole(39) % 2 == 0;
    const std::map<Index, StoredType> modes{{0, {hasNoSign ? Unsigned : Signed, 1}},
                                            {1, {Signed, 2}},
                                            {2, {Real, 4}},
                                            {6, {Unsigned, 2}},
                                            {12, {Real, 2}}};
    if (!modes.contains(header.whole(3))) {
        throw unsupported(fmt::format("MRC's mode {}", header.whole(3)));
    }
    return modes.at(header.whole(3));
}

Geometry gridOf(const Header& header, const Size3& size) {
    constexpr double nmPerAngstrom = 0.1;
    std::array<Index, 3> along{header.whole(16) - 1, header.whole(17) - 1, header.whole(18) - 1};
    if (!std::ranges::is_permutation(along, std::array<Index, 3>{0, 1, 2})) {
        along = {0, 1, 2};
    }
    Geometry grid{.size = size, .unit = "nm"};
    for (int axis = 0; axis < 3; ++axis) {
        if (const double angle = header.real(13 + axis);
            angle != 0 && !(std::abs(angle - 90) < 0.01)) {
            throw unsupported("a crystal's cell with slanted sides");
        }
        const Index own = along.at(axis);
        const double spacing =
            nmPerAngstrom * header.real(10 + own) / static_cast<double>(header.whole(7 + own));
        setStep(grid, axis, Geometry().axes.at(own),
                spacing > 0 && spacing < infinity && (axis < 2 || size[2] > 1) ? spacing : 0);
    }
    completePlacement(grid);
    grid.isAnatomical = false;
    for (int axis = 0; axis < 3; ++axis) {
        const double stated = nmPerAngstrom * header.real(49 + along.at(axis));
        if (grid.spacingIsKnown[axis] && std::isfinite(stated)) {
            grid.origin.at(along.at(axis)) =
                stated != 0 ? stated
                            : static_cast<double>(header.whole(4 + axis)) * grid.spacing[axis];
        }
    }
    return grid;
}

} // namespace
} // namespace mrc

Reader openMrc(const Request& request) {
    using namespace mrc;
    Header header{BinaryFile(request.path).bytesAt(0, headerBytes)};
    StoredArray array{.isBigEndian = header.bytes[212] == 0x11, .files = {{request.path}}};
    if (array.isBigEndian) {
        swapBytes(header.bytes.data(), headerBytes, {StoredType::Signed, 4});
    }
    array.type = typeOf(header);
    // Space groups from 401 are stacks of volumes.
    const Index slices = header.whole(header.whole(22) >= 401 && header.whole(9) > 0 ? 9 : 2);
    if (header.whole(23) < 0 || slices < 1 || header.whole(2) % slices != 0) {
        throw damagedHeader();
    }
    array.skippedBytes = headerBytes + header.whole(23);
    for (const Index size : {header.whole(0), header.whole(1), slices, header.whole(2) / slices}) {
        array.addAxis(size, AxisRole::Space);
    }
    return openArray(array, gridOf(header, array.size()), request, [](Loaded&) {});
}

} // namespace voxcaliper::io
