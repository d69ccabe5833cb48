#include "engine/ops/labels/label_draft.h"

#include "engine/data/grids.h"
#include "engine/ops/labels/label_maps.h"

#include <fmt/format.h>

#include <numbers>
#include <numeric>

namespace voxcaliper {

using kernels::Label;

namespace {

std::vector<Label> labelsUpTo(Label highest) {
    std::vector<Label> labels(highest + std::size_t{1});
    std::iota(labels.begin(), labels.end(), 0);
    return labels;
}

} // namespace

LabelDraft::LabelDraft(Device device, const Image& labels, const std::vector<Label>& becomes)
    : device_(std::move(device)), grid_(labels.geometry), labels_(labels), table_(becomes),
      count_(std::ranges::max(becomes)) {
    flush();
}

LabelDraft::LabelDraft(const Device& device, const Image& labels, Label count)
    : LabelDraft(device, labels, labelsUpTo(count)) {}

std::vector<kernels::Extent> LabelDraft::extents() {
    flush();
    return extentsOf(device_, {labels_, highest()});
}

void LabelDraft::keepIf(const std::function<bool(const kernels::Extent&)>& isWanted) {
    const std::vector<kernels::Extent> all = extents();
    count_ = 0;
    for (Label label = 1; label < table_.size(); ++label) {
        table_[label] = all[label].voxels > 0 && isWanted(all[label]) ? ++count_ : 0;
        if (!numbers_.empty() && table_[label] != 0) {
            numbers_[count_] = numbers_[label];
        }
    }
    numbers_.resize(numbers_.empty() ? 0 : count_ + 1);
    flush();
}

void LabelDraft::applyEdits(Context& context) {
    const HandWork& hand = context.handWork(labelEditsPort().key);
    if (hand.edits.empty()) {
        return;
    }
    const auto carried = [&](const Vec3& voxel) { return carriedOver(voxel, hand.grid, grid_); };
    int unmatched = 0;
    for (const Edit& made : hand.edits) {
        const Edit edit = carriedOver(made, hand.grid, grid_);
        if (edit.radius > 0 && sizes_.empty()) {
            sizes_ = extents();
        }
        const Vec3 across = made.facing().acrossIn(hand.grid);
        unmatched += take(edit, carried(across) - carried({})) ? 0 : 1;
    }
    const std::vector<kernels::Extent> all = extents();
    count_ = static_cast<Label>(std::ranges::count_if(
        all | std::views::drop(1), [](const kernels::Extent& own) { return own.voxels > 0; }));
    if (unmatched > 0) {
        context.notices.push_back(
            fmt::format("Corrections that match no object with these settings: {}. They are kept, "
                        "and apply again if the object returns.",
                        unmatched));
    }
}

bool LabelDraft::take(const Edit& edit, const Vec3& acrossSlice) {
    const std::vector<Vec3>& points = edit.points;
    const Label first = points.empty() ? 0 : labelAt(points.front());
    if (edit.action == "delete" && points.size() == 1 && first != 0 &&
        !hasOutgrown(first, edit.radius)) {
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

// A fragment that was deleted may have joined an object that the user wants.
bool LabelDraft::hasOutgrown(Label label, double radius) const {
    if (radius == 0) {
        return false;
    }
    Index voxels = 0;
    for (std::size_t own = 1; own < sizes_.size(); ++own) {
        voxels += table_[own] == label ? sizes_[own].voxels : 0;
    }
    const double reach = radius * grid_.spacing[0] + grid_.finestSpacing();
    const double ball = std::numbers::pi * reach * reach * (grid_.isVolume() ? 4 * reach / 3 : 1);
    return static_cast<double>(voxels) * grid_.voxelVolume() > 2 * ball;
}

Values LabelDraft::finish() const {
    Image labels = labels_;
    if (std::vector<Label> numbers = numbers_; !numbers.empty()) {
        while (numbers.size() < table_.size()) {
            numbers.push_back(numbers.back() + 1);
        }
        labels = lookedUp(device_, labels_, numbers, Content::Labels);
    }
    return {Image{grid_, labels.channels, Content::Labels},
            Numbers{{"count", "Count", 1.0 * count_, "", NamedNumber::Answer}}};
}

void LabelDraft::flush() {
    if (!std::ranges::equal(table_, std::views::iota(Label{0}, highest() + 1))) {
        labels_ = lookedUp(device_, labels_, table_, Content::Labels);
        table_ = labelsUpTo(std::max(count_, std::ranges::max(table_)));
    }
}

Label LabelDraft::labelAt(const Vec3& point) const {
    const std::optional<Voxel> voxel = grid_.voxelAt(grid_.positionOf(point));
    return table_[voxel ? labelsAt(device_, labels_, {linearIndex(grid_.size, *voxel)}).front()
                        : 0];
}

bool LabelDraft::cut(const Vec3& from, const Vec3& to, const Vec3& acrossSlice) {
    const Label label = labelAt((from + to) * 0.5);
    if (label == 0) {
        return false;
    }
    flush();
    sizes_.clear();
    const Vec3 normal = cross(to - from, acrossSlice);
    table_.push_back(highest() + 1);
    const auto apply = [=, offset = dot(normal, from), fresh = highest()](
                           const Device& device, const Image& part, const VoxelBox& box) {
        const Buffer copy =
            device.copyOf(part.pixels(device).data, voxelCount(box.size()) * Index{sizeof(Label)});
        kernels::cutLabel(device, copy.data<Label>(), box, label, normal, offset, fresh);
        device.finish();
        return Image{
            part.geometry, {std::make_shared<Channel>(copy, PixelType::UInt32)}, Content::Labels};
    };
    labels_ = labels_.isChunked() ? mappedByPlace(labels_, std::bind_front(apply, Device()))
                                  : apply(device_, labels_, {{}, grid_.size});
    return true;
}

Port labelEditsPort() {
    return {"edits", "Corrections", Kind::HandWork};
}

std::vector<ToolSpec> labelTools() {
    using enum ToolSpec::Aim;
    return {{"merge", "pair", "Merge", "edits", "To join two objects, drag from one to the other.",
             "8", "", EachOnAnObject},
            {"cut", "pair", "Cut", "edits", "To divide an object, drag a line across it.", "9", "",
             MiddleOnAnObject},
            {"erase", "click", "Delete", "edits", "Click an object to remove it.", "0", "delete",
             EachOnAnObject}};
}

} // namespace voxcaliper
