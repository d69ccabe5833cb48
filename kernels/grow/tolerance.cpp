#include "kernels/grow/tolerance.h"

namespace voxcaliper::kernels {

namespace tolerance {
namespace {

constexpr double usualSmoothing = 0.8;
constexpr Index mostCells = 1 << 17;

double shareOf(const std::vector<std::uint8_t>& mask) {
    return static_cast<double>(std::ranges::count(mask, 1)) / static_cast<double>(mask.size());
}

/// Tries tolerances on a small copy of the surroundings, on the CPU.
struct Trials {
    Cells cells;
    std::array<float, 3> reference;
    Index seed;
    std::vector<float> differences;

    Trials(const Device& device, const GrowInput& input, const std::vector<Voxel>& seeds,
           const SeedValues& at, double reach)
        : cells(cellsOf(device, input, boxAround(input, seeds, reach), mostCells)),
          reference(at.reference), seed(cells.indexOf(seeds.front())) {
        const bool isNoisy = at.smoothing > 0 && voxelCount(cells.block) < 8;
        const auto values = device.download<float>(
            isNoisy ? smoothedCells(device, cells, at.smoothing) : cells.values);
        cells.values = Device().upload(values);
        for (Index i = 0; i < cells.count(); ++i) {
            differences.push_back(
                differenceOf(&values[i], cells.count(), cells.channels, reference));
        }
    }

    std::vector<std::uint8_t> regionAt(double tolerance) const {
        Wand wand{tolerance};
        return Device().download<std::uint8_t>(regionIn(Device(), cells, reference, {seed}, wand));
    }

    /// The usual difference from the reference of what one region has more than the other.
    float gainedDifference(const std::vector<std::uint8_t>& before,
                           const std::vector<std::uint8_t>& after) const {
        std::vector<float> gained;
        for (std::size_t i = 0; i < after.size(); ++i) {
            if (after[i] > before[i]) {
                gained.push_back(differences[i]);
            }
        }
        return medianOf(gained);
    }

    /// The last tolerance at which the region was at rest before it spilt, or took nearly all
    /// cells.
    double lastBeforeSpill(double noise) const {
        constexpr double step = 1.25;
        const double most =
            std::min<double>(std::ranges::max(differences), noise > 0 ? 500 * noise : infinity);
        double level = noise > 0 ? 2.5 * noise : most / 256;
        double restLevel = level;
        double restShare = infinity;
        std::vector<std::uint8_t> region = regionAt(level);
        while (level < most) {
            std::vector<std::uint8_t> next = regionAt(step * level);
            const double gain = shareOf(next) / shareOf(region);
            // A gain of values like the seed's is more of the same structure, such as the other
            // lung.
            const bool isAlike =
                gainedDifference(region, next) <= std::max(0.3 * step * level, 4 * noise);
            const bool isSome = std::ranges::count(region, 1) >= 8;
            if (shareOf(next) > 0.9 || (isSome && gain > (isAlike ? 8 : 2) && level > 3 * noise) ||
                shareOf(next) > (isAlike ? 3 : 1.7) * restShare) {
                break;
            }
            if (isSome && level > 3 * noise && (gain < 1.25 || (isAlike && restShare < infinity))) {
                restShare = shareOf(next);
            }
            restLevel =
                restShare == infinity || restShare == shareOf(next) ? step * level : restLevel;
            region = std::move(next);
            level *= step;
        }
        return restLevel;
    }
};

} // namespace
} // namespace tolerance

VoxelBox boxAround(const GrowInput& input, const std::vector<Voxel>& seeds, double finestVoxels) {
    VoxelBox box;
    std::ranges::for_each(seeds, std::bind_front(&VoxelBox::include, &box));
    return box.widened(finestVoxels * finestSpacingOf(input.size, input.spacing), input.spacing,
                       input.size);
}

SeedValues valuesAtSeeds(const Device& device, const GrowInput& input,
                         const std::vector<Voxel>& seeds) {
    using namespace tolerance;
    const Cells cells = cellsOf(device, input, boxAround(input, seeds, 5), 8 * mostCells);
    const Index count = cells.count();
    const auto noiseOf = [&](const std::vector<float>& values) {
        constexpr Index apart = 2;
        std::vector<float> steps;
        for (Index i = apart; i < count; ++i) {
            if (i % cells.size[0] >= apart) {
                steps.push_back(differenceOf(&values[i - apart], count, cells.channels,
                                             colourOf(&values[i], count, cells.channels)));
            }
        }
        // The smallest quarter has no edges in it.
        std::ranges::sort(steps);
        return steps.empty() ? 0 : steps[steps.size() / 4] * (cells.channels > 1 ? 1.6F : 2.5F);
    };
    SeedValues at;
    std::vector<float> values = device.download<float>(cells.values);
    if (const float raw = noiseOf(values); raw > 0) {
        at.smoothing = usualSmoothing;
        values = device.download<float>(smoothedCells(device, cells, at.smoothing));
        // Smoothing at least halves noise, but spreads the edges of a small structure over all of
        // it.
        at.noise = std::min(noiseOf(values), raw / 2);
    }
    std::vector<float> own(seeds.size());
    for (int channel = 0; channel < cells.channels; ++channel) {
        std::ranges::transform(seeds, own.begin(), [&](const Voxel& seed) {
            return values[channel * count + cells.indexOf(seed)];
        });
        at.reference.at(channel) = medianOf(own);
    }
    std::ranges::transform(seeds, own.begin(), [&](const Voxel& seed) {
        return differenceOf(&values[cells.indexOf(seed)], count, cells.channels, at.reference);
    });
    at.noise = std::max(at.noise, deviationsPerMedian * medianOf(own));
    // One voxel may lie at the edge of its structure's values, so those like it have a say.
    const std::array<float, 3> first = at.reference;
    for (int channel = 0; channel < cells.channels && seeds.size() == 1; ++channel) {
        own.clear();
        for (Index i = 0; i < count; ++i) {
            if (differenceOf(&values[i], count, cells.channels, first) <= 4 * at.noise) {
                own.push_back(values[channel * count + i]);
            }
        }
        at.reference.at(channel) = medianOf(own);
    }
    return at;
}

double usualTolerance(const Device& device, const GrowInput& input, const std::vector<Voxel>& seeds,
                      const SeedValues& at) {
    using namespace tolerance;
    for (double reach = 20;; reach *= 3) {
        const Trials trials(device, input, seeds, at, reach);
        const bool isWhole = trials.cells.box.size() == input.size;
        if (!isWhole && shareOf(trials.regionAt(4 * at.noise)) > 0.2) {
            continue;
        }
        const double last = trials.lastBeforeSpill(at.noise);
        const double half = std::min(last, 0.52 * last + 1.5 * at.noise);
        if (isWhole || shareOf(trials.regionAt(half)) <= 0.2) {
            return half;
        }
    }
}

} // namespace voxcaliper::kernels
