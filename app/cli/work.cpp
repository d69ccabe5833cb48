#include "app/cli/work.h"

#include "engine/detections/review.h"
#include "engine/graph/device_choice.h"
#include "engine/io/csv.h"
#include "engine/io/image_file.h"
#include "engine/io/replace_file.h"
#include "engine/io/transforms/transform_file.h"
#include "engine/project/hand_work.h"
#include "engine/sources/source_files.h"

namespace voxcaliper::cli {

void checkIsNoInput(const Call& call, const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs) {
    if (!call.mayOverwriteInput) {
        io::checkIsNoInput(output, inputs);
    }
}

void checkMaySave(const Call& call, const Document& document) {
    if (!call.project.empty()) {
        checkProjectWritable(call.project);
        checkKeepsHandWork(call.project, document);
    }
}

void saveIfAsked(const Call& call, const Project& project) {
    if (!call.project.empty()) {
        checkMaySave(call, project.document); // A window may have saved there meanwhile.
        writeProject(call.project, project);
    }
}

Device idleDevice(const Call& call) {
    return call.device == "cuda" ? chooseDevice(call.device).cpu() : Device();
}

Work::Work(const Call& call, const Document& document, const Device& device)
    : call_(call), document_(document), bar_(call), device_(bar_.watching(device)),
      cache_(Cache::budgetFor(device)),
      evaluator_(call.project.empty() ? document : hashedWhileRead(document), cache_, device_) {
    checkMaySave(call, document);
}

void Work::checkIsNoInput(const std::filesystem::path& output) {
    const auto& files = document_.attached.get<DetectionFiles>();
    cli::checkIsNoInput(call_, output, {files.results, files.truth});
    if (files.isEmpty()) {
        cli::checkIsNoInput(call_, output,
                            filesOf(document_.item(), document_.currentItem, evaluator_));
    }
}

std::vector<std::string> Work::write(const std::filesystem::path& path, const Value& value) const {
    if (const std::optional<Table> table = tableOf(value)) {
        writeTable(path, *table);
        return {};
    }
    if (std::holds_alternative<Handle>(value)) {
        io::writeTransform(path, *heldIn<Transform>(value), cpu());
        return {};
    }
    return io::writeImage(path, std::get<Image>(value), cpu());
}

void Work::saveProject() {
    if (!call_.project.empty()) {
        identifySources(document_, evaluator_, device_);
        saveIfAsked(call_, {document_});
    }
}

void Work::reportNumbers(Report& report) {
    addNumbers(report, evaluator_.numbers(document_.currentItem));
    if (reviewIn(document_.pipeline).empty()) {
        report.fields["unit"] = evaluator_.unit(document_.currentItem);
    }
    reportDevice(report);
}

void Work::reportDevice(Report& report) const {
    report.fields["device"] = device_.isCuda() && !evaluator_.fellBackToCpu() ? "cuda" : "cpu";
    report.fields["compute_ms"] = evaluator_.computeMs();
    addCardMemory(report, device_);
}

} // namespace voxcaliper::cli
