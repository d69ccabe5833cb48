#include "engine/display/drafter.h"

#include "engine/data/sketch.h"
#include "engine/data/tiles.h"
#include "kernels/runtime/error.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace voxcaliper {

namespace drafting {
namespace {

bool runsOnAPart(const Step& step) {
    const Operation& operation = *step.operation;
    return !operation.picksBox && std::ranges::none_of(operation.inputs, &Port::isOverTime) &&
           (operation.worksInTiles || operation.inputs.front().kind == Kind::Shapes);
}

/// It moves in steps, so that after a small pan the cache still has its slow stages.
VoxelBox boxAround(std::vector<Patch> sights, Image image, const Device& device) {
    const Geometry grid = image.geometry;
    const Index mostVoxels = std::min(Index{grid.isVolume() ? 2 : 1} << (device.isCuda() ? 23 : 20),
                                      divideRoundingUp(voxelCount(grid.size), 4));
    Size3& size = image.geometry.size;
    // A box that needed tiles itself would be no quicker than the pass.
    while (voxelCount(size) > (fitsEasily(image) ? mostVoxels : 1)) {
        Index& longest = *std::ranges::max_element(size);
        longest = longest * 7 / 8;
    }
    sights.push_back({.size = grid.size});
    VoxelBox box;
    for (int axis = 0; axis < 3; ++axis) {
        // Slices cross where each is thinnest.
        const Patch thinnest =
            std::ranges::min(sights, {}, [&](const Patch& own) { return own.size[axis]; });
        const Index step = divideRoundingUp(size[axis], 8);
        const Index first = thinnest.first[axis] + (thinnest.size[axis] - size[axis] + step) / 2;
        box.low[axis] = std::clamp(first / step * step, Index{0}, grid.size[axis] - size[axis]);
        box.end[axis] = box.low[axis] + size[axis];
    }
    return box;
}

Preview draftOfSources(Evaluator& whole, const DisplayTarget& target, const Device& device) {
    Preview draft = makeDraft(whole, nullptr, device, target);
    for (const Step& step : whole.document().pipeline.steps()) {
        draft.steps[step.id] = {.error = "The image is still being read.", .isPrompt = true};
    }
    return draft;
}

std::shared_ptr<const Glimpse> glimpseOver(const Preview& draft, Evaluator& whole,
                                           const std::vector<Patch>& sights) {
    if (sights.empty() || stepsToGlimpse(draft, draft.document).empty()) {
        return nullptr;
    }
    try {
        return std::make_shared<const Glimpse>(makeGlimpse(draft, whole, sights));
    } catch (const Error&) {
        return nullptr; // The whole preview reports it, if it holds for the whole image.
    }
}

} // namespace
} // namespace drafting

Drafter::Drafter(Job job, Cache& cache, Show show)
    : job_(std::move(job)), cache_(cache), show_(std::move(show)), sights_(job_.sights) {}

Preview Drafter::makeWhole(const Device& device) {
    using Clock = std::chrono::steady_clock;
    Clock::time_point due = Clock::now() + job_.patience;
    const Device watched = device.watchedBy([&](double share) {
        if (Clock::now() >= due && update(device.watchedBy({}))) {
            due = Clock::now() + std::chrono::milliseconds(100);
        }
        device.checkpoint(std::clamp((share - stage_.from) / (stage_.to - stage_.from), 0.0, 1.0));
    });
    Evaluator evaluator(job_.document, cache_, watched);
    evaluator.onSettled([this](const Step& step, const UsedParams& used) {
        (*job_.settled)[{step.id, step.operation->id}] = used;
    });
    return makePreview(evaluator, watched, job_.target, [this](const Stage& stage) {
        const std::scoped_lock lock(mutex_);
        stage_ = stage;
    });
}

std::string Drafter::stageLabel() const {
    const std::scoped_lock lock(mutex_);
    return stage_.label;
}

void Drafter::lookAt(std::vector<Patch> sights) {
    const std::scoped_lock lock(mutex_);
    sights_ = std::move(sights);
}

Drafter::Subject Drafter::subjectIn(Evaluator& whole) {
    const Document& document = job_.document;
    const std::vector<Step>& steps = document.pipeline.steps();
    const Image main = whole.allChannels(Ref(mainRole), document.currentItem);
    Subject subject;
    bool runsSteps =
        mayNeedTiles(main) && !steps.empty() && std::ranges::all_of(steps, drafting::runsOnAPart);
    for (const Source& source : document.item().sources) {
        const Image image = whole.allChannels(source.role, document.currentItem);
        subject.hasSketch = subject.hasSketch || isSketch(image);
        runsSteps = runsSteps && image.geometry == main.geometry;
    }
    if (!runsSteps) {
        return subject;
    }
    Pipeline& fixed = subject.pipeline.emplace(document.pipeline);
    for (const Step& step : steps) {
        if (const auto used = job_.settled->find({step.id, step.operation->id});
            used != job_.settled->end()) {
            fixAutomaticValues(fixed, step, used->second);
        }
    }
    const std::scoped_lock lock(mutex_);
    subject.sights = sights_;
    return subject;
}

Preview Drafter::draftOfPart(Evaluator& whole, const Subject& subject, const Pipeline& pipeline,
                             const Device& device) const {
    const Document& document = job_.document;
    const Image main = whole.allChannels(Ref(mainRole), document.currentItem);
    const VoxelBox box = drafting::boxAround(subject.sights, main, device);
    Document fixed = document;
    fixed.pipeline = pipeline;
    std::set<Ref> roles;
    std::ranges::transform(document.item().sources, std::inserter(roles, roles.end()),
                           &Source::role);
    Evaluator onPart = whole.withStandIns(fixed, roles, fmt::format("draft{}{}", box.low, box.end),
                                          [&](const Image& image) { return partOf(image, box); });
    DisplayTarget target = job_.target;
    target.mostVertices = 0; // The 3D camera would turn to the surface of a part.
    Preview draft = makeDraft(whole, &onPart, device, target);
    bool mayChange = false;
    for (const Step& step : document.pipeline.steps()) {
        StepReport& report = draft.steps.at(step.id);
        const auto settled = job_.settled->find({step.id, step.operation->id});
        const Kind reads = step.operation->inputs.front().kind;
        mayChange = mayChange ||
                    (settled == job_.settled->end() && holdsValues(reads) && reads != Kind::Labels);
        for (auto& [key, used] : report.params) {
            if (settled != job_.settled->end() && !step.settings.contains(key)) {
                used = settled->second.at(key);
                used.isAutomatic = true;
            }
        }
        if (!report.error.empty() && !report.isPrompt) {
            report = {.inputs = report.inputs,
                      .error = "The dashed box gives no result.",
                      .isPrompt = true};
        }
    }
    draft.measuredBox = boundsAround(box.low, {box.end[0] - 1, box.end[1] - 1, box.end[2] - 1});
    const Size3 size = box.size();
    draft.notices.push_back(fmt::format(
        "Provisional: the numbers are of the dashed box of {} voxels, and its edges can distort "
        "them. While the whole image is being measured, the box follows the {}.{}",
        fmt::join(size.begin(), size.begin() + (main.geometry.isVolume() ? 3 : 2), " x "),
        subject.sights.size() > 1 ? "crosshair" : "view",
        mayChange ? " Automatic settings are still those of the box." : ""));
    return draft;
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
    const Subject subject = subjectIn(whole);
    const bool isInSight = job_.isInSight && !shown_ && subject.sights == job_.sights;
    if (isInSight || shown_ == subject || !(subject.pipeline || subject.hasSketch)) {
        return true;
    }
    Preview draft = subject.pipeline ? draftOfPart(whole, subject, *subject.pipeline, device)
                                     : draftOfSources(whole, job_.target, device);
    if (subject.hasSketch) {
        draft.notices.emplace_back("Only samples of the file are shown while it is being read. "
                                   "Zoom in to see a place in full.");
    }
    if (std::ranges::none_of(draft.layers, [&](const Layer& layer) {
            return layer.hasVoxels() && layer.isShownIn(document) && layer.texels.empty();
        })) {
        shown_ = subject;
        std::shared_ptr<const Glimpse> glimpse = glimpseOver(draft, whole, subject.sights);
        show_(std::move(draft), std::move(glimpse));
    }
    return true;
}

} // namespace voxcaliper
