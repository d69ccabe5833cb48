#include "engine/grids.h"
#include "engine/ops/common.h"
#include "engine/text.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <numbers>
#include <numeric>
#include <ranges>

namespace voxcaliper {

namespace measure {
namespace {

using kernels::Label;

const Param colour{.key = "colour",
                   .label = "Colour by",
                   .kind = ParamKind::Segment,
                   .help = "Each object's own colour, or its value in a column of the table.",
                   .suggest = [](const Context&) { return Suggestion(); },
                   .limits = {0, 0}};

/// One object.
struct Row {
    Label label;
    int layer;
    kernels::Extent extent;
    double surface;
    /// By channel.
    std::vector<kernels::Spread> spreads;
};

/// Returns the layer's labels as numbered from 1.
Image addRows(const Device& device, const Image& labels, int layer,
              const std::vector<ChannelPtr>& channels, std::vector<Row>& rows) {
    const Geometry& grid = labels.geometry;
    ImageDraft<Label> draft(device, grid);
    const std::vector<Label> values = kernels::compactLabels(
        device.share(0, 0.2), labels.channels[layer]->pixels(device), grid.size, draft.data());
    Image compact = std::move(draft).finish(Content::Labels);
    const kernels::LabelMap map{compact.pixels(device), grid.size,
                                static_cast<Label>(values.size() - 1)};
    const auto extents = kernels::extentsOf(device.share(0.2, 0.35), map);
    const auto surfaces = kernels::surfacesOf(device.share(0.35, 0.7), map, grid.spacing);
    const std::size_t first = rows.size();
    for (Label i = 1; i <= map.count; ++i) {
        rows.push_back({values[i], layer, extents[i], surfaces[i]});
    }
    for (const ChannelPtr& channel : channels) {
        const auto spreads = kernels::spreadsOf(device.share(0.7, 1), map, channel->pixels(device));
        for (Label i = 1; i <= map.count; ++i) {
            rows[first + i - 1].spreads.push_back(spreads[i]);
        }
    }
    return compact;
}

double diameterOf(const Row& row, const Geometry& grid) {
    return grid.equivalentDiameter(static_cast<double>(row.extent.voxels));
}

struct TableMaker {
    const std::vector<Row>& rows;
    const Geometry& grid;
    std::vector<Column>& columns;

    void add(Column column, const std::function<double(const Row&)>& valueOf) const {
        std::ranges::transform(rows, std::back_inserter(column.values), valueOf);
        columns.push_back(std::move(column));
    }

    void addShapes() const {
        const bool isVolume = grid.isVolume();
        add({"voxels", isVolume ? "Voxels" : "Pixels"},
            [](const Row& row) { return static_cast<double>(row.extent.voxels); });
        add({"volume", isVolume ? "Volume" : "Area", grid.volumeUnit()}, [&](const Row& row) {
            return static_cast<double>(row.extent.voxels) * grid.voxelVolume();
        });
        add({"diameter", "Diameter", grid.unit},
            [&](const Row& row) { return diameterOf(row, grid); });
        add({"surface", isVolume ? "Surface" : "Perimeter", grid.unit + (isVolume ? "\u00b2" : "")},
            [](const Row& row) { return row.surface; });
        add({"sphericity", isVolume ? "Sphericity" : "Circularity"}, [&](const Row& row) {
            const double diameter = diameterOf(row, grid);
            const double ratio =
                std::numbers::pi * diameter * (isVolume ? diameter : 1) / row.surface;
            return isVolume ? ratio : ratio * ratio;
        });
        std::vector<Vec3> centres;
        std::ranges::transform(rows, std::back_inserter(centres),
                               [&](const Row& row) { return grid.positionOf(row.extent.centre); });
        columns.push_back({"nearest", "Nearest", grid.unit, nearestDistances(centres)});
    }

    /// With no channels the columns are there, and empty.
    void addValues(const Image& image, int channels) const {
        using kernels::Spread;
        for (int channel = 0; channel < std::max(channels, 1); ++channel) {
            for (const auto& [key, label, member] : {std::tuple{"mean", "Mean", &Spread::mean},
                                                     {"sd", "SD", &Spread::deviation},
                                                     {"min", "Min", &Spread::minimum},
                                                     {"max", "Max", &Spread::maximum}}) {
                add({key + (channel > 0 ? fmt::format("_{}", channel) : ""),
                     label + (channels > 1 ? fmt::format(" {}", channel) : ""),
                     image.valueUnit,
                     {},
                     channels > 0},
                    [&, part = member](const Row& row) {
                        return channels > 0 ? row.spreads[channel].*part : NAN;
                    });
            }
        }
    }

    void addPlaces() const {
        const auto addAxes = [&](const char* key, const std::string& unit, bool isShown,
                                 const std::function<Vec3(const kernels::Extent&)>& pointOf) {
            for (int axis = 0; axis < 3; ++axis) {
                const std::string name = key + std::string(1, "xyz"[axis]);
                add({name, name, unit, {}, isShown && (axis < 2 || grid.isVolume())},
                    [&](const Row& row) { return pointOf(row.extent)[axis] + 0.0; });
            }
        };
        addAxes("", "", true, &kernels::Extent::centre);
        addAxes("physical_", grid.unit, false,
                [&](const kernels::Extent& extent) { return grid.positionOf(extent.centre); });
        addAxes("first_", "", false, [](const kernels::Extent& box) { return asPoint(box.low); });
        addAxes("last_", "", false, [](const kernels::Extent& box) { return asPoint(box.high); });
        add({"on_border", "On border", "", {}, false},
            [&](const Row& row) { return row.extent.touchesBorder(grid.size) ? 1 : 0; });
    }
};

/// The objects, the first layer's labels as numbered from 1, and how many objects have values in no
/// voxel and only in some.
Values tabulate(const Context& context) {
    const Image& labels = context.image("labels");
    const Geometry& grid = labels.geometry;
    Image image = context.image("image");
    const bool isItself = context.origins.at("image") == context.origins.at("labels");
    image.channels.resize(isItself ? 0 : image.channels.size() - (image.hasAlpha ? 1 : 0));
    const std::vector<ChannelPtr> channels =
        isItself ? image.channels : valuesOnGrid(context.device.share(0, 0), image, grid).channels;

    std::vector<Row> rows;
    const Image compact = addRows(context.device, labels, 0, channels, rows);
    for (int layer = 1; layer < std::ssize(labels.channels); ++layer) {
        addRows(context.device.share(1, 1), labels, layer, channels, rows);
    }
    Measurements table{.labels = labels.channels.front()};
    const TableMaker maker{rows, grid, table.columns};
    maker.add({"label", "Label"}, &Row::label);
    if (labels.channels.size() > 1) {
        maker.add({"layer", "Layer"}, &Row::layer);
    }
    maker.addShapes();
    maker.addValues(image, static_cast<int>(channels.size()));
    maker.addPlaces();

    Objects objects{grid};
    std::vector<Index> lacking(2);
    for (const Row& row : rows) {
        if (!row.spreads.empty() && row.spreads[0].count < row.extent.voxels) {
            ++lacking[row.spreads[0].count > 0 ? 1 : 0];
        }
        const Segment* segment =
            labels.segmentation ? labels.segmentation->find(row.layer, row.label) : nullptr;
        if (segment != nullptr && !segment->name.empty()) {
            table.names.resize(rows.size());
            table.names[objects.balls.size()] = segment->name;
        }
        table.extents.push_back(row.extent);
        objects.balls.push_back({.centre = row.extent.centre,
                                 .radius = diameterOf(row, grid) / 2,
                                 .score = 1,
                                 .detection = static_cast<int>(objects.balls.size())});
    }
    objects.measured = std::make_shared<const Measurements>(std::move(table));
    return {std::make_shared<const Objects>(std::move(objects)), compact,
            listAsImage<double>(lacking)};
}

Image painted(const Device& device, const Image& compact, const Column& column) {
    std::vector<float> table{0};
    ValueRange range{infinity, -infinity};
    for (const double value : column.values) {
        // 0 would be background.
        table.push_back(value == 0 ? std::numeric_limits<float>::min() : static_cast<float>(value));
        range = {std::min(range.low, value), std::max(range.high, value)};
    }
    ImageDraft<float> draft(device, compact.geometry);
    const Pixels labels = compact.pixels(device);
    kernels::lookUp(device, static_cast<const Label*>(labels.data), labels.count, table,
                    draft.data());
    Image map = std::move(draft).finish(Content::Measure, column.unit);
    map.channelNames = {column.label};
    if (range.high > range.low) {
        map.window = range;
    }
    return map;
}

Image mapOf(Context& context, const Measurements& table, const Image& compact) {
    auto& choices = context.params.at(colour.key).suggestion.segments = {{"Label", 0.0}};
    for (const Column& column : table.columns | std::views::drop(1)) {
        if (column.isShown) {
            choices.emplace_back(column.label, column.key);
        }
    }
    const auto* key = std::get_if<std::string>(&context.valueOf(colour));
    if (key == nullptr || *key == "label") {
        Image labels = channelOf(context.image("labels"), 0);
        labels.content = Content::Labels;
        return labels;
    }
    if (table.find(*key) == nullptr) {
        throw Error(fmt::format("There is no column \"{}\"; the columns are: {}.", *key,
                                listed(table.columns, &Column::key)));
    }
    return painted(context.device.share(1, 1), compact, *table.find(*key));
}

Values run(Context& context) {
    const Values stage = context.remember("table", [&] { return tabulate(context); });
    const Objects& objects = *std::get<ObjectsPtr>(stage[0]);
    const Measurements& table = *objects.measured;
    addNotices(context.notices, noticesOfLiningUp(objects.grid, context.image("image").geometry));
    const std::span lacking = listIn<Index>(stage[2]);
    if (lacking[0] > 0) {
        context.notices.push_back(
            fmt::format("Objects that lie outside the image, or hold only NaN, have no values: {}.",
                        lacking[0]));
    }
    if (lacking[1] > 0) {
        context.notices.push_back(fmt::format("Objects that lie partly outside the image, or hold "
                                              "NaN, are measured where they have values: {}.",
                                              lacking[1]));
    }
    const auto count = static_cast<double>(objects.balls.size());
    Numbers numbers{{"count", "Count", count, ""}};
    for (const auto& [key, label] :
         {std::pair{"volume", objects.grid.isVolume() ? "Mean volume" : "Mean area"},
          {"diameter", "Mean diam."},
          {"nearest", "Mean nearest"}}) {
        const Column& column = *table.find(key);
        numbers.push_back({"mean_" + column.key, label,
                           std::accumulate(column.values.begin(), column.values.end(), 0.0) / count,
                           column.unit});
    }
    if (count == 0) {
        context.notices.emplace_back("There are no labels to measure.");
    }
    Image map = mapOf(context, table, std::get<Image>(stage[1]));
    map.emphasis = Emphasis::Bordered;
    return {stage[0], map, numbers};
}

} // namespace
} // namespace measure

Operation measureOperation() {
    return {
        .id = "measure",
        .label = "Measure labels",
        .help = "A row for each label: its size, shape and place, and the image's values in it.",
        .inputs = {{"labels", "Labels", Kind::Labels}, {"image", "Values from", Kind::Channels}},
        .outputs = {{"objects", "Measured objects", Kind::Objects},
                    {"map", "Coloured objects", Kind::Scalar},
                    {"numbers", "Numbers", Kind::NumberList}},
        .params = {measure::colour},
        .run = measure::run};
}

} // namespace voxcaliper
