#include "engine/data/grids.h"
#include "engine/graph/prompt.h"
#include "engine/masks/level.h"
#include "engine/ops/objects/object_steps.h"
#include "kernels/labels/moments.h"

namespace voxcaliper {

namespace colocalise {
namespace {

const std::array<Port, 2> channels{
    {{.key = "image", .label = "First", .kind = Kind::Channels, .firstChannel = "0"},
     {.key = "other", .label = "Second", .kind = Kind::Channels, .firstChannel = "1"}}};

const Image& channelIn(const Context& context, int side) {
    const Image& image = context.image(channels.at(side).key);
    if (image.channels.size() > 1) {
        throw Prompt(
            "Choose one channel for First, and another for Second (--channel, --other-channel).");
    }
    return image;
}

Param levelParam(const char* key, const char* label, int side) {
    const auto suggest = [key, side](const Context& context) {
        const Image& image = channelIn(context, side);
        const kernels::Statistics values = image.channels.front()->statistics(context.device);
        if (values.count == 0 || values.maximum <= values.minimum) {
            return Suggestion{values.count > 0 ? values.maximum : 0};
        }
        const double step = roundStepBelow((values.maximum - values.minimum) / 1000);
        return Suggestion{
            context.rememberOne(key, [&] { return otsuLevelOf(context.device, image).value; }),
            {values.minimum, values.maximum},
            isInteger(image.type()) ? 1 : step};
    };
    return {.key = key,
            .label = label,
            .help = "Above this, the channel counts as present for Manders' coefficients. It "
                    "starts at Otsu's level.",
            .suggest = suggest};
}

const std::array levels{levelParam("level", "First's level", 0),
                        levelParam("other-level", "Second's level", 1)};

std::vector<kernels::Colocalisation> measure(const Context& context, const Image& labels,
                                             kernels::Label count) {
    const Device& device = context.device;
    const Geometry& grid = labels.geometry;
    if (channelIn(context, 0).channels == channelIn(context, 1).channels) {
        throw Prompt(
            "First and Second are the same channel. Choose another for Second (--other-channel).");
    }
    const std::array images{valuesOnGrid(device.share(0, 0), channelIn(context, 0), grid),
                            valuesOnGrid(device.share(0, 0), channelIn(context, 1), grid)};
    return kernels::colocalisationsOf(device, {labels.pixels(device), grid.size, count},
                                      {images[0].pixels(device), images[1].pixels(device)},
                                      {context.number(levels[0]), context.number(levels[1])});
}

Values ofImage(Context& context) {
    const Device device = context.device.share(0, 0);
    const Image& first = channelIn(context, 0);
    const Image room = context.isFed("mask") ? onGrid(device, context.image("mask"), first.geometry)
                                             : maskWithin(device, first, {-infinity, infinity});
    const auto [pearson, shares] = measure(context, room, 1).at(1);
    Image both = room;
    for (const int side : {0, 1}) {
        const Image above =
            maskWithin(device, channelIn(context, side),
                       {std::nextafter(context.number(levels.at(side)), infinity), infinity});
        both = combined(device, both, onGrid(device, above, first.geometry),
                        kernels::Combination::Intersection);
    }
    return {Numbers{{"pearson", "Pearson's r", pearson, "", NamedNumber::Answer},
                    {"m1", "Manders' M1", shares[0], "", NamedNumber::Answer},
                    {"m2", "Manders' M2", shares[1], "", NamedNumber::Answer},
                    {"level", "First's level", context.number(levels[0]), first.valueUnit,
                     NamedNumber::Detail},
                    {"other_level", "Second's level", context.number(levels[1]),
                     channelIn(context, 1).valueUnit, NamedNumber::Detail}},
            withSegments(both, {{"Above both levels", {1, 1, 0.3}}})};
}

Values ofObjects(Context& context) {
    Shapes objects = *context.shapes("objects");
    const std::vector found =
        measure(context, rowMapOf(context), static_cast<kernels::Label>(objects.size()));
    std::array columns{measuredColumn("pearson", "Pearson's r", "", {}),
                       measuredColumn("m1", "Manders' M1", "", {}),
                       measuredColumn("m2", "Manders' M2", "", {})};
    for (const auto& [pearson, shares] : found | std::views::drop(1)) {
        columns[0].values.push_back(pearson);
        columns[1].values.push_back(shares[0]);
        columns[2].values.push_back(shares[1]);
    }
    for (const Column& column : columns | std::views::reverse) {
        objects.table.add(column);
    }
    return withMap(context, std::move(objects),
                   {meanNumberOf(columns[0], NamedNumber::Answer), meanNumberOf(columns[1]),
                    meanNumberOf(columns[2])});
}

} // namespace
} // namespace colocalise

std::vector<Operation> colocalisingOperations() {
    using namespace colocalise;
    Port named = channels[1];
    named.isNamed = true;
    return {
        {.id = "colocalise",
         .label = "Colocalisation",
         .help = "Measures how far two channels lie in the same places, by Pearson's and Manders' "
                 "coefficients.",
         .inputs = {channels[0],
                    named,
                    {.key = "mask",
                     .label = "Within",
                     .kind = Kind::Mask,
                     .isOptional = true,
                     .isNamed = true}},
         .outputs =
             {{"numbers", "Numbers", Kind::NumberList},
              {.key = "both", .label = "Above both levels", .kind = Kind::Labels, .isAside = true}},
         .params = {levels[0], levels[1]},
         .run = ofImage},
        {.id = "correlate",
         .label = "Colocalisation in each object",
         .help = "Adds Pearson's and Manders' coefficients of two channels to each object's row.",
         .inputs = {objectsPort(), channels[0], named},
         .outputs = objectOutputs("With colocalisation"),
         .params = {levels[0], levels[1], colourParam()},
         .run = ofObjects}};
}

} // namespace voxcaliper
