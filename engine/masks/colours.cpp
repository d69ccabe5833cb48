#include "engine/masks/colours.h"

#include "engine/data/labels.h"

#include <fmt/format.h>

#include <span>
#include <unordered_map>

namespace voxcaliper {

namespace {

constexpr int black = 0;
constexpr int white = 0xffffff;
/// Beyond all colours. As a label it stands for black, where that is an object.
constexpr int transparent = white + 1;

struct Tally {
    Index pixels = 0;
    Index onBorder = 0;
    /// Those with the same colour to their right and below.
    Index inPatches = 0;
};

struct Census {
    std::unordered_map<int, Tally> colours;
    Index border = 0;

    double borderShareOf(int colour) const {
        const auto found = colours.find(colour);
        return found == colours.end()
                   ? 0
                   : static_cast<double>(found->second.onBorder) / static_cast<double>(border);
    }
};

/// Nothing past the most colours that labels would have.
std::optional<Census> censusOf(const int* keys, const Size3& size) {
    constexpr std::size_t mostColours = 1 << 16;
    Census census;
    for (Index row = 0; row < size[1] * size[2]; ++row) {
        const int* line = keys + row * size[0];
        const Index y = row % size[1];
        const int* below = y + 1 < size[1] ? line + size[0] : line;
        Tally* tally = nullptr;
        for (Index x = 0; x < size[0]; ++x) {
            tally = x > 0 && line[x] == line[x - 1] ? tally : &census.colours[line[x]];
            const bool isOnBorder = x == 0 || x + 1 == size[0] || y == 0 || y + 1 == size[1];
            ++tally->pixels;
            tally->onBorder += isOnBorder ? 1 : 0;
            census.border += isOnBorder ? 1 : 0;
            tally->inPatches +=
                line[x] == line[std::min(x + 1, size[0] - 1)] && line[x] == below[x] ? 1 : 0;
        }
        if (census.colours.size() > mostColours) {
            return std::nullopt;
        }
    }
    return census;
}

/// Blending and compression leave many colours that form no patch.
bool isInPatches(const Census& census) {
    constexpr std::size_t fewColours = 4;
    const auto strays = std::ranges::count_if(census.colours, [](const auto& colour) {
        return 8 * colour.second.inPatches < colour.second.pixels;
    });
    return census.colours.size() <= fewColours || 4 * strays < std::ssize(census.colours);
}

ImageDraft<int> keysOf(const Image& image) {
    const auto plane = [&](std::size_t channel) {
        return static_cast<const std::uint8_t*>(image.channels.at(channel)->pixels({}).data);
    };
    const bool isColour = image.content == Content::Colour;
    const std::array planes{plane(0), plane(isColour ? 1 : 0), plane(isColour ? 2 : 0)};
    const std::uint8_t* alpha = image.hasAlpha ? plane(image.channels.size() - 1) : nullptr;
    ImageDraft<int> keys({}, image.geometry);
    int* key = keys.data();
    for (Index i = 0; i < voxelCount(image.geometry.size); ++i) {
        key[i] = alpha != nullptr && alpha[i] == 0
                     ? transparent
                     : planes[0][i] | planes[1][i] << 8 | planes[2][i] << 16;
    }
    return keys;
}

constexpr double mostOfBorder = 2.0 / 3;

/// Black and white read as a grey mask does. Otherwise it is what surrounds the objects.
std::optional<int> backgroundOf(const Census& census) {
    if (census.colours.contains(transparent)) {
        return transparent;
    }
    if (census.colours.contains(black)) {
        const bool isOnWhite =
            census.colours.size() > 2 && census.borderShareOf(white) >= mostOfBorder;
        return isOnWhite ? white : black;
    }
    for (const int colour : census.colours | std::views::keys) {
        if (census.borderShareOf(colour) >= mostOfBorder) {
            return colour;
        }
    }
    return std::nullopt;
}

Segment segmentOfColour(int colour) {
    const std::array parts{colour & 0xff, colour >> 8 & 0xff, colour >> 16 & 0xff};
    return {.name = fmt::format("#{:02x}{:02x}{:02x}", parts[0], parts[1], parts[2]),
            .colour = {parts[0] / 255.0, parts[1] / 255.0, parts[2] / 255.0},
            .label = colour == black ? transparent : colour};
}

} // namespace

LabelReading readPalette(const Image& image) {
    LabelReading reading{asLabels(image)};
    const std::vector<Segment>& used = image.segmentation->segments;
    const auto dark = std::ranges::find(used, Rgb{}, &Segment::colour);
    if (dark == used.end()) {
        return reading;
    }
    const auto darkIndex = static_cast<int>(dark->label);
    const Pixels pixels = image.paletteIndices->pixels({});
    ImageDraft<int> indices({}, image.geometry);
    const std::span all(indices.data(), pixels.count);
    visitPixels(pixels, [&](const auto* values) {
        std::transform(values, values + pixels.count, all.begin(),
                       [](auto value) { return static_cast<int>(value); });
    });
    const Census census = censusOf(all.data(), image.geometry.size).value_or(Census());
    if (census.borderShareOf(darkIndex) < mostOfBorder) {
        const bool isEither = census.colours.size() == 2 && census.borderShareOf(0) < mostOfBorder;
        reading.form = isEither ? LabelReading::Unclear : LabelReading::AsStored;
        return reading;
    }
    // The first entry and black change places.
    std::ranges::transform(all, all.begin(), [&](int index) {
        return index == darkIndex ? 0 : (index == 0 ? darkIndex : index);
    });
    Segmentation swapped = *image.segmentation;
    swapped.segments.at(dark - used.begin()).colour = labelColour(darkIndex);
    reading = {std::move(indices).finish(Content::Labels), LabelReading::BlackBackground};
    reading.labels.segmentation = std::make_shared<Segmentation>(std::move(swapped));
    return reading;
}

std::optional<LabelReading> readColours(const Image& image) {
    if (image.type() != PixelType::UInt8) {
        return std::nullopt;
    }
    ImageDraft<int> keys = keysOf(image);
    const std::span all(keys.data(), voxelCount(image.geometry.size));
    const std::optional<Census> census = censusOf(all.data(), image.geometry.size);
    if (!census) {
        return std::nullopt;
    }
    const bool hidesBlack =
        census->colours.contains(transparent) && census->colours.contains(black);
    const auto isGrey = [](int key) { return key == transparent || key == (key & 0xff) * 0x10101; };
    if (!hidesBlack && std::ranges::all_of(census->colours | std::views::keys, isGrey)) {
        std::ranges::transform(all, all.begin(), [](int key) { return key & 0xff; });
        return readAsLabels({}, std::move(keys).finish(Content::Intensity));
    }
    if (!isInPatches(*census)) {
        return std::nullopt;
    }
    const std::optional<int> background = backgroundOf(*census);
    std::ranges::transform(all, all.begin(), [&](int key) {
        return key == background ? 0 : (key == black ? transparent : key);
    });
    LabelReading reading{std::move(keys).finish(Content::Labels),
                         background ? LabelReading::Colours : LabelReading::Unclear};
    Segmentation named;
    for (const int colour : census->colours | std::views::keys) {
        if (colour != background && std::ssize(census->colours) <= labelColourCount) {
            named.segments.push_back(segmentOfColour(colour));
        }
    }
    std::ranges::sort(named.segments, {}, &Segment::label);
    reading.labels.segmentation = std::make_shared<Segmentation>(std::move(named));
    return reading;
}

bool looksLikeColourLabels(const Image& image) {
    if (image.content != Content::Colour || image.type() != PixelType::UInt8) {
        return false;
    }
    const std::optional<Census> census = censusOf(keysOf(image).data(), image.geometry.size);
    return census && isInPatches(*census) && census->borderShareOf(black) >= mostOfBorder;
}

} // namespace voxcaliper
