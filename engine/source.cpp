#include "engine/source.h"

#include "engine/samples.h"
#include "kernels/runtime/error.h"

#include <atomic>
#include <format>

namespace voxcaliper {

namespace {

/// Label maps are whole numbers on a background of zero, in large patches of one value.
bool looksLikeLabels(const Image& image) {
    if (image.channels.size() != 1 || !isInteger(image.type()) || image.window) {
        return false;
    }
    constexpr Index pairsToCheck = 200'000;
    constexpr double leastShareEqual = 0.8;
    const Pixels pixels = image.pixels(Device());
    return visitPixels(pixels, [&](const auto* values) {
        Index zeros = 0;
        Index inside = 0;
        Index equal = 0;
        const Index stride = pixels.count / pairsToCheck | 1;
        for (Index i = 0; i + 1 < pixels.count; i += stride) {
            if (static_cast<double>(values[i]) < 0) {
                return false;
            }
            const bool isInside = values[i] != 0 && values[i + 1] != 0;
            zeros += values[i] == 0 ? 1 : 0;
            inside += isInside ? 1 : 0;
            equal += isInside && values[i] == values[i + 1] ? 1 : 0;
        }
        return zeros > 0 &&
               static_cast<double>(equal) >= leastShareEqual * static_cast<double>(inside);
    });
}

} // namespace

Source Source::ofFile(std::filesystem::path path, const io::ReadOptions& options) {
    static std::atomic<std::uint64_t> openings = 0;
    return {.path = std::move(path), .options = options, .opening = ++openings};
}

Source Source::ofSample(std::string name) {
    return {.sample = std::move(name)};
}

std::string Source::name() const {
    if (!sample.empty()) {
        return sampleNamed(sample).label;
    }
    const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
    return (whole.has_filename() ? whole : whole.parent_path()).filename().string();
}

io::Loaded loadSource(const Source& source, const Device& device) {
    if (!source.sample.empty()) {
        return {sampleNamed(source.sample).generate(device)};
    }
    io::Loaded loaded = io::readImage(source.path, source.options, device);
    if (looksLikeLabels(loaded.image)) {
        loaded.image.content = Content::Labels;
    }
    return loaded;
}

io::Loaded adjustSource(const Source& source, io::Loaded loaded) {
    Image& image = loaded.image;
    if (source.channel) {
        if (*source.channel >= std::ssize(image.channels)) {
            throw Error(std::format("\"{}\" has no channel {}: its channels are 0 to {}.",
                                    source.path.string(), *source.channel,
                                    image.channels.size() - 1));
        }
        image.channels = {image.channels[*source.channel]};
        image.content = image.content == Content::Colour ? Content::Intensity : image.content;
    }
    Geometry& grid = image.geometry;
    for (std::size_t axis = 0; axis < source.calibration.spacing.size(); ++axis) {
        grid.spacing.at(axis) = source.calibration.spacing[axis];
        grid.spacingIsKnown.at(axis) = true;
    }
    if (!source.calibration.unit.empty()) {
        grid.unit = source.calibration.unit;
    }
    if (!source.calibration.spacing.empty() && source.calibration.unit.empty() &&
        !grid.isCalibrated()) {
        loaded.notices.emplace_back(
            "The spacing has no unit, so lengths say px; --unit names one.");
    }
    if (grid.isVolume() && grid.spacingIsKnown[0] && !grid.spacingIsKnown[2]) {
        loaded.notices.push_back(
            std::format("The slice spacing of \"{}\" is not known, so 1 {} is used.", source.name(),
                        grid.unit));
    }
    return loaded;
}

} // namespace voxcaliper
