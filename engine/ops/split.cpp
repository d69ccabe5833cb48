#include "engine/grids.h"
#include "engine/ops/pieces.h"
#include "kernels/watershed/watershed.h"

#include <fmt/format.h>

#include <numeric>

namespace voxcaliper {

namespace split {
namespace {

using kernels::Label;

/// Steps in the mask's outline make false peaks, which grow with its voxels.
Suggestion aboveTheSteps(const Context& context) {
    const Geometry& grid = context.image("mask").geometry;
    return lengthInVoxels(grid, std::max(0.7, 0.35 * grid.coarsestSpacing() / grid.finestSpacing()),
                          10);
}

const Param prominence{.key = "prominence",
                       .label = "Prominence",
                       .dimension = Dimension::Length,
                       .help = "How much deeper than its neck a part must be. Less splits more.",
                       .suggest = aboveTheSteps,
                       .limits = {0, kernels::finiteValues.high}};

const Param fillHoles{.key = "fill-holes",
                      .label = "Fill holes first",
                      .kind = ParamKind::Flag,
                      .help = "A hole breaks its object into several."};

Values findBasins(const Context& context) {
    const Device& device = context.device;
    Image mask = context.image("mask");
    const Geometry grid = mask.geometry;
    kernels::checkCanLabel(grid.size);
    if (context.flag(fillHoles)) {
        mask = withoutHoles(device.share(0, 0.1), mask);
    }
    const Image depths = distanceIn(device.share(0.1, 0.3), mask, false);
    ImageDraft<Label> labels(device, grid);
    const std::vector<kernels::Basin> basins = kernels::findBasins(
        device.share(0.3, 0.9), floatData(device, depths), grid.size, grid.spacing, labels.data());
    return {std::move(labels).finish(Content::Labels), listAsImage<Label>(basins)};
}

/// Labels on the device, and a table of what each is to become. The table is applied only when
/// voxels must change.
class Draft {
public:
    Draft(const Device& device, const Image& basins, const std::vector<Label>& objects)
        : device_(device), grid_(basins.geometry),
          voxels_(device.allocate<Label>(voxelCount(grid_.size))), table_(objects) {
        apply(static_cast<const Label*>(basins.pixels(device).data));
    }

    Label count() const { return static_cast<Label>(table_.size() - 1); }

    void keepIf(const std::function<bool(const kernels::Extent&)>& isWanted) {
        flush();
        const auto extents = kernels::extentsOf(
            device_,
            {{voxels_.data(), PixelType::UInt32, voxelCount(grid_.size)}, grid_.size, count()});
        for (Label label = 1, kept = 0; label < table_.size(); ++label) {
            table_[label] = extents[label].voxels > 0 && isWanted(extents[label]) ? ++kept : 0;
        }
        flush();
    }

    /// Returns whether it found its objects. Its points are in this grid's voxels.
    bool take(const Edit& edit, const Vec3& acrossSlice) {
        const std::vector<Vec3>& points = edit.points;
        const Label first = points.empty() ? 0 : labelAt(points.front());
        if (edit.action == "delete" && points.size() == 1 && first != 0) {
            std::ranges::replace(table_, first, 0);
            return true;
        }
        if (edit.action == "merge" && points.size() == 2) {
            const Label second = labelAt(points[1]);
            const bool isFound = first != 0 && second != 0;
            std::ranges::replace(table_, isFound ? std::max(first, second) : 0,
                                 std::min(first, second));
            return isFound;
        }
        return edit.action == "cut" && points.size() == 2 && cut(points[0], points[1], acrossSlice);
    }

    Image finish() const {
        device_.finish();
        return {grid_, {std::make_shared<Channel>(voxels_, PixelType::UInt32)}, Content::Labels};
    }

private:
    void apply(const Label* from) {
        kernels::lookUp(device_, from, voxelCount(grid_.size), table_, voxels_.data<Label>());
        table_.resize(std::ranges::max(table_) + std::size_t{1});
        std::iota(table_.begin(), table_.end(), 0);
    }

    void flush() {
        for (Label label = 0; label < table_.size(); ++label) {
            if (table_[label] != label) {
                apply(voxels_.data<Label>());
                return;
            }
        }
    }

    Label labelAt(const Vec3& point) const {
        Label stored = 0;
        if (const std::optional<Voxel> voxel = grid_.voxelAt(grid_.positionOf(point))) {
            device_.finish();
            voxels_.read(&stored, linearIndex(grid_.size, *voxel) * Index{sizeof(Label)},
                         sizeof(Label));
        }
        return table_[stored];
    }

    bool cut(const Vec3& from, const Vec3& to, const Vec3& acrossSlice) {
        const Label label = labelAt((from + to) * 0.5);
        if (label == 0) {
            return false;
        }
        flush();
        const Vec3 normal = cross(to - from, acrossSlice);
        table_.push_back(count() + 1);
        kernels::cutLabel(device_, voxels_.data<Label>(), grid_.size, label, normal,
                          dot(normal, from), count());
        return true;
    }

    Device device_;
    Geometry grid_;
    Buffer voxels_;
    std::vector<Label> table_;
};

void applyEdits(Context& context, Draft& draft, const Geometry& grid) {
    const auto carried = [&](const Vec3& voxel) {
        return carriedOver(voxel, context.mainGrid, grid);
    };
    int unmatched = 0;
    for (Edit edit : context.edits) {
        std::ranges::transform(edit.points, edit.points.begin(), carried);
        Vec3 across{};
        across.at(edit.axis) = 1;
        unmatched += draft.take(edit, carried(across) - carried({})) ? 0 : 1;
    }
    draft.keepIf([](const kernels::Extent&) { return true; });
    if (unmatched > 0) {
        context.notices.push_back(fmt::format(
            "Changes by hand whose objects these settings do not find: {}. The edits are kept.",
            unmatched));
    }
}

Values run(Context& context) {
    const Values found = context.remember(fmt::format("basins({})", context.flag(fillHoles)),
                                          [&] { return findBasins(context); });
    const auto& basins = std::get<Image>(found[0]);
    const Geometry& grid = basins.geometry;
    Draft draft(context.device.share(0.9, 1), basins,
                kernels::floodBasins(listIn<kernels::Basin>(found[1]), context.number(prominence)));
    if (draft.count() == 0) {
        context.notices.emplace_back("The mask is empty, so there are no objects.");
    } else if (voxelsIn(context.device, context.image("mask")) == voxelCount(grid.size)) {
        context.notices.emplace_back("The mask has no background, so it is all one object.");
    }
    if (context.number(minSizeParam()) > 0 || context.flag(excludeBorderParam())) {
        draft.keepIf(
            [&](const kernels::Extent& extent) { return passesSieve(context, extent, grid); });
    }
    if (!context.edits.empty()) {
        applyEdits(context, draft, grid);
    }
    return {draft.finish(), Numbers{{"count", "Count", 1.0 * draft.count(), ""}}};
}

} // namespace
} // namespace split

Operation splitOperation() {
    return {.id = "split",
            .label = "Split",
            .help = "Parts touching objects at their necks, by a watershed of the distance map.",
            .inputs = {{"mask", "Mask", Kind::Mask}},
            .outputs = {{"labels", "Split objects", Kind::Labels},
                        {"numbers", "Numbers", Kind::NumberList}},
            .params = {split::prominence, minSizeParam(), excludeBorderParam(), split::fillHoles},
            .run = split::run,
            .takes = Takes::LabelEdits};
}

} // namespace voxcaliper
