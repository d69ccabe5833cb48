#include "engine/display/drafter.h"

#include "engine/data/sketch.h"
#include "engine/data/tiles.h"
#include "engine/display/glimpse.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace voxcaliper {

namespace drafting {
namespace {

using Clock = std::chrono::steady_clock;

bool readsObjects(const Step& step) {
    const Kind kind = step.operation->inputs.front().kind;
    return kind == Kind::Labels || kind == Kind::Shapes;
}

bool runsOnAPart(const Step& step) {
    const Operation& operation = *step.operation;
    return !operation.picksBox && std::ranges::none_of(operation.inputs, &Port::isOverTime) &&
           (operation.worksInTiles || operation.inputs.front().kind == Kind::Shapes);
}

/// Whether every few voxels give about the same picture, as with a threshold.
bool mayBeCoarse(const Pipeline& pipeline) {
    return std::ranges::all_of(pipeline.steps(), [](const Step& step) {
        return step.operation->reach || readsObjects(step);
    });
}

Patch coarseAround(const Geometry& grid, const std::vector<Patch>& sights, Index mostVoxels) {
    std::vector<Vec3> corners;
    for (const Patch& sight : sights) {
        corners.push_back(grid.positionOf(asPoint(sight.first)));
        corners.push_back(
            grid.positionOf(asPoint(sight.first) + asPoint(sight.size) - Vec3{1, 1, 1}));
    }
    return patchAround(grid, corners, mostVoxels, maxAxisLength);
}

/// It moves in steps, so that a small pan asks for no other draft.
Patch middleOf(const Geometry& grid, const std::vector<Patch>& sights, Index mostVoxels) {
    Patch patch{.size = grid.size};
    while (voxelCount(patch.size) > mostVoxels) {
        Index& longest = *std::ranges::max_element(patch.size);
        longest = longest * 7 / 8;
    }
    for (int axis = 0; axis < 3; ++axis) {
        // Slices cross where each is thinnest.
        const Patch thinnest =
            std::ranges::min(sights, {}, [&](const Patch& own) { return own.size[axis]; });
        const Index step = divideRoundingUp(patch.size[axis], 8);
        const Index first =
            thinnest.first[axis] + (thinnest.size[axis] - patch.size[axis] + step) / 2;
        patch.first[axis] =
            std::clamp(first / step * step, Index{0}, grid.size[axis] - patch.size[axis]);
    }
    return patch;
}

Patch partToDraft(const Pipeline& pipeline, const Geometry& grid, std::vector<Patch> sights,
                  const Device& device) {
    const Index mostVoxels = std::min(Index{grid.isVolume() ? 2 : 1} << (device.isCuda() ? 23 : 20),
                                      divideRoundingUp(voxelCount(grid.size), 4));
    if (sights.empty()) {
        sights.push_back({.size = grid.size});
    }
    return (mayBeCoarse(pipeline) ? coarseAround : middleOf)(grid, sights, mostVoxels);
}

/// One of every voxel has the image's own, and never those of a sketch.
Image cutOut(const Image& image, const Patch& patch) {
    const auto& [x, y, z] = patch.first;
    const auto& [width, height, depth] = patch.size;
    return patch.stride == Size3{1, 1, 1} && image.isChunked()
               ? partOf(image, {patch.first, {x + width, y + height, z + depth}})
               : patch.cutFrom(image);
}

/// By step, what the last whole run of the same image has used.
std::map<std::string, UsedParams> usedBefore(const Document& document, const Preview* last) {
    std::map<std::string, UsedParams> used;
    for (const Step& step : document.pipeline.steps()) {
        if (last != nullptr && last->document.itemOpening() == document.itemOpening() &&
            last->steps.contains(step.id) && last->steps.at(step.id).error.empty() &&
            last->document.pipeline.step(step.id).operation == step.operation) {
            used[step.id] = last->steps.at(step.id).params;
        }
    }
    return used;
}

Preview draftOfPart(Evaluator& whole, const Patch& patch, const Drafter::Job& job,
                    const Device& device) {
    const Document& document = job.document;
    const auto before =
        usedBefore(document, mayBeCoarse(document.pipeline) ? nullptr : job.last.get());
    Document fixed = document;
    for (const auto& [id, used] : before) {
        fixAutomaticValues(fixed.pipeline, document.pipeline.step(id), used);
    }
    std::set<Ref> roles;
    std::ranges::transform(document.item().sources, std::inserter(roles, roles.end()),
                           &Source::role);
    Evaluator onPart = whole.withStandIns(
        fixed, roles, fmt::format("draft{}{}{}", patch.first, patch.size, patch.stride),
        [&](const Image& image) { return cutOut(image, patch); });
    Preview draft = makeDraft(whole, &onPart, device, job.target);
    for (auto& [id, report] : draft.steps) {
        for (auto& [key, used] : report.params) {
            if (before.contains(id) && !document.pipeline.step(id).settings.contains(key)) {
                used = before.at(id).at(key);
            }
        }
        if (!report.error.empty() && !report.isPrompt) {
            report = {
                .inputs = report.inputs,
                .error =
                    "The part in view gives no result. The whole image is still being measured.",
                .isPrompt = true};
        }
    }
    draft.notices.emplace_back(
        patch.stride == Size3{1, 1, 1}
            ? "Provisional: so far only the middle of the view is measured. Pan to try other "
              "places."
            : "Provisional: so far only a coarse copy of what is in view is measured.");
    return draft;
}

Preview draftOfSources(Evaluator& whole, const DisplayTarget& target, const Device& device) {
    Preview draft = makeDraft(whole, nullptr, device, target);
    for (const Step& step : whole.document().pipeline.steps()) {
        draft.steps[step.id] = {.error = "The image is still being read.", .isPrompt = true};
    }
    return draft;
}

} // namespace
} // namespace drafting

Drafter::Drafter(Job job, Cache& cache, std::function<void(Preview)> show)
    : job_(std::move(job)), cache_(cache), show_(std::move(show)) {
    job_.target.mostVertices = 0; // The 3D camera would turn to the surface of a part.
}

Device Drafter::watching(const Device& device) {
    due_ = drafting::Clock::now() + job_.patience;
    return device.watchedBy([this, device](double share) {
        if (drafting::Clock::now() >= due_ && update(device.watchedBy({}))) {
            due_ = drafting::Clock::now() + std::chrono::milliseconds(100);
        }
        device.checkpoint(share);
    });
}

void Drafter::lookAt(std::vector<Patch> sights) {
    const std::scoped_lock lock(mutex_);
    job_.sights = std::move(sights);
}

bool Drafter::update(const Device& device) {
    using namespace drafting;
    const Document& document = job_.document;
    Evaluator whole(document, cache_, device);
    whole.acceptSketches();
    if (!std::ranges::all_of(document.item().sources, [&](const Source& source) {
            return whole.storedForShow(source, document.currentItem) != nullptr;
        })) {
        return false;
    }
    const Image main = whole.allChannels(Ref(mainRole), document.currentItem);
    bool hasSketch = false;
    bool runsSteps = mayNeedTiles(main) && !document.pipeline.steps().empty() &&
                     std::ranges::all_of(document.pipeline.steps(), runsOnAPart);
    for (const Source& source : document.item().sources) {
        const Image image = whole.allChannels(source.role, document.currentItem);
        hasSketch = hasSketch || isSketch(image);
        runsSteps = runsSteps && image.geometry == main.geometry;
    }
    std::unique_lock lock(mutex_);
    const Patch patch =
        runsSteps ? partToDraft(document.pipeline, main.geometry, job_.sights, device) : Patch();
    lock.unlock();
    if (job_.isInSight && !shown_) {
        shown_ = patch;
    }
    if (shown_ == patch || !(runsSteps || hasSketch)) {
        return true;
    }
    Preview draft = runsSteps ? draftOfPart(whole, patch, job_, device)
                              : draftOfSources(whole, job_.target, device);
    if (std::ranges::none_of(draft.layers, [&](const Layer& layer) {
            return layer.hasVoxels() && layer.isShownIn(document) && layer.texels.empty();
        })) {
        shown_ = patch;
        show_(std::move(draft));
    }
    return true;
}

} // namespace voxcaliper
