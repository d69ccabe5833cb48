#include "kernels/filters/ball.h"
#include "kernels/filters/filters.h"
#include "kernels/runtime/voxel_loops.cuh"

namespace voxcaliper::kernels {

namespace means {
namespace {

/// It adds the values up one by one. With running sums, one huge value would spoil a whole row.
struct Mean {
    const float* input;
    Place size;
    const BallLine* lines;
    int lineCount;
    bool roundsDown;
    float* output;

    template <int Most>
    HOST_DEVICE void addLine(const float* row, int x, int count, int half,
                             float (&part)[Most]) const {
        for (int step = std::max(-half, 1 - x - count); step <= std::min(half, size[0] - 1 - x);
             ++step) {
            const int end = Most == 1 ? 1 : std::min(count, size[0] - x - step);
            for (int i = Most == 1 ? 0 : std::max(0, -x - step); i < end; ++i) {
                part[i] += row[i + step];
            }
        }
    }

    template <int Most>
    HOST_DEVICE void run(const Place& place, Index index, int count) const {
        double sums[Most]{};
        int voxels[Most]{};
        for (int line = 0; line < lineCount; ++line) {
            const BallLine own = lines[line];
            if (static_cast<unsigned>(place[1] + own.aside) >= static_cast<unsigned>(size[1]) ||
                static_cast<unsigned>(place[2] + own.z) >= static_cast<unsigned>(size[2])) {
                continue;
            }
            float part[Most]{};
            addLine(input + index + (Index{own.z} * size[1] + own.aside) * size[0], place[0], count,
                    own.half, part);
            for (int i = 0; i < count; ++i) {
                sums[i] += part[i];
                voxels[i] += std::min(own.half, place[0] + i) + 1 +
                             std::min(own.half, size[0] - 1 - place[0] - i);
            }
        }
        for (int i = 0; i < count; ++i) {
            const double mean = sums[i] / voxels[i];
            output[index + i] = static_cast<float>(roundsDown ? floor(mean) : mean);
        }
    }
};

} // namespace
} // namespace means

void mean(const Device& device, const float* input, const Size3& size, const Vec3& spacing,
          double radius, bool roundsDown, float* output) {
    const VoxelBall ball = ballOf(radius, size, spacing);
    const Buffer lines = device.upload(ball.lines);
    forEachStretch(device, "taking means", size,
                   means::Mean{input, placeOf(size), lines.data<BallLine>(),
                               static_cast<int>(ball.lines.size()), roundsDown, output},
                   1 + ball.voxels / 4);
}

} // namespace voxcaliper::kernels
