#include "engine/ops/image_operations.h"
#include "engine/ops/registration/fit_form.h"
#include "engine/ops/registration/transform_port.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace section_aligning {
namespace {

using namespace registration;

const Param leastAgreement = leastAgreementParam([](const Context&) { return Geometry(); });

Values run(Context& context) {
    const Image& stack = context.image("image");
    if (!stack.geometry.isVolume()) {
        throw Error("The image has only one slice, so there are no sections to align.");
    }
    const SectionFit fit = fitSections(context.device.share(0, 0.9), matchedPartOf(stack),
                                       motionIn(context), smoothnessIn(context));
    if (const std::string flaw = fit.worst.flaw(context.number(leastAgreement)); !flaw.empty()) {
        context.failure = fmt::format("Slices {} and {} could not be registered: {}. Remove the "
                                      "damaged one, or lower Least agreement.",
                                      fit.section - 1, fit.section, flaw);
    }
    return {resampled(context.device.share(0.9, 0.9), stack, fit.transform),
            Numbers{agreementNumber(context, fit.worst.agreement)},
            Handle::of(fit.transform, fit.transform.bytes())};
}

} // namespace
} // namespace section_aligning

Operation sectionsOperation() {
    using namespace section_aligning;
    return {.id = "sections",
            .label = "Align sections",
            .help = "Registers each slice of a stack to the one before it.",
            .inputs = {movingPort("image", "Stack")},
            .outputs = {{"image", "Aligned stack", Kind::Picture},
                        {"numbers", "Numbers", Kind::NumberList},
                        transformPort()},
            .params = {methodParam("rigid", true), smoothnessParam(), leastAgreement},
            .run = run,
            .movesImages = true};
}

} // namespace voxcaliper
