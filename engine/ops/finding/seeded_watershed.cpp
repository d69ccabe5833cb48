#include "engine/data/grids.h"
#include "engine/data/text.h"
#include "engine/ops/image_operations.h"
#include "engine/ops/labels/label_draft.h"
#include "engine/ops/labels/pieces.h"
#include "kernels/watershed/flood.h"
#include <numeric>

namespace voxcaliper {

namespace seeded {
namespace {

using kernels::Label;

const Param invert{.key = "invert",
                   .label = "Flood from the brightest",
                   .kind = ParamKind::Flag,
                   .help =
                       "Tick this if the cells are bright, with darker gaps between them. Clear "
                       "it if their membranes are bright."};

enum Stage { Labels, Names };

/// The seeds from 1 on, and what each was called. The pieces of a mask are a seed each.
std::vector<Label> numberSeeds(const Device& cpu, const Image& seeds, Label* labels) {
    const Size3& size = seeds.geometry.size;
    std::vector<Label> numbers = kernels::compactLabels(cpu, seeds.pixels(cpu), size, labels);
    if (numbers.size() == 2) {
        const Image mask = maskWithin(cpu, seeds, {0.5, infinity});
        numbers.resize(1 + kernels::labelComponents(cpu, maskData(cpu, mask), size,
                                                    kernels::Connectivity::Full, false, labels));
        std::iota(numbers.begin(), numbers.end(), numbers.size() == 2 ? numbers[1] - 1 : 0);
        numbers[0] = 0;
    }
    return numbers;
}

Values flooded(const Context& context) {
    const Device cpu = context.device.cpu().share(0, 0);
    const Image heights = asFloat(cpu, context.image("image"));
    const Geometry& grid = heights.geometry;
    kernels::checkCanLabel(grid.size);
    ImageDraft<Label> labels(cpu, grid);
    const auto numbers = numberSeeds(cpu, onGrid(cpu, context.image("seeds"), grid), labels.data());
    const Image mask = context.isFed("mask") ? onGrid(cpu, context.image("mask"), grid) : Image();
    kernels::floodFromSeeds(context.device.cpu(), floatData(cpu, heights),
                            context.isFed("mask") ? maskData(cpu, mask) : nullptr, grid.size,
                            context.flag(invert), labels.data());
    return {std::move(labels).finish(Content::Labels), listAsImage<Label>(numbers)};
}

Values run(Context& context) {
    const Values found =
        context.remember(context.flag(invert) ? "down" : "up", [&] { return flooded(context); });
    const Geometry& grid = context.image("image").geometry;
    const std::span numbers = listIn<Label>(found[Names]);
    LabelDraft draft(context.device.share(1, 1), std::get<Image>(found[Labels]),
                     static_cast<Label>(numbers.size() - 1));
    draft.callThem({numbers.begin(), numbers.end()});
    draft.keepIf([&](const kernels::Extent& extent) { return passesSieve(context, extent, grid); });
    draft.applyEdits(context);
    addNotices(context.notices, noticesOfLiningUp(grid, context.image("seeds").geometry));
    if (numbers.size() == 1) {
        context.notices.emplace_back("There are no seeds, so there are no objects.");
    }
    return draft.finish();
}

} // namespace
} // namespace seeded

Operation watershedOperation() {
    using namespace seeded;
    return {
        .id = "watershed",
        .label = "Seeded watershed",
        .help = "Grows an object from each seed over an image, such as cells from their nuclei.",
        .inputs = {{"image", "Image", Kind::Scalar},
                   {.key = "seeds",
                    .label = "Seeds",
                    .kind = Kind::Labels,
                    .request = "Seeded watershed needs seeds. Add a step that finds nuclei.",
                    .isNamed = true},
                   {.key = "mask",
                    .label = "Within",
                    .kind = Kind::Mask,
                    .isOptional = true,
                    .isNamed = true}},
        .attached = {labelEditsPort()},
        .outputs = {{"labels", "Cells", Kind::Labels}, {"numbers", "Numbers", Kind::NumberList}},
        .params = {invert, minSizeParam(), excludeBorderParam()},
        .tools = labelTools(),
        .run = run};
}

} // namespace voxcaliper
