#pragma once

#include "ui/views/scene.h"

#include "ui/views/panel.h"
#include <QWidget>

class QBoxLayout;

namespace voxcaliper::ui {

class Canvas;
class LegendBar;
class ObjectSelection;
class Session;
class SliceView;
class TextureStore;
class View;
class ViewBar;
class VolumeView;
struct Pick;

/// Three linked slice views and a 3D view for a volume, or one view for a 2D image. They are named
/// view.axial, view.sagittal, view.coronal and view.3d. A light box, or two scans side by side,
/// take their place with view.tile0 and on.
class ViewGrid : public QWidget {
    Q_OBJECT

public:
    /// Call before the QApplication is made.
    static void prepareOpenGl();

    ViewGrid(Session& session, ObjectSelection& selection, TextureStore& textures);
    ~ViewGrid() override;

    void fit();
    /// Null shows all views.
    void maximise(const QWidget* view);
    void showCrosshair(bool isShown);
    void showOverlays(bool areShown);
    /// Switches the 3D view's cut off.
    void showUncut();

    const Scene& scene() const { return scene_; }
    /// A layout that compares two scans is refused, with a message, where there is only one.
    void setViewing(Viewing viewing);
    /// Turns the planes until two hold the line between these voxels, and one looks along it.
    void lookAlong(const Vec3& from, const Vec3& to);
    /// The lowest scan that a slice view shows, unless it also shows the one that is `preferred`.
    const SceneLayer* scanIn(const QWidget* view, const Ref& preferred) const;

    TextureStore& textures() const { return textures_; }
    /// The user must outlive the views, or be replaced.
    void setUser(SliceUser* user);
    /// Asks for what the user paints anew: in one view, or else in all.
    void repaintSlices(const QWidget* view = nullptr);
    /// Gives the keyboard to this slice view, or else to the first one that shows.
    void focusSlice(const QWidget* view = nullptr);
    /// Keeps these sources and outputs out of the views.
    void withhold(const std::vector<Ref>& refs);

    /// Brings a voxel of this grid into every slice view.
    void reveal(const Vec3& voxel, const Geometry& grid);
    void revealSelection();
    /// Of the main image on show.
    const Geometry& grid() const { return scene_.grid; }
    bool shows(const ShapesPtr& shapes) const {
        return std::ranges::count(scene_.shapes, shapes, &SceneShapes::shapes) > 0;
    }

    bool eventFilter(QObject* watched, QEvent* event) override;

    /// Nothing until the open image is on show.
    std::optional<Cameras> cameras() const;
    /// Takes effect with the open image's first preview.
    void restore(const Cameras& cameras);

    QList<QWidget*> visibleViews() const;
    /// One of `visibleViews`, drawn anew at `scale` times its size in logical pixels.
    static QImage capture(QWidget* view, double scale);
    /// Likewise, with the legend below it.
    static QImage captureWithLegend(QWidget* view, double scale);
    /// Of any scene whose preview is the one on show.
    void paintPanel(QPainter& painter, const Scene& scene, const Panel& panel);
    /// How the window shows a plane, and whether it shows that or, for 3, the 3D view.
    Slice sliceOf(Plane plane) const;
    bool isOnShow(int view) const;
    /// Goes into the cameras.
    void keepFigure(const FigurePlan& plan) { figure_ = plan; }
    /// Where a view shows a position.
    static QPointF pixelOf(const QWidget* view, const Vec3& position);

    const Vec3& crosshair() const { return scene_.crosshair; }
    Voxel crosshairVoxel() const { return scene_.grid.voxelAt(scene_.crosshair).value_or(Voxel()); }
    /// Under the pointer, or else the crosshair.
    Vec3 probe() const { return hover_.value_or(scene_.crosshair); }
    bool usesInterop() const;
    QString openGlDetails() const;
    /// Whether a frame is still to come for what has changed so far.
    bool isStale() const;
    /// Whether every visible view shows the latest preview, at full quality.
    bool isSettled() const;
    /// From the change behind the last preview to its picture on screen.
    double lastUpdateMs() const { return lastUpdateMs_; }

signals:
    void probeMoved();
    /// In the 3D view; the label is 0 for a layer that has none.
    void segmentPicked(const voxcaliper::Ref& layer, double label);
    void camerasRestored(const voxcaliper::Cameras& cameras);
    /// A new preview has reached the screen, in all views.
    void presented(const voxcaliper::Preview& preview);
    /// The slices alone have.
    void glimpsed(const voxcaliper::Glimpse& glimpse);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void adopt(View* view, const QString& name);
    SliceView* makeSliceView(Plane plane, const QString& name);
    QWidget* makeBar();
    void takePreview();
    Cameras shownCameras() const;
    void takeCameras(const Cameras& cameras);
    void takeStyles();
    void takeSelection();
    void takeGrid(const Geometry& grid);
    void moveCrosshair(const Vec3& position);

    void scroll(const SliceView& view, int slices);
    void turn(const SliceView& view, double radians);
    void crop(bool isOn);
    void takePick(const Pick& pick);
    void offerSegmentMenu(const std::optional<Pick>& pick, const QPoint& where);

    /// Those that the layout has, in its order.
    QList<View*> viewsOfLayout() const;
    void arrange();
    /// Moves the light box if the crosshair has left it.
    void pinTiles(bool centresCrosshair);
    void updateBar();

    void notePresented(const Subject& subject);

    Session& session_;
    ObjectSelection& selection_;
    TextureStore& textures_;
    Scene scene_;
    /// By Plane.
    std::array<SliceView*, 3> slices_{};
    std::array<SliceView*, 12> tiles_{};
    /// Of both kinds.
    QList<SliceView*> sliceViews_;
    /// A place in the light box's first slice.
    Vec3 firstTile_{};
    VolumeView* volume_;
    Canvas* canvas_ = nullptr;
    QWidget* area_;
    QWidget* holder_ = nullptr;
    LegendBar* legend_;
    QBoxLayout* barRow_ = nullptr;
    ViewBar* bar_;
    bool hasSecondScan_ = false;
    std::optional<FigurePlan> figure_;
    /// The layer and the label that were last clicked in 3D, until the crosshair moves on.
    std::pair<Ref, double> picked_;

    std::uint64_t shownOpening_ = 0;
    /// By opening, for documents that are yet to be shown or that undo may bring back.
    std::map<std::uint64_t, Cameras> otherCameras_;
    QList<View*> views_;
    const QWidget* maximised_ = nullptr;
    std::optional<Vec3> hover_;
    bool showsOverlays_ = true;
    SliceUser* user_ = nullptr;
    std::vector<Ref> withheld_;

    std::weak_ptr<const Preview> seen_;
    /// The styles that the scene was made with.
    std::map<Ref, LayerStyle> styles_;
    double lastUpdateMs_ = 0;
};

} // namespace voxcaliper::ui
