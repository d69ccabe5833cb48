#pragma once

#include "engine/data/facing.h"
#include "engine/display/planes.h"
#include "kernels/runtime/value_range.h"
#include <QPolygonF>
#include <QRectF>

class QPainter;
class QWidget;

namespace voxcaliper::ui {

/// A plane as a view shows it. Positions are the main image's, and pixels are logical ones.
struct Slice {
    /// Tells one view from another.
    const QWidget* view = nullptr;
    /// The main image's.
    Geometry grid;
    PlaneAxes axes{};
    /// The position in the middle of the view.
    Vec3 centre{};
    QPointF middle;
    double unitsPerPixel = 1;
    /// The part that is painted on.
    QRectF area;
    /// Of a slab; 0 for a plain slice.
    double thickness = 0;
    /// Where captions have been written on it, which later ones keep clear of.
    mutable QList<QRectF> captions;

    Vec3 normal() const { return cross(axes.right, axes.up); }
    Facing facing() const { return facingOf(grid, normal()); }
    /// Whether its edges do not follow the voxel axes.
    bool isTurned() const { return facing().isOblique() || facingOf(grid, axes.right).isOblique(); }
    /// How far a position lies in front of it.
    double heightOf(const Vec3& position) const { return dot(position - centre, normal()); }
    /// How far to either side a place may lie, and still be in it: half a voxel, or half the slab.
    double reach() const {
        double voxel = 0;
        for (int axis = 0; axis < 3; ++axis) {
            voxel += std::abs(dot(grid.axes[axis], normal())) * grid.spacing[axis];
        }
        return grid.isVolume() ? 0.501 * std::max(voxel, thickness) : infinity;
    }
    bool holds(const Vec3& voxel) const {
        return std::abs(heightOf(grid.positionOf(voxel))) <= reach();
    }

    Vec3 positionAt(const QPointF& pixel) const {
        const QPointF fromMiddle = (pixel - middle) * unitsPerPixel;
        return centre + axes.right * fromMiddle.x() - axes.up * fromMiddle.y();
    }
    QPointF pixelOf(const Vec3& position) const {
        const Vec3 fromCentre = (position - centre) * (1 / unitsPerPixel);
        return middle + QPointF(dot(fromCentre, axes.right), -dot(fromCentre, axes.up));
    }
    QPointF pixelOfVoxel(const Vec3& voxel) const { return pixelOf(grid.positionOf(voxel)); }
};

/// What the left button does over a view: a line of sight, and the plane that it works in.
struct Pointer {
    enum class Phase { Press, DoublePress, Move, Release, Leave };

    Phase phase = Phase::Move;
    bool isDown = false;
    Qt::KeyboardModifiers modifiers;
    QPointF pixel;
    Vec3 rayOrigin{};
    Vec3 rayDirection{};
    Slice plane;

    bool isPress() const { return phase == Phase::Press || phase == Phase::DoublePress; }
    /// Where the ray meets the plane.
    Vec3 position() const {
        const Vec3 normal = plane.normal();
        return rayOrigin +
               rayDirection * (dot(plane.centre - rayOrigin, normal) / dot(rayDirection, normal));
    }
    Vec3 voxel() const { return plane.grid.indexOf(position()); }
};

/// A closed line that the user has drawn over a view.
struct Lasso {
    QPolygonF pixels;
    /// Where that view showed a position; nothing behind its camera. Any thread may call it.
    std::function<std::optional<QPointF>(const Vec3&)> pixelOf;
};

/// Whatever works in the slice views gets their input first, and paints over them last.
class SliceUser {
public:
    virtual ~SliceUser() = default;

    /// These return whether the view is to be kept from seeing it.
    virtual bool takePointer(const Pointer& pointer) = 0;
    virtual bool takeKey(int key) = 0;
    /// A click in the 3D view, as a press on what it hit.
    virtual void takePick(const Pointer& press) = 0;
    /// While it does, a drag in the 3D view draws a lasso instead of turning the view.
    virtual bool wantsLasso() const = 0;
    virtual void takeLasso(const Lasso& lasso) = 0;
    /// Any thread may call it, while the GUI thread waits.
    virtual void paint(QPainter& painter, const Slice& slice) const = 0;
};

} // namespace voxcaliper::ui
