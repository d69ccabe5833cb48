#include "engine/tuning/examples.h"

#include "engine/annotations/imports.h"
#include "engine/io/formats.h"
#include "engine/io/json.h"
#include "engine/tuning/truth_table.h"

namespace voxcaliper {

namespace examples {
namespace {

constexpr const char* owner = "examples";

int timeOf(const Item& item) {
    return item.sources.empty() ? 0 : item.sources.front().options.time;
}

/// Of the time point on show.
bool isOwn(const Edit& edit, const Item& item) {
    return edit.step == owner && edit.time.value_or(timeOf(item)) == timeOf(item);
}

bool isMark(const Edit& edit, const Item& item) {
    return isOwn(edit, item) && edit.action == "mark" && edit.points.size() == 1;
}

std::vector<Ball> marksInAnnotations(const std::filesystem::path& path, Evaluator& evaluator,
                                     const Geometry& grid, const Device& cpu) {
    Item bare{evaluator.document().item().sources};
    Evaluator alone = evaluator.over({.items = Items({bare})}, 0, 1);
    const Imported imported = importAnnotations(alone, {path}, cpu);
    std::vector<Ball> marks;
    for (const Annotation& object : imported.items[0].attached.get<Labelling>().objects) {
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
            marks.push_back({sum * (1 / voxels), grid.equivalentDiameter(voxels) / 2});
        }
    }
    return marks;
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
        if (examples::isMark(edit, item)) {
            all.marks.push_back({edit.points.front(), edit.radius * grid.spacing[0]});
        } else if (examples::isOwn(edit, item)) {
            all.region = roiOf(edit, grid);
        }
    }
    return all;
}

void addExample(Item& item, const Ball& mark, const Geometry& grid) {
    item.edits.push_back({examples::owner,
                          "mark",
                          {mark.centre},
                          mark.radius / grid.spacing[0],
                          2,
                          examples::timeOf(item)});
}

void removeExample(Item& item, std::size_t place) {
    std::size_t passed = 0;
    std::erase_if(item.edits, [&](const Edit& edit) {
        return examples::isMark(edit, item) && passed++ == place;
    });
}

void clearExampleRegion(Item& item) {
    std::erase_if(item.edits, [&](const Edit& edit) {
        return examples::isOwn(edit, item) && !examples::isMark(edit, item);
    });
}

void setExampleRegion(Item& item, const Vec3& from, const Vec3& to, int axis) {
    clearExampleRegion(item);
    item.edits.push_back(
        {examples::owner, "rectangle", {from, to}, 0, axis, examples::timeOf(item)});
}

void clearExamples(Item& item) {
    std::erase_if(item.edits, [&](const Edit& edit) { return examples::isOwn(edit, item); });
}

Item withExamplesFrom(const std::filesystem::path& path, Evaluator& evaluator, const Device& cpu) {
    const Document& document = evaluator.document();
    const Geometry grid = evaluator.allChannels(Ref(mainRole), document.currentItem).geometry;
    const std::vector<Ball> marks =
        truth::isTable(path)
            ? io::namingTheFile("open", path,
                                [&] {
                                    return truth::marksIn(readJsonText(path),
                                                          document.item().sources.front(), grid);
                                })
            : examples::marksInAnnotations(path, evaluator, grid, cpu);
    if (marks.empty()) {
        throw io::fileError(
            "open", path,
            "It has no objects for this image. Choose the ground truth of the image that is open.");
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

} // namespace voxcaliper
