#include "engine/objects/label_rows.h"

#include <fmt/format.h>

#include "engine/graph/channels.h"
#include "engine/objects/nearest.h"
#include <numbers>

namespace voxcaliper {

namespace {

struct TableMaker {
    const std::vector<LabelRow>& rows;
    const Geometry& grid;
    std::vector<Column>& columns;
    std::vector<std::string>& shown;

    void add(Column column, const std::function<double(const LabelRow&)>& valueOf,
             bool isShown = true) const {
        constexpr int digits = 12;
        column.digits = digits;
        column.values.resize(rows.size());
        std::ranges::transform(rows, column.values.begin(), valueOf);
        if (isShown) {
            shown.push_back(column.key);
        }
        columns.push_back(std::move(column));
    }

    void addShapes() const {
        const bool isVolume = grid.isVolume();
        add(
            {"voxels", isVolume ? "Voxels" : "Pixels"},
            [](const LabelRow& row) { return static_cast<double>(row.extent.voxels); }, false);
        add({"volume", isVolume ? "Volume" : "Area", grid.volumeUnit()}, [&](const LabelRow& row) {
            return static_cast<double>(row.extent.voxels) * grid.voxelVolume();
        });
        add({"diameter", "Equivalent diameter", grid.unit}, [&](const LabelRow& row) {
            return grid.equivalentDiameter(static_cast<double>(row.extent.voxels));
        });
        add({"surface", isVolume ? "Surface" : "Perimeter", grid.unit + (isVolume ? "\u00b2" : "")},
            [](const LabelRow& row) { return row.surface; });
        add({"sphericity", isVolume ? "Sphericity" : "Circularity"}, [&](const LabelRow& row) {
            const double ratio = equalSphereSurface(row.extent, grid) / row.surface;
            return isVolume ? ratio : ratio * ratio;
        });
        std::vector<Vec3> centres;
        std::ranges::transform(rows, std::back_inserter(centres), [&](const LabelRow& row) {
            return grid.positionOf(row.extent.centre);
        });
        const std::vector<double> nearest = nearestDistances(centres);
        add({"nearest", "Nearest centre", grid.unit},
            [&](const LabelRow& row) { return nearest[&row - rows.data()]; });
    }

    void addValues(const Image& image) const {
        using kernels::Spread;
        const auto channels = static_cast<int>(image.channels.size());
        for (int channel = 0; channel < std::max(channels, 1); ++channel) {
            for (const auto& [key, label, member] : {std::tuple{"mean", "Mean", &Spread::mean},
                                                     {"sd", "SD", &Spread::deviation},
                                                     {"min", "Min", &Spread::minimum},
                                                     {"max", "Max", &Spread::maximum}}) {
                add(
                    {key + (channel > 0 ? fmt::format("_{}", channel) : ""),
                     label + (channels > 1 ? " of " + channelName(image, channel) : ""),
                     image.valueUnit},
                    [&, part = member](const LabelRow& row) {
                        return channels > 0 ? row.spreads[channel].*part : NAN;
                    },
                    channels > 0);
            }
        }
    }

    void addPlaces() const {
        const auto addAxes = [&](const char* key, const std::string& unit, bool isShown,
                                 const std::function<Vec3(const kernels::Extent&)>& pointOf) {
            for (int axis = 0; axis < 3; ++axis) {
                const std::string name = key + std::string(1, "xyz"[axis]);
                add(
                    {name, isShown ? "Centre " + name : name, unit},
                    [&](const LabelRow& row) { return pointOf(row.extent)[axis] + 0.0; },
                    isShown && (axis < 2 || grid.isVolume()));
            }
        };
        addAxes("", "", true, &kernels::Extent::centre);
        addAxes("physical_", grid.unit, false,
                [&](const kernels::Extent& extent) { return grid.positionOf(extent.centre); });
        addAxes("first_", "", false, [](const kernels::Extent& box) { return asPoint(box.low); });
        addAxes("last_", "", false, [](const kernels::Extent& box) { return asPoint(box.high); });
        add({"on_border", "On border"},
            [&](const LabelRow& row) { return row.extent.touchesBorder(grid.size) ? 1 : 0; });
    }
};

/// Empty where no row has one.
std::vector<std::string> segmentNamesOf(const std::vector<LabelRow>& rows,
                                        const Segmentation& segmentation) {
    std::map<std::pair<int, Index>, std::string> named;
    for (const Segment& segment : segmentation.segments) {
        named.try_emplace({segment.layer, segment.label}, segment.name);
    }
    std::vector<std::string> names;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto found = named.find({rows[i].layer, rows[i].label});
        if (found != named.end() && !found->second.empty()) {
            names.resize(rows.size());
            names[i] = found->second;
        }
    }
    return names;
}

} // namespace

double equalSphereSurface(const kernels::Extent& extent, const Geometry& grid) {
    const double diameter = grid.equivalentDiameter(static_cast<double>(extent.voxels));
    return std::numbers::pi * diameter * (grid.isVolume() ? diameter : 1);
}

Shapes shapesOf(const std::vector<LabelRow>& rows, const Image& labels, const Image& image) {
    std::vector<Column> columns;
    std::vector<std::string> shown;
    const TableMaker maker{rows, labels.geometry, columns, shown};
    maker.add({"label", "Label"}, &LabelRow::label);
    if (labels.channels.size() > 1) {
        maker.add({"layer", "Layer"}, &LabelRow::layer);
    }
    maker.addShapes();
    maker.addValues(image);
    maker.addPlaces();
    columns.push_back(constantColumn("unit", labels.geometry.unit));
    if (!image.channels.empty() && !image.valueUnit.empty()) {
        columns.push_back(constantColumn("value_unit", image.valueUnit));
    }
    // A narrow table has room for the two that are asked for most.
    if (const auto mean = std::ranges::find(shown, "mean"); mean != shown.end()) {
        std::rotate(std::ranges::find(shown, "diameter"), mean, mean + 1);
    }
    if (auto names = labels.segmentation ? segmentNamesOf(rows, *labels.segmentation)
                                         : std::vector<std::string>();
        !names.empty()) {
        columns.push_back({.key = "name", .label = "Name", .texts = std::move(names)});
        shown.insert(shown.begin() + 1, "name");
    }
    // Last in files, so that the other columns keep their places.
    maker.add({"longest", "Longest diameter", labels.geometry.unit}, &LabelRow::longest, false);
    shown.insert(std::ranges::find(shown, "surface"), "longest");
    Shapes shapes{.form = Shapes::Form::Labels,
                  .grid = labels.geometry,
                  .labels = labels.channels.front(),
                  .table = {rows.size(), std::move(columns)}};
    shapes.table.showOnly(std::move(shown));
    shapes.centres.reserve(rows.size());
    shapes.bounds.reserve(rows.size());
    constexpr Vec3 half{0.5, 0.5, 0.5};
    for (const LabelRow& row : rows) {
        shapes.centres.push_back(row.extent.centre);
        shapes.bounds.push_back({asPoint(row.extent.low) - half, asPoint(row.extent.high) + half});
    }
    return shapes;
}

} // namespace voxcaliper
