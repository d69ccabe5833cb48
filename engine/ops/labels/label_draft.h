#pragma once

#include "engine/graph/operation.h"
#include "kernels/labels/measure.h"

namespace voxcaliper {

/// Labels, and a table of what each is to become. The table is applied only when
/// voxels must change.
class LabelDraft {
public:
    /// `labels` are uint32, and `becomes` has an entry for each of them and for 0.
    LabelDraft(Device device, const Image& labels, const std::vector<kernels::Label>& becomes);
    /// Of labels from 1 to `count`, as they are.
    LabelDraft(const Device& device, const Image& labels, kernels::Label count);

    kernels::Label count() const { return count_; }

    /// From 0 on, what each label is to be called in the result. Parts that are cut off follow
    /// those.
    void callThem(std::vector<kernels::Label> numbers) { numbers_ = std::move(numbers); }

    /// The others go, and those that stay are numbered anew.
    void keepIf(const std::function<bool(const kernels::Extent&)>& isWanted);
    /// Takes what `labelTools` make. Every label that stays keeps its number, and so its colour.
    void applyEdits(Context& context);

    /// The labels, and their count.
    Values finish() const;

private:
    kernels::Label highest() const { return static_cast<kernels::Label>(table_.size() - 1); }
    std::vector<kernels::Extent> extents();

    void flush();
    kernels::Label labelAt(const Vec3& point) const;
    /// These return whether they found their objects. Points are in this grid's voxels.
    bool take(const Edit& edit, const Vec3& acrossSlice);
    /// Whether the object is far larger than one of this radius, in voxels along x; 0 fits any.
    bool hasOutgrown(kernels::Label label, double radius) const;
    bool cut(const Vec3& from, const Vec3& to, const Vec3& acrossSlice);

    Device device_;
    Geometry grid_;
    Image labels_;
    std::vector<kernels::Label> table_;
    kernels::Label count_ = 0;
    /// By label as the voxels hold it, while edits are applied.
    std::vector<kernels::Extent> sizes_;
    /// Empty for their own.
    std::vector<kernels::Label> numbers_;
};

/// Merge, Cut and Delete, and the port that they go to.
std::vector<ToolSpec> labelTools();
Port labelEditsPort();

} // namespace voxcaliper
