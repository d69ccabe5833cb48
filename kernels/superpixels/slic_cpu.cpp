#include "kernels/runtime/parallel.h"
#include "kernels/superpixels/slic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/superpixels/slic_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::regions::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> d;
constexpr hn::RebindToUnsigned<decltype(d)> du;
constexpr hn::RebindToSigned<decltype(d)> di;
constexpr hn::Rebind<std::int16_t, decltype(d)> narrow;
using Features = std::array<hn::Vec<decltype(d)>, 6>;

HWY_INLINE Features featuresOf(const ChooseCentres& choice, const Lattice::Cell& place, Index i,
                               std::size_t count) {
    Features own;
    for (int axis = 0; axis < 3; ++axis) {
        const auto colour =
            axis > 0 && choice.colours.isGrey
                ? hn::Zero(di)
                : hn::PromoteTo(
                      di, hn::LoadN(narrow, choice.colours.values + axis * choice.colours.count + i,
                                    count));
        own[axis] = hn::Set(d, choice.weights.colour) * hn::ConvertTo(d, colour);
        own[3 + axis] =
            hn::Set(d, choice.weights.position[axis]) *
            hn::ConvertTo(d, axis == 0 ? hn::Iota(di, place[0]) : hn::Set(di, place[axis]));
    }
    return own;
}

/// Neighbours in a row that share a cell share its centres too, so they go in one vector. Each
/// value comes from the operations of `ChooseCentres`, in their order.
void chooseInRow(const ChooseCentres& choice, Index row) {
    const Lattice& lattice = choice.lattice;
    const Index width = lattice.size[0];
    const int layers = lattice.lastAxis - 1;
    Lattice::Cell place{0, static_cast<int>(row % lattice.size[1]),
                        static_cast<int>(row / lattice.size[1])};
    while (place[0] < width) {
        const Index i = row * width + place[0];
        const Label cell = choice.cells[i];
        const auto others = hn::LoadN(du, choice.cells + i, width - place[0]) != hn::Set(du, cell);
        const std::size_t count =
            hn::AllFalse(du, others) ? hn::Lanes(d) : hn::FindKnownFirstTrue(du, others);
        const Features own = featuresOf(choice, place, i, count);
        auto least = hn::Set(d, std::numeric_limits<float>::infinity());
        auto nearest = hn::LoadN(du, choice.labels + i, count);
        for (int z = -layers; z <= layers; ++z) {
            for (int y = -1; y <= 1; ++y) {
                for (int x = -1; x <= 1; ++x) {
                    const Index label = choice.labelNear(cell, {x, y, z});
                    auto square = hn::Zero(d);
                    for (int part = 0; part < 6; ++part) {
                        const auto gap = own[part] - hn::Set(d, choice.centres[label].values[part]);
                        square += gap * gap;
                    }
                    nearest = hn::IfThenElse(hn::RebindMask(du, square < least),
                                             hn::Set(du, static_cast<Label>(label)), nearest);
                    least = hn::IfThenElse(square < least, square, least);
                }
            }
        }
        hn::StoreN(nearest, du, choice.labels + i, count);
        place[0] += static_cast<int>(count);
    }
}

} // namespace
} // namespace voxcaliper::kernels::regions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::regions {

HWY_EXPORT(chooseInRow);

void ChooseCentres::runOnCpu(const Device& device) const {
    parallelFor(device, lattice.size[1] * lattice.size[2], 2 * lattice.size[0],
                [&](Index begin, Index end) {
                    for (Index row = begin; row < end; ++row) {
                        HWY_DYNAMIC_DISPATCH(chooseInRow)(*this, row);
                    }
                });
}

} // namespace voxcaliper::kernels::regions
#endif
