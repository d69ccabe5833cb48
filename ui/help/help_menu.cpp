#include "ui/help/help_menu.h"

#include "engine/device_choice.h"
#include "ui/help/commands.h"
#include "ui/help/manual.h"
#include "ui/main_window.h"
#include "ui/menu_builder.h"
#include "ui/session.h"
#include "ui/views/view_grid.h"
#include "ui/widgets.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLabel>
#include <QMenuBar>
#include <QPushButton>

namespace voxcaliper::ui {

namespace {

/// What a report of a fault needs.
QString detailsOf(const MainWindow& window) {
    const auto describe = [](const Device& device) {
        return QString("%1, %2 GB")
            .arg(QString::fromStdString(device.name()))
            .arg(static_cast<double>(device.memoryBytes()) / 1e9, 0, 'f', 1);
    };
    const Device& device = window.session().device();
    return QStringList{"Voxcaliper " + QApplication::applicationVersion(),
                       "System: " + QSysInfo::prettyProductName(),
                       "CPU: " + describe(Device()),
                       "CUDA: " + (device.isCuda()
                                       ? describe(device)
                                       : "not in use. " + QString::fromStdString(whyNoCard())),
                       "OpenGL: " + window.views().openGlDetails(),
                       QString("Results reach the screen by ") +
                           (window.views().usesInterop() ? "interop" : "upload"),
                       QString("Qt: %1 on %2, at scale %3")
                           .arg(qVersion(), QApplication::platformName())
                           .arg(window.devicePixelRatio())}
        .join('\n');
}

void showAbout(MainWindow& window) {
    QDialog dialog(&window);
    dialog.setWindowTitle(MainWindow::tr("About"));
    QLabel* details = makeLabel(detailsOf(window));
    details->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QPushButton* copy = buttons->addButton(MainWindow::tr("Copy"), QDialogButtonBox::ActionRole);
    copy->setObjectName("about.copy");
    QObject::connect(copy, &QPushButton::clicked, details, [=] {
        QApplication::clipboard()->setText(details->text());
        copy->setText(MainWindow::tr("Copied"));
    });
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    auto* column = new QVBoxLayout(&dialog);
    column->setContentsMargins(20, 18, 20, 16);
    column->setSpacing(10);
    column->addWidget(makeLabel("Voxcaliper", "title"));
    column->addWidget(makeLabel(
        MainWindow::tr("For research, not for diagnosis. Apache-2.0 licence. It uses Qt under the "
                       "LGPL, VTK, ITK and others, whose licences are installed in "
                       "share/doc/voxcaliper."),
        "help"));
    column->addWidget(details);
    column->addWidget(buttons);
    dialog.exec();
}

class HelpMenu : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build() {
        menu_ = window_->menuBar()->addMenu(tr("&Help"));
        add({"help", tr("This &task"), tr("F1"), {}, false}, [window = window_] {
            const Document& document = window->session().document();
            showManual(*window, document.isEmpty()
                                    ? "using.md"
                                    : QString::fromStdString(taskNamed(document.task).page));
        });
        add({"manual", tr("&Using the window"), {}, {}, false},
            [window = window_] { showManual(*window, "using.md"); });
        add({"shortcuts", tr("&Mouse and keys"), tr("Ctrl+/"), {}, false},
            [window = window_] { showShortcuts(*window); });
        add({"commands", tr("&Find a command\u2026"), {}, {}, false}, [window = window_] {
            askForCommand(*window);
        })->setShortcuts({tr("Ctrl+P"), tr("Ctrl+Shift+P")});
        menu_->addSeparator();
        add({"about", tr("&About"), {}, {}, false}, [window = window_] { showAbout(*window); });
    }
};

} // namespace

void addHelpMenu(MainWindow& window, QToolBar& toolBar) {
    HelpMenu(window, toolBar).build();
}

} // namespace voxcaliper::ui
