#include "app/cli/steps.h"
#include "engine/annotations/editing.h"
#include "engine/annotations/label_images.h"
#include "engine/catalog.h"
#include "engine/data/grids.h"
#include "engine/graph/device_choice.h"
#include "engine/io/image_file.h"
#include "engine/io/replace_file.h"
#include "engine/models/sam.h"
#include "engine/segments/growing.h"
#include "engine/segments/measures.h"
#include "engine/tasks/switching.h"

#include <fmt/ranges.h>

namespace voxcaliper::cli {

namespace segment_command {
namespace {

using Places = std::vector<std::vector<double>>;

struct Flags {
    InputFlags input;
    OutputFlags outputs;
    std::string method = "grow";
    std::filesystem::path strokes;
    Places points;
    Places counterPoints;
    std::vector<double> box;
    std::optional<Index> slice;
    std::vector<double> window;
    Wand wand;
    int candidate = 1;
    bool staysInSlice = false;
    std::filesystem::path weights;
};

Voxel voxelOf(std::vector<double> place, const Flags& flags, const Size3& size) {
    if (place.size() == 2 && size[2] > 1 && !flags.slice) {
        throw Error("The image is a volume. Give a point as X,Y,Z, or name its slice (--slice).");
    }
    place.resize(3, static_cast<double>(flags.slice.value_or(0)));
    Voxel voxel{};
    for (int axis = 0; axis < 3; ++axis) {
        if (!std::isfinite(place[axis]) || place[axis] < -0.5 ||
            place[axis] >= static_cast<double>(size[axis]) - 0.5) {
            throw Error(
                fmt::format("The voxel {} lies outside the image of {} voxels, which count from 0.",
                            fmt::join(place, ","), fmt::join(size, " x ")));
        }
        voxel[axis] = std::llround(std::max(place[axis], 0.0));
    }
    return voxel;
}

Slices maskOfPoints(const Places& points, const Flags& flags, const Geometry& grid) {
    Slices mask;
    for (const std::vector<double>& point : points) {
        const Vec3 at = asPoint(voxelOf(point, flags, grid.size));
        mask = combined(std::move(mask), brushStroke(grid, at, at, 0, {}),
                        kernels::Combination::Union);
    }
    return mask;
}

/// Its corners, within the image, and its slice. The middle must lie in the image.
std::pair<std::array<kernels::Point, 2>, Index> boxOf(const Flags& flags, const Size3& size) {
    auto corners =
        kernels::extentOf({{{flags.box[0], flags.box[1]}, {flags.box[2], flags.box[3]}}});
    if (corners[0][0] == corners[1][0] || corners[0][1] == corners[1][1]) {
        throw Error("The box has no area. Give two opposite corners, as X0,Y0,X1,Y1.");
    }
    const Voxel middle = voxelOf(
        {(corners[0][0] + corners[1][0]) / 2, (corners[0][1] + corners[1][1]) / 2}, flags, size);
    for (kernels::Point& corner : corners) {
        corner = {std::clamp(corner[0], -1.0, static_cast<double>(size[0])),
                  std::clamp(corner[1], -1.0, static_cast<double>(size[1]))};
    }
    return {corners, middle[2]};
}

/// The middle of the box is inside, and a line around it outside.
void addBox(GrowStrokes& strokes, const Flags& flags, const Geometry& grid) {
    using enum kernels::Combination;
    const auto [corners, slice] = boxOf(flags, grid.size);
    const auto z = static_cast<double>(slice);
    const kernels::Ring ring = kernels::ringAround(corners[0][0] - 1, corners[0][1] - 1,
                                                   corners[1][0] + 1, corners[1][1] + 1);
    const Vec3 middle{(ring[0][0] + ring[2][0]) / 2, (ring[0][1] + ring[2][1]) / 2, z};
    for (std::size_t i = 0; i < ring.size(); ++i) {
        const Vec3 corner{ring[i][0], ring[i][1], z};
        const Vec3 next{ring[(i + 1) % 4][0], ring[(i + 1) % 4][1], z};
        strokes.outside =
            combined(strokes.outside, brushStroke(grid, corner, next, 0, Facing()), Union);
        strokes.inside[0] = combined(
            strokes.inside[0],
            brushStroke(grid, middle, middle + (corner - middle) * 0.3, 0, Facing()), Union);
    }
}

GrowStrokes strokesOf(const Flags& flags, const Geometry& grid, const std::optional<Image>& painted,
                      const Device& cpu) {
    GrowStrokes strokes{{maskOfPoints(flags.points, flags, grid)},
                        maskOfPoints(flags.counterPoints, flags, grid)};
    if (!flags.box.empty()) {
        addBox(strokes, flags, grid);
    }
    if (painted) {
        forEachLabel(onGrid(cpu, *painted, grid), cpu,
                     [&](std::uint32_t label, const Segment*, const Slices& voxels) {
                         Slices& own = label == 1   ? strokes.inside[0]
                                       : label == 2 ? strokes.outside
                                                    : strokes.inside.emplace_back();
                         own = combined(own, voxels, kernels::Combination::Union);
                     });
        if (strokes.inside[0].empty()) {
            throw Error("The strokes have no label 1. Paint 1 inside, and 2 outside.");
        }
    }
    return strokes;
}

Slices bySam(const Flags& flags, const ShownImage& shown, const Device& cpu) {
    const Size3& size = shown.image.geometry.size;
    SamPrompt prompt;
    std::set<Index> slices;
    for (const Places* points : {&flags.points, &flags.counterPoints}) {
        for (const std::vector<double>& point : *points) {
            slices.insert(voxelOf(point, flags, size)[2]);
            prompt.clicks.push_back({{point[0], point[1]}, points == &flags.points});
        }
    }
    if (!flags.box.empty()) {
        const auto [corners, slice] = boxOf(flags, size);
        prompt.box = corners;
        slices.insert(slice);
    }
    if (slices.size() != 1 || !flags.strokes.empty()) {
        throw Error(
            "SAM takes points (--point) and a box (--box) that lie in one slice, and no strokes.");
    }
    const Sam sam(samWeights().read(flags.weights), cpu.share(0, 0));
    const Section section{size, 2, *slices.begin()};
    const Runs mask =
        sam.decode(sam.encode(shown, section, cpu), prompt, cpu).at(flags.candidate - 1);
    return flags.staysInSlice ? section.lifted(mask)
                              : followedThroughSlices(sam, shown, section, mask, cpu);
}

std::vector<Slices> masksFor(const Flags& flags, Work& work, const Ref& role,
                             const Ref& strokesRole, Report& report) {
    Evaluator& evaluator = work.evaluator();
    ShownImage shown = firstShown(evaluator.image(role, 0), work.cpu());
    if (!flags.window.empty()) {
        shown.windows.assign(shown.windows.size(), {flags.window[0], flags.window[1]});
    }
    const GrowStrokes strokes = strokesOf(
        flags, shown.image.geometry,
        strokesRole.empty() ? std::nullopt : std::optional(evaluator.labels(strokesRole, 0)),
        work.cpu());
    std::vector<Slices> masks;
    Wand wand = flags.wand;
    const auto start = std::chrono::steady_clock::now();
    const bool tookCpu = evaluator.tryOnDevice(work.device(), [&](const Device& device) {
        if (flags.method == "sam") {
            masks = {bySam(flags, shown, device.cpu())};
        } else if (strokes.inside.size() == 1 && strokes.outside.empty()) {
            masks = {grownWithinTolerance(shown, strokes.inside[0], wand, device)};
            report.fields["tolerance"] = wand.tolerance.value_or(0);
        } else {
            masks = grownFromStrokes(shown, strokes, device);
        }
    });
    work.reportDevice(report);
    report.fields["device"] = tookCpu ? "cpu" : report.fields["device"];
    report.fields["compute_ms"] =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return masks;
}

/// A project holds the masks, so that it needs neither the prompts nor the weights.
Report run(const Call& call, const Flags& flags) {
    if (flags.points.empty() && flags.box.empty() && flags.strokes.empty()) {
        throw CLI::RequiredError("One of --point, --box and --strokes");
    }
    if (!flags.window.empty() && !std::isless(flags.window[0], flags.window[1])) {
        throw CLI::ValidationError("--window", "LOW must be below HIGH.");
    }
    io::checkWritable(flags.outputs.mainPath());
    Document document = flags.input.document(call);
    const Ref role = document.item().sources.back().role;
    Document withStrokes = document;
    const Ref strokesRole =
        flags.strokes.empty()
            ? ""
            : OtherFlags{flags.strokes}.addSource(withStrokes, call, flags.input.options.time);
    Work work(call, withStrokes, flags.method == "sam" ? Device() : chooseDevice(call.device));
    work.checkIsNoInput(flags.outputs.mainPath());
    Report report;
    const Image values = work.evaluator().scalar(role, 0);
    const Geometry& grid = values.geometry;
    Segments segments{.labelling = {.size = grid.size}};
    for (const Slices& mask : masksFor(flags, work, role, strokesRole, report)) {
        applyStroke(segments, {.shape = Shape(mask), .size = grid.size, .category = std::nullopt});
    }
    Image labels =
        flatLabels(work.cpu(), segments.labelling, segments.classes, grid, Stacking::LaterOnTop);
    labels.segmentation = nullptr;
    labels.content = segments.labelling.objects.size() > 1 ? Content::Labels : Content::Mask;
    report.notices = work.write(flags.outputs.mainPath(), labels);
    const Slices all = voxelsOfAll(segments.labelling);
    const SegmentMeasures own = measuresOf(all, values);
    addNumbers(report, {{"voxels", "", static_cast<double>(voxelsOf(all))},
                        {grid.isVolume() ? "volume" : "area", "", own.volume, grid.volumeUnit()},
                        {"mean", "", own.mean, values.valueUnit},
                        {"longest", "", own.longest, grid.unit}});
    report.fields["unit"] = grid.unit;
    document = documentFor("segment", document.items);
    setSegments(document, segments);
    if (!call.project.empty()) {
        identifySources(document, work.evaluator(), work.device());
        saveIfAsked(call, {document});
    }
    return report;
}

void addPoints(CLI::App& command, const std::string& flag, Places& places,
               const std::string& help) {
    const auto store = [&places, flag](const std::vector<std::string>& texts) {
        for (const std::string& text : texts) {
            std::vector<double>& place = places.emplace_back();
            const std::vector<std::string> words = CLI::detail::split(text, ',');
            const auto isNumber = [&](const std::string& word) {
                return CLI::detail::lexical_cast(word, place.emplace_back());
            };
            if (words.size() < 2 || words.size() > 3 || !std::ranges::all_of(words, isNumber)) {
                throw CLI::ValidationError(flag, "A point is X,Y or X,Y,Z.");
            }
        }
    };
    command.add_option_function<std::vector<std::string>>(flag, store, help)
        ->type_name("X,Y[,Z]")
        ->allow_extra_args(false);
}

} // namespace
} // namespace segment_command

void addSegment(Commands& commands) {
    using namespace segment_command;
    const auto [command, flags] = commands.add<Flags>(
        "segment", "Makes a mask from points, a box or strokes.", segment_command::run);
    flags.input.addTo(command, "IMAGE");
    flags.outputs.addMain(command, "The mask to write")->required();
    command.add_option("--method", flags.method, "Grow a region, or ask Segment Anything")
        ->check(CLI::IsMember({"grow", "sam"}));
    addPoints(command, "--point", flags.points, "A voxel inside; may be repeated");
    addPoints(command, "--not", flags.counterPoints, "A voxel outside; may be repeated");
    command.add_option("--box", flags.box, "Two opposite corners")
        ->delimiter(',')
        ->expected(4)
        ->type_name("X0,Y0,X1,Y1");
    command.add_option("--slice", flags.slice, "The box's slice in a volume, from 0")
        ->type_name("Z");
    command
        .add_option("--strokes", flags.strokes,
                    "A label image: 1 inside, 2 outside, and from 3 further segments")
        ->type_name("FILE");
    command
        .add_option("--tolerance", flags.wand.tolerance,
                    "With nothing outside: how far values may lie from the points'")
        ->check(CLI::NonNegativeNumber);
    command
        .add_option("--bridge", flags.wand.bridge,
                    "With nothing outside: the width up to which passages are closed")
        ->check(CLI::NonNegativeNumber);
    command.add_option("--window", flags.window, "The values that SAM sees as black and white")
        ->delimiter(',')
        ->expected(2)
        ->type_name("LOW,HIGH");
    command
        .add_option("--candidate", flags.candidate,
                    "Which of SAM's masks; the first is the likeliest")
        ->check(CLI::Range(1, samCandidates));
    command.add_flag("--one-slice", flags.staysInSlice, "Do not carry SAM's mask through a volume");
    command
        .add_option("--weights", flags.weights,
                    "The folder with SAM's model.safetensors, in place of the cache")
        ->type_name("DIR");
}

} // namespace voxcaliper::cli
