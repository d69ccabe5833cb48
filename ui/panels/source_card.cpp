#include "ui/panels/source_card.h"

#include "ui/panels/segment_looks.h"
#include "ui/session/session.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/widgets.h"

#include "engine/graph/channels.h"
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>

#include <QPushButton>
#include <QSlider>

namespace voxcaliper::ui {

namespace {

QString timingOf(const Image& image) {
    const TimeStamps& stamps = image.timeStamps;
    if (image.timepoints == 1 || !stamps.areKnown()) {
        return {};
    }
    return '\n' + (stamps.areEven() ? SourceCard::tr("%1 time points, %2 apart")
                                    : SourceCard::tr("%1 time points, unevenly spaced over %2"))
                      .arg(image.timepoints)
                      .arg(QString::fromStdString(durationInWords(
                          stamps.areEven() ? stamps.meanInterval() : stamps.all().back())));
}

QString factsOf(const Image& image) {
    const Geometry& grid = image.geometry;
    QStringList size;
    QStringList spacing;
    for (int axis = 0; axis < (grid.isVolume() ? 3 : 2); ++axis) {
        size << QString::number(grid.size[axis]);
        spacing << (grid.spacingIsKnown[axis] ? formatNumber(grid.spacing[axis]) : "?");
    }
    const QString times = " \u00d7 ";
    const QString type =
        image.channels.empty() ? "" : ", " + QString::fromUtf8(nameOf(image.type()));
    return size.join(times) + type + '\n' +
           (grid.isCalibrated()
                ? spacing.join(times) + ' ' + formatUnit(grid.unit)
                : SourceCard::tr("The image is not calibrated, so lengths are in pixels (px)."));
}

} // namespace

SourceCard::SourceCard(Session& session)
    : session_(session), form_(new QFormLayout(this)), facts_(makeLabel({}, "help")),
      calibrate_(new QPushButton(tr("Calibrate\u2026"))), channel_(makeCombo("source.channel")),
      timeLabel_(makeLabel()), time_(makeSlider(session, "source.time")),
      segments_(new SegmentLooks(session)) {
    facts_->setObjectName("source.facts");
    calibrate_->setObjectName("source.calibrate");
    calibrate_->setProperty("role", "link");
    channel_->setToolTip(tr("Steps read this channel unless you choose another one in the step."));

    form_->setContentsMargins({});
    form_->addRow(facts_);
    form_->addRow(calibrate_);
    form_->addRow(tr("Main channel"), channel_);
    form_->addRow(timeLabel_, time_);
    form_->addRow(segments_);

    connect(calibrate_, &QPushButton::clicked, this, &SourceCard::calibrationWanted);
    connect(channel_, &QComboBox::activated, this, [this](int index) {
        change(tr("Channel"), [&](Source& source) {
            source.channel = index > 0 ? std::optional(index - 1) : std::nullopt;
        });
    });
    connect(time_, &QSlider::valueChanged, this, [this](int time) {
        change(tr("Time point"), [&](Source& source) { source.options.time = time; });
    });
}

void SourceCard::change(const QString& label, const std::function<void(Source&)>& change) {
    session_.edit(label, [&](Document& document) {
        document.changeItem([&](Item& item) { change(item.source(role_)); });
    });
}

void SourceCard::display(const Layer& layer, const Preview& preview) {
    role_ = layer.origin;
    const Document& document = session_.document();
    const bool isSource = !document.isEmpty() &&
                          std::ranges::count(document.item().sources, role_, &Source::role) > 0;
    const Image& whole = isSource ? preview.sources.at(role_) : layer.image;
    const bool hasOneNamed = whole.channels.size() == 1 && !whole.channelNames.empty() &&
                             !whole.channelNames.front().empty();
    facts_->setText(
        factsOf(whole) + timingOf(whole) +
        (hasOneNamed
             ? '\n' + tr("One channel: %1").arg(QString::fromStdString(whole.channelNames.front()))
             : ""));
    form_->setRowVisible(segments_, segments_->display(layer));
    form_->setRowVisible(calibrate_, isSource || !whole.geometry.isCalibrated());
    form_->setRowVisible(channel_, isSource && whole.channels.size() > 1);
    form_->setRowVisible(time_, isSource && whole.timepoints > 1);
    if (isSource) {
        const Source& source = document.item().source(role_);
        listChannels(whole);
        channel_->setCurrentIndex(source.channel.value_or(-1) + 1);
        const QSignalBlocker blocker(time_);
        time_->setMaximum(whole.timepoints - 1);
        time_->setValue(source.options.time);
        timeLabel_->setText(tr("Time %1 / %2").arg(source.options.time).arg(whole.timepoints - 1));
        timeLabel_->setMinimumWidth(
            fontMetrics().horizontalAdvance(tr("Time %1 / %1").arg(whole.timepoints)));
    }
}

void SourceCard::listChannels(const Image& image) {
    QStringList names{image.content == Content::Colour ? tr("Luminance")
                      : image.segmentation             ? tr("All layers")
                                                       : tr("The first")};
    for (int channel = 0; channel < std::ssize(image.channels); ++channel) {
        names << QString::fromStdString(channelName(image, channel));
    }
    if (std::exchange(channelNames_, names) != names) {
        channel_->clear();
        channel_->addItems(names);
    }
}

} // namespace voxcaliper::ui
