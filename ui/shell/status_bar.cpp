#include "ui/shell/status_bar.h"

#include "engine/data/timing.h"
#include "engine/graph/device_choice.h"
#include "kernels/runtime/error.h"
#include "ui/session/session.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/widgets.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QTimer>
#include <QToolButton>

namespace voxcaliper::ui {

namespace {

QString valuesAt(const Layer& layer, const Voxel& voxel) {
    constexpr std::size_t mostChannels = 6;
    const Image& image = layer.image;
    QStringList values;
    for (std::size_t i = 0; i < std::min(mostChannels, image.channels.size()); ++i) {
        values << formatNumber(image.channels[i]->valueAt(linearIndex(image.geometry.size, voxel)),
                               5);
    }
    if ((image.content == Content::Measure || image.content == Content::Clearance) &&
        values.front() == formatNumber(image.content == Content::Measure ? 0 : NAN, 5)) {
        return {};
    }
    if (image.segmentation && image.content == Content::Labels) {
        const double label = image.channels[0]->valueAt(linearIndex(image.geometry.size, voxel));
        const Segment* segment = image.segmentation->find(0, label);
        if (label == 0 || (segment != nullptr && !segment->name.empty())) {
            return segment != nullptr ? QString::fromStdString(segment->name) : "";
        }
    }
    const QString name = layer.origin == mainRole ? "" : QString::fromStdString(layer.name);
    return (name + ' ' + values.join(", ") + ' ' + formatUnit(image.valueUnit)).trimmed();
}

QString probeText(const Preview& preview, const Document& document, const Vec3& position) {
    const Geometry& grid = preview.layers.front().image.geometry;
    QStringList parts;
    if (const std::optional<Voxel> voxel = grid.voxelAt(position)) {
        const Vec3 centre = grid.positionOf(asPoint(*voxel));
        QStringList index;
        QStringList place;
        for (int axis = 0; axis < (grid.isVolume() || grid.isAnatomical ? 3 : 2); ++axis) {
            index << QString::number(voxel->at(axis));
            // Rounding in a file's origin would show as 6.4e-05.
            place << formatNumber(
                std::abs(centre[axis]) < grid.spacing[axis] / 1000 ? 0 : centre[axis]);
        }
        parts << '(' + index.join(", ") + ')';
        if (grid.isCalibrated()) {
            parts << place.join(", ") + ' ' + formatUnit(grid.unit);
        }
    }
    for (const Layer& layer : preview.layers) {
        const auto voxel =
            layer.image.geometry.voxelAt(position * unitRatio(grid, layer.image.geometry));
        if (voxel && layer.hasVoxels() && layer.isShownIn(document)) {
            parts << valuesAt(layer, *voxel);
        }
    }
    parts.removeAll("");
    return parts.join("      ");
}

} // namespace

StatusBar::StatusBar(Session& session, ViewGrid& views)
    : session_(session), views_(views), probe_(makeLabel()), path_(makeLabel()),
      time_(makeLabel()) {
    setSizeGripEnabled(false);
    probe_->setObjectName("probe");
    path_->setObjectName("path");
    time_->setObjectName("time");
    probe_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    time_->setFixedWidth(80);
    time_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    time_->setToolTip(tr("This is the time from your last change to its picture on the screen."));
    addWidget(probe_, 1);
    addProgress();
    addPermanentWidget(path_);
    addPermanentWidget(time_);
    showPath();

    connect(&session, &Session::cardFailed, this, &StatusBar::showPath);
    connect(&views, &ViewGrid::probeMoved, this, &StatusBar::showProbe);
    connect(&session, &Session::previewChanged, this, [this] {
        showProbe();
        showPath();
    });
    // Shown a little later, so that during a drag it rides along with the next frame.
    auto* delay = new QTimer(this);
    delay->setSingleShot(true);
    delay->setInterval(100);
    const auto showTime = [this] {
        time_->setText(tr("%1 ms").arg(qRound(views_.lastUpdateMs())));
    };
    connect(delay, &QTimer::timeout, this, showTime);
    connect(&views, &ViewGrid::presented, delay, qOverload<>(&QTimer::start));
    connect(&session, &Session::previewChanged, this, [this, showTime] {
        if (views_.lastUpdateMs() > 0) {
            showTime();
        }
    });
}

void StatusBar::addProgress() {
    auto* box = new QWidget;
    auto* bar = new QProgressBar;
    QLabel* label = makeLabel();
    QToolButton* cancel = makeIconButton("close", tr("Cancel"));
    box->setObjectName("progress");
    cancel->setObjectName("cancel");
    cancel->setIconSize({12, 12});
    bar->setTextVisible(false);
    bar->setFixedWidth(140);
    auto* layout = new QHBoxLayout(box);
    layout->setContentsMargins({});
    layout->addWidget(label);
    layout->addWidget(bar);
    layout->addWidget(cancel);
    addPermanentWidget(box);
    box->hide();

    connect(cancel, &QToolButton::clicked, this,
            [this] { session_.cancel(session_.progress().value_or(Progress{}).job); });
    auto* poll = new QTimer(this);
    connect(poll, &QTimer::timeout, this, [=, this, last = Progress(), pace = Pace()]() mutable {
        const std::optional<Progress> progress = session_.progress();
        box->setVisible(progress.has_value());
        if (progress) {
            // A study runs while people work on, and give up gestures with Esc.
            const bool takesEscape = progress->priority != Priority::Study;
            cancel->setShortcut(takesEscape ? Qt::Key_Escape : QKeySequence());
            cancel->setToolTip(takesEscape ? tr("Cancel (Esc)") : tr("Cancel"));
            if (last.job != progress->job || last.label != progress->label) {
                pace = {};
            }
            last = *progress;
            const std::string left = pace.timeLeftAt(
                std::chrono::duration<double, std::milli>(progress->elapsed).count(),
                progress->finishedShare);
            label->setText(QString::fromStdString(
                progress->label +
                (left.empty() || progress->priority == Priority::Study ? "" : ", " + left)));
            bar->setMaximum(progress->finishedShare > 0 ? 100 : 0);
            bar->setValue(qRound(100 * progress->finishedShare));
        }
    });
    poll->start(50);
}

void StatusBar::showProbe() {
    const auto& preview = session_.preview();
    try {
        probe_->setText(preview ? probeText(*preview, session_.document(), views_.probe()) : "");
    } catch (const Error& error) {
        probe_->setText(error.what());
    }
}

void StatusBar::showPath() {
    const bool onCard =
        session_.device().isCuda() && !(session_.preview() && session_.preview()->fellBackToCpu);
    const QString name = QString::fromStdString((onCard ? session_.device() : Device()).name());
    path_->setText(
        onCard ? QString("CUDA, %1, %2")
                     .arg(name, views_.usesInterop() ? tr("interop") : tr("via main memory"))
               : "CPU, " + name);
    path_->setToolTip(QString::fromStdString(whyNoCard()));
}

} // namespace voxcaliper::ui
