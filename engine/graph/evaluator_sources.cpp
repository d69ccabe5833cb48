#include "engine/data/levels.h"
#include "engine/data/sketch.h"
#include "engine/data/text.h"
#include "engine/graph/evaluator.h"
#include "engine/graph/lining_up.h"
#include "engine/graph/off_thread.h"

#include <fmt/ranges.h>

// The evaluator's work on an item's sources: reading them, and placing them against each other.
namespace voxcaliper {

namespace {

std::string storedKey(const Item& item, const Source& source) {
    if (!source.sample.empty()) {
        return fmt::format("{}@{}", source.sample, source.options.time);
    }
    // A segmentation is put on the main image's grid.
    const Source& main = item.sources.front();
    return fmt::format("source({},{},{},{}{},{})", source.opening, source.options.time,
                       source.options.answers, main.sample, main.sample.empty() ? main.opening : 0,
                       main.options.answers);
}

constexpr const char* sketchMark = " sketched";

std::string markOf(const Image& image) {
    return isSketch(image) ? sketchMark : "";
}

std::string gridKey(const Geometry& grid) {
    return fmt::format("{}{}{}{}{}", grid.spacing, grid.spacingIsKnown, grid.unit, grid.origin,
                       grid.axes);
}

const Geometry& gridIn(const ResultPtr& result) {
    return std::get<Image>(result->outputs.front()).geometry;
}

bool comparesTwo(const Pipeline& pipeline) {
    return std::ranges::any_of(pipeline.steps(),
                               [](const Step& step) { return step.operation->takesPair(); });
}

bool movesImages(const Step& step) {
    return step.operation->movesImages;
}

/// The source that a value comes from by first inputs. Empty where a step has moved it.
Ref sourceBehind(const Pipeline& pipeline, Ref ref) {
    while (!stepIdOf(ref).empty()) {
        const Step& step = pipeline.step(stepIdOf(ref));
        ref = movesImages(step) ? Ref() : step.mainInput();
    }
    return ref;
}

} // namespace

ResultPtr Evaluator::storedForShow(const Source& source, std::size_t item) const {
    const std::string key = storedKey(document_.items[item], source);
    ResultPtr whole = cache_.find(key);
    return whole && hasOverview(std::get<Image>(whole->outputs.front()))
               ? whole
               : cache_.find(key + sketchMark);
}

ResultPtr Evaluator::stored(const Ref& role, std::size_t item) {
    const Item& all = document_.items[item];
    const std::string key = storedKey(all, all.source(role));
    const auto load = [&] {
        std::optional<Geometry> reference;
        if (role != all.sources.front().role) {
            reference = gridIn(stored(all.sources.front().role, item));
        }
        device_.checkpoint(0);
        Source source = all.source(role);
        source.options.maySketch = acceptsSketches_;
        Loaded loaded;
        // Where steps follow, the progress is theirs to tell.
        runOffThread(document_.pipeline.steps().empty() ? device_ : device_.share(0, 0),
                     [&](const Device& cpu) { loaded = source.load(source, reference, cpu); });
        loaded.image.isAsStored = !source.array;
        return Result{
            .outputs = {loaded.image}, .notices = loaded.notices, .provenance = loaded.provenance};
    };
    if (!acceptsSketches_) {
        return cached(key, load);
    }
    ResultPtr known = storedForShow(all.source(role), item);
    known = known ? known : cache_.find(key);
    Result result = known ? *known : load();
    return cached(key + markOf(std::get<Image>(result.outputs.front())), [&] { return result; });
}

Image Evaluator::allChannels(const Ref& role, std::size_t item) {
    return placed(role, item).image;
}

Geometry Evaluator::storedGridOf(const Source& source, std::size_t item) {
    const std::vector<Source>& all = document_.items[item].sources;
    const Pipeline& pipeline = document_.pipeline;
    const bool isMain = source.role == all.front().role;
    Geometry own = gridIn(stored(source.role, item));
    // Only measuring between masks makes a main image take its spacing from a layer.
    const bool takesSpacing = isMain && !own.spacingIsKnown[0] && comparesTwo(pipeline);
    const bool mayLackPlace = own.spacingIsKnown[0] && own.origin == Vec3{} &&
                              std::ranges::none_of(pipeline.steps(), movesImages);
    for (const Source& other : all) {
        if (other.role == source.role || isMain == (other.role == all.front().role) ||
            !(takesSpacing || mayLackPlace)) {
            continue;
        }
        const Geometry theirs =
            isMain ? gridIn(stored(other.role, item)) : storedGridOf(other, item);
        if (takesSpacing
                ? theirs.size == own.size && theirs.spacingIsKnown[0]
                : mayLackPlaceOf(own, theirs) && !(isMain && mayLackPlaceOf(theirs, own)) &&
                      matchesVoxels(all, source, other)) {
            return theirs;
        }
    }
    return own;
}

const Evaluator::Placed& Evaluator::placed(const Ref& role, std::size_t item) {
    if (const auto known = placed_.find({role, item}); known != placed_.end()) {
        return known->second;
    }
    const Item& all = document_.items[item];
    const Source& source = all.source(role);
    const Source& main = all.sources.front();
    Placed made{std::get<Image>(stored(role, item)->outputs.front())};
    Geometry& grid = made.image.geometry;
    std::vector<std::string> notices;
    if (const Geometry own = std::exchange(grid, storedGridOf(source, item)); own != grid) {
        notices.push_back(fmt::format(
            "\"{}\" has no spacing or position, so it takes those of the other file of its size.",
            source.name()));
    }
    if (role != main.role) {
        const Geometry before = storedGridOf(main, item);
        const Geometry after = allChannels(main.role, item).geometry;
        const Geometry own = std::exchange(grid, followCalibration(grid, before, after));
        made.isLeftBehind = before.spacingIsKnown[0] && before != after && grid == own &&
                            source.calibration == Calibration();
        if (made.isLeftBehind) {
            notices.push_back(fmt::format("\"{}\" is on another voxel grid than the image that was "
                                          "calibrated, so it keeps its own scale.",
                                          source.name()));
        }
    }
    addNotices(notices, calibrate(source, grid));
    made.key = storedKey(all, source) + markOf(made.image) + gridKey(grid);
    cached(fmt::format("{}{}", made.key, notices), [&] { return Result{.notices = notices}; });
    return placed_[{role, item}] = std::move(made);
}

void Evaluator::checkLinedUp(const Step& step, const Context& context, std::size_t item) {
    const std::vector<Port>& ports = step.operation->inputs;
    if (ports.size() < 2 || movesImages(step) || !context.isFed(ports[1].key)) {
        return;
    }
    const auto* first = std::get_if<Image>(&context.inputs.at(ports[0].key));
    const auto* second = std::get_if<Image>(&context.inputs.at(ports[1].key));
    if (first == nullptr || second == nullptr) {
        return;
    }
    const Answers answers = answersOf(document_.items[item].sources);
    checkFramesAgree(answers, first->geometry, second->geometry);
    const Ref firstRole = sourceBehind(document_.pipeline, step.inputs.at(ports[0].key));
    const Ref secondRole = sourceBehind(document_.pipeline, step.inputs.at(ports[1].key));
    if (firstRole.empty() || secondRole.empty()) {
        return;
    }
    const Placed& one = placed(firstRole, item);
    const Placed& other = placed(secondRole, item);
    checkSizesAgree(answers, one.image.geometry, other.image.geometry);
    if (one.isLeftBehind != other.isLeftBehind) {
        settle(answers, frameDoubt(),
               "One image was calibrated, and the other lies on another grid and keeps its own "
               "scale, so the two may not line up. Calibrate both.");
    }
}

} // namespace voxcaliper
