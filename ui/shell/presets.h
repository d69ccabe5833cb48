#pragma once

#include <QVariant>

class QWidget;

namespace voxcaliper::ui {

/// Values that the user has named, kept in the settings.
class Presets {
public:
    explicit Presets(const QString& kind) : key_("presets/" + kind) {}

    QVariantMap all() const;
    /// Asks for its name, and before replacing another.
    void askToKeep(QWidget* parent, const QVariant& value) const;
    void forget(const QString& name) const;

private:
    QString key_;
};

} // namespace voxcaliper::ui
