#include "engine/display/glimpse.h"

#include "engine/graph/tools.h"
#include "engine/graph/typed_lengths.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

namespace voxcaliper {

namespace glimpsing {
namespace {

bool differInSettingsAlone(const Document& before, const Document& now) {
    const auto isAlike = [](Step first, const Step& second) {
        first.settings = second.settings;
        first.units = second.units;
        return first == second;
    };
    return before.items == now.items && before.currentItem == now.currentItem &&
           before.attached == now.attached &&
           std::ranges::equal(before.pipeline.steps(), now.pipeline.steps(), isAlike);
}

/// Those with other settings, and all that follow from them. No result of a draft is whole.
std::set<std::string> changedSteps(const Preview& shown, const Document& now) {
    const Document& before = shown.document;
    std::set<std::string> changed;
    for (const Step& step : now.pipeline.steps()) {
        if (shown.isDraft || step != before.pipeline.step(step.id) ||
            now.windowFor(step) != before.windowFor(step) ||
            std::ranges::any_of(step.inputs | std::views::values,
                                [&](const Ref& ref) { return changed.contains(stepIdOf(ref)); })) {
            changed.insert(step.id);
        }
    }
    return changed;
}

bool runsOnParts(const Step& step, const Preview& shown) {
    const Document& document = shown.document;
    const StepReport& report = shown.steps.at(step.id);
    const auto isOnTheGrid = [&](const Value& value) {
        const auto* image = std::get_if<Image>(&value);
        return image != nullptr &&
               (shown.isDraft || image->geometry == shown.layers.front().image.geometry);
    };
    return step.operation->reach && report.error.empty() &&
           std::ranges::all_of(step.inputs | std::views::values,
                               [&](const Ref& ref) {
                                   return isOnTheGrid(namesSource(ref) ? shown.sources.at(ref)
                                                                       : shown.outputOf(ref));
                               }) &&
           std::ranges::all_of(step.operation->attached, [&](const Port& port) {
               return editsFor(document.pipeline, step, port, document.item()).empty();
           });
}

/// The objects of a label image are drawn by that image.
bool isDrawn(const Layer& layer, const Document& document) {
    return layer.isShownIn(document) &&
           (!layer.shapes || layer.shapes->form != Shapes::Form::Labels);
}

double reachOf(const Step& step) {
    const Reach reach = step.operation->reach.value_or(Reach::unbounded());
    double sum = reach.isUnbounded ? infinity : 0;
    for (const auto& [key, multiple] : reach.lengths) {
        if (const auto typed = step.settings.find(key); typed != step.settings.end()) {
            sum += multiple * std::get<double>(typed->second);
        }
    }
    return sum;
}

/// How the parts are cut: with up to so many blocks around each sight, and so many voxels along
/// each side of a block.
struct Cut {
    Index halo;
    Index stride;

    Patch around(const Patch& sight, const Geometry& grid, const Vec3& wanted) const {
        Patch patch;
        for (int axis = 0; axis < 3; ++axis) {
            const Index own = patch.stride[axis] = grid.size[axis] > 1 ? stride : 1;
            const auto more =
                static_cast<Index>(std::min(wanted[axis], static_cast<double>(halo * own)));
            const Index end =
                std::min(sight.first[axis] + sight.size[axis] + more, grid.size[axis]);
            patch.first[axis] = std::max(sight.first[axis] - more, Index{0}) / own * own;
            patch.size[axis] = divideRoundingUp(end - patch.first[axis], own);
        }
        return patch;
    }
};

/// For each sight, the finest that together leave about a quarter of the work, or less of a large
/// image. Halos shrink first, and then the larger parts get coarser, so a close-up stays sharp.
std::vector<Cut> cutsFor(const std::vector<Patch>& sights, const Geometry& grid,
                         const Vec3& wanted) {
    constexpr Index leastHalo = 6;
    const Index most = std::min(voxelCount(grid.size) * 27 / 100, Index{6'000'000});
    std::vector<Cut> cuts(sights.size(), {16 * leastHalo, 1});
    for (;;) {
        std::vector<Index> blocks;
        std::ranges::transform(cuts, sights, std::back_inserter(blocks),
                               [&](const Cut& cut, const Patch& sight) {
                                   return voxelCount(cut.around(sight, grid, wanted).size);
                               });
        if (std::reduce(blocks.begin(), blocks.end()) <= std::max(most, std::ssize(sights))) {
            return cuts;
        }
        const bool halosShrink = cuts.front().halo > leastHalo;
        const Index largest = std::ranges::max(blocks);
        for (std::size_t i = 0; Cut& cut : cuts) {
            cut.halo /= halosShrink ? 2 : 1;
            cut.stride *= !halosShrink && 2 * blocks[i++] > largest ? 2 : 1;
        }
    }
}

void shortenLengthsInVoxels(Pipeline& pipeline, const Step& step, Index stride) {
    for (const Param& param : step.operation->params) {
        if (param.isInVoxels) {
            const double length = std::get<double>(step.settings.at(param.key));
            pipeline.set(step.id, param.key,
                         std::max(length / static_cast<double>(stride), param.limits.low));
        }
    }
}

} // namespace
} // namespace glimpsing

bool fixAutomaticValues(Pipeline& pipeline, const Step& step, const UsedParams& used) {
    bool wasAny = false;
    for (const Param& param : step.operation->params) {
        if ((param.suggest || param.suggestChoice) && !step.settings.contains(param.key) &&
            mattersIn(param, used)) {
            pipeline.set(step.id, param.key, used.at(param.key).value);
            wasAny = true;
        }
    }
    return wasAny;
}

const Glimpse::Part* Glimpse::partFor(const Patch& sight) const {
    const auto found = std::ranges::find(parts, sight, &Part::sight);
    return found == parts.end() ? nullptr : &*found;
}

std::set<std::string> stepsToGlimpse(const Preview& shown, const Document& changed) {
    using namespace glimpsing;
    if (!differInSettingsAlone(shown.document, changed)) {
        return {};
    }
    const std::set<std::string> stale = changedSteps(shown, changed);
    std::set<std::string> needed;
    for (const Layer& layer : shown.layers) {
        if (const std::string id = stepIdOf(layer.origin);
            stale.contains(id) && isDrawn(layer, changed)) {
            std::ranges::set_intersection(changed.pipeline.upstreamOf(id), stale,
                                          std::inserter(needed, needed.end()));
        }
    }
    const bool allRun = std::ranges::all_of(needed, [&](const std::string& id) {
        return runsOnParts(changed.pipeline.step(id), shown);
    });
    return allRun ? needed : std::set<std::string>();
}

Glimpse makeGlimpse(const Preview& shown, Evaluator& evaluator, const std::vector<Patch>& sights) {
    using namespace glimpsing;
    Glimpse glimpse{.document = evaluator.document(), .isExact = true};
    Document fixed = glimpse.document;
    const std::set<std::string> steps = stepsToGlimpse(shown, fixed);
    const Geometry& grid = shown.layers.front().image.geometry;
    std::set<Ref> unchanged;
    Vec3 wanted{};
    for (const std::string& id : steps) {
        const Step& step = glimpse.document.pipeline.step(id);
        glimpse.isExact &= !fixAutomaticValues(fixed.pipeline, step, shown.steps.at(id).params);
        const double reach =
            reachOf(withLengthsFor(fixed.pipeline.step(id), evaluator, fixed.currentItem));
        for (int axis = 0; axis < 3; ++axis) {
            wanted[axis] += grid.size[axis] > 1 ? std::ceil(reach / grid.spacing[axis]) + 1 : 0;
        }
        std::ranges::copy_if(step.inputs | std::views::values,
                             std::inserter(unchanged, unchanged.end()),
                             [&](const Ref& ref) { return !steps.contains(stepIdOf(ref)); });
    }
    const std::vector<Cut> cuts = cutsFor(sights, grid, wanted);
    for (std::size_t i = 0; const Patch& sight : sights) {
        const Cut cut = cuts[i++];
        if (glimpse.partFor(sight) != nullptr) {
            continue;
        }
        glimpse.isExact &=
            cut.stride == 1 && std::ranges::max(wanted) <= static_cast<double>(cut.halo);
        Document own = fixed;
        for (const std::string& id : steps) {
            shortenLengthsInVoxels(own.pipeline, fixed.pipeline.step(id), cut.stride);
        }
        const Patch patch = cut.around(sight, grid, wanted);
        Evaluator onPart = evaluator.withStandIns(
            own, unchanged, fmt::format("part{}{}{}", patch.first, patch.size, patch.stride),
            [&](const Image& whole) { return patch.cutFrom(whole); });
        Glimpse::Part& part = glimpse.parts.emplace_back(sight, cut.stride > 1);
        for (const Layer& layer : shown.layers) {
            const bool isWanted = steps.contains(stepIdOf(layer.origin)) && !layer.texels.empty();
            const Value value = isWanted ? onPart.value(layer.origin, fixed.currentItem) : Value();
            if (const auto* image = std::get_if<Image>(&value)) {
                part.images[layer.ref] = *image;
            }
        }
    }
    return glimpse;
}

} // namespace voxcaliper
