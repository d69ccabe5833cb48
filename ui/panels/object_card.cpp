#include "ui/panels/object_card.h"

#include "ui/session/object_selection.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QLabel>

namespace voxcaliper::ui {

QString ObjectCard::explanationOf(const Shapes& shapes, std::optional<std::size_t> row) const {
    for (const Explainer& explain : explainers_) {
        if (QString text = explain(shapes, row); !text.isEmpty()) {
            return text;
        }
    }
    if (!row) {
        return {};
    }
    QStringList lines;
    for (const Column* column : shapes.table.shown()) {
        const double value = column->numberAt(*row);
        lines << labelOf(*column) + ": " +
                     (column->unit.empty() || std::isnan(value)
                          ? formatCell(*column, *row)
                          : formatReadably({.value = value,
                                            .unit = column->unit,
                                            .digits = column->shownDigits}));
    }
    return lines.join('\n');
}

ObjectCard::ObjectCard(ObjectSelection& selection) {
    setObjectName("card");
    QLabel* explanation = makeLabel({}, "help");
    explanation->setObjectName("objects.explanation");
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(makeLabel(tr("SELECTED OBJECT"), "heading"));
    layout->addWidget(explanation);
    hide();

    connect(&selection, &ObjectSelection::changed, this, [this, explanation, &selection] {
        const ShapesPtr& shapes = selection.shapes();
        explanation->setText(shapes ? explanationOf(*shapes, selection.index()) : "");
        setVisible(!explanation->text().isEmpty());
    });
}

} // namespace voxcaliper::ui
