#include "engine/data/chunks.h"
#include "engine/data/tiles.h"

#include <numeric>
#include <utility>

// A channel's work on voxels that are in chunks.
namespace voxcaliper {

namespace {

/// The value that is counted first; 0 for a type that is not counted by value.
double lowestOf(PixelType type) {
    return type == PixelType::Int8 ? INT8_MIN : type == PixelType::Int16 ? INT16_MIN : 0;
}

void countValues(const Device& device, const Pixels& pixels, std::vector<Index>& counts) {
    const double lowest = lowestOf(pixels.type);
    if (bytesPerPixel(pixels.type) == 1) {
        std::ranges::transform(
            counts, kernels::histogram(device, pixels, {lowest, lowest + UINT8_MAX}).counts,
            counts.begin(), std::plus());
        return;
    }
    const auto* values = static_cast<const std::uint16_t*>(pixels.data);
    const int flipped = lowest < 0 ? 1 << 15 : 0;
    for (Index i = 0; i < pixels.count; ++i) {
        ++counts[values[i] ^ flipped];
    }
}

} // namespace

Channel::Channel(Chunks chunks)
    : type_(chunks.type), count_(voxelCount(chunks.size())),
      chunks_(std::make_shared<const Chunks>(std::move(chunks))) {}

std::shared_ptr<const Chunks> Channel::chunks() const {
    const std::scoped_lock lock(mutex_);
    return chunks_;
}

void Channel::addLevel(const Chunks& coarser) const {
    const std::scoped_lock lock(mutex_);
    if (voxelCount(coarser.size()) < voxelCount(chunks_->levels.back().size)) {
        Chunks more = *chunks_;
        more.levels.push_back(coarser.levels.front());
        more.scratchBytes += coarser.scratchBytes;
        chunks_ = std::make_shared<const Chunks>(std::move(more));
    }
}

void Channel::forEachPart(const Device& device,
                          const std::function<void(const Device&, const Pixels&)>& visit) const {
    const Image image{{.size = chunks()->size()}, {std::make_shared<Channel>(*chunks())}};
    forEachTile(
        device.cpu(), Tiling::of({image}, {}, 0), {image},
        [&](const Device& own, const Tile& tile) { visit(own, tile.parts.front().pixels(own)); });
}

std::shared_ptr<const std::vector<Index>> Channel::valueCounts(const Device& device) const {
    if (const std::scoped_lock lock(mutex_); valueCounts_ || bytesPerPixel(type_) > 2) {
        return valueCounts_;
    }
    std::vector<Index> counts(Index{1} << 8 * bytesPerPixel(type_));
    forEachPart(device,
                [&](const Device& own, const Pixels& part) { countValues(own, part, counts); });
    const std::scoped_lock lock(mutex_);
    return valueCounts_ = std::make_shared<const std::vector<Index>>(std::move(counts));
}

kernels::Statistics Channel::statisticsWithin(const Device& device, const ValueRange& range) const {
    if (!chunks()) {
        return kernels::statistics(device, pixels(device), range);
    }
    kernels::Statistics all;
    if (const auto counts = valueCounts(device)) {
        for (double value = lowestOf(type_); const Index count : *counts) {
            if (count > 0 && value >= range.low && value <= range.high) {
                all.add({count, value, value, value * static_cast<double>(count)});
            }
            ++value;
        }
    } else {
        forEachPart(device, [&](const Device& own, const Pixels& part) {
            all.add(kernels::statistics(own, part, range));
        });
    }
    return all;
}

kernels::Histogram Channel::histogramWithin(const Device& device, const ValueRange& range) const {
    if (!chunks()) {
        return kernels::histogram(device, pixels(device), range);
    }
    kernels::Histogram all;
    const auto counts = valueCounts(device);
    if (!counts) {
        forEachPart(device, [&](const Device& own, const Pixels& part) {
            kernels::Histogram more = kernels::histogram(own, part, range);
            std::ranges::transform(all.counts, more.counts, more.counts.begin(), std::plus());
            all = std::move(more);
        });
        return all;
    }
    // A histogram of each value once tells which of them each bin takes.
    const Index count = std::ssize(*counts);
    const Buffer each = Device().allocateBytes(count * bytesPerPixel(type_));
    visitPixels(nullptr, type_, [&]<class T>(const T*) {
        for (Index i = 0; i < count; ++i) {
            each.data<T>()[i] = static_cast<T>(lowestOf(type_) + static_cast<double>(i));
        }
    });
    all = kernels::histogram({}, {each.data(), type_, count}, range);
    auto next =
        counts->begin() + static_cast<Index>(std::clamp(std::ceil(range.low) - lowestOf(type_), 0.0,
                                                        static_cast<double>(count)));
    for (Index& bin : all.counts) {
        const auto end = next + bin;
        bin = std::reduce(std::exchange(next, end), end);
    }
    return all;
}

// Neighbours are mostly asked for in turn.
std::pair<Buffer, Index> Channel::blockAround(Index index) const {
    const auto own = chunks();
    const Voxel voxel = voxelAt(own->size(), index);
    if (const std::scoped_lock lock(mutex_); lastBlock_.first.holds(voxel)) {
        return {lastBlock_.second, lastBlock_.first.indexOf(voxel)};
    }
    const Tiling blocks{own->size(), own->size()[2] > 1 ? Size3{64, 64, 16} : Size3{256, 256, 1}};
    const VoxelBox box = blocks.coreOf(blocks.numberOf(voxel));
    const Buffer values = own->levels.front().read(box);
    const std::scoped_lock lock(mutex_);
    lastBlock_ = {box, values};
    return {values, box.indexOf(voxel)};
}

} // namespace voxcaliper
