#include "ui/views/slice_view.h"
#include "ui/views/view_bar.h"
#include "ui/views/view_grid.h"
#include "ui/views/volume_view.h"

#include <QBoxLayout>

// Which views are on show, and where.
namespace voxcaliper::ui {

namespace layouts {
namespace {

/// Of so many equal cells, with a line of one pixel between them.
QRect cellOf(const QRect& area, int columns, int rows, int place) {
    const auto edge = [](int length, int parts, int part) { return (length + 1) * part / parts; };
    const int column = place % columns;
    const int row = place / columns;
    return QRect(QPoint(edge(area.width(), columns, column), edge(area.height(), rows, row)),
                 QPoint(edge(area.width(), columns, column + 1) - 2,
                        edge(area.height(), rows, row + 1) - 2))
        .translated(area.topLeft());
}

QRect placeOf(const QRect& area, Layout layout, int count, int place) {
    if (layout == Layout::Large && count == 4) {
        const QRect side = cellOf(area, 4, 1, 3);
        return place == 0 ? area.adjusted(0, 0, -side.width() - 1, 0)
                          : cellOf(side, 1, 3, place - 1);
    }
    const int columns = count > 4 ? 4 : std::min(count, 2);
    return cellOf(area, columns, count / columns, place);
}

} // namespace
} // namespace layouts

QList<View*> ViewGrid::viewsOfLayout() const {
    const Viewing& viewing = scene_.viewing;
    if (viewing.layout == Layout::LightBox || viewing.layout == Layout::SideBySide) {
        return {tiles_.begin(),
                viewing.layout == Layout::LightBox ? tiles_.end() : tiles_.begin() + 2};
    }
    if (!scene_.grid.isVolume()) {
        return {slices_.at(static_cast<int>(planeOf(scene_.grid)))};
    }
    QList<View*> four = views_.first(4);
    if (viewing.layout == Layout::Large) {
        four.move(viewing.mainView == 3 ? 3 : four.indexOf(slices_.at(viewing.mainView)), 0);
    }
    return four;
}

void ViewGrid::maximise(const QWidget* view) {
    maximised_ = view;
    arrange();
}

void ViewGrid::arrange() {
    const Layout layout = scene_.viewing.layout;
    QList<View*> shown = viewsOfLayout();
    maximised_ = shown.contains(maximised_) ? maximised_ : nullptr;
    shown.removeIf([&](const View* view) { return maximised_ != nullptr && view != maximised_; });
    for (SliceView* view : slices_) {
        view->setRole(view->plane(), layout == Layout::Checkerboard ? Scans::Checkerboard
                                     : layout == Layout::Swipe      ? Scans::Swipe
                                                                    : Scans::All);
    }
    pinTiles(false);
    holder_->setGeometry(area_->rect());
    for (View* view : std::as_const(views_)) {
        const auto place = static_cast<int>(shown.indexOf(view));
        if (place >= 0) {
            view->setGeometry(
                layouts::placeOf(area_->rect(), layout, static_cast<int>(shown.size()), place));
        }
        view->setVisible(place >= 0);
    }
    updateBar();
}

void ViewGrid::pinTiles(bool centresCrosshair) {
    const Viewing& viewing = scene_.viewing;
    const Geometry& grid = scene_.grid;
    const Plane plane =
        grid.isVolume() ? static_cast<Plane>(std::min(viewing.mainView, 2)) : planeOf(grid);
    if (viewing.layout != Layout::LightBox) {
        tiles_[0]->setRole(plane, Scans::First);
        tiles_[1]->setRole(plane, Scans::Second);
        return;
    }
    const Vec3 step = slices_.at(static_cast<int>(plane))->stepAcross() * viewing.lightBoxStep;
    const auto stepsTo = [&](const Vec3& position) {
        return dot(position - scene_.crosshair, step) / dot(step, step);
    };
    const double last = static_cast<double>(tiles_.size()) - 1;
    const double first = stepsTo(firstTile_);
    if (centresCrosshair || first > 0.01 || first < -last - 0.01 ||
        std::abs(first - std::round(first)) > 0.01) {
        const std::array corners = grid.corners();
        const auto [lowest, highest] =
            std::ranges::minmax(corners | std::views::transform(stepsTo));
        const double before = std::max(std::min(-std::floor(last / 2), std::floor(highest) - last),
                                       std::ceil(lowest));
        firstTile_ = scene_.crosshair + step * before;
    }
    for (double place = 0; SliceView* tile : tiles_) {
        tile->setRole(plane, Scans::All, firstTile_ + step * place++);
    }
}

void ViewGrid::updateBar() {
    constexpr int roomForTheLegend = 300;
    bar_->display(scene_, hasSecondScan_, !volume_->isHidden());
    const bool isOneRow = width() >= bar_->fullWidth() + roomForTheLegend || bar_->fullWidth() == 0;
    barRow_->setDirection(isOneRow ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    bar_->setContentsMargins(isOneRow ? 0 : 10, 0, 0, 0);
    // It gets its full width by its stretch; a minimum would keep the window from shrinking.
    barRow_->setStretchFactor(bar_, isOneRow ? 1000 : 0);
    bar_->setMaximumWidth(isOneRow ? bar_->fullWidth() : QWIDGETSIZE_MAX);
}

} // namespace voxcaliper::ui
