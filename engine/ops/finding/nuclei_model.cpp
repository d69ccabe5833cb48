#include "engine/ops/finding/nuclei_model.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

asm(".pushsection .rodata\n"
    "voxcaliperNucleiModel: .incbin \"" VOXCALIPER_NUCLEI_MODEL "\"\n"
    "voxcaliperNucleiModelEnd:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char voxcaliperNucleiModel[];
extern "C" [[gnu::visibility("hidden")]] const char voxcaliperNucleiModelEnd[];

namespace voxcaliper {

kernels::StarModel starModelOf(const Model& model) {
    if (model.format() != "voxcaliper nuclei 1") {
        throw Error(fmt::format("It is a \"{}\" model, and Nuclei reads \"voxcaliper nuclei 1\".",
                                model.format()));
    }
    const auto withFilters = [&](const std::string& name, const auto& use) {
        use(kernels::Filters{model.array<std::int8_t>(name + ".weights"),
                             model.array<std::int32_t>(name + ".biases"),
                             model.array<std::int32_t>(name + ".scales")});
    };
    kernels::StarModel made;
    try {
        for (int number = 1; const auto& layer : nlohmann::json::parse(model.text("layers"))) {
            withFilters(std::to_string(number++), [&](const kernels::Filters& filters) {
                made.body.add({layer.at("reads"), layer.at("adds"), layer.at("channels"),
                               layer.at("taps"), layer.at("stride")},
                              filters);
            });
        }
    } catch (const nlohmann::json::exception&) {
        throw Error("Its list of layers is not valid.");
    }
    withFilters("head", [&](const kernels::Filters& filters) { made.setHead(filters); });
    return made;
}

Model builtInNucleiModel() {
    return {"nuclei", std::string(voxcaliperNucleiModel, voxcaliperNucleiModelEnd)};
}

const kernels::StarModel& builtInStarModel() {
    static const kernels::StarModel model = starModelOf(builtInNucleiModel());
    return model;
}

} // namespace voxcaliper
