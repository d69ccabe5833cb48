#include "engine/graph/scheduler.h"

#include "engine/display/preview.h"
#include "engine/graph/off_thread.h"
#include "engine/tasks/task.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"
#include "tests/support/testing.h"

#include <future>

using namespace voxcaliper;
using namespace std::chrono_literals;

namespace {

/// Holds a job at its checkpoints until it is opened.
class Gate {
public:
    void pass(const Device& device) {
        entered_.set_value();
        do {
            device.checkpoint(0.25);
        } while (open_.wait_for(100us) != std::future_status::ready);
        device.checkpoint(0.25);
    }
    void waitUntilEntered() { entered_.get_future().wait(); }
    void open() { opening_.set_value(); }

private:
    std::promise<void> entered_;
    std::promise<void> opening_;
    std::future<void> open_ = opening_.get_future();
};

/// Written on the engine thread; read once the scheduler is idle.
struct Log {
    QStringList lines;

    Job job(Priority priority, const QString& name, Gate* gate = nullptr) {
        const auto work = [gate](const Device& device) {
            if (gate != nullptr) {
                gate->pass(device);
            }
        };
        const auto done = [this, name](const Outcome& outcome) {
            lines << name + (outcome.status == Outcome::Cancelled ? " cancelled" : "");
        };
        return {priority, name.toStdString(), work, done};
    }
};

} // namespace

class SchedulerTest : public QObject {
    Q_OBJECT

private slots:
    // ThreadSanitizer cannot see into the prebuilt oneTBB, so kernels run on their caller.
    void initTestCase() { limitThreads(1); }

    void aCardFailureIsReportedAndTheJobRunsOnceMore() {
        Scheduler scheduler({});
        QStringList events;
        scheduler.onCardFailure([&](const std::string& cause) { events << cause.c_str(); });
        for (const int failures : {1, 9}) {
            const auto work = [left = failures](const Device&) mutable {
                if (left-- > 0) {
                    throw CardFailure("lost");
                }
            };
            scheduler.submit({Priority::File, "", work, [&](const Outcome& outcome) {
                                  events
                                      << (outcome.status == Outcome::Finished ? "done" : "failed");
                              }});
        }
        scheduler.waitUntilIdle();
        QCOMPARE(events.join(' '), "lost done lost lost failed");
    }

    void finishesTheRunningPreviewAndThenTheNewest() {
        Log log;
        Gate gate;
        Scheduler scheduler(Device(), 1h);
        scheduler.submit(log.job(Priority::Preview, "first", &gate));
        gate.waitUntilEntered();
        for (int i = 0; i <= 50; ++i) {
            scheduler.submit(log.job(Priority::Preview, QString::number(i)));
        }
        gate.open();
        scheduler.waitUntilIdle();
        QCOMPARE(log.lines, (QStringList{"first", "50"}));
    }

    void abandonsAStalePreviewButNeverTwoRunning() {
        Log log;
        Gate first;
        Gate second;
        Scheduler scheduler(Device(), 0ms);
        scheduler.submit(log.job(Priority::Preview, "first", &first));
        first.waitUntilEntered();
        scheduler.submit(log.job(Priority::Preview, "second", &second));
        second.waitUntilEntered();
        scheduler.submit(log.job(Priority::Preview, "third"));
        second.open();
        scheduler.waitUntilIdle();
        QCOMPARE(log.lines, (QStringList{"first cancelled", "second", "third"}));
    }

    void lowerJobsYieldAndAreNeverDropped() {
        Log log;
        Gate batch;
        Gate preview;
        Scheduler scheduler{Device()};
        scheduler.submit(log.job(Priority::Study, "batch 1", &batch));
        batch.waitUntilEntered();
        scheduler.submit(log.job(Priority::Preview, "preview", &preview));
        preview.waitUntilEntered();
        scheduler.submit(log.job(Priority::Study, "batch 2"));
        scheduler.submit(log.job(Priority::File, "export 1"));
        scheduler.submit(log.job(Priority::File, "export 2"));
        batch.open();
        preview.open();
        scheduler.waitUntilIdle();
        QCOMPARE(log.lines, (QStringList{"preview", "export 1", "export 2", "batch 1", "batch 2"}));
    }

    void reportsProgressAndCancels() {
        Log log;
        Gate gate;
        Scheduler scheduler{Device()};
        const auto running = scheduler.submit(log.job(Priority::File, "running", &gate));
        const auto waiting = scheduler.submit(log.job(Priority::File, "waiting"));
        QTRY_COMPARE(scheduler.progress().value_or(Progress{}).finishedShare, 0.25);
        QCOMPARE(scheduler.progress().value_or(Progress{}).job, running);
        QVERIFY(!scheduler.progress(1h));
        scheduler.cancel(waiting);
        scheduler.cancel(running);
        scheduler.waitUntilIdle();
        QCOMPARE(log.lines, (QStringList{"running cancelled", "waiting cancelled"}));
    }

    void reportsAFailureAndGoesOn() {
        Log log;
        Outcome failure;
        Scheduler scheduler{Device()};
        scheduler.submit({Priority::File, "", [](const Device&) { throw Error("No good."); },
                          [&](const Outcome& outcome) { failure = outcome; }});
        scheduler.submit(log.job(Priority::File, "next"));
        scheduler.waitUntilIdle();
        QCOMPARE(failure.status, Outcome::Failed);
        QCOMPARE(failure.error, "No good.");
        QCOMPARE(log.lines, QStringList{"next"});
    }

    void shutdownCancelsAllButExports() {
        Log log;
        Gate gate;
        {
            Scheduler scheduler{Device()};
            scheduler.submit(log.job(Priority::Preview, "preview", &gate));
            gate.waitUntilEntered();
            Job saving = log.job(Priority::File, "export");
            saving.outlivesShutdown = true;
            scheduler.submit(saving);
            scheduler.submit(log.job(Priority::Study, "batch"));
        }
        QCOMPARE(log.lines, (QStringList{"preview cancelled", "export", "batch cancelled"}));
    }

    void previewsRunWhileAFileLoads() {
        Log log;
        Gate reading;
        Gate preview;
        Scheduler scheduler{Device()};
        Job load = log.job(Priority::File, "load");
        load.work = [&](const Device& device) {
            runOffThread(device, [&](const Device& cpu) { reading.pass(cpu); });
        };
        const auto id = scheduler.submit(load);
        reading.waitUntilEntered();
        scheduler.submit(log.job(Priority::Preview, "preview", &preview));
        preview.waitUntilEntered();
        preview.open();
        scheduler.cancel(id);
        scheduler.waitUntilIdle();
        QCOMPARE(log.lines, (QStringList{"preview", "load cancelled"}));
    }

    void aDragOfRealPreviewsEndsOnItsLastValue() {
        Document document{.pipeline = taskNamed("distance").pipeline,
                          .items = Items({{.sources = {sampleSource("cells")}}})};
        Cache cache({.hostBytes = 16 << 20});
        std::mutex showing;
        Preview shown;
        Scheduler scheduler(Device(), 1ms);
        for (int level = 60; level <= 120; ++level) {
            document.pipeline.set("threshold", "level", static_cast<double>(level));
            scheduler.submit({.work = [&, document](const Device& device) {
                Preview preview = makePreview(document, cache, device, {});
                const std::scoped_lock lock(showing);
                shown = std::move(preview);
            }});
            if (level % 20 == 0) {
                scheduler.waitUntilIdle();
            }
            const std::scoped_lock lock(showing);
            QCOMPARE_GE(shown.layers.back().image.channels[0]->valueAt(5000), 0.0);
            QCOMPARE_GT(cache.footprint().hostBytes, 0);
        }
        QVERIFY(shown.document == document);
    }
};

TEST_SUITE(SchedulerTest)
#include "scheduler_test.moc"
