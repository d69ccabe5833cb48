#include "engine/masks/survey.h"

#include "kernels/runtime/parallel.h"

namespace voxcaliper {

namespace {

template <class T>
void surveyRow(const T* line, const Size3& size, Index y, double largest, Survey& survey) {
    const auto add = [](Index& count, bool holds) { count += holds ? 1 : 0; };
    const T* below = y + 1 < size[1] ? line + size[0] : line;
    for (Index x = 0; x < size[0]; ++x) {
        const auto value = static_cast<double>(line[x]);
        if (value == 0 || !std::isfinite(value)) {
            continue;
        }
        const T next = line[std::min(x + 1, size[0] - 1)];
        const bool isRim = next == 0 || line[std::max(x - 1, Index{0})] == 0;
        const bool isHigh = value >= 0.9 * largest;
        const double fromWhole = std::is_integral_v<T> ? 0 : std::abs(value - std::rint(value));
        ++survey.filled;
        add(survey.whole, fromWhole == 0);
        add(survey.overHalf, value > 0.5 * largest);
        add(survey.high, isHigh);
        add(survey.lowInPatches, !isHigh && line[x] == next && line[x] == below[x]);
        add(survey.rim, isRim);
        add(survey.faintRim, isRim && value < 0.1 * largest);
        add(survey.onBorder, x == 0 || x + 1 == size[0] || y == 0 || y + 1 == size[1]);
        survey.farthestFromWhole = std::max(survey.farthestFromWhole, fromWhole);
    }
}

} // namespace

Survey surveyOf(const Device& device, const Image& image, double largest) {
    const Size3& size = image.geometry.size;
    const Pixels pixels = image.pixels(device.cpu());
    Survey all;
    std::mutex mutex;
    parallelFor(device.cpu(), size[1] * size[2], size[0], [&](Index begin, Index end) {
        Survey own;
        visitPixels(pixels, [&](const auto* values) {
            for (Index row = begin; row < end; ++row) {
                surveyRow(values + row * size[0], size, row % size[1], largest, own);
            }
        });
        const std::scoped_lock lock(mutex);
        for (const auto count :
             {&Survey::filled, &Survey::whole, &Survey::overHalf, &Survey::high,
              &Survey::lowInPatches, &Survey::rim, &Survey::faintRim, &Survey::onBorder}) {
            all.*count += own.*count;
        }
        all.farthestFromWhole = std::max(all.farthestFromWhole, own.farthestFromWhole);
    });
    return all;
}

} // namespace voxcaliper
