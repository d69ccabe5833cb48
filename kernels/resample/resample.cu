#include "kernels/resample/resample.h"

#include "kernels/runtime/any_pixel.h"
#include "kernels/runtime/voxel_loops.cuh"

#include <cmath>

namespace voxcaliper::kernels {

namespace {

template <class T>
struct Resample {
    Pixels input;
    Size3 size;
    VoxelMap map;
    T* output;

    HOST_DEVICE void operator()(const Place& place, Index i) const {
        Voxel from{};
        bool isInside = true;
        for (int axis = 0; axis < 3; ++axis) {
            const double at = map.first[axis] + 0.5 + place[0] * map.steps[0][axis] +
                              place[1] * map.steps[1][axis] + place[2] * map.steps[2][axis];
            isInside &= at >= 0 && at < static_cast<double>(size[axis]);
            from[axis] = isInside ? static_cast<int>(at) : 0;
        }
        output[i] = isInside ? static_cast<T>(valueAt(input, linearIndex(size, from)))
                             : std::numeric_limits<T>::quiet_NaN();
    }
};

template <class T>
struct ProjectMaximum {
    const T* input;
    Lines lines;
    T* output;

    HOST_DEVICE void operator()(Index i) const {
        const T* line = input + lines.voxel(i / lines.columns, 0, i % lines.columns);
        T largest = line[0];
        for (int position = 1; position < lines.length; ++position) {
            const T value = line[position * lines.columns];
            const bool hasNone = std::isnan(static_cast<double>(largest));
            largest = value > largest || hasNone ? value : largest;
        }
        output[i] = largest;
    }
};

} // namespace

void resample(const Device& device, const Pixels& input, const Size3& size, const VoxelMap& map,
              const Size3& outputSize, PixelType outputType, void* output) {
    visitPixels(nullptr, outputType, [&]<class T>(const T*) {
        forEachVoxel(device, "resampling", outputSize,
                     Resample<T>{input, size, map, static_cast<T*>(output)});
    });
}

void projectMaximum(const Device& device, const Pixels& input, const Size3& size, int axis,
                    void* output) {
    visitPixels(input, [&]<class T>(const T* values) {
        forEach(device, "projecting", input.count / size[axis],
                ProjectMaximum<T>{values, linesAlong(size, axis), static_cast<T*>(output)},
                size[axis]);
    });
}

} // namespace voxcaliper::kernels
