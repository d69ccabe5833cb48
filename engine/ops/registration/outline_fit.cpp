#include "engine/ops/registration/outline_fit.h"

#include "engine/data/grids.h"
#include "engine/ops/common.h"
#include "kernels/labels/measure.h"

namespace voxcaliper {

double contrastAcross(const Device& device, const Image& mask, const Image& image) {
    const kernels::Extent box =
        kernels::extentsOf(device, {mask.pixels(device), mask.geometry.size, 1}).at(1);
    const Index depth = mask.geometry.isVolume() ? 3 : 0;
    const Geometry grid =
        partOf(mask.geometry, {box.low[0] - 3, box.low[1] - 3, box.low[2] - depth},
               {box.high[0] + 3, box.high[1] + 3, box.high[2] + depth});
    const Image part = onGrid(device, mask, grid);
    const Image values = onGrid(device, asScalar(device, image), grid, PixelType::Float32);
    std::array<double, 2> means{};
    double variance = 0;
    for (const int side : {0, 1}) {
        const Image rim = maskWithin(device, distanceIn(device, part, side == 1),
                                     {grid.finestSpacing() / 2, 1.5 * grid.coarsestSpacing()});
        const std::uint8_t* isRim = maskData(device.cpu(), rim);
        double count = 0;
        double squares = 0;
        for (const double value :
             std::span(floatData(device.cpu(), values), voxelCount(grid.size))) {
            if (*isRim++ != 0 && !std::isnan(value)) {
                ++count;
                means.at(side) += value;
                squares += value * value;
            }
        }
        means.at(side) /= count;
        variance += (squares / count - means.at(side) * means.at(side)) / 2;
    }
    const double difference = std::abs(means[0] - means[1]);
    return difference > 0 ? difference / std::sqrt(std::max(variance, 0.0)) : 0;
}

} // namespace voxcaliper
