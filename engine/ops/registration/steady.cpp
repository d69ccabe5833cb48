#include "engine/data/chart.h"
#include "engine/data/grids.h"
#include "engine/ops/maps.h"
#include "engine/ops/measures/mask_pair.h"
#include "engine/ops/registration/fit_form.h"
#include "engine/ops/registration/transform_port.h"
#include "engine/registration/drift.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace steadying {
namespace {

using namespace registration;
using Frames = std::vector<DriftFollower::Frame>;

const Param method = methodParam("shift", false);
const Param leastAgreement =
    leastAgreementParam([](const Context& context) { return context.image("image").geometry; });

/// Hot pixels and a sensor's grain do not drift. Nor does what the blur makes of the border.
Image withoutGrain(const Device& device, const Image& frame) {
    const Geometry& grid = frame.geometry;
    const double width = (grid.isVolume() ? 1.5 : 2.5) * grid.finestSpacing();
    Voxel first{};
    Voxel last{};
    for (int axis = 0; axis < 3; ++axis) {
        first[axis] =
            std::min(static_cast<Index>(2 * width / grid.spacing[axis]), grid.size[axis] / 8);
        last[axis] = grid.size[axis] - 1 - first[axis];
    }
    return onGrid(device, smoothed(device, asScalar(device, frame), width),
                  partOf(grid, first, last));
}

Frames follow(const Context& context) {
    DriftFollower follower(motionIn(context), context.number(leastAgreement));
    Frames frames;
    for (int time = 0; time < context.times.count; ++time) {
        const double done = 1.0 * time / context.times.count;
        Context then = context;
        then.device = context.device.share(done, done);
        then.inputs = context.times.inputsAt(time);
        const Image frame = matchedPartOf(then.image("image"));
        if (time == 0 && then.isFed("region")) {
            follower.limitTo(
                maskWithin(then.device, distanceFrom(then, "region", frame.geometry), {0, 0}));
        }
        frames.push_back(follower.follow(then.device, withoutGrain(then.device, frame)));
    }
    return frames;
}

Vec3 driftOf(const DriftFollower::Frame& frame, const Geometry& grid) {
    return frame.affine(grid.centre()) - grid.centre();
}

Numbers numbersOf(const Context& context, const DriftFollower::Frame& frame, const Geometry& grid) {
    const Vec3 drift = driftOf(frame, grid);
    Numbers numbers{{"drift", "Drift", length(drift), grid.unit, NamedNumber::Answer}};
    for (int axis = 0; axis < (grid.isVolume() ? 3 : 2); ++axis) {
        numbers.push_back({fmt::format("drift_{}", "xyz"[axis]),
                           fmt::format("Along {}", "xyz"[axis]), dot(drift, grid.axes[axis]),
                           grid.unit});
    }
    if (motionIn(context) != Motion::Shift) {
        numbers.push_back({"rotation", "Rotation", frame.affine.angle(), "\u00b0"});
    }
    numbers.push_back(agreementNumber(context, frame.agreement));
    return numbers;
}

Chart chartOf(const Frames& frames, const Geometry& grid) {
    Chart chart{.label = "Time point",
                .isLine = true,
                .heightUnit = grid.unit,
                .heightLabel = "Drift",
                .columns = {"time", "drift", grid.unit}};
    for (const DriftFollower::Frame& frame : frames) {
        chart.heights.push_back(frame.flaw.empty() ? length(driftOf(frame, grid)) : NAN);
    }
    return chart;
}

TablePtr tableOf(const Context& context, const Frames& frames, const Geometry& grid) {
    Table table;
    for (double time = 0; const DriftFollower::Frame& frame : frames) {
        table.addRow();
        table.set("time", time++);
        for (const NamedNumber& number : numbersOf(context, frame, grid)) {
            table.set(number.key, frame.flaw.empty() ? number.value : NAN);
        }
        table.set("unit", grid.unit);
    }
    return std::make_shared<const Table>(std::move(table));
}

Values run(Context& context) {
    if (context.times.count < 2) {
        throw Error("The image has only one time point, so there is no drift to correct. If the "
                    "slices of a stack are its time points, use Align sections.");
    }
    const Values stage = context.remember(
        fmt::format("drift({},{})", context.choice(method), context.number(leastAgreement)), [&] {
            const Frames frames = follow(context);
            return Values{Handle::of(frames, static_cast<Index>(std::span(frames).size_bytes()))};
        });
    const Frames& frames = *heldIn<Frames>(stage.front());
    const DriftFollower::Frame& frame = frames.at(context.time);
    if (!frame.flaw.empty()) {
        context.failure = fmt::format(
            "Time point {} could not be registered to those before it: {}. To keep it all the "
            "same, set Least agreement to 0.",
            context.time, frame.flaw);
    }
    if (const auto chained = std::ranges::find(frames, true, &DriftFollower::Frame::isChained);
        chained != frames.end() && !context.isFed("region")) {
        context.notices.push_back(fmt::format(
            "By time point {} little is left as it was at the start, so the drift also holds the "
            "objects' common motion. If something stays in place, choose its mask as the Region.",
            chained - frames.begin()));
    }
    const Image& image = context.image("image");
    const Transform transform{image.geometry, frame.affine};
    return {resampled(context.device.share(1, 1), image, transform),
            numbersOf(context, frame, image.geometry), chartOf(frames, image.geometry),
            tableOf(context, frames, image.geometry), Handle::of(transform)};
}

} // namespace
} // namespace steadying

Operation steadyOperation() {
    using namespace steadying;
    Port image = movingPort("image", "Time lapse");
    Port region = optionalMaskPort("region", "Region");
    image.isOverTime = region.isOverTime = true;
    return {.id = "steady",
            .label = "Drift correction",
            .help = "Holds every time point of a time lapse in the place of the first.",
            .inputs = {image, region},
            .outputs = {{"image", "Steadied image", Kind::Picture},
                        {"numbers", "Numbers", Kind::NumberList},
                        {"chart", "Drift over time", Kind::Chart},
                        {"table", "Drift at each time point", Kind::Table},
                        transformPort()},
            .params = {method, leastAgreement},
            .run = run,
            .movesImages = true};
}

} // namespace voxcaliper
