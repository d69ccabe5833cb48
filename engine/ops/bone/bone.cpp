#include "engine/data/grids.h"
#include "engine/objects/roi.h"
#include "engine/ops/bone/architecture.h"
#include "engine/ops/bone/cortex.h"
#include "engine/ops/masks/drawn_region.h"
#include "engine/ops/measures/thickness.h"
#include "kernels/runtime/error.h"

#include "engine/ops/filters/arithmetic.h"
#include <fmt/format.h>

namespace voxcaliper {

namespace bone {
namespace {

using enum kernels::Combination;

const Param cortex{.key = "cortex",
                   .label = "The image shows",
                   .kind = ParamKind::Choice,
                   .help = "In a whole section the cortex is found and measured, and the other "
                           "numbers are of what lies within it.",
                   .initial = "none",
                   .choices = {"none", "separate"},
                   .choiceLabels = {"trabeculae only", "a cortex too"}};

Param widthParam(const char* key, const char* label, const char* help, double voxels) {
    return {.key = key,
            .label = label,
            .dimension = Dimension::Length,
            .help = help,
            .suggest =
                [voxels](const Context& context) {
                    return lengthInVoxels(context.image("mask").geometry, voxels, 60);
                },
            .limits = {0, kernels::finiteValues.high},
            .onlyWith = {cortex.key, {"separate"}}};
}

const Param pore =
    widthParam("pore", "Widest pore", "Raise it if pores in the cortex are taken for marrow.", 6);
const Param strut =
    widthParam("strut", "Thickest trabecula", "Raise it if trabeculae are taken for cortex.", 15);

/// Thicknesses are mapped in the whole image, so that the region cuts no sphere.
enum Stage { Inside, Trabeculae, Thickness, Separation, Cortex, CortexThickness };

Values mapsOf(const Context& context) {
    const Device& device = context.device;
    const Image& mask = context.image("mask");
    if (context.choice(cortex) == "none") {
        return {maskWithin(device.share(0, 0), mask, {0, 1}), mask,
                thicknessMapOf(device.share(0, 0.2), mask, false),
                thicknessMapOf(device.share(0.2, 0.6), mask, true)};
    }
    const auto [shell, inside] =
        compartmentsOf(device.share(0, 0.2), mask, context.number(pore), context.number(strut));
    const Device rest = device.share(0.2, 0.6);
    const Image trabeculae = combined(rest, mask, inside, Intersection);
    return {inside,
            trabeculae,
            thicknessMapOf(rest.share(0, 0.3), trabeculae, false),
            thicknessMapOf(rest.share(0.3, 0.7), combined(rest, inside, mask, Difference), false),
            shell,
            thicknessMapOf(rest.share(0.7, 1), shell, false)};
}

/// Nothing for the whole image.
std::optional<Image> regionIn(const Context& context) {
    const Device device = context.device.share(0, 0);
    const Geometry& grid = context.image("mask").geometry;
    std::optional<Image> drawn = drawnRegion(device, context.handWork("regions"), grid);
    if (!context.isFed("region")) {
        return drawn;
    }
    const Image given = onGrid(device, context.image("region"), grid);
    return drawn ? combined(device, *drawn, given, Intersection) : given;
}

Numbers trabecularNumbers(const Device& device, const Values& maps, const Image& room) {
    const Geometry& grid = room.geometry;
    const Device quick = device.share(0, 0);
    const Image bone = combined(quick, std::get<Image>(maps[Trabeculae]), room, Intersection);
    const double total = static_cast<double>(voxelsIn(device, room)) * grid.voxelVolume();
    const double solid = static_cast<double>(voxelsIn(device, bone)) * grid.voxelVolume();
    const ThicknessSummary thickness = thicknessIn(quick, std::get<Image>(maps[Thickness]), room);
    const ThicknessSummary separation = thicknessIn(quick, std::get<Image>(maps[Separation]), room);
    const auto [euler, loops] = connectednessOf(device.share(0, 0.7), bone, room);
    const auto detail = [](NamedNumber number) {
        number.rank = NamedNumber::Detail;
        return number;
    };
    return {{.key = "bv_tv",
             .label = "BV/TV",
             .value = solid / total,
             .rank = NamedNumber::Answer,
             .isFraction = true},
            {"tb_th", "Tb.Th", thickness.spread.mean, grid.unit},
            {"tb_sp", "Tb.Sp", separation.spread.mean, grid.unit},
            {"tb_n", "Tb.N", solid / total / thickness.spread.mean, "1/" + grid.unit},
            {"conn_d", "Conn.D", loops / total, "1/" + grid.volumeUnit()},
            {"da", "Anisotropy (DA, 0 to 1)",
             anisotropyOf(device.share(0.7, 1), std::get<Image>(maps[Trabeculae]), room)},
            fraction("tb_th_border", "Tb.Th at border", thickness.nearBorder),
            fraction("tb_sp_border", "Tb.Sp at border", separation.nearBorder),
            detail({"tb_th_sd", "Tb.Th SD", thickness.spread.deviation, grid.unit}),
            detail({"tb_sp_sd", "Tb.Sp SD", separation.spread.deviation, grid.unit}),
            detail({"euler", "Euler number", euler}),
            detail({"bv", "BV", solid, grid.volumeUnit()}),
            detail({"tv", "TV", total, grid.volumeUnit()})};
}

void addCortex(const Context& context, const Values& maps, const std::optional<Image>& region,
               Numbers& numbers) {
    const Device device = context.device.share(1, 1);
    const auto& whole = std::get<Image>(maps[Cortex]);
    const Image shell = region ? combined(device, whole, *region, Intersection) : whole;
    const Image pores = combined(device, shell, context.image("mask"), Difference);
    numbers.push_back(
        {"ct_th", "Ct.Th",
         thicknessIn(device, std::get<Image>(maps[CortexThickness]), shell).spread.mean,
         shell.geometry.unit});
    numbers.push_back(fraction("ct_po", "Ct.Po",
                               static_cast<double>(voxelsIn(device, pores)) /
                                   static_cast<double>(voxelsIn(device, shell))));
}

Values run(Context& context) {
    const Device& device = context.device;
    const Image& mask = context.image("mask");
    if (!mask.geometry.isVolume()) {
        throw Error("Bone needs a volume. For one section, use the Thickness task.");
    }
    if (const Index voxels = voxelsIn(device, mask);
        voxels == 0 || voxels == voxelCount(mask.geometry.size)) {
        throw Error(fmt::format("The mask {}, so there is no bone to measure. Check the threshold, "
                                "or the label, that makes it.",
                                voxels == 0 ? "is empty" : "has no background"));
    }
    const bool hasCortex = context.choice(cortex) != "none";
    const Values maps = context.remember(
        hasCortex ? fmt::format("maps({},{})", context.number(pore), context.number(strut))
                  : "maps",
        [&] { return mapsOf(context); });
    const std::optional<Image> region = regionIn(context);
    const auto& inside = std::get<Image>(maps[Inside]);
    const Image room =
        region ? combined(device.share(0.6, 0.6), inside, *region, Intersection) : inside;
    if (voxelsIn(device, room) == 0) {
        throw Error(hasCortex ? "The region lies outside the marrow. Draw it anew."
                              : "The region lies outside the image. Draw it anew.");
    }
    Numbers numbers = trabecularNumbers(device.share(0.6, 1), maps, room);
    if (hasCortex) {
        addCortex(context, maps, region, numbers);
    }
    std::vector<Column> row;
    for (const NamedNumber& number : numbers) {
        row.push_back(measuredColumn(number.key, number.label, number.unit, {number.value}));
    }
    row.push_back(constantColumn("unit", mask.geometry.unit));
    const auto& thickness = std::get<Image>(maps[Thickness]);
    return {numbers, region ? withinMask(device.share(1, 1), thickness, *region) : thickness,
            hasCortex
                ? withSegments(std::get<Image>(maps[Cortex]), {{"Cortex", {0.93, 0.85, 0.65}}})
                : Value(),
            region ? outlineOf(*region, "Region") : Value(),
            std::make_shared<const Table>(1, std::move(row))};
}

} // namespace
} // namespace bone

Operation boneOperation() {
    using namespace bone;
    return {
        .id = "bone",
        .label = "Bone",
        .help = "Measures BV/TV, Tb.Th, Tb.Sp, Tb.N, Conn.D and anisotropy within a region that "
                "you draw, and the cortex.",
        .inputs = {{"mask", "Bone", Kind::Mask},
                   {.key = "region",
                    .label = "Region from a mask",
                    .kind = Kind::Mask,
                    .isOptional = true,
                    .isNamed = true}},
        .attached = {{"regions", "Regions", Kind::HandWork}},
        .outputs = {{"numbers", "Numbers", Kind::NumberList},
                    {.key = "thickness", .label = "Tb.Th", .isAside = true},
                    {.key = "shell", .label = "Cortex", .kind = Kind::Labels, .isAside = true},
                    {.key = "outline", .label = "Region", .kind = Kind::Labels, .isAside = true},
                    {"row", "Bone", Kind::Table}},
        .params = {cortex, pore, strut},
        .tools = regionTools("regions"),
        .run = run,
        .insteadOfTiles = "The Thickness task gives BV/TV, Tb.Th and Tb.Sp of the whole scan; the "
                          "other numbers need a crop."};
}

} // namespace voxcaliper
