#pragma once

#include <QString>

namespace voxcaliper {
struct Document;
}

namespace voxcaliper::ui {

bool isFlat(const Document& document);

/// A label, hint or message of the engine as the window says it: without the command line's flags
/// in brackets, and with pixels for voxels where the image is 2D. What stands in quotes stays.
QString worded(const QString& text, const Document& document);

inline QString worded(const std::string& text, const Document& document) {
    return worded(QString::fromStdString(text), document);
}

} // namespace voxcaliper::ui
