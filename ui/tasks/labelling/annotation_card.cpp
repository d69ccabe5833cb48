#include "ui/tasks/labelling/annotation_card.h"

#include "engine/annotations/label_images.h"
#include "engine/graph/off_thread.h"
#include "kernels/runtime/error.h"
#include "ui/session/session.h"
#include "ui/tasks/labelling/label_state.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/widgets.h"

#include "engine/io/image_file.h"
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>

namespace voxcaliper::ui {

namespace {

constexpr int pictureSide = 112;

} // namespace

AnnotationCard::AnnotationCard(Session& session, LabelState& state, const ViewGrid& views)
    : session_(session), state_(state), views_(views), category_(makeCombo("object.class")),
      crowd_(new QCheckBox(tr("Crowd (COCO iscrowd)"))), facts_(makeLabel({}, "help")),
      side_(makeCombo("object.side")), picture_(makeLabel()),
      tracer_(new QPushButton(tr("Turn into a polygon"))) {
    setObjectName("card");
    category_->setAccessibleName(tr("Class"));
    crowd_->setObjectName("object.crowd");
    facts_->setObjectName("object.facts");
    side_->setAccessibleName(tr("Mask size"));
    for (const int pixels : {14, 28, 56, 112}) {
        side_->addItem(QString("%1 \u00d7 %1").arg(pixels), pixels);
    }
    side_->setCurrentIndex(1);
    picture_->setObjectName("object.mask");
    picture_->setFixedSize(pictureSide, pictureSide);
    tracer_->setObjectName("object.trace");
    tracer_->setToolTip(tr("Replaces the painted mask with a polygon that you can edit. It stays "
                           "within a pixel of the outline."));
    auto* exporter = new QPushButton(tr("Export\u2026"));
    exporter->setObjectName("object.export");

    auto* controls = new QVBoxLayout;
    controls->addWidget(makeLabel(tr("Training mask of its box"), "help"));
    controls->addWidget(side_);
    controls->addWidget(exporter);
    auto* mask = new QHBoxLayout;
    mask->addWidget(picture_);
    mask->addLayout(controls, 1);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(makeLabel(tr("SELECTED OBJECT"), "heading"));
    layout->addWidget(category_);
    layout->addWidget(crowd_);
    layout->addWidget(facts_);
    layout->addWidget(tracer_);
    layout->addLayout(mask);
    hide();

    connect(category_, &QComboBox::activated, this, [this](int row) {
        const std::string id = session_.document().attached.get<Classes>().categories.at(row).id;
        state_.changeObject(tr("Change class"), [&](Annotation& object) { object.category = id; });
    });
    connect(crowd_, &QCheckBox::clicked, this, [this](bool on) {
        state_.changeObject(tr("Crowd"), [&](Annotation& object) { object.isCrowd = on; });
    });
    connect(side_, &QComboBox::currentIndexChanged, this, &AnnotationCard::refresh);
    connect(tracer_, &QPushButton::clicked, this, &AnnotationCard::turnIntoPolygon);
    connect(exporter, &QPushButton::clicked, this, &AnnotationCard::askToExport);
    connect(&state, &LabelState::changed, this, &AnnotationCard::refresh);
    connect(&views, &ViewGrid::probeMoved, this, [this] {
        if (std::exchange(slice_, views_.crosshairVoxel()[2]) != views_.crosshairVoxel()[2]) {
            refresh();
        }
    });
}

Index AnnotationCard::side() const {
    return side_->currentData().toInt();
}

Runs AnnotationCard::boxMask() const {
    return boxRelativeMask(state_.object()->shape, state_.labelling().size, slice_, side());
}

void AnnotationCard::turnIntoPolygon() {
    const Size3 size = state_.labelling().size;
    const Runs runs = sliceOf(state_.object()->shape.slices(), 0);
    const Polygon polygon = kernels::simplified(kernels::exactPolygon(runs, size[1]), 1);
    state_.changeObject(tr("Turn into a polygon"), [&](Annotation& object) {
        try {
            kernels::checkPolygon(polygon, size);
        } catch (const Error& cause) {
            throw Error(std::string("That polygon would have ") + cause.what() + '.');
        }
        object.reshape(voxcaliper::Shape(polygon));
    });
    if (!state_.object()->shape.polygon().empty()) {
        const double overlap = kernels::overlapOf(kernels::rasterize(polygon, size), runs);
        facts_->setText(facts_->text() +
                        tr(". Its IoU with the painted mask is %1.").arg(formatNumber(overlap, 3)));
    }
}

void AnnotationCard::askToExport() {
    const Image mask = maskImage(boxMask(), {side(), side(), 1});
    const std::filesystem::path path =
        askWhereToSave(this, tr("Export the mask"), "mask", {"PNG (*.png)", "NRRD (*.nrrd)"})
            .toStdString();
    if (!path.empty()) {
        session_.save(path, [=](Evaluator&, const Device& device) {
            runOffThread(device, [&](const Device& cpu) { io::writeImage(path, mask, cpu); });
        });
    }
}

void AnnotationCard::refresh() {
    const Annotation* object =
        state_.isOffered() && state_.hasClasses() ? state_.object() : nullptr;
    setVisible(object != nullptr);
    if (object == nullptr) {
        return;
    }
    category_->clear();
    for (const Category& category : session_.document().attached.get<Classes>().categories) {
        category_->addItem(QString::fromStdString(category.name));
        if (category.id == object->category) {
            category_->setCurrentIndex(category_->count() - 1);
        }
    }
    crowd_->setChecked(object->isCrowd);
    tracer_->setVisible(state_.labelling().size[2] == 1 && !object->shape.slices().empty());
    const std::array wanted{static_cast<Index>(object->shape.serial()), slice_, side()};
    if (std::exchange(shown_, wanted) == wanted) {
        return;
    }
    const Size3& size = state_.labelling().size;
    const Slices voxels = object->shape.voxels(size);
    const auto [x, y, width, height] = kernels::boxOf(sliceOf(voxels, 0), size[1]);
    facts_->setText(size[2] > 1
                        ? tr("%1 voxels in %2 slices").arg(voxelsOf(voxels)).arg(voxels.size())
                        : tr("%1 pixels, in a box of %2 \u00d7 %3 at %4, %5")
                              .arg(voxelsOf(voxels))
                              .arg(width)
                              .arg(height)
                              .arg(x)
                              .arg(y));
    QImage picture(static_cast<int>(side()), static_cast<int>(side()), QImage::Format_Grayscale8);
    picture.fill(0);
    kernels::forEachSpan(boxMask(), side(), [&](Index column, Index top, Index end) {
        for (Index row = top; row < end; ++row) {
            picture.scanLine(static_cast<int>(row))[column] = 230;
        }
    });
    if (size[2] > 1 && !voxels.contains(slice_)) {
        picture_->setText(tr("Not in slice %1").arg(slice_));
    } else {
        picture_->setPixmap(QPixmap::fromImage(picture.scaled(pictureSide, pictureSide)));
    }
}

} // namespace voxcaliper::ui
