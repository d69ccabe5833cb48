#include "engine/masks/reading.h"

#include "engine/data/levels.h"
#include "engine/data/tiles.h"
#include "engine/masks/colours.h"
#include "engine/masks/survey.h"
#include "kernels/convert/convert.h"
#include "kernels/threshold/threshold.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

/// Interpolation carries a mask's values this far past 0 and 1.
constexpr double overshoot = 0.25;

/// How many bins hold values from `low` to `high`.
Index levelsBetween(const kernels::Histogram& histogram, double low, double high) {
    Index levels = 0;
    for (Index bin = 0; bin < std::ssize(histogram.counts); ++bin) {
        const double value = histogram.centre(bin);
        levels += histogram.counts[bin] > 0 && value >= low && value <= high ? 1 : 0;
    }
    return levels;
}

constexpr Index fewLevels = 16;

/// The value for "inside", where an image is a soft mask.
std::optional<double> softScaleOf(const Summary& summary, const Survey& survey) {
    const double top = summary.statistics.maximum;
    if (summary.statistics.minimum < -overshoot * top) {
        return std::nullopt;
    }
    if (top <= 1 + overshoot) {
        // A network's background may be one even value above zero.
        const bool isBlended =
            !survey.isInPatches() ||
            (survey.hasPlateau() && levelsBetween(summary.histogram, 0, top) > fewLevels);
        return top > 0.5 && isBlended ? std::optional(1.0) : std::nullopt;
    }
    const Index highLevels = levelsBetween(summary.histogram, 0.9 * top, infinity);
    const bool isBlended =
        !survey.isInPatches() && survey.hasPlateau() &&
        (highLevels > 1 || levelsBetween(summary.histogram, 0.2 * top, 0.8 * top) > 2);
    // Strong compression leaves even patches in the background too.
    const bool isCompressed =
        top == 255 && highLevels > 8 && 3 * survey.high >= 2 * survey.overHalf;
    for (const double scale : {100.0, 255.0, 1000.0, 32767.0, 65535.0}) {
        const double highest = survey.farthestFromWhole > 0 ? (1 + overshoot) * scale : scale;
        if ((isBlended || isCompressed) && top >= 0.9 * scale && top <= highest) {
            return scale;
        }
    }
    return std::nullopt;
}

/// Whether "not zero" is plainly what its maker meant.
bool endsAtZero(const Geometry& grid, const Summary& summary, const Survey& survey) {
    const kernels::Statistics& values = summary.statistics;
    const Index border = 2 * (grid.size[0] + grid.size[1] - 2) * grid.size[2];
    const bool isOnZero = 2 * survey.onBorder <= border;
    const bool hasFractions = survey.farthestFromWhole > 0;
    if (values.minimum < 0 && !isOnZero) {
        return false;
    }
    if (hasFractions && (values.maximum <= 1 + overshoot || 3 * survey.whole > survey.filled)) {
        return false; // Shares of raters, or labels that were interpolated.
    }
    if (survey.isInPatches() ||
        levelsBetween(summary.histogram, -infinity, infinity) <= fewLevels) {
        return true;
    }
    return !survey.fadesOut() && 50 * (values.count - survey.filled) > values.count;
}

Image rounded(const Image& image) {
    if (image.isChunked()) {
        return mapped({image}, [](const auto& parts) { return rounded(parts[0]); });
    }
    ImageDraft<int> labels({}, image.geometry);
    const Pixels pixels = image.pixels({});
    visitPixels(pixels, [&](const auto* values) {
        std::transform(values, values + pixels.count, labels.data(), [](auto value) {
            const auto exact = static_cast<double>(value);
            return std::isfinite(exact) ? static_cast<int>(std::lround(exact)) : 0;
        });
    });
    return std::move(labels).finish(Content::Labels);
}

Image maskAbove(const Device& device, const Image& image, double level) {
    if (image.isChunked()) {
        return mapped({image},
                      [level](const auto& parts) { return maskAbove({}, parts[0], level); });
    }
    ImageDraft<std::uint8_t> mask(device, image.geometry);
    kernels::markAbove(device, image.pixels(device), level, mask.data());
    return std::move(mask).finish(Content::Mask);
}

LabelReading readValues(const Device& device, const Image& image) {
    const auto summary = image.channels.front()->summary(device);
    const kernels::Statistics& values = summary->statistics;
    const bool hasZero = values.minimum == 0 || values.maximum == 0;
    const Index levels = levelsBetween(summary->histogram, -infinity, infinity);
    if (values.count == 0 || (hasZero && levels <= 2 && isInteger(image.type()))) {
        return {image};
    }
    const Survey survey = surveyOf(device, image, values.maximum);
    // Half a step of the coarsest scale in use, which is that of bytes.
    const double slack = std::min(0.25, values.maximum / 500);
    if (survey.farthestFromWhole > 0 && survey.farthestFromWhole <= slack &&
        values.maximum <= std::numeric_limits<int>::max() && values.minimum > -1) {
        return {rounded(image), LabelReading::Rounded};
    }
    if (hasZero && levels <= 2) {
        return survey.farthestFromWhole > 0 && values.minimum == 0
                   ? LabelReading{maskAbove(device, image, 0), LabelReading::Soft, values.maximum}
                   : LabelReading{image};
    }
    if (const std::optional<double> scale = softScaleOf(*summary, survey)) {
        return {maskAbove(device, image, *scale / 2), LabelReading::Soft, *scale};
    }
    return {image, endsAtZero(image.geometry, *summary, survey) ? LabelReading::AsStored
                                                                : LabelReading::Unclear};
}

/// Colours that are in no patches can still be one mask, blended with black or compressed.
LabelReading readBlendedColours(const Device& device, const Image& image) {
    ImageDraft<float> brightness(device, image.geometry);
    kernels::hsvPart(device,
                     {image.channels[0]->pixels(device), image.channels[1]->pixels(device),
                      image.channels[2]->pixels(device)},
                     kernels::HsvPart::Brightness, brightness.data());
    LabelReading reading = readValues(device, std::move(brightness).finish(Content::Intensity));
    if (reading.form != LabelReading::Soft && image.type() == PixelType::UInt8) {
        reading = {asScalar(device, image), LabelReading::Unclear};
    }
    return reading;
}

/// Of pairs of voxels that follow each other along x.
struct PairSample {
    Index zeros = 0;
    Index inside = 0;
    Index equal = 0;
    bool hasFractions = false;

    /// Takes the voxels of the core whose index in an image of that size is a multiple of `stride`.
    void add(const Tile& tile, const Size3& size, Index stride) {
        visitPixels(tile.parts.front().pixels({}), [&](const auto* values) {
            for (Index row = 0; row < tile.core.rows() && !hasFractions; ++row) {
                const Voxel start = tile.core.rowStart(row);
                const auto* line = values + tile.box.indexOf(start);
                const Index pairs = std::min(tile.core.end[0], size[0] - 1) - start[0];
                for (Index x = (stride - linearIndex(size, start) % stride) % stride; x < pairs;
                     x += stride) {
                    add(static_cast<double>(line[x]), static_cast<double>(line[x + 1]));
                }
            }
        });
    }

    void add(double value, double next) {
        const bool isWhole = std::abs(value - std::rint(value)) <= std::min(0.02, value / 50);
        const bool isInside = value != 0 && next != 0;
        hasFractions = hasFractions || !isWhole;
        zeros += value == 0 ? 1 : 0;
        inside += isInside ? 1 : 0;
        equal += isInside && value == next ? 1 : 0;
    }

    bool isOfLabels() const {
        constexpr double leastShareEqual = 0.8;
        return !hasFractions && zeros > 0 &&
               static_cast<double>(equal) >= leastShareEqual * static_cast<double>(inside);
    }
};

/// A pyramid must show at once, so a few small blocks stand for it, where its overview has values.
PairSample sampleOfPyramid(const Device& cpu, const Image& image) {
    constexpr Index blocks = 6;
    const Image overview = overviewOf(cpu, image);
    const Size3& size = image.geometry.size;
    const bool isDeep = size[2] > 1 && image.channels.front()->chunks()->grain[2] > 1;
    const Tiling tiling{size, isDeep ? Size3{64, 64, 16} : Size3{256, 256, 1}, {1, 0, 0}};
    PairSample sample;
    std::vector<Index> voxels;
    visitPixels(overview.pixels({}), [&](const auto* values) {
        const Index count = voxelCount(overview.geometry.size);
        sample.zeros = std::count(values, values + count, 0);
        for (Index block = 0; block < blocks; ++block) {
            const auto* found = std::find_if(values + block * count / blocks, values + count,
                                             [](auto value) { return value != 0; });
            const Vec3 place = overview.geometry.positionOf(
                asPoint(voxelAt(overview.geometry.size, (found - values) % count)));
            voxels.push_back(linearIndex(size, image.geometry.voxelAt(place).value_or(Voxel{})));
        }
    });
    forTilesWith(cpu, tiling, {image}, voxels,
                 [&](const Device&, const Tile& tile, const auto&) { sample.add(tile, size, 1); });
    return sample;
}

bool hasLevels(const Image& image) {
    return image.isChunked() && image.channels.front()->chunks()->levels.size() > 1;
}

/// From a sample of the voxels, since every file is asked.
bool looksLikeLabels(const Device& cpu, const Image& image) {
    constexpr Index pairsToCheck = 200'000;
    const Size3& size = image.geometry.size;
    if (hasLevels(image)) {
        return sampleOfPyramid(cpu, image).isOfLabels();
    }
    PairSample sample;
    const auto add = [&](const Device&, const Tile& tile) {
        sample.add(tile, size, voxelCount(size) / pairsToCheck | 1);
    };
    if (image.isChunked()) {
        forEachTile(cpu, Tiling::of({image}, {1, 0, 0}, 0), {image}, add);
    } else {
        add(cpu, {0, {{}, size}, {{}, size}, {image}});
    }
    return sample.isOfLabels();
}

bool looksLikeProbabilities(const Device& cpu, const Image& image) {
    const kernels::Statistics values = image.channels.front()->statistics(cpu);
    if (values.minimum < -overshoot || values.maximum < 0.9 || values.maximum > 1 + overshoot) {
        return false;
    }
    // Unlike a picture that was scaled to 1, they are near 0 or near 1 almost everywhere.
    const Index between = image.channels.front()->statisticsWithin(cpu, {0.02, 0.9}).count;
    return between > 0 && 4 * between < values.count &&
           surveyOf(cpu, image, values.maximum).hasPlateau() &&
           readValues(cpu, image).form == LabelReading::Soft;
}

} // namespace

std::string LabelReading::notice() const {
    switch (form) {
    case Rounded:
        return "The labels are stored with a scale, so they are rounded to whole numbers.";
    case Soft:
        return fmt::format("The mask has soft edges, so it is taken as the values above {:.4g}, "
                           "which is half of {:.4g}.",
                           fullScale / 2, fullScale);
    case Colours:
        return "Each colour is taken as a label, and the colour around them as the background.";
    case BlackBackground:
        return "The palette's black surrounds the objects, so it is taken as the background.";
    default:
        return {};
    }
}

LabelReading readAsLabels(const Device& device, const Image& image) {
    if (image.paletteIndices) {
        return readPalette(image);
    }
    if (image.segmentation) {
        return {image};
    }
    if (image.content == Content::Colour || image.hasAlpha) {
        if (std::optional<LabelReading> reading = readColours(image)) {
            return *std::move(reading);
        }
    }
    if (image.content == Content::Colour) {
        return readBlendedColours(device, image);
    }
    const bool isZeroOutside = image.content == Content::Mask ||
                               image.content == Content::Measure ||
                               image.content == Content::Distance;
    return isZeroOutside ? LabelReading{image} : readValues(device, channelOf(image, 0));
}

Content contentByValues(const Device& cpu, const Image& image) {
    if (image.channels.size() != 1 || image.window || image.timepoints > 1) {
        return image.content;
    }
    if (!isInteger(image.type()) &&
        looksLikeProbabilities(cpu, hasLevels(image) ? overviewOf(cpu, image) : image)) {
        return Content::Heat;
    }
    return looksLikeLabels(cpu, image) ? Content::Labels : image.content;
}

} // namespace voxcaliper
