#include "engine/study/run.h"

#include "engine/data/kept_tiles.h"
#include "engine/graph/off_thread.h"
#include "engine/io/formats.h"
#include "engine/project/project.h"
#include "engine/sources/source_files.h"
#include "engine/study/results.h"
#include "engine/study/stamps.h"
#include "engine/study/summary.h"
#include "engine/tasks/task.h"
#include "kernels/runtime/platform.h"

#include <fmt/ranges.h>

#include <future>

namespace voxcaliper {

namespace {

Document documentOfInput(const Study& study, std::size_t input) {
    Document one = study.document;
    one.items = Items({study.document.items[input]});
    one.currentItem = 0;
    for (const auto& [step, model] : study.learnt) {
        one.pipeline.setModel(step, model);
    }
    one.attached.change<TaskState>().shelved.clear();
    return one;
}

/// Paths count only from the main source on, so that shards agree wherever the files are mounted.
/// Which typed calibration an input gets depends on its file, so its record holds that.
std::string recipeOf(const Study& study, std::size_t input, const StudyOptions& options) {
    Document one = documentOfInput(study, input);
    std::string rest = fmt::format("{},{}", VOXCALIPER_VERSION, options.wantsAllTimes);
    for (const Step& step : one.pipeline.steps()) {
        rest += step.operation->version ? step.operation->version() : "";
    }
    one.changeItem([&](Item& item) {
        item.grid.reset();
        const std::filesystem::path here = std::filesystem::current_path();
        const std::filesystem::path main = (here / item.sources.front().path).lexically_normal();
        for (Source& source : item.sources) {
            const std::filesystem::path own =
                (here / std::exchange(source.path, {})).lexically_normal();
            rest += source.sample.empty() ? '\n' + own.lexically_relative(main).string() : "";
            if (const auto& slices = source.options.dicomFiles) {
                rest += fmt::format(",{}", slices->size());
            }
            source.sha256 = item.hasCorrections() ? source.sha256 : "";
        }
    });
    return sha256OfText(formatProject({one}, "/") + rest);
}

std::vector<std::array<std::string, 3>> settingsOf(const Study& study) {
    std::vector<std::array<std::string, 3>> settings;
    settings.reserve(study.calibrations.size());
    for (const auto& [role, grid, typed] : study.calibrations) {
        settings.push_back(
            {"Typed calibration",
             fmt::format("For an {} of {} voxels at {} {}", role, fmt::join(grid.size, " x "),
                         fmt::join(grid.spacing, " x "), grid.unit),
             fmt::format("{} {}", fmt::join(typed.spacing, " x "), typed.unit)});
    }
    for (const Step& step : study.document.pipeline.steps()) {
        for (const auto& [port, channel] : step.channels) {
            settings.push_back({step.label(), "Channel of " + port, channel});
        }
        if (const std::optional<Model> model = step.model) {
            settings.push_back({step.label(), "Model", model->name()});
        }
        if (step.operation->params.empty()) {
            settings.push_back({step.label(), "", ""});
        }
        for (const Param& param : step.operation->params) {
            const auto typed = step.settings.find(param.key);
            const bool isWorkedOut = param.suggest || param.suggestChoice;
            const std::string unit =
                step.units.contains(param.key) ? ' ' + step.units.at(param.key) : "";
            settings.push_back({step.label(), param.label,
                                typed != step.settings.end()
                                    ? shownValue(param, typed->second) + unit
                                : isWorkedOut ? "automatic"
                                              : shownValue(param, param.initial)});
        }
    }
    return settings;
}

Manifest manifestOf(const Study& study, const StudyOptions& options, const Device& device) {
    Manifest manifest{VOXCALIPER_VERSION,
                      taskNamed(taskOf(study.document)).label,
                      settingsOf(study),
                      {},
                      study.notices,
                      study.fieldNames,
                      objectsFileOf(study.document.pipeline, options.wantsAllTimes)};
    for (std::size_t i = 0; i < study.inputs.size(); ++i) {
        device.checkpoint(0);
        manifest.inputs.push_back({study.inputs[i].name, study.inputs[i].folder.generic_string(),
                                   recipeOf(study, i, options), study.inputs[i].fields});
    }
    return manifest;
}

/// The three stages, each with at most one input. Its end stops the reading, and waits for the
/// writing.
class Conveyor {
public:
    Conveyor(const Study& study, const StudyOptions& options, StudyResults& results)
        : study_(study), options_(options), results_(results) {}
    ~Conveyor() { isStopping_ = true; }
    Conveyor(const Conveyor&) = delete;
    Conveyor& operator=(const Conveyor&) = delete;

    void run(const std::vector<std::size_t>& inputs, const Device& device) {
        constexpr std::size_t inputsEachRelease = 16;
        const auto count = static_cast<double>(inputs.size());
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            const Device part =
                device.share(static_cast<double>(i) / count, static_cast<double>(i + 1) / count);
            if (i == 0) {
                startReading(inputs[0], device);
            }
            std::unique_ptr<InputWork> work = waitFor(reading_, part.share(0, 0));
            if (i + 1 < inputs.size()) {
                startReading(inputs[i + 1], device);
            }
            work->compute(part, options_.wantsAllTimes);
            if (i > 0) {
                waitFor(writing_, part.share(1, 1));
            }
            startWriting(inputs[i], std::move(work));
            if (i % inputsEachRelease == 0) {
                platform::releaseFreePages(); // The records that stay would pin ever more of them.
            }
        }
        if (!inputs.empty()) {
            waitFor(writing_, device.share(1, 1));
        }
    }

private:
    template <class T>
    static T waitFor(std::future<T>& stage, const Device& device) {
        do {
            device.checkpoint(0);
        } while (stage.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready);
        return stage.get();
    }

    void startReading(std::size_t input, const Device& device) {
        auto work = std::make_unique<InputWork>(documentOfInput(study_, input),
                                                results_.manifest.inputs[input].recipe, device);
        reading_ = std::async(std::launch::async, [this, own = std::move(work)]() mutable {
            const auto watcher = [this](double) {
                if (isStopping_) {
                    throw Cancelled();
                }
            };
            own->read(study_, Device().watchedBy(watcher));
            return std::move(own);
        });
    }

    void startWriting(std::size_t input, std::unique_ptr<InputWork> work) {
        writing_ = std::async(
            std::launch::async, [this, input, own = std::move(work), tiles = kept_tiles::take()] {
                const InputRecord& record = results_.records[input] = own->write(
                    options_.folder / study_.inputs[input].folder, options_.mayOverwriteInput);
                kept_tiles::remove(tiles);
                if (options_.onFinished) {
                    options_.onFinished(input, record, false);
                }
            });
    }

    const Study& study_;
    const StudyOptions& options_;
    StudyResults& results_;
    std::atomic<bool> isStopping_ = false;
    std::future<std::unique_ptr<InputWork>> reading_;
    std::future<void> writing_;
};

std::vector<std::filesystem::path> sourcePathsOf(const Items& items) {
    std::vector<std::filesystem::path> paths;
    for (std::size_t i = 0; i < items.size(); ++i) {
        std::ranges::transform(items[i].sources, std::back_inserter(paths), &Source::path);
    }
    return paths;
}

/// Returns the shard's other inputs. Results whose files have changed go at once, so that a run
/// that is stopped leaves none of them beside new ones.
std::vector<std::size_t> keepWhatIsRight(const Study& study, const StudyOptions& options,
                                         const StudyFolder& folder, StudyResults& results,
                                         const Device& cpu) {
    std::vector<std::size_t> due;
    for (std::size_t i = options.shard.index; i < study.inputs.size(); i += options.shard.count) {
        cpu.checkpoint(0);
        std::optional<InputRecord> kept = readRecord(options.folder, results.manifest.inputs[i]);
        const bool isRight = kept && kept->error.empty() &&
                             isUpToDate(*kept, study.document.items[i], study.calibrations, cpu);
        if (!isRight) {
            folder.removeResultsOf(results.manifest.inputs[i]);
        }
        if (!isRight || !options.resumes) {
            due.push_back(i);
            continue;
        }
        kept->computeMs = 0;
        results.records[i] = *kept;
        if (options.onFinished) {
            options.onFinished(i, *kept, true);
        }
    }
    return due;
}

/// With what other shards have finished in the same folder.
StudyResults withOtherShards(StudyResults results, const Study& study, const StudyOptions& options,
                             const Device& cpu) {
    for (std::size_t i = 0; i < study.inputs.size(); ++i) {
        if (results.records.contains(i)) {
            continue;
        }
        if (const auto record = readRecord(options.folder, results.manifest.inputs[i]);
            record && isUpToDate(*record, study.document.items[i], study.calibrations, cpu)) {
            results.records[i] = *record;
        }
    }
    return results;
}

} // namespace

StudyResults runStudy(const Study& study, const StudyOptions& options, const Device& device) {
    StudyResults results;
    std::unique_ptr<StudyFolder> folder;
    std::vector<std::size_t> due;
    runOffThread(device, [&](const Device& cpu) {
        results.manifest = manifestOf(study, options, cpu);
        folder = std::make_unique<StudyFolder>(options.folder, results.manifest, options.shard,
                                               sourcePathsOf(study.document.items), cpu);
        due = keepWhatIsRight(study, options, *folder, results, cpu);
    });
    Conveyor(study, options, results).run(due, device);
    runOffThread(device.share(1, 1), [&](const Device& cpu) {
        folder->exclusively(cpu, [&] {
            writeSummary(options.folder, withOtherShards(results, study, options, cpu));
        });
    });
    return results;
}

} // namespace voxcaliper
