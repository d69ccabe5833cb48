#include "app/python/module/inputs.h"

#include "engine/masks/reading.h"
#include "engine/ops/masks/select.h"

#include <fmt/format.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace voxcaliper::python {

namespace {

ParamValue valueFor(const Param& param, nb::handle given) {
    const bool isText = nb::isinstance<nb::str>(given);
    const bool takesText = param.kind == ParamKind::Choice || param.kind == ParamKind::Text;
    double number = 0;
    if (isText && (takesText || param.kind == ParamKind::Segment)) {
        return nb::cast<std::string>(given);
    }
    if (!isText && !takesText && nb::try_cast(given, number)) {
        if (param.kind != ParamKind::Flag) {
            return number;
        }
        if (number == 0 || number == 1) {
            return number == 1;
        }
    }
    std::string keyword = param.key;
    std::ranges::replace(keyword, '-', '_');
    throw nb::type_error(fmt::format("{} must be {}, not {}.", keyword,
                                     takesText                       ? "a string"
                                     : param.kind == ParamKind::Flag ? "True or False"
                                                                     : "a number",
                                     nb::repr(given).c_str())
                             .c_str());
}

/// Floats may be probabilities, which are read as in a file.
Image labelsOfFloats(const Port& port, const Image& image, Context& context) {
    const LabelReading reading = readAsLabels(context.device, image);
    if (reading.form == LabelReading::Unclear) {
        throw Error(
            fmt::format("The array \"{}\" is neither a mask nor labels on a background of zero. "
                        "Make the mask with a threshold.",
                        port.key));
    }
    if (reading.form != LabelReading::AsStored) {
        context.notices.push_back(reading.notice());
    }
    return reading.labels;
}

} // namespace

Settings settingsOf(const Operation& operation, const nb::dict& given) {
    Settings settings;
    for (const auto& [key, value] : given) {
        const Param* param =
            value.is_none() ? nullptr : operation.findParam(nb::borrow<nb::str>(key).c_str());
        if (param == nullptr) {
            continue;
        }
        ParamValue own = valueFor(*param, value);
        validate(*param, own);
        if (param->suggest || param->suggestChoice || own != param->initial) {
            settings[param->key] = std::move(own);
        }
    }
    return settings;
}

std::vector<Edit> editsOf(nb::handle given) {
    std::vector<Edit> edits;
    for (const nb::handle one : given) {
        auto [action, points, radius, axis] =
            nb::cast<std::tuple<std::string, std::vector<Vec3>, double, int>>(one);
        edits.push_back({.action = action, .points = points, .radius = radius, .axis = axis});
    }
    return edits;
}

Image imageFor(const Port& port, const std::vector<Array>& channels, Geometry grid,
               Context& context) {
    const Device& device = context.device;
    const Array& first = channels.front();
    const PixelType type = typeOf(first);
    Image image{.geometry = std::move(grid)};
    if (port.kind == Kind::Mask && isInteger(type)) {
        image.channels = {std::make_shared<Channel>(maskOf(device, first), PixelType::UInt8)};
        image.content = Content::Mask;
        return image;
    }
    for (const Array& channel : channels) {
        image.channels.push_back(std::make_shared<Channel>(bufferOf(device, channel), type));
    }
    if (port.kind == Kind::Mask || port.kind == Kind::Labels) {
        image = isInteger(type) ? image : labelsOfFloats(port, image, context);
        image.content = Content::Labels;
        return port.kind == Kind::Mask ? maskOfAllLabels(device, image) : image;
    }
    if (channels.size() == 3 || (channels.size() == 4 && port.kind != Kind::Channels)) {
        image.content = Content::Colour;
        image.hasAlpha = channels.size() == 4;
    } else if (channels.size() > 1 && port.kind != Kind::Channels) {
        throw Error(fmt::format("The array \"{}\" has {} channels. Give one of them.", port.key,
                                channels.size()));
    } else if (port.isRaw) {
        image.content = holdsBools(first) ? Content::Labels : contentByValues(device.cpu(), image);
        image.isAsStored = true;
    }
    return port.kind == Kind::Scalar && channels.size() > 1 ? asScalar(device, image) : image;
}

} // namespace voxcaliper::python
