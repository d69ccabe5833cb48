#include "engine/models/description.h"

#include "engine/io/yaml.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <charconv>

namespace voxcaliper {

namespace description {
namespace {

double numberOf(const Json& scalar) {
    const auto& text = scalar.get_ref<const std::string&>();
    double number = 0;
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (status != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) {
        throw Error(fmt::format("Its description has \"{}\" in place of a number.", text));
    }
    return number;
}

Index lengthOf(const Json& scalar) {
    return static_cast<Index>(std::clamp<double>(numberOf(scalar), 0, maxAxisLength));
}

/// Format 0.4 has them as letters, and 0.5 as a list of names or of records.
std::string axesOf(const Json& axes) {
    if (axes.is_string()) {
        return axes;
    }
    std::string letters;
    for (const Json& axis : axes) {
        const std::string type =
            axis.is_string() ? axis.get<std::string>() : axis.at("type").get<std::string>();
        letters += (type == "space" ? axis.value("id", "x") : type).substr(0, 1);
    }
    return letters;
}

std::vector<Processing> stepsOf(const Json& list) {
    std::vector<Processing> steps;
    for (const Json& entry : list) {
        const Json arguments = entry.value("kwargs", Json::object());
        Processing& step =
            steps.emplace_back(entry.contains("id") ? entry.at("id") : entry.at("name"));
        const auto isGiven = [&](const char* key) {
            const Json own = arguments.value(key, Json("null"));
            return !own.is_string() || (own != "null" && !own.get<std::string>().empty());
        };
        step.isPerChannel =
            isGiven("axes") && axesOf(arguments.at("axes")).find('c') == std::string::npos;
        for (const char* key : {"gain", "offset", "mean", "std", "eps", "min", "max",
                                "min_percentile", "max_percentile", "threshold"}) {
            if (isGiven(key)) {
                std::ranges::transform(arguments.at(key), std::back_inserter(step.numbers[key]),
                                       numberOf);
            }
        }
        if (isGiven("axis") && !arguments.at("axis").get<std::string>().starts_with('c')) {
            throw Error(fmt::format(
                "Its step {} works along an axis other than the channels, which is not supported.",
                step.name));
        }
    }
    return steps;
}

void readLengths(const Json& input, const Json& output, ModelDescription& described) {
    for (std::size_t i = 0; i < described.inputAxes.size(); ++i) {
        const std::size_t axis = std::string_view("xyz").find(described.inputAxes[i]);
        if (axis == std::string_view::npos) {
            continue;
        }
        const bool isOld = input.contains("shape");
        const Json& size = isOld ? input.at("shape") : input.at("axes").at(i).at("size");
        const auto own = [&](const Json& value) { return lengthOf(isOld ? value.at(i) : value); };
        if (!size.is_object() || size.contains("min")) {
            described.least.at(axis) = own(size.is_object() ? size.at("min") : size);
            described.step.at(axis) = size.is_object() ? own(size.at("step")) : 0;
        }
    }
    for (const Json& entry : output.value("halo", output.at("axes"))) {
        if (output.contains("halo") || entry.contains("halo")) {
            described.halo = std::max(described.halo.value_or(0),
                                      lengthOf(entry.is_object() ? entry.at("halo") : entry));
        }
    }
}

} // namespace
} // namespace description

ModelDescription parseDescription(const std::string& yaml) {
    using namespace description;
    try {
        const Json all = parseYaml(yaml);
        if (!all.at("weights").contains("onnx")) {
            throw Error("The package has no ONNX weights. Download it from bioimage.io with those, "
                        "or convert it with bioimageio.core.");
        }
        const Json& input = all.at("inputs").at(0);
        const Json& output = all.at("outputs").at(0);
        ModelDescription described{.inputAxes = axesOf(input.at("axes")),
                                   .outputAxes = axesOf(output.at("axes")),
                                   .before = stepsOf(input.value("preprocessing", Json::array())),
                                   .after = stepsOf(output.value("postprocessing", Json::array())),
                                   .weights = all.at("weights").at("onnx").at("source")};
        readLengths(input, output, described);
        return described;
    } catch (const Json::exception& flaw) {
        throw Error(fmt::format(
            "Its description is not that of a bioimage.io model of format 0.4 or 0.5 ({}).",
            std::string_view(flaw.what()).substr(std::string_view(flaw.what()).find(' ') + 1)));
    }
}

} // namespace voxcaliper
