#pragma once

#include "engine/data/image.h"
#include "engine/objects/round_objects.h"

/// Objects on their grid, row by row. `device` is watched for progress; the work is the CPU's.
namespace voxcaliper {

/// In voxels: exact along each row, and taken at the rows' centres across them.
struct Coverage {
    /// The part of the image that lies in any region, or all of it.
    double field = 0;
    /// The part of that which lies in any ball.
    double covered = 0;
};

Coverage coverageOf(const RoundObjects& objects, const Device& device);

/// For so many objects: uint16 where that is enough, and otherwise uint32.
PixelType labelTypeFor(std::size_t count);

/// Each voxel whose centre lies in a ball has that ball's place, from 1. Smaller balls lie on top.
Image labelsOf(const RoundObjects& objects, const Device& device);

} // namespace voxcaliper
