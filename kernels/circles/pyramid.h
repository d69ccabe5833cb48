#pragma once

#include "kernels/circles/centres.h"

/// The accurate method's plan. Radii are searched an octave at a time, and the large ones on a
/// coarser copy of the image, so that cost and tolerance are the same at every size.
namespace voxcaliper::kernels::hough {

struct Level {
    /// Its finest spacing, in the image's unit.
    double pitch;
    Size3 size;
    /// The image's voxels to one of its own.
    Place factor;
    /// In pitches.
    Point spacing;
    /// Their grids have no memory yet.
    std::vector<Band> bands;
    /// The blur's width, in its own voxels.
    Vec3 sigma;
};

/// Each halves some axes of the one before. Those with no bands only lead to the next.
std::vector<Level> planLevels(const CircleImage& image, const CircleSearch& search);

/// The finer level's voxels to one of the next.
Place factorBetween(const Level& finer, const Level& level);

Size3 reducedSize(const Size3& size, const Place& factor);

/// From the level's voxels and pitches to the image's.
Circle inImage(Circle circle, const Level& level);

/// Copies the values, with the mean of its finite neighbours in the slice for one that is not
/// finite. The blur would otherwise spread each dead pixel over a whole rim.
struct Mend {
    const float* input;
    Size3 size;
    float* output;

    static HOST_DEVICE bool isFinite(float value) { return std::abs(value) <= 0x1.fffffep127F; }

    HOST_DEVICE float meanAround(Index i) const {
        const Voxel voxel = voxelAt(size, i);
        float sum = 0;
        float count = 0;
        for (int step = 0; step < 9; ++step) {
            const Voxel next{voxel[0] + step % 3 - 1, voxel[1] + step / 3 - 1, voxel[2]};
            if (next[0] >= 0 && next[0] < size[0] && next[1] >= 0 && next[1] < size[1] &&
                isFinite(input[linearIndex(size, next)])) {
                sum += input[linearIndex(size, next)];
                count += 1;
            }
        }
        return sum / count;
    }

    HOST_DEVICE void operator()(Index i) const {
        output[i] = isFinite(input[i]) ? input[i] : meanAround(i);
    }
};

/// Means over blocks of `factor`, with the border repeated outwards.
template <class T>
struct Reduce {
    const T* input;
    Size3 size;
    Place factor;
    Size3 reducedSize;
    float* output;

    HOST_DEVICE void operator()(Index i) const {
        const Voxel block = voxelAt(reducedSize, i);
        float sum = 0;
        for (int z = 0; z < factor[2]; ++z) {
            for (int y = 0; y < factor[1]; ++y) {
                for (int x = 0; x < factor[0]; ++x) {
                    const Voxel voxel{std::min(block[0] * factor[0] + x, size[0] - 1),
                                      std::min(block[1] * factor[1] + y, size[1] - 1),
                                      std::min(block[2] * factor[2] + z, size[2] - 1)};
                    sum += static_cast<float>(input[linearIndex(size, voxel)]);
                }
            }
        }
        output[i] = sum / static_cast<float>(factor[0] * factor[1] * factor[2]);
    }
};

} // namespace voxcaliper::kernels::hough
