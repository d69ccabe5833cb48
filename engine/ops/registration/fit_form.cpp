#include "engine/ops/registration/fit_form.h"

#include "engine/data/grids.h"
#include "engine/ops/measures/mask_pair.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper::registration {

Param methodParam(const char* initial, bool mayBend) {
    Param method{.key = "method",
                 .label = "Method",
                 .kind = ParamKind::Choice,
                 .help = "Shift only slides the image. Rigid also turns it, and affine also scales "
                         "and shears it.",
                 .initial = initial,
                 .choices = {"shift", "rigid", "affine"}};
    if (mayBend) {
        method.help += " Deformable also bends it.";
        method.choices.emplace_back("deformable");
    }
    return method;
}

Param smoothnessParam() {
    return {.key = "smoothness",
            .label = "Smoothness",
            .help = "Raise it if the image ripples. Lower it if small parts stay out of line.",
            .suggest = [](const Context&) { return Suggestion{1, {0.5, 6}, 0.1}; },
            .limits = {0.3, 30},
            .onlyWith = {"method", {"deformable"}}};
}

Param leastAgreementParam(const std::function<Geometry(const Context&)>& gridOf) {
    return {.key = "least-agreement",
            .label = "Least agreement",
            .help = "Below it, the fit has failed. Lower it only if you can see that the images "
                    "line up.",
            .suggest =
                [gridOf](const Context& context) {
                    return Suggestion{usualLeastAgreement(gridOf(context)), {0, 1}, 0.01};
                },
            .limits = {0, 1},
            .isAdvanced = true};
}

Motion motionIn(const Context& context) {
    const std::string& method = context.choice({.key = "method"});
    return method == "shift" ? Motion::Shift : method == "rigid" ? Motion::Rigid : Motion::Affine;
}

std::optional<double> smoothnessIn(const Context& context) {
    return context.choice({.key = "method"}) == "deformable"
               ? std::optional(context.number({.key = "smoothness"}))
               : std::nullopt;
}

Port movingPort(std::string key, std::string label) {
    return {.key = std::move(key),
            .label = std::move(label),
            .kind = Kind::Picture,
            .isMoved = true,
            .keepsChannels = true};
}

Image matchedPartOf(const Image& image) {
    return image.mainChannel ? channelOf(image, *image.mainChannel) : image;
}

Port optionalMaskPort(std::string key, std::string label) {
    return {.key = std::move(key),
            .label = std::move(label),
            .kind = Kind::Labels,
            .isOptional = true,
            .isNamed = true};
}

NamedNumber agreementNumber(const Context& context, double agreement) {
    return {.key = "agreement",
            .label = fmt::format("Agreement ({:g} to 1 passes)",
                                 context.number({.key = "least-agreement"})),
            .value = agreement,
            .digits = 2};
}

Image distanceFrom(const Context& context, const std::string& port, const Geometry& own) {
    const Device device = context.device.share(0, 0);
    const Image mask =
        onGrid(device, maskWithin(device, context.image(port), {0.5, infinity}), own);
    if (port == "region" && voxelsIn(device, mask) == 0) {
        throw Error("The region holds no voxel of the image. Choose another, or none.");
    }
    return distanceIn(device, mask, true);
}

} // namespace voxcaliper::registration
