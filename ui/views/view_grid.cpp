#include "ui/views/view_grid.h"

#include "engine/data/grids.h"
#include "engine/data/timing.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/views/canvas.h"
#include "ui/views/legend.h"
#include "ui/views/slice_view.h"
#include "ui/views/texture_store.h"
#include "ui/views/volume_view.h"
#include "ui/widgets/widgets.h"

#include <QComboBox>
#include <QCoreApplication>
#include <QGridLayout>
#include <QLabel>
#include <QSlider>
#include <QSurfaceFormat>

#include <QKeyEvent>
#include <QVTKRenderWindowAdapter.h>

namespace voxcaliper::ui {

namespace {

constexpr std::array planes{Plane::Sagittal, Plane::Coronal, Plane::Axial};

} // namespace

void ViewGrid::prepareOpenGl() {
    QCoreApplication::setAttribute(Qt::AA_ShareOpenGLContexts);
    QSurfaceFormat format = QVTKRenderWindowAdapter::defaultFormat();
    format.setSwapInterval(0); // Waiting for the display's refresh would block the GUI thread.
    QSurfaceFormat::setDefaultFormat(format);
}

ViewGrid::ViewGrid(Session& session, ObjectSelection& selection, TextureStore& textures)
    : session_(session), selection_(selection), textures_(textures),
      volume_(new VolumeView(scene_, textures.isSoftware())), legend_(new LegendBar) {
    auto* area = new QWidget;
    grid_ = new QGridLayout(area);
    grid_->setContentsMargins({});
    grid_->setSpacing(1);
    for (const auto& [plane, name] : {std::pair{Plane::Axial, "axial"},
                                      {Plane::Sagittal, "sagittal"},
                                      {Plane::Coronal, "coronal"}}) {
        auto* view = slices_.at(static_cast<int>(plane)) = new SliceView(scene_, plane);

        adopt(view, name);
        view->installEventFilter(this);
        connect(view, &SliceView::crosshairWanted, this, &ViewGrid::moveCrosshair);
        connect(view, &SliceView::hovered, this, [this](std::optional<Vec3> position) {
            hover_ = position;
            emit probeMoved();
        });
    }

    adopt(volume_, "3d");
    volume_->setAccessibleName(tr("3D"));

    canvas_ = new Canvas(views_, scene_, textures);
    QWidget* holder = createWindowContainer(canvas_, area);
    holder->setAttribute(Qt::WA_TransparentForMouseEvents);
    holder->setFocusPolicy(Qt::NoFocus);
    holder->setAcceptDrops(false);
    grid_->addWidget(holder, 0, 0, 2, 2);
    auto* bar = new QFrame;
    bar->setObjectName("viewBar");
    QBoxLayout* row = barRow_ = new QHBoxLayout(bar);
    row->setContentsMargins(0, 1, 10, 1);
    row->addWidget(legend_, 1);
    row->addWidget(cutBar_ = makeCutBar());
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(area, 1);
    column->addWidget(bar);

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
    connect(&session, &Session::documentChanged, this, [this] {
        if (session_.document().styles != styles_) {
            takeStyles();
        }
    });
}

// Each goes before what it uses.
ViewGrid::~ViewGrid() {
    delete canvas_;
    qDeleteAll(views_);
}

void ViewGrid::resizeEvent(QResizeEvent* /*event*/) {
    constexpr int roomForBoth = 640;
    barRow_->setDirection(width() < roomForBoth ? QBoxLayout::TopToBottom
                                                : QBoxLayout::LeftToRight);
}

void ViewGrid::adopt(View* view, const QString& name) {
    const auto place = static_cast<int>(views_.size());
    grid_->addWidget(view, place / 2, place % 2);
    views_ << view;
    view->setObjectName("view." + name);

    connect(view, &View::maximiseToggled, this,
            [this, view] { maximise(maximised_ == view ? nullptr : view); });
}

QWidget* ViewGrid::makeCutBar() {
    cutPlane_ = makeCombo("cut.plane");
    cutPlane_->addItems({{}, {}, {}, tr("Off")});
    cutPlane_->setCurrentIndex(static_cast<int>(Plane::Axial));
    QSlider* position = cutPosition_ = new QSlider(Qt::Horizontal);
    position->setObjectName("cut.position");
    position->setAccessibleName(tr("Position of the cut"));
    position->setRange(0, 200);
    position->setValue(110);
    const auto apply = [this, position] {
        const bool isOn = cutPlane_->currentIndex() < std::ssize(planes);
        position->setEnabled(isOn);
        volume_->cut(isOn ? std::optional(planes.at(cutPlane_->currentIndex())) : std::nullopt,
                     1.0 * position->value() / position->maximum());
    };
    apply();
    connect(cutPlane_, &QComboBox::currentIndexChanged, this, apply);
    connect(position, &QSlider::valueChanged, this, apply);

    auto* bar = new QWidget;
    bar->setObjectName("cutBar");
    auto* controls = new QHBoxLayout(bar);
    controls->setContentsMargins(12, 0, 0, 0);
    controls->addWidget(makeLabel(tr("3D cut")));
    controls->addWidget(cutPlane_);
    controls->addWidget(position);
    return bar;
}

void ViewGrid::takePreview() {
    const std::shared_ptr<const Preview> preview = session_.preview();
    const std::uint64_t opening = preview ? preview->document.opening() : 0;
    const bool isAnother = opening != shownOpening_;
    if (isAnother && shownOpening_ != 0) {
        otherCameras_[shownOpening_] = shownCameras();
    }
    shownOpening_ = opening;
    if (preview && preview->layers.front().image.geometry != scene_.grid) {
        takeGrid(preview->layers.front().image.geometry);
    }
    // A clearance is read off its structure's surface, so that starts out whole.
    const bool hasClearance =
        preview && std::ranges::count(preview->layers, Content::Clearance,
                                      [](const Layer& layer) { return layer.image.content; }) > 0;
    if ((hasClearance || !preview || preview->error().empty()) &&
        std::exchange(hadClearance_, hasClearance) != hasClearance) {
        cutPlane_->setCurrentIndex(hasClearance ? std::ssize(planes)
                                                : static_cast<int>(Plane::Axial));
    }
    if (isAnother && otherCameras_.contains(opening)) {
        takeCameras(otherCameras_.at(opening));
    }
    if (isAnother && preview && !visibleViews().isEmpty()) {
        visibleViews().front()->setFocus(); // Or the arrow keys would change the task.
    }
    takeStyles();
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
                   cutPlane_->currentIndex(),
                   1.0 * cutPosition_->value() / cutPosition_->maximum(),
                   maximised_ ? maximised_->objectName().section('.', 1).toStdString() : "",
                   scene_.showsCrosshair,
                   showsOverlays_};
}

void ViewGrid::restore(const Cameras& cameras) {
    otherCameras_[session_.document().opening()] = cameras;
}

void ViewGrid::takeCameras(const Cameras& cameras) {
    moveCrosshair(cameras.crosshair);
    for (std::size_t i = 0; i < slices_.size(); ++i) {
        slices_.at(i)->setFraming(cameras.slices.at(i));
    }
    volume_->setPose(cameras.volume);
    cutPlane_->setCurrentIndex(cameras.cutPlane);
    cutPosition_->setValue(qRound(cameras.cutShare * cutPosition_->maximum()));
    maximise(findChild<View*>("view." + QString::fromStdString(cameras.maximised)));
    scene_.showsCrosshair = cameras.showsCrosshair;
    showsOverlays_ = cameras.showsOverlays;
    emit camerasRestored(cameras);
}

void ViewGrid::takeStyles() {
    const auto& preview = session_.preview();
    styles_ = session_.document().styles;
    scene_.preview = preview;
    scene_.preloaded = session_.preloaded();
    scene_.changedAt = session_.changedAt();
    scene_.layers = preview ? sceneLayers(*preview, session_.document(), showsOverlays_, withheld_)
                            : std::vector<SceneLayer>();
    scene_.shapes = preview && showsOverlays_ ? sceneShapes(*preview, session_.document())
                                              : std::vector<SceneShapes>();
    takeSelection();
    legend_->display(legendOf(scene_));
    std::ranges::for_each(views_, &View::invalidate);
}

void ViewGrid::takeSelection() {
    const ShapesPtr& shapes = selection_.shapes();
    const std::optional<std::size_t> row = shows(shapes) ? selection_.index() : std::nullopt;
    for (SceneShapes& each : scene_.shapes) {
        each.selected = each.shapes == shapes ? row : std::nullopt;
    }
    for (SceneLayer& layer : scene_.layers) {
        const double label =
            row && shapes->labels == layer.values ? std::fmax(shapes->labelOf(*row), 0) : 0;
        if (std::exchange(layer.selectedLabel, label) != label) {
            std::ranges::for_each(slices_, &View::invalidate);
        }
    }
    std::ranges::for_each(slices_, &View::invalidateAnnotations);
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
    const auto* view = qobject_cast<SliceView*>(watched);
    if (view == nullptr || user_ == nullptr) {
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
    for (SliceView* own : slices_) {
        if (view == nullptr || view == own) {
            own->invalidateAnnotations();
        }
    }
}

void ViewGrid::focusSlice(const QWidget* view) {
    const auto* found = std::ranges::find_if(slices_, [&](const SliceView* own) {
        return view != nullptr ? own == view : own->isVisible();
    });
    if (found != slices_.end()) {
        (*found)->setFocus();
    }
}

void ViewGrid::showUncut() {
    cutPlane_->setCurrentIndex(cutPlane_->count() - 1);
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
    for (SliceView* view : slices_) {
        view->reveal(scene_.crosshair);
    }
}

QImage ViewGrid::figure() {
    scene_.showsAids = false;
    QImage image = qobject_cast<View*>(visibleViews().front())->figure();
    scene_.showsAids = true;
    std::ranges::for_each(views_, &View::invalidate);
    image.setDevicePixelRatio(1);
    return image;
}

void ViewGrid::takeGrid(const Geometry& grid) {
    scene_.grid = grid;
    hover_.reset();
    for (const Plane plane : planes) {
        const QString name = QString::fromStdString(nameOf(grid, plane));
        slices_.at(static_cast<int>(plane))
            ->setAccessibleName(grid.isVolume() ? name : tr("Image"));
        cutPlane_->setItemText(static_cast<int>(plane), name);
    }
    moveCrosshair(grid.centre());
    maximise(nullptr);
    fit();
}

void ViewGrid::moveCrosshair(const Vec3& position) {
    const Geometry& grid = scene_.grid;
    const Vec3 before = grid.indexOf(scene_.crosshair);
    Vec3 index = grid.indexOf(position);
    for (int axis = 0; axis < 3; ++axis) {
        index[axis] =
            std::clamp(std::round(index[axis]), 0.0, static_cast<double>(grid.size[axis] - 1));
    }
    scene_.crosshair = grid.positionOf(index);
    for (SliceView* view : slices_) {
        const int axis = view->axes().sliceAxis;
        if (std::abs(index.at(axis) - before.at(axis)) > 0.5) {
            view->invalidate();
        }
        view->invalidateAnnotations();
    }
    emit probeMoved();
}

void ViewGrid::fit() {
    std::ranges::for_each(views_, &View::fit);
}

void ViewGrid::maximise(const QWidget* view) {
    maximised_ = view;
    arrange();
}

void ViewGrid::arrange() {
    const QWidget* only =
        scene_.grid.isVolume() ? maximised_ : slices_.at(static_cast<int>(planeOf(scene_.grid)));

    const auto place = static_cast<int>(views_.indexOf(only));
    for (int i = 0; i < 2; ++i) {
        grid_->setRowStretch(i, only == nullptr || place / 2 == i ? 1 : 0);
        grid_->setColumnStretch(i, only == nullptr || place % 2 == i ? 1 : 0);
    }
    for (View* view : std::as_const(views_)) {
        view->setVisible(only == nullptr || only == view);
    }
    cutBar_->setVisible(!volume_->isHidden());
}

void ViewGrid::showCrosshair(bool isShown) {
    scene_.showsCrosshair = isShown;
    std::ranges::for_each(slices_, &View::invalidateAnnotations);
}

void ViewGrid::showOverlays(bool areShown) {
    showsOverlays_ = areShown;
    takeStyles();
}

void ViewGrid::notePresented(const Subject& subject) {
    volume_->refineAtRest();
    if (std::exchange(scene_.undrawn, subject.undrawn) != subject.undrawn) {
        legend_->display(legendOf(scene_));
    }
    if (subject.preview && std::exchange(seen_, subject.preview).lock() != subject.preview) {
        lastUpdateMs_ = millisecondsSince(subject.changedAt);
        emit presented(*subject.preview);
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
    return !isStale() && !volume_->isCoarse();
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
    return qobject_cast<const SliceView*>(view)->pixelOf(position);
}

} // namespace voxcaliper::ui
