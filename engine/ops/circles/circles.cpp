#include "engine/graph/cropping.h"
#include "engine/objects/round_objects.h"
#include "engine/ops/circles/in_tiles.h"
#include "kernels/circles/thorough.h"
#include "kernels/convert/convert.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

kernels::CircleImage circleImage(const Context& context, const Device& device) {
    const Image& image = context.image("image");
    kernels::CircleImage input{{}, image.geometry.size, image.geometry.spacing};
    for (int i = 0; i < (image.content == Content::Colour ? 3 : 1); ++i) {
        input.channels.push_back(image.isChunked() ? Pixels{nullptr, image.type(), 0}
                                                   : image.channels[i]->pixels(device));
    }
    // A mask that was saved as an image has nothing else to show for it.
    const auto isNarrow = [&] {
        const kernels::Statistics values =
            image.channels[0]->statistics(context.device.share(0, 0));
        return values.maximum - values.minimum <= 1;
    };
    input.isExact = image.content == Content::Labels || image.content == Content::Mask ||
                    (input.channels.size() == 1 && isNarrow());
    if (image.isChunked()) {
        input.parts = circlePartsOf(image, input);
    }
    return input;
}

const Param effort{.key = "search",
                   .label = "Search",
                   .kind = ParamKind::Choice,
                   .help =
                       "Thorough also looks for crowded objects, touching discs and close rings. "
                       "Quick skips these, and guesses the size range from one group of sizes.",
                   .initial = "thorough",
                   .choices = {"thorough", "quick"},
                   .isAdvanced = true,
                   .formerDefaults = {{2, "quick"}}};

bool isThorough(const Context& context) {
    return context.choice(effort) == "thorough";
}

kernels::CircleScene sceneOf(const Context& context) {
    kernels::CircleScene scene{circleImage(context, context.device)};
    // Without a copy on the host, the search fetches only the parts that it needs.
    const auto isOnHost = [](const ChannelPtr& channel) { return channel->onHost().bytes() > 0; };
    if (!context.device.isCuda() ||
        std::ranges::all_of(context.image("image").channels, isOnHost)) {
        scene.onHost = circleImage(context, context.device.cpu());
    }
    const Values share = context.remember("noise share", [&] {
        return Values{Numbers{{.value = kernels::noiseShareOf(context.device, scene.image)}}};
    });
    scene.noiseShare = static_cast<float>(std::get<Numbers>(share[0])[0].value);
    return scene;
}

enum Guessed { Low, High, OtherCount, OtherLow, OtherHigh };

double guessed(const Context& context, Guessed which) {
    const Values values = context.remember("guess " + context.choice(effort), [&] {
        const auto [range, others] =
            isThorough(context)
                ? kernels::guessEverySize(context.device, sceneOf(context))
                : kernels::guessCircles(context.device, circleImage(context, context.device));
        return Values{Numbers{{.value = range.minRadius},
                              {.value = range.maxRadius},
                              {.value = static_cast<double>(others.size())},
                              {.value = others.empty() ? 0 : others.front()},
                              {.value = others.empty() ? 0 : others.back()}}};
    });
    return std::get<Numbers>(values[0])[which].value;
}

/// An automatic end gives way to a typed one, so that only two typed ends can conflict.
template <bool IsLow>
Suggestion guessRadius(const Context& context) {
    const Geometry& grid = context.image("image").geometry;
    const double smallest = kernels::smallestCircleRadius * grid.finestSpacing();
    const double side = std::max(static_cast<double>(grid.size[0]) * grid.spacing[0],
                                 static_cast<double>(grid.size[1]) * grid.spacing[1]);
    Suggestion suggestion{.range = {IsLow ? kernels::smallestFit * grid.finestSpacing() : smallest,
                                    std::max(side / 2, 4 * smallest)},
                          .isLogarithmic = true};
    const UsedParam& own = context.params.at(IsLow ? "min-radius" : "max-radius");
    const UsedParam& other = context.params.at(IsLow ? "max-radius" : "min-radius");
    if (!own.isAutomatic) {
        suggestion.value = std::get<double>(own.value);
        return suggestion;
    }
    double radius = guessed(context, IsLow ? Low : High);
    if (!other.isAutomatic) {
        const double typed = std::get<double>(other.value);
        radius = IsLow ? std::min(radius, typed / 1.5) : std::max(radius, typed * 1.5);
    }
    suggestion.value = withDigits(radius, 3);
    return suggestion;
}

const Param minRadius{.key = "min-radius",
                      .label = "Minimum radius",
                      .dimension = Dimension::Length,
                      .help = "Lower it if small objects are missed, or raise it if specks are "
                              "counted. It is first guessed from the image.",
                      .suggest = guessRadius<true>,
                      .limits = {0, 1e12}};

const Param maxRadius{
    .key = "max-radius",
    .label = "Maximum radius",
    .dimension = Dimension::Length,
    .help = "Raise it if large objects are missed, or lower it if a dish or a clump is counted.",
    .suggest = guessRadius<false>,
    .limits = {0, 1e12}};

const Param sensitivity{
    .key = "sensitivity",
    .label = "Sensitivity",
    .help =
        "Raise it if rough or partly hidden objects are missed. Lower it if false circles appear.",
    .suggest = [](const Context&) { return Suggestion{0.5}; },
    .limits = {0, 1},
    .onlyWith = {"method", {"accurate"}}};

const Param polarity{.key = "polarity",
                     .label = "Polarity",
                     .kind = ParamKind::Choice,
                     .help = "Choose bright or dark to find only objects that are brighter, or "
                             "darker, than their surroundings.",
                     .initial = "either",
                     .choices = {"either", "bright", "dark"},
                     .onlyWith = {"method", {"accurate"}}};

const Param method{.key = "method",
                   .label = "Method",
                   .kind = ParamKind::Choice,
                   .help = "Accurate fits each rim to a fraction of a pixel. Classic is OpenCV's "
                           "gradient Hough transform, which works in 2D and in whole pixels.",
                   .initial = "accurate",
                   .choices = {"accurate", "classic"},
                   .isAdvanced = true};

Param forClassic(Param param) {
    param.isAdvanced = true;
    param.onlyWith = {"method", {"classic"}};
    return param;
}

double pixelOf(const Context& context) {
    return context.image("image").geometry.spacing[0];
}

const Param cellSize =
    forClassic({.key = "cell-size",
                .label = "Cell size",
                .help = "The size of a Hough accumulator cell, in pixels (OpenCV's dp). Raise it "
                        "if imperfect circles are missed.",
                .suggest = [](const Context&) { return Suggestion{1, {0.5, 4}, 0.1}; },
                .limits = {0.1, 100}});

const Param minDistance =
    forClassic({.key = "min-distance",
                .label = "Minimum distance",
                .dimension = Dimension::Length,
                .help = "The minimum distance between two centres (OpenCV's minDist). Raise it if "
                        "one object is found several times.",
                .suggest =
                    [](const Context& context) {
                        return Suggestion{context.number(minRadius),
                                          {0, 3 * context.number(maxRadius)},
                                          roundStepBelow(pixelOf(context))};
                    },
                .limits = {0, 1e12}});

const Param edgeLevel =
    forClassic({.key = "edge-level",
                .label = "Edge threshold",
                .help = "The upper Canny threshold, on 8-bit values (OpenCV's param1). Lower it if "
                        "faint circles are missed.",
                .suggest = [](const Context&) { return Suggestion{100, {1, 500}, 1}; },
                .limits = {1, 1e4}});

const Param minVotes =
    forClassic({.key = "min-votes",
                .label = "Minimum votes",
                .help = "The votes that a centre and a radius need (OpenCV's param2). Lower it if "
                        "circles are missed; raise it if false ones appear.",
                .suggest =
                    [](const Context& context) {
                        const double pixels =
                            std::round(context.number(minRadius) / pixelOf(context));
                        return Suggestion{std::clamp(pixels, 12.0, 30.0), {5, 200}, 1};
                    },
                .limits = {1, 1e9}});

const Param edges{.key = "edges",
                  .label = "Edges",
                  .kind = ParamKind::Flag,
                  .help = "Adds a mask of the edges that the search used.",
                  .isAdvanced = true};

const Param votes{
    .key = "votes",
    .label = "Vote map",
    .kind = ParamKind::Flag,
    .help = "Adds an image of the votes for centres, in which likely centres have high values.",
    .isAdvanced = true};

void checkRange(Context& context) {
    const Geometry& grid = context.image("image").geometry;
    if (context.number(minRadius) > context.number(maxRadius)) {
        throw Error(fmt::format("Minimum radius ({0} {2}) exceeds maximum radius ({1} {2}). Lower "
                                "the minimum or raise the maximum.",
                                context.number(minRadius), context.number(maxRadius), grid.unit));
    }
    const double smallest = kernels::smallestCircleRadius * grid.finestSpacing();
    if (std::min(grid.size[0], grid.size[1]) < 3 || grid.size[2] == 2) {
        throw Error(fmt::format(
            "The image has {} x {} x {} voxels. Circles need 3 along x and y, and spheres along z "
            "too, so use a larger image or crop a thin stack to one slice.",
            grid.size[0], grid.size[1], grid.size[2]));
    }
    if (context.number(maxRadius) < smallest && context.choice(method) == "accurate") {
        throw Error(
            fmt::format("Radii below {:.4g} {} are too small to be found. Raise the maximum "
                        "radius (--max-radius), or check the calibration (--spacing).",
                        smallest, grid.unit));
    }
    if (context.params.at(minRadius.key).isAutomatic &&
        context.params.at(maxRadius.key).isAutomatic && guessed(context, OtherCount) > 1) {
        context.notices.push_back(
            fmt::format("{} {}, with radii from {:.3g} to {:.3g} {}, are left out. To count them, "
                        "set the size range with Minimum radius and Maximum radius.",
                        guessed(context, OtherCount),
                        isThorough(context) ? "specks or spots unlike the other objects"
                                            : "clear round objects of other sizes",
                        guessed(context, OtherLow), guessed(context, OtherHigh), grid.unit));
    }
}

/// Places are kept as float32, which further out is coarser than a hundredth of a voxel.
constexpr Index longestAxis = Index{1} << 17;

void checkTiles(const Context& context) {
    const Image& image = context.image("image");
    if (const Index longest = std::ranges::max(image.geometry.size); longest > longestAxis) {
        throw Error(fmt::format(
            "Find circles takes up to {} voxels along an axis, and the image has {}. {}",
            longestAxis, longest, cropAdvice));
    }
    if (image.isChunked() &&
        (context.choice(method) == "classic" || context.flag(edges) || context.flag(votes))) {
        throw Error(fmt::format(
            "With the classic method, Edges or Vote map, Find circles cannot work in tiles. {}",
            cropAdvice));
    }
}

/// The squares of other slopes do not fit in float32, so nothing would be found.
void checkContrast(const Context& context) {
    const kernels::Statistics values =
        context.image("image").channels[0]->statistics(context.device.share(1, 1));
    if (const double span = values.maximum - values.minimum;
        span > 1e12 || (span > 0 && span < 1e-12)) {
        throw Error(
            fmt::format("The image's values span {:.3g}, and circles need a span from 1e-12 "
                        "to 1e12. Rescale the image.",
                        span));
    }
}

std::vector<kernels::Circle> findClassic(const Context& context, const kernels::CircleMaps& maps) {
    const Device& device = context.device;
    const Image& image = context.image("image");
    const Geometry& grid = image.geometry;
    if (grid.isVolume() || std::abs(grid.spacing[1] / grid.spacing[0] - 1) > 1e-3) {
        throw Error("The classic method needs a 2D image with square pixels. Set Method to "
                    "accurate (--method).");
    }
    const auto inPixels = [&](const Param& param) {
        return std::min(withDigits(context.number(param) / grid.spacing[0], 7),
                        double{maxAxisLength});
    };
    const kernels::ClassicSearch search{
        static_cast<int>(std::max(1.0, std::ceil(inPixels(minRadius)))),
        static_cast<int>(inPixels(maxRadius)),
        static_cast<float>(context.number(cellSize)),
        static_cast<float>(inPixels(minDistance)),
        static_cast<int>(context.number(edgeLevel)),
        static_cast<int>(context.number(minVotes))};
    const Image grey = asScalar(device.share(0, 0), image);
    ValueRange range{0, 255};
    if (image.type() != PixelType::UInt8) {
        const kernels::Statistics values = grey.channels[0]->statistics(device.share(0, 0));
        range = {values.minimum, values.maximum};
    }
    const Buffer bytes = device.allocate<std::uint8_t>(voxelCount(grid.size));
    kernels::toBytes(device.share(0, 0), grey.pixels(device), range, bytes.data<std::uint8_t>());
    auto circles =
        kernels::findClassicCircles(device, bytes.data<std::uint8_t>(), grid.size, search, maps);
    for (kernels::Circle& circle : circles) {
        circle.radius = static_cast<float>(circle.radius * grid.spacing[0]);
    }
    std::ranges::stable_sort(circles, std::greater(), &kernels::Circle::score);
    return circles;
}

/// The step's outputs, from a method that fills the maps and gives circles of any score.
Values findAll(const Context& context, const auto& find) {
    const Geometry& grid = context.image("image").geometry;
    ImageDraft<std::uint8_t> edgeMask(context.device, grid, context.flag(edges) ? 1 : 0);
    ImageDraft<float> voteMap(context.device, grid, context.flag(votes) ? 1 : 0);
    const kernels::CircleMaps maps{context.flag(edges) ? edgeMask.data() : nullptr,
                                   context.flag(votes) ? voteMap.data() : nullptr};
    RoundObjects found{grid};
    for (const kernels::Circle& circle : find(maps)) {
        found.balls.push_back({.centre = {circle.centre[0], circle.centre[1], circle.centre[2]},
                               .radius = circle.radius,
                               .score = circle.score,
                               .sign = circle.sign,
                               .supported = circle.supported,
                               .visible = circle.visible,
                               .detection = static_cast<int>(found.balls.size())});
    }
    return {shapesOf(std::move(found)),
            context.flag(edges) ? Value(std::move(edgeMask).finish(Content::Mask)) : Value(),
            context.flag(votes) ? Value(std::move(voteMap).finish(Content::Heat)) : Value()};
}

kernels::FitStore storeOf(const Context& context) {
    using Fits = std::vector<kernels::Circle>;
    return [&context](double radius, const std::function<Fits()>& search) {
        const Values kept = context.remember(
            fmt::format("fits {} {} {}", context.choice(effort), context.choice(polarity), radius),
            [&] {
                const Fits fits = search();
                return Values{Handle::of(fits, static_cast<Index>(std::span(fits).size_bytes()))};
            });
        return *heldIn<Fits>(kept.front());
    };
}

Values run(Context& context) {
    checkTiles(context);
    checkRange(context);
    const kernels::CircleSearch search{
        context.number(minRadius), context.number(maxRadius),
        static_cast<kernels::Polarity>(
            std::ranges::find(polarity.choices, context.choice(polarity)) -
            polarity.choices.begin())};
    if (context.choice(method) == "classic") {
        return findAll(context, [&](const auto& maps) { return findClassic(context, maps); });
    }
    // Sensitivity, and the range within its octaves, only select among the same fits.
    const kernels::CircleSearch octaves =
        kernels::wholeOctaves(search, context.image("image").geometry.finestSpacing());
    const auto findAccurate = [&](const kernels::CircleMaps& maps) {
        return isThorough(context)
                   ? kernels::findCirclesThoroughly(context.device, sceneOf(context), octaves, maps,
                                                    storeOf(context))
                   : kernels::findCircles(context.device, circleImage(context, context.device),
                                          octaves, maps, storeOf(context));
    };
    Values outputs =
        context.remember(fmt::format("{} {} {} {} {} {}", context.choice(effort), octaves.minRadius,
                                     octaves.maxRadius, context.choice(polarity),
                                     context.flag(edges), context.flag(votes)),
                         [&] { return findAll(context, findAccurate); });
    // From 1 down to the kernel's lowest score.
    const double minScore = std::pow(1 - context.number(sensitivity) / 2, 2);
    const auto all = roundObjectsOf(std::get<ShapesPtr>(outputs[0]));
    if (all->balls.empty()) {
        checkContrast(context);
    }
    RoundObjects selected{all->grid};
    selected.balls.reserve(all->balls.size());
    std::ranges::copy_if(all->balls, std::back_inserter(selected.balls), [&](const Ball& ball) {
        return ball.score >= minScore && search.holds(ball.radius);
    });
    outputs[0] = shapesOf(std::move(selected));
    return outputs;
}

} // namespace

Operation circlesOperation() {
    return {
        .id = "circles",
        .label = "Find circles",
        .help = "Finds circles, or spheres in a volume, to a fraction of a voxel.",
        .inputs = {{"image", "Image", Kind::Picture}},
        .outputs = {{"objects", "Candidates", Kind::Shapes},
                    {"edges", "Edges", Kind::Mask},
                    {"votes", "Vote map", Kind::Scalar}},
        .params = {minRadius, maxRadius, sensitivity, polarity, method, effort, cellSize,
                   minDistance, edgeLevel, minVotes, edges, votes},
        .tools = {{.id = "size",
                   .gesture = "size",
                   .label = "Pick size",
                   .help = "Drag across one typical object to look for objects of about that size.",
                   .shortcut = "4"}},
        .run = run,
        .worksInTiles = true};
}

} // namespace voxcaliper
