#include "engine/data/numbers.h"
#include "ui/session/session.h"
#include "ui/views/slice_view.h"
#include "ui/views/view_grid.h"
#include "ui/views/volume_view.h"

// Where the planes lie, and what they show.
namespace voxcaliper::ui {

void ViewGrid::takeGrid(const Geometry& grid) {
    scene_.grid = grid;
    hover_.reset();
    const Viewing before = std::exchange(scene_.viewing, {});
    scene_.viewing.hasAmbientOcclusion = before.hasAmbientOcclusion;
    for (SliceView* view : slices_) {
        view->setAccessibleName(
            grid.isVolume() ? QString::fromStdString(nameOf(grid, view->plane())) : tr("Image"));
    }
    moveCrosshair(grid.centre());
    maximise(nullptr);
    fit();
}

void ViewGrid::fit() {
    std::ranges::for_each(views_, &View::fit);
}

// A plane that follows a voxel axis stays on the voxels' centres.
void ViewGrid::moveCrosshair(const Vec3& position) {
    const Geometry& grid = scene_.grid;
    Vec3 index = grid.indexOf(position);
    for (const Vec3& normal : scene_.normals()) {
        if (const Facing facing = facingOf(grid, normal); !facing.isOblique()) {
            index.at(facing.axis) = std::round(index.at(facing.axis));
        }
    }
    for (int axis = 0; axis < 3; ++axis) {
        index[axis] = std::clamp(index[axis], 0.0, static_cast<double>(grid.size[axis] - 1));
    }
    const Vec3 move = grid.positionOf(index) - scene_.crosshair;
    scene_.crosshair = grid.positionOf(index);
    for (SliceView* view : std::as_const(sliceViews_)) {
        if (std::abs(dot(move, view->slice().normal())) > 1e-6 * grid.finestSpacing()) {
            view->invalidate();
        }
        view->invalidateAnnotations();
    }
    if (!std::exchange(picked_, {}).first.empty()) {
        takeSelection();
    }
    pinTiles(false);
    emit probeMoved();
}

void ViewGrid::scroll(const SliceView& view, int slices) {
    const bool isLightBox = scene_.viewing.layout == Layout::LightBox;
    const Vec3 wanted =
        scene_.crosshair +
        view.stepAcross() * (slices * (isLightBox ? scene_.viewing.lightBoxStep : 1));
    if (isLightBox && !scene_.grid.voxelAt(wanted)) {
        return;
    }
    moveCrosshair(wanted);
    pinTiles(true);
}

void ViewGrid::turn(const SliceView& view, double radians) {
    Viewing viewing = scene_.viewing;
    Normals& normals = viewing.normals.emplace(scene_.normals());
    const Vec3 axis = normals.at(static_cast<int>(view.plane()));
    for (Vec3& normal : normals) {
        normal = normalised(turned(normal, axis, radians));
    }
    setViewing(viewing);
}

void ViewGrid::lookAlong(const Vec3& from, const Vec3& to) {
    const Geometry& grid = scene_.grid;
    Viewing viewing = scene_.viewing;
    viewing.normals = normalsAlong(grid, grid.positionOf(to) - grid.positionOf(from));
    setViewing(viewing);
    reveal((from + to) * 0.5, grid);
}

void ViewGrid::crop(bool isOn) {
    Viewing viewing = scene_.viewing;
    viewing.crop = isOn ? std::optional(boundsOf(scene_.grid)) : std::nullopt;
    if (const std::optional<Bounds> surfaces = scene_.surfaceBounds(); surfaces && viewing.crop) {
        for (int axis = 0; axis < 3; ++axis) {
            auto& [low, high] = *viewing.crop;
            low[axis] =
                std::clamp(std::floor(surfaces->low[axis]) - 0.5, low[axis], high[axis] - 1);
            high[axis] =
                std::clamp(std::ceil(surfaces->high[axis]) + 0.5, low[axis] + 1, high[axis]);
        }
    }
    setViewing(viewing);
}

void ViewGrid::setViewing(Viewing viewing) {
    const Geometry& grid = scene_.grid;
    const Viewing before = scene_.viewing;
    if (!grid.isVolume()) {
        viewing = {.layout = viewing.layout >= Layout::SideBySide ? viewing.layout : Layout::Four,
                   .compareShare = viewing.compareShare};
    }
    if (viewing.layout >= Layout::SideBySide && !hasSecondScan_) {
        viewing.layout = before.layout;
        emit session_.informed(
            tr("That layout compares two scans. Open the second with File > Add layer."));
    }
    if (viewing.slab != Slab::Off && before.slab == Slab::Off && viewing.slabThickness == 0) {
        viewing.slabThickness = roundStepBelow(10 * grid.coarsestSpacing());
    }
    viewing.mainView =
        viewing.layout == Layout::Large ? viewing.mainView : std::min(viewing.mainView, 2);

    // The planes turn about the crosshair, which stays where it is on the screen.
    std::vector<QPointF> pixels;
    for (const SliceView* view : std::as_const(sliceViews_)) {
        pixels.push_back(view->pixelOf(scene_.crosshair));
    }
    scene_.viewing = viewing;
    if (viewing.normals != before.normals) {
        for (std::size_t i = 0; SliceView* view : sliceViews_.first(4)) {
            view->hold(scene_.crosshair, pixels[i++]);
            if (!viewing.normals && view->framing().magnification <= 1) {
                view->fit();
            }
        }
        moveCrosshair(scene_.crosshair);
    }
    Viewing rest = viewing;
    rest.crop = before.crop;
    rest.hasAmbientOcclusion = before.hasAmbientOcclusion;
    std::ranges::for_each(sliceViews_,
                          rest == before ? &View::invalidateAnnotations : &View::invalidate);
    if (viewing.crop != before.crop || viewing.hasAmbientOcclusion != before.hasAmbientOcclusion) {
        volume_->invalidate();
    }
    if (viewing.layout != before.layout || viewing.mainView != before.mainView) {
        maximised_ = nullptr;
        std::ranges::for_each(tiles_, &View::fit);
        takeStyles();
    }
    pinTiles(rest != before);
    arrange();
}

} // namespace voxcaliper::ui
