#include "engine/data/text.h"
#include "engine/masks/colours.h"
#include "engine/ops/common.h"
#include "engine/ops/image_operations.h"
#include "engine/ops/masks/object_survey.h"
#include "engine/ops/masks/select.h"
#include "kernels/gaussian/gaussian.h"

#include <fmt/format.h>

// One step for every way to a mask, so that a task suits scans and label maps alike. The work is
// that of the operations for each way.
namespace voxcaliper {

namespace structure {
namespace {

const Operation& way(std::string_view id) {
    static const std::array all{smoothOperation(), thresholdOperation(), localOperation(),
                                labelOperation(), nonZeroOperation()};
    return *std::ranges::find(all, id, &Operation::id);
}

const Param from{.key = "from",
                 .label = "Method",
                 .kind = ParamKind::Choice,
                 .help = "Use a threshold for an image, and a local one if it is unevenly lit. Use "
                         "labels for a mask file.",
                 .initial = "threshold",
                 .choices = {"threshold", "local", "label", "labels"},
                 .choiceLabels = {"threshold", "local threshold", "one label", "all labels"}};

const Param adapt{
    .key = "adapt",
    .label = "Adapt to the objects",
    .kind = ParamKind::Flag,
    .help = "Chooses the automatic values above to suit separate objects, such as nuclei.",
    .onlyWith = {from.key, {"threshold", "local"}}};

Image clampedIn(const Context& context) {
    return std::get<Image>(
        context
            .remember("clamped",
                      [&]() -> Values {
                          const Device device = context.device.share(0, 0);
                          return {withOutliersClamped(device,
                                                      asScalar(device, context.image("labels")))};
                      })
            .front());
}

/// Nothing unless the step adapts to the objects.
std::optional<ObjectSurvey> surveyOf(const Context& context) {
    if (!context.params.contains(adapt.key) || !context.flag(adapt) ||
        context.choice(from).starts_with("label")) {
        return std::nullopt;
    }
    return context.rememberOne("survey",
                               [&] { return surveyObjects(context.device, clampedIn(context)); });
}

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

/// A level that is typed beyond the rest of the values asks for the outliers themselves.
bool clampsOutliers(const Context& context) {
    if (!surveyOf(context)) {
        return false;
    }
    const UsedParam& level = context.params.at("level");
    const kernels::Statistics kept =
        clampedIn(context).channels.front()->statistics(context.device);
    return level.isAutomatic || (std::get<double>(level.value) >= kept.minimum &&
                                 std::get<double>(level.value) < kept.maximum);
}

Context contextFor(const Context& context) {
    const Image& image = context.image("labels");
    if (context.choice(from).starts_with("label")) {
        return handedOver(context, image);
    }
    const bool clamps = clampsOutliers(context);
    const std::string stage =
        fmt::format("smooth({},{})", formatValue(context.params.at("sigma").value), clamps);
    const Values smoothed = context.remember(stage, [&] {
        Context smoothing =
            handedOver(context, clamps ? clampedIn(context) : asScalar(context.device, image));
        return way("smooth").run(smoothing);
    });
    return handedOver(context, std::get<Image>(smoothed.front()), stage);
}

Param borrowed(const Operation& operation, const std::string& key,
               const std::vector<std::string>& ways) {
    Param param = *operation.findParam(key);
    param.onlyWith = {from.key, ways};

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

/// Lets the automatic values follow the objects.
void makeAdapting(Operation& operation) {
    const auto param = [&](std::string_view key) -> Param& {
        return *std::ranges::find(operation.params, key, &Param::key);
    };
    param("sigma").suggest = [own = param("sigma").suggest](const Context& context) {
        Suggestion sigma = own(context);
        if (const auto survey = surveyOf(context)) {
            const double wanted =
                survey->sigmaVoxels * context.image("labels").geometry.finestSpacing();
            sigma.value = withDigits(std::round(wanted / sigma.step) * sigma.step, 10);
        }
        return sigma;
    };
    param("level").suggest = [own = param("level").suggest](const Context& context) {
        Suggestion level = own(context);
        if (const auto survey = surveyOf(context);
            survey && survey->isOnlyNoise && context.params.at("method").isAutomatic) {
            level.value = level.range.high;
        }
        return level;
    };
    param("keep").suggestChoice = [](const Context& context) {
        const auto survey = surveyOf(context);
        return survey && survey->areDark ? "below" : "above";
    };
    param("method").suggestChoice = [](const Context& context) {
        // Li's method needs a background at one end of the values, which a local contrast lacks.
        return context.choice(from) == "threshold" && surveyOf(context) ? "objects" : "trimmed";
    };
    operation.params.push_back(adapt);
}

/// The zone is often the label after the target's.
Suggestion secondLabel(Suggestion first, const Context& context) {
    const Image image = labelsIn(contextFor(context));
    const kernels::Statistics later = image.channels.front()->statisticsWithin(
        context.device, {first.value + 1, kernels::finiteValues.high});
    if (image.segmentation && image.segmentation->segments.size() > 1) {
        first.value = static_cast<double>(image.segmentation->segments[1].label);
    } else if (later.count > 0) {
        first.value = std::ceil(later.minimum);
    }
    return first;
}

/// A file of floats or colours may be a picture too, so a typed threshold setting counts as saying
/// so.
bool isReadyMade(const Context& context) {
    const Image& image = context.image("labels");
    const bool isLabels = image.content == Content::Labels || image.content == Content::Mask;
    if (image.paletteIndices || (isLabels && isInteger(image.type()))) {
        return true;
    }
    const auto isTyped = [&](const char* key) { return !context.params.at(key).isAutomatic; };
    if (!image.isAsStored || std::ranges::any_of(std::array{"sigma", "level", "keep"}, isTyped)) {
        return false;
    }
    if (image.content != Content::Colour) {
        return isLabels || image.content == Content::Heat;
    }
    return !image.isChunked() &&
           context.rememberOne("colours", [&] { return looksLikeColourLabels(image); });
}

bool holdsSeveral(const Context& context) {
    return holdsSeveralLabels(context.device.share(1, 1), labelsIn(context));
}

Values run(Context& context) {
    Context chosen = contextFor(context);
    const std::string& chosenWay = context.choice(from);
    if (const Image& image = context.image("labels");
        !chosenWay.starts_with("label") && image.channels.size() > 1 &&
        image.content != Content::Colour && !image.hasAlpha) {
        context.notices.push_back(
            fmt::format("The image has {} {}, and the first is measured. To measure another, "
                        "choose it under Channel in the step.",
                        image.channels.size(), image.segmentation ? "layers" : "channels"));
    }
    Values mask = way(chosenWay == "labels" ? "nonzero" : chosenWay).run(chosen);
    addNotices(context.notices, chosen.notices);
    if (const auto survey = surveyOf(context)) {
        std::get<Image>(mask.front()).isRough = true;
        if (survey->isOnlyNoise && context.params.at("level").isAutomatic &&
            context.params.at("method").isAutomatic) {
            context.notices.emplace_back(
                "No objects stand out from the noise. If you can see some, lower Level.");
        }
    }
    if (chosenWay == "labels" && context.params.at(from.key).isAutomatic && holdsSeveral(chosen)) {
        std::get<Image>(mask.front()).joinedLabels =
            std::make_shared<const Image>(labelsIn(chosen));
    }
    return mask;
}

} // namespace
} // namespace structure

std::vector<Operation> structureOperations() {
    using namespace structure;
    const auto make = [&](const char* id, const char* label, const char* help, const char* ofLabels,
                          const char* request) {
        Param source = from;
        source.suggestChoice = [ofLabels](const Context& context) {
            return isReadyMade(context) ? ofLabels : "threshold";
        };
        return Operation{
            .id = id,
            .label = label,
            .help = help,
            .inputs = {{.key = "labels",
                        .label = "Image",
                        .kind = Kind::Picture,
                        .isRaw = true,
                        .request = request}},
            .outputs = {{"mask", *request == 0 ? "Mask" : label, Kind::Mask}},
            .params = {source, borrowed(way("label"), "label", {"label"}),
                       borrowed(way("smooth"), "sigma", {"threshold", "local"}),
                       borrowed(way("threshold"), "level", {"threshold"}),
                       borrowed(way("local"), "radius", {"local"}),
                       borrowed(way("local"), "offset", {"local"}),
                       borrowed(way("threshold"), "method", {"threshold", "local"}),
                       borrowed(way("threshold"), "keep", {"threshold", "local"})},
            .run = run,
            .hidesLabels = true,
            .reach = Reach{{{"sigma", kernels::gaussianReach}, {"radius", kernels::gaussianReach}}},
            .worksInTiles = true};
    };
    std::vector all{
        make("structure", "Make mask",
             "Separates the objects from the background, by a threshold or from a label image.",
             "labels", ""),
        make("target", "Target", "The mask that a margin is measured around, such as a tumour.",
             "label", "Margin needs two masks. Open the mask of the target, such as the tumour."),
        make("zone", "Zone", "The mask that should cover the target, such as an ablation zone.",
             "label",
             "Margin needs two masks. Open the mask of the zone, such as the ablation zone.")};
    makeAdapting(all.front());
    Param& label = all.back().params[1];
    label.suggest = [own = label.suggest](const Context& context) {
        return context.choice(from) == "label" ? secondLabel(own(context), context) : Suggestion();
    };
    return all;
}

} // namespace voxcaliper
