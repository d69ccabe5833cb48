#include "engine/data/grids.h"
#include "engine/data/text.h"
#include "engine/masks/level.h"
#include "engine/masks/level_methods.h"
#include "engine/ops/image_operations.h"
#include "engine/ops/labels/label_draft.h"
#include "engine/ops/labels/pieces.h"
#include "engine/ops/maps.h"
#include "kernels/watershed/flood.h"
#include <fmt/format.h>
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

const Param stop{.key = "stop",
                 .label = "Stop at",
                 .kind = ParamKind::Choice,
                 .help = "Choose the background, unless the cells fill the whole image.",
                 .initial = "neighbours",
                 .choices = {"neighbours", "background"},
                 .choiceLabels = {"other cells", "background"}};

const Param sigma{.key = "sigma",
                  .label = "Smoothing",
                  .dimension = Dimension::Length,
                  .help = "Raise it if noise makes the outlines ragged.",
                  .suggest =
                      [](const Context& context) {
                          return lengthInVoxels(context.image("image").geometry,
                                                context.choice(stop) == "background" ? 1.5 : 0, 10);
                      },
                  .limits = {0, kernels::finiteValues.high}};

Image heightsIn(const Context& context) {
    const double width = context.number(sigma);
    return std::get<Image>(context
                               .remember(fmt::format("heights {}", width),
                                         [&]() -> Values {
                                             const Device device = context.device.share(0, 0);
                                             const Image& image = context.image("image");
                                             return {width > 0 ? smoothed(device, image, width)
                                                               : asFloat(device, image)};
                                         })
                               .front());
}

/// Cytoplasm fades towards a cell's edge, so Otsu's level would cut it off.
Suggestion justAboveBackground(const Context& context) {
    if (context.choice(stop) != "background") {
        return {};
    }
    const Image heights = heightsIn(context);
    const kernels::Statistics values = heights.channels.front()->statistics(context.device);
    if (values.maximum - values.minimum <= 1e-6 * std::abs(values.maximum)) {
        return {values.count > 0 ? values.maximum : 0};
    }
    const auto [otsu, range, histogram] =
        context.rememberOne(fmt::format("level {}", context.number(sigma)),
                            [&] { return trimmedLevelOf(context.device, heights); });
    const double step = roundStepBelow((range.high - range.low) / 1000);
    const double level = (std::min(triangleLevel(histogram), otsu) + liLevel(histogram)) / 2;
    return {withDigits(std::round(level / step) * step, 10), range, step};
}

const Param level{
    .key = "level",
    .label = "Level",
    .dimension = Dimension::Intensity,
    .help =
        "Lower it if the cells come out too small, and raise it if they spill into the background.",
    .suggest = justAboveBackground,
    .onlyWith = {"stop", {"background"}}};

/// Nothing for everywhere. A seed stays whole, however dark the image is there.
std::optional<Image> roomIn(const Context& context, const Device& cpu, const Image& seeds) {
    const Geometry& grid = seeds.geometry;
    std::optional<Image> room;
    if (context.choice(stop) == "background") {
        const ValueRange above{std::nextafter(context.number(level), infinity), infinity};
        room = combined(cpu, maskWithin(cpu, heightsIn(context), above),
                        maskWithin(cpu, seeds, {0.5, infinity}), kernels::Combination::Union);
    }
    if (context.isFed("mask")) {
        const Image mask = onGrid(cpu, context.image("mask"), grid);
        room = room ? combined(cpu, *room, mask, kernels::Combination::Intersection) : mask;
    }
    return room;
}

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
    const Image heights = heightsIn(context);
    const Geometry& grid = heights.geometry;
    kernels::checkCanLabel(grid.size);
    ImageDraft<Label> labels(cpu, grid);
    const Image seeds = onGrid(cpu, context.image("seeds"), grid);
    const auto numbers = numberSeeds(cpu, seeds, labels.data());
    const std::optional<Image> room = roomIn(context, cpu, seeds);
    kernels::floodFromSeeds(context.device.cpu(), floatData(cpu, heights),
                            room ? maskData(cpu, *room) : nullptr, grid.size, context.flag(invert),
                            labels.data());
    return {std::move(labels).finish(Content::Labels), listAsImage<Label>(numbers)};
}

Values run(Context& context) {
    const std::string stage =
        fmt::format("flood {} {} {} {}", context.flag(invert), context.choice(stop),
                    context.number(sigma), context.number(level));
    const Values found = context.remember(stage, [&] { return flooded(context); });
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
        .inputs = {{"image", "Cells in", Kind::Scalar},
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
        .params = {invert, stop, sigma, level, minSizeParam(), excludeBorderParam()},
        .tools = labelTools(),
        .run = run};
}

} // namespace voxcaliper
