#include "ui/widgets/number_control.h"

#include "ui/session/session.h"
#include "ui/widgets/level_histogram.h"
#include "ui/widgets/widgets.h"

#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMouseEvent>
#include <QRegularExpression>
#include <QSlider>
#include <QToolButton>

namespace voxcaliper::ui {

namespace {

class GestureSlider : public QSlider {
public:
    explicit GestureSlider(Session& session) : QSlider(Qt::Horizontal), session_(session) {}

protected:
    void mousePressEvent(QMouseEvent* event) override {
        session_.beginGesture(); // Before the handle jumps to the pointer.
        QSlider::mousePressEvent(event);
    }
    void mouseReleaseEvent(QMouseEvent* event) override {
        QSlider::mouseReleaseEvent(event);
        session_.endGesture();
    }
    void wheelEvent(QWheelEvent* event) override { event->ignore(); }

private:
    Session& session_;
};

constexpr int typedDigits = 10;
constexpr int fieldWidth = 74;

} // namespace

QSlider* makeSlider(Session& session, const QString& name) {
    auto* slider = new GestureSlider(session);
    slider->setObjectName(name);
    return slider;
}

NumberControl::NumberControl(Session& session, const QString& name, const QString& label)
    : session_(session), label_(label), slider_(makeSlider(session, name)), field_(new QLineEdit),
      unit_(makeLabel({}, "help")), reset_(makeIconButton("reset", tr("Back to automatic"))) {
    field_->setObjectName(name + ".field");
    field_->setAlignment(Qt::AlignRight);
    field_->setFixedWidth(fieldWidth);
    field_->setAccessibleName(label);
    slider_->setAccessibleName(label);
    reset_->setObjectName(name + ".reset");
    unit_->setWordWrap(false);
    unit_->setMinimumWidth(22);

    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    QLabel* title = makeLabel(label);
    title->setWordWrap(true);
    layout->addWidget(title, 0, 0);
    layout->addWidget(field_, 0, 1);
    layout->addWidget(unit_, 0, 2);
    layout->addWidget(reset_, 0, 3);
    layout->addWidget(histogram_ = new LevelHistogram(this), 1, 0, 1, 4);
    histogram_->setObjectName(name + ".histogram");
    layout->addWidget(slider_, 2, 0, 1, 4);
    layout->setColumnStretch(0, 1);

    connect(slider_, &QSlider::valueChanged, this, [this](int position) {
        // Rounded, so that three steps of 0.1 are the 0.3 that one would type.
        const double value = (first_ + position) * step_;
        emit edited(isLogarithmic_ ? withDigits(std::exp(value), 3) : withDigits(value, 14));
    });
    connect(field_, &QLineEdit::editingFinished, this, &NumberControl::takeTypedText);
    connect(reset_, &QToolButton::clicked, this, [this] { emit edited(std::nullopt); });
}

void NumberControl::takeTypedText() {
    if (!field_->isModified()) {
        return;
    }
    field_->setModified(false);
    const QString text = field_->text().trimmed();
    static const QRegularExpression inPixels("^(.+?) *(px|pixels?|voxels?)$");
    if (const auto pixels = parseNumber(inPixels.match(text).captured(1))) {
        emit editedInPixels(*pixels);
    } else if (const auto value = parseNumber(text); value || text.isEmpty() || text == "auto") {
        emit edited(value);
    } else {
        emit session_.failed(tr("%1 must be a number, not \"%2\".").arg(label_, text));
    }
    emit session_.documentChanged(); // Shows the value that holds now.
}

void NumberControl::display(double value, bool isAutomatic, const Suggestion& suggestion,
                            const std::string& unit) {
    if (!slider_->isSliderDown()) {
        constexpr double mostSteps = 1e9;
        const QSignalBlocker blocker(slider_);
        isLogarithmic_ = suggestion.isLogarithmic;
        step_ = suggestion.step;
        const auto stepsTo = [&](double end) {
            return (isLogarithmic_ ? std::log(end) : end) / step_;
        };
        first_ = std::floor(stepsTo(suggestion.range.low));
        const double steps =
            std::min(mostSteps, std::ceil(stepsTo(suggestion.range.high)) - first_);
        slider_->setRange(0, qRound(steps));
        slider_->setPageStep(std::max(1, qRound(steps / 20)));
        slider_->setValue(qRound(std::fmin(std::fmax(stepsTo(value) - first_, 0), steps)));
    }
    // A length that was converted to another unit has more digits than the field has room for.
    QString text = formatNumber(value, typedDigits);
    for (int digits = typedDigits - 1;
         digits >= 3 && field_->fontMetrics().horizontalAdvance(text) > fieldWidth - 18; --digits) {
        text = formatNumber(value, digits);
    }
    if (!field_->isModified() && text != field_->text()) {
        field_->setText(text);
        field_->setToolTip(formatNumber(value, typedDigits));
    }
    histogram_->display(suggestion.histogram, (value - suggestion.range.low) /
                                                  (suggestion.range.high - suggestion.range.low));
    setLook(field_, "automatic", isAutomatic);
    unit_->setText(formatUnit(unit));
    reset_->setEnabled(!isAutomatic);
}

} // namespace voxcaliper::ui
