#include "engine/annotations/label_images.h"
#include "engine/graph/operation.h"
#include "engine/ops/annotations/segment_tools.h"

namespace voxcaliper {

namespace painting {
namespace {

const Param layers{.key = "layers",
                   .label = "Whole objects",
                   .kind = ParamKind::Flag,
                   .help = "Also outputs the objects in layers, so that later steps measure "
                           "overlapping objects whole.",
                   .isAdvanced = true};

Values run(Context& context) {
    const auto& labelling = context.held<Labelling>("objects");
    const auto& classes = context.held<Classes>("classes");
    const Geometry& grid = context.image("image").geometry;
    Image flat = flatLabels(context.device, labelling, classes, grid, Stacking::SmallerOnTop);
    if (context.flag(layers)) {
        flat.emphasis = Emphasis::Outline; // What is measured of them should show.
    }
    return {flat,
            context.flag(layers)
                ? layeredLabels(context.device.share(1, 1), labelling, classes, grid)
                : Value(),
            Numbers{{"objects", "Objects", static_cast<double>(labelling.objects.size()), ""}}};
}

} // namespace
} // namespace painting

Operation paintedOperation() {
    return {.id = "painted",
            .label = "Painted objects",
            .help =
                "Holds the objects that you paint or import. Where they overlap, the smaller one "
                "is on top.",
            .inputs = {{"image", "On", Kind::Channels}},
            .attached = {{.key = "objects",
                          .label = "Objects",
                          .kind = Kind::Handle,
                          .type = Labelling::attachedAs},
                         {.key = "classes",
                          .label = "Classes",
                          .kind = Kind::Handle,
                          .type = Classes::attachedAs}},
            .outputs = {{"labels", "Painted objects", Kind::Labels},
                        {"layers", "Whole objects", Kind::Labels},
                        {"numbers", "Numbers", Kind::NumberList}},
            .params = {painting::layers},
            .tools = segmentTools("objects"),
            .run = painting::run,
            .isProbe = true};
}

} // namespace voxcaliper
