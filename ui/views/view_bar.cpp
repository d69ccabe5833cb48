#include "ui/views/view_bar.h"

#include "ui/widgets/flow_layout.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QListView>
#include <QSlider>
#include <QSpinBox>
#include <QToolButton>

namespace voxcaliper::ui {

namespace view_bar {
namespace {

constexpr int gap = 12;
constexpr int sliderSteps = 200;

QSlider* sliderNamed(const char* name, const QString& purpose) {
    auto* slider = new QSlider(Qt::Horizontal);
    slider->setObjectName(name);
    slider->setAccessibleName(purpose);
    slider->setToolTip(purpose);
    slider->setRange(0, sliderSteps);
    slider->setFixedWidth(80);
    return slider;
}

QComboBox* comboNamed(const char* name, const QStringList& entries, const QString& purpose) {
    auto* combo = new QComboBox;
    combo->setObjectName(name);
    combo->setToolTip(purpose);
    combo->setFocusPolicy(Qt::TabFocus);
    combo->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    combo->setView(new QListView);
    combo->addItems(entries);
    return combo;
}

void offer(QComboBox& combo, int row, bool isOffered) {
    qobject_cast<QListView*>(combo.view())->setRowHidden(row, !isOffered);
}

} // namespace
} // namespace view_bar

ViewBar::ViewBar() : upright_(new QToolButton), crop_(new QCheckBox(tr("Crop box"))) {
    using namespace view_bar;
    setLayout(new FlowLayout({gap, 2}));
    addLayoutControls();
    addSlabControls();

    upright_->setObjectName("views.upright");
    upright_->setText(tr("Straighten"));
    upright_->setToolTip(tr("Turns the planes back to the image's own axes."));
    upright_->setFocusPolicy(Qt::TabFocus);
    connect(upright_, &QToolButton::clicked, this,
            [this] { change([](Viewing& viewing) { viewing.normals.reset(); }); });
    layout()->addWidget(upright_);

    crop_->setObjectName("views.crop");
    crop_->setToolTip(tr("Shows only what lies in a box in 3D. Drag its handles in any view."));
    crop_->setFocusPolicy(Qt::TabFocus);
    connect(crop_, &QCheckBox::clicked, this, &ViewBar::cropWanted);
    cutPlane_ =
        comboNamed("cut.plane", {{}, {}, {}, tr("Off")}, tr("Opens the 3D view with a plane."));
    cutPosition_ = sliderNamed("cut.position", tr("Position of the cut"));
    addGroup(tr("3D cut"), {cutPlane_, cutPosition_, crop_});
    setCut(3, 0.55);
    connect(cutPlane_, &QComboBox::currentIndexChanged, this, &ViewBar::cutChanged);
    connect(cutPosition_, &QSlider::valueChanged, this, &ViewBar::cutChanged);
}

QWidget* ViewBar::addGroup(const QString& label, const QList<QWidget*>& controls) {
    auto* group = new QWidget;
    auto* row = new QHBoxLayout(group);
    row->setContentsMargins({});
    row->setSpacing(5);
    row->addWidget(makeLabel(label));
    for (QWidget* control : controls) {
        row->addWidget(control);
    }
    layout()->addWidget(group);
    return group;
}

void ViewBar::addLayoutControls() {
    using namespace view_bar;
    layout_ = comboNamed("views.layout",
                         {tr("Four views"), tr("One large"), tr("Light box"), tr("Side by side"),
                          tr("Checkerboard"), tr("Swipe"), tr("Two colours")},
                         tr("The last four compare two scans, or two channels."));
    mainView_ = comboNamed("views.main", {{}, {}, {}, tr("3D")}, tr("Which view"));
    step_ = new QSpinBox;
    step_->setObjectName("views.step");
    step_->setPrefix(tr("every "));
    step_->setToolTip(tr("Slices from one picture to the next"));
    step_->setKeyboardTracking(false);
    share_ = sliderNamed("views.share", tr("Where the swipe stands, or how large the squares are"));
    addGroup(tr("Layout"), {layout_, mainView_, step_, share_});
    connect(layout_, &QComboBox::activated, this, [this](int index) {
        change([&](Viewing& viewing) { viewing.layout = static_cast<Layout>(index); });
    });
    connect(mainView_, &QComboBox::activated, this,
            [this](int index) { change([&](Viewing& viewing) { viewing.mainView = index; }); });
    connect(step_, &QSpinBox::valueChanged, this,
            [this](int step) { change([&](Viewing& viewing) { viewing.lightBoxStep = step; }); });
    connect(share_, &QSlider::valueChanged, this, [this](int value) {
        change([&](Viewing& viewing) { viewing.compareShare = 1.0 * value / sliderSteps; });
    });
}

void ViewBar::addSlabControls() {
    slab_ =
        view_bar::comboNamed("views.slab", {tr("Off"), tr("MIP"), tr("MinIP"), tr("Mean")},
                             tr("Shows the highest, lowest or mean value through a thick slice."));
    thickness_ = new QDoubleSpinBox;
    thickness_->setObjectName("views.thickness");
    thickness_->setToolTip(tr("The thickness of the slab"));
    thickness_->setKeyboardTracking(false);
    addGroup(tr("Slab"), {slab_, thickness_});
    connect(slab_, &QComboBox::activated, this, [this](int index) {
        change([&](Viewing& viewing) { viewing.slab = static_cast<Slab>(index); });
    });
    connect(thickness_, &QDoubleSpinBox::valueChanged, this, [this](double value) {
        change([&](Viewing& viewing) { viewing.slabThickness = value; });
    });
}

void ViewBar::change(const std::function<void(Viewing&)>& change) {
    Viewing wanted = viewing_;
    change(wanted);
    emit viewingWanted(wanted);
}

void ViewBar::display(const Scene& scene, bool hasSecondScan, bool shows3d) {
    using namespace view_bar;
    const Geometry& grid = scene.grid;
    const Layout layout = (viewing_ = scene.viewing).layout;
    const std::array blockers{QSignalBlocker(step_), QSignalBlocker(share_),
                              QSignalBlocker(thickness_)};
    for (int plane = 0; plane < 3; ++plane) {
        const QString name = QString::fromStdString(nameOf(grid, static_cast<Plane>(plane)));
        for (QComboBox* combo : {mainView_, cutPlane_}) {
            combo->setItemText(plane, name);
        }
    }
    layout_->setItemText(0, grid.isVolume() ? tr("Four views") : tr("One view"));
    offer(*layout_, static_cast<int>(Layout::Large), grid.isVolume());
    offer(*layout_, static_cast<int>(Layout::LightBox), grid.isVolume());
    offer(*mainView_, 3, layout == Layout::Large);
    layout_->setCurrentIndex(static_cast<int>(layout));
    layout_->parentWidget()->setVisible(grid.isVolume() || hasSecondScan);
    mainView_->setCurrentIndex(viewing_.mainView);
    mainView_->setVisible(grid.isVolume() && layout >= Layout::Large &&
                          layout <= Layout::SideBySide);
    step_->setRange(1, static_cast<int>(std::ranges::max(grid.size)));
    step_->setValue(viewing_.lightBoxStep);
    step_->setVisible(layout == Layout::LightBox);
    share_->setValue(qRound(viewing_.compareShare * sliderSteps));
    share_->setVisible(layout == Layout::Checkerboard || layout == Layout::Swipe);

    slab_->parentWidget()->setVisible(grid.isVolume());
    slab_->setCurrentIndex(static_cast<int>(viewing_.slab));
    thickness_->setVisible(viewing_.slab != Slab::Off);
    thickness_->setDecimals(
        std::max(0, 1 - static_cast<int>(std::floor(std::log10(grid.coarsestSpacing())))));
    thickness_->setRange(0, 2 * length(grid.corners().back() - grid.corners().front()));
    thickness_->setSingleStep(roundStepBelow(2.5 * grid.coarsestSpacing()));
    thickness_->setSuffix(' ' + formatUnit(grid.unit));
    thickness_->setValue(viewing_.slabThickness);

    upright_->setVisible(viewing_.normals.has_value());
    crop_->setChecked(viewing_.crop.has_value());
    crop_->parentWidget()->setVisible(shows3d || viewing_.crop);
    cutPosition_->setVisible(cutPlane() < 3);
}

int ViewBar::fullWidth() const {
    int width = 0;
    for (int i = 0; i < layout()->count(); ++i) {
        const QLayoutItem* item = layout()->itemAt(i);
        width += item->isEmpty() ? 0 : item->widget()->sizeHint().width() + view_bar::gap;
    }
    return width;
}

int ViewBar::cutPlane() const {
    return cutPlane_->currentIndex();
}

double ViewBar::cutShare() const {
    return 1.0 * cutPosition_->value() / view_bar::sliderSteps;
}

void ViewBar::setCut(int plane, double share) {
    cutPlane_->setCurrentIndex(plane);
    cutPosition_->setValue(qRound(share * view_bar::sliderSteps));
}

} // namespace voxcaliper::ui
