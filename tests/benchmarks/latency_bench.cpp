// Drags a slider in the real window and prints the time from each move to its picture.
//
//   latency_bench DEVICE [margin|split|soak]SIDE|discs|search|crowd|nuclei|classes|SCENE:FILE
//   [SCREENSHOT.png]
//
// A side drags the threshold on a cube of blobs, or the required margin between two thresholds of
// it, or the prominence of its split. "discs" drags the maximum radius on a 4K image, and "crowd"
// the same on 50,000 discs. "search" drags a smoothing before the circles, so that every move
// searches anew. A file opens for labelling: "superpixels" drags their compactness, "stroke" drags
// the brush, and "open" times the opening alone; "pan" also zooms and pans, with no step. "soak"
// watches the memory. "chainN" and "rejoinN" time the opening with N steps.
//
// "nuclei" drags the probability on 2048 x 2048 pixels, and "classes" paints a class there.
// "organs" drags the threshold of a hundred organs, whose smooth surfaces follow. "filter" drags a
// filter of 100,000 objects, and "register:FIXED:MOVING" the smoothness.
//
// The pointer moves on a fixed 60 Hz clock, whether or not the window keeps up. A move's latency
// runs from its due time until all views have presented its result or a later one's, or the slices
// a glimpse of it.

#include "engine/catalog.h"
#include "engine/data/timing.h"
#include "engine/graph/device_choice.h"
#include "tests/benchmarks/soak.h"
#include "tests/benchmarks/watched_application.h"
#include "tests/support/scenes.h"
#include "tests/support/window.h"
#include "ui/shell/screenshots.h"
#include "ui/widgets/number_control.h"

#include <QApplication>
#include <QLabel>
#include <QMouseEvent>
#include <QSettings>
#include <QSlider>
#include <QTemporaryDir>
#include <QTimer>
#include <QWindow>

#include <fmt/format.h>

#include "engine/io/image_file.h"
#include "tests/benchmarks/cultures.h"
#include <iostream>

using namespace voxcaliper;

namespace {

using Clock = std::chrono::steady_clock;
constexpr std::size_t moveCount = 200;
constexpr std::chrono::microseconds moveInterval(16'667);

/// Cut at two standard deviations, so that the whole slider gives blobs.
Image blobField(Index side, const Device& device) {
    const Size3 size{side, side, side};
    std::vector<float> values = testing::blurredNoise(size, 1, device);
    for (float& value : values) {
        value = std::clamp(value, 0.494F, 0.506F);
    }
    return testing::imageOf(testing::gridOf(size, {0.7, 0.7, 2.5}), values);
}

struct Drag {
    Image image;
    Document document;
    std::string step;
    std::string key;
    /// Whether a move is one of the slider's steps, from where it stands, and not one pixel.
    bool goesBySteps = false;
    /// Above 0, the values run over this from `start`, for a slider that has fewer steps than there
    /// are moves.
    double span = 0;
    double start = 0;
};

/// "chainN" has N steps in a row, and in "rejoinN" each of N steps reads the one before twice.
Document longListOfSteps(const QString& scene) {
    const bool rejoins = scene.startsWith("rejoin");
    Document document = documentFor("view");
    Pipeline& pipeline = document.pipeline;
    pipeline.add(operationNamed("threshold"));
    for (int i = rejoins ? 0 : 1; i < scene.mid(rejoins ? 6 : 5).toInt(); ++i) {
        const Ref last = pipeline.lastOutput(Kind::Mask);
        const Step step = pipeline.step(pipeline.add(operationNamed(rejoins ? "union" : "grow")));
        for (const Port& port : step.operation->inputs) {
            pipeline.connect(step.id, port.key, last);
        }
    }
    return document;
}

Drag dragOverDiscs(bool isCrowd) {
    const Geometry grid = testing::gridOf(isCrowd ? Size3{5000, 4000, 1} : Size3{3840, 2160, 1});
    const auto discs = isCrowd ? testing::jitteredDiscs(grid, 20, {5, 8}, 1)
                               : testing::jitteredDiscs(grid, 110, {15, 44}, 1);
    Document document = documentFor("circles");
    document.pipeline.set("circles", "min-radius", isCrowd ? 4.0 : 10.0);
    document.pipeline.set("circles", "max-radius", isCrowd ? 10.0 : 46.0);

    return {testing::imageOf(grid, testing::asBytes(testing::paintDiscs(grid, discs))), document,
            "circles", "max-radius", true};
}

Drag dragOfFilter() {
    const Geometry grid = testing::gridOf({4096, 4096, 1});
    Document document = documentFor("shapes");
    for (const char* setting : {"structure.level=120", "filter.column=volume", "filter.low=20"}) {
        document.pipeline.set(setting);
    }
    return {testing::imageOf(
                grid, testing::asBytes(testing::paintDiscs(
                          grid, testing::jitteredDiscs(grid, 12.9, {2.5, 4.5}, 1), {.blur = 0.5}))),
            document,
            "filter",
            "low",
            false,
            30,
            20};
}

Drag dragBeforeSearch() {
    Drag discs = dragOverDiscs(false);
    Pipeline pipeline;
    pipeline.add(operationNamed("smooth"));
    const Ref smoothed = pipeline.lastOutput(Kind::Scalar);
    for (Step step : discs.document.pipeline.steps()) {
        if (step.id == "circles") {
            step.inputs["image"] = smoothed;
        }
        pipeline.append(step);
    }
    pipeline.set("circles.max-radius=60");
    discs.document.pipeline = pipeline;
    return {discs.image, discs.document, "smooth", "sigma", false, 1.5};
}

Drag dragFor(const QString& scene, const Device& device) {
    if (scene.startsWith("pan:")) {
        return {{}, documentFor("view")};
    }
    if (scene.startsWith("detections")) {
        Document document = documentFor("detections");
        document.pipeline.set("nms.score=0");
        return {{}, document, "nms", "iou", false, 0.9};
    }
    if (scene.startsWith("register")) {
        return {{}, documentFor("register"), "register", "smoothness", false, 2, 1};
    }
    if (scene.contains(':')) {
        Document document = documentFor("label");
        if (scene.startsWith("superpixels")) {
            document.pipeline.set("superpixels.compactness=4");
        }
        return {{}, document, "superpixels", "compactness", true};
    }
    if (scene.startsWith("margin")) {
        Document document = documentFor("margin");
        for (const char* setting :
             {"target.level=0.503", "zone.level=0.499", "margin.required=0"}) {
            document.pipeline.set(setting);
        }
        return {blobField(scene.mid(6).toInt(), device), document, "margin", "required", true};
    }
    if (scene.startsWith("split")) {
        Document document = documentFor("split");
        document.pipeline.set("split.prominence=0.9");
        return {blobField(scene.mid(5).toInt(), device), document, "split", "prominence", true};
    }
    if (scene == "filter") {
        return dragOfFilter();
    }
    if (scene == "organs") {
        Document document = documentFor("view");
        for (const char* operation : {"threshold", "components"}) {
            document.pipeline.add(operationNamed(operation));
        }
        return {testing::hundredOrgans(false), document, "threshold", "level", false, 20, 60};
    }
    if (scene.startsWith("chain") || scene.startsWith("rejoin")) {
        return {blobField(32, device), longListOfSteps(scene)};
    }
    if (scene.startsWith("soak")) {
        return dragFor(scene.mid(4), device);
    }
    if (scene == "nuclei" || scene == "classes") {
        const std::string task = scene == "nuclei" ? "nuclei" : "classify";
        return {
            testing::tiledCulture(2048), documentFor(task), task, "probability", false, 0.4, 0.3};
    }
    if (scene == "search") {
        return dragBeforeSearch();
    }
    if (scene != "discs" && scene != "crowd") {
        return {blobField(scene.toInt(), device), documentFor("distance"), "threshold", "level"};
    }
    return dragOverDiscs(scene == "crowd");
}

void runUntil(const std::function<bool()>& isDone) {
    QEventLoop loop;
    QTimer poll;
    poll.setTimerType(Qt::PreciseTimer);
    QObject::connect(&poll, &QTimer::timeout, &loop, [&] {
        if (isDone()) {
            loop.quit();
        }
    });
    poll.start(1);
    loop.exec();
}

void printLatencies(std::vector<double> latencies, Index frames) {
    std::ranges::sort(latencies);
    std::cout << fmt::format(
        "median {:.1f} ms, 95th percentile {:.1f} ms, {} frames for {} moves\n",
        latencies[moveCount / 2], latencies[moveCount * 95 / 100], frames, moveCount);
}

void sendMouse(QSlider& slider, QEvent::Type type, std::size_t move) {
    const QPointF at(30.0 + static_cast<double>(move), slider.height() / 2.0);
    QMouseEvent event(type, at, slider.mapToGlobal(at),
                      type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton, Qt::LeftButton,
                      {});
    QApplication::sendEvent(&slider, &event);
}

void measureDrag(ui::MainWindow& window, const Drag& drag) {
    auto& slider = *window.findChild<QSlider*>(QString::fromStdString(drag.step + '.' + drag.key));
    const auto levelOf = [&](const Document& document) {
        return std::get<double>(document.pipeline.step(drag.step).settings.at(drag.key));
    };
    const auto moveTo = [&, first = slider.value()](QEvent::Type type, std::size_t move) {
        if (drag.span > 0) {
            emit qobject_cast<ui::NumberControl*>(slider.parent())
                ->edited(drag.start + drag.span * static_cast<double>(move) / moveCount);
        } else if (drag.goesBySteps) {
            slider.setValue(first + static_cast<int>(move));
        } else {
            sendMouse(slider, type, move);
        }
    };
    std::vector<double> levels;
    std::vector<double> latencies;
    std::vector<double> computing;
    std::map<std::string, std::vector<double>> byStep;
    moveTo(QEvent::MouseButtonPress, 0);
    runUntil([&] { return window.isSettled(); });

    const Clock::time_point start = Clock::now();
    const auto dueTime = [&](std::size_t move) {
        return start + moveInterval * static_cast<int>(move);
    };
    const QObject listener;
    Index frames = 0;
    const auto note = [&](const Document& shown) {
        ++frames;
        while (latencies.size() < levels.size() && levels[latencies.size()] <= levelOf(shown)) {
            latencies.push_back(millisecondsSince(dueTime(latencies.size())));
        }
    };
    QObject::connect(&window.views(), &ui::ViewGrid::presented, &listener,
                     [&](const Preview& shown) {
                         computing.push_back(shown.computeMs);
                         for (const auto& [id, report] : shown.steps) {
                             byStep[id].push_back(report.computeMs);
                         }
                         note(shown.document);
                     });
    QObject::connect(&window.views(), &ui::ViewGrid::glimpsed, &listener,
                     [&](const Glimpse& shown) { note(shown.document); });
    runUntil([&] {
        // Moves that fell due while the window was busy arrive as one, as a display server's do.
        const auto due =
            std::min<std::size_t>(moveCount, (Clock::now() - start) / moveInterval + 1);
        if (due > levels.size()) {
            moveTo(QEvent::MouseMove, due);
            levels.resize(due, levelOf(window.session().document()));
        }
        return latencies.size() == moveCount;
    });
    moveTo(QEvent::MouseButtonRelease, moveCount);
    printLatencies(latencies, frames);
    if (!window.session().isPreviewCurrent()) {
        runUntil([&] { return window.session().isPreviewCurrent() && !window.views().isStale(); });
        std::cout << fmt::format(
            "  The slices lead; all else follows {:.0f} ms after the last move.\n",
            millisecondsSince(dueTime(moveCount - 1)));
    }
    std::ranges::sort(computing);
    std::cout << fmt::format("  Computing takes {:.1f} ms in the median and {:.1f} ms at most.\n",
                             computing[computing.size() / 2], computing.back());
    for (auto& [id, times] : byStep) {
        std::ranges::sort(times);
        std::cout << fmt::format("    {}, when it last ran: {:.1f} ms\n", id,
                                 times[times.size() / 2]);
    }
}

/// A brush winds over the image, and a move counts as shown when the canvas has presented it.
void measureStroke(ui::MainWindow& window) {
    window.findChild<QAction*>("action.brush")->trigger();
    QWidget* view = window.views().visibleViews().front();
    const auto send = [&](QEvent::Type type, std::size_t move) {
        const double share = static_cast<double>(move) / moveCount;
        const QPointF at((0.1 + 0.8 * share) * view->width(),
                         (0.5 + 0.3 * std::sin(30 * share)) * view->height());
        QMouseEvent event(type, at, view->mapToGlobal(at),
                          type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton, Qt::LeftButton,
                          {});
        QApplication::sendEvent(view, &event);
    };
    std::vector<double> latencies;
    for (std::size_t move = 0; move < moveCount; ++move) {
        const Clock::time_point start = Clock::now();
        send(move == 0 ? QEvent::MouseButtonPress : QEvent::MouseMove, move);
        while (!window.views().isSettled()) {
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        latencies.push_back(millisecondsSince(start));
    }
    printLatencies(latencies, moveCount);
    const Clock::time_point start = Clock::now();
    send(QEvent::MouseButtonRelease, moveCount);
    runUntil([&] { return window.isSettled(); });
    std::cout << fmt::format("  Its object is redrawn {:.1f} ms after the release.\n",
                             millisecondsSince(start));
}

/// From a jump to a new place, at several magnifications, until all views are sharp.
void measurePans(ui::MainWindow& window) {
    ui::ViewGrid& views = window.views();
    const auto settle = [&] { runUntil([&] { return window.isSettled(); }); };
    for (QWidget* view : QSet{views.visibleViews().front(), views.visibleViews().back()}) {
        const QPointF middle = QRectF(view->rect()).center();
        const auto send = [&](QEvent::Type type, const QPointF& at) {
            QMouseEvent event(type, at, view->mapToGlobal(at),
                              type == QEvent::MouseMove ? Qt::NoButton : Qt::MiddleButton,
                              Qt::MiddleButton, {});
            QApplication::sendEvent(view, &event);
        };
        std::vector<double> latencies;
        for (int pan = 0; pan < 24; ++pan) {
            if (pan % 4 == 0) {
                QWheelEvent zoom(middle, view->mapToGlobal(middle), {}, {0, 4 * 120}, {},
                                 Qt::ControlModifier, Qt::NoScrollPhase, false);
                QApplication::sendEvent(view, &zoom);
                settle();
            }
            const Clock::time_point start = Clock::now();
            const QPointF end =
                middle + QPointF(std::cos(pan * 1.6), std::sin(pan * 1.6)) * middle.y();
            send(QEvent::MouseButtonPress, middle);
            send(QEvent::MouseMove, end);
            send(QEvent::MouseButtonRelease, end);
            settle();
            latencies.push_back(millisecondsSince(start));
        }
        std::ranges::sort(latencies);
        std::cout << fmt::format("  Pan to sharp frame, {}: median {:.0f} ms, at most {:.0f} ms\n",
                                 view->objectName().toStdString(), latencies[12], latencies.back());
    }
}

/// From the end of a stroke to the overlay that has learnt it.
void measureLearning(ui::MainWindow& window, const Image& image) {
    std::vector<Edit> strokes = testing::strokesOnCulture(image);
    std::vector<double> latencies;
    for (int stroke = 0; stroke <= 21; ++stroke) {
        strokes.back().points.front()[0] = stroke;
        const Clock::time_point start = Clock::now();
        window.session().edit("Paint", [&](Document& document) {
            document.changeItem([&](Item& item) { item.edits = strokes; });
        });
        runUntil([&] { return window.isSettled(); });
        latencies.push_back(millisecondsSince(start));
    }
    std::sort(latencies.begin() + 1, latencies.end());
    std::cout << fmt::format("median {:.1f} ms, at most {:.1f} ms\n", latencies[11],
                             latencies.back());
}

void benchmark(testing::WatchedApplication& application) {
    const QStringList arguments = QApplication::arguments();
    const std::string device = arguments.value(1, "auto").toStdString();
    const Drag drag = dragFor(arguments.value(2, "512"), chooseDevice(device));
    const QTemporaryDir folder;
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder.path());
    const QString scene = arguments.value(2, "512").section(':', 0, 0);
    QString path = arguments.value(2).section(':', 1);
    if (path.isEmpty()) {
        path = folder.filePath("blobs.nrrd");
        io::writeImage(path.toStdString(), drag.image);
    }

    ui::MainWindow window({.device = device, .isAttended = false});
    window.show();
    runUntil([&] { return window.windowHandle()->isExposed(); });
    const Clock::time_point start = Clock::now();
    application.takeLongestMs();
    std::optional<double> firstPictureMs;
    QObject::connect(&window.views(), &ui::ViewGrid::presented, &window,
                     [&] { firstPictureMs = firstPictureMs.value_or(millisecondsSince(start)); });
    QTimer::singleShot(0, &window, [&] { window.opener().open(path.split(':'), drag.document); });
    runUntil([&] { return window.isSettled(); });
    if (!window.session().preview()) {
        throw std::runtime_error("The volume did not open.");
    }
    if (scene.startsWith("soak")) {
        testing::soak(window, path);
        return;
    }
    const double opening = application.takeLongestMs();
    const bool onlyOpens = scene == "open" || scene == "pan" || drag.step.empty();
    const std::string what = onlyOpens            ? "File to frame"
                             : scene == "classes" ? "Stroke to overlay"
                             : scene == "stroke"  ? "Brush to frame"
                                                  : "Slider to frame, " + drag.key;
    std::cout << fmt::format("{}, {}, {}x{} window, {}: ", what, scene.toStdString(),
                             window.width(), window.height(),
                             window.findChild<QLabel*>("path")->text().toStdString());
    if (onlyOpens) {
        std::cout << fmt::format("{:.0f} ms\n", millisecondsSince(start));
        if (scene == "pan") {
            std::cout << fmt::format("  First picture: {:.0f} ms\n", firstPictureMs.value_or(NAN));
            measurePans(window);
        }
    } else if (scene == "stroke") {
        measureStroke(window);
    } else if (scene == "classes") {
        measureLearning(window, drag.image);
    } else {
        measureDrag(window, drag);
    }
    std::cout << fmt::format(
        "  The GUI thread's longest turns, opening and later: {:.0f} and {:.0f} ms.\n", opening,
        application.takeLongestMs());
    if (arguments.size() > 3) {
        ui::writePng(ui::captureWindow(window.bench(), 1), arguments[3]);
    }
}

} // namespace

int main(int argc, char** argv) {
    try {
        ui::prepareApplication();
        testing::WatchedApplication application(argc, argv);
        ui::configureApplication();
        benchmark(application);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
