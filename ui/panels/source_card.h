#pragma once

#include "engine/display/preview.h"

#include <QWidget>

class QComboBox;
class QFormLayout;
class QLabel;

class QPushButton;
class QSlider;

namespace voxcaliper::ui {

class SegmentLooks;
class Session;

/// What the selected layer holds and, for a file, which channel and time point are measured.
/// Controls are named source.SETTING.
class SourceCard : public QWidget {
    Q_OBJECT

public:
    explicit SourceCard(Session& session);

    void display(const Layer& layer, const Preview& preview);
    SegmentLooks& segments() const { return *segments_; }

signals:
    void calibrationWanted();

private:
    void change(const QString& label, const std::function<void(Source&)>& change);
    void listChannels(const Image& image);

    Session& session_;
    Ref role_;
    QFormLayout* form_;
    QLabel* facts_;
    QPushButton* calibrate_;
    QComboBox* channel_;
    QLabel* timeLabel_;
    QSlider* time_;
    SegmentLooks* segments_;
    QStringList channelNames_;
};

} // namespace voxcaliper::ui
