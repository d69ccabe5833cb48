#include "engine/study/results.h"

#include "engine/data/text.h"
#include "engine/display/overlay.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/io/transforms/transform_file.h"
#include "engine/sources/source_files.h"
#include "engine/study/over_time.h"
#include "engine/study/stamps.h"

#include "engine/graph/names.h"
#include "engine/graph/tools.h"
#include "engine/io/csv.h"
#include "engine/objects/rulers.h"
#include <fmt/ranges.h>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

std::vector<std::string> choicesOf(const Source& source) {
    std::vector<std::string> choices;
    if (source.channel) {
        choices.push_back(fmt::format("channel {}", *source.channel));
    }
    if (source.options.time > 0) {
        choices.push_back(fmt::format("time point {}", source.options.time));
    }
    if (source.options.series && source.options.seriesId.empty()) {
        choices.push_back(fmt::format("series {}", *source.options.series));
    }
    if (source.calibration != Calibration()) {
        choices.push_back(fmt::format("calibrated as {} {}",
                                      fmt::join(source.calibration.spacing, " x "),
                                      source.calibration.unit));
    }
    for (const auto& [flag, answer] : source.options.answers) {
        choices.push_back(fmt::format("{}={}", flag, answer));
    }
    return choices;
}

std::vector<std::string> ownSettingsOf(Evaluator& evaluator) {
    const Document& document = evaluator.document();
    std::vector<std::string> settings;
    if (document.item().hasCorrections()) {
        settings.emplace_back("with corrections or drawings");
    }
    for (const Source& source : document.item().sources) {
        for (const std::string& choice : choicesOf(source)) {
            settings.push_back(source.role == mainRole ? choice : source.name() + ": " + choice);
        }
    }
    for (const Step& step : document.pipeline.steps()) {
        const UsedParams& used = evaluator.run(step, 0)->params;
        for (const Param& param : step.operation->params) {
            const UsedParam& own = used.at(param.key);
            if ((param.suggest || param.suggestChoice) && own.isAutomatic &&
                mattersIn(param, used)) {
                settings.push_back(
                    fmt::format("{}.{}={}", step.id, param.key, formatValue(own.value)));
            }
        }
    }
    return settings;
}

} // namespace

std::string objectsFileOf(const Pipeline& pipeline, bool wantsAllTimes) {
    for (const Step& step : pipeline.steps() | std::views::reverse) {
        for (const Port& port : step.operation->outputs) {
            if ((port.kind == Kind::Shapes || port.kind == Kind::Table) &&
                isListed(pipeline, step, port)) {
                return stemOf(pipeline, step) + '.' + port.key +
                       (wantsAllTimes && !step.spansTime() ? ".times.csv" : ".csv");
            }
        }
    }
    return {};
}

InputWork::InputWork(Document document, std::string recipe, const Device& device)
    : document_(std::move(document)), record_{.recipe = std::move(recipe)},
      cache_(std::make_unique<Cache>(Cache::budgetFor(device))) {}

void InputWork::attempt(const std::function<void()>& stage) {
    const auto fail = [this](const char* cause) {
        record_.error = record_.error.empty() ? cause : record_.error;
    };
    try {
        stage();
    } catch (const CardFailure&) {
        throw;
    } catch (const Error& error) {
        fail(error.what());
    } catch (const std::bad_alloc&) {
        fail("There is too little memory for this input.");
    }
}

void InputWork::read(const Study& study, const Device& cpu) {
    constexpr int mostReadings = 3;
    for (const Source& source : document_.item().sources) {
        inputFiles_.push_back(source.path);
    }
    attempt([&] {
        if (const auto missing = firstMissingSource(document_); missing && study.isOfProject) {
            throw io::fileError("open", *missing,
                                "It has been moved or deleted. Give its new location (--locate).");
        }
        const Document unread = document_;
        for (int readings = 1; !readOnce(study, cpu); ++readings) {
            if (readings == mostReadings) {
                throw io::fileError("open", unread.item().sources.front().path,
                                    "It keeps changing while it is read. Wait until it is "
                                    "completely written, and run the batch again.");
            }
            document_ = unread;
            loaded_.clear();
            cache_->dropUnused();
        }
    });
}

bool InputWork::readOnce(const Study& study, const Device& cpu) {
    const ChangeWatch watch(inputFiles_);
    // The files are read and held first, since their sizes decide on the calibration.
    Evaluator files(hashedWhileRead(document_), *cache_, cpu);
    document_.changeItem([&](Item& item) {
        for (Source& source : item.sources) {
            const Image stored = std::get<Image>(files.stored(source.role, 0)->outputs.front());
            source.calibration = calibrationFor(source, stored.geometry, study.calibrations);
        }
    });
    Evaluator evaluator(document_, *cache_, cpu);
    record_.notices = identifyItem(document_, evaluator, cpu);
    loaded_ = evaluator.touched();
    const Item item = document_.item();
    if (!record_.notices.empty() && item.hasCorrections() && !study.isOfProject) {
        document_.items = Items({Item{item.sources}});
        record_.notices.emplace_back(
            "The corrections that were made on the earlier version of the file are not applied.");
    }
    inputFiles_ = filesOf(item, 0, evaluator);
    stampSources(record_, item, evaluator);
    return std::ranges::none_of(inputFiles_, std::bind_front(&ChangeWatch::hasChanged, &watch));
}

/// The numbers, and the tables that no further step uses.
void InputWork::addAllTimes(Evaluator& evaluator) {
    const auto add = [&](const std::string& name, const std::function<Table(Evaluator&)>& make) {
        outputs_.emplace_back(name, tableOverTime(evaluator, [&](Evaluator& one) {
                                  try {
                                      return make(one);
                                  } catch (const Error& error) {
                                      addNotices(
                                          record_.notices,
                                          {fmt::format("A time point fails: {}", error.what())});
                                      throw;
                                  }
                              }));
    };
    add("times.csv", numberTable);
    for (const Step& step : document_.pipeline.steps()) {
        for (const Port& port : step.operation->outputs) {
            if (const Ref ref = step.output(port); port.kind != Kind::Handle && !step.spansTime() &&
                                                   isListed(document_.pipeline, step, port)) {
                add(stemOf(document_.pipeline, step) + '.' + port.key + ".times.csv",
                    [&](Evaluator& one) { return tableOf(one.value(ref, 0)).value_or(Table()); });
            }
        }
    }
}

/// The transforms, and the images, objects and charts that no further step uses.
void InputWork::addResults(Evaluator& evaluator) {
    for (const Step& step : document_.pipeline.steps()) {
        for (const Port& port : step.operation->outputs) {
            const Ref ref = step.output(port);
            const Value value = evaluator.value(ref, 0);
            const std::string name = stemOf(document_.pipeline, step) + '.' + port.key;
            if (port.type == Transform::typeName) {
                const Transform transform = *heldIn<Transform>(value);
                outputs_.emplace_back(name + (transform.isLinear() ? ".tfm" : ".nrrd"), transform);
            }
            if (document_.pipeline.isConsumed(ref)) {
                continue;
            }
            if (const auto* image = std::get_if<Image>(&value)) {
                outputs_.emplace_back(name + (image->segmentation ? ".seg.nrrd" : ".nrrd"), *image);
            } else if (std::optional<Table> table = port.isAside ? std::nullopt : tableOf(value)) {
                outputs_.emplace_back(name + ".csv", std::move(*table));
            }
        }
    }
    if (!rulersOf(document_.item()).empty()) {
        outputs_.emplace_back(
            "rulers.csv", rulerTable(document_.item(), evaluator.image(Ref(mainRole), 0).geometry));
    }
}

void InputWork::compute(const Device& device, bool wantsAllTimes) {
    if (record_.error.empty()) {
        Evaluator evaluator(document_, *cache_, device);
        attempt([&] {
            checkRequiredHandWork(document_);
            if (wantsAllTimes) {
                addAllTimes(evaluator);
            }
            addResults(evaluator);
            record_.numbers = evaluator.numbers(0);
            record_.unit = evaluator.unit(0);
            record_.ownSettings = ownSettingsOf(evaluator);
            // The picture is drawn from the voxels, so it needs no texels.
            outputs_.emplace_back(overlayName,
                                  makePreview(document_, *cache_, device.share(1, 1),
                                              {.longestImageAxis = 1, .longestVolumeAxis = 1}));
        });
        addNotices(record_.notices, evaluator.notices());
        record_.computeMs = evaluator.computeMs();
        record_.usedCard = device.isCuda() && !evaluator.fellBackToCpu();
    }
    loaded_.clear();
    cache_.reset();
}

void InputWork::writeOutputs(const fs::path& folder, bool mayOverwriteInput) {
    const auto outputs = std::exchange(outputs_, {});
    // Named first, so that what a killed run leaves is never taken for an input.
    InputRecord unfinished;
    for (const std::string& name : outputs | std::views::keys) {
        if (!mayOverwriteInput) {
            io::checkIsNoInput(folder / name, inputFiles_);
        }
        unfinished.files.push_back(name);
    }
    writeRecord(folder, unfinished);
    for (const auto& [name, output] : outputs) {
        const fs::path path = folder / name;
        if (const auto* table = std::get_if<Table>(&output)) {
            writeTable(path, *table);
        } else if (const auto* image = std::get_if<Image>(&output)) {
            addNotices(record_.notices, io::writeImage(path, *image));
        } else if (const auto* transform = std::get_if<Transform>(&output)) {
            io::writeTransform(path, *transform);
        } else {
            io::writeImage(path, overlayOf(std::get<Preview>(output)));
        }
        record_.files.push_back(name);
        record_.fileBytes.push_back(stateOf(path).bytes);
    }
}

InputRecord InputWork::write(const fs::path& folder, bool mayOverwriteInput) {
    attempt([&] {
        io::namingTheFile("write", folder, [&] { fs::create_directories(folder); });
        removeResults(folder, inputFiles_);
        attempt([&] { writeOutputs(folder, mayOverwriteInput); });
        record_.finishedAt =
            std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
        writeRecord(folder, record_);
    });
    return std::move(record_);
}

} // namespace voxcaliper
