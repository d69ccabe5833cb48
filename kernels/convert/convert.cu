#include "kernels/convert/convert.h"

#include "kernels/runtime/any_pixel.h"
#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels {

namespace {

template <class T>
struct ToFloat {
    const T* values;
    float* output;

    HOST_DEVICE void operator()(Index i) const { output[i] = static_cast<float>(values[i]); }
};

template <class T>
struct ToBytes {
    const T* values;
    double low;
    double scale;
    std::uint8_t* output;

    HOST_DEVICE void operator()(Index i) const {
        const double level = (values[i] - low) * scale + 0.5;
        output[i] = static_cast<std::uint8_t>(level > 0 ? std::min(level, 255.0) : 0);
    }
};

template <class T>
struct Luminance {
    const T* red;
    const T* green;
    const T* blue;
    float* output;

    // Written around green, so that a grey pixel keeps its value exactly.
    HOST_DEVICE void operator()(Index i) const {
        const auto g = static_cast<float>(green[i]);
        output[i] = g + 0.2126F * (static_cast<float>(red[i]) - g) +
                    0.0722F * (static_cast<float>(blue[i]) - g);
    }
};

struct Hsv {
    std::array<Pixels, 3> rgb;
    HsvPart part;
    float* output;

    HOST_DEVICE void operator()(Index i) const {
        const auto red = static_cast<float>(valueAt(rgb[0], i));
        const auto green = static_cast<float>(valueAt(rgb[1], i));
        const auto blue = static_cast<float>(valueAt(rgb[2], i));
        const float most = std::max(red, std::max(green, blue));
        const float chroma = most - std::min(red, std::min(green, blue));
        if (part == HsvPart::Brightness) {
            output[i] = most;
        } else if (chroma == 0) {
            output[i] = 0;
        } else if (part == HsvPart::Saturation) {
            output[i] = chroma / most;
        } else if (most == red) {
            output[i] = 60 * (green - blue) / chroma + (green < blue ? 360.0F : 0.0F);
        } else {
            output[i] = most == green ? 120 + 60 * (blue - red) / chroma
                                      : 240 + 60 * (red - green) / chroma;
        }
    }
};

template <class T>
struct Subsample {
    const T* values;
    Size3 size;
    Size3 outputSize;
    float* output;

    HOST_DEVICE void operator()(Index i) const {
        Voxel voxel = voxelAt(outputSize, i);
        for (int axis = 0; axis < 3; ++axis) {
            voxel[axis] = (2 * voxel[axis] + 1) * size[axis] / (2 * outputSize[axis]);
        }
        output[i] = static_cast<float>(values[linearIndex(size, voxel)]);
    }
};

} // namespace

void toFloat(const Device& device, const Pixels& pixels, float* output) {
    visitPixels(pixels, [&]<class T>(const T* values) {
        forEach(device, "converting values", pixels.count, ToFloat<T>{values, output});
    });
}

void toBytes(const Device& device, const Pixels& pixels, const ValueRange& range,
             std::uint8_t* output) {
    const double scale = range.high > range.low ? 255 / (range.high - range.low) : 0;
    visitPixels(pixels, [&]<class T>(const T* values) {
        forEach(device, "converting values", pixels.count,
                ToBytes<T>{values, range.low, scale, output});
    });
}

void luminance(const Device& device, const std::array<Pixels, 3>& rgb, float* output) {
    visitPixels(rgb[0], [&]<class T>(const T* red) {
        forEach(device, "converting colours", rgb[0].count,
                Luminance<T>{red, static_cast<const T*>(rgb[1].data),
                             static_cast<const T*>(rgb[2].data), output});
    });
}

void hsvPart(const Device& device, const std::array<Pixels, 3>& rgb, HsvPart part, float* output) {
    forEach(device, "converting colours", rgb[0].count, Hsv{rgb, part, output});
}

void subsample(const Device& device, const Pixels& pixels, const Size3& size,
               const Size3& outputSize, float* output) {
    visitPixels(pixels, [&]<class T>(const T* values) {
        forEach(device, "reducing an image", voxelCount(outputSize),
                Subsample<T>{values, size, outputSize, output});
    });
}

} // namespace voxcaliper::kernels
