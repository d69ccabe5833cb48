#include "kernels/spots/spots.h"

#include "kernels/runtime/sink.h"
#include "kernels/runtime/voxel_loops.cuh"

namespace voxcaliper::kernels {

namespace spots {
namespace {

constexpr const char* activity = "finding spots";

struct Values {
    const float* data;
    Size3 size;

    HOST_DEVICE float at(const Place& place, const Place& step) const {
        const auto within = [&](int axis) {
            return std::min(std::max(Index{place[axis]} + step[axis], Index{0}), size[axis] - 1);
        };
        return data[linearIndex(size, {within(0), within(1), within(2)})];
    }

    /// Before and after, less the voxel's own value.
    HOST_DEVICE std::array<float, 2> beside(const Place& place, Index voxel, int axis) const {
        const Index apart = (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1);
        return {place[axis] > 0 ? data[voxel - apart] - data[voxel] : 0,
                place[axis] + 1 < size[axis] ? data[voxel + apart] - data[voxel] : 0};
    }

    HOST_DEVICE float bend(const Place& place, Index voxel, int axis) const {
        const std::array<float, 2> both = beside(place, voxel, axis);
        return both[0] + both[1];
    }
};

struct Respond {
    Values image;
    std::array<float, 3> weights;
    float* response;

    HOST_DEVICE float at(const Place& place, Index voxel) const {
        return -(weights[0] * image.bend(place, voxel, 0) +
                 weights[1] * image.bend(place, voxel, 1) +
                 weights[2] * image.bend(place, voxel, 2));
    }
    HOST_DEVICE void operator()(const Place& place, Index voxel) const {
        response[voxel] = at(place, voxel);
    }
};

struct RespondAtSome {
    Respond respond;
    const Index* voxels;

    HOST_DEVICE void operator()(Index i) const {
        respond.response[i] =
            respond.at(placeOf(voxelAt(respond.image.size, voxels[i])), voxels[i]);
    }
};

struct FindExtrema {
    Values response;
    float floor;
    Place ring;
    Sink<Extremum> found;

    /// Within the slice, its curvatures differ at most about sixfold.
    HOST_DEVICE bool isRound(const Place& place, Index voxel) const {
        const float xx = response.bend(place, voxel, 0);
        const float yy = response.bend(place, voxel, 1);
        const float xy = ((response.at(place, {1, 1, 0}) - response.at(place, {-1, 1, 0})) -
                          (response.at(place, {1, -1, 0}) - response.at(place, {-1, -1, 0}))) /
                         4;
        return (xx + yy) * (xx + yy) < 8 * (xx * yy - xy * xy);
    }

    /// The repeated border bends slopes, and doubles the noise.
    HOST_DEVICE bool isAtBorder(const Place& place, bool isPit) const {
        bool isAt = false;
        for (int axis = 0; axis < 3; ++axis) {
            const Index inside =
                std::min<Index>(place[axis], response.size[axis] - 1 - place[axis]);
            isAt = isAt || (ring[axis] > 1 && (axis < 2 || response.size[axis] > 2) &&
                            inside < (isPit ? ring[axis] / 2 : 1));
        }
        return isAt;
    }

    HOST_DEVICE bool isInRing(const Place& place, float depth) const {
        bool isIn = false;
        for (int i = 0; i < 27; ++i) {
            const Place step{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
            const int axes = std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]);
            const int tenths = axes == 1 ? 10 : 9 - axes; // A diagonal is no longer.
            const auto far = [&](int axis) {
                return step[axis] * ((ring[axis] * tenths + 5) / 10);
            };
            isIn = isIn || response.at(place, {far(0), far(1), far(2)}) > 1.5F * depth;
        }
        return isIn;
    }

    HOST_DEVICE void operator()(const Place& place, Index voxel) const {
        const float own = response.data[voxel];
        const float sign = own < 0 ? -1 : 1;
        bool isExtreme = sign * own > floor;
        if (!isExtreme || isAtBorder(place, own < 0)) {
            return;
        }
        // Of equal neighbours, the first is taken.
        aroundVoxel(response.size, place, voxel, [&](const Place&, Index other) {
            const float lead = sign * (own - response.data[other]);
            isExtreme = isExtreme && (other < voxel ? lead > 0 : lead >= 0);
        });
        if (!isExtreme || !isRound(place, voxel) || (own < 0 && isInRing(place, -own))) {
            return;
        }
        Extremum extremum{voxel, {}, own};
        for (int axis = 0; axis < 3; ++axis) {
            if (place[axis] > 0 && place[axis] + 1 < response.size[axis]) {
                const std::array<float, 2> both = response.beside(place, voxel, axis);
                extremum.offset[axis] = (both[0] - both[1]) / (2 * (both[0] + both[1]));
            }
        }
        found.add(&extremum);
    }
};

} // namespace
} // namespace spots

void blobResponse(const Device& device, const float* smoothed, const Size3& size,
                  const std::array<float, 3>& weights, float* response) {
    forEachVoxel(device, spots::activity, size,
                 spots::Respond{{smoothed, size}, weights, response});
}

std::vector<Extremum> extremaOf(const Device& device, const float* response, const Size3& size,
                                float floor, const std::array<int, 3>& ringVoxels) {
    const auto find = [&](const Sink<Extremum>& sink) {
        forEachVoxel(device, spots::activity, size,
                     spots::FindExtrema{{response, size}, floor, ringVoxels, sink}, 4);
    };
    std::vector<Extremum> all =
        collect<Extremum>(device, voxelCount(size) / 256, find).onHost(device);
    std::ranges::sort(all, {}, &Extremum::voxel);
    return all;
}

std::vector<float> blobResponseAt(const Device& device, const float* smoothed, const Size3& size,
                                  const std::array<float, 3>& weights,
                                  const std::vector<Index>& voxels) {
    const Buffer places = device.upload(voxels);
    const Buffer found = device.allocate<float>(std::ssize(voxels));
    forEach(device, spots::activity, std::ssize(voxels),
            spots::RespondAtSome{{{smoothed, size}, weights, found.data<float>()},
                                 places.data<Index>()});
    return device.download<float>(found);
}

} // namespace voxcaliper::kernels
