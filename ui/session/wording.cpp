#include "ui/session/wording.h"

#include "engine/graph/document.h"

#include <QRegularExpression>

namespace voxcaliper::ui {

bool isFlat(const Document& document) {
    return !document.isEmpty() && document.item().grid && !document.item().grid->isVolume();
}

QString worded(const QString& text, const Document& document) {
    static const QRegularExpression flags(R"( \(--[^)]*\))");
    QStringList parts = text.split('"');
    for (qsizetype i = 0; i < parts.size(); i += 2) {
        parts[i].remove(flags);
        if (isFlat(document)) {
            parts[i].replace("voxel", "pixel").replace("Voxel", "Pixel");
        }
    }
    return parts.join('"');
}

} // namespace voxcaliper::ui
