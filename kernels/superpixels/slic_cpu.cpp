#include "kernels/runtime/parallel.h"
#include "kernels/superpixels/pending_moments.h"
#include "kernels/superpixels/slic.h"

#include <bit>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/superpixels/slic_cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::regions::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> d;
constexpr hn::RebindToUnsigned<decltype(d)> du;
constexpr Index lanes = hn::MaxLanes(d);
/// As many vectors as hold a usual cell's row, so that they share the loads of a centre.
constexpr int vectors = lanes < 16 ? 2 : 1;
constexpr Index stretch = vectors * lanes;

/// One row, with room for a stretch beyond its end.
struct Row {
    /// The three colours, and x.
    std::array<std::vector<float>, 4> features;
    std::array<float, 2> yAndZ{};
    std::vector<Label> cells;
    std::vector<Label> labels;

    Row(const ChooseCentres& choice, Index width)
        : cells(width + stretch), labels(width + stretch) {
        features.fill(std::vector<float>(width + stretch));
        for (Index x = 0; x < width; ++x) {
            features[3][x] = choice.weights.position[0] * static_cast<float>(x);
        }
    }

    void load(const ChooseCentres& choice, Index row) {
        const Size3& size = choice.lattice.size;
        const Colours& colours = choice.colours;
        for (Index plane = 0; plane < (colours.isGrey ? 1 : 3); ++plane) {
            const std::int16_t* values = colours.values + plane * colours.count + row * size[0];
            std::transform(values, values + size[0], features[plane].begin(),
                           [weight = choice.weights.colour](std::int16_t value) {
                               return weight * static_cast<float>(value);
                           });
        }
        const Voxel place = voxelAt(size, row * size[0]);
        yAndZ = {choice.weights.position[1] * static_cast<float>(place[1]),
                 choice.weights.position[2] * static_cast<float>(place[2])};
        std::copy_n(choice.cells + row * size[0], size[0], cells.begin());
    }
};

/// Each value comes from the operations of `ChooseCentres`, in their order, less the additions of
/// zero. A voxel's own centre is among the choices and has not lost it, so one is always found.
template <int Layers>
HWY_INLINE void chooseInStretch(const ChooseCentres& choice, Row& row, Index x,
                                const auto& labelNear) {
    hn::Vec<decltype(d)> own[vectors][4];
    hn::Vec<decltype(d)> least[vectors];
    hn::Vec<decltype(du)> nearest[vectors];
    for (int v = 0; v < vectors; ++v) {
        for (int part = 0; part < 4; ++part) {
            own[v][part] = hn::LoadU(d, &row.features[part][x + v * lanes]);
        }
        least[v] = hn::Set(d, std::numeric_limits<float>::infinity());
        nearest[v] = hn::Zero(du);
    }

#pragma GCC unroll 9
    for (int step = 0; step < 9 * (2 * Layers + 1); ++step) {
        const Index label = labelNear({step % 3 - 1, step / 3 % 3 - 1, step / 9 - Layers});
        const std::array<float, 6>& centre = choice.centres[label].values;
        const std::array aside{row.yAndZ[0] - centre[4], row.yAndZ[1] - centre[5]};
        for (int v = 0; v < vectors; ++v) {
            const auto squareOf = [&](int part) HWY_ATTR {
                const auto gap = own[v][part] - hn::Set(d, centre[part]);
                return gap * gap;
            };
            auto square = squareOf(0) + squareOf(1) + squareOf(2) + squareOf(3) +
                          hn::Set(d, aside[0] * aside[0]);
            if constexpr (Layers > 0) {
                square += hn::Set(d, aside[1] * aside[1]);
            }
            nearest[v] = hn::IfThenElse(hn::RebindMask(du, square < least[v]),
                                        hn::Set(du, static_cast<Label>(label)), nearest[v]);
            least[v] = hn::Min(square, least[v]);
        }
    }
    for (int v = 0; v < vectors; ++v) {
        hn::StoreU(nearest[v], du, &row.labels[x + v * lanes]);
    }
}

/// Choosing takes long enough to hide the wait for this row's labels and the next one's input.
HWY_INLINE void prefetch(const ChooseCentres& choice, Index own, Index next) {
    hwy::Prefetch(choice.labels + own);
    hwy::Prefetch(choice.cells + next);
    for (Index plane = 0; plane < (choice.colours.isGrey ? 1 : 3); ++plane) {
        hwy::Prefetch(choice.colours.values + plane * choice.colours.count + next);
    }
}

/// Neighbours in a row that share a cell share its centres too, so they go in one stretch. What
/// that writes beyond them, the next one writes again.
template <int Layers>
void chooseInRow(const ChooseCentres& shared, Row& row, Index first) {
    const ChooseCentres choice = shared;
    const Lattice::Cell& cells = choice.lattice.cells;
    const auto offsetOf = [&](const Lattice::Cell& step) {
        return (Index{step[2]} * cells[1] + step[1]) * cells[0] + step[0];
    };
    const Index reach = offsetOf({1, 1, Layers});
    const Index width = choice.lattice.size[0];
    for (Index x = 0; x < width;) {
        prefetch(choice, first + x, std::min(first + x + width, choice.colours.count - 1));
        if (const Label cell = row.cells[x];
            std::cmp_greater(cell, reach) && cell + reach <= choice.lattice.count()) {
            chooseInStretch<Layers>(
                choice, row, x, [&](const Lattice::Cell& step) { return cell + offsetOf(step); });
        } else {
            chooseInStretch<Layers>(choice, row, x, [&](const Lattice::Cell& step) {
                return choice.labelNear(cell, step);
            });
        }
        std::uint64_t others = std::uint64_t{1} << stretch;
        for (int v = 0; v < vectors; ++v) {
            others |= hn::BitsFromMask(du, hn::LoadU(du, &row.cells[x + v * lanes]) !=
                                               hn::Set(du, row.cells[x]))
                      << v * lanes;
        }
        x += std::countr_zero(others);
    }
}

/// The count, the colour and the position, and one part more that fills a vector.
using Pending = PendingMoments<8>;

/// Moves the moments of the voxels whose labels in `row` are new.
void moveMoments(const ChooseCentres& choice, const Row& row, Index first,
                 std::vector<Label>& moved, Pending& pending) {
    const Index width = choice.lattice.size[0];
    const Label* before = choice.labels + first;
    std::size_t count = 0;
    for (Index x = 0; x < width; x += lanes) {
        const auto differs =
            hn::And(hn::FirstN(du, width - x),
                    hn::LoadU(du, &row.labels[x]) != hn::LoadN(du, before + x, width - x));
        hn::StoreU(hn::Compress(hn::Iota(du, x), differs), du, &moved[count]);
        count += hn::CountTrue(du, differs);
    }
    const Colours colours = choice.colours;
    const Voxel start = voxelAt(choice.lattice.size, first);

    for (const Label x : std::span(moved).first(count)) {
        const auto [light, red, yellow] = colours.at(first + x);
        const auto own = std::bit_cast<Pending::Sums>(
            std::array<Index, 8>{1, light, red, yellow, x, start[1], start[2], 0});
        Pending::Sums& to = pending.of(row.labels[x]);
        std::ranges::transform(to, own, to.begin(), std::plus());
        Pending::Sums& from = pending.of(before[x]);
        std::ranges::transform(from, own, from.begin(), std::minus());
    }
}

void chooseInRows(const ChooseCentres& choice, Moments* moments, Index begin, Index end) {
    Pending pending(moments);
    std::vector<Label> moved(choice.lattice.size[0] + lanes);
    const Index width = choice.lattice.size[0];
    Row row(choice, width);
    for (Index own = begin; own < end; ++own) {
        row.load(choice, own);
        (choice.lattice.lastAxis == 2 ? chooseInRow<1> : chooseInRow<0>)(choice, row, own * width);
        if (moments != nullptr) {
            moveMoments(choice, row, own * width, moved, pending);
        }
        std::copy_n(row.labels.begin(), width, choice.labels + own * width);
    }
    pending.settleAll();
}

} // namespace
} // namespace voxcaliper::kernels::regions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::regions {

HWY_EXPORT(chooseInRows);

void ChooseCentres::runOnCpu(const Device& device, Moments* moments) const {
    parallelFor(device, lattice.size[1] * lattice.size[2], lattice.size[0],
                [&](Index begin, Index end) {
                    HWY_DYNAMIC_DISPATCH(chooseInRows)(*this, moments, begin, end);
                });
}

} // namespace voxcaliper::kernels::regions
#endif
