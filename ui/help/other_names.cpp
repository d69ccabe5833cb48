#include "ui/help/other_names.h"

#include "ui/widgets/widgets.h"

#include <QRegularExpression>

namespace voxcaliper::ui {

QMap<QString, QStringList> otherNames() {
    static const QRegularExpression bold(R"(\*\*(.+?)\*\*)");
    static const QRegularExpression between("[|,]");
    const QString page = readResource(":/docs/glossary.md");
    QMap<QString, QStringList> all;
    for (const QString& row :
         page.section("\n## Coming from", 1).section("\n## ", 0, 0).split('\n')) {
        for (const QRegularExpressionMatch& ours : bold.globalMatch(row.section('|', 1, 1))) {
            for (const QString& name : row.section('|', 2).remove('`').split(between)) {
                all[ours.captured(1)] << name.trimmed();
            }
        }
    }
    return all;
}

} // namespace voxcaliper::ui
