#include "app/cli/work.h"

#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/project.h"
#include "engine/source_files.h"
#include "engine/table.h"

#include <fmt/format.h>

namespace voxcaliper::cli {

using Clock = std::chrono::steady_clock;

void checkIsNoInput(const Call& call, const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs) {
    if (!call.mayOverwriteInput && io::isAmong(output, inputs)) {
        throw io::fileError("write", output,
                            "It is an input; --overwrite-input allows replacing it.");
    }
}

Work::Work(const Call& call, const Document& document, const Device& device)
    : call_(call), document_(document), showsFrom_(Clock::now() + std::chrono::milliseconds(500)),
      device_(device.watchedBy([this](double share) { show(share); })),
      cache_(Cache::budgetFor(device)), evaluator_(document, cache_, device_) {
    if (!call.project.empty()) {
        checkProjectWritable(call.project);
    }
}

Work::~Work() {
    if (percent_ >= 0) {
        call_.showProgress("\r     \r");
    }
}

void Work::show(double share) {
    const auto percent = static_cast<int>(100 * share);
    if (call_.showProgress && percent != percent_ && Clock::now() > showsFrom_) {
        percent_ = percent;
        call_.showProgress(fmt::format("\r{:3} %", percent));
    }
}

void Work::checkIsNoInput(const std::filesystem::path& output) {
    cli::checkIsNoInput(call_, output,
                        {document_.detections.results, document_.detections.truth, call_.truth});
    if (document_.detections.isEmpty()) {
        cli::checkIsNoInput(call_, output,
                            filesOf(document_.item(), document_.currentItem, evaluator_));
    }
}

std::vector<std::string> Work::write(const std::filesystem::path& path, const Value& value) const {
    if (const std::optional<Table> table = tableOf(value)) {
        writeTable(path, *table);
        return {};
    }
    return io::writeImage(path, std::get<Image>(value), cpu());
}

std::vector<std::string> Work::identify() {
    return identifySources(document_, evaluator_, device_);
}

void Work::saveProject() {
    if (!call_.project.empty()) {
        identify();
        writeProject(call_.project, {document_});
    }
}

std::string Work::unit() {
    const std::vector<Step>& steps = document_.pipeline.steps();
    if (!steps.empty() && steps.back().operation->scope == Scope::Detections) {
        return std::string(pixelUnit);
    }
    const Value measured = evaluator_.value(
        steps.empty() ? Ref(mainRole)
                      : steps.back().inputs.at(steps.back().operation->inputs.front().key),
        document_.currentItem);
    const auto* objects = std::get_if<ObjectsPtr>(&measured);
    return objects != nullptr ? (*objects)->grid.unit : std::get<Image>(measured).geometry.unit;
}

void Work::reportNumbers(Report& report) {
    addNumbers(report, evaluator_.numbers(document_.currentItem));
    if (!document_.pipeline.reviewsDetections()) {
        report.fields["unit"] = unit();
    }
    reportDevice(report);
}

void Work::reportDevice(Report& report) const {
    report.fields["device"] = device_.isCuda() && !evaluator_.fellBackToCpu() ? "cuda" : "cpu";
    report.fields["compute_ms"] = evaluator_.computeMs();
}

} // namespace voxcaliper::cli
