#include "engine/io/stored_array.h"

#include "engine/io/hashed_file.h"
#include "engine/io/kept_open.h"
#include "engine/io/placement.h"
#include "engine/io/typed_text.h"

#include <fmt/format.h>

#include <cstring>

namespace voxcaliper::io {

namespace {

/// Where the values of one time point lie: in `count` runs of equal length.
struct TimeRuns {
    Index count = 1;
    Index bytes = 0;
    Index timepoints = 1;

    Index allBytes() const { return count * bytes * timepoints; }
    Index startOf(Index run, int time) const { return (run * timepoints + time) * bytes; }
};

TimeRuns timeRunsOf(const StoredArray& array) {
    TimeRuns runs{.bytes = array.type.bytes, .timepoints = array.extent(AxisRole::Time)};
    bool isPastTime = false;
    for (const auto& [size, role] : array.axes) {
        (isPastTime ? runs.count : runs.bytes) *= role == AxisRole::Time ? 1 : size;
        isPastTime = isPastTime || (role == AxisRole::Time && size > 1);
    }
    return runs;
}

/// Whether one time point can be read without the others.
bool isStreamed(const StoredArray& array, const TimeRuns& runs) {
    constexpr Index shortestStreamedRun = 4096;
    return array.files.size() == 1 && array.notation == Notation::Binary &&
           (runs.count == 1 || runs.bytes >= shortestStreamedRun);
}

/// Of all that varies faster than z; 0 where slices cannot be read alone.
Index sliceBytesOf(const StoredArray& array) {
    Index bytes = array.type.bytes;
    for (int spatial = 0; const auto& [size, role] : array.axes) {
        if (role == AxisRole::Time && size > 1) {
            break;
        }
        if (role == AxisRole::Space && ++spatial == 3) {
            return isStreamed(array, timeRunsOf(array)) ? bytes : 0;
        }
        bytes *= size;
    }
    return 0;
}

/// Where a file's share begins among its unpacked bytes. Throws Error where it cannot fit.
Index startOfShare(const StoredArray& array, const StoredArray::File& file, Index bytes,
                   const Device& device) {
    Payload payload(file.path, file.offset, array.packing, device.share(0, 0));
    const Index start = array.skippedBytes >= 0 ? array.skippedBytes
                                                : payload.finish() - bytes + array.skippedBytes + 1;
    if (start < 0 || start > std::numeric_limits<Index>::max() / 2) {
        throw damagedData();
    }
    payload.require(start + bytes / (array.notation == Notation::Decimal ? array.type.bytes : 1));
    return start;
}

/// From one binary file, with no memory spent on the other time points and slices. A slab that
/// others follow leaves the file `unfinished`, so that the next need not unpack it from its start.
Buffer streamTimePoint(const StoredArray& array, const TimeRuns& runs, Slab slab,
                       const Request& request, std::unique_ptr<Payload>& unfinished) {
    static KeptOpen<Payload> checked;
    const StoredArray::File& file = array.files.front();
    const KeptOpen<Payload>::Version version(file.path);
    const bool isKept = array.packing != Packing::None && array.skippedBytes >= 0 &&
                        runs.timepoints >= KeptOpen<Payload>::leastTimepoints;
    std::unique_ptr<Payload> payload = isKept ? checked.take(version) : nullptr;
    const bool isChecked = payload != nullptr;
    const Index start =
        isChecked ? array.skippedBytes : startOfShare(array, file, runs.allBytes(), request.device);
    // A run holds one stack of slices, or one for each channel.
    const Index depth = array.size()[2];
    const Index sliceBytes = slab.count < depth ? sliceBytesOf(array) : 0;
    const Index stackBytes = sliceBytes > 0 ? sliceBytes * depth : runs.bytes;
    const Index wanted = sliceBytes > 0 ? sliceBytes * slab.count : runs.bytes;
    const Index stacks = runs.bytes / stackBytes;
    payload = unfinished ? std::move(unfinished) : std::move(payload);
    if (!payload || payload->position() >
                        start + runs.startOf(0, request.options.time) + slab.first * sliceBytes) {
        payload = std::make_unique<Payload>(file.path, file.offset, array.packing, Device());
    }
    payload->reportTo(slab.count < depth ? Device() : request.device);
    payload->hashInto(digestOf(request.digests, file.path));
    Buffer values = Device().allocateBytes(runs.count * stacks * wanted);
    for (Index i = 0; i < runs.count * stacks; ++i) {
        payload->skipTo(start + runs.startOf(i / stacks, request.options.time) +
                        i % stacks * stackBytes + slab.first * sliceBytes);
        payload->read(values.data<char>() + i * wanted, wanted);
    }
    if (slab.first + slab.count < depth) {
        unfinished = std::move(payload);
        return values;
    }
    if (!isChecked && payload->finish() < start + runs.allBytes()) {
        throw damagedData();
    }
    if (isKept) {
        payload->reportTo({});
        payload->hashInto(nullptr);
        checked.keep(version, std::move(payload));
    }
    return values;
}

Buffer readAllShares(const StoredArray& array, Index allBytes, const Request& request) {
    const Device& device = request.device;
    const Index count = std::ssize(array.files);
    if (count == 0 || allBytes / array.type.bytes % count != 0) {
        throw Error(
            "The number of its data files does not fit its size; check both in its header.");
    }
    const Index bytes = allBytes / count;
    std::vector<Index> starts(count);
    std::ranges::transform(array.files, starts.begin(), [&](const StoredArray::File& file) {
        return startOfShare(array, file, bytes, device);
    });
    Buffer all = Device().allocateBytes(allBytes);
    for (Index i = 0; i < count; ++i) {
        const auto& [path, offset] = array.files[i];
        const std::span share(all.data<char>() + i * bytes, bytes);
        const Device part = device.share(static_cast<double>(i) / static_cast<double>(count),
                                         static_cast<double>(i + 1) / static_cast<double>(count));
        if (array.notation == Notation::Binary) {
            Payload payload(path, offset, array.packing, part);
            payload.hashInto(digestOf(request.digests, path));
            payload.skipTo(starts[i]);
            payload.read(share.data(), bytes);
            payload.finish();
        } else if (HashedFile text(path, digestOf(request.digests, path), part);
                   array.notation == Notation::Decimal) {
            readDecimals(text.seekg(offset + starts[i]), array.type, share, part);
        } else {
            readHexadecimals(text.seekg(offset + starts[i]), share, part);
        }
    }
    return all;
}

Buffer readTimePoint(const StoredArray& array, Slab slab, const Request& request,
                     std::unique_ptr<Payload>& unfinished) {
    const TimeRuns runs = timeRunsOf(array);
    if (isStreamed(array, runs)) {
        return streamTimePoint(array, runs, slab, request, unfinished);
    }
    Buffer all = readAllShares(array, runs.allBytes(), request);
    if (runs.timepoints == 1) {
        return all;
    }
    Buffer values = Device().allocateBytes(runs.count * runs.bytes);
    for (Index run = 0; run < runs.count; ++run) {
        std::memcpy(values.data<char>() + run * runs.bytes,
                    all.data<char>() + runs.startOf(run, request.options.time), runs.bytes);
    }
    return values;
}

/// Of one time point, wherever the axes of channels lie among the others.
std::vector<ChannelPtr> splitChannels(const StoredArray& array, const Buffer& values) {
    const Index bytes = array.type.bytes;
    std::vector<Index> starts{0};
    std::vector<Index> strides;
    for (Index stride = bytes; const auto& [size, role] : array.axes) {
        if (role == AxisRole::Space) {
            strides.push_back(stride);
        }
        const Index earlier = std::ssize(starts);
        for (Index i = earlier; role == AxisRole::Channel && i < earlier * size; ++i) {
            starts.push_back(starts[i - earlier] + stride);
        }
        stride *= role == AxisRole::Time ? 1 : size;
    }
    if (starts.back() == (std::ssize(starts) - 1) * bytes) {
        return channelsFrom(values, array.type, static_cast<int>(starts.size()));
    }
    strides.resize(3);
    const Size3 size = array.size();
    const Index together = strides[0] == bytes ? size[0] : 1;
    std::vector<ChannelPtr> channels;
    for (const Index start : starts) {
        const Buffer plane = Device().allocateBytes(voxelCount(size) * bytes);
        for (Index row = 0; row < size[1] * size[2]; ++row) {
            const char* from = values.data<char>() + start + row % size[1] * strides[1] +
                               row / size[1] * strides[2];
            for (Index x = 0; x < size[0]; x += together) {
                std::memcpy(plane.data<char>() + (row * size[0] + x) * bytes, from + x * strides[0],
                            together * bytes);
            }
        }
        channels.push_back(channelsFrom(plane, array.type).front());
    }
    unifyTypes(channels);
    return channels;
}

void applySlope(const StoredArray& array, std::vector<ChannelPtr>& channels) {
    if (array.slope != 1 || array.intercept != 0) {
        for (ChannelPtr& channel : channels) {
            channel = rescaled(*channel, array.slope, array.intercept);
        }
    }
}

/// The slab is all slices unless they can be read alone.
std::vector<ChannelPtr> readSlab(StoredArray array, Slab slab, const Request& request,
                                 std::unique_ptr<Payload>& unfinished) {
    const Buffer values = readTimePoint(array, slab, request, unfinished);
    if (array.isBigEndian && array.notation != Notation::Decimal) {
        swapBytes(values.data(), values.bytes(), array.type);
    }
    for (int spatial = 0; auto& [size, role] : array.axes) {
        size = role == AxisRole::Space && ++spatial == 3 ? slab.count : size;
    }
    std::vector<ChannelPtr> channels = splitChannels(array, values);
    applySlope(array, channels);
    return channels;
}

} // namespace

AxisRole StoredArray::addAxis(Index size, AxisRole role) {
    if (role == AxisRole::Space && std::ranges::count(axes, role, &Axis::role) == 3) {
        role = AxisRole::Time;
    }
    if (role == AxisRole::Time && extent(role) > 1) {
        role = AxisRole::Channel;
    }
    return axes.emplace_back(size, role).role;
}

Size3 StoredArray::size() const {
    Size3 size{1, 1, 1};
    for (int next = 0; const Axis& axis : axes) {
        if (axis.role == AxisRole::Space) {
            size.at(next++) = axis.size;
        }
    }
    return size;
}

Index StoredArray::extent(AxisRole role) const {
    constexpr Index pastAnyLimit = Index{1} << 30;
    Index product = 1;
    for (const Axis& axis : axes) {
        product *= axis.role == role ? std::clamp<Index>(axis.size, 0, pastAnyLimit) : 1;
        product = std::min(product, pastAnyLimit);
    }
    return product;
}

Reader openArray(const StoredArray& array, const Geometry& grid, const Request& request,
                 const std::function<void(Loaded&)>& describe, bool movesVoxels) {
    constexpr Index pastAnyFile = Index{1} << 52;
    const Index timepoints = array.extent(AxisRole::Time);
    if (bytesFor(array.size(), array.extent(AxisRole::Channel), timepoints, array.type) >=
        pastAnyFile) {
        throw damagedData();
    }
    checkTime(request.options.time, timepoints);
    Loaded bare{{.geometry = grid, .timepoints = static_cast<int>(timepoints)}};
    for (const StoredArray::File& file : array.files) {
        if (file.path != request.path) {
            checkDataFile(file.path);
            bare.provenance.files.push_back(file.path);
        }
    }
    const auto read = [array, request, describe, bare,
                       unfinished = std::make_shared<std::unique_ptr<Payload>>()](Slab slab) {
        Loaded loaded = bare;
        loaded.image.channels = readSlab(array, slab, request, *unfinished);
        loaded.image.geometry.size[2] = slab.count;
        describe(loaded);
        makeUpright(loaded);
        return loaded;
    };
    const Slab all{0, grid.size[2]};
    std::vector<ChannelPtr> channels = standIns(array.type, array.extent(AxisRole::Channel));
    applySlope(array, channels);
    Image& header = bare.image;
    header.channels = movesVoxels ? std::vector<ChannelPtr>() : channels;
    describe(bare);
    if (header.channels.empty()) {
        header.channels = channels;
    }
    header.geometry = uprightGrid(header.geometry);
    const bool takesSlabs =
        !movesVoxels && header.geometry.size == grid.size && sliceBytesOf(array) > 0;
    return {.header = header,
            .read = [read, all, takesSlabs](Slab slab) { return read(takesSlabs ? slab : all); },
            .knowsType = !isNarrowed(array.type),
            .seeks = takesSlabs && array.packing == Packing::None};
}

void checkDataFile(const std::filesystem::path& path) {
    if (!std::filesystem::exists(path)) {
        throw Error(
            fmt::format("Its data file, \"{}\", is missing; put it where the header expects it.",
                        path.filename().string()));
    }
    namingTheFile("read", path.filename(), [&] { checkReadable(path); });
}

} // namespace voxcaliper::io
