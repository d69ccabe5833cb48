#include "app/cli/detections.h"
#include "engine/device_choice.h"
#include "engine/io/formats.h"
#include "engine/over_time.h"
#include "engine/project.h"
#include "engine/source_files.h"
#include "engine/table.h"
#include "engine/text.h"

#include <fmt/format.h>

namespace voxcaliper::cli {

namespace fs = std::filesystem;

namespace {

void makeFolder(const fs::path& folder) {
    io::namingTheFile("write", folder, [&] { fs::create_directories(folder); });
}

bool isTable(const Port& port) {
    return port.kind == Kind::Objects || port.kind == Kind::Chart;
}

/// The numbers, and the tables that no further step uses.
void writeAllTimes(Work& work, const fs::path& folder, Report& report) {
    const auto write = [&](const std::string& name, const std::function<Table(Evaluator&)>& make) {
        makeFolder(folder);
        work.checkIsNoInput(folder / name);
        writeTable(folder / name, tableOverTime(work.evaluator(), [&](Evaluator& one) {
                       try {
                           return make(one);
                       } catch (const Error& error) {
                           addNotices(report.notices,
                                      {fmt::format("A time point fails: {}", error.what())});
                           throw;
                       }
                   }));
    };
    write("times.csv", numberTable);
    const Document& document = work.document();
    for (const Step& step : document.pipeline.steps()) {
        for (const Port& port : step.operation->outputs) {
            const Ref ref = step.output(port);
            if (isTable(port) && !document.pipeline.isConsumed(ref)) {
                write(ref + ".times.csv", [&](Evaluator& one) {
                    return tableOf(one.value(ref, document.currentItem)).value_or(Table());
                });
            }
        }
    }
}

/// The images, objects and charts that no further step uses.
void writeResults(Work& work, const fs::path& folder, Report& report) {
    const Document& document = work.document();
    for (const Step& step : document.pipeline.steps()) {
        for (const Port& port : step.operation->outputs) {
            const Ref ref = step.output(port);
            const Value value = work.evaluator().value(ref, document.currentItem);
            const auto* image = std::get_if<Image>(&value);
            if (document.pipeline.isConsumed(ref) || (!isTable(port) && image == nullptr)) {
                continue;
            }
            const char* ofImage = image != nullptr && image->segmentation ? ".seg.nrrd" : ".nrrd";
            const fs::path path = folder / (ref + (isTable(port) ? ".csv" : ofImage));
            makeFolder(folder);
            work.checkIsNoInput(path);
            addNotices(report.notices, work.write(path, value));
        }
    }
    if (!document.item().rulers.empty()) {
        const Geometry grid = work.evaluator().image(Ref(mainRole), document.currentItem).geometry;
        makeFolder(folder);
        writeTable(folder / "rulers.csv", rulerTable(document.item(), grid));
    }
}

} // namespace

Report runProject(const Call& call) {
    Project project = readProject(call.source.path);
    Document& document = project.document;
    for (const std::string& assignment : call.assignments) {
        document.pipeline.set(assignment);
    }
    for (const fs::path& place : call.places) {
        if (const std::optional<fs::path> missing = firstMissingSource(document)) {
            relocateSources(document, *missing, place);
        }
    }
    const Device device = chooseDevice(call.device);
    const fs::path folder = call.outputs.at(Ref(mainRole));
    makeFolder(folder);

    Report report;
    Table summary;
    // Steps on detections give one result for all images.
    const bool isOneReview = document.pipeline.readsNoImage();
    if (isOneReview) {
        Work work(call, document, device);
        report = writeReview(work, folder, summary);
    }
    for (std::size_t i = 0; i < document.items.size() && !isOneReview; ++i) {
        Document one = document;
        one.currentItem = i;
        const std::string name = one.nameOf(Ref(mainRole));
        summary.addRow();
        summary.set("input", name);
        Work work(call, one, device);
        try {
            if (const auto missing = firstMissingSource({.items = Items({one.item()})})) {
                throw io::fileError("open", *missing,
                                    "It has been moved or deleted; --locate says where it is now.");
            }
            addNotices(report.notices, work.identify());
            document.items.replace(i, work.document().item());
            // Numbered, because inputs from different folders may share a name.
            const fs::path own =
                document.items.size() == 1 ? folder : folder / fmt::format("{}-{}", i + 1, name);
            if (call.wantsAllTimes) {
                writeAllTimes(work, own, report);
            }
            writeResults(work, own, report);
            summary.set("status", "ok");
            for (const NamedNumber& number : work.evaluator().numbers(i)) {
                summary.set(number);
            }
            summary.set("unit", work.unit());
            if (i == document.currentItem) {
                work.reportNumbers(report);
            }
        } catch (const Error& error) {
            summary.set("status", error.what());
            report.errors.emplace_back(error.what());
        }
        addNotices(report.notices, work.evaluator().notices());
    }
    writeTable(folder / "summary.csv", summary);
    if (!call.project.empty()) {
        writeProject(call.project, project);
    }
    return report;
}

} // namespace voxcaliper::cli
