#include "tests/benchmarks/soak.h"

#include "tests/support/window.h"
#include "ui/widgets/number_control.h"

#include <QApplication>
#include <QProcess>
#include <QSlider>

#include <malloc.h>

#include <fmt/format.h>

#include <fstream>
#include <iostream>

namespace voxcaliper::testing {

namespace {

Index residentBytes() {
    std::ifstream status("/proc/self/status");
    Index kibibytes = 0;
    for (std::string word; status >> word && word != "VmRSS:";) {
    }
    status >> kibibytes;
    return kibibytes * 1024;
}

/// Without the free memory that the allocator has kept.
std::size_t allocatedBytes() {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/// By the driver's account, which has textures and the pool too, and those of other programs.
Index firstCardBytes() {
    QProcess query;
    query.start("nvidia-smi",
                {"--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"});
    query.waitForFinished();
    bool isNumber = false;
    const Index mebibytes = query.readAllStandardOutput().toLongLong(&isNumber);
    if (!isNumber) {
        throw std::runtime_error("nvidia-smi did not say how much memory is in use.");
    }
    return mebibytes << 20;
}

void waitForFrame(ui::MainWindow& window) {
    while (!window.session().isIdle() || window.views().isStale()) {
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

void repeat(ui::MainWindow& window, const char* what, int count,
            const std::function<void(int)>& act) {
    constexpr int readings = 5;
    std::string line = fmt::format(
        "Resident, allocated and card MB after each {} of {} {}:", count / readings, count, what);
    for (int i = 1; i <= count; ++i) {
        act(i);
        waitForFrame(window);
        if (i % (count / readings) == 0) {
            line += fmt::format(
                "  {}, {}, {};", residentBytes() / 1'000'000, allocatedBytes() / 1'000'000,
                window.session().device().isCuda() ? firstCardBytes() / 1'000'000 : 0);
        }
    }
    std::cout << line << '\n' << std::flush;
}

} // namespace

void soak(ui::MainWindow& window, const QString& path) {
    constexpr int moves = 10'000;
    constexpr int movesEachDrag = 100;
    ui::Session& session = window.session();
    repeat(window, "slider moves", moves, [&](int move) {
        if (move % movesEachDrag == 1) {
            session.endGesture();
            session.beginGesture();
        }
        // No two are alike, so each is computed.
        const auto* slider = window.findChild<QSlider*>("threshold.level");
        emit qobject_cast<ui::NumberControl*>(slider->parent())
            ->edited(0.495 + 0.01 * move / moves);
    });
    session.endGesture();
    repeat(window, "openings", 100, [&](int) {
        session.edit("Close", [](Document& document) { document = {}; });
        QApplication::processEvents();
        window.opener().open({path}, documentFor("distance"));
    });
}

} // namespace voxcaliper::testing
