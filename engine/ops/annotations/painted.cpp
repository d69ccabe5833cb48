#include "engine/annotations/label_images.h"
#include "engine/graph/operation.h"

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
    const auto tool = [](const char* id, const char* label, const char* help, const char* key) {
        return ToolSpec{id, "paint", label, "objects", help, key};
    };
    return {
        .id = "painted",
        .label = "Painted objects",
        .help = "The objects that you label by hand or import, with the smaller ones on top.",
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
        .tools = {tool("superpixels", "Superpixels",
                       "Click or sweep over regions to add them; with Alt, to remove them.", "3"),
                  tool("brush", "Brush", "Paints; [ and ] change its size.", "4"),
                  tool("eraser", "Eraser",
                       "Erases from the selected object, or without one from all.", "5"),
                  tool("outline", "Polygon",
                       "Click the corners, then press Enter. Drag one to move it.", "6"),
                  tool("box", "Box", "Drag from corner to corner.", "7"),
                  tool("fill", "Fill", "Click an area that objects enclose.", "8")},
        .run = painting::run,
        .isProbe = true};
}

} // namespace voxcaliper
