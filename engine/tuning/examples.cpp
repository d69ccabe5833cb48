#include "engine/tuning/examples.h"

#include "engine/annotations/exchange.h"
#include "engine/detections/shown.h"
#include "engine/grids.h"
#include "engine/io/formats.h"
#include "engine/json.h"

#include <fmt/format.h>

#include <numbers>

namespace voxcaliper {

namespace examples {
namespace {

constexpr const char* owner = "examples";

bool isMark(const Edit& edit) {
    return edit.step == owner && edit.action == "mark" && edit.points.size() == 1;
}

/// Of the disc or sphere of that size.
double radiusOf(double voxels, const Geometry& grid) {
    const double share = voxels * grid.voxelVolume() / std::numbers::pi;
    return grid.isVolume() ? std::cbrt(0.75 * share) : std::sqrt(share);
}

std::vector<Ball> marksInSheet(std::string_view text, const Geometry& grid) {
    const Sheet sheet(
        text, [](const Sheet& head) { return head.column({"x"}) && head.column({"y"}); },
        "x and y");
    std::vector<std::size_t> columns;
    for (const char axis : std::string_view("xyz").substr(0, grid.isVolume() ? 3 : 2)) {
        const std::optional<std::size_t> column = sheet.column({{axis}});
        if (!column) {
            throw Error("It has no column z, and the image is a volume.");
        }
        columns.push_back(*column);
    }
    const std::size_t axes = columns.size();
    const std::optional<std::size_t> radius = sheet.column({"radius", "r"});
    if (const auto size = radius ? radius : sheet.column({"diameter", "equivalentdiameter"})) {
        columns.push_back(*size);
    }
    const std::vector<double> numbers = sheet.numbersIn(columns);
    std::vector<Ball> marks(sheet.rows().size());
    for (std::size_t row = 0; row < marks.size(); ++row) {
        const auto own = std::span(numbers).subspan(row * columns.size(), columns.size());
        Ball& mark = marks[row];
        std::ranges::copy(own.first(axes), mark.centre.begin());
        if (own.size() > axes && !sheet.rows()[row].cells[columns.back()].empty()) {
            mark.radius = own.back() / (radius ? 1 : 2);
        }
        const bool isValid = length(mark.centre) < 1e9 && mark.radius >= 0 &&
                             mark.radius / grid.spacing[0] < 1e9 &&
                             sheet.rows()[row].cells.size() == sheet.headings().size();
        if (!isValid) {
            throw Error(fmt::format("Its line {} is not a position and a size in numbers.",
                                    sheet.rows()[row].line));
        }
    }
    return marks;
}

std::vector<Ball> marksInAnnotations(const std::filesystem::path& path, Evaluator& evaluator,
                                     const Geometry& grid, const Device& cpu) {
    Item bare{evaluator.document().item().sources};
    Evaluator alone = evaluator.over({.items = Items({bare})}, 0, 1);
    const Imported imported = importAnnotations(alone, {path}, cpu);
    std::vector<Ball> marks;
    for (const Annotation& object : imported.items[0].labelling.objects) {
        Vec3 sum{};
        double voxels = 0;
        for (const auto& [z, runs] : object.shape.voxels(grid.size)) {
            kernels::forEachSpan(
                *runs, grid.size[1], [&, slice = z](Index x, Index top, Index end) {
                    const auto count = static_cast<double>(end - top);
                    sum = sum + (asPoint({x, top, slice}) + Vec3{0, (count - 1) / 2, 0}) * count;
                    voxels += count;
                });
        }
        if (voxels > 0 && !object.isCrowd) {
            marks.push_back({sum * (1 / voxels), radiusOf(voxels, grid)});
        }
    }
    return marks;
}

/// Marks are drawn by hand, so they may be well off.
bool isSameObject(const Ball& mark, const Ball& found, double apart, double voxel) {
    if (mark.radius == 0) {
        return apart <= std::max(0.7 * found.radius, 3 * voxel);
    }
    return apart <= std::max(0.4 * mark.radius, 3 * voxel) &&
           std::abs(found.radius - mark.radius) <= std::max(0.3 * mark.radius, 3 * voxel);
}

struct Pair {
    double apart;
    std::size_t mark;
    std::size_t found;

    auto operator<=>(const Pair&) const = default;
};

/// Those in which either holds the other's centre, or nearly; the nearest first.
std::vector<Pair> touchingPairs(const std::vector<Ball>& marks, const Objects& found) {
    const double slack = 3 * found.grid.finestSpacing();
    std::vector<Pair> pairs;
    // Each pair is met from its larger side, so that one huge object does not widen every search.
    for (const bool fromMarks : {true, false}) {
        const std::vector<Ball>& larger = fromMarks ? marks : found.balls;
        const std::vector<Ball>& smaller = fromMarks ? found.balls : marks;
        std::vector<std::pair<double, std::size_t>> alongX;
        for (std::size_t i = 0; i < smaller.size(); ++i) {
            alongX.emplace_back(smaller[i].centre[0], i);
        }
        std::ranges::sort(alongX);
        for (std::size_t i = 0; i < larger.size(); ++i) {
            const Ball& own = larger[i];
            const double reach = std::max(own.radius, slack);
            const double half = reach / found.grid.spacing[0];
            for (auto next = std::ranges::lower_bound(alongX, std::pair(own.centre[0] - half, 0UL));
                 next != alongX.end() && next->first <= own.centre[0] + half; ++next) {
                const Ball& other = smaller[next->second];
                const double apart = found.distance(own.centre, other.centre);
                if (apart <= reach && other.radius <= own.radius) {
                    pairs.push_back(fromMarks ? Pair{apart, i, next->second}
                                              : Pair{apart, next->second, i});
                }
            }
        }
    }
    std::ranges::sort(pairs);
    return pairs;
}

/// In a volume a region reaches only as deep as its marks do.
std::vector<bool> inRegion(const Roi& region, const std::vector<Ball>& marks,
                           const Objects& found) {
    const auto depthOf = [&](const Ball& ball) { return ball.centre.at(region.axis); };
    const auto [front, back] = std::ranges::minmax(marks | std::views::transform(depthOf));
    std::vector<bool> isIn;
    for (const Ball& ball : found.balls) {
        const double reach = 0.5 * ball.radius / found.grid.spacing.at(region.axis);
        isIn.push_back(region.contains(ball.centre) && depthOf(ball) >= front - reach &&
                       depthOf(ball) <= back + reach);
    }
    return isIn;
}

} // namespace
} // namespace examples

std::vector<Ball> Examples::counted() const {
    std::vector<Ball> inside = marks;
    std::erase_if(inside,
                  [&](const Ball& mark) { return region && !region->contains(mark.centre); });
    return inside;
}

Examples examplesOf(const Item& item, const Geometry& grid) {
    Examples all;
    for (const Edit& edit : item.edits) {
        if (examples::isMark(edit)) {
            all.marks.push_back({edit.points.front(), edit.radius * grid.spacing[0]});
        } else if (edit.step == examples::owner) {
            all.region = roiOf(edit, grid);
        }
    }
    return all;
}

void addExample(Item& item, const Ball& mark, const Geometry& grid) {
    item.edits.push_back({examples::owner, "mark", {mark.centre}, mark.radius / grid.spacing[0]});
}

void removeExample(Item& item, std::size_t place) {
    std::size_t passed = 0;
    std::erase_if(item.edits,
                  [&](const Edit& edit) { return examples::isMark(edit) && passed++ == place; });
}

void clearExampleRegion(Item& item) {
    std::erase_if(item.edits, [](const Edit& edit) {
        return edit.step == examples::owner && !examples::isMark(edit);
    });
}

void setExampleRegion(Item& item, const Vec3& from, const Vec3& to, int axis) {
    clearExampleRegion(item);
    item.edits.push_back({examples::owner, "rectangle", {from, to}, 0, axis});
}

void clearExamples(Item& item) {
    std::erase_if(item.edits, [](const Edit& edit) { return edit.step == examples::owner; });
}

Item withExamplesFrom(const std::filesystem::path& path, Evaluator& evaluator, const Device& cpu) {
    const Document& document = evaluator.document();
    const Geometry grid = evaluator.allChannels(Ref(mainRole), document.currentItem).geometry;
    const std::vector<Ball> marks =
        Sheet::hasItsEnding(path)
            ? io::namingTheFile("open", path,
                                [&] { return examples::marksInSheet(readJsonText(path), grid); })
            : examples::marksInAnnotations(path, evaluator, grid, cpu);
    if (marks.empty()) {
        throw io::fileError("open", path, "It has no object for this image.");
    }
    Item item = document.item();
    clearExamples(item);
    for (const Ball& mark : marks) {
        addExample(item, mark, grid);
    }
    setExampleRegion(item, {-0.5, -0.5, 0},
                     asPoint({grid.size[0], grid.size[1], 0}) - Vec3{0.5, 0.5, 0});
    return item;
}

MatchCounts matchExamples(const Examples& examples, const Objects& found) {
    using namespace examples;
    const std::vector<Ball> marks = examples.counted();
    if (marks.empty()) {
        return {};
    }
    std::vector<bool> isAlarm = examples.region ? inRegion(*examples.region, marks, found)
                                                : std::vector<bool>(found.balls.size());
    std::vector<bool> isHit(marks.size());
    std::vector<bool> isTaken(found.balls.size());
    std::vector<Ball> sized = marks; // A click is as large as its object.
    for (const auto& [apart, mark, ball] : touchingPairs(marks, found)) {
        if (!isHit[mark] && !isTaken[ball] &&
            isSameObject(marks[mark], found.balls[ball], apart, found.grid.finestSpacing())) {
            isHit[mark] = isTaken[ball] = true;
            sized[mark] = marks[mark].radius > 0 ? marks[mark] : found.balls[ball];
        }
    }
    for (const Pair& pair : touchingPairs(sized, found)) {
        isAlarm[pair.found] = !isTaken[pair.found];
    }
    const Index hits = std::ranges::count(isHit, true);
    return {hits, std::ranges::count(isAlarm, true), std::ssize(marks) - hits};
}

std::optional<Objects> objectsToMatch(Evaluator& evaluator) {
    const Document& document = evaluator.document();
    const Ref objects = document.pipeline.lastOutput(Kind::Objects);
    if (objects.empty() && !document.pipeline.reviewsDetections()) {
        return std::nullopt;
    }
    Objects found{evaluator.allChannels(Ref(mainRole), document.currentItem).geometry};
    if (!objects.empty()) {
        const auto own = std::get<ObjectsPtr>(evaluator.value(objects, document.currentItem));
        for (const Ball& ball : own->balls) {
            found.balls.push_back({carriedOver(ball.centre, own->grid, found.grid),
                                   ball.radius * unitRatio(own->grid, found.grid)});
        }
        return found;
    }
    const Review review = evaluator.review();
    for (const ShownBox& box :
         boxesOver({review.selection}, document.item(), found.grid.size).boxes) {
        const Vec3 sides = box.high - box.low;
        const double filled = std::numbers::pi / (found.grid.isVolume() ? 6 : 4);
        found.balls.push_back(
            {(box.low + box.high) * 0.5,
             examples::radiusOf(filled * std::abs(sides[0] * sides[1] * sides[2]), found.grid)});
    }
    return found;
}

} // namespace voxcaliper
