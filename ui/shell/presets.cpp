#include "ui/shell/presets.h"

#include "ui/shell/preferences.h"
#include "ui/widgets/dialogs.h"

#include <QInputDialog>

namespace voxcaliper::ui {

QVariantMap Presets::all() const {
    return preference(key_).toMap();
}

void Presets::askToKeep(QWidget* parent, const QVariant& value) const {
    const QString name =
        QInputDialog::getText(parent, QObject::tr("Save as a preset"), QObject::tr("Its name"))
            .simplified();
    QVariantMap presets = all();
    if (!name.isEmpty() && (!presets.contains(name) ||
                            askToDecide(parent, QObject::tr("Replace \"%1\"?").arg(name),
                                        QObject::tr("There is a preset of that name."),
                                        {QObject::tr("Replace"), QObject::tr("Cancel")}) == 0)) {
        presets[name] = value;
        storePreferences({{key_, presets}});
    }
}

void Presets::forget(const QString& name) const {
    QVariantMap presets = all();
    presets.remove(name);
    storePreferences({{key_, presets}});
}

} // namespace voxcaliper::ui
