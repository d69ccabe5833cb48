#include "engine/annotations/label_images.h"
#include "engine/operation.h"

namespace voxcaliper {

namespace painting {
namespace {

const Param layers{.key = "layers",
                   .label = "Whole objects",
                   .kind = ParamKind::Flag,
                   .help =
                       "Also gives them in layers, so that later steps get overlapping ones whole.",
                   .isAdvanced = true};

Values run(Context& context) {
    const Labelling& labelling = context.labelling;
    const Geometry& grid = context.mainGrid;
    Image flat =
        flatLabels(context.device, labelling, context.classes, grid, Stacking::SmallerOnTop);
    if (context.flag(layers)) {
        flat.emphasis = Emphasis::Outline; // What is measured of them should show.
    }
    return {flat,
            context.flag(layers)
                ? layeredLabels(context.device.share(1, 1), labelling, context.classes, grid)
                : Value(),
            Numbers{{"objects", "Objects", static_cast<double>(labelling.objects.size()), ""}}};
}

} // namespace
} // namespace painting

Operation paintedOperation() {
    return {.id = "painted",
            .label = "Painted objects",
            .help = "The objects that you label by hand or import, with the smaller ones on top.",
            .inputs = {{"image", "On", Kind::Channels}},
            .outputs = {{"labels", "Painted objects", Kind::Labels},
                        {"layers", "Whole objects", Kind::Labels},
                        {"numbers", "Numbers", Kind::NumberList}},
            .params = {painting::layers},
            .run = painting::run,
            .takes = Takes::Annotations};
}

} // namespace voxcaliper
