#include "app/cli/choices.h"

#include "engine/data/text.h"
#include "engine/io/formats.h"
#include "engine/ops/masks/select.h"
#include "engine/ops/measures/mask_pair.h"

#include <fmt/format.h>

namespace voxcaliper::cli {

namespace {

/// Networks store their classes along the axis that these formats otherwise use for time. Unlike
/// one thing at two times, two classes share no voxel.
bool mayHoldClasses(Evaluator& evaluator, const Source& source) {
    using enum io::FormatId;
    const io::Format* format = io::endingOf(source.path).format;
    if (format == nullptr ||
        (format->id != Nifti && format->id != Nrrd && format->id != MetaImage)) {
        return false;
    }
    const auto maskAt = [&](int time) {
        Document document = evaluator.document();
        document.changeItem([&](Item& item) { item.source(source.role).options.time = time; });
        return maskOfAllLabels({}, evaluator.over(document, 0, 0).labels(source.role, 0));
    };
    return voxelsIn({}, combined({}, maskAt(0), maskAt(1), kernels::Combination::Intersection)) ==
           0;
}

void checkNamesOneSegment(const Step& step, const Image& image) {
    const auto typed = step.settings.find("label");
    if (typed == step.settings.end() || !image.segmentation) {
        return;
    }
    std::vector<Segment> meant;
    std::ranges::copy_if(
        image.segmentation->segments, std::back_inserter(meant), [&](const Segment& segment) {
            return typed->second == ParamValue(static_cast<double>(segment.label)) ||
                   typed->second == ParamValue(segment.name);
        });
    if (meant.size() > 1) {
        const auto describe = [](const Segment& segment) {
            return fmt::format("\"{}\" (label {} of layer {})", segment.name, segment.label,
                               segment.layer);
        };
        throw Error(fmt::format("The label {} could mean {}. Give --label a name or value that "
                                "only one segment has, or choose the layer with --channel.",
                                formatValue(typed->second), listed(meant, describe)));
    }
}

} // namespace

std::vector<std::string> checkChoices(Evaluator& evaluator, const Call& call) {
    std::vector<std::string> notices;
    const Document& document = evaluator.document();
    for (const Step& step : document.pipeline.steps()) {
        for (const Port& port : step.operation->inputs) {
            const Ref& ref = step.inputs.at(port.key);
            if (!namesSource(ref)) {
                continue;
            }
            const Source& source = document.item().source(ref);
            const Image image = evaluator.image(ref, 0);
            checkNamesOneSegment(step, image);
            if (image.timepoints == 1 || call.flags.contains("--time") ||
                std::ranges::any_of(document.pipeline.steps(), &Step::spansTime)) {
                continue;
            }
            if (port.kind == Kind::Labels && mayHoldClasses(evaluator, source)) {
                throw Error(fmt::format("\"{}\" holds {} masks along its fourth axis, as classes "
                                        "or time points; choose one with --time, from 0.",
                                        source.name(), image.timepoints));
            }
            addNotices(notices, {fmt::format("\"{}\" has {} time points; the first is measured.",
                                             source.name(), image.timepoints)});
        }
    }
    return notices;
}

} // namespace voxcaliper::cli
