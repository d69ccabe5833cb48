#include "ui/views/view_grid.h"

#include "engine/data/grids.h"
#include "engine/data/timing.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/views/canvas.h"
#include "ui/views/legend.h"
#include "ui/views/slice_view.h"
#include "ui/views/texture_store.h"
#include "ui/views/view_bar.h"
#include "ui/views/volume_view.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QKeyEvent>
#include <QSurfaceFormat>

#include <QVTKRenderWindowAdapter.h>

namespace voxcaliper::ui {

void ViewGrid::prepareOpenGl() {
    QCoreApplication::setAttribute(Qt::AA_ShareOpenGLContexts);
    QSurfaceFormat format = QVTKRenderWindowAdapter::defaultFormat();
    format.setSwapInterval(0); // Waiting for the display's refresh would block the GUI thread.
    QSurfaceFormat::setDefaultFormat(format);
}

ViewGrid::ViewGrid(Session& session, ObjectSelection& selection, TextureStore& textures)
    : session_(session), selection_(selection), textures_(textures),
      volume_(new VolumeView(scene_)), area_(new QWidget), legend_(new LegendBar),
      bar_(new ViewBar) {
    scene_.isDrawnInSoftware = textures.isSoftware();
    area_->setMinimumSize(241, 201);
    area_->installEventFilter(this);
    for (const auto& [plane, name] : {std::pair{Plane::Axial, "axial"},
                                      {Plane::Sagittal, "sagittal"},
                                      {Plane::Coronal, "coronal"}}) {
        slices_.at(static_cast<int>(plane)) = makeSliceView(plane, name);
    }
    adopt(volume_, "3d");
    volume_->setAccessibleName(tr("3D"));
    connect(volume_, &VolumeView::picked, this, &ViewGrid::takePick);
    connect(volume_, &VolumeView::menuWanted, this, &ViewGrid::offerSegmentMenu);
    for (int number = 0; SliceView*& tile : tiles_) {
        tile = makeSliceView(Plane::Axial, QString("tile%1").arg(number));
        tile->setAccessibleName(tr("Picture %1").arg(++number));
        connect(tile, &SliceView::framingChanged, this, [this, tile] {
            for (SliceView* other : tiles_) {
                other->setFraming(Cameras::Slice(tile->framing()));
            }
        });
    }

    canvas_ = new Canvas(views_, scene_, textures);
    holder_ = createWindowContainer(canvas_, area_);
    holder_->setAttribute(Qt::WA_TransparentForMouseEvents);
    holder_->setFocusPolicy(Qt::NoFocus);
    holder_->setAcceptDrops(false);
    QVBoxLayout* column = stackIn(this, 0);
    column->addWidget(area_, 1);
    column->addWidget(makeBar());
    arrange();

    connect(canvas_, &Canvas::presented, this, &ViewGrid::notePresented);
    connect(canvas_, &Canvas::warned, this, [this](const QString& notice) {
        emit session_.warned(notice);
        if (session_.displayTarget().readsFromCard != textures_.usesInterop()) {
            session_.setDisplayTarget(textures_.target());
        }
    });
    connect(&session, &Session::cardFailed, this, [this] {
        textures_.stopSharing();
        session_.setDisplayTarget(textures_.target());
    });
    connect(&selection, &ObjectSelection::changed, this, &ViewGrid::takeSelection);
    connect(&session, &Session::previewChanged, this, &ViewGrid::takePreview);
    connect(&session, &Session::glimpseChanged, this, [this] {
        if (const bool wasAhead = std::exchange(scene_.glimpse, session_.glimpse()) != nullptr;
            wasAhead != (scene_.glimpse != nullptr)) {
            volume_->invalidate();
        }
        std::ranges::for_each(sliceViews_, &View::invalidate);
        canvas_->present();
    });
    session.glimpseWithin([this] {
        std::vector<Patch> sights;
        for (const SliceView* view : std::as_const(sliceViews_)) {
            if (view->isVisible()) {
                sights.push_back(view->sight());
            }
        }
        return sights;
    });
    connect(&session, &Session::documentChanged, this, [this] {
        if (session_.document().styles != styles_) {
            takeStyles();
        }
    });
}

// Each goes before what it uses.
ViewGrid::~ViewGrid() {
    session_.glimpseWithin({});
    delete canvas_;
    qDeleteAll(views_);
}

void ViewGrid::resizeEvent(QResizeEvent* /*event*/) {
    updateBar();
}

void ViewGrid::adopt(View* view, const QString& name) {
    view->setParent(area_);
    views_ << view;
    view->setObjectName("view." + name);
    connect(view, &View::maximiseToggled, this,
            [this, view] { maximise(maximised_ == view ? nullptr : view); });
    connect(view, &View::cropDragged, this, [this](const Bounds& box) {
        Viewing viewing = scene_.viewing;
        viewing.crop = box;
        setViewing(viewing);
    });
}

SliceView* ViewGrid::makeSliceView(Plane plane, const QString& name) {
    auto* view = new SliceView(scene_, plane);
    adopt(view, name);
    sliceViews_ << view;
    view->installEventFilter(this);
    connect(view, &SliceView::crosshairWanted, this, &ViewGrid::moveCrosshair);
    connect(view, &SliceView::scrolled, this, [this, view](int slices) { scroll(*view, slices); });
    connect(view, &SliceView::turned, this, [this, view](double radians) { turn(*view, radians); });
    connect(view, &SliceView::hovered, this, [this](std::optional<Vec3> position) {
        hover_ = position;
        emit probeMoved();
    });
    return view;
}

QWidget* ViewGrid::makeBar() {
    auto* frame = new QFrame;
    frame->setObjectName("viewBar");
    barRow_ = new QHBoxLayout(frame);
    barRow_->setContentsMargins(0, 1, 0, 1);
    barRow_->setSpacing(0);
    barRow_->addWidget(legend_, 1);
    barRow_->addWidget(bar_);
    connect(bar_, &ViewBar::viewingWanted, this, &ViewGrid::setViewing);
    connect(bar_, &ViewBar::cropWanted, this, &ViewGrid::crop);
    connect(bar_, &ViewBar::cutChanged, this, [this] {
        volume_->cut(bar_->cutPlane() < 3 ? std::optional(static_cast<Plane>(bar_->cutPlane()))
                                          : std::nullopt,
                     bar_->cutShare());
        updateBar();
    });
    return frame;
}

void ViewGrid::takePreview() {
    const std::shared_ptr<const Preview> preview = session_.preview();
    const std::uint64_t opening = preview ? preview->document.opening() : 0;
    const bool isAnother = opening != shownOpening_;
    if (isAnother && shownOpening_ != 0) {
        otherCameras_[shownOpening_] = shownCameras();
    }
    shownOpening_ = opening;
    const bool hasOtherGrid = preview && preview->layers.front().image.geometry != scene_.grid;
    if (hasOtherGrid) {
        takeGrid(preview->layers.front().image.geometry);
    }
    takeStyles();
    if (hasOtherGrid) {
        volume_->fit();
    }
    if (isAnother && otherCameras_.contains(opening)) {
        takeCameras(otherCameras_.at(opening));
    }
    if (isAnother && preview && !visibleViews().isEmpty()) {
        visibleViews().front()->setFocus(); // Or the arrow keys would change the task.
    }
    canvas_->present(); // Ahead of the panels.
}

std::optional<Cameras> ViewGrid::cameras() const {
    const std::uint64_t opening = session_.document().opening();
    if (opening == shownOpening_) {
        return shownCameras();
    }
    return otherCameras_.contains(opening) ? std::optional(otherCameras_.at(opening))
                                           : std::nullopt;
}

Cameras ViewGrid::shownCameras() const {
    return Cameras{scene_.crosshair,
                   {slices_[0]->framing(), slices_[1]->framing(), slices_[2]->framing()},
                   volume_->pose(),
                   bar_->cutPlane(),
                   bar_->cutShare(),
                   maximised_ ? maximised_->objectName().section('.', 1).toStdString() : "",
                   scene_.showsCrosshair,
                   showsOverlays_,
                   scene_.viewing,
                   figure_};
}

void ViewGrid::restore(const Cameras& cameras) {
    otherCameras_[session_.document().opening()] = cameras;
}

void ViewGrid::takeCameras(const Cameras& cameras) {
    figure_ = cameras.figure;
    setViewing(cameras.viewing);
    moveCrosshair(cameras.crosshair);
    for (std::size_t i = 0; i < slices_.size(); ++i) {
        slices_.at(i)->setFraming(cameras.slices.at(i));
    }
    volume_->setPose(cameras.volume);
    bar_->setCut(cameras.cutPlane, cameras.cutShare);
    pinTiles(true);
    maximise(findChild<View*>("view." + QString::fromStdString(cameras.maximised)));
    scene_.showsCrosshair = cameras.showsCrosshair;
    showsOverlays_ = cameras.showsOverlays;
    takeStyles();
    emit camerasRestored(cameras);
}

void ViewGrid::takeStyles() {
    const auto& preview = session_.preview();
    styles_ = session_.document().styles;
    scene_.preview = preview;
    scene_.preloaded = session_.preloaded();
    scene_.glimpse = session_.glimpse();
    scene_.changedAt = session_.changedAt();
    scene_.layers = preview ? sceneLayers(*preview, session_.document(), showsOverlays_, withheld_)
                            : std::vector<SceneLayer>();
    scene_.shapes = preview && showsOverlays_ ? sceneShapes(*preview, session_.document())
                                              : std::vector<SceneShapes>();
    const bool hasSecondScan = std::ranges::count_if(scene_.layers, &SceneLayer::isScan) > 1;
    if (scene_.viewing.layout >= Layout::SideBySide &&
        !markSecondScan(scene_.layers, scene_.viewing.layout)) {
        scene_.viewing.layout = Layout::Four;
        arrange();
    }
    if (std::exchange(hasSecondScan_, hasSecondScan) != hasSecondScan) {
        updateBar();
    }
    volume_->followSurfaces();
    takeSelection();
    legend_->display(legendOf(scene_));
    std::ranges::for_each(views_, &View::invalidate);
}

void ViewGrid::takeSelection() {
    const ShapesPtr& shapes = selection_.shapes();
    const std::optional<std::size_t> row = shows(shapes) ? selection_.index() : std::nullopt;
    for (SceneShapes& each : scene_.shapes) {
        each.selected = each.shapes == shapes ? selection_.rows() : std::vector<std::size_t>();
    }
    for (SceneLayer& layer : scene_.layers) {
        const double label = row && shapes->labels == layer.values
                                 ? std::fmax(shapes->labelOf(*row), 0)
                             : layer.ref == picked_.first && namesSource(layer.ref) ? picked_.second
                                                                                    : 0;
        if (std::exchange(layer.selectedLabel, label) != label) {
            std::ranges::for_each(sliceViews_, &View::invalidate);
        }
    }
    std::ranges::for_each(sliceViews_, &View::invalidateAnnotations);
    volume_->invalidate();
}

void ViewGrid::setUser(SliceUser* user) {
    scene_.user = user_ = user;
    disconnect(volume_, &VolumeView::lassoDrawn, this, nullptr);
    if (user != nullptr) {
        connect(volume_, &VolumeView::lassoDrawn, this,
                std::bind_front(&SliceUser::takeLasso, user));
    }
}

bool ViewGrid::eventFilter(QObject* watched, QEvent* event) {
    if (watched == area_ && event->type() == QEvent::Resize) {
        arrange();
    }
    const auto* view = qobject_cast<SliceView*>(watched);
    if (view == nullptr || user_ == nullptr || view->isForHandle(*event)) {
        return false;
    }
    if (const auto* key = dynamic_cast<QKeyEvent*>(event);
        key && event->type() == QEvent::KeyPress) {
        return user_->takeKey(key->key());
    }
    // Edits would go to another image than the one that the user sees.
    const std::optional<Pointer> pointer =
        session_.showsCurrentItem() ? view->pointerOf(*event) : std::nullopt;
    return pointer && user_->takePointer(*pointer);
}

void ViewGrid::repaintSlices(const QWidget* view) {
    for (SliceView* own : std::as_const(sliceViews_)) {
        if (view == nullptr || view == own) {
            own->invalidateAnnotations();
        }
    }
}

void ViewGrid::focusSlice(const QWidget* view) {
    const auto found = std::ranges::find_if(sliceViews_, [&](const SliceView* own) {
        return view != nullptr ? own == view : own->isVisible();
    });
    if (found != sliceViews_.end()) {
        (*found)->setFocus();
    }
}

void ViewGrid::showUncut() {
    bar_->setCut(3, bar_->cutShare());
}

void ViewGrid::withhold(const std::vector<Ref>& refs) {
    if (std::exchange(withheld_, refs) != refs) {
        takeStyles();
    }
}

void ViewGrid::revealSelection() {
    if (const std::optional<std::size_t> row = selection_.index(); row && selection_.shapes()) {
        reveal(selection_.shapes()->centres.at(*row), selection_.shapes()->grid);
    }
}

void ViewGrid::reveal(const Vec3& voxel, const Geometry& grid) {
    moveCrosshair(scene_.grid.positionOf(carriedOver(voxel, grid, scene_.grid)));
    for (SliceView* view : std::as_const(sliceViews_)) {
        view->reveal(scene_.crosshair);
    }
}

void ViewGrid::paintPanel(QPainter& painter, const Scene& scene, const Panel& panel) {
    const auto paint = [&](View& view) {
        view.attach(*canvas_);
        painter.save();
        painter.setClipRect(QRect({}, panel.size), Qt::IntersectClip);
        view.paintPanel(painter, panel);
        painter.restore();
    };
    if (panel.view < 3) {
        SliceView view(scene, static_cast<Plane>(panel.view));
        view.setRole(view.plane(), panel.isSecondScan ? Scans::Second
                                   : scene.viewing.layout == Layout::SideBySide
                                       ? Scans::First
                                       : slices_.front()->scans());
        paint(view);
    } else {
        VolumeView view(scene);
        view.cut(bar_->cutPlane() < 3 ? std::optional(static_cast<Plane>(bar_->cutPlane()))
                                      : std::nullopt,
                 bar_->cutShare());
        paint(view);
    }
}

Slice ViewGrid::sliceOf(Plane plane) const {
    const SliceView* tile = tiles_.front();
    Slice slice =
        (!tile->isHidden() && tile->plane() == plane ? tile : slices_.at(static_cast<int>(plane)))
            ->slice();
    slice.centre = slice.centre + slice.normal() * slice.heightOf(scene_.crosshair);
    return slice;
}

bool ViewGrid::isOnShow(int view) const {
    return view == 3 ? !volume_->isHidden()
                     : std::ranges::any_of(sliceViews_, [&](const SliceView* own) {
                           return !own->isHidden() && own->plane() == static_cast<Plane>(view);
                       });
}

const SceneLayer* ViewGrid::scanIn(const QWidget* view, const Ref& preferred) const {
    const Scans scans = qobject_cast<const SliceView*>(view)->scans();
    const SceneLayer* found = nullptr;
    for (const SceneLayer& layer : scene_.layers) {
        const bool isShown =
            layer.isScan() && scans != (layer.isSecondScan ? Scans::First : Scans::Second);
        found = isShown && (found == nullptr || layer.ref == preferred) ? &layer : found;
    }
    return found;
}

void ViewGrid::showCrosshair(bool isShown) {
    scene_.showsCrosshair = isShown;
    std::ranges::for_each(sliceViews_, &View::invalidateAnnotations);
}

void ViewGrid::showOverlays(bool areShown) {
    showsOverlays_ = areShown;
    takeStyles();
}

void ViewGrid::notePresented(const Subject& subject) {
    std::ranges::for_each(views_, &View::refineAtRest);
    if (std::exchange(scene_.undrawn, subject.undrawn) != subject.undrawn) {
        legend_->display(legendOf(scene_));
    }
    if (subject.preview && std::exchange(seen_, subject.preview).lock() != subject.preview) {
        lastUpdateMs_ = millisecondsSince(subject.changedAt);
        emit presented(*subject.preview);
    }
    if (subject.glimpse) {
        emit glimpsed(*subject.glimpse);
    }
}

QString ViewGrid::openGlDetails() const {
    return QString::fromStdString(textures_.details());
}

bool ViewGrid::usesInterop() const {
    return textures_.usesInterop();
}

bool ViewGrid::isStale() const {
    return isVisible() && canvas_->isStale();
}

bool ViewGrid::isSettled() const {
    return !isStale() && std::ranges::none_of(views_, &View::isCoarse);
}

QList<QWidget*> ViewGrid::visibleViews() const {
    QList<QWidget*> visible;
    std::ranges::copy_if(views_, std::back_inserter(visible), &QWidget::isVisible);
    return visible;
}

QImage ViewGrid::capture(QWidget* view, double scale) {
    return qobject_cast<View*>(view)->capture(scale);
}

QImage ViewGrid::captureWithLegend(QWidget* view, double scale) {
    return qobject_cast<View*>(view)->captureWithLegend(scale);
}

QPointF ViewGrid::pixelOf(const QWidget* view, const Vec3& position) {
    const auto* volume = qobject_cast<const VolumeView*>(view);
    return volume != nullptr ? volume->pixelOf(position).value_or(QPointF())
                             : qobject_cast<const SliceView*>(view)->pixelOf(position);
}

} // namespace voxcaliper::ui
