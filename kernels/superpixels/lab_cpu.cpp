#include "kernels/runtime/parallel.h"
#include "kernels/superpixels/lab.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/superpixels/lab_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxcaliper::kernels::regions::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> d;
constexpr hn::RebindToSigned<decltype(d)> di;
constexpr hn::Rebind<std::int16_t, decltype(d)> narrow;
using Floats = hn::Vec<decltype(d)>;

constexpr Index voxelsAtOnce = 512;
using Plane = std::array<float, voxelsAtOnce>;

HWY_INLINE Floats rootOf(const ToLab& convert, Floats share) {
    const Floats step = share * hn::Set(d, curveSteps);
    const auto place = hn::ConvertTo(di, step);
    const Floats below = hn::GatherIndex(d, convert.curves + curveSteps + 2, place);
    const Floats above = hn::GatherIndex(d, convert.curves + curveSteps + 3, place);
    return below + (above - below) * (step - hn::Floor(step));
}

HWY_INLINE void store(Floats value, std::int16_t* to, Index count) {
    const Floats whole = hn::Floor(value * hn::Set(d, Colours::perUnit) + hn::Set(d, 0.5F));
    hn::StoreN(hn::DemoteTo(narrow, hn::ConvertTo(di, whole)), narrow, to, count);
}

/// Each value comes from the operations of `ToLab`, in their order.
void convertLinear(const ToLab& convert, const std::array<Plane, 3>& planes, Index first,
                   Index count) {
    const Index all = convert.channels[0].count;
    for (Index i = 0; i < count; i += hn::Lanes(d)) {
        const Floats red = hn::LoadU(d, &planes[0][i]);
        const Floats green = convert.isGrey ? red : hn::LoadU(d, &planes[1][i]);
        const Floats blue = convert.isGrey ? red : hn::LoadU(d, &planes[2][i]);
        const auto mixed = [&](float ofRed, float ofBlue) HWY_ATTR {
            return rootOf(convert, green + hn::Set(d, ofRed) * (red - green) +
                                       hn::Set(d, ofBlue) * (blue - green));
        };
        std::int16_t* lab = convert.lab + first + i;
        const Floats y = mixed(0.212673F, 0.072175F);
        store(hn::Set(d, 116) * y - hn::Set(d, 16), lab, count - i);
        if (!convert.isGrey) {
            store(hn::Set(d, convert.chroma * 500) * (mixed(redInX, 0.18984F) - y), lab + all,
                  count - i);
            store(hn::Set(d, convert.chroma * 200) * (y - mixed(0.017757F, 0.872775F)),
                  lab + 2 * all, count - i);
        }
    }
}

void convertPart(const ToLab& convert, Index begin, Index end) {
    std::array<float, 256> ofBytes{};
    std::ranges::generate(ofBytes, [&, value = 0]() mutable { return convert.linear(value++); });
    std::array<Plane, 3> planes{};
    for (Index first = begin; first < end; first += voxelsAtOnce) {
        const Index count = std::min(voxelsAtOnce, end - first);
        for (int channel = 0; channel < (convert.isGrey ? 1 : 3); ++channel) {
            visitPixels(convert.channels[channel], [&]<class T>(const T* values) {
                std::transform(values + first, values + first + count, planes[channel].begin(),
                               [&](T value) {
                                   if constexpr (std::is_same_v<T, std::uint8_t>) {
                                       return ofBytes[value];
                                   } else {
                                       return convert.linear(value);
                                   }
                               });
            });
        }
        convertLinear(convert, planes, first, count);
    }
}

} // namespace
} // namespace voxcaliper::kernels::regions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxcaliper::kernels::regions {

HWY_EXPORT(convertPart);

void ToLab::runOnCpu(const Device& device) const {
    parallelFor(device, channels[0].count, 1, [&](Index begin, Index end) {
        HWY_DYNAMIC_DISPATCH(convertPart)(*this, begin, end);
    });
}

} // namespace voxcaliper::kernels::regions
#endif
