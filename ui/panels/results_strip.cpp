#include "ui/panels/results_strip.h"

#include "ui/session/session.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QGridLayout>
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
    std::vector<Figure> figures;
    std::vector<const Step*> steps;
    for (const Step& step : preview.document.pipeline.steps()) {
        const Numbers& numbers = preview.steps.at(step.id).numbers;
        const auto upstream = numbers.empty() ? std::set<std::string>()
                                              : preview.document.pipeline.upstreamOf(step.id);
        for (const NamedNumber& number : numbers) {
            // A later step may count what an earlier one has.
            const auto twin = std::ranges::find_if(figures, [&](const Figure& known) {
                const Step& earlier = *steps[&known - figures.data()];
                return number.key == "count" && known.number.key == number.key &&
                       known.number.value == number.value && upstream.contains(earlier.id) &&
                       earlier.name.empty();
            });
            if (twin != figures.end() && step.name.empty()) {
                continue;
            }
            if (twin != figures.end()) {
                steps.erase(steps.begin() + (twin - figures.begin()));
                figures.erase(twin);
            }
            figures.push_back({QString::fromStdString("result." + step.id + '.' + number.key),
                               QString::fromStdString(number.label), number});
            steps.push_back(&step);
        }
    }
    for (int i = 0; Figure& figure : figures) {
        const auto isAlike = [&](const Figure& other) {
            return other.number.label == figure.number.label;
        };
        if (!steps[i]->name.empty() || std::ranges::count_if(figures, isAlike) > 1) {
            figure.label += " (" + QString::fromStdString(steps[i]->label()) + ')';
        }
        ++i;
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
    auto* grid = new QGridLayout(this);
    grid->setVerticalSpacing(4);
    layout()->setContentsMargins(16, 7, 16, 7);
    layout()->setSizeConstraint(QLayout::SetNoConstraint);
    // However many numbers there are, they do not push the window off the screen.
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Maximum);
    setMinimumHeight(50);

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

void ResultsStrip::resizeEvent(QResizeEvent* /*event*/) {
    refresh();
}

void ResultsStrip::refresh() {
    const auto figures =
        session_.preview() ? figuresOf(*session_.preview()) : std::vector<Figure>();
    if (figures.empty() && session_.preview() && !session_.preview()->error().empty()) {
        // The tiles stay, so that the views keep their size during a drag.
        for (QLabel* figure : std::as_const(figures_)) {
            figure->setText(formatNumber(NAN));
        }
        return;
    }
    constexpr int narrowestTile = 105;
    const auto count = static_cast<int>(figures.size());
    const Index rows = divideRoundingUp(count, std::max(1, (width() - 32) / narrowestTile));
    const auto columns = static_cast<int>(divideRoundingUp(count, std::max(rows, Index{1})));
    QStringList names{QString::number(columns)};
    for (const Figure& figure : figures) {
        names << figure.name + figure.label;
    }
    if (names != names_) {
        names_ = names;
        figures_.clear();
        clearLayout(layout());
        auto* grid = qobject_cast<QGridLayout*>(layout());
        for (int column = 0; column < std::max(columns, grid->columnCount()); ++column) {
            grid->setColumnStretch(column, column < columns ? 1 : 0);
        }
        for (const Figure& figure : figures) {
            auto* tile = new QWidget;
            auto* lines = new QVBoxLayout(tile);
            lines->setContentsMargins({});
            lines->setSpacing(0);
            figures_ << makeLabel({}, "figure");
            figures_.back()->setObjectName(figure.name);
            figures_.back()->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
            figures_.back()->setFixedHeight(24);
            lines->addWidget(makeLabel(figure.label.toUpper(), "heading"));
            lines->addWidget(figures_.back());
            grid->addWidget(tile, grid->count() / columns, grid->count() % columns);
            tile->show();
        }
    }
    QFont large = font();
    large.setPixelSize(18); // As in the style sheet.
    const int room = (width() - 32) / std::max(columns, 1) - layout()->spacing() - 8;
    for (int i = 0; i < figures_.size(); ++i) {
        const QString text = formatQuantity(figures[i].number.value, figures[i].number.unit);
        figures_[i]->setText(text);
        setLook(figures_[i], "long", QFontMetrics(large).horizontalAdvance(text) > room);
    }
    setVisible(!figures.empty());
}

} // namespace voxcaliper::ui
