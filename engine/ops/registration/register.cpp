#include "engine/data/grids.h"
#include "engine/graph/lining_up.h"
#include "engine/ops/image_operations.h"
#include "engine/ops/measures/mask_pair.h"
#include "engine/ops/registration/fit_form.h"
#include "engine/ops/registration/landmarks.h"
#include "engine/ops/registration/outline_fit.h"
#include "engine/ops/registration/transform_port.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace registering {
namespace {

using namespace registration;

const Param method = methodParam("deformable", true);

const Param grid{.key = "grid",
                 .label = "Deformation grid",
                 .kind = ParamKind::Flag,
                 .help = "Draws squares of the moving image where they come to lie."};

const Param use{.key = "use",
                .label = "Match",
                .kind = ParamKind::Choice,
                .help =
                    "Choose its surroundings for a lesion, which has changed between the scans.",
                .initial = "inside",
                .choices = {"inside", "around"},
                .choiceLabels = {"the region", "its surroundings"}};

const Param reach{.key = "reach",
                  .label = "Surroundings",
                  .dimension = Dimension::Length,
                  .help =
                      "How far from the region they reach. The nearest fifth of that is left out.",
                  .suggest =
                      [](const Context& context) {
                          const Geometry& own = context.image("fixed").geometry;
                          const double voxels = 50 / millimetresPer(own.unit).value_or(infinity) /
                                                own.finestSpacing();
                          const double first = voxels >= 10 && voxels <= 200 ? voxels : 50;
                          return lengthInVoxels(own, first, 3 * first);
                      },
                  .limits = {0, kernels::finiteValues.high},
                  .isAdvanced = true,
                  .onlyWith = {use.key, {"around"}}};

const Param leastAgreement =
    leastAgreementParam([](const Context& context) { return context.image("fixed").geometry; });

const Param field{
    .key = "field",
    .label = "Displacement field",
    .kind = ParamKind::Flag,
    .help =
        "At each fixed voxel, the offset to the same place in the moving image, as ITK reads it.",
    .isAdvanced = true};

Problem problemIn(const Context& context) {
    const Device device = context.device.share(0, 0);
    Problem problem{context.image("fixed"), matchedPartOf(context.image("moving"))};
    const Geometry& fixed = problem.fixed.geometry;
    Geometry& moving = problem.moving.geometry;
    if (fixed.isVolume() != moving.isVolume()) {
        throw Error("One of the two images is a volume and the other a single slice. Crop or "
                    "project the volume first.");
    }
    checkScalesCompare(fixed, moving);
    const auto isMask = [](const Image& image) {
        return image.content == Content::Labels || image.content == Content::Mask;
    };
    if (context.choice(use) == "around" && (isMask(problem.fixed) || isMask(problem.moving))) {
        throw Error(
            "The surroundings of a lesion can be matched only in scans, but this is a mask. "
            "Open the scans before and after, or use the task Margin if the masks already line "
            "up.");
    }
    checkSliceSpacing(fixed);
    checkSliceSpacing(moving);
    if (context.isFed("exclude")) {
        Image mask = maskWithin(device, distanceFrom(context, "exclude", moving), {0, 0});
        mask.geometry = inUnitOf(moving, fixed);
        problem.fromLeftOut = distanceIn(device, mask, true);
    }
    moving = inUnitOf(moving, fixed);
    if (context.isFed("region")) {
        const double far = context.choice(use) == "around" ? context.number(reach) : 0;
        problem.inFixed =
            maskWithin(device, distanceFrom(context, "region", fixed), {far / 5, far});
        if (voxelsIn(device, *problem.inFixed) == 0) {
            throw Error("The region has no surroundings in the image. Raise Surroundings, or match "
                        "what is inside.");
        }
    }
    problem.landmarks = landmarkPairs(context.handWork("landmarks"), moving);
    problem.startsFromLandmarks = fixesRotation(problem.landmarks, fixed);
    return problem;
}

/// Swapped scans register just as well, and would move a mask the wrong way.
bool isRegionOfMoving(const Context& context, const Problem& problem) {
    if (!context.isFed("region") || context.choice(use) != "around" ||
        context.number(leastAgreement) == 0) {
        return false;
    }
    return context.rememberOne("swapped", [&] {
        const Device device = context.device.share(0, 0);
        const Image region = maskWithin(device, context.image("region"), {0.5, infinity});
        return contrastAcross(device, region, problem.moving) >
               std::max(1.0, 1.5 * contrastAcross(device, region, problem.fixed));
    });
}

struct Outcome {
    Transform transform;
    double agreement;
};

Outcome ofTwoImages(Context& context, const Problem& problem) {
    const Motion motion = motionIn(context);
    const std::optional<double> smoothness = smoothnessIn(context);
    // A stage must not depend on hand work.
    const auto staged = [&](const std::string& name, const std::function<Handle()>& make) -> Value {
        const std::string stage = fmt::format("{}({},{},{})", name, static_cast<int>(motion),
                                              context.choice(use), context.number(reach));
        return problem.landmarks.empty()
                   ? context.remember(stage, [&] { return Values{make()}; }).front()
                   : make();
    };
    LinearFit fit = *heldIn<LinearFit>(staged("linear", [&] {
        return Handle::of(fitLinearly(context.device.share(0, 0), problem, motion));
    }));
    const Geometry& fixed = problem.fixed.geometry;
    Transform transform{fixed, fit.affine};
    // Images that are strongly bent agree only a little before that is undone.
    if (smoothness && fit.flaw(context.number(leastAgreement) / 2).empty()) {
        const BentFit bent = *heldIn<BentFit>(staged(fmt::format("field of {}", *smoothness), [&] {
            const BentFit made = deform(context.device.share(0.3, 0.3), problem, fit, *smoothness);
            return Handle::of(made, made.transform.bytes());
        }));
        transform = bent.transform;
        fit = bent.linear;
    }
    if (const std::string flaw = fit.flaw(context.number(leastAgreement)); !flaw.empty()) {
        context.failure = fmt::format("The images could not be registered: {}. Check that they "
                                      "show the same thing, or place landmarks to start from.",
                                      flaw);
        return {{fixed, fit.rough}, fit.agreement};
    }
    if (isRegionOfMoving(context, problem)) {
        context.failure = "The region fits the moving image better than the fixed one, so the "
                          "scans seem to be swapped. Open first the scan that the region was drawn "
                          "on. If they are not swapped, set Least agreement to 0.";
    }
    if (fit.leftOver > 0) {
        context.notices.push_back(
            fmt::format("The images differ by more than a shift and a turn, so parts stay up to "
                        "{:.3g} {} apart. The affine method lines them up.",
                        fit.leftOver, fixed.unit));
    }
    return {transform, fit.agreement};
}

/// Cubes of the moving image, of which only the borders are drawn.
Image gridOver(const Device& device, const Geometry& moving, const Transform& transform) {
    constexpr double across = 20;
    Geometry cells = moving;
    const Vec3 extent{moving.spacing[0] * static_cast<double>(moving.size[0]),
                      moving.spacing[1] * static_cast<double>(moving.size[1]),
                      moving.isVolume() ? moving.spacing[2] * static_cast<double>(moving.size[2])
                                        : 0};
    const double side = std::ranges::max(extent) / across;
    for (int axis = 0; axis < (moving.isVolume() ? 3 : 2); ++axis) {
        cells.size[axis] = std::max<Index>(std::llround(extent[axis] / side), 1);
        cells.spacing[axis] = extent[axis] / static_cast<double>(cells.size[axis]);
        cells.origin =
            cells.origin + cells.axes[axis] * ((cells.spacing[axis] - moving.spacing[axis]) / 2);
    }
    std::vector<std::uint8_t> parities(voxelCount(cells.size));
    for (Index i = 0; std::uint8_t& parity : parities) {
        const auto [x, y, z] = voxelAt(cells.size, i++);
        parity = 1 + x % 2 + 2 * (y % 2) + 4 * (z % 2);
    }
    Image drawn = resampled(
        device, {cells, listAsImage<std::uint8_t>(parities).channels, Content::Labels}, transform);
    // A colour that shows on a bright section and on a dark scan.
    drawn = withSegments(drawn, std::vector<std::pair<std::string, Rgb>>(8, {"", {0, 0.65, 1}}));
    drawn.emphasis = Emphasis::Mesh;
    return drawn;
}

Numbers numbersOf(const Context& context, const Outcome& outcome) {
    const Transform& transform = outcome.transform;
    const Vec3 centre = transform.grid.centre();
    std::string name = context.choice(method);
    name[0] = static_cast<char>(std::toupper(name[0]));
    Numbers numbers{agreementNumber(context, outcome.agreement),
                    {.key = "deformable",
                     .label = "Registration",
                     .value = name == "Deformable" ? 1.0 : 0.0,
                     .words = name}};
    if (context.failure.empty()) {
        numbers.push_back(
            {"shift", "Shift", length(transform.affine(centre) - centre), transform.grid.unit});
        numbers.push_back({"rotation", "Rotation", transform.affine.angle(), "\u00b0"});
        numbers.push_back({"least_jacobian", "Least Jacobian",
                           leastJacobianOf(context.device.share(1, 1), transform), "",
                           NamedNumber::Detail});
    }
    return numbers;
}

Values run(Context& context) {
    const Image& moving = context.image("moving");
    const Problem problem = problemIn(context);
    const Outcome outcome = ofTwoImages(context, problem);
    const Transform& transform = outcome.transform;
    const Device device = context.device.share(0.9, 0.9);
    Image image = resampled(device, moving, transform);
    image.emphasis = Emphasis::Faint;
    Numbers numbers = numbersOf(context, outcome);
    const Residuals residuals = residualsOf(problem.landmarks, context.handWork("landmarks").grid,
                                            std::bind_front(&Transform::inverseAt, &transform));
    if (!problem.landmarks.empty()) {
        numbers.insert(numbers.end(), residuals.numbers.begin(), residuals.numbers.end());
    }
    return {image,
            context.flag(field) ? displacementsOf(device, transform) : Value(),
            context.flag(grid) ? gridOver(device, moving.geometry, transform) : Value(),
            numbers,
            problem.landmarks.empty() ? Value() : residuals.lines,
            Handle::of(transform, transform.bytes())};
}

} // namespace
} // namespace registering

Operation registerOperation() {
    using namespace registering;
    Param smoothness = smoothnessParam();
    // A supple field squeezes what is new in the moving image, such as an ablation zone.
    smoothness.suggest = [usual = smoothness.suggest](const Context& context) {
        Suggestion suggestion = usual(context);
        suggestion.value *= context.choice(use) == "around" ? 4 : 1;
        return suggestion;
    };
    Port moving = movingPort("moving", "Moving image");
    moving.request = "Open the second or later image, which is to be lined up with the first.";
    moving.isOfOtherImage = true;
    Port exclude = optionalMaskPort("exclude", "Leave out");
    exclude.isMoved = true;

    ToolSpec landmarks = landmarkTool("landmarks");
    landmarks.isOfferedDownstream = true;
    landmarks.help = "Click a feature in the moving image, on the right, and then the same one on "
                     "the left. Delete removes the last pair.";
    return {
        .id = "register",
        .label = "Register",
        .help = "Lines a moving image up with a fixed one, of the same or another modality.",
        .inputs = {{"fixed", "Fixed image", Kind::Picture},
                   moving,
                   optionalMaskPort("region", "Region"),
                   exclude},
        .attached = {{.key = "landmarks", .label = "Landmarks", .kind = Kind::HandWork}},
        .outputs =
            {{"image", "Registered image", Kind::Picture},
             {"field", "Displacement field", Kind::Coordinates},
             {.key = "grid", .label = "Deformation grid", .kind = Kind::Labels, .isAside = true},
             {"numbers", "Numbers", Kind::NumberList},
             {.key = "landmarks", .label = "Landmarks", .kind = Kind::Shapes, .isAside = true},
             transformPort()},
        .params = {method, smoothness, grid, use, reach, leastAgreement, field},
        .tools = {landmarks},
        .run = run,
        .movesImages = true};
}

} // namespace voxcaliper
