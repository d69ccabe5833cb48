#include "engine/catalog.h"
#include "engine/ops/common.h"
#include "engine/text.h"

#include <fmt/format.h>

// One step for every way to a mask, so that a task suits scans and label maps alike. The work is
// that of the operations for each way.
namespace voxcaliper {

namespace structure {
namespace {

const Param from{.key = "from",
                 .label = "From",
                 .kind = ParamKind::Choice,
                 .help = "A threshold, a local one, a label, or all.",
                 .initial = "threshold",
                 .choices = {"threshold", "local", "label", "labels"}};

/// The context for one of those operations, with the image under either's port.
Context handedOver(const Context& context, const Image& image, const std::string& prefix = {}) {
    Context other = context;
    other.inputs["image"] = other.inputs["labels"] = image;
    other.notices.clear();
    other.remember = [&context, prefix](const std::string& stage, const auto& make) {
        return context.remember(prefix + stage, make);
    };
    return other;
}

Context contextFor(const Context& context) {
    const Image& image = context.image("labels");
    if (context.choice(from).starts_with("label")) {
        return handedOver(context, image);
    }
    const std::string stage =
        fmt::format("smooth({})", formatValue(context.params.at("sigma").value));
    const Values smoothed = context.remember(stage, [&] {
        Context smoothing = handedOver(context, channelOf(image, 0));
        return operationNamed("smooth").run(smoothing);
    });
    return handedOver(context, std::get<Image>(smoothed.front()), stage);
}

Param borrowed(const Operation& operation, const std::string& key,
               const std::vector<std::string>& ways, bool isAdvanced = false) {
    Param param = *operation.findParam(key);
    param.onlyWith = {from.key, ways};
    param.isAdvanced = isAdvanced;
    if (param.suggest) {
        param.suggest = [own = param.suggest, key, ways](const Context& context) {
            if (std::ranges::count(ways, context.choice(from)) == 0) {
                return Suggestion();
            }
            return own(key == "sigma" ? handedOver(context, context.image("labels"))
                                      : contextFor(context));
        };
    }
    return param;
}

/// The zone is often the label after the target's.
Suggestion secondLabel(Suggestion first, const Context& context) {
    const Image& image = context.image("labels");
    const kernels::Statistics later =
        kernels::statistics(context.device, image.pixels(context.device),
                            {first.value + 1, kernels::finiteValues.high});
    if (image.segmentation && image.segmentation->segments.size() > 1) {
        first.value = image.segmentation->segments[1].label;
    } else if (later.count > 0) {
        first.value = std::ceil(later.minimum);
    }
    return first;
}

Values run(Context& context) {
    Context chosen = contextFor(context);
    const std::string& way = context.choice(from);
    Values mask = operationNamed(way == "labels" ? "nonzero" : way).run(chosen);
    addNotices(context.notices, chosen.notices);
    return mask;
}

} // namespace
} // namespace structure

std::vector<Operation> structureOperations(const std::vector<Operation>& ways) {
    using namespace structure;
    const auto way = [&](const char* id) -> const Operation& {
        return *std::ranges::find(ways, id, &Operation::id);
    };
    const auto make = [&](const char* id, const char* label, const char* help,
                          const char* ofLabels) {
        Param source = from;
        source.suggestChoice = [ofLabels](const Context& context) {
            const Content content = context.image("labels").content;
            return content == Content::Labels || content == Content::Mask ? ofLabels : "threshold";
        };
        return Operation{.id = id,
                         .label = label,
                         .help = help,
                         .inputs = {{"labels", "In", Kind::Labels}},
                         .outputs = {{"mask", label, Kind::Mask}},
                         .params = {source, borrowed(way("label"), "label", {"label"}),
                                    borrowed(way("smooth"), "sigma", {"threshold", "local"}, true),
                                    borrowed(way("threshold"), "level", {"threshold"}),
                                    borrowed(way("local"), "radius", {"local"}),
                                    borrowed(way("local"), "offset", {"local"}),
                                    borrowed(way("threshold"), "keep", {"threshold", "local"})},
                         .run = run,
                         .showsInputs = std::string_view(ofLabels) == "label",
                         .hidesLabels = true};
    };
    std::vector all{
        make("structure", "Structure", "Makes a mask by a threshold, or from labels.", "labels"),
        make("target", "Target", "Likewise, for what a margin is measured around.", "label"),
        make("zone", "Zone", "Likewise, for what should cover the target.", "label")};
    Param& label = all.back().params[1];
    label.suggest = [own = label.suggest](const Context& context) {
        return context.choice(from) == "label" ? secondLabel(own(context), context) : Suggestion();
    };
    return all;
}

} // namespace voxcaliper
