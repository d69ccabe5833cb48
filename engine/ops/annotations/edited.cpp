#include "engine/ops/annotations/segment_tools.h"
#include "engine/segments/corrections.h"

namespace voxcaliper {

namespace edited {
namespace {

Values run(const Port& port, Context& context) {
    const Image& input = context.image(port.key);
    const Value held = context
                           .remember("found",
                                     [&] {
                                         Found found = foundIn(input, port.kind == Kind::Mask,
                                                               context.device.share(0, 0.5));
                                         const Index bytes = bytesOf(found);
                                         return Values{Handle::of(std::move(found), bytes)};
                                     })
                           .front();
    const HandWork& work = context.handWork("edits");
    const Found& found = *heldIn<Found>(held);
    const Segments segments = corrected(found, work);
    const auto count = static_cast<double>(segments.labelling.objects.size());
    const Numbers numbers =
        found.isMask ? Numbers() : Numbers{{"count", "Count", count, "", NamedNumber::Answer}};
    if (work.edits.empty()) {
        return {input, held, numbers};
    }
    Image image = imageOf(found, segments, context.device.share(0.5, 1));
    image.emphasis = input.emphasis;
    image.isRough = input.isRough;
    return {image, held, numbers};
}

Operation editing(const Port& input, const std::string& help) {
    std::vector<ToolSpec> tools = segmentTools("edits");
    std::erase_if(tools, [](const ToolSpec& tool) { return tool.id == "superpixels"; });
    return {.id = "edit" + input.key,
            .label = "Edit " + input.key,
            .help = help,
            .inputs = {input},
            .attached = {{"edits", "Edits", Kind::HandWork}},
            .outputs = {{input.key, "Edited " + input.key, input.kind},
                        {.key = "found",
                         .label = "Before the edits",
                         .kind = Kind::Handle,
                         .type = "found",
                         .isAside = true},
                        {"numbers", "Numbers", Kind::NumberList}},
            .tools = tools,
            .run = std::bind_front(run, input),
            .isEditor = true};
}

} // namespace
} // namespace edited

Operation editMaskOperation() {
    return edited::editing(
        {"mask", "Mask", Kind::Mask},
        "Lets you paint, erase and cut a mask by hand. Later steps use the result.");
}

Operation editLabelsOperation() {
    return edited::editing(
        {"labels", "Labels", Kind::Labels},
        "Lets you paint, erase and cut objects by hand. Later steps use the result.");
}

} // namespace voxcaliper
