#pragma once

#include "engine/data/image.h"
#include "engine/data/table.h"

namespace voxcaliper {

/// The image as a label map: a palette picture's indices, all layers of a segmentation, or else
/// the image itself.
Image asLabels(const Image& image);

/// A segment and where it lies.
struct Region {
    Segment segment;
    Index voxels = 0;
    /// Inclusive, and `high` is below `low` for an empty one.
    Voxel low{};
    Voxel high{-1, -1, -1};
};

/// A label map's segments in their order, and then its other labels. Throws Error where its values
/// are no labels.
std::vector<Region> regionsOf(const Image& labels, const Device& device);

/// Each segment's label, name, layer, voxels and volume. Throws Error where there are no labels.
Table labelTable(const Image& labels, const Device& device);

/// Labels that were cut out of `grid`, on the whole of it; nothing where their voxels are not its.
std::optional<Image> uncropped(const Image& labels, const Geometry& grid);

/// Voxels that follow each other in memory.
struct Run {
    Index start;
    Index length;
};

/// Packs segments into layers, each into the first in which it overlaps nothing.
class LayerPacker {
public:
    explicit LayerPacker(Geometry grid) : grid_(std::move(grid)) {}

    /// The label must fit 16 bits.
    void add(Segment segment, const std::vector<Run>& runs);
    Image finish() &&;

private:
    Geometry grid_;
    std::vector<Buffer> layers_;
    Segmentation segmentation_;
};

} // namespace voxcaliper
