#include "engine/objects/label_rows.h"

#include <fmt/format.h>

#include "engine/graph/channels.h"
#include "engine/objects/nearest.h"
#include "engine/objects/principal_axes.h"
#include "kernels/runtime/parallel.h"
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
        const std::vector<double> nearest = PointTree(centres).nearestDistances();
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
                    channelColumn(key, label, image, channel),
                    [&, part = member](const LabelRow& row) {
                        return channels > 0 ? row.spreads[channel].*part : NAN;
                    },
                    channels > 0);
            }
        }
    }

    void addSumsAndRanks(const Image& image, const std::vector<double>& percentiles) const {
        const auto channels = static_cast<int>(image.channels.size());
        for (int channel = 0; channel < std::max(channels, 1); ++channel) {
            add(
                channelColumn("sum", "Sum", image, channel),
                [&](const LabelRow& row) { return channels > 0 ? row.spreads[channel].sum : NAN; },
                channels > 0);
            for (std::size_t i = 0; i <= percentiles.size(); ++i) {
                std::string key = i == 0 ? "median" : fmt::format("p{}", percentiles[i - 1]);
                std::ranges::replace(key, '.', 'p');
                add(
                    channelColumn(
                        key, i == 0 ? "Median" : fmt::format("Percentile {}", percentiles[i - 1]),
                        image, channel),
                    [&](const LabelRow& row) {
                        return channels > 0 ? row.quantiles[channel * (percentiles.size() + 1) + i]
                                            : NAN;
                    },
                    channels > 0);
            }
        }
    }

    /// Of the ellipse or ellipsoid with the same second moments.
    void addAxes() const {
        const bool isVolume = grid.isVolume();
        std::vector<PrincipalAxes> all(rows.size());
        parallelFor({}, std::ssize(rows), 500, [&](Index begin, Index end) {
            for (Index row = begin; row < end; ++row) {
                kernels::Matrix3 spread = rows[row].covariance;
                for (int entry = 0; entry < 9; ++entry) {
                    spread[entry / 3][entry % 3] *=
                        grid.spacing[entry / 3] * grid.spacing[entry % 3];
                }
                all[row] = principalAxesOf(spread);
            }
        });
        const auto lengthOf = [&](int axis) {
            return [&, axis](const LabelRow& row) {
                return std::sqrt((isVolume ? 20 : 16) *
                                 std::max(all[&row - rows.data()].values[axis], 0.0));
            };
        };
        add({"major_axis", "Major axis", grid.unit}, lengthOf(0));
        if (isVolume) {
            add({"middle_axis", "Middle axis", grid.unit}, lengthOf(1));
        }
        add({"minor_axis", "Minor axis", grid.unit}, lengthOf(isVolume ? 2 : 1));
        constexpr double degrees = 180 / std::numbers::pi;
        add({"orientation", "Orientation", "\u00b0"}, [&](const LabelRow& row) {
            const Vec3& way = all[&row - rows.data()].direction;
            return std::fmod(std::atan2(-way[1], way[0]) * degrees + 360, 180);
        });
        if (isVolume) {
            add({"tilt", "Tilt", "\u00b0"}, [&](const LabelRow& row) {
                return std::asin(std::min(std::abs(all[&row - rows.data()].direction[2]), 1.0)) *
                       degrees;
            });
        }
    }

    void addConvexity() const {
        add({"solidity", "Solidity"}, [](const LabelRow& row) {
            return static_cast<double>(row.extent.voxels) /
                   static_cast<double>(row.convexity.hullVoxels);
        });
        if (grid.isVolume()) {
            add(
                {"longest_axial",
                 grid.isAnatomical ? "Longest axial diameter" : "Longest in a slice", grid.unit},
                [](const LabelRow& row) { return row.convexity.inSlice.length; }, false);
            shown.insert(std::ranges::find(shown, "surface"), "longest_axial");
        }
    }

    /// Files may hold their channels in any order, so a batch needs these.
    void addByName(const Image& image, const std::vector<double>& percentiles) const {
        std::vector<std::string> keys{"mean", "sd", "min", "max", "sum", "median"};
        for (const double percentile : percentiles) {
            std::ranges::replace(keys.emplace_back(fmt::format("p{}", percentile)), '.', 'p');
        }
        for (int channel = 0; channel < std::ssize(image.channels) && image.channels.size() > 1;
             ++channel) {
            const std::string name = channelChoice(image, channel);
            for (const std::string& key : keys) {
                if (std::string named = fmt::format("{}_{}", key, name);
                    name != std::to_string(channel) &&
                    std::ranges::count(columns, named, &Column::key) == 0) {
                    Column copy = *std::ranges::find(
                        columns, channelColumn(key, "", image, channel).key, &Column::key);
                    copy.key = std::move(named);
                    columns.push_back(std::move(copy));
                }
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

int axialAxisOf(const Geometry& grid) {
    return grid.isAnatomical && grid.isVolume()
               ? std::ranges::max({2, 1, 0}, {},
                                  [&](int axis) { return std::abs(grid.axes[axis][2]); })
               : 2;
}

Column channelColumn(const std::string& key, const std::string& label, const Image& image,
                     int channel) {
    return measuredColumn(
        key + (channel > 0 ? fmt::format("_{}", channel) : ""),
        label + (image.channels.size() > 1 ? " of " + channelName(image, channel) : ""),
        image.valueUnit, {});
}

Shapes shapesOf(const std::vector<LabelRow>& rows, const Image& labels, const Image& image,
                const std::vector<double>& percentiles, bool hasConvexity) {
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
    maker.add(
        {"longest", "Longest diameter", labels.geometry.unit},
        [](const LabelRow& row) { return row.longest.length; }, false);
    shown.insert(std::ranges::find(shown, "surface"), "longest");
    const auto places = std::ranges::find(shown, "x") - shown.begin();
    const auto before = std::ssize(shown);
    maker.addSumsAndRanks(image, percentiles);
    std::rotate(shown.begin() + places, shown.begin() + before, shown.end());
    const auto afterValues = std::ssize(shown);
    maker.addAxes();
    std::rotate(std::ranges::find(shown, "nearest"), shown.begin() + afterValues, shown.end());
    if (hasConvexity) {
        maker.addConvexity();
        std::rotate(std::ranges::find(shown, "major_axis"), shown.end() - 1, shown.end());
    }
    maker.addByName(image, percentiles);
    Shapes shapes{.form = Shapes::Form::Labels,
                  .grid = labels.geometry,
                  .labels = labels.channels.front(),
                  .table = {rows.size(), std::move(columns)}};
    shapes.table.showOnly(std::move(shown));
    shapes.segmentation = labels.segmentation;
    shapes.centres.reserve(rows.size());
    shapes.bounds.reserve(rows.size());
    constexpr Vec3 half{0.5, 0.5, 0.5};
    for (const LabelRow& row : rows) {
        shapes.centres.push_back(row.extent.centre);
        shapes.diameters[0].push_back(row.longest.ends);
        if (hasConvexity && labels.geometry.isVolume()) {
            shapes.diameters[1].push_back(row.convexity.inSlice.ends);
        }
        shapes.bounds.push_back({asPoint(row.extent.low) - half, asPoint(row.extent.high) + half});
    }
    return shapes;
}

} // namespace voxcaliper
