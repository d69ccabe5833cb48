#include "ui/panels/time_bar.h"

#include "ui/session/session.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/widgets.h"

#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QSlider>
#include <QToolButton>

namespace voxcaliper::ui {

int timePointsOf(const Session& session) {
    return session.showsCurrentItem() ? session.preview()->sources.at(Ref(mainRole)).timepoints : 1;
}

void showTimePoint(Session& session, int time) {
    const std::shared_ptr<const Preview> preview = session.preview();
    const int count = timePointsOf(session);
    const auto moves = [&](const Ref& role) {
        return count > 1 && preview->sources.contains(role) &&
               preview->sources.at(role).timepoints == count;
    };
    if (!moves(Ref(mainRole))) {
        return;
    }
    session.edit(QObject::tr("Time point"), [&](Document& document) {
        document.changeItem([&](Item& item) {
            for (Source& source : item.sources) {
                source.options.time = moves(source.role) ? time : source.options.time;
            }
        });
        const bool isFollowed =
            std::ranges::any_of(document.pipeline.steps(),
                                [](const Step& step) { return step.operation->followsWindow; });
        for (const Layer& layer : preview->layers) {
            if (LayerStyle style = layer.styleIn(document); moves(layer.origin) && layer.summary &&
                                                            !style.isLabels && !style.window &&
                                                            !isFollowed) {
                style.window = layer.windowIn(style);
                document.styles[layer.ref] = style;
            }
        }
    });
}

TimeBar::TimeBar(Session& session)
    : session_(session), play_(makeIconButton("play", tr("Play"))),
      slider_(makeSlider(session, "time.slider")), label_(makeLabel()) {
    setObjectName("viewBar");
    play_->setObjectName("time.play");
    play_->setCheckable(true);
    label_->setObjectName("time.label");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(8, 0, 12, 0);
    play_->setStyleSheet("padding: 0 6px");
    setFixedHeight(20);
    row->addWidget(play_);
    row->addWidget(slider_, 1);
    row->addWidget(label_);
    hide();
    clock_.setInterval(100);

    connect(play_, &QToolButton::toggled, this, &TimeBar::play);
    connect(&clock_, &QTimer::timeout, this, &TimeBar::advance);
    connect(slider_, &QSlider::valueChanged, this,
            [this](int time) { showTimePoint(session_, time); });
    connect(&session, &Session::previewChanged, this, &TimeBar::refresh);
    connect(&session, &Session::failed, this, [this] { play_->setChecked(false); });
    connect(&session, &Session::documentChanged, this, &TimeBar::refresh);
}

// Other work would join the playing in its undo step, so any press ends it.
bool TimeBar::eventFilter(QObject* watched, QEvent* event) {
    if (watched->isWidgetType() && watched != play_ &&
        (event->type() == QEvent::MouseButtonPress || event->type() == QEvent::ShortcutOverride)) {
        play_->setChecked(false);
    }
    return false;
}

void TimeBar::refresh() {
    const int count = timePointsOf(session_);
    setVisible(count > 1);
    if (count == 1) {
        play_->setChecked(false);
        return;
    }
    const int time = session_.document().item().source(Ref(mainRole)).options.time;
    const QSignalBlocker blocker(slider_);
    slider_->setMaximum(count - 1);
    slider_->setValue(time);
    const TimeStamps& stamps = session_.preview()->sources.at(Ref(mainRole)).timeStamps;
    const auto textOf = [&](int point, int last, const std::string& elapsed) {
        return tr("Time %1 / %2").arg(point).arg(last) +
               (stamps.areKnown() ? " (" + QString::fromStdString(elapsed) + ")" : "");
    };
    label_->setText(
        textOf(time, count - 1,
               stamps.areKnown() && time < count ? durationInWords(stamps.at(time)) : ""));
    // The slider must not change its length under the pointer.
    label_->setMinimumWidth(
        fontMetrics().horizontalAdvance(textOf(10 * count, 10 * count, "000 h 00 min")));
}

void TimeBar::play(bool isOn) {
    play_->setIcon(icon(isOn ? "pause" : "play"));
    if (isOn) {
        session_.beginGesture();
        clock_.start();
        qApp->installEventFilter(this);
    } else {
        clock_.stop();
        qApp->removeEventFilter(this);
        session_.endGesture();
    }
}

// It waits for each time point's result, so that none is skipped.
void TimeBar::advance() {
    if (session_.isPreviewCurrent()) {
        showTimePoint(session_, (slider_->value() + 1) % (slider_->maximum() + 1));
    }
}

} // namespace voxcaliper::ui
