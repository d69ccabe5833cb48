#include "kernels/runtime/error.h"
#include "kernels/stars/cells.cuh"
#include "kernels/stars/peaks.cuh"

#include <cstring>
#include <numbers>
#include <numeric>

namespace voxcaliper::kernels {

namespace stars {
namespace {

constexpr const char* activity = "finding nuclei";

/// Cells along one axis: those that a tile is computed for, and those that it needs for them.
struct Span {
    int begin;
    int end;
    int first;
    int last;
};

std::vector<Span> spansOver(int cells, int tileCells, const Network& body) {
    const int period = body.period();
    const auto inPeriods = [&](Index count) {
        return static_cast<int>(divideRoundingUp(count, period)) * period;
    };
    const int halo = inPeriods(body.reach() + 1); // A peak also depends on its neighbours.
    const int length = inPeriods(divideRoundingUp(cells, divideRoundingUp(cells, tileCells)));
    std::vector<Span> spans;
    for (int begin = 0; begin < cells; begin += length) {
        spans.push_back({begin, std::min(begin + length, cells), std::max(begin - halo, 0),
                         std::min(begin + length + halo, cells)});
    }
    return spans;
}

Size3 blocksOf(const Size3& size, int side) {
    return {divideRoundingUp(size[0], side), divideRoundingUp(size[1], side), size[2]};
}

double probabilityOf(int logit) {
    return 1 / (1 + std::exp(-1.0 * logit / unit));
}

struct Search {
    const StarModel& model;
    const StarImage& image;
    const Buffer& weights;
    const Buffer& headWords;
    const StarView& view;
    int width = view.cells[0];
    int height = view.cells[1];

    std::vector<Peak> peaksIn(const Device& device, const Span& across, const Span& down,
                              const Buffer& marked) const {
        const Size3 tile{across.last - across.first, down.last - down.first, 1};
        Buffer cells = device.allocate<MakeCells::Cell>(voxelCount(tile));
        const float area = std::max(1.0F, 1 / (view.zoom[0] * view.zoom[1]));
        forEachVoxel(device.share(0, 0.05), activity, tile,
                     MakeCells{image,
                               view,
                               {view.firstCell[0] + across.first, view.firstCell[1] + down.first},
                               cells.data<MakeCells::Cell>()},
                     static_cast<Index>(48 * area));
        const Buffer features =
            model.body.run(device.share(0.05, 0.95), weights, std::move(cells),
                           static_cast<int>(tile[0]), static_cast<int>(tile[1]));
        const Device rest = device.share(1, 1);
        const Head head{headWords.data<std::int32_t>(), features.data<Head::Features>(),
                        model.body.channels()};
        const Buffer logits = device.allocate<std::int16_t>(voxelCount(tile));
        forEach(rest, activity, voxelCount(tile), FindLogits{head, logits.data<std::int16_t>()},
                16);
        const Size3 core{across.end - across.begin, down.end - down.begin, 1};
        return collect<Peak>(device, voxelCount(core) / 16,
                             [&](const Sink<Peak>& sink) {
                                 forEachVoxel(rest, activity, core,
                                              FindPeaks{head,
                                                        logits.data<std::int16_t>(),
                                                        tile,
                                                        {across.begin - across.first,
                                                         down.begin - down.first},
                                                        {across.begin, down.begin},
                                                        width,
                                                        marked.data<std::int16_t>(),
                                                        sink},
                                              8);
                             })
            .onHost(device);
    }

    /// `cells` are those of the view's peaks, which are the last of the candidates.
    void addLobes(const Device& device, const std::vector<Index>& cells, const Buffer& marked,
                  StarCandidates& found) const {
        constexpr double shallowDip = 0.4;
        const Buffer peaks = device.upload(cells);
        const auto find = [&](const Sink<Saddle>& sink) {
            forEach(
                device, activity, std::ssize(cells) * FindSaddles::rows,
                FindSaddles{peaks.data<Index>(), marked.data<std::int16_t>(), width, height, sink},
                FindSaddles::rows);
        };
        const auto placeOf = [&](Index cell) {
            return static_cast<std::int32_t>(std::ssize(found.stars) -
                                             (cells.end() - std::ranges::lower_bound(cells, cell)));
        };
        for (const Saddle& saddle :
             collect<Saddle>(device, 2 * std::ssize(cells), find).onHost(device)) {
            const std::int32_t lower = placeOf(saddle.cells[0]);
            if (probabilityOf(saddle.logit) >
                shallowDip * probabilityOf(static_cast<int>(unit * found.logits[lower]))) {
                found.lobes.push_back({lower, placeOf(saddle.cells[1])});
            }
        }
    }

    void addTo(StarCandidates& found, const Device& device, int tileCells) const {
        const Buffer marked = device.allocate<std::int16_t>(Index{width} * height);
        const std::vector<Span> columns = spansOver(width, tileCells, model.body);
        const std::vector<Span> rows = spansOver(height, tileCells, model.body);
        const double each = 1.0 / static_cast<double>(columns.size() * rows.size());
        std::vector<Peak> peaks;
        for (double done = 0; const Span& down : rows) {
            for (const Span& across : columns) {
                const auto own = peaksIn(device.share(done, done + each), across, down, marked);
                peaks.insert(peaks.end(), own.begin(), own.end());
                done += each;
            }
        }
        std::ranges::sort(peaks, {}, &Peak::cell);
        std::vector<Index> cells;
        for (const Peak& peak : peaks) {
            std::array<float, Star::rays> lengths{};
            std::ranges::transform(peak.rays, lengths.begin(), [](int ray) {
                return std::max(static_cast<float>(ray) / unit, 0.5F);
            });
            const Voxel cell = voxelAt({width, height, 1}, cells.emplace_back(peak.cell));
            found.stars.push_back(starAround(static_cast<float>(2 * (view.firstCell[0] + cell[0])),
                                             static_cast<float>(2 * (view.firstCell[1] + cell[1])),
                                             lengths));
            found.logits.push_back(static_cast<float>(peak.logit) / unit);
            found.slices.push_back(view.slice);
        }
        if (cells.size() > 1) {
            addLobes(device.share(1, 1), cells, marked, found);
        }
    }
};

} // namespace
} // namespace stars

Star starAround(float x, float y, const std::array<float, Star::rays>& lengths) {
    static const auto cosines = [] {
        std::array<float, Star::rays> table{};
        for (int ray = 0; ray < Star::rays; ++ray) {
            // Rounded, since the libraries' cosines differ in their last bits.
            const double cosine = std::cos(2 * std::numbers::pi * ray / Star::rays);
            table[ray] = static_cast<float>(std::round(cosine * 0x1p20) * 0x1p-20);
        }
        return table;
    }();
    constexpr int threeQuarters = 3 * Star::rays / 4;
    Star star{{x, y}};
    for (int ray = 0; ray < Star::rays; ++ray) {
        star.x[ray] = lengths[ray] * cosines[ray];
        star.y[ray] = lengths[ray] * cosines[(ray + threeQuarters) % Star::rays];
        star.low[0] = std::min(star.low[0], star.x[ray]);
        star.low[1] = std::min(star.low[1], star.y[ray]);
        star.high[0] = std::max(star.high[0], star.x[ray]);
        star.high[1] = std::max(star.high[1], star.y[ray]);
        star.area += lengths[ray] * lengths[(ray + 1) % Star::rays];
    }
    star.area *= cosines[1 + threeQuarters] / 2;
    return star;
}

void StarModel::setHead(const Filters& filters) {
    const Index channels = body.channels();
    if (body.level() != 0) {
        throw Error("Its last layer does not have the resolution of its input.");
    }
    checkFilters(filters, 1 + Star::rays, channels);
    head.clear();
    for (Index output = 0; output <= Star::rays; ++output) {
        head.insert(head.end(), {filters.biases[output], filters.scales[output]});
        head.resize(head.size() + channels / 4);
        std::memcpy(&head[head.size() - channels / 4], filters.weights.data() + output * channels,
                    channels);
    }
}

StarCandidates findStars(const Device& device, const StarModel& model, const StarImage& image,
                         const std::vector<StarView>& views, int tileCells) {
    const Buffer weights = model.body.weightsOn(device);
    const Buffer head = device.upload(model.head);
    const double each = 1.0 / static_cast<double>(views.size());
    StarCandidates found;
    for (double done = 0; const StarView& view : views) {
        stars::Search{model, image, weights, head, view}.addTo(
            found, device.share(done, done + each), tileCells);
        done += each;
    }
    std::ranges::sort(found.lobes);
    return found;
}

StarMargin starMarginOf(const StarModel& model) {
    const int period = model.body.period();
    const int reach = model.body.reach() + 1 + stars::FindSaddles::reach;
    return {static_cast<int>(divideRoundingUp(reach, period)) * period, period};
}

std::vector<int> blockSumsOf(const Device& device, const StarImage& image, int side) {
    using stars::SumBlocks;
    const Size3 blocks = stars::blocksOf(image.size, side);
    const Buffer buffer = device.allocate<int>(voxelCount(blocks));
    forEachVoxel(device, stars::activity, blocks, SumBlocks{image, blocks, buffer.data<int>()},
                 Index{SumBlocks::samples} * SumBlocks::samples);
    return device.download<int>(buffer);
}

Voxel brightestBlock(const std::vector<int>& sums, const Size3& size, int side) {
    const Size3 blocks = stars::blocksOf(size, side);
    Voxel best = voxelAt(blocks, std::ranges::max_element(sums) - sums.begin());
    for (int axis = 0; axis < 2; ++axis) {
        best[axis] = (2 * best[axis] + 1) * size[axis] / (2 * blocks[axis]);
    }
    return best;
}

} // namespace voxcaliper::kernels
