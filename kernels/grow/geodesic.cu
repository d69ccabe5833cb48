#include "kernels/grow/geodesic.h"

#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels {

namespace geodesic {
namespace {

/// Returns whether it lowered any.
HOST_DEVICE bool relax(const Reach& from, Reach& to, int length) {
    const StepCosts costs = stepCosts(from.likeness, to.likeness, length);
    const Reach before = to;
    to.own = std::min(to.own, from.own + costs.inside);
    to.rival = std::min(to.rival, from.rival + costs.inside);
    to.background = std::min(to.background, from.background + costs.outside);
    return ((to.own ^ before.own) | (to.rival ^ before.rival) |
            (to.background ^ before.background)) != 0;
}

struct Sweep {
    Reach* cells;
    Lines lines;
    int length;
    std::uint32_t* hasChanged;
};

/// For the GPU. It loads a few cells at once, so that a thread waits for memory less often.
struct SweepLine : Sweep {
    HOST_DEVICE bool pass(Reach* first, Index stride) const {
        constexpr int ahead = 8;
        bool isLowered = false;
        Reach last = *first;
        for (int start = 1; start < lines.length; start += ahead) {
            Reach next[ahead];
            unrolled<ahead>(
                [&](int i) { next[i] = first[std::min(start + i, lines.length - 1) * stride]; });
            unrolled<ahead>([&](int i) {
                if (start + i < lines.length && relax(last, next[i], length)) {
                    first[(start + i) * stride] = next[i];
                    isLowered = true;
                }
                last = next[i];
            });
        }
        return isLowered;
    }

    HOST_DEVICE void operator()(Index line) const {
        Reach* first = cells + lines.voxel(line / lines.columns, 0, line % lines.columns);
        const bool forth = pass(first, lines.columns);
        if (pass(first + (lines.length - 1) * lines.columns, -lines.columns) || forth) {
            shared::store(*hasChanged, 1U);
        }
    }
};

/// For the CPU. Neighbouring lines go side by side, so that memory is read in order.
struct SweepStrip : Sweep {
    static constexpr Index width = 64;

    HOST_DEVICE void operator()(Index strip) const {
        const Index strips = divideRoundingUp(lines.columns, width);
        const Index column = strip % strips * width;
        const Index columns = lines.columns - column < width ? lines.columns - column : width;
        Reach* row = cells + lines.voxel(strip / strips, 0, column);
        bool isLowered = false;
        for (const Index stride : {lines.columns, -lines.columns}) {
            for (int position = 1; position < lines.length; ++position, row += stride) {
                for (Index i = 0; i < columns; ++i) {
                    isLowered |= relax(row[i], row[i + stride], length);
                }
            }
        }
        if (isLowered) {
            shared::store(*hasChanged, 1U);
        }
    }
};

void sweepAlong(const Device& device, const Sweep& sweep) {
    const Lines& lines = sweep.lines;
    if (lines.length > 1 && device.isCuda()) {
        // Small blocks spread the few lines of a 2D image over the multiprocessors.
        const Index count = lines.groups * lines.columns;
        launch(device, "finding paths", {divideRoundingUp(count, warpLanes), warpLanes},
               forEachKernel<SweepLine>, Index{0}, count, SweepLine{sweep});
    } else if (lines.length > 1) {
        forEach(device, "finding paths",
                lines.groups * divideRoundingUp(lines.columns, SweepStrip::width),
                SweepStrip{sweep},
                4 * Index{lines.length} * std::min(lines.columns, SweepStrip::width));
    }
}

} // namespace
} // namespace geodesic

void spreadReach(const Device& device, Reach* cells, const Size3& size, const Vec3& spacing,
                 int mostRounds) {
    constexpr int roundsPerLook = 4;
    const double finest = finestSpacingOf(size, spacing);
    for (int done = 0; done < mostRounds; done += roundsPerLook) {
        const Device part = device.share(1.0 * done / mostRounds, 1.0 * done / mostRounds);
        const Buffer hasChanged = device.zeroedBytes(sizeof(std::uint32_t));
        for (int pass = 0; pass < 3 * roundsPerLook; ++pass) {
            const auto length = std::lround(16 * std::min(spacing[pass % 3] / finest, 64.0));
            geodesic::sweepAlong(part, {cells, linesAlong(size, pass % 3), static_cast<int>(length),
                                        hasChanged.data<std::uint32_t>()});
        }
        if (device.download<std::uint32_t>(hasChanged).front() == 0) {
            return;
        }
    }
}

} // namespace voxcaliper::kernels
