#include "kernels/circles/host_image.h"

#include "kernels/runtime/any_pixel.h"
#include "kernels/runtime/cuda_context.h"

#include <cstring>

namespace voxcaliper::kernels::hough {

namespace {

constexpr Index voxelsPerPart = Index{1} << 17;
constexpr std::size_t mostBlocks = 64;

Index blockSideOf(const CircleImage& image) {
    return image.isVolume() ? 32 : 192;
}

/// Only queued on a GPU.
void copyToHost(const Device& device, void* to, const void* from, Index bytes) {
    if (!device.isCuda()) {
        std::memcpy(to, from, bytes);
        return;
    }
    checkCuda(
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, device.cudaContext().stream()),
        "copying from the GPU");
}

} // namespace

HostImage::HostImage(Device device, const CircleScene& scene)
    : CircleImage(scene.onHost.channels.empty() ? scene.image : scene.onHost),
      device_(std::move(device)), onDevice_(scene.image),
      hasPart_(parts ? 0 : divideRoundingUp(voxelCount(size), voxelsPerPart)) {
    if (scene.onHost.channels.empty() && !parts) {
        for (Pixels& channel : channels) {
            copies_.push_back(Device().allocateBytes(channel.count * bytesPerPixel(channel.type)));
            channel.data = copies_.back().data();
        }
    }
}

void HostImage::addFan(const FanShape& shape, const std::vector<Vec3>& headings,
                       float* sums) const {
    if (parts) {
        for (std::size_t i = 0; i < headings.size(); ++i) {
            addFromBlocks(shape, headings[i], sums + i * shape.samples);
        }
        return;
    }
    fetch(shape);
    for (const Pixels& channel : channels) {
        visitPixels(channel, [&](const auto* pixels) {
            for (std::size_t i = 0; i < headings.size(); ++i) {
                shape.addSpoke(pixels, size, headings[i], sums + i * shape.samples);
            }
        });
    }
}

std::shared_ptr<const HostImage::Block> HostImage::blockAt(const Voxel& low) const {
    const std::scoped_lock lock(copying_);
    if (!blocks_.contains(low)) {
        if (blocks_.size() == mostBlocks) {
            blocks_.clear();
        }
        const Index side = blockSideOf(*this) + 1;
        const VoxelBox box =
            VoxelBox{low, {low[0] + side, low[1] + side, low[2] + side}}.within({{}, size});
        blocks_.emplace(low, std::make_shared<Block>(box, parts->read(box)));
    }
    return blocks_.at(low);
}

void HostImage::addFromBlocks(const FanShape& shape, const Vec3& heading, float* sums) const {
    const Index side = blockSideOf(*this);
    std::shared_ptr<const Block> block;
    for (int i = 0; i < shape.samples; ++i) {
        Vec3 voxel = shape.voxelOf(i, heading);
        Voxel low{};
        bool isInside = true;
        for (int axis = 0; axis < (isVolume() ? 3 : 2) && isInside; ++axis) {
            isInside = voxel[axis] >= 0 && voxel[axis] < static_cast<double>(size[axis] - 1);
            low[axis] = isInside ? static_cast<Index>(voxel[axis]) / side * side : 0;
            voxel[axis] -= static_cast<double>(low[axis]);
        }
        if (!isInside) {
            sums[i] = NAN;
            continue;
        }
        if (!block || block->box.low != low) {
            block = blockAt(low);
        }
        for (std::size_t c = 0; c < channels.size(); ++c) {
            visitPixels(
                {block->channels[c].data(), channels[c].type, voxelCount(block->box.size())},
                [&](const auto* pixels) {
                    sums[i] += valueBetween(pixels, block->box.size(), voxel);
                });
        }
    }
}

/// The whole rows, or slices of a volume, that the fan reaches.
void HostImage::fetch(const FanShape& shape) const {
    if (copies_.empty()) {
        return;
    }
    const int axis = isVolume() ? 2 : 1;
    const double reach =
        shape.radiusAt(static_cast<float>(shape.samples)) * finestSpacing() / spacing[axis] + 2;
    const auto voxelsBefore = [&](double position) {
        return voxelCount(size) / size[axis] *
               static_cast<Index>(std::clamp(position, 0.0, static_cast<double>(size[axis])));
    };
    const Index begin = voxelsBefore(shape.centre[axis] - reach);
    const Index end = voxelsBefore(shape.centre[axis] + reach);
    for (Index part = begin / voxelsPerPart; part * voxelsPerPart < end; ++part) {
        if (hasPart_[part]) {
            continue;
        }
        const std::scoped_lock lock(copying_);
        if (hasPart_[part]) {
            continue;
        }
        const Index first = part * voxelsPerPart;
        for (std::size_t c = 0; c < copies_.size(); ++c) {
            const auto& [data, type, count] = onDevice_.channels[c];
            const Index offset = first * bytesPerPixel(type);
            copyToHost(device_, copies_[c].data<char>() + offset,
                       static_cast<const char*>(data) + offset,
                       std::min(voxelsPerPart, count - first) * bytesPerPixel(type));
        }
        device_.finish();
        hasPart_[part] = true;
    }
}

} // namespace voxcaliper::kernels::hough
