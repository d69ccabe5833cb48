#pragma once

#include "ui/views/legend.h"
#include "ui/views/panel.h"

namespace voxcaliper::ui {

struct Workbench;

/// The one that the user has saved for this task, or else the one that suits its result.
FigurePlan figurePlanFor(const Workbench& bench);

/// What the views show now, laid out for a page. Its lengths are in logical pixels, in which text
/// is 12 high.
class Figure {
public:
    /// Throws Error where there is nothing to show.
    Figure(const Workbench& bench, const FigurePlan& plan);

    const FigurePlan& plan() const { return plan_; }
    QSize size() const { return size_; }
    /// Whether the result has a chart, whether or not the plan takes it.
    bool offersPlot() const { return !chart_.heights.empty(); }

    /// `scale` is the pixels of its pictures to a logical one.
    void paint(QPainter& painter, double scale) const;
    QImage toImage(int width) const;

    /// For the frames of a movie. These keep the layout.
    void turnTo(double share);
    /// Of the first panel, within the area that the figure shows.
    int slices() const;
    void showSlice(int slice);
    void takeScene(const Scene& scene, const QString& caption);

private:
    std::vector<Vec3> areaFor(int view) const;
    Cameras::Volume poseFor(const std::vector<Vec3>& area) const;
    /// Returns how much of the image each shows.
    std::vector<QSizeF> addPanels();
    void layOut();
    /// The direction of the first panel's slices, from the first to the last that it shows.
    std::pair<Vec3, Vec3> run() const;
    void paintPlot(QPainter& painter) const;

    const Workbench* bench_;
    FigurePlan plan_;
    Scene scene_;
    std::optional<Vec3> highlight_;
    /// In voxels.
    Bounds box_;
    Chart chart_;
    QString counted_;
    Legend legend_;
    std::vector<std::pair<QPoint, Panel>> panels_;
    QRect plotPlace_;
    int legendTop_ = 0;
    QSize size_;
    QString caption_;
};

/// As PNG, SVG or PDF, by its ending. Throws Error.
void writeFigure(const Figure& figure, const QString& path);

} // namespace voxcaliper::ui
