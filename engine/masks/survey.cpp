#include "engine/masks/survey.h"

#include "engine/data/tiles.h"
#include "kernels/runtime/parallel.h"

namespace voxcaliper {

namespace {

template <class T>
void surveyRow(const T* values, const Tile& tile, const Size3& size, const Voxel& start,
               double largest, Survey& survey) {
    const auto add = [](Index& count, bool holds) { count += holds ? 1 : 0; };
    const Index y = start[1];
    const T* line = values + tile.box.indexOf(start);
    const T* below = y + 1 < size[1] ? line + tile.box.size()[0] : line;
    for (Index i = 0, x = start[0]; x < tile.core.end[0]; ++i, ++x) {
        const auto value = static_cast<double>(line[i]);
        if (value == 0 || !std::isfinite(value)) {
            continue;
        }
        const T next = line[x + 1 < size[0] ? i + 1 : i];
        const bool isRim = next == 0 || line[x > 0 ? i - 1 : i] == 0;
        const bool isHigh = value >= 0.9 * largest;
        const double fromWhole = std::is_integral_v<T> ? 0 : std::abs(value - std::rint(value));
        ++survey.filled;
        add(survey.whole, fromWhole == 0);
        add(survey.overHalf, value > 0.5 * largest);
        add(survey.high, isHigh);
        add(survey.lowInPatches, !isHigh && line[i] == next && line[i] == below[i]);
        add(survey.rim, isRim);
        add(survey.faintRim, isRim && value < 0.1 * largest);
        add(survey.onBorder, x == 0 || x + 1 == size[0] || y == 0 || y + 1 == size[1]);
        survey.farthestFromWhole = std::max(survey.farthestFromWhole, fromWhole);
    }
}

void addSurvey(const Device& device, const Tile& tile, const Size3& size, double largest,
               Survey& all) {
    const Pixels pixels = tile.parts.front().pixels(device);
    std::mutex mutex;
    parallelFor(device, tile.core.rows(), tile.core.size()[0], [&](Index begin, Index end) {
        Survey own;
        visitPixels(pixels, [&](const auto* values) {
            for (Index row = begin; row < end; ++row) {
                surveyRow(values, tile, size, tile.core.rowStart(row), largest, own);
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
}

} // namespace

Survey surveyOf(const Device& device, const Image& image, double largest) {
    const Size3& size = image.geometry.size;
    const Image first = channelOf(image, 0);
    Survey all;
    const auto add = [&](const Device& own, const Tile& tile) {
        addSurvey(own, tile, size, largest, all);
    };
    if (image.isChunked()) {
        forEachTile(device.cpu(), Tiling::of({first}, {1, 1, 0}, 0), {first}, add);
    } else {
        add(device.cpu(), {0, {{}, size}, {{}, size}, {first}});
    }
    return all;
}

} // namespace voxcaliper
