#include "ui/panels/results_strip.h"

#include "engine/data/timing.h"
#include "engine/graph/names.h"
#include "ui/session/session.h"
#include "ui/widgets/flow_layout.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QTimer>

namespace voxcaliper::ui {

namespace {

constexpr int float32Digits = 7;
constexpr double unnoticedLagMs = 100;

/// Whether a later step filters or relates its objects, so that its figures are not the result's.
bool handsObjectsOn(const Pipeline& pipeline, const Step& step) {
    return std::ranges::any_of(pipeline.steps(), [&](const Step& later) {
        return later.isOn && std::ranges::any_of(later.inputs, [&](const auto& input) {
                   return input.second.starts_with(step.id + '.') &&
                          pipeline.portOf(input.second).kind == Kind::Shapes;
               });
    });
}

/// With STEP.KEY for their keys, and the answers first.
Numbers figuresOf(const Preview& preview) {
    const Pipeline& pipeline = preview.document.pipeline;
    Numbers figures;
    std::vector<const Step*> steps;
    for (const Step& step : pipeline.steps()) {
        const Numbers& numbers = preview.steps.at(step.id).numbers;
        const auto upstream =
            numbers.empty() ? std::set<std::string>() : pipeline.upstreamOf(step.id);
        for (const NamedNumber& number : numbers) {
            // A later step may count what an earlier one has.
            const auto twin = std::ranges::find_if(figures, [&](const NamedNumber& known) {
                const Step& earlier = *steps[&known - figures.data()];
                return number.key == "count" && known.key == earlier.id + ".count" &&
                       known.value == number.value && upstream.contains(earlier.id) &&
                       earlier.name.empty();
            });
            if (twin != figures.end() && step.name.empty()) {
                continue;
            }
            if (twin != figures.end()) {
                steps.erase(steps.begin() + (twin - figures.begin()));
                figures.erase(twin);
            }
            figures.emplace_back(number).key.insert(0, step.id + '.');
            if (number.rank != NamedNumber::Answer && handsObjectsOn(pipeline, step)) {
                figures.back().rank = NamedNumber::Detail;
            }
            steps.push_back(&step);
        }
    }
    labelBySteps(figures, steps);
    std::ranges::stable_sort(figures, {}, &NamedNumber::rank);
    return figures;
}

QString exactText(const NamedNumber& number) {
    return QString::fromStdString(number.label) + ": " +
           (number.words.empty() ? formatQuantity(number.value, number.unit, float32Digits)
                                 : QString::fromStdString(number.words));
}

} // namespace

QString numbersAsText(const Preview& preview) {
    QString text;
    for (const NamedNumber& number : figuresOf(preview)) {
        text += exactText(number) + '\n';
    }
    return text;
}

ResultsStrip::ResultsStrip(Session& session) : session_(session) {
    setObjectName("results");
    setLayout(new FlowLayout({18, 4}));
    layout()->setContentsMargins(12, 2, 8, 3);
    layout()->setSizeConstraint(QLayout::SetNoConstraint);
    hide();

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
        // In a slow drag every answer belongs to a value that the slider has left.
        const bool isDraft = session_.preview() && session_.preview()->isDraft;
        setEnabled(session_.isPreviewCurrent() ||
                   (!isDraft && millisecondsSince(session_.changedAt()) < unnoticedLagMs));

        lagging->start();
        refresh();
    });
}

void ResultsStrip::addTile(const NamedNumber& number) {
    auto* tile = new QWidget;
    QVBoxLayout* lines = stackIn(tile, 0);
    QLabel* heading = makeLabel(QString::fromStdString(number.label), "caption");
    QLabel* figure = makeLabel({}, number.rank == NamedNumber::Answer ? "answer" : "figure");
    figure->setObjectName(QString::fromStdString("result." + number.key));
    figure->setFixedSize(40, 24);
    figure->ensurePolished();
    lines->addWidget(heading);
    lines->addWidget(figure);
    layout()->addWidget(tile);
    tile->show();
    figures_ << figure;
    headings_ << heading;
}

void ResultsStrip::refresh() {
    const auto& preview = session_.preview();
    Numbers figures = preview ? figuresOf(*preview) : Numbers();
    const auto shownFor = preview
                              ? std::pair{taskOf(preview->document), preview->document.opening()}
                              : decltype(shownFor_)();
    const bool isSameWork = std::exchange(shownFor_, shownFor) == shownFor;
    if (figures.empty() && isSameWork && preview && !preview->error().empty()) {
        // The tiles stay, so that the views keep their size during a drag.
        for (QLabel* figure : std::as_const(figures_)) {
            figure->setText(formatNumber(NAN));
            figure->setToolTip({});
        }
        return;
    }
    std::erase_if(figures,
                  [](const NamedNumber& number) { return number.rank == NamedNumber::Detail; });
    // The first result must not move the image from under the brush.
    if (figures.empty() && preview && preview->document.pipeline.learns()) {
        figures.push_back({"awaited", "Result", NAN});
    }
    std::vector<std::string> names;
    for (const NamedNumber& number : figures) {
        names.push_back(number.key);
    }
    if (std::exchange(names_, names) != names || !isSameWork) {
        figures_.clear();
        headings_.clear();
        clearLayout(layout());
        std::ranges::for_each(figures, std::bind_front(&ResultsStrip::addTile, this));
    }
    for (int i = 0; QLabel* figure : std::as_const(figures_)) {
        QLabel* heading = headings_[i];
        const NamedNumber& number = figures[i++];
        const QString label = QString::fromStdString(number.label);
        heading->setText(preview->isDraft && i == 1 ? tr("%1, provisional").arg(label) : label);
        heading->setMinimumWidth(std::max(heading->minimumWidth(), heading->sizeHint().width()));
        figure->setText(formatReadably(number));
        setLook(figure, "failed",
                number.rank == NamedNumber::Answer && !number.words.empty() && number.value == 0);
        figure->setToolTip(exactText(number).toHtmlEscaped().prepend("<p>"));
        // A tile only ever grows, so that the numbers stand still during a drag.
        if (const int width = figure->fontMetrics().horizontalAdvance(figure->text()) + 2;
            width > figure->width()) {
            figure->setFixedWidth(width);
        }
    }
    setVisible(!figures.empty());
}

} // namespace voxcaliper::ui
