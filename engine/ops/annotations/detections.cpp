#include "engine/detections/exports.h"
#include "engine/graph/operation.h"

#include "engine/detections/review.h"
#include "engine/detections/shown.h"
#include <fmt/format.h>

namespace voxcaliper {

namespace review {
namespace {

Handle handleOf(const Review& review) {
    return Handle::of(review, review.bytes());
}

Port reviewPort(const char* label) {
    return {.key = "detections",
            .label = label,
            .kind = Kind::Handle,
            .type = reviewType,
            .shapesOf = [](const Handle& handle, const Item& item, const Geometry& grid,
                           std::vector<std::string>& notices) {
                return shapesOver(*handle.as<Review>(), item, grid, notices);
            }};
}

DetectionSetPtr setIn(const Context& context) {
    return requireDetections(context.inputs.at("set"));
}

Suggestion forEachClass(Suggestion suggestion, const Context& context) {
    for (const DetectedClass& own : setIn(context)->classes) {
        suggestion.classes.push_back(own.name);
    }
    return suggestion;
}

Suggestion usualScore(const Context& context) {
    const ValueRange& scores = setIn(context)->scores;
    const double step = roundStepBelow((scores.high / 100 - scores.low / 100) * 1.001);
    const bool areShares = scores.low == 0 && scores.high == 1;
    return forEachClass({areShares ? 0.25 : scores.low, scores, step}, context);
}

Suggestion allOfThem(const Context& context) {
    const std::vector<std::int32_t>& starts = setIn(context)->found.starts;
    double most = 1;
    for (std::size_t i = 1; i < starts.size(); ++i) {
        most = std::max<double>(most, starts[i] - starts[i - 1]);
    }
    return forEachClass({most, {1, std::max(most, 2.0)}, 1}, context);
}

const Param score{
    .key = "score",
    .label = "Minimum score",
    .help =
        "Raise it for fewer false alarms, or lower it for fewer misses. AP and AR use all scores.",
    .suggest = usualScore,
    .isPerClass = true};

const Param iou{.key = "iou",
                .label = "Suppression IoU",
                .help = "Above this overlap, the weaker of two detections is dropped. Lower it if "
                        "objects are detected twice.",
                .suggest = [](const Context& context) { return forEachClass({0.5}, context); },
                .limits = {0, 1},
                .onlyWith = {"method", {"greedy"}},
                .isPerClass = true};

const Param sigma{.key = "sigma",
                  .label = "Soft-NMS sigma",
                  .help = "Each better detection multiplies a score by exp(-IoU\u00b2 / sigma). "
                          "Lower it to suppress more strongly.",
                  .suggest = [](const Context&) { return Suggestion{0.5, {0.01, 1}}; },
                  .limits = {1e-6, 1e6},
                  .onlyWith = {"method", {"soft"}}};

const Param most{.key = "max",
                 .label = "Maximum number",
                 .help =
                     "Each image keeps only this many detections, those with the highest scores.",
                 .suggest = allOfThem,
                 .limits = {0, 1e15},
                 .isPerClass = true};

const Param method{.key = "method",
                   .label = "Method",
                   .kind = ParamKind::Choice,
                   .help = "Greedy drops a detection that overlaps a better one. Soft (Soft-NMS) "
                           "lowers its score instead.",
                   .initial = "greedy",
                   .choices = {"greedy", "soft"},
                   .isAdvanced = true};

const Param overlap{
    .key = "overlap",
    .label = "Suppress by",
    .kind = ParamKind::Choice,
    .help =
        "Chooses whether the IoU of two detections is measured on their boxes or on their masks.",
    .initial = "box",
    .choices = {"box", "mask"},
    .isAdvanced = true};

const Param classAgnostic{.key = "class-agnostic",
                          .label = "Across classes",
                          .kind = ParamKind::Flag,
                          .help = "Lets detections of different classes suppress each other.",
                          .isAdvanced = true};

const Param showSuppressed{.key = "show-suppressed",
                           .label = "Show suppressed",
                           .kind = ParamKind::Flag,
                           .help = "Draws suppressed detections faintly, each with an arrow to the "
                                   "detection that suppressed it."};

const Param matchIou{.key = "match-iou",
                     .label = "Matching IoU",
                     .help = "A hit needs this overlap with the ground truth; AP ignores it. Lower "
                             "it to accept looser boxes.",
                     .suggest = [](const Context&) { return Suggestion{0.5, {0.05, 1}}; },
                     .limits = {0, 1}};

const Param type{.key = "type",
                 .label = "Match by",
                 .kind = ParamKind::Choice,
                 .help = "Chooses whether detections are compared with the ground truth by their "
                         "boxes (bbox) or their masks (segm).",
                 .initial = "bbox",
                 .choices = {"bbox", "segm"},
                 .choiceLabels = {"box (bbox)", "mask (segm)"},
                 .isAdvanced = true};

const Param maxDetections{.key = "max-detections",
                          .label = "Detections for AP",
                          .help = "AP and AR use this many detections per image and class (COCO's "
                                  "maxDets). Raise it for crowded images.",
                          .suggest = [](const Context&) { return Suggestion{100, {1, 1000}, 1}; },
                          .limits = {1, 1e15}};

void setLimit(DetectionLimits& limits, std::string_view key, double value) {
    if (key == most.key) {
        limits.most = static_cast<Index>(value);
    } else {
        (key == score.key ? limits.minScore : limits.maxOverlap) = value;
    }
}

DetectionFilter filterOf(Context& context) {
    const DetectionSet& set = *setIn(context);
    DetectionFilter filter{.all = {context.number(score), context.number(iou)},
                           .isClassAgnostic = context.flag(classAgnostic),
                           .usesMasks = context.choice(overlap) == "mask",
                           .softSigma =
                               context.choice(method) == "soft" ? context.number(sigma) : 0};
    filter.byClass.assign(set.classes.size(), filter.all);
    if (!context.params.at(most.key).isAutomatic) {
        setLimit(filter.all, most.key, context.number(most));
    }
    for (const auto& [key, used] : context.params) {
        const auto [param, name] = splitClassKey(key);
        if (name.empty()) {
            continue;
        }
        if (const std::optional<std::size_t> place = set.findClass(name)) {
            setLimit(filter.byClass[*place], param, std::get<double>(used.value));
        } else {
            context.notices.push_back(
                fmt::format("There is no class \"{}\", so its {} has no effect.", name, param));
        }
    }
    return filter;
}

bool dropsByScore(const DetectionSet& set, const DetectionFilter& filter) {
    return std::ranges::any_of(std::views::iota(std::size_t{0}, set.classes.size()), [&](auto i) {
        const std::vector<std::int32_t>& ranking = set.rankings[i];
        return !ranking.empty() &&
               filter.of(i).minScore >
                   (filter.softSigma > 0 ? 0 : set.found.all[ranking.back()].score);
    });
}

/// COCO's numbers need all scores. This selection stays the same while the lowest one is dragged.
std::shared_ptr<const Selection> uncutFor(const Context& context, DetectionFilter filter) {
    if (!setIn(context)->hasTruth || !dropsByScore(*setIn(context), filter)) {
        return nullptr;
    }
    std::string stage = fmt::format("uncut {} {} {} {}", filter.isClassAgnostic, filter.usesMasks,
                                    filter.softSigma, filter.all.most);
    for (DetectionLimits& limits : filter.byClass) {
        limits.minScore = -infinity;
        stage += fmt::format(" {} {}", limits.maxOverlap, limits.most);
    }
    const Values made = context.remember(stage, [&]() -> Values {
        return {handleOf({std::make_shared<const Selection>(
            selectDetections(setIn(context), filter, context.device.share(0.5, 1)))})};
    });
    return heldIn<Review>(made.front())->selection;
}

Values suppress(Context& context) {
    const auto selection = std::make_shared<const Selection>(
        selectDetections(setIn(context), filterOf(context), context.device.share(0, 0.5)));
    return {handleOf({selection, nullptr, context.flag(showSuppressed),
                      uncutFor(context, selection->filter)}),
            Numbers{{"kept", "Kept", static_cast<double>(selection->keptCount()), ""}}};
}

Values match(Context& context) {
    Review review = context.held<Review>("detections");
    if (!review.set().hasTruth) {
        return {handleOf(review), Numbers()};
    }
    const MatchRule rule{context.number(matchIou), context.choice(type) == "segm",
                         static_cast<Index>(context.number(maxDetections))};
    review.evaluation = std::make_shared<const Evaluation>(
        evaluate(*review.selection, rule, context.device, review.uncut.get()));
    if (rule.usesMasks && !review.set().found.hasMasks && !review.set().found.isOriented &&
        !review.set().found.all.empty()) {
        context.notices.emplace_back(
            "The detections have no masks, so their filled boxes are used as masks.");
    }
    if (const Index beyond = review.evaluation->beyondTheBest; beyond > 0) {
        context.notices.push_back(fmt::format(
            "COCO's AP and AR use the best {} detections of each image and class, which leaves out "
            "{}. To include them, raise Detections for AP (--max-detections).",
            rule.mostDetections, beyond));
    }
    if (const Index dropped = std::ssize(review.set().found.all) -
                              (review.uncut ? review.uncut : review.selection)->keptCount();
        dropped > 0) {
        context.notices.push_back(
            fmt::format("The numbers are measured after suppression, which leaves out {} of the "
                        "detections. For the AP of the file as it is, set Suppression IoU to 1.",
                        dropped));
    }
    if (!review.set().hasAreas && !review.set().isVolume) {
        context.notices.emplace_back(
            "AP and AR by size are left empty, because they need the sizes of the images. Choose "
            "the folder of the images (--images).");
    }
    return {handleOf(review), numbersOf(review.evaluation->overall)};
}

} // namespace
} // namespace review

std::vector<Operation> detectionOperations() {
    using namespace review;
    return {
        {.id = "nms",
         .label = "Non-maximum suppression",
         .help = "Drops detections with low scores, and keeps the best of those that overlap.",
         .attached = {{.key = "set",
                       .label = "Detections",
                       .kind = Kind::Handle,
                       .type = DetectionFiles::attachedAs}},
         .outputs = {reviewPort("Kept detections"), {"numbers", "Numbers", Kind::NumberList}},
         .params = {score, iou, sigma, most, showSuppressed, method, overlap, classAgnostic},
         .run = suppress},
        {.id = "evaluate",
         .label = "Compare with ground truth",
         .help = "Sorts detections into hits, false alarms and misses, and gives COCO's AP and AR.",
         .inputs = {reviewPort("Detections")},
         .outputs = {reviewPort("Matched detections"), {"numbers", "Numbers", Kind::NumberList}},
         .params = {matchIou, maxDetections, type},
         .run = match}};
}

} // namespace voxcaliper
