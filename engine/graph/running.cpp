#include "engine/graph/running.h"

#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace {

std::string unitOf(Dimension dimension, const Value& input) {
    if (const auto* shapes = std::get_if<ShapesPtr>(&input)) {
        return (*shapes)->grid.unit;
    }
    const auto& image = std::get<Image>(input);
    if (dimension == Dimension::Volume) {
        return image.geometry.volumeUnit();
    }
    return dimension == Dimension::Length ? image.geometry.unit : image.valueUnit;
}

} // namespace

void resolveParams(const Operation& operation, const Settings& settings, Context& context,
                   bool wantsSliders) {
    for (const Param& param : operation.params) {
        const auto typed = settings.find(param.key);
        const bool isAutomatic = typed == settings.end();
        context.params[param.key] = {isAutomatic ? param.initial : typed->second, isAutomatic};
    }
    for (const auto& [key, value] : settings) {
        context.params.try_emplace(key, value, false); // Those of single classes.
    }
    for (const Param& param : operation.params) {
        if (UsedParam& entry = context.params.at(param.key);
            param.suggestChoice && entry.isAutomatic) {
            entry.value = param.suggestChoice(context);
        }
    }
    for (const Param& param : operation.params) {
        UsedParam& entry = context.params.at(param.key);
        if (param.suggest && (wantsSliders || entry.isAutomatic)) {
            entry.suggestion = param.suggest(context);
            entry.value = entry.isAutomatic ? ParamValue(entry.suggestion.value) : entry.value;
        }
        if (param.dimension != Dimension::None) {
            entry.unit = unitOf(param.dimension, context.inputs.at(operation.inputs.front().key));
        }
    }
}

Values runAlone(const Operation& operation, const Settings& settings, Context& context) {
    context.remember = [stages = std::make_shared<std::map<std::string, Values>>()](
                           const std::string& stage, const std::function<Values()>& make) {
        if (!stages->contains(stage)) {
            stages->emplace(stage, make());
        }
        return stages->at(stage);
    };
    if (operation.model && operation.model->learn && !context.model) {
        const Handle lesson = operation.model->lessonOf(context);
        context.model = operation.model->learn(
            context.device, std::vector(lesson.bytes() > 0 ? 1 : 0, lesson), settings);
    }
    resolveParams(operation, settings, context, false);
    Values outputs = operation.run(context);
    if (!context.failure.empty()) {
        throw Error(context.failure);
    }
    return outputs;
}

} // namespace voxcaliper
