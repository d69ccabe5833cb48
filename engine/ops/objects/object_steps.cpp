#include "engine/ops/objects/object_steps.h"

#include "engine/data/text.h"
#include "engine/ops/labels/label_maps.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

using kernels::Label;

namespace object_steps {
namespace {

bool liesInFirstLayer(const Shapes& objects, std::size_t row) {
    const Column* layer = objects.table.find("layer");
    return layer == nullptr || layer->numberAt(row) == 0;
}

/// Of the first layer.
Image rowsIn(const Context& context, const std::string& port) {
    return std::get<Image>(
        context
            .remember("rows of " + port,
                      [&]() -> Values {
                          const Device device = context.device.share(0, 0);
                          const Shapes& objects = *context.shapes(port);
                          ImageDraft<Label> map(device, objects.grid);
                          const std::vector<Label> present =
                              kernels::compactLabels(device, objects.labels->pixels(device),
                                                     objects.grid.size, map.data());
                          std::vector<Label> rows(present.size());
                          for (Label row = 0; row < objects.size(); ++row) {
                              const auto found =
                                  std::ranges::lower_bound(present, objects.labelOf(row));
                              if (found != present.end() && *found == objects.labelOf(row) &&
                                  liesInFirstLayer(objects, row)) {
                                  rows[found - present.begin()] = row + 1;
                              }
                          }
                          kernels::lookUp(device, map.data(), voxelCount(objects.grid.size), rows,
                                          map.data());
                          return {std::move(map).finish(Content::Labels)};
                      })
            .front());
}

Image painted(const Device& device, const Image& rowMap, const Column& column, std::size_t rows) {
    std::vector<float> table{0};
    for (std::size_t row = 0; row < rows; ++row) {
        // 0 would be background.
        const double value = column.numberAt(row);
        table.push_back(value == 0 ? std::numeric_limits<float>::min() : static_cast<float>(value));
    }
    Image map = lookedUp(device, rowMap, table, Content::Measure, column.unit);
    map.channelNames = {column.label};
    if (const ValueRange range = rangeOf(column.values); range.high > range.low) {
        map.window = range;
    }
    return map;
}

} // namespace
} // namespace object_steps

Port objectsPort(std::string key, std::string label) {
    return {.key = std::move(key),
            .label = std::move(label),
            .kind = Kind::Shapes,
            .request = "This step needs a table of objects. Add Measure labels, or a step that "
                       "finds objects."};
}

std::vector<Port> objectOutputs(const std::string& label) {
    return {{"objects", label, Kind::Shapes},
            {.key = "map", .label = label + ", coloured", .isAside = true},
            {"numbers", "Numbers", Kind::NumberList}};
}

Param columnParam(std::string key, std::string label, std::string help) {
    return {.key = std::move(key),
            .label = std::move(label),
            .kind = ParamKind::Segment,
            .help = std::move(help),
            .suggest = [](const Context&) { return Suggestion(); },
            .limits = {0, 0}};
}

const Column& chosenColumn(const Context& context, const Param& param, const Table& table,
                           std::initializer_list<std::string_view> usual) {
    const auto* key = std::get_if<std::string>(&context.valueOf(param));
    const auto* known = std::ranges::find_if(
        usual, [&](std::string_view own) { return table.find(own) != nullptr; });
    if (table.columns().empty()) {
        throw Error("The objects have no columns.");
    }
    const Column* column = key != nullptr         ? table.find(*key)
                           : known != usual.end() ? table.find(*known)
                                                  : &table.columns().front();
    if (column == nullptr || !column->texts.empty()) {
        throw Error(fmt::format("There is no column of numbers \"{}\"; the columns are: {}.",
                                formatValue(context.valueOf(param)),
                                listed(table.columns(), &Column::key)));
    }
    return *column;
}

const Column& offerColumns(Context& context, const Param& param, const Table& table,
                           std::initializer_list<std::string_view> usual) {
    const Column& chosen = chosenColumn(context, param, table, usual);
    UsedParam& used = context.params.at(param.key);
    std::vector<const Column*> columns = table.shown();
    if (std::ranges::count(columns, &chosen) == 0) {
        columns.push_back(&chosen);
    }
    used.suggestion.segments.clear();
    for (const Column* column : columns) {
        if (column->texts.empty()) {
            used.suggestion.segments.emplace_back(column->label.empty() ? column->key
                                                                        : column->label,
                                                  column == &chosen ? used.value : column->key);
        }
    }
    return chosen;
}

Image rowMapOf(const Context& context, const std::string& port) {
    const Shapes& objects = *context.shapes(port);
    if (!objects.labels) {
        throw Error("This step needs objects that have voxels, from Measure labels. Points, "
                    "circles and boxes have none.");
    }
    if (objects.size() > 0 && !object_steps::liesInFirstLayer(objects, objects.size() - 1)) {
        throw Error("The objects overlap in several layers. Choose one layer under Channel in "
                    "Measure labels.");
    }
    return object_steps::rowsIn(context, port);
}

kernels::LabelMap labelMapOf(const Device& device, const Image& rowMap, const Shapes& objects) {
    return {rowMap.pixels(device), rowMap.geometry.size, static_cast<Label>(objects.size())};
}

Image relabelled(const Context& context, const std::vector<Label>& values) {
    const Device device = context.device.share(1, 1);
    const Image rows = object_steps::rowsIn(context, "objects");
    std::vector<Label> table{0};
    table.insert(table.end(), values.begin(), values.end());
    ImageDraft<Label> draft(device, rows.geometry);
    kernels::lookUp(device, static_cast<const Label*>(rows.pixels(device).data),
                    voxelCount(rows.geometry.size), table, draft.data());
    Image map = std::move(draft).finish(Content::Labels);
    map.emphasis = Emphasis::Bordered;
    return map;
}

Param colourParam() {
    return columnParam("colour", "Colour by",
                       "Choose a measurement to colour the objects by its value.");
}

Value colouredMap(Context& context, const Shapes& objects, const std::function<Image()>& rowMap) {
    static const Param colour = colourParam();
    const Column& column = offerColumns(context, colour, objects.table, {});
    if (!objects.labels) {
        return {};
    }
    Image map =
        &column == objects.table.columns().data()
            ? Image{.geometry = objects.grid,
                    .channels = {objects.labels},
                    .content = Content::Labels,
                    .segmentation = objects.segmentation}
            : object_steps::painted(context.device.share(1, 1), rowMap(), column, objects.size());
    map.emphasis = Emphasis::Bordered;
    return map;
}

Values withMap(Context& context, Shapes objects, Numbers numbers) {
    Value map =
        colouredMap(context, objects, [&] { return object_steps::rowsIn(context, "objects"); });
    return {std::make_shared<const Shapes>(std::move(objects)), std::move(map), std::move(numbers)};
}

NamedNumber meanNumberOf(const Column& column, NamedNumber::Rank rank) {
    return {"mean_" + column.key, column.label + ", mean", meanOf(column.values), column.unit,
            rank};
}

} // namespace voxcaliper
