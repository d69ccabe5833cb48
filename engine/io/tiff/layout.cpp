#include "engine/io/tiff/descriptions.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace voxcaliper::io {

Error badMetadata(std::string_view what) {
    return Error{
        fmt::format("Its ImageJ or OME description has no valid {}; save it again in Fiji.", what)};
}

double numberIn(std::string_view text, std::string_view what, double otherwise) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
    text = text.substr(0, text.find_last_not_of(" \r") + 1);
    const auto [end, status] = std::from_chars(text.begin(), text.end(), otherwise);
    if (!text.empty() &&
        (status != std::errc() || end != text.end() || !std::isfinite(otherwise))) {
        throw badMetadata(what);
    }
    return otherwise;
}

int countIn(std::string_view text, std::string_view what, int otherwise, int least) {
    const double count = numberIn(text, what, otherwise);
    if (count < least || count > mostPlanes || count != std::floor(count)) {
        throw badMetadata(what);
    }
    return static_cast<int>(count);
}

Index extentOf(const TiffLayout& layout, char axis) {
    return axis == 'Z' ? layout.grid.size[2] : axis == 'C' ? layout.channels : layout.timepoints;
}

void makeRoom(TiffLayout& layout, Index& budget) {
    const Index perTime = layout.channels * layout.grid.size[2];
    budget -= std::min(perTime, mostPlanes + 1) * layout.timepoints;
    if (budget < 0) {
        throw Error("Its ImageJ or OME description is past the limit of 4 million planes.");
    }
    layout.planes.resize(perTime * layout.timepoints);
}

Index ourPlane(const TiffLayout& layout, std::string_view order, Index plane) {
    Index ours = 0;
    for (const char axis : order) {
        const Index stride =
            (axis == 'C' ? 1 : layout.channels) * (axis == 'T' ? layout.grid.size[2] : 1);
        ours += plane % extentOf(layout, axis) * stride;
        plane /= extentOf(layout, axis);
    }
    return ours;
}

void assignPages(TiffLayout& layout, std::string_view order, int first) {
    for (int i = 0; i < std::ssize(layout.planes); ++i) {
        layout.planes[ourPlane(layout, order, i)].page.number = first + i;
    }
}

std::vector<TiffLayout> parseTiffDescription(const TiffTags& tags) {
    if (tags.description.starts_with("ImageJ=")) {
        return {parseImageJ(tags)};
    }
    if (tags.description.starts_with("{\"shape\"") && tags.description.size() < 1 << 20) {
        return parseShape(tags);
    }
    const bool isOme =
        tags.description.find("openmicroscopy.org/Schemas/OME") != std::string::npos ||
        tags.description.find("<OME") != std::string::npos;
    return isOme ? parseOme(tags) : std::vector<TiffLayout>();
}

} // namespace voxcaliper::io
