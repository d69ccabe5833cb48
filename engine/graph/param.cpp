#include "engine/graph/param.h"

#include "engine/data/text.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <charconv>

namespace voxcaliper {

namespace {

std::string expectation(const Param& param) {
    if (param.kind == ParamKind::Flag) {
        return "true or false";
    }
    if (param.kind == ParamKind::Text) {
        return "text";
    }
    if (param.kind == ParamKind::Choice) {
        return "one of " + listed(param.choices);
    }
    std::string wanted = param.kind == ParamKind::Segment ? "a name or a whole number" : "a number";
    if (param.limits.low > kernels::finiteValues.low) {
        wanted += fmt::format(" from {}", param.limits.low);
    }
    if (param.limits.high < kernels::finiteValues.high) {
        return fmt::format("{} up to {}", wanted, param.limits.high);
    }
    return param.limits.low > kernels::finiteValues.low ? wanted + " up" : wanted;
}

bool isValid(const Param& param, const ParamValue& value) {
    if (param.kind == ParamKind::Flag) {
        return std::holds_alternative<bool>(value);
    }
    if (param.kind == ParamKind::Text) {
        return std::holds_alternative<std::string>(value);
    }
    if (param.kind == ParamKind::Choice) {
        const auto* word = std::get_if<std::string>(&value);
        return word != nullptr && std::ranges::count(param.choices, *word) > 0;
    }
    if (const auto* name = std::get_if<std::string>(&value)) {
        return param.kind == ParamKind::Segment && !name->empty();
    }
    const auto* number = std::get_if<double>(&value);
    return number != nullptr && *number >= param.limits.low && *number <= param.limits.high &&
           (param.kind == ParamKind::Number || *number == std::floor(*number));
}

} // namespace

std::pair<std::string, std::string> splitClassKey(std::string_view key) {
    const std::size_t mark = key.find(classMark);
    return {std::string(key.substr(0, mark)),
            std::string(mark == std::string_view::npos ? "" : key.substr(mark + 1))};
}

void validate(const Param& param, const ParamValue& value) {
    if (!isValid(param, value)) {
        throw Error(fmt::format("{} must be {}, not \"{}\".", param.label, expectation(param),
                                formatValue(value)));
    }
}

std::optional<ParamValue> parseValue(const Param& param, std::string_view text) {
    if (text == "auto") {
        return std::nullopt;
    }
    ParamValue value = std::string(text);
    if (param.kind == ParamKind::Flag && (text == "true" || text == "false")) {
        value = text == "true";
    } else if (param.kind == ParamKind::Number || param.kind == ParamKind::Segment) {
        const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
        double number = 0;
        const auto [end, status] = std::from_chars(digits.begin(), digits.end(), number);
        if (status == std::errc() && end == digits.end() &&
            (std::isfinite(number) || param.kind == ParamKind::Number)) {
            value = number;
        }
    }
    validate(param, value);
    return value;
}

void keepFormerDefaults(const std::vector<Param>& params, int format, Settings& settings) {
    for (const Param& param : params) {
        if (const auto former = param.formerDefaults.lower_bound(format);
            former != param.formerDefaults.end()) {
            settings.try_emplace(param.key, former->second);
        }
    }
}

std::string formatValue(const ParamValue& value) {
    return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string shownValue(const Param& param, const ParamValue& value) {
    const std::string text = formatValue(value);
    const auto place = std::ranges::find(param.choices, text) - param.choices.begin();
    return place < std::ssize(param.choiceLabels) ? param.choiceLabels[place] : text;
}

} // namespace voxcaliper
