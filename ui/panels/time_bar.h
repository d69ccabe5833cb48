#pragma once

#include <QFrame>
#include <QTimer>

class QLabel;
class QSlider;
class QToolButton;

namespace voxcaliper::ui {

class Session;

/// How many time points the image on show has; 1 while there is none.
int timePointsOf(const Session& session);
/// Moves that image to the time point, and with it the layers that have as many. Their contrast
/// stays as it is, so that what brightens is seen to.
void showTimePoint(Session& session, int time);

/// The slider for a time lapse, and its Play button. They are named time.slider and time.play.
class TimeBar : public QFrame {
    Q_OBJECT

public:
    explicit TimeBar(Session& session);

    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void refresh();
    void play(bool isOn);
    void advance();

    Session& session_;
    QToolButton* play_;
    QSlider* slider_;
    QLabel* label_;
    QTimer clock_;
};

} // namespace voxcaliper::ui
