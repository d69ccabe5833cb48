#include "engine/plugins/operation.h"

#include "engine/plugins/call.h"
#include "engine/plugins/plug_ins.h"

namespace voxcaliper::plugins {

namespace {

/// An output's key is one of these words, numbered from the second on.
Kind kindNamed(std::string_view word) {
    static const std::map<std::string_view, Kind> kinds{{"channels", Kind::Channels},
                                                        {"mask", Kind::Mask},
                                                        {"labels", Kind::Labels},
                                                        {"table", Kind::Table},
                                                        {"numbers", Kind::NumberList}};
    const auto found = kinds.find(word.substr(0, word.find_first_of("0123456789")));
    return found == kinds.end() ? Kind::Scalar : found->second;
}

ParamValue valueIn(const Json& value) {
    return value.is_boolean()  ? ParamValue(value.get<bool>())
           : value.is_string() ? ParamValue(value.get<std::string>())
                               : ParamValue(value.get<double>());
}

Param paramWith(const std::string& key, const ParamValue& initial) {
    Param param{.key = key, .label = key, .initial = initial};
    if (const auto* number = std::get_if<double>(&initial)) {
        param.suggest = [value = *number](const Context&) {
            return Suggestion{value, {std::min(value, 0.0), std::max(value, 1.0)}};
        };
    } else {
        param.kind = std::holds_alternative<bool>(initial) ? ParamKind::Flag : ParamKind::Text;
    }
    return param;
}

Param paramOf(const Json& declared) {
    Param param = paramWith(declared.at("key"), valueIn(declared.at("default")));
    param.label = declared.at("label");
    param.help = declared.at("help");
    if (declared.contains("choices")) {
        param.kind = ParamKind::Choice;
        param.choices = declared.at("choices").get<std::vector<std::string>>();
    } else if (param.kind == ParamKind::Number) {
        const Suggestion slider{
            declared.at("default"), {declared.at("low"), declared.at("high")}, declared.at("step")};
        param.suggest = [slider](const Context&) { return Suggestion(slider); };
        param.limits = declared.at("limited") ? slider.range : param.limits;
        param.dimension = declared.at("length") ? Dimension::Length : Dimension::None;
    }
    return param;
}

} // namespace

Operation operationOf(const Json& declaration) {
    Operation operation{.id = std::string(idStart) + declaration.at("name").get<std::string>(),
                        .label = declaration.at("label"),
                        .help = declaration.at("help")};
    for (const Json& port : declaration.at("inputs")) {
        operation.inputs.push_back({.key = port.at("key"),
                                    .label = port.at("label"),
                                    .kind = kindNamed(port.at("kind").get<std::string>()),
                                    .isNamed = !operation.inputs.empty()});
    }
    for (const Json& port : declaration.at("outputs")) {
        const std::string key = port.at("key");
        operation.outputs.push_back({key, port.at("label"), kindNamed(key)});
    }
    std::ranges::transform(declaration.at("params"), std::back_inserter(operation.params), paramOf);
    operation.run = std::bind_front(callFunction, operation);
    return operation;
}

Operation standInFor(const std::string& id, const Step& step, const std::set<Ref>& wanted,
                     const std::string& sentence) {
    Operation operation{.id = id,
                        .label = id.substr(idStart.size()),
                        .help = sentence,
                        .run = [sentence](Context&) -> Values { throw Error(sentence); }};
    for (const std::string& key : step.inputs | std::views::keys) {
        operation.inputs.push_back(
            {.key = key, .label = key, .kind = Kind::Channels, .isOptional = true});
    }
    for (const Ref& ref : wanted) {
        if (stepIdOf(ref) == step.id) {
            const std::string key = ref.substr(step.id.size() + 1);
            operation.outputs.push_back({key, operation.label, kindNamed(key)});
        }
    }
    if (operation.outputs.empty()) {
        operation.outputs.push_back({"image", operation.label});
    }
    for (const auto& [key, value] : step.settings) {
        operation.params.push_back(paramWith(key, value));
        operation.params.back().dimension =
            step.units.contains(key) ? Dimension::Length : Dimension::None;
    }
    return operation;
}

} // namespace voxcaliper::plugins
