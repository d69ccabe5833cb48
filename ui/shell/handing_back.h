#pragma once

#include <QStringList>

#include <vector>

namespace voxcaliper::ui {

struct Workbench;

/// A way to give the segments on show to another program.
struct HandBack {
    enum class Form { Segmentation, StructureSet, Surfaces, Outlines };

    Form form;
    QString name;
    QString text;
    QStringList filters;

    bool appliesTo(const Workbench& bench) const;
};

std::vector<HandBack> handBacks();

/// Of the selected layer if that has labels, or else of the topmost that has.
void askToHandBack(Workbench& bench, const HandBack& kind);

} // namespace voxcaliper::ui
