#include "engine/ops/bone/cortex.h"

#include "kernels/labels/measure.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace cortex {
namespace {

Image grown(const Device& device, const Image& mask, double radius) {
    return maskWithin(device, distanceIn(device, mask, true), {0, inclusive(radius)});
}

Image shrunk(const Device& device, const Image& mask, double radius) {
    return maskWithin(device, distanceIn(device, mask, false),
                      {std::nextafter(inclusive(radius), infinity), infinity});
}

/// The mask, and the background that does not reach the image's sides along two axes, as that
/// around a bone does.
Image withMarrow(const Device& device, const Image& mask) {
    const Size3& size = mask.geometry.size;
    const ImageDraft<kernels::Label> gaps(device, mask.geometry);
    const kernels::Label count = kernels::labelComponents(
        device, maskData(device, mask), size, kernels::Connectivity::Face, true, gaps.data());
    std::vector<std::uint8_t> isFilled;
    for (const kernels::Extent& gap : kernels::extentsOf(
             device, {{gaps.data(), PixelType::UInt32, voxelCount(size)}, size, count})) {
        const auto reaches = [&](int axis) {
            return gap.voxels > 0 && (gap.low[axis] == 0 || gap.high[axis] == size[axis] - 1);
        };
        isFilled.push_back(std::ranges::count_if(std::array{0, 1, 2}, reaches) < 2 ? 1 : 0);
    }
    ImageDraft<std::uint8_t> filled(device, mask.geometry);
    kernels::lookUp(device, gaps.data(), voxelCount(size), isFilled, filled.data());
    return std::move(filled).finish(Content::Mask);
}

} // namespace
} // namespace cortex

Compartments compartmentsOf(const Device& device, const Image& bone, double pore, double strut) {
    using namespace cortex;
    using enum kernels::Combination;
    const auto part = [&](int sixth) { return device.share(sixth / 6.0, (sixth + 1) / 6.0); };
    const Image whole =
        shrunk(part(1), withMarrow(part(0), grown(part(0), bone, pore / 2)), pore / 2);
    const Image marrow = grown(
        part(3), shrunk(part(2), combined(part(2), whole, bone, Difference), pore / 2), pore / 2);
    if (voxelsIn(device, marrow) == 0 ||
        voxelsIn(device, whole) == voxelCount(whole.geometry.size)) {
        throw Error(
            "No cortex closes around any marrow. The image must show the bone's whole section, "
            "with room around it. If the cortex has wide holes, raise Widest pore.");
    }
    const Image closed = shrunk(part(5), grown(part(4), marrow, strut), strut);
    const Image inside = combined(part(5), closed, whole, Intersection);
    return {combined(part(5), whole, inside, Difference), inside};
}

} // namespace voxcaliper
