#include "engine/data/kept_tiles.h"
#include "engine/io/formats.h"
#include "engine/tasks/task.h"
#include "kernels/runtime/error.h"
#include "ui/figures/movie.h"
#include "ui/panels/results_strip.h"
#include "ui/session/session.h"
#include "ui/shell/loading.h"
#include "ui/shell/main_window.h"
#include "ui/shell/opener.h"
#include "ui/shell/screenshots.h"
#include "ui/tasks/detections/detection_files.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/dialogs.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QFileInfo>
#include <QScreen>
#include <QTimer>

#include "engine/sources/sources.h"
#include "ui/tasks/labelling/label_state.h"
#include <iostream>

using namespace voxcaliper;

namespace {

constexpr int exitBadInput = 1;
constexpr int exitWrongCall = 2;

void addOptions(QCommandLineParser& parser) {
    parser.setApplicationDescription("Measures images and volumes while you drag the slider.");
    parser.addPositionalArgument("FILE", "A project; or an image or folder, then any layers.",
                                 "[FILE...]");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addOptions(
        {{"task", "Start with this task; with no file, on its sample.", "NAME"},
         {"set", "Give a parameter a value. May be repeated.", "STEP.KEY=VALUE"},
         {"series", "Which series of the first file or folder, from 0.", "N"},
         {"device", "Where to compute: auto, cpu or cuda.", "D", "auto"},
         {"no-interop", "Send results to the screen through the host's memory."},
         {"screenshot", "Save the window with its result, and exit.", "OUT.png"},
         {"export", "Save the figure (.png, .svg, .pdf) or a movie (.webp, .mp4), and exit.",
          "OUT"},
         {"movie", "Which movie: turntable, slices or time. A volume's is its turntable.",
          "KIND"}});
}

const QStringList movieKinds{"turntable", "slices", "time"};

bool namesMovie(const QCommandLineParser& parser) {
    const std::filesystem::path path = parser.value("export").toStdString();
    return io::hasEnding(path, ".webp") || io::hasEnding(path, ".mp4");
}

bool namesProject(const QCommandLineParser& parser) {
    return io::hasEnding(parser.positionalArguments().value(0).toStdString(), projectEnding);
}

void applySettings(const QCommandLineParser& parser, Document& document) {
    for (const QString& assignment : parser.values("set")) {
        document.pipeline.set(assignment.toStdString());
    }
}

/// The first task that has every step that the settings name.
std::string_view taskForSettings(const QStringList& assignments) {
    const auto found = std::ranges::find_if(tasks(), [&](const Task& task) {
        return std::ranges::all_of(assignments, [&](const QString& assignment) {
            return task.pipeline.has(assignment.section('.', 0, 0).toStdString());
        });
    });
    if (found == tasks().end()) {
        throw Error("No task has all the steps that --set names. Name the task with --task.");
    }
    return found->id;
}

std::string_view taskWanted(const QCommandLineParser& parser) {
    const QStringList paths = parser.positionalArguments();
    if (parser.isSet("task")) {
        return taskNamed(parser.value("task").toStdString()).id;
    }
    if (ui::detectionFilesAmong(paths)) {
        return ui::detectionsTask;
    }
    if (paths.value(0).endsWith(".json", Qt::CaseInsensitive)) {
        return ui::labelTask;
    }
    return parser.isSet("set") ? taskForSettings(parser.values("set")) : ui::defaultTask;
}

/// Throws Error for a wrong call.
Document startingDocument(const QCommandLineParser& parser) {
    if (!QStringList{"auto", "cpu", "cuda"}.contains(parser.value("device"))) {
        throw Error("--device is one of auto, cpu and cuda.");
    }
    if (parser.isSet("set") && !parser.isSet("task") && parser.positionalArguments().isEmpty()) {
        throw Error("--set needs a file or a task.");
    }
    if (bool isNumber = false;
        parser.isSet("series") && (parser.value("series").toInt(&isNumber) < 0 || !isNumber)) {
        throw Error("--series is a whole number from 0.");
    }
    if (parser.isSet("movie") &&
        (!movieKinds.contains(parser.value("movie")) || !namesMovie(parser))) {
        throw Error("--movie is one of turntable, slices and time, and goes with --export OUT.webp "
                    "or OUT.mp4.");
    }
    if (namesProject(parser)) {
        if (parser.isSet("task") || parser.isSet("series") ||
            parser.positionalArguments().size() > 1) {
            throw Error("A project brings its own task and files.");
        }
        return {};
    }
    Document document = documentFor(taskWanted(parser));
    applySettings(parser, document);
    return document;
}

/// Throws Error where the files do not open or a step fails.
void waitForResult(ui::MainWindow& window) {
    const ui::Session& session = window.session();
    QString failure;
    QEventLoop loop;
    QTimer poll;
    QObject::connect(&session, &ui::Session::failed, &loop,
                     [&](const QString& message) { failure = message; });
    QObject::connect(&session, &ui::Session::warned, &loop, [](const QString& message) {
        std::cerr << "Notice: " << message.toStdString() << '\n';
    });
    // Panels lay themselves out a turn after the result, which can resize the views again.
    int quietPolls = 0;
    QObject::connect(&poll, &QTimer::timeout, &loop, [&] {
        quietPolls = window.isSettled() ? quietPolls + 1 : 0;
        if (quietPolls == 3) {
            loop.quit();
        }
    });
    poll.start(20);
    loop.exec();
    if (const auto& preview = session.preview(); preview && failure.isEmpty()) {
        failure = QString::fromStdString(preview->error());
        std::cout << ui::numbersAsText(*preview).toStdString();
        for (const std::string& notice : preview->notices) {
            std::cerr << "Notice: " << notice << '\n';
        }
    }
    if (!failure.isEmpty()) {
        throw Error(failure.toStdString());
    }
}

void saveExports(ui::MainWindow& window, const QCommandLineParser& parser) {
    ui::Workbench& bench = window.bench();
    const auto report = [](const char* what, const QString& path) {
        std::cout << what << ": " << QFileInfo(path).absoluteFilePath().toStdString() << '\n';
    };
    if (const QString path = parser.value("screenshot"); parser.isSet("screenshot")) {
        ui::writePng(ui::captureWindow(bench, window.devicePixelRatio()), path);
        report("Screenshot", path);
    }
    if (const QString path = parser.value("export"); namesMovie(parser)) {
        const QString usual = bench.views->grid().isVolume() ? "turntable" : "time";
        const auto kind = movieKinds.indexOf(parser.isSet("movie") ? parser.value("movie") : usual);
        ui::writeMovie(bench, ui::figurePlanFor(bench), {static_cast<ui::MoviePlan::Kind>(kind)},
                       path, [](double) { return true; });
        report("Movie", path);
    } else if (parser.isSet("export")) {
        ui::writeFigure(ui::Figure(bench, ui::figurePlanFor(bench)), path);
        report("Figure", path);
    }
}

/// One who starts it from the desktop sees no standard error, and is told in a dialog. Only
/// a command line can ask for a GPU.
std::unique_ptr<ui::MainWindow> makeWindow(const ui::WindowOptions& options) {
    try {
        return std::make_unique<ui::MainWindow>(options);
    } catch (const Error& error) {
        if (options.isAttended && options.device != "cuda") {
            ui::askToDecide(nullptr, "Voxcaliper cannot start.", error.what(), {"Close"});
        }
        throw;
    }
}

int showWindow(const QCommandLineParser& parser, const Document& document) {
    const bool isAttended = !parser.isSet("screenshot") && !parser.isSet("export");
    const auto made =
        makeWindow({parser.value("device").toStdString(), !parser.isSet("no-interop"), isAttended});
    ui::MainWindow& window = *made;
    // On a small screen its frame would push the status bar out of sight.
    const bool fillsScreen = window.height() >= window.screen()->availableSize().height();
    isAttended&& fillsScreen ? window.showMaximized() : window.show();
    const QStringList paths = parser.positionalArguments();
    if (isAttended && window.opener().offerRecovery(!paths.isEmpty() || parser.isSet("task"))) {
        return QApplication::exec();
    }
    if (namesProject(parser) && parser.isSet("set")) {
        Project project = readProject(paths.front().toStdString());
        applySettings(parser, project.document);
        window.opener().openProject(project, paths.front().toStdString(), false);
    } else if (!paths.isEmpty()) {
        window.opener().open(paths, document,
                             parser.isSet("series") ? std::optional(parser.value("series").toInt())
                                                    : std::nullopt);
    } else if (parser.isSet("task")) {
        ui::openSources(window.session(),
                        {sampleSource(taskNamed(taskOf(document)).samples.front())}, document);
    }
    if (isAttended) {
        return QApplication::exec();
    }
    waitForResult(window);
    saveExports(window, parser);
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    io::serveAsDecoderIfAsked(argc, argv);
    int statusOnError = exitWrongCall;
    try {
        ui::prepareApplication();
        QCoreApplication::setApplicationVersion(VOXCALIPER_VERSION);
        QCommandLineParser parser;
        addOptions(parser);
        {
            // Help and wrong calls need no display.
            const QCoreApplication console(argc, argv);
            if (!parser.parse(QCoreApplication::arguments())) {
                throw Error(parser.errorText().toStdString());
            }
            if (parser.isSet("help") || parser.isSet("help-all")) {
                parser.showHelp();
            }
            if (parser.isSet("version")) {
                parser.showVersion();
            }
        }
        const Document document = startingDocument(parser);
        statusOnError = exitBadInput;
        if (qEnvironmentVariableIsEmpty("DISPLAY") &&
            qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY")) {
            throw Error("There is no display; use xvfb-run, or voxcaliper-cli.");
        }
        const QApplication application(argc, argv);
        ui::configureApplication();
        kept_tiles::enable(VOXCALIPER_VERSION);
        return showWindow(parser, document);
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return statusOnError;
    }
}
