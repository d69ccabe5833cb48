#include "engine/annotations/dense.h"
#include "engine/data/grids.h"
#include "ui/session/session.h"
#include "ui/tasks/labelling/label_state.h"

// What the editor needs of the image under its segments: places, values and lengths.
namespace voxcaliper::ui {

Slice LabelState::onGrid(Slice slice) const {
    slice.grid = grid_;
    return slice;
}

Pointer LabelState::onGrid(Pointer pointer) const {
    pointer.plane = onGrid(pointer.plane);
    return pointer;
}

ShownImage LabelState::shownImage() const {
    ShownImage shown = shownImageIn(*session_.preview(), session_.document());
    if (placed_.from != shown.image.channels || placed_.image.geometry != grid_) {
        placed_ = {shown.image.channels, shown.image};
        placed_.image = valuesOnGrid(Device(), placed_.image, grid_);
        placed_.image.geometry = grid_;
    }
    shown.image = placed_.image;
    return shown;
}

Image LabelState::values() const {
    const Image image = shownImage().image;
    if (!placed_.values) {
        placed_.values = asScalar(Device(), image);
    }
    return *placed_.values;
}

SegmentMeasures LabelState::measuresOf(std::size_t object) const {
    constexpr std::size_t mostKept = 1000;
    const Image image = values();
    if (placed_.measures.size() > mostKept) {
        placed_.measures.clear();
    }
    const auto [entry, isNew] =
        placed_.measures.try_emplace(labelling().objects.at(object).shape.serial());
    if (isNew) {
        entry->second = voxcaliper::measuresOf(voxelsOf(object), image);
    }
    return entry->second;
}

double LabelState::brushSize() const {
    const std::optional<double> perUnit = millimetresPer(grid_.unit);
    const double size = perUnit && brush_.millimetres ? *brush_.millimetres / *perUnit
                                                      : brush_.size * grid_.finestSpacing();
    constexpr double mostVoxels = 600;
    return std::clamp(size, grid_.finestSpacing(), mostVoxels * grid_.finestSpacing());
}

void LabelState::setBrushSize(double size) {
    const std::optional<double> perUnit = millimetresPer(grid_.unit);
    changeBrush([&](Brush& brush) {
        brush.size = size / grid_.finestSpacing();
        brush.millimetres = perUnit ? std::optional(size * *perUnit) : std::nullopt;
    });
}

void LabelState::changeBrush(const std::function<void(Brush&)>& change) {
    const Brush before = brush_;
    change(brush_);
    if (brush_ != before) {
        emit changed();
    }
}

Slices LabelState::inRange(const Slices& voxels) const {
    if (!brush_.isLimited || !brush_.range) {
        return voxels;
    }
    const Image image = values();
    const auto [low, high] = *brush_.range;
    return visitPixels(image.pixels(Device()), [&](const auto* all) {
        return voxelsWhere(voxels, grid_.size, Device(), [&](const Voxel& voxel) {
            const double value = 1.0 * all[linearIndex(grid_.size, voxel)];
            return value >= low && value <= high;
        });
    });
}

} // namespace voxcaliper::ui
