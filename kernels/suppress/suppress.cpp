#include "kernels/runtime/error.h"
#include "kernels/runtime/sink.h"
#include "kernels/suppress/buckets.h"

#include <fmt/format.h>

namespace voxcaliper::kernels {

Suppression suppress(const Device& device, const Shapes& shapes, const SuppressOptions& options) {
    if (std::max(shapes.count, options.maxCount) > maxShapes) {
        throw Error(fmt::format("{} shapes are past the limit of 10 million.",
                                std::max(shapes.count, options.maxCount)));
    }
    if (std::isnan(options.minScore)) {
        throw Error("The minimum score must be a number.");
    }
    if (std::isnan(options.maxOverlap) || options.maxOverlap < 0 || options.maxOverlap > 1) {
        throw Error("The allowed overlap must be from 0 to 1.");
    }
    SuppressOptions resolved = options;
    resolved.maxCount = options.maxCount < 0 ? shapes.count : options.maxCount;
    if (shapes.count == 0) {
        return {0, device.upload(std::vector<std::int32_t>(resolved.maxCount, -1)),
                device.allocate<std::int32_t>(0)};
    }
    Suppression result{0, device.allocate<std::int32_t>(resolved.maxCount),
                       device.allocate<std::int32_t>(shapes.count)};
    const auto run = device.isCuda() ? suppression::suppressOnCuda : suppression::suppressOnCpu;
    if (const Index invalid = run(device, shapes, resolved, result); invalid >= 0) {
        throw Error(fmt::format("Shape {} has a value that is not finite.", invalid));
    }
    return result;
}

Survivors suppressOnHost(const Device& device, const Shapes& shapes,
                         const SuppressOptions& options) {
    constexpr Index fewestForACard = 400;
    const Device chosen = shapes.count < fewestForACard ? device.cpu() : device;
    std::vector<Buffer> copies;
    const auto place = [&]<class T>(const T* values, Index count) -> const T* {
        if (!chosen.isCuda() || values == nullptr) {
            return values;
        }
        return copies.emplace_back(chosen.upload(values, count * Index{sizeof(T)}))
            .template data<T>();
    };
    const Suppression result =
        suppress(chosen,
                 {shapes.kind, shapes.count,
                  place(shapes.values, shapes.count * valuesPerShape(shapes.kind)),
                  place(shapes.scores, shapes.count), place(shapes.classes, shapes.count)},
                 options);
    return {List<std::int32_t>{result.kept, result.count}.onHost(chosen),
            List<std::int32_t>{result.suppressors, shapes.count}.onHost(chosen)};
}

} // namespace voxcaliper::kernels
