#include "app/python/module/arrays.h"
#include "kernels/runtime/parallel.h"

#include <numbers>

namespace voxcaliper::python {

namespace {

using Patches = nb::ndarray<const std::int32_t, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

constexpr Index rays = 32;

/// From a pixel to where its label ends, in steps of half a pixel; 0 for the background.
float rayLength(const Patches& labels, const Voxel& from, float across, float down) {
    const auto labelAt = [&](float length) {
        const auto x =
            static_cast<Index>(std::floor(static_cast<float>(from[0]) + length * across + 0.5F));
        const auto y =
            static_cast<Index>(std::floor(static_cast<float>(from[1]) + length * down + 0.5F));
        const bool isInside = x >= 0 && y >= 0 && std::cmp_less(x, labels.shape(2)) &&
                              std::cmp_less(y, labels.shape(1));
        return isInside ? labels(from[2], y, x) : 0;
    };
    const std::int32_t own = labelAt(0);
    float length = 0.5F;
    while (own != 0 && labelAt(length) == own) {
        length += 0.5F;
    }
    return own == 0 ? 0 : length - 0.25F;
}

/// For every second pixel: by patch, ray, y and x.
nb::object rayLengths(const Patches& labels) {
    const Size3 cells{static_cast<Index>(labels.shape(2) / 2),
                      static_cast<Index>(labels.shape(1) / 2),
                      static_cast<Index>(labels.shape(0)) * rays};
    std::vector<float> lengths(voxelCount(cells));
    compute({}, [&](const Device& cpu) {
        parallelFor(cpu, cells[2], cells[0] * cells[1], [&](Index begin, Index end) {
            for (Index plane = begin; plane < end; ++plane) {
                const float angle =
                    2 * std::numbers::pi_v<float> * static_cast<float>(plane % rays) / rays;
                const float across = std::cos(angle);
                const float down = std::sin(angle);
                for (Index i = 0; i < cells[0] * cells[1]; ++i) {
                    lengths[plane * cells[0] * cells[1] + i] = rayLength(
                        labels, {i % cells[0] * 2, i / cells[0] * 2, plane / rays}, across, down);
                }
            }
        });
    });
    return numpyOf(std::move(lengths));
}

} // namespace

void addTeaching(nb::module_& module) {
    module.def("ray_lengths", rayLengths);
}

} // namespace voxcaliper::python
