#include "kernels/distance/distance.h"

#include "kernels/distance/transform.h"

namespace voxcaliper::kernels {

void distanceTransform(const Device& device, const std::uint8_t* mask, const Size3& size,
                       const Vec3& spacing, const DistanceOptions& options,
                       const DistanceOutputs& outputs) {
    const auto run = device.isCuda() ? distance::transformOnCuda : distance::transformOnCpu;
    distance::Transform transform{.mask = mask,
                                  .size = size,
                                  .weights = distance::integerWeights(size, spacing),
                                  .sitesAreSet = options.invert,
                                  .outputs = outputs};
    if (!options.isSigned) {
        run(device, transform);
        return;
    }
    transform.sign = -1;
    run(device.share(0, 0.5), transform);

    transform.sign = 1;
    transform.sitesAreSet = !options.invert;
    transform.leavesSitesAlone = true;
    run(device.share(0.5, 1), transform);
}

} // namespace voxcaliper::kernels
