#include "engine/objects/raster.h"

#include "kernels/runtime/parallel.h"

#include <numeric>

namespace voxcaliper {

namespace {

/// Along x, in voxels.
struct Chord {
    double from;
    double to;
    std::size_t ball;
};

using Chords = std::vector<Chord>;

/// The balls that may reach each sheet, which is a slice, or in 2D a band of `height` rows.
std::vector<std::vector<std::size_t>> ballsBySheet(const RoundObjects& objects, Index height) {
    const Geometry& grid = objects.grid;
    const int axis = grid.isVolume() ? 2 : 1;
    const Index thickness = grid.isVolume() ? 1 : height;
    std::vector<std::vector<std::size_t>> sheets(divideRoundingUp(grid.size[axis], thickness));
    const auto sheetAt = [&](double voxel) {
        return static_cast<Index>(
                   std::clamp(voxel, 0.0, static_cast<double>(grid.size[axis] - 1))) /
               thickness;
    };
    for (std::size_t index = 0; const Ball& ball : objects.balls) {
        const double reach = ball.radius / grid.spacing[axis];
        for (Index sheet = sheetAt(ball.centre[axis] - reach);
             sheet <= sheetAt(ball.centre[axis] + reach); ++sheet) {
            sheets[sheet].push_back(index);
        }
        ++index;
    }
    return sheets;
}

/// Calls `visit(y, z, chords)` for every row, on several threads.
void visitRows(const RoundObjects& objects, const Device& device,
               const std::function<void(Index, Index, Chords&)>& visit) {
    const Geometry& grid = objects.grid;
    const Index height = grid.isVolume() ? grid.size[1] : 128;
    const Index bands = divideRoundingUp(grid.size[1], height);
    const auto cut = [&](std::size_t index, Index top, Index z, std::vector<Chords>& rows) {
        const Ball& ball = objects.balls[index];
        const double dz = (static_cast<double>(z) - ball.centre[2]) * grid.spacing[2];
        const double square = ball.radius * ball.radius - dz * dz;
        if (square <= 0) {
            return;
        }
        const double reach = std::sqrt(square) / grid.spacing[1];
        const auto rowAt = [&](double y) {
            return static_cast<Index>(std::ceil(
                std::clamp(y - static_cast<double>(top), 0.0, static_cast<double>(rows.size()))));
        };
        for (Index row = rowAt(ball.centre[1] - reach), end = rowAt(ball.centre[1] + reach);
             row < end; ++row) {
            const double dy = (static_cast<double>(top + row) - ball.centre[1]) * grid.spacing[1];
            const double half = std::sqrt(std::max(0.0, square - dy * dy)) / grid.spacing[0];
            rows[row].push_back({ball.centre[0] - half, ball.centre[0] + half, index});
        }
    };
    const auto inSheet = ballsBySheet(objects, height);
    parallelFor(device.cpu(), bands * grid.size[2], height * grid.size[0],
                [&](Index begin, Index end) {
                    std::vector<Chords> rows;
                    for (Index sheet = begin; sheet < end; ++sheet) {
                        const Index top = sheet % bands * height;
                        rows.resize(std::min(height, grid.size[1] - top));
                        for (const std::size_t index : inSheet[sheet]) {
                            cut(index, top, sheet / bands, rows);
                        }
                        for (Index y = top; Chords& chords : rows) {
                            visit(y++, sheet / bands, chords);
                            chords.clear();
                        }
                    }
                });
}

/// Of their union, within the row.
double lengthCovered(Chords& chords, Index width) {
    std::ranges::sort(chords, {}, &Chord::from);
    double total = 0;
    double reached = -0.5;
    for (const Chord& chord : chords) {
        const double to = std::clamp(chord.to, reached, static_cast<double>(width) - 0.5);
        total += std::max(0.0, to - std::max(chord.from, reached));
        reached = to;
    }
    return total;
}

template <class T>
Image paintLabels(const RoundObjects& objects, const Device& device) {
    const Size3& size = objects.grid.size;
    ImageDraft<T> labels(device.cpu(), objects.grid);
    visitRows(objects, device, [&](Index y, Index z, Chords& chords) {
        T* row = labels.data() + linearIndex(size, {0, y, z});
        const auto voxelFrom = [&](double x) {
            return row +
                   static_cast<Index>(std::ceil(std::clamp(x, 0.0, static_cast<double>(size[0]))));
        };
        std::fill_n(row, size[0], 0);
        std::ranges::stable_sort(chords, std::greater(), [&](const Chord& chord) {
            return objects.balls[chord.ball].radius;
        });
        for (const Chord& chord : chords) {
            std::fill(voxelFrom(chord.from), voxelFrom(chord.to), static_cast<T>(chord.ball + 1));
        }
    });
    return std::move(labels).finish(Content::Labels);
}

} // namespace

Coverage coverageOf(const RoundObjects& objects, const Device& device) {
    const Size3& size = objects.grid.size;
    // Summed afterwards, so that the threads' order does not show in the last digits.
    std::vector<Coverage> rows(size[1] * size[2]);
    visitRows(objects, device, [&](Index y, Index z, Chords& chords) {
        Coverage& row =
            rows[z * size[1] + y] = {static_cast<double>(size[0]), lengthCovered(chords, size[0])};
        if (!objects.regions.empty()) {
            Chords field;
            for (const Roi& region : objects.regions) {
                const std::vector<double> ends = region.crossingsOfRow(y, z);
                for (std::size_t i = 0; i + 1 < ends.size(); i += 2) {
                    field.push_back({ends[i], ends[i + 1]});
                }
            }
            row.field = lengthCovered(field, size[0]);
            chords.insert(chords.end(), field.begin(), field.end());
            row.covered = std::max(0.0, row.covered + row.field - lengthCovered(chords, size[0]));
        }
    });
    return std::accumulate(rows.begin(), rows.end(), Coverage(), [](Coverage sum, Coverage row) {
        return Coverage{sum.field + row.field, sum.covered + row.covered};
    });
}

PixelType labelTypeFor(std::size_t count) {
    return count <= std::numeric_limits<std::uint16_t>::max() ? PixelType::UInt16
                                                              : PixelType::UInt32;
}

Image labelsOf(const RoundObjects& objects, const Device& device) {
    return labelTypeFor(objects.balls.size()) == PixelType::UInt16
               ? paintLabels<std::uint16_t>(objects, device)
               : paintLabels<std::uint32_t>(objects, device);
}

} // namespace voxcaliper
