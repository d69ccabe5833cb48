#include "ui/results_strip.h"

#include "ui/session.h"
#include "ui/widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QTimer>

namespace voxcaliper::ui {

namespace {

struct Figure {
    QString name;
    QString label;
    NamedNumber number;
};

std::vector<Figure> figuresOf(const Preview& preview) {
    const bool namesSteps = std::ranges::count_if(preview.steps, [](const auto& entry) {
                                return !entry.second.numbers.empty();
                            }) > 1;
    std::vector<Figure> figures;
    for (const Step& step : preview.document.pipeline.steps()) {
        for (const NamedNumber& number : preview.steps.at(step.id).numbers) {
            const std::string label = number.label + (namesSteps ? " (" + step.label() + ')' : "");
            figures.push_back({QString::fromStdString("result." + step.id + '.' + number.key),
                               QString::fromStdString(label), number});
        }
    }
    return figures;
}

} // namespace

QString numbersAsText(const Preview& preview) {
    constexpr int float32Digits = 7;
    QString text;
    for (const auto& [name, label, number] : figuresOf(preview)) {
        text += label + ": " + formatQuantity(number.value, number.unit, float32Digits) + '\n';
    }
    return text;
}

ResultsStrip::ResultsStrip(Session& session) : session_(session) {
    setObjectName("results");
    setLayout(new QHBoxLayout);
    layout()->setContentsMargins(16, 7, 16, 7);
    layout()->setSizeConstraint(QLayout::SetNoConstraint);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

    // After a pause, so that a fast drag does not flicker.
    auto* lagging = new QTimer(this);
    lagging->setSingleShot(true);
    lagging->setInterval(200);
    connect(lagging, &QTimer::timeout, this, [this] { setEnabled(session_.isPreviewCurrent()); });
    connect(&session, &Session::documentChanged, lagging, [lagging] {
        if (!lagging->isActive()) {
            lagging->start();
        }
    });
    connect(&session, &Session::previewChanged, this, [this, lagging] {
        setEnabled(true);
        lagging->start();
        refresh();
    });
}

void ResultsStrip::refresh() {
    const auto figures =
        session_.preview() ? figuresOf(*session_.preview()) : std::vector<Figure>();
    QStringList names;
    for (const Figure& figure : figures) {
        names << figure.name + figure.label;
    }
    if (names != names_) {
        names_ = names;
        figures_.clear();
        clearLayout(layout());
        for (const Figure& figure : figures) {
            auto* tile = new QWidget;
            auto* lines = new QVBoxLayout(tile);
            lines->setContentsMargins({});
            lines->setSpacing(0);
            figures_ << makeLabel({}, "figure");
            figures_.back()->setObjectName(figure.name);
            figures_.back()->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
            lines->addWidget(makeLabel(figure.label.toUpper(), "heading"));
            lines->addWidget(figures_.back());
            qobject_cast<QBoxLayout*>(layout())->addWidget(tile, 1);
            tile->show();
        }
    }
    for (int i = 0; i < figures_.size(); ++i) {
        figures_[i]->setText(formatQuantity(figures[i].number.value, figures[i].number.unit));
    }
    setVisible(!figures.empty());
}

} // namespace voxcaliper::ui
