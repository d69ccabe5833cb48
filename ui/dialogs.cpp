#include "ui/dialogs.h"

#include "ui/widgets.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QLabel>
#include <QPushButton>

namespace voxcaliper::ui {

QString askWhereToSave(QWidget* parent, const QString& title, const QString& name,
                       const QStringList& filters) {
    QFileDialog dialog(parent, title);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters(filters);
    const auto useEndingOf = [&dialog](const QString& filter) {
        dialog.setDefaultSuffix(filter.section("*.", 1).chopped(1));
    };
    useEndingOf(filters.front());
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, useEndingOf);
    dialog.selectFile(name);
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

QString askForExportFolder(QWidget* parent) {
    const QString folder = QFileDialog::getExistingDirectory(parent, QObject::tr("Export into"));
    const bool mayWrite =
        folder.isEmpty() || QDir(folder).isEmpty() ||
        askToDecide(parent, QObject::tr("Export into a folder that is not empty?"),
                    QObject::tr("Label files of the same names in it are replaced."),
                    {QObject::tr("Export"), QObject::tr("Cancel")}) == 0;
    return mayWrite ? folder : QString();
}

int askToDecide(QWidget* parent, const QString& question, const QString& details,
                const QStringList& answers) {
    QDialog dialog(parent);
    dialog.setMinimumWidth(460);
    auto* layout = new QVBoxLayout(&dialog);
    layout->setContentsMargins(20, 18, 20, 16);
    layout->setSpacing(10);
    for (QLabel* label : {makeLabel(question, "strong"), makeLabel(details)}) {
        label->setWordWrap(true);
        layout->addWidget(label);
    }
    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    layout->addSpacing(4);
    layout->addLayout(buttons);
    int chosen = static_cast<int>(answers.size()) - 1;
    for (int i = 0; i < answers.size(); ++i) {
        auto* button = new QPushButton(answers[i]);
        button->setObjectName(QString("answer.%1").arg(i));
        button->setProperty("role", i == 0 ? "primary" : "");
        buttons->addWidget(button);
        QObject::connect(button, &QPushButton::clicked, &dialog, [&, i] {
            chosen = i;
            dialog.accept();
        });
    }
    dialog.exec();
    return chosen;
}

} // namespace voxcaliper::ui
