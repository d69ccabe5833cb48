#include "engine/registration/pyramid.h"

#include "kernels/combine/combine.h"
#include "kernels/gaussian/gaussian.h"
#include "kernels/runtime/error.h"
#include "kernels/threshold/threshold.h"

namespace voxcaliper::registration {

namespace {

/// Without the padding of a CT, whose edge does not move with the patient.
ValueRange bulkOf(const Summary& summary) {
    const kernels::Statistics& all = summary.statistics;
    if (all.count == 0 || all.minimum == all.maximum) {
        throw Error(
            "An image of only one value cannot be registered. Choose another image or channel.");
    }
    const ValueRange bulk{summary.isPaddedCt() ? -1024
                                               : kernels::quantile(summary.histogram, 0.001),
                          kernels::quantile(summary.histogram, 0.999)};
    return bulk.high > bulk.low ? bulk : ValueRange{all.minimum, all.maximum};
}

Geometry resized(Geometry grid, const Size3& size) {
    Vec3 first{};
    Vec3 spacing{};
    for (int axis = 0; axis < 3; ++axis) {
        const double factor =
            static_cast<double>(grid.size[axis]) / static_cast<double>(size[axis]);
        first[axis] = (factor - 1) / 2;
        spacing[axis] = grid.spacing[axis] * factor;
    }
    grid.origin = grid.positionOf(first);
    grid.spacing = spacing;
    grid.size = size;
    return grid;
}

} // namespace

Geometry coarsened(const Geometry& grid, double side) {
    constexpr Index fewest = 4;
    Size3 size{};
    for (int axis = 0; axis < 3; ++axis) {
        const Index own = grid.size[axis];
        size[axis] =
            std::clamp<Index>(std::llround(static_cast<double>(own) * grid.spacing[axis] / side),
                              std::min(own, fewest), own);
    }
    return resized(grid, size);
}

double sideFor(const Geometry& grid, double voxels) {
    double side = grid.finestSpacing();
    while (static_cast<double>(voxelCount(coarsened(grid, side).size)) > voxels) {
        side *= 1.02;
    }
    return side;
}

Pyramid::Pyramid(Device device, const Image& image, float faintest)
    : device_(std::move(device)), faintest_(faintest) {
    const Image grey = asScalar(device_, image);
    ImageDraft<float> values(device_, grey.geometry);
    kernels::normalise(device_, grey.pixels(device_),
                       bulkOf(*grey.channels.front()->summary(device_)), values.data());
    octaves_.push_back(std::move(values).finish(Content::Intensity));
}

const Image& Pyramid::blurred(double side) {
    if (const auto known = blurred_.find(side); known != blurred_.end()) {
        return known->second;
    }
    // Each octave halves the axes whose voxels are within a factor of 1.5 of the finest.
    const auto suits = [&](const Image& octave) {
        return 2.7 * octave.geometry.finestSpacing() > side;
    };
    while (!suits(octaves_.back())) {
        const Image& finer = octaves_.back();
        Size3 size = finer.geometry.size;
        for (int axis = 0; axis < 3; ++axis) {
            const bool isFine = finer.geometry.spacing[axis] < 1.5 * finer.geometry.finestSpacing();
            size[axis] = isFine ? (size[axis] + 1) / 2 : size[axis];
        }
        if (size == finer.geometry.size) {
            break;
        }
        const Geometry grid = resized(finer.geometry, size);
        ImageDraft<float> half(device_, grid);
        kernels::warp(device_, finer.pixels(device_), finer.geometry.size,
                      Transform().mapping(device_, grid, finer.geometry), size, {}, half.data());
        octaves_.push_back(std::move(half).finish(Content::Intensity));
    }
    const Image& source = *std::find_if(octaves_.begin(), octaves_.end() - 1, suits);
    Vec3 perSigma{};
    for (int axis = 0; axis < 3; ++axis) {
        const double wanted = 0.6 * side / source.geometry.spacing[axis];
        // Its own voxels blur it a little.
        perSigma[axis] = 1 / std::sqrt(std::clamp(wanted * wanted - 0.08, 0.01, 100.0));
    }
    ImageDraft<float> smooth(device_, source.geometry);
    kernels::gaussian(device_, source.pixels(device_), source.geometry.size, perSigma, 1,
                      smooth.data());
    return blurred_[side] = std::move(smooth).finish(Content::Intensity);
}

View Pyramid::view(double side, const Geometry& from, const Transform& transform) {
    const Image& image = blurred(side);
    const Index count = voxelCount(from.size);
    View view{from, device_.allocate<kernels::Descriptor>(count), device_.allocateBytes(count)};
    auto* counts = view.counts.data<std::uint8_t>();
    const Buffer values = device_.allocate<float>(count);
    // The repeated border beyond the image is no structure to match.
    Vec3 inset{};
    for (int axis = 0; axis < 3; ++axis) {
        inset[axis] = std::min(2.5 * std::max(side / image.geometry.spacing[axis], 1.0),
                               static_cast<double>(image.geometry.size[axis]) / 6);
    }
    kernels::warp(device_, image.pixels(device_), image.geometry.size,
                  transform.mapping(device_, from, image.geometry), from.size,
                  {.isInside = counts, .inset = inset}, values.data());
    kernels::describe(device_, values.data<float>(), from.size, faintest_,
                      view.descriptors.data<kernels::Descriptor>());
    const auto keepAbove = [&](const Image& measure, double least) {
        const Buffer seen = device_.allocateBytes(count * bytesPerPixel(measure.type()));
        const Buffer marks = device_.allocateBytes(count);
        kernels::warp(device_, measure.pixels(device_), measure.geometry.size,
                      transform.mapping(device_, from, measure.geometry), from.size,
                      {.isLinear = false}, seen.data());
        kernels::markAbove(device_, {seen.data(), measure.type(), count}, least,
                           marks.data<std::uint8_t>());
        kernels::combine(device_, counts, marks.data<std::uint8_t>(), count,
                         kernels::Combination::Intersection, counts);
    };
    if (mask_) {
        keepAbove(*mask_, 0);
    }
    if (distance_) {
        keepAbove(*distance_, std::max(sidesAway_ * side, 2 * grid().coarsestSpacing()));
    }
    return view;
}

} // namespace voxcaliper::registration
