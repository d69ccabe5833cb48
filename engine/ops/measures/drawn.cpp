#include "engine/data/grids.h"
#include "engine/ops/maps.h"
#include "kernels/runtime/any_pixel.h"

#include "engine/objects/roi.h"
#include "engine/objects/rulers.h"
#include <fmt/format.h>

// Measurements of what the user draws. They read few voxels, and do so on the host.
namespace voxcaliper {

namespace drawn {
namespace {

const Param through{.key = "through",
                    .label = "Through all slices",
                    .kind = ParamKind::Flag,
                    .help = "Tick this to extend each region through the volume. Otherwise it "
                            "covers only the slice that you drew it in."};

const Param zeros = zerosParam(isMeasuredInStructure);

constexpr const char* zerosLeftOut =
    "Voxels of 0 are taken for background, and left out of the statistics.";

/// Welford's running mean and sum of squares.
struct Tally {
    bool skipsZeros;
    bool hasSkipped = false;
    double voxels = 0;
    Vec3 places{};
    double count = 0;
    double mean = 0;
    double squares = 0;
    ValueRange range{NAN, NAN};

    void add(const Voxel& voxel, double value) {
        ++voxels;
        places = places + asPoint(voxel);
        if (skipsZeros && value == 0) {
            hasSkipped = true;
        } else if (std::isfinite(value)) {
            const double change = value - mean;
            mean += change / ++count;
            squares += change * (value - mean);
            range = {std::fmin(range.low, value), std::fmax(range.high, value)};
        }
    }
};

/// Over the voxels whose centres lie in the region. An oblique slice has the voxel nearest to it in
/// each line along its axis.
Tally tallyIn(const Device& device, const Image& image, const Roi& roi, bool skipsZeros) {
    const Size3& size = image.geometry.size;
    const Pixels pixels = image.pixels(Device());
    const auto within = [&](double x) {
        return static_cast<Index>(std::clamp(std::ceil(x), 0.0, static_cast<double>(size[0])));
    };
    const auto heightOf = [&](const Voxel& voxel) {
        const Vec3 point = asPoint(voxel);
        return roi.slice
                   ? point[roi.facing.axis] - std::round(roi.facing.depthAt(point, *roi.slice))
                   : 0;
    };
    Tally tally{skipsZeros};
    for (Index z = 0; z < size[2]; ++z) {
        device.checkpoint(static_cast<double>(z) / static_cast<double>(size[2]));
        for (Index y = 0; y < size[1]; ++y) {
            if (heightOf({0, y, z}) * heightOf({size[0] - 1, y, z}) > 0) {
                continue;
            }
            const std::vector<double> walls = roi.crossingsOfRow(y, z);
            for (std::size_t i = 0; i + 1 < walls.size(); i += 2) {
                for (Voxel voxel{within(walls[i]), y, z}; voxel[0] < within(walls[i + 1]);
                     ++voxel[0]) {
                    if (heightOf(voxel) == 0) {
                        tally.add(voxel, valueAt(pixels, linearIndex(size, voxel)));
                    }
                }
            }
        }
    }
    return tally;
}

/// What one of those voxels stands for in its plane.
double areaPerVoxel(const Roi& roi, const Geometry& grid) {
    const auto [along, down] = roi.planeAxes();
    const Geometry upright{.spacing = grid.spacing};
    return grid.spacing[along] * grid.spacing[down] / roi.facing.normalIn(upright)[roi.facing.axis];
}

Values measureRegions(Context& context) {
    const HandWork& hand = context.handWork("regions");
    const Geometry& grid = hand.grid;
    const Image image = std::get<Image>(context.remember("values", [&]() -> Values {
        return {valuesOnGrid(context.device.share(0, 0), context.image("image"), grid)};
    })[0]);
    const bool isSolid = grid.isVolume() && context.flag(through);
    const std::string& unit = image.valueUnit;
    std::vector<Column> columns{{"region", "Region"},
                                {"voxels", grid.isVolume() ? "Voxels" : "Pixels"},
                                isSolid ? Column{"volume", "Volume", grid.volumeUnit()}
                                        : Column{"area", "Area", grid.unit + "\u00b2"},
                                {"mean", "Mean", unit},
                                {"sd", "SD", unit},
                                {"min", "Min", unit},
                                {"max", "Max", unit}};
    std::vector<Roi> regions;
    Numbers numbers;
    bool hasSkipped = false;
    for (const Edit& edit : hand.edits) {
        std::optional<Roi> roi = roiOf(edit, grid);
        if (!roi) {
            continue;
        }
        Vec3 point = edit.points[0];
        point[edit.axis] = edit.slope ? point[edit.axis] : std::round(point[edit.axis]);
        roi->slice = isSolid || !grid.isVolume() ? std::nullopt : std::optional(point);
        const Tally tally = tallyIn(context.device, image, *roi, context.choice(zeros) == "skip");
        hasSkipped |= tally.hasSkipped;

        const int row = static_cast<int>(regions.size());
        const double mean = tally.count > 0 ? tally.mean : NAN;
        for (std::size_t i = 0;
             const double value :
             {row + 1.0, tally.voxels,
              tally.voxels * (isSolid ? grid.voxelVolume() : areaPerVoxel(*roi, grid)), mean,
              tally.count > 1 ? std::sqrt(tally.squares / (tally.count - 1)) : NAN, tally.range.low,
              tally.range.high}) {
            columns[i].digits = 12;
            columns[i++].values.push_back(value);
        }
        numbers.push_back({fmt::format("region_{}_mean", row + 1),
                           fmt::format("Region {} mean", row + 1), mean, unit});

        regions.push_back(*roi);
    }
    if (hasSkipped) {
        context.notices.emplace_back(zerosLeftOut);
    }
    if (regions.empty()) {
        context.notices.emplace_back("Draw a rectangle, circle or polygon to measure it.");
    }
    Shapes shapes = shapesOf(regions, grid);

    std::vector<std::string> shown(columns.size());
    std::ranges::transform(columns, shown.begin(), &Column::key);
    columns.push_back(constantColumn("unit", grid.unit));
    shapes.table = {regions.size(), std::move(columns)};
    shapes.table.showOnly(std::move(shown));
    return {std::make_shared<const Shapes>(std::move(shapes)), numbers};
}

/// Linear between voxels; NaN outside the image. With `skipsZeros` it is 0 in a voxel of 0, and
/// those take no part elsewhere.
double valueBetween(const Pixels& pixels, const Size3& size, const Vec3& point, bool skipsZeros) {
    Vec3 at{};
    Voxel nearest{};
    for (int axis = 0; axis < 3; ++axis) {
        const auto last = static_cast<double>(size[axis] - 1);
        if (std::isnan(point[axis]) || point[axis] < -0.5 || point[axis] > last + 0.5) {
            return NAN;
        }
        at[axis] = std::clamp(point[axis], 0.0, last);
        nearest[axis] = std::llround(at[axis]);
    }
    if (skipsZeros && valueAt(pixels, linearIndex(size, nearest)) == 0) {
        return 0;
    }
    double sum = 0;
    double skipped = 0;
    for (int corner = 0; corner < 8; ++corner) {
        Voxel voxel{};
        double weight = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const int above = corner >> axis & 1;
            const double share = at[axis] - std::floor(at[axis]);
            voxel[axis] = static_cast<Index>(at[axis]) + above;
            weight *= above == 1 ? share : 1 - share;
        }
        const double value = weight > 0 ? valueAt(pixels, linearIndex(size, voxel)) : 0;
        sum += weight * value;
        skipped += skipsZeros && value == 0 ? weight : 0;
    }
    return sum / (1 - skipped);
}

Values measureProfile(Context& context) {
    const Image& image = context.image("image");
    const Geometry& grid = image.geometry;
    Chart chart{
        .label = "Distance", .unit = grid.unit, .isLine = true, .heightUnit = image.valueUnit};
    const HandWork& rulers = context.handWork("rulers");
    if (rulers.edits.empty() || rulers.edits.back().points.size() != 2) {
        context.notices.emplace_back("Draw a ruler to see the values along it.");
        return {chart, Numbers()};
    }
    const Vec3 from = carriedOver(rulers.edits.back().points[0], rulers.grid, grid);
    const Vec3 to = carriedOver(rulers.edits.back().points[1], rulers.grid, grid);
    const double whole = length(grid.positionOf(to) - grid.positionOf(from));
    constexpr double mostSteps = 1 << 17;
    const double steps = std::fmax(1, std::fmin(std::ceil(length(to - from) - 1e-6), mostSteps));
    chart.step = whole / steps;
    const Pixels pixels = image.pixels(Device());
    Tally tally{context.choice(zeros) == "skip"};
    for (int i = 0; i <= steps; ++i) {
        tally.add({}, chart.heights.emplace_back(valueBetween(
                          pixels, grid.size, from + (to - from) * (i / steps), tally.skipsZeros)));
    }
    if (tally.hasSkipped) {
        context.notices.emplace_back(zerosLeftOut);
    }
    return {chart,
            Numbers{{"length", "Length", whole, grid.unit},
                    {"line_mean", "Line mean", tally.count > 0 ? tally.mean : NAN, image.valueUnit},
                    {"line_min", "Line min", tally.range.low, image.valueUnit},
                    {"line_max", "Line max", tally.range.high, image.valueUnit}}};
}

} // namespace
} // namespace drawn

std::vector<Operation> drawnOperations() {
    return {
        {.id = "region",
         .label = "Region statistics",
         .help =
             "Measures the size and the values of each rectangle, circle or polygon that you draw.",
         .inputs = {{"image", "Image", Kind::Scalar}},
         .attached = {{"regions", "Regions", Kind::HandWork}},
         .outputs = {{"objects", "Regions", Kind::Shapes},
                     {"numbers", "Numbers", Kind::NumberList}},
         .params = {drawn::through, drawn::zeros},
         .tools = regionTools("regions"),
         .run = drawn::measureRegions,
         .isProbe = true},
        {.id = "profile",
         .label = "Line profile",
         .help = "Plots the values along the ruler that you drew last.",
         .inputs = {{"image", "Image", Kind::Scalar}},
         .attached =
             {{.key = "rulers", .label = "Rulers", .kind = Kind::HandWork, .type = rulerWork}},
         .outputs = {{"line", "Profile", Kind::Chart}, {"numbers", "Numbers", Kind::NumberList}},
         .params = {drawn::zeros},
         .run = drawn::measureProfile,
         .isProbe = true}};
}

} // namespace voxcaliper
