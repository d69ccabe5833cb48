#include "kernels/filters/filters.h"
#include "app/python/module/arrays.h"
#include "kernels/distance/distance.h"
#include "kernels/distance/weights.h"
#include "kernels/filters/line_filter.h"
#include "kernels/labels/labels.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

// The kernels behind voxcaliper.ndimage.
namespace voxcaliper::python {

namespace {

/// Returns the distances, or with `wantsKeys` their exact squares and the unit of those; and the
/// nearest voxels' x, y and z, if they are wanted.
nb::tuple distances(nb::handle queue, const Array& input, const Vec3& spacing, bool wantsKeys,
                    bool wantsNearest) {
    const Size3 size = sizeOf(input);
    const Index count = voxelCount(size);
    Buffer lengths;
    Buffer keys;
    std::array<Buffer, 3> nearest;
    float first = 0;
    compute(nb::cast<const Queue&>(queue), [&](const Device& device) {
        const Buffer mask = maskOf(device, input);
        lengths = device.allocate<float>(count);
        keys = wantsKeys ? device.allocate<std::int64_t>(count) : Buffer();
        kernels::DistanceOutputs outputs{.distance = lengths.data<float>(),
                                         .keys = keys.data<std::int64_t>()};
        for (int axis = 0; axis < 3 && wantsNearest; ++axis) {
            nearest[axis] = device.allocate<std::int32_t>(count);
            outputs.nearest[axis] = nearest[axis].data<std::int32_t>();
        }
        kernels::distanceTransform(device, mask.data<std::uint8_t>(), size, spacing, {}, outputs);
        device.readWhenFinished(lengths, &first, 0, sizeof(first));
    });
    const std::vector<std::size_t> shape = shapeOf(input);
    nb::list places;
    for (std::size_t axis = 0; axis < shape.size() && wantsNearest; ++axis) {
        places.append(arrayOf(queue, nearest.at(axis), nb::dtype<std::int32_t>(), shape));
    }
    if (!wantsKeys || std::isinf(first)) {
        return nb::make_tuple(arrayOf(queue, lengths, nb::dtype<float>(), shape), nb::none(),
                              places);
    }
    return nb::make_tuple(arrayOf(queue, keys, nb::dtype<std::int64_t>(), shape),
                          kernels::distance::integerWeights(size, spacing).unit, places);
}

nb::tuple components(nb::handle queue, const Array& input, bool joinsCorners) {
    const Size3 size = sizeOf(input);
    Buffer labels;
    kernels::Label count = 0;
    compute(nb::cast<const Queue&>(queue), [&](const Device& device) {
        const Buffer mask = maskOf(device, input);
        labels = device.allocate<kernels::Label>(voxelCount(size));
        count = kernels::labelComponents(device, mask.data<std::uint8_t>(), size,
                                         joinsCorners ? kernels::Connectivity::Full
                                                      : kernels::Connectivity::Face,
                                         false, labels.data<kernels::Label>());
    });
    return nb::make_tuple(arrayOf(queue, labels, nb::dtype<std::int32_t>(), shapeOf(input)), count);
}

/// The array may have any number of axes. `border` and `type` count as their enumerations do.
nb::object filterAxis(nb::handle queue, const Array& input, std::size_t axis,
                      std::vector<double> taps, bool isOdd, int border, double outside, int type) {
    const std::vector<std::size_t> shape = shapeOf(input);
    const auto count = static_cast<Index>(input.size());
    if (shape.at(axis) > INT32_MAX) {
        throw nb::value_error("An axis is past the limit of 2^31 - 1 values.");
    }
    Lines lines{1, static_cast<int>(shape[axis]), 1};
    for (std::size_t other = 0; other < shape.size(); ++other) {
        (other < axis ? lines.groups : lines.columns) *=
            other == axis ? 1 : static_cast<Index>(shape[other]);
    }
    const auto wanted = static_cast<PixelType>(type);
    Buffer output;
    compute(nb::cast<const Queue&>(queue), [&](const Device& device) {
        const Buffer values = bufferOf(device, input);
        output = device.allocateBytes(count * bytesPerPixel(wanted));
        kernels::filterLines(
            device, {values.data(), typeOf(input), count}, lines,
            {std::move(taps), isOdd, static_cast<kernels::Border>(border), outside}, wanted,
            output.data());
    });
    return arrayOf(queue, output, dtypeOf(wanted), shape);
}

/// Over the steps, or else over a box that reaches so far. It takes floats, and for a box also
/// integers of up to 16 bits.
nb::object medians(nb::handle queue, const Array& input, const std::vector<Place>& steps,
                   const Place& reach) {
    const Size3 size = sizeOf(input);
    const PixelType type = typeOf(input);
    Buffer output;
    compute(nb::cast<const Queue&>(queue), [&](const Device& device) {
        const Buffer values = bufferOf(device, input);
        const auto box = std::bind_front(kernels::boxAsLines, reach);
        output = device.allocateBytes(values.bytes());
        if (isInteger(type)) {
            kernels::medianOfIntegers(device, {values.data(), type, voxelCount(size)}, size, box,
                                      output.data());
        } else if (steps.empty()) {
            kernels::median(device, {values.data<float>()}, size, box, output.data<float>());
        } else {
            kernels::medianAt(device, values.data<float>(), size, steps, output.data<float>());
        }
    });
    return arrayOf(queue, output, dtypeOf(type), shapeOf(input));
}

} // namespace

void addFilters(nb::module_& module) {
    module.def("distances", distances);
    module.def("components", components);
    module.def("filter_axis", filterAxis);
    module.def("medians", medians);
    module.attr("most_median_voxels") = kernels::mostMedianVoxels;
}

} // namespace voxcaliper::python
