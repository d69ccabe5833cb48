#include "kernels/mesh/smoothing.cuh"

#include <cmath>
#include <numbers>

// A low-pass filter over the net. With W as the mean of a face's neighbours and k = 1 - W, it is
// exp(-(k / cutOff)^2): flat at first, so that nothing large shrinks. As a sum of Chebyshev
// polynomials in W (Taubin, Zhang and Golub, 1996) it takes a tenth of the passes that repeated
// averaging would.
namespace voxcaliper::kernels::net {

namespace {

/// The way to the mean of the neighbours, in eighths of a voxel.
using Pull = Pack<std::int8_t, 4>;

struct FindPulls {
    const Face* faces;
    const Links* links;
    Pull* pulls;

    HOST_DEVICE void operator()(Index i) const {
        const Face own = faces[i];
        const Links around = links[i];
        Pull pull{};
        unrolled<4>([&](auto edge) {
            // At a cap's rim the surface is taken to go straight on.
            if (!around.values[edge].isRim() && !around.values[edge ^ 2].isRim()) {
                const Face other = faces[around.values[edge].face()];
                unrolled<3>([&](auto axis) {
                    pull.values[axis] = static_cast<std::int8_t>(
                        pull.values[axis] + other.halves(axis) - own.halves(axis));
                });
            }
        });
        pulls[i] = pull;
    }
};

/// One step of Clenshaw's recurrence. Its result takes the place of that of two steps before.
struct AddTerm {
    const Links* links;
    const Pull* pulls;
    const Shift* last;
    Shift* beforeLast;
    std::array<float, 3> ofPull;
    float ofNeighbour;

    HOST_DEVICE void operator()(Index i) const {
        const Links around = links[i];
        Shift sum{};
        unrolled<4>([&](auto edge) {
            const Link link = around.values[edge];
            const Shift other = last[link.isRim() ? i : Index{link.face()}];
            unrolled<4>([&](auto axis) { sum.values[axis] += other.values[axis]; });
        });
        const Pull pull = pulls[i];
        Shift own = beforeLast[i];
        unrolled<3>([&](auto axis) {
            own.values[axis] = ofPull[axis] * static_cast<float>(pull.values[axis]) +
                               ofNeighbour * sum.values[axis] - own.values[axis];
        });
        beforeLast[i] = own;
    }
};

/// The coefficient of one polynomial in (1 - filter) / k, which turns pulls into shifts.
double termOf(int degree, double cutOff) {
    constexpr int nodes = 256;
    double sum = 0;
    for (int node = 0; node < nodes; ++node) {
        const double angle = std::numbers::pi * (node + 0.5) / nodes;
        const double k = 1 - std::cos(angle);
        sum += -std::expm1(-k * k / (cutOff * cutOff)) / k * std::cos(degree * angle);
    }
    return sum * (degree == 0 ? 1 : 2) / nodes;
}

/// Thick slices leave wide terraces, so they get a lower one, and most of all across the slices.
/// The powers are those that bring spheres nearest to their true area.
Vec3 cutOffsFor(const Size3& size, const Vec3& spacing) {
    constexpr double mostRatio = 16;
    Vec3 ratios{};
    for (int axis = 0; axis < 3; ++axis) {
        ratios[axis] = std::clamp(
            size[axis] > 1 ? spacing[axis] / finestSpacingOf(size, spacing) : 1, 1.0, mostRatio);
    }
    Vec3 cutOffs{};
    for (int axis = 0; axis < 3; ++axis) {
        cutOffs[axis] = 0.23 / (std::pow(std::ranges::max(ratios), 0.33) * std::sqrt(ratios[axis]));
    }
    return cutOffs;
}

} // namespace

Buffer shiftsOf(const Device& device, const Net& net, const Vec3& spacing) {
    const Vec3 cutOffs = cutOffsFor(net.size, spacing);
    const auto highest = static_cast<int>(3.5 / std::sqrt(std::ranges::min(cutOffs)));
    const Buffer pulls = device.allocate<Pull>(net.count);
    forEach(device.share(0, 0), meshing, net.count,
            FindPulls{net.faces.data<Face>(), net.links.data<Links>(), pulls.data<Pull>()}, 8);
    Buffer last = device.zeroedBytes(net.count * Index{sizeof(Shift)});
    Buffer beforeLast = device.zeroedBytes(last.bytes());
    for (int degree = highest; degree >= 0; --degree) {
        AddTerm term{net.links.data<Links>(),
                     pulls.data<Pull>(),
                     last.data<Shift>(),
                     beforeLast.data<Shift>(),
                     {},
                     degree > 0 ? 0.5F : 0.25F};
        for (int axis = 0; axis < 3; ++axis) {
            term.ofPull[axis] = static_cast<float>(termOf(degree, cutOffs[axis]) / 8);
        }
        const double done = 1 - 1.0 * degree / highest;
        forEach(device.share(done, done), meshing, net.count, term, 8);
        std::swap(last, beforeLast);
    }
    return last;
}

} // namespace voxcaliper::kernels::net
