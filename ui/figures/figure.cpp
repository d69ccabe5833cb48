#include "ui/figures/figure.h"

#include "engine/data/grids.h"
#include "engine/tasks/switching.h"
#include "ui/figures/subject_box.h"
#include "ui/session/object_selection.h"
#include "ui/shell/workbench.h"
#include "ui/views/annotations.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/chart_painter.h"

#include <QPainter>

#include <numbers>
#include <numeric>

namespace voxcaliper::ui {

namespace figure {
namespace {

/// Text then comes out at 7.8 points.
constexpr double pixelsPerMm = 110 / 25.4;
constexpr int gap = 4;
constexpr int view3d = 3;

QFont fontOf(const Workbench& bench) {
    QFont font = bench.views->font();
    font.setPixelSize(12);
    font.setHintingPreference(QFont::PreferNoHinting);
    return font;
}

Legend legendFor(const Scene& scene, const FigurePlan& plan) {
    constexpr std::size_t mostSegments = 16;
    const Legend legend = plan.hasLegend ? legendOf(scene, mostSegments) : Legend();
    return plan.hasAnswers ? withAnswers(legend, *scene.preview) : legend;
}

/// The part of a slice that the positions cover: its middle, and its size in the image's unit.
std::pair<Vec3, QSizeF> extentIn(const PlaneAxes& axes, const std::vector<Vec3>& positions) {
    const auto along = [&](const Vec3& way) {
        return std::ranges::minmax(
            positions | std::views::transform([&](const Vec3& at) { return dot(at, way); }));
    };
    const auto [left, right] = along(axes.right);
    const auto [bottom, top] = along(axes.up);
    return {axes.right * ((left + right) / 2) + axes.up * ((bottom + top) / 2),
            {right - left, top - bottom}};
}

} // namespace
} // namespace figure

FigurePlan figurePlanFor(const Workbench& bench) {
    const Scene& scene = bench.views->scene();
    FigurePlan plan{.task = scene.preview ? taskOf(scene.preview->document) : ""};
    if (const auto kept = bench.views->cameras().value_or(Cameras()).figure;
        kept && kept->task == plan.task) {
        return *kept;
    }
    const bool hasHighlight = scene.preview && highlightIn(scene) != nullptr;
    for (int view = 0; view < 4; ++view) {
        plan.views.at(view) =
            bench.views->isOnShow(view) || (hasHighlight && scene.grid.isVolume());
    }
    if (hasHighlight) {
        plan.area = FigureArea::Objects;
        plan.goesThroughHighlight = plan.hasPlot = true;
    }
    return plan;
}

Figure::Figure(const Workbench& bench, const FigurePlan& plan)
    : bench_(&bench), plan_(plan), scene_(bench.views->scene()), box_(boundsOf(scene_.grid)) {
    if (!scene_.preview) {
        throw Error("No image is open, so there is no figure.");
    }
    const Geometry& grid = scene_.grid;
    scene_.showsAids = false;
    if (const Layer* layer = highlightIn(scene_); layer != nullptr && plan.goesThroughHighlight) {
        const Shapes& shapes = *layer->shapes;
        const Vec3 voxel = carriedOver(shapes.paths.empty() ? shapes.centres[0]
                                                            : shapes.paths[0].lines.at(0).at(0),
                                       shapes.grid, grid);
        highlight_ = scene_.crosshair =
            grid.positionOf({std::round(voxel[0]), std::round(voxel[1]), std::round(voxel[2])});
    }
    box_ = plan.area == FigureArea::Objects   ? boxAroundObjects(scene_)
           : plan.area == FigureArea::CropBox ? scene_.viewing.crop.value_or(box_)
                                              : box_;
    const ObjectSelection& selection = *bench.selection;
    if (const Value own = scene_.preview->outputOf(selection.chartOf(selection.step()));
        std::holds_alternative<Chart>(own)) {
        chart_ = std::get<Chart>(own);
        counted_ = grid.isVolume() ? QObject::tr("Voxels") : QObject::tr("Pixels");
    } else if (selection.shapes()) {
        chart_ = diametersOf(*selection.shapes());
        counted_ = QObject::tr("Objects");
    }
    legend_ = figure::legendFor(scene_, plan);
    layOut();
}

std::vector<Vec3> Figure::areaFor(int view) const {
    const std::array corners = cornersOf(box_, scene_.grid);
    std::vector<Vec3> area(corners.begin(), corners.end());
    if (plan_.area == FigureArea::AsShown && view != figure::view3d &&
        bench_->views->isOnShow(view)) {
        const Slice shown = bench_->views->sliceOf(static_cast<Plane>(view));
        QPolygonF pixels;
        std::ranges::transform(area, std::back_inserter(pixels),
                               std::bind_front(&Slice::pixelOf, &shown));
        if (const QRectF seen = pixels.boundingRect() & shown.area; !seen.isEmpty()) {
            area = {shown.positionAt(seen.topLeft()), shown.positionAt(seen.bottomRight())};
        }
    }
    return area;
}

// It looks at a highlight that spans a gap, from a little above.
Cameras::Volume Figure::poseFor(const std::vector<Vec3>& area) const {
    const Cameras::Volume shown = bench_->views->cameras().value_or(Cameras()).volume;
    if (!highlight_ || plan_.area != FigureArea::Objects ||
        highlightIn(scene_)->shapes->paths.empty()) {
        return shown;
    }
    const Vec3 middle = (area.front() + area.back()) * 0.5;
    const PlaneAxes front = axesOf(scene_.grid, Plane::Coronal);
    const Vec3 eye =
        *highlight_ - middle +
        (front.up + cross(front.right, front.up)) * (0.2 * length(*highlight_ - middle));
    return length(cross(eye, front.up)) > 0 ? Cameras::Volume{middle + eye, middle, front.up}
                                            : shown;
}

std::vector<QSizeF> Figure::addPanels() {
    using namespace figure;
    const Geometry& grid = scene_.grid;
    std::vector<QSizeF> extents;
    for (const int view : {2, 1, 0, view3d}) {
        if (grid.isVolume() ? !plan_.views.at(view) : view != static_cast<int>(planeOf(grid))) {
            continue;
        }
        Panel panel{.view = view,
                    .hasScaleBar = plan_.hasScaleBars,
                    .hasDirections = plan_.hasDirections,
                    .isOnWhite = plan_.isOnWhite};
        const std::vector<Vec3> area = areaFor(view);
        QSizeF extent;
        if (view == view3d) {
            panel.pose = poseFor(area);
            // From within the surfaces, nothing would be seen.
            const std::array tight = cornersOf(
                plan_.area == FigureArea::Objects ? scene_.surfaceBounds().value_or(box_) : box_,
                grid);
            panel.framed.assign(tight.begin(),
                                plan_.area == FigureArea::AsShown ? tight.begin() : tight.end());
        } else {
            std::tie(panel.centre, extent) =
                extentIn(bench_->views->sliceOf(static_cast<Plane>(view)).axes, area);
        }
        for (int twin = 0;
             twin < (view != view3d && scene_.viewing.layout == Layout::SideBySide ? 2 : 1);
             ++twin) {
            panel.isSecondScan = twin > 0;
            panels_.emplace_back(QPoint(), panel);
            extents.push_back(extent);
        }
    }
    return extents;
}

void Figure::layOut() {
    using namespace figure;
    const std::vector<QSizeF> extents = addPanels();
    const bool hasPlot = plan_.hasPlot && offersPlot();
    const int count = static_cast<int>(panels_.size()) + (hasPlot ? 1 : 0);
    if (count == 0) {
        throw Error("The figure is empty. Tick at least one view.");
    }
    const int columns = count <= 3 ? count : count == 4 ? 2 : 3;
    const int cellWidth = (qRound(plan_.widthMm * pixelsPerMm) + gap) / columns - gap;
    const QSizeF largest = std::accumulate(extents.begin(), extents.end(), QSizeF(0, 0),
                                           std::mem_fn(&QSizeF::expandedTo));
    const double shape = largest.isEmpty() ? 0.75 : largest.height() / largest.width();
    const QSize cell(cellWidth, qRound(cellWidth * (count == 1 ? std::clamp(shape, 0.2, 2.0)
                                                               : std::clamp(shape, 0.7, 1.3))));
    const auto cornerOf = [&](int place) {
        return QPoint(place % columns * (cell.width() + gap),
                      place / columns * (cell.height() + gap));
    };
    for (int place = 0; auto& [corner, panel] : panels_) {
        // Planes of one box share a scale.
        const QSizeF extent = plan_.area == FigureArea::AsShown ? extents[place] : largest;
        panel.unitsPerPixel =
            std::max(extent.width() / cell.width(), extent.height() / cell.height());
        panel.size = cell;
        corner = cornerOf(place++);
    }
    const int width = columns * (cell.width() + gap) - gap;
    const QPoint last = cornerOf(count - 1);
    plotPlace_ = hasPlot ? QRect(last, QSize(width - last.x(), cell.height())) : QRect();
    legendTop_ = last.y() + cell.height();
    size_ = {width, legendTop_ + heightOf(legend_, fontOf(*bench_), width)};
}

void Figure::paintPlot(QPainter& painter) const {
    const ChartPainter plot{chart_, QRectF(plotPlace_).adjusted(76, 26, -14, -42),
                            QColor(56, 118, 178)};
    painter.setPen(QPen(Qt::black, 0.8));
    if (plot.hasAnything() && plot.area.width() > 10 && plot.area.height() > 10) {
        plot.paintValues(painter);
        plot.paintTitledAxes(painter, counted_);
    }
}

void Figure::paint(QPainter& painter, double scale) const {
    const QFont font = figure::fontOf(*bench_);
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform |
                           QPainter::LosslessImageRendering);
    painter.fillRect(QRect({}, size_), Qt::white);
    painter.setFont(font);
    std::vector<std::pair<QPoint, bool>> letters;
    for (auto [corner, panel] : panels_) {
        panel.scale = scale;
        painter.translate(corner);
        bench_->views->paintPanel(painter, scene_, panel);
        painter.translate(-corner);
        letters.emplace_back(corner, panel.view == figure::view3d && panel.isOnWhite);
    }
    if (!plotPlace_.isNull()) {
        paintPlot(painter);
        letters.emplace_back(plotPlace_.topLeft(), true);
    }
    if (!panels_.empty()) {
        paintText(painter, QRectF({}, panels_.front().second.size).adjusted(0, 0, -10, -8),
                  Qt::AlignRight | Qt::AlignBottom, caption_);
    }
    QFont bold = font;
    bold.setPixelSize(16);
    bold.setBold(true);
    painter.setFont(bold);
    for (std::size_t i = 0; i < letters.size() && plan_.hasLetters && letters.size() > 1; ++i) {
        const QRectF place(letters[i].first + QPoint(9, 5), QSizeF(30, 24));
        const QChar letter(static_cast<char>('A' + i));
        painter.setPen(Qt::black);
        letters[i].second ? painter.drawText(place, Qt::AlignLeft | Qt::AlignTop, letter)
                          : paintText(painter, place, Qt::AlignLeft | Qt::AlignTop, letter);
    }
    painter.translate(0, legendTop_);
    painter.setPen(Qt::black);
    paintLegend(painter, legend_, font, size_.width());
}

QImage Figure::toImage(int width) const {
    const double scale = 1.0 * width / size_.width();
    QImage image(width, qRound(size_.height() * scale), QImage::Format_RGB32);
    if (image.isNull()) {
        throw Error(
            "There is not enough memory for the figure. Make it narrower, or lower its dpi.");
    }
    image.fill(Qt::white);
    QPainter painter(&image);
    painter.scale(scale, scale);
    paint(painter, scale);
    return image;
}

// The picture must hold the subject from every side, so it is framed as a cylinder.
void Figure::turnTo(double share) {
    const Vec3 up = axesOf(scene_.grid, Plane::Coronal).up;
    for (Panel& panel : panels_ | std::views::values) {
        if (panel.view != figure::view3d) {
            continue;
        }
        const Cameras::Volume start = poseFor(areaFor(panel.view));
        panel.isTurning = true;
        const double angle = -2 * std::numbers::pi * share;
        panel.pose = {start.focus + turned(start.position - start.focus, up, angle), start.focus,
                      turned(start.up, up, angle)};
        if (panel.framed.size() == 8) {
            const Vec3 middle = (panel.framed.front() + panel.framed.back()) * 0.5;
            for (int i = 8; i < 8 * 72; ++i) {
                panel.framed.push_back(
                    middle + turned(panel.framed[i - 8] - middle, up, std::numbers::pi / 36));
            }
        }
    }
}

std::pair<Vec3, Vec3> Figure::run() const {
    const Slice slice =
        bench_->views->sliceOf(static_cast<Plane>(std::min(panels_.at(0).second.view, 2)));
    const Facing facing = slice.facing();
    const Vec3 step = facing.normalIn(scene_.grid) * distanceAcross(scene_.grid, slice.normal());
    const std::array corners = cornersOf(box_, scene_.grid);
    const auto [first, last] =
        std::ranges::minmax(corners | std::views::transform([&](const Vec3& corner) {
                                return dot(corner - scene_.crosshair, step) / dot(step, step);
                            }));
    return {scene_.crosshair + step * std::ceil(first), scene_.crosshair + step * std::floor(last)};
}

int Figure::slices() const {
    const auto [first, last] = run();
    return first == last ? 1
                         : qRound(length(last - first) /
                                  distanceAcross(scene_.grid, normalised(last - first))) +
                               1;
}

void Figure::showSlice(int slice) {
    const auto [first, last] = run();
    scene_.crosshair = first + (last - first) * (1.0 * slice / std::max(slices() - 1, 1));
}

void Figure::takeScene(const Scene& scene, const QString& caption) {
    const Vec3 crosshair = scene_.crosshair;
    scene_ = scene;
    scene_.showsAids = false;
    scene_.crosshair = crosshair;
    caption_ = caption;
    legend_ = figure::legendFor(scene_, plan_);
}

} // namespace voxcaliper::ui
