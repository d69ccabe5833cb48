#include "ui/widgets/dialogs.h"

#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QDialog>
#include <QLabel>
#include <QPushButton>

namespace voxcaliper::ui {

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
