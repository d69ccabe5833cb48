#include "engine/data/kept_tiles.h"
#include "engine/data/text.h"
#include "engine/ops/classify/classifier.h"
#include "engine/ops/classify/strokes.h"
#include "engine/ops/classify/training.h"
#include "engine/ops/common.h"
#include "engine/ops/image_operations.h"

#include <fmt/ranges.h>

namespace voxcaliper {

namespace classifying {
namespace {

Classifier classifierIn(const Context& context) {
    if (!context.model) {
        throw std::logic_error("A step that learns has no model.");
    }
    return Classifier::of(*context.model);
}

/// It stays the same as more are painted.
Suggestion secondClass(const Context& context) {
    const std::vector<std::string> names = classifierIn(context).names;
    const auto count = static_cast<double>(names.size());
    Suggestion second{2, {1, count}, 1};
    for (double number = 1; const std::string& name : names) {
        second.segments.emplace_back(name, number++);
    }
    return second;
}

const Param chosenClass{
    .key = "class",
    .label = "Mask of",
    .kind = ParamKind::Segment,
    .help =
        "The class that is outlined. To count or measure its objects, change the task to Split.",
    .suggest = secondClass};

const Param probability{
    .key = "probability",
    .label = "Probability",
    .kind = ParamKind::Flag,
    .help = "Adds a map of that class's probability, which later steps can threshold."};

const Param unsure{.key = "unsure",
                   .label = "Show where it is unsure",
                   .kind = ParamKind::Flag,
                   .help = "Adds a map that is bright where two classes are about equally likely. "
                           "Strokes there help most."};

/// From 1.
int numberOfChosen(const Context& context, const std::vector<std::string>& names) {
    const ParamValue& wanted = context.valueOf(chosenClass);
    for (int number = 1; number <= std::ssize(names); ++number) {
        if (wanted == ParamValue(1.0 * number) || wanted == ParamValue(names[number - 1])) {
            return number;
        }
    }
    throw Error(fmt::format("The classifier has no class \"{}\"; its classes are: {}.",
                            formatValue(wanted), listed(names)));
}

void checkSuits(Context& context, const ImageKind& own, const ImageKind& trained) {
    if (!own.suits(trained)) {
        throw Error(fmt::format("The classifier was trained on {}, and this is {}. Train it on "
                                "images of this kind.",
                                trained.inWords(), own.inWords()));
    }
    const auto [finer, coarser] = std::minmax(own.voxelMm, trained.voxelMm);
    if (finer > 0 && coarser > 1.2 * finer) {
        context.notices.push_back(fmt::format(
            "The classifier was trained on voxels of {:.3g} \u00b5m, and these are {:.3g} \u00b5m. "
            "Check the result, or paint some strokes on this image too.",
            1000 * trained.voxelMm, 1000 * own.voxelMm));
    }
}

enum Stage { Classes, Probability, Unsure };

Values mapsIn(const Context& context, const Classifier& classifier, const ImageKind& own,
              int chosen) {
    const Device& device = context.device;
    const Geometry& grid = context.image("image").geometry;
    ImageDraft<std::uint8_t> classes(device, grid);
    ImageDraft<float> shares(device, grid, context.flag(probability) ? 1 : 0);
    ImageDraft<float> doubts(device, grid, context.flag(unsure) ? 1 : 0);
    kernels::SmoothedChannels channels = smoothedChannelsIn(context);
    channels.offsets = own.offsetsFrom(classifier.images);
    kernels::classify(device, classifier.forest, channels,
                      {classes.data(), context.flag(probability) ? shares.data() : nullptr,
                       context.flag(unsure) ? doubts.data() : nullptr, chosen - 1});
    const auto mapOf = [](ImageDraft<float>& draft) -> Value {
        Image map = std::move(draft).finish(Content::Heat);
        map.window = {0, 1};
        map.emphasis = Emphasis::Faint;
        return map.channels.empty() ? Value() : map;
    };
    return {std::move(classes).finish(Content::Labels), mapOf(shares), mapOf(doubts)};
}

Values mapsInTiles(const Context& context, const Classifier& classifier, const ImageKind& own,
                   int chosen) {
    const FeatureTiles tiles(context);
    Values maps;
    const std::vector<Image> made =
        kept_tiles::computed(context.device, tiles.tiling, tiles.images,
                             fmt::format("{} {} {}", context.model ? context.model->checksum() : "",
                                         own.offsetsFrom(classifier.images), chosen),
                             [&](const Device& device, const Tile& tile) {
                                 maps =
                                     mapsIn(tiles.contextOf(device, tile), classifier, own, chosen);
                                 std::vector<Image> images;
                                 for (const Value& map : maps) {
                                     if (const auto* image = std::get_if<Image>(&map)) {
                                         images.push_back(*image);
                                     }
                                 }
                                 return images;
                             });
    for (std::size_t next = 0; Value& map : maps) {
        map = std::holds_alternative<Image>(map) ? made.at(next++) : map;
    }
    return maps;
}

/// With the letters and digits of a name that the user gave, so that a table explains itself.
std::string keyOfClass(int number, const std::string& name) {
    std::string key = fmt::format("class_{}_", number);
    for (const unsigned char letter : name == fmt::format("Class {}", number) ? "" : name + ' ') {
        if (letter >= 0x80 || std::isalnum(letter) != 0) {
            key += static_cast<char>(letter < 0x80 ? std::tolower(letter) : letter);
        } else if (!key.ends_with('_')) {
            key += '_';
        }
    }
    return key;
}

Numbers sharesOf(const Device& device, const Image& classes, const std::vector<std::string>& names,
                 int chosen) {
    const Geometry& grid = classes.geometry;
    const kernels::Histogram counts =
        classes.channels.front()->histogramWithin(device, {1, static_cast<double>(names.size())});
    Numbers numbers;
    for (int i = 0; i < std::ssize(names); ++i) {
        const auto voxels = static_cast<double>(counts.counts.at(i));
        numbers.push_back(fraction(keyOfClass(i + 1, names[i]) + "fraction", names[i],
                                   voxels / static_cast<double>(voxelCount(grid.size))));
        numbers.back().rank = i + 1 == chosen ? NamedNumber::Answer : NamedNumber::Usual;
        numbers.push_back({keyOfClass(i + 1, names[i]) + (grid.isVolume() ? "volume" : "area"),
                           names[i] + (grid.isVolume() ? ": volume" : ": area"),
                           voxels * grid.voxelVolume(), grid.volumeUnit()});
    }
    return numbers;
}

Values run(Context& context) {
    const Classifier classifier = classifierIn(context);
    const ImageKind own = ImageKind::of(context.device.share(0, 0), context.image("image"));
    checkSuits(context, own, classifier.images);
    const int chosen = numberOfChosen(context, classifier.names);
    const Values maps =
        (hasChunks(context) ? mapsInTiles : mapsIn)(context, classifier, own, chosen);
    std::vector<std::pair<std::string, Rgb>> segments;
    segments.reserve(classifier.names.size());
    for (int number = 1; const std::string& name : classifier.names) {
        segments.emplace_back(name, classColour(number++));
    }
    const Device device = context.device.share(1, 1);
    Image classes = withSegments(std::get<Image>(maps[Classes]), segments);
    classes.emphasis = Emphasis::Faint;
    Image mask = maskWithin(device, classes, {1.0 * chosen, 1.0 * chosen});
    mask.emphasis = Emphasis::Outline;
    mask.isRough = true;
    return {classes, mask, maps[Probability], maps[Unsure],
            sharesOf(device, classes, classifier.names, chosen)};
}

} // namespace
} // namespace classifying

Operation classifyOperation() {
    using namespace classifying;
    ToolSpec paint{
        "class-brush",
        "class-strokes",
        "Paint",
        "painted",
        "Choose a class, and drag over a few parts of it. Then paint where the result is wrong.",
        "4"};
    for (int number = 0; number <= kernels::mostClasses; ++number) {
        paint.verbs.push_back(strokeAction(number));
    }
    return {.id = "classify",
            .label = "Classify",
            .help = "Learns classes from the strokes that you paint, with a random forest, and "
                    "gives each voxel one.",
            .inputs = {{"image", "Image", Kind::Channels},
                       {.key = "strokes",
                        .label = "Label image as strokes",
                        .kind = Kind::Labels,
                        .isOptional = true,
                        .isNamed = true}},
            .attached = {{"painted", "Strokes", Kind::HandWork}},
            .outputs = {{"classes", "Classes", Kind::Labels},
                        {"mask", "Class mask", Kind::Mask},
                        {"probability", "Probability", Kind::Scalar},
                        {"unsure", "Unsure", Kind::Scalar},
                        {"numbers", "Numbers", Kind::NumberList}},
            .params = {classNamesParam(), chosenClass, unsure, probability},
            .tools = {paint},
            .run = run,
            .worksInTiles = true,
            .model = classifierTraining()};
}

} // namespace voxcaliper
