#include "engine/io/formats.h"
#include "engine/io/tiff/descriptions.h"

#include <nlohmann/json.hpp>

#include <fmt/format.h>

#include <sstream>

namespace voxcaliper::io {

namespace {

using ImageJFields = std::map<std::string, std::string>;

/// ImageJ writes \u00B5 for a micro sign, as JSON does.
std::string unescaped(const std::string& text) {
    const auto json = nlohmann::json::parse('"' + text + '"', nullptr, false);
    return json.is_string() ? json.get<std::string>() : text;
}

/// The description's counts need not be those of the pages: other programs count colours as
/// channels, and copy the description along with some of the slices.
void countPlanes(ImageJFields& fields, const TiffTags& tags, TiffLayout& layout) {
    const int pages = tags.pages;
    const int images = countIn(fields["images"], "images", pages);
    int& channels = layout.channels = countIn(fields["channels"], "channels", 1);
    int& frames = layout.timepoints = countIn(fields["frames"], "frames", 1);
    Index& slices = layout.grid.size[2] =
        countIn(fields["slices"], "slices", std::max(1, images / channels / frames));
    const auto planes = [&] { return 1.0 * channels * frames * static_cast<double>(slices); };
    const bool runsOn = tags.pagesInRow > 0 && images > 1;
    if (tags.samples > 1 && channels % tags.samples == 0 &&
        planes() > (runsOn ? tags.pagesInRow : pages)) {
        channels /= tags.samples;
        layout.holdsChannelsAsSamples = true;
    }
    if (tags.samples >= 3 && !layout.holdsChannelsAsSamples && slices == 1) {
        slices = std::exchange(channels, 1); // Colour pictures are not each other's channels.
    }
    if (planes() == pages || (runsOn && planes() > 1)) {
        return;
    }
    if (pages == 1 || (channels == 1 && frames == 1)) {
        channels = frames = 1;
        slices = pages;
    } else if (channels == 1 && slices == 1) {
        frames = pages;
    } else {
        throw Error(
            fmt::format("Its ImageJ description names {} channels, {} slices and {} frames, "
                        "but it has {} pages; save it again in Fiji.",
                        channels, slices, frames, pages));
    }
}

ValueCurve curveIn(ImageJFields& fields) {
    ValueCurve curve{.function = countIn(fields["cf"], "cf", -1, -1),
                     .clipsAtZero = fields["zeroclip"] == "true",
                     .unit = fields["vunit"]};
    for (std::size_t i = 0; i < curve.coefficients.size(); ++i) {
        const std::string key = fmt::format("c{}", i);
        curve.coefficients.at(i) = numberIn(fields[key], key, i == 1 ? 1 : 0);
    }
    return curve;
}

} // namespace

TiffLayout parseImageJ(const TiffTags& tags) {
    ImageJFields fields;
    std::istringstream lines(tags.description);
    for (std::string line; std::getline(lines, line);) {
        if (const std::size_t mark = line.find('='); mark != std::string::npos) {
            fields[trimmed(line.substr(0, mark))] = unescaped(trimmed(line.substr(mark + 1)));
        }
    }
    TiffLayout layout{.curve = curveIn(fields), .showsPalette = fields["8bitcolor"] == "true"};
    countPlanes(fields, tags, layout);
    if (std::ssize(tags.lookUpColours) == layout.channels && tags.samples == 1) {
        layout.channelColours = tags.lookUpColours;
    }
    Index budget = mostPlanes;
    makeRoom(layout, budget);
    std::string order = inLowerCase(fields["order"]);
    order = order.starts_with("xy") ? order.substr(2, 3) : order;
    std::ranges::transform(order, order.begin(), [](char axis) { return axis - 'a' + 'A'; });
    assignPages(layout,
                std::ranges::is_permutation(order, std::string_view("CZT")) ? order : "CZT");
    const auto unit = [&](const char* key) {
        return fields[key].empty() ? fields["unit"] : fields[key];
    };
    calibrateLikeImageJ(layout, tags, {unit("unit"), unit("yunit"), unit("zunit")},
                        numberIn(fields["spacing"], "spacing", 0));
    double interval = 0;
    std::istringstream(fields["finterval"]) >> interval;
    layout.timeStamps = TimeStamps::every(
        interval * (fields["tunit"].empty() ? 1 : secondsPer(fields["tunit"])), layout.timepoints);
    return layout;
}

} // namespace voxcaliper::io
