#include "engine/objects/ball_edits.h"
#include "engine/objects/raster.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace {

const Param excludeBorder{
    .key = "exclude-border",
    .label = "Leave out border objects",
    .kind = ParamKind::Flag,
    .help = "Leaves out objects that are cut by the edge of the image or of their region."};

const Param labels{.key = "labels",
                   .label = "Label image",
                   .kind = ParamKind::Flag,
                   .help = "Adds a label image, in which each object's voxels have its id.",
                   .isAdvanced = true};

/// Takes out the detection that each edit stands for, and notes it in the edit's ball. Other edges
/// go last, so that no edit takes what another one names exactly.
void takeOutDetections(RoundObjects& objects, std::vector<BallEdit>& edits) {
    for (const bool takesOtherEdges : {false, true}) {
        for (BallEdit& edit : edits) {
            if (takesOtherEdges && (!edit.isWhole || edit.ball.detection >= 0)) {
                continue;
            }
            if (const std::optional<std::size_t> place =
                    takesOtherEdges ? objects.findOtherEdge(edit.ball) : objects.find(edit.ball)) {
                edit.ball.detection = objects.balls[*place].detection;
                objects.balls.erase(objects.balls.begin() + static_cast<std::ptrdiff_t>(*place));
            }
        }
    }
}

/// An object placed by hand stands for a detection in the same place, which is not counted twice.
void applyEdits(Context& context, RoundObjects& objects) {
    std::vector<BallEdit> edits;
    const HandWork& hand = context.handWork("edits");
    for (const Edit& stored : hand.edits) {
        const Edit edit = carriedOver(stored, hand.grid, objects.grid);
        if (const std::optional<Roi> roi = roiOf(edit, objects.grid)) {
            objects.regions.push_back(*roi);
        } else if (const std::optional<BallEdit> change = ballEditOf(edit, objects.grid)) {
            edits.push_back(*change);
        } else {
            throw Error(fmt::format("The correction \"{}\" is not understood, so the count could "
                                    "be wrong. Remove it from the project.",
                                    edit.action));
        }
    }
    std::ranges::stable_sort(edits, {}, &BallEdit::adds);
    takeOutDetections(objects, edits);
    int unmatched = 0;
    for (const BallEdit& edit : edits) {
        if (edit.adds) {
            objects.balls.push_back(edit.ball);
        } else if (edit.ball.detection < 0) {
            ++unmatched;
        }
    }
    if (unmatched > 0) {
        context.notices.push_back(fmt::format("You deleted or moved objects that these settings do "
                                              "not find: {}. Your corrections are kept.",
                                              unmatched));
    }
}

bool isCutByTheImage(const Ball& ball, const Geometry& grid) {
    for (int axis = 0; axis < (grid.isVolume() ? 3 : 2); ++axis) {
        const double reach = ball.radius / grid.spacing[axis];
        if (ball.centre[axis] - reach < -0.5 ||
            ball.centre[axis] + reach > static_cast<double>(grid.size[axis]) - 0.5) {
            return true;
        }
    }
    return false;
}

/// Returns each region's count. An object counts in every region that holds its centre.
std::vector<double> keepInRegions(RoundObjects& objects, bool dropsCutOnes) {
    std::vector<double> counts(objects.regions.size());
    std::size_t kept = 0;
    for (Ball& ball : objects.balls) {
        const bool isCut = dropsCutOnes && isCutByTheImage(ball, objects.grid);
        ball.region = 0;
        for (int i = 0; i < std::ssize(counts) && !isCut; ++i) {
            const Roi& roi = objects.regions[i];
            if (roi.contains(ball.centre) &&
                !(dropsCutOnes && roi.isNear(ball.centre, ball.radius, objects.grid))) {
                ++counts[i];
                ball.region = ball.region > 0 ? ball.region : i + 1;
            }
        }
        if (!isCut && (counts.empty() || ball.region > 0)) {
            objects.balls[kept++] = ball;
        } else {
            objects.leftOut.push_back(ball);
        }
    }
    objects.balls.resize(kept);
    return counts;
}

/// What has no value for too few objects is NaN.
Numbers sizesOf(const RoundObjects& objects) {
    std::vector<double> diameters;
    diameters.reserve(objects.balls.size());
    std::array<double, 4> sums{};
    for (const Ball& ball : objects.balls) {
        const double d = diameters.emplace_back(2 * ball.radius);
        sums = {sums[0] + 1, sums[1] + d, sums[2] + d * d, sums[3] + d * d * d};
    }
    const double count = sums[0];
    const double mean = sums[1] / count;
    double squares = 0;
    for (const double diameter : diameters) {
        squares += (diameter - mean) * (diameter - mean);
    }
    const double deviation = count > 1 ? std::sqrt(squares / (count - 1)) : NAN;
    const auto percentile = [&](double share) -> double {
        if (diameters.empty()) {
            return NAN;
        }
        const double place = share * (count - 1);
        const auto below = diameters.begin() + static_cast<std::ptrdiff_t>(place);
        std::ranges::nth_element(diameters, below);
        const double above = count > 1 ? *std::min_element(below + 1, diameters.end()) : *below;
        return std::lerp(*below, above, place - std::floor(place));
    };
    const std::string& unit = objects.grid.unit;
    return {{"count", "Count", count, "", NamedNumber::Answer},
            {"mean_diameter", "Mean diam.", mean, unit},
            {"sd_diameter", "SD", deviation, unit},
            fraction("cv", "CV", deviation / mean),
            {"d10", "D10", percentile(0.1), unit},
            {"d50", "D50", percentile(0.5), unit},
            {"d90", "D90", percentile(0.9), unit},
            {"sauter_diameter", "Sauter diam.", sums[3] / sums[2], unit}};
}

Values run(Context& context) {
    // Usually nothing changes, and a drag over many objects is spared their copy.
    ShapesPtr shapes = context.shapes("objects");
    std::shared_ptr<const RoundObjects> counted = roundObjectsOf(shapes);
    std::vector<double> counts;
    if (!context.handWork("edits").edits.empty() || context.flag(excludeBorder) ||
        !counted->regions.empty()) {
        RoundObjects changed = *counted;
        applyEdits(context, changed);
        counts = keepInRegions(changed, context.flag(excludeBorder));
        shapes = shapesOf(std::move(changed));
        counted = roundObjectsOf(shapes);
    }
    const RoundObjects& objects = *counted;
    const Geometry& grid = objects.grid;

    Numbers numbers = sizesOf(objects);
    const Coverage coverage = coverageOf(objects, context.device.share(0, 0.5));
    numbers.push_back({"density", "Density",
                       numbers[0].value / (coverage.field * grid.voxelVolume()),
                       '/' + grid.volumeUnit()});
    numbers.push_back(fraction(grid.isVolume() ? "volume_fraction" : "area_fraction",
                               grid.isVolume() ? "Volume fraction" : "Area fraction",
                               coverage.covered / coverage.field));
    for (std::size_t i = 0; i < counts.size(); ++i) {
        numbers.push_back({fmt::format("region_{}_count", i + 1), fmt::format("Region {}", i + 1),
                           counts[i], ""});
    }
    const Value image =
        context.flag(labels) ? Value(labelsOf(objects, context.device.share(0.5, 1))) : Value();
    return {shapes, image, numbers};
}

} // namespace

Operation countOperation() {
    std::vector<ToolSpec> tools = regionTools("edits");
    tools.insert(
        tools.begin(),
        {.id = "edit",
         .gesture = "balls",
         .label = "Edit",
         .port = "edits",
         .help =
             "Click or drag across an object to add it; hold Shift to add it over another. Drag an "
             "object to move it, drag its rim to resize it, or Ctrl+click to delete it.",
         .shortcut = "3",
         .verbs = {"add", "add-whole", "remove", "remove-whole"}});
    return {.id = "count",
            .label = "Count",
            .help = "Counts and sizes the objects, using your corrections and regions.",
            .inputs = {{"objects", "Objects", Kind::Shapes}},
            .attached = {{"edits", "Corrections and regions", Kind::HandWork}},
            .outputs = {{"objects", "Objects", Kind::Shapes},
                        {"labels", "Label image", Kind::Labels},
                        {"numbers", "Numbers", Kind::NumberList}},
            .params = {excludeBorder, labels},
            .tools = tools,
            .run = run};
}

} // namespace voxcaliper
