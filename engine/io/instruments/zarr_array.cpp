#include "engine/io/instruments/zarr_array.h"

#include "engine/io/instruments/binary_file.h"
#include "kernels/runtime/parallel.h"

#include <fmt/ranges.h>
#include <isa-l/crc.h>

#include <numeric>
#include <utility>

namespace voxcaliper::io::zarr {

namespace {

Index productOf(const Shape& shape) {
    return std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

/// From `low` to before `high`.
struct Box {
    Shape low;
    Shape high;

    Index count() const {
        Index count = 1;
        for (std::size_t axis = 0; axis < low.size(); ++axis) {
            count *= high[axis] - low[axis];
        }
        return count;
    }
    /// With the last axis fastest.
    Shape at(Index number) const {
        Shape place = low;
        for (std::size_t axis = low.size(); axis-- > 0; number /= high[axis] - low[axis]) {
            place[axis] += number % (high[axis] - low[axis]);
        }
        return place;
    }
    /// The cells of that shape that it touches.
    Box cellsOf(const Shape& cell) const {
        Box cells = *this;
        for (std::size_t axis = 0; axis < low.size(); ++axis) {
            cells.low[axis] /= cell[axis];
            cells.high[axis] = divideRoundingUp(high[axis], cell[axis]);
        }
        return cells;
    }
    /// Its part in one of them.
    Box within(const Shape& place, const Shape& cell) const {
        Box part = *this;
        for (std::size_t axis = 0; axis < low.size(); ++axis) {
            part.low[axis] = std::max(low[axis], place[axis] * cell[axis]);
            part.high[axis] = std::min(high[axis], (place[axis] + 1) * cell[axis]);
        }
        return part;
    }
};

std::string_view withoutChecksum(std::string_view data) {
    const auto stated = valueIn<std::uint32_t>(data, std::ssize(data) - 4);
    data.remove_suffix(4);
    auto* first = reinterpret_cast<unsigned char*>(const_cast<char*>(data.data()));
    if (data.size() > INT32_MAX ||
        ~crc32_iscsi(first, static_cast<int>(data.size()), ~0U) != stated) {
        throw damagedData();
    }
    return data;
}

/// Its first `bytes` are the values.
Buffer decoded(const std::string& stored, const Codecs& codecs, Index bytes, StoredType type) {
    constexpr Index roomForChecksums = 16;
    Buffer values;
    std::string_view data = stored;
    for (const std::string& step : codecs.steps | std::views::reverse) {
        if (step == "crc32c") {
            data = withoutChecksum(data);
            continue;
        }
        const auto unpack = step == "blosc"  ? unpackBlosc
                            : step == "zstd" ? unpackZstd
                                             : unpackDeflate;
        const Buffer room = Device().allocateBytes(bytes + roomForChecksums);
        const Index made =
            unpack(data, {room.data<char>(), static_cast<std::size_t>(room.bytes())});
        data = {room.data<char>(), static_cast<std::size_t>(made)};
        values = room;
    }
    if (std::ssize(data) != bytes) {
        throw damagedData();
    }
    values = values ? values : Device().upload(data.data(), bytes);
    if (codecs.isBigEndian) {
        swapBytes(values.data(), bytes, type);
    }
    return values;
}

struct Reading {
    const Array& array;
    const std::string& axes;
    const VoxelBox& box;
    const std::vector<char*>& channels;
    Box wanted;

    /// From the values of the chunk that holds the part, or with none from the fill value.
    void copy(const Box& part, const Buffer& values) const {
        const int bytes = array.type.bytes;
        Shape strides(axes.size());
        for (Index stride = values ? bytes : 0;
             const std::size_t axis : array.codecs.order | std::views::reverse) {
            strides[axis] = std::exchange(stride, stride * array.chunkShape[axis]);
        }
        const std::size_t x = axes.find('x');
        const std::size_t y = axes.find('y');
        Box planes = part;
        planes.high[x] = part.low[x] + 1;
        planes.high[y] = part.low[y] + 1;
        for (Index plane = 0; plane < planes.count(); ++plane) {
            const Shape place = planes.at(plane);
            const char* first = values ? values.data<char>() : array.fill.data();
            for (std::size_t axis = 0; axis < place.size(); ++axis) {
                first += place[axis] % array.chunkShape[axis] * strides[axis];
            }
            char* target = channels[along(axes, place, 'c', 0) - along(axes, wanted.low, 'c', 0)] +
                           box.indexOf({place[x], place[y], along(axes, place, 'z', 0)}) * bytes;
            for (Index row = 0; row < part.high[y] - part.low[y]; ++row) {
                gatherRow(first + row * strides[y], strides[x], part.high[x] - part.low[x], bytes,
                          target + row * box.size()[0] * bytes);
            }
        }
    }

    Buffer chunkAt(const BinaryFile& file, Index offset, Index bytes) const {
        return decoded(file.bytesAt(offset, bytes), array.codecs,
                       productOf(array.chunkShape) * array.type.bytes, array.type);
    }

    void readShard(const BinaryFile& file, const Box& part, const Codecs& indexCodecs) const {
        Shape across(axes.size());
        std::ranges::transform(array.fileShape, array.chunkShape, across.begin(), std::divides());
        const Index indexBytes = 16 * productOf(across);
        const Index stored = indexBytes + 4 * std::ssize(indexCodecs.steps);
        const Buffer index =
            decoded(file.bytesAt(array.hasIndexAtStart ? 0 : file.size() - stored, stored),
                    indexCodecs, indexBytes, {StoredType::Unsigned, 8});
        const Box chunks = part.cellsOf(array.chunkShape);
        parallelFor(
            Device(), chunks.count(), productOf(array.chunkShape), [&](Index begin, Index end) {
                for (Index i = begin; i < end; ++i) {
                    const Shape place = chunks.at(i);
                    Index number = 0;
                    for (std::size_t axis = 0; axis < place.size(); ++axis) {
                        number = number * across[axis] + place[axis] % across[axis];
                    }
                    const Index* entry = index.data<Index>() + 2 * number;
                    copy(part.within(place, array.chunkShape),
                         entry[0] == -1 && entry[1] == -1 ? Buffer()
                                                          : chunkAt(file, entry[0], entry[1]));
                }
            });
    }

    void readFile(const Shape& place) const {
        const Box part = wanted.within(place, array.fileShape);
        const std::filesystem::path path =
            array.folder / fmt::format("{}{}", array.keyPrefix, fmt::join(place, array.separator));
        if (!exists(symlink_status(path))) {
            copy(part, {});
        } else if (const BinaryFile file(path); array.indexCodecs) {
            readShard(file, part, *array.indexCodecs);
        } else {
            copy(part, chunkAt(file, 0, file.size()));
        }
    }
};

} // namespace

void Array::read(const Device& device, const std::string& axes, int time, const VoxelBox& box,
                 Index firstChannel, const std::vector<char*>& channels) const {
    constexpr Index mostFiles = 1 << 22;
    Reading reading{*this, axes, box, channels, {shape, shape}};
    for (std::size_t place = 0; const char axis : axes) {
        reading.wanted.low[place] = axis == 't'   ? time
                                    : axis == 'c' ? firstChannel
                                                  : box.low.at(axis - 'x');
        reading.wanted.high[place++] = axis == 't'   ? time + 1
                                       : axis == 'c' ? firstChannel + std::ssize(channels)
                                                     : box.end.at(axis - 'x');
    }
    const Box files = reading.wanted.cellsOf(fileShape);
    if (files.count() > mostFiles) {
        throw Error("It is past the limit of 4 million files in a time point.");
    }
    parallelFor(device, files.count(), std::max<Index>(productOf(fileShape), 4096),
                [&](Index begin, Index end) {
                    for (Index i = begin; i < end; ++i) {
                        reading.readFile(files.at(i));
                    }
                });
}

} // namespace voxcaliper::io::zarr
