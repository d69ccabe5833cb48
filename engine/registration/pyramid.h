#pragma once

#include "engine/registration/transform.h"
#include "kernels/registration/matching.h"

#include <map>

namespace voxcaliper::registration {

/// The descriptors of an image on a grid.
struct View {
    Geometry grid;
    Buffer descriptors;
    /// A byte for each voxel.
    Buffer counts;

    kernels::Described described() const {
        return {descriptors.data<kernels::Descriptor>(), counts.data<std::uint8_t>(), grid.size};
    }
};

/// One of the two images, at any coarser resolution. It keeps what it has made.
class Pyramid {
public:
    /// Throws Error for an image of one value.
    Pyramid(Device device, const Image& image, float faintest);

    /// From now on only the voxels of this mask count. It has the image's grid.
    void limitTo(const Image& mask) { mask_ = mask; }

    /// Likewise those that are at a distance above two of its voxels, and so many of a view's.
    void keepAwayFrom(const Image& distance, double sides) {
        distance_ = distance;
        sidesAway_ = sides;
    }

    const Geometry& grid() const { return octaves_.front().geometry; }

    /// Blurred for voxels of this side, and seen from a grid through a transform.
    View view(double side, const Geometry& from, const Transform& transform);

private:
    const Image& blurred(double side);

    Device device_;
    float faintest_;
    std::vector<Image> octaves_;
    std::map<double, Image> blurred_;
    std::optional<Image> mask_;
    std::optional<Image> distance_;
    double sidesAway_ = 0;
};

/// Over the same box, with voxels of about this side, where those are not finer than its own.
Geometry coarsened(const Geometry& grid, double side);

/// The side for which that has about so many voxels.
double sideFor(const Geometry& grid, double voxels);

} // namespace voxcaliper::registration
