#pragma once

#include "engine/data/shapes.h"
#include <QFrame>

namespace voxcaliper::ui {

class ObjectSelection;

/// Tells of the selected object. It is hidden while there are no objects.
class ObjectCard : public QFrame {
    Q_OBJECT

public:
    /// Of a row, or of what a click would tell where none is selected. Empty for shapes that it
    /// does not know, whose row is then listed.
    using Explainer = std::function<QString(const Shapes&, std::optional<std::size_t>)>;

    explicit ObjectCard(ObjectSelection& selection);

    void addExplainer(Explainer explain) { explainers_.push_back(std::move(explain)); }

private:
    QString explanationOf(const Shapes& shapes, std::optional<std::size_t> row) const;

    std::vector<Explainer> explainers_;
};

} // namespace voxcaliper::ui
