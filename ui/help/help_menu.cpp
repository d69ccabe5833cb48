#include "ui/help/help_menu.h"

#include "engine/graph/device_choice.h"
#include "ui/help/commands.h"
#include "ui/help/manual.h"
#include "ui/session/session.h"
#include "ui/shell/menu_builder.h"
#include "ui/shell/workbench.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/widgets.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLabel>
#include <QMainWindow>
#include <QMenuBar>
#include <QPushButton>

namespace voxcaliper::ui {

namespace {

/// What a report of a fault needs.
QString detailsOf(const Workbench& bench) {
    const auto describe = [](const Device& device) {
        return QString("%1, %2 GB")
            .arg(QString::fromStdString(device.name()))
            .arg(static_cast<double>(device.memoryBytes()) / 1e9, 0, 'f', 1);
    };
    const Device& device = bench.session->device();
    return QStringList{"Voxcaliper " + QApplication::applicationVersion(),
                       "System: " + QSysInfo::prettyProductName(),
                       "CPU: " + describe(Device()),
                       "CUDA: " + (device.isCuda()
                                       ? describe(device)
                                       : "not in use. " + QString::fromStdString(whyNoCard())),
                       "OpenGL: " + bench.views->openGlDetails(),
                       QString("Results reach the screen by ") +
                           (bench.views->usesInterop() ? "interop" : "upload"),
                       QString("Qt: %1 on %2, at scale %3")
                           .arg(qVersion(), QApplication::platformName())
                           .arg(bench.window->devicePixelRatio())}
        .join('\n');
}

void showAbout(Workbench& bench) {
    QDialog dialog(bench.window);
    dialog.setWindowTitle(QObject::tr("About"));
    QLabel* details = makeLabel(detailsOf(bench));
    details->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QPushButton* copy = buttons->addButton(QObject::tr("Copy"), QDialogButtonBox::ActionRole);
    copy->setObjectName("about.copy");
    QObject::connect(copy, &QPushButton::clicked, details, [=] {
        QApplication::clipboard()->setText(details->text());
        copy->setText(QObject::tr("Copied"));
    });
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    auto* column = new QVBoxLayout(&dialog);
    column->setContentsMargins(20, 18, 20, 16);
    column->setSpacing(10);
    column->addWidget(makeLabel("Voxcaliper", "title"));
    column->addWidget(makeLabel(
        QObject::tr("For research, not for diagnosis. Apache-2.0 licence. It uses Qt under the "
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
        menu_ = bench_->window->menuBar()->addMenu(tr("&Help"));
        add({"help", tr("This &task"), tr("F1"), {}, false}, [bench = bench_] {
            const Document& document = bench->session->document();
            showManual(*bench->window, document.isEmpty() ? "getting-started.md"
                                                          : QString::fromStdString(
                                                                taskNamed(taskOf(document)).page));
        });
        for (const auto& [name, text, page] :
             {std::tuple{"start", tr("&Getting started"), "getting-started.md"},
              {"manual", tr("&Using the window"), "using.md"},
              {"teaching", tr("Teach or t&rain the network for nuclei"),
               "models.md#teaching-the-network-your-objects"},
              {"glossary", tr("G&lossary, and names in other programs"), "glossary.md"}}) {
            add({name, text, {}, {}, false},
                [bench = bench_, own = page] { showManual(*bench->window, own); });
        }
        add({"shortcuts", tr("&Mouse and keys"), tr("Ctrl+/"), {}, false},
            [bench = bench_] { showShortcuts(*bench->window); });
        add({"commands", tr("&Find a command\u2026"), {}, {}, false}, [bench = bench_] {
            askForCommand(*bench->window);
        })->setShortcuts({tr("Ctrl+P"), tr("Ctrl+Shift+P")});
        menu_->addSeparator();
        add({"about", tr("&About"), {}, {}, false}, [bench = bench_] { showAbout(*bench); });
    }
};

} // namespace

void addHelpMenu(Workbench& bench) {
    HelpMenu(bench).build();
}

} // namespace voxcaliper::ui
