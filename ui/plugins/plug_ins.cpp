#include "ui/plugins/plug_ins.h"

#include "engine/plugins/plug_ins.h"
#include "engine/plugins/setup.h"
#include "ui/help/manual.h"
#include "ui/session/session.h"
#include "ui/shell/menu_builder.h"
#include "ui/widgets/widgets.h"

#include <QDesktopServices>
#include <QDialog>
#include <QDialogButtonBox>
#include <QDir>
#include <QFileDialog>
#include <QFileSystemWatcher>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTimer>

#include <thread>

namespace voxcaliper::ui {

namespace {

class PlugInDialog : public QDialog {
    Q_DECLARE_TR_FUNCTIONS(PlugInDialog)

public:
    explicit PlugInDialog(Workbench& bench)
        : QDialog(bench.window), session_(*bench.session), python_(new QLineEdit),
          found_(new QPlainTextEdit) {
        setObjectName("plugIns");
        setWindowTitle(tr("Plug-ins"));
        resize(QSize(720, 460).boundedTo(bench.window->size()));
        python_->setObjectName("plugIns.python");
        python_->setToolTip(tr("The program python of the environment that has your packages, such "
                               "as .venv/bin/python."));
        connect(python_, &QLineEdit::editingFinished, this, [this] { choose(python_->text()); });
        found_->setObjectName("plugIns.found");
        found_->setAccessibleName(tr("What was found"));
        found_->setReadOnly(true);
        auto* place = new QLineEdit(folder());
        place->setReadOnly(true);
        auto* form = new QFormLayout(this);
        form->addRow(makeLabel(
            tr("A Python function that is marked with @voxcaliper.step appears under Add step > "
               "Plug-ins. "
               "Put its file in this folder. Help has an example to start from."),
            "help"));
        form->addRow(tr("Folder"), withButton(place, tr("Open"), [] {
                         QDir().mkpath(folder());
                         QDesktopServices::openUrl(QUrl::fromLocalFile(folder()));
                     }));
        form->addRow(tr("Python"), withButton(python_, tr("Choose\u2026"), [this] {
                         choose(QFileDialog::getOpenFileName(this, tr("Choose Python"),
                                                             python_->text(), {}, nullptr,
                                                             QFileDialog::DontResolveSymlinks));
                     }));
        form->addRow(found_);
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close | QDialogButtonBox::Help);
        connect(buttons, &QDialogButtonBox::helpRequested, this,
                [&bench] { showManual(*bench.window, "plug-ins.md"); });
        QPushButton* again = buttons->addButton(tr("Reload"), QDialogButtonBox::ActionRole);
        again->setObjectName("plugIns.reload");
        connect(again, &QPushButton::clicked, this, [this] { start(plugins::reload); });
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        form->addRow(buttons);

        // An editor may save a file in several moves.
        pause_.setSingleShot(true);
        pause_.setInterval(200);
        connect(&pause_, &QTimer::timeout, this, [this] { start(plugins::reload); });
        for (const auto signal :
             {&QFileSystemWatcher::directoryChanged, &QFileSystemWatcher::fileChanged}) {
            connect(&watcher_, signal, &pause_, qOverload<>(&QTimer::start));
        }
        start(plugins::load);
    }

    void present() {
        QDir().mkpath(folder());
        watch();
        show();
        raise();
    }

private:
    static QString folder() { return QString::fromStdString(plugins::folder().string()); }

    QLayout* withButton(QWidget* field, const QString& text, const std::function<void()>& act) {
        auto* button = new QPushButton(text);
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, act);
        auto* row = new QHBoxLayout;
        row->addWidget(field, 1);
        row->addWidget(button);
        return row;
    }

    void choose(QString program) {
        program = program.trimmed();
        if (program.isEmpty() || program.toStdString() == plugins::python()) {
            return;
        }
        try {
            plugins::choosePython(
                (program.startsWith("~/") ? QDir::homePath() + program.mid(1) : program)
                    .toStdString());
            start(plugins::reload);
        } catch (const Error& error) {
            found_->setPlainText(error.what());
        }
    }

    void watch() {
        if (const QDir scripts(folder()); scripts.exists()) {
            watcher_.addPath(folder());
            for (const QFileInfo& script : scripts.entryInfoList({"*.py"})) {
                watcher_.addPath(script.filePath());
            }
        }
    }

    void start(plugins::Findings (*search)(const Device&)) {
        python_->setText(QString::fromStdString(plugins::python()));
        found_->setPlainText(tr("Loading\u2026"));
        watch();
        loader_ = std::jthread([this, search](const std::stop_token& stop) {
            try {
                const plugins::Findings findings = search(Device().watchedBy([&](double) {
                    if (stop.stop_requested()) {
                        throw Cancelled();
                    }
                }));
                QMetaObject::invokeMethod(this, [this, findings] { take(findings); });
            } catch (const Cancelled&) {
                return; // A later one has begun, or the window is closing.
            }
        });
    }

    void take(const plugins::Findings& findings) {
        QStringList lines{findings.operations.empty() ? tr("No steps were found.") : tr("Steps:")};
        for (const Operation* operation : findings.operations) {
            lines << QString::fromStdString("    " + operation->label + " (" + operation->id + ')');
        }
        for (const std::string& problem : findings.problems) {
            lines << "" << QString::fromStdString(problem);
        }
        found_->setPlainText(lines.join('\n'));
        for (const std::string& file : findings.files) {
            watcher_.addPath(QString::fromStdString(file));
        }
        if (!session_.document().isEmpty()) {
            session_.edit(tr("Reload plug-ins"), plugins::relink);
            if (std::ranges::any_of(session_.document().pipeline.steps(), [](const Step& step) {
                    return step.operation->version != nullptr;
                })) {
                session_.recompute();
            }
        }
        emit session_.warningLapsed(std::exchange(warning_, {}));
        if (!findings.problems.empty() && !isVisible()) {
            warning_ = QString::fromStdString(findings.problems.front()).section('\n', 0, 0) +
                       tr(" See Edit > Plug-ins.");
            emit session_.warned(warning_);
        }
    }

    Session& session_;
    QLineEdit* python_;
    QPlainTextEdit* found_;
    QString warning_;
    QFileSystemWatcher watcher_;
    QTimer pause_;
    std::jthread loader_;
};

class PlugInMenu : public MenuBuilder {
public:
    using MenuBuilder::MenuBuilder;

    void build() {
        resumeBefore("copyNumbers");
        auto* dialog = new PlugInDialog(*bench_);
        add({"plugIns", tr("&Plug-ins\u2026"), {}, {}, false}, [dialog] { dialog->present(); });
        QMenu* steps = bench_->window->findChild<QPushButton*>("addStep")->menu();
        auto* own = new QAction(tr("Your own step, in Python\u2026"), steps);
        own->setObjectName("addStep.python");
        QObject::connect(own, &QAction::triggered, dialog, &PlugInDialog::present);
        steps->insertAction(steps->actions().value(1), own);
        addSeparator();
    }
};

} // namespace

void addPlugIns(Workbench& bench) {
    PlugInMenu(bench).build();
}

} // namespace voxcaliper::ui
