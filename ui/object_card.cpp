#include "ui/object_card.h"

#include "ui/object_selection.h"
#include "ui/widgets.h"

#include <QBoxLayout>
#include <QLabel>

#include <bit>

namespace voxcaliper::ui {

namespace {

int countOf(const kernels::RimBits& bits) {
    return std::popcount(bits[0]) + std::popcount(bits[1]) + std::popcount(bits[2]) +
           std::popcount(bits[3]);
}

QString rivalsOf(const Objects& objects, const Ball& ball) {
    constexpr int mostListed = 2;
    QStringList rivals;
    int count = 0;
    for (const Ball& rival : objects.suppressed) {
        if (rival.suppressor == ball.detection && count++ < mostListed) {
            rivals << ObjectCard::tr("%1 scoring %2")
                          .arg(formatQuantity(2 * rival.radius, objects.grid.unit, 3),
                               formatNumber(rival.score, 2));
        }
    }
    return count == 0 ? ObjectCard::tr("It suppressed no other.")
                      : ObjectCard::tr("It suppressed %1 (dashed): %2.")
                            .arg(count)
                            .arg(rivals.join("; ") + (count > mostListed ? "; \u2026" : ""));
}

QString measurementsOf(const Measurements& measured, const Ball& ball) {
    QStringList lines;
    for (const Column& column : measured.columns) {
        if (column.isShown) {
            lines << QString::fromStdString(column.label) + ": " +
                         formatQuantity(Objects::valueOf(ball, column), column.unit);
        }
    }
    return lines.join('\n');
}

QString explanationOf(const ObjectSelection& selection) {
    const std::optional<Ball> ball = selection.ball();
    if (!ball) {
        return selection.objects() && selection.objects()->measured
                   ? ObjectCard::tr("Click an object or a row to see its measurements.")
                   : ObjectCard::tr("Click an object, a row or a bar to see why it was found.");
    }
    const Objects& objects = *selection.objects();
    if (objects.measured) {
        return measurementsOf(*objects.measured, *ball);
    }
    QStringList lines{ObjectCard::tr("Object %1, %2 across.")
                          .arg(selection.index().value_or(0) + 1)
                          .arg(formatQuantity(2 * ball->radius, objects.grid.unit))};
    if (ball->isManual()) {
        return lines.front() + '\n' + ObjectCard::tr("Placed by hand.");
    }
    lines << ObjectCard::tr("Score %1.").arg(formatNumber(ball->score, 2));
    if (const int visible = countOf(ball->visible); visible > 0) {
        lines.back() +=
            ' ' + ObjectCard::tr("Of %1 parts of its rim in the image, %2 lie on an edge (green).")
                      .arg(visible)
                      .arg(countOf(ball->supported));
    }
    return (lines << rivalsOf(objects, *ball)).join('\n');
}

} // namespace

ObjectCard::ObjectCard(ObjectSelection& selection) {
    setObjectName("card");
    QLabel* explanation = makeLabel({}, "help");
    explanation->setObjectName("objects.explanation");
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(makeLabel(tr("SELECTED OBJECT"), "heading"));
    layout->addWidget(explanation);
    hide();

    connect(&selection, &ObjectSelection::changed, this, [this, explanation, &selection] {
        explanation->setText(explanationOf(selection));
        setVisible(selection.objects() != nullptr);
    });
}

} // namespace voxcaliper::ui
