#include "app/cli/commands.h"

#include "engine/catalog.h"
#include "engine/device_choice.h"
#include "engine/evaluator.h"
#include "engine/io/formats.h"

#include <chrono>
#include <format>

namespace voxcaliper::cli {

namespace {

using Json = nlohmann::ordered_json;

/// A percentage on standard error, once work has taken half a second, wiped when it ends.
class ProgressLine {
public:
    explicit ProgressLine(const Call& call) : call_(call) {}
    ~ProgressLine() {
        if (percent_ >= 0) {
            call_.showProgress("\r     \r");
        }
    }
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;

    Device watching(const Device& device) {
        return device.watchedBy([this](double share) {
            const auto percent = static_cast<int>(100 * share);
            if (call_.showProgress && percent != percent_ && Clock::now() > showsFrom_) {
                percent_ = percent;
                call_.showProgress(std::format("\r{:3} %", percent));
            }
        });
    }

private:
    using Clock = std::chrono::steady_clock;

    const Call& call_;
    int percent_ = -1;
    Clock::time_point showsFrom_ = Clock::now() + std::chrono::milliseconds(500);
};

/// For the commands that compute nothing, and so leave the card alone.
io::Loaded load(const Call& call) {
    if (call.device == "cuda") {
        chooseDevice(call.device);
    }
    ProgressLine progress(call);
    return adjustSource(call.source, loadSource(call.source, progress.watching(Device())));
}

Report describe(const io::Loaded& loaded) {
    const Image& image = loaded.image;
    const Geometry& grid = image.geometry;
    Json spacing;
    Json direction;
    for (int row = 0; row < 3; ++row) {
        const bool isUnknown = grid.isCalibrated() && !grid.spacingIsKnown[row];
        spacing.push_back(isUnknown ? Json() : Json(grid.spacing[row]));
        for (const Vec3& axis : grid.axes) {
            direction.push_back(axis[row] + 0.0); // Adding zero turns -0 into 0.
        }
    }
    return {.fields = {{"size", grid.size},
                       {"spacing", spacing},
                       {"unit", grid.unit},
                       {"origin", grid.origin + Vec3{}},
                       {"direction", direction},
                       {"components", image.channels.size()},
                       {"timepoints", image.timepoints},
                       {"type", nameOf(image.type())}},
            .notices = loaded.notices};
}

void addMaskStep(Pipeline& pipeline, const Call& call) {
    const Operation& masking = operationNamed(call.masking);
    const std::string id = pipeline.add(masking);
    if (call.maskingValue) {
        pipeline.set(id, masking.params.front().key, call.maskingValue);
    }
}

void append(std::vector<std::string>& notices, const std::vector<std::string>& more) {
    std::ranges::copy_if(more, std::back_inserter(notices), [&](const std::string& notice) {
        return std::ranges::count(notices, notice) == 0;
    });
}

} // namespace

Report info(const Call& call) {
    const io::Loaded loaded = load(call);
    Report report = describe(loaded);
    kernels::Statistics values;
    for (const ChannelPtr& channel : loaded.image.channels) {
        values.add(kernels::statistics(Device(), channel->pixels(Device()), {-infinity, infinity}));
    }
    const Index total = voxelCount(loaded.image.geometry.size) * std::ssize(loaded.image.channels);
    if (values.count < total) {
        report.notices.push_back(
            std::format("NaN values are left out of min, max and mean: {}.", total - values.count));
    }
    for (const auto& [key, value] :
         {std::pair{"min", values.minimum}, {"max", values.maximum}, {"mean", values.mean()}}) {
        report.fields[key] = values.count > 0 ? Json(value) : Json();
        report.units[key] = loaded.image.valueUnit;
    }
    return report;
}

Report convert(const Call& call) {
    const std::string& path = call.outputs.at(Ref(mainRole));
    io::checkWritable(path);
    const io::Loaded loaded = load(call);
    Report report = describe(loaded);
    append(report.notices, io::writeImage(path, loaded.image));
    return report;
}

Report measureMask(const Operation& operation, const Call& call) {
    Document document{.items = Items({{.sources = {call.source}}})};
    addMaskStep(document.pipeline, call);
    const std::string id = document.pipeline.add(operation);
    for (const auto& [key, value] : call.settings) {
        document.pipeline.set(id, key, value);
    }
    for (const auto& [port, path] : call.outputs) {
        io::checkWritable(path);
        if (operation.findParam(port) != nullptr) {
            document.pipeline.set(id, port, true);
        }
    }
    const Device device = chooseDevice(call.device);
    Cache cache(Cache::budgetFor(device));
    ProgressLine progress(call);
    Evaluator evaluator(document, cache, progress.watching(device));
    const ResultPtr result = evaluator.run(document.pipeline.step(id), 0);

    for (const auto& [port, path] : call.outputs) {
        io::checkFormatHolds(path, evaluator.image(std::format("{}.{}", id, port), 0));
    }
    Report report{.notices = evaluator.notices()};
    for (std::size_t i = 0; i < operation.outputs.size(); ++i) {
        if (const auto* numbers = std::get_if<Numbers>(&result->outputs[i])) {
            for (const NamedNumber& number : *numbers) {
                const bool isCount =
                    number.unit.empty() && number.value == std::floor(number.value);
                report.fields[number.key] =
                    isCount ? Json(static_cast<Index>(number.value)) : Json(number.value);
                report.units[number.key] = number.unit;
            }
        } else if (const auto* image = std::get_if<Image>(&result->outputs[i])) {
            append(report.notices,
                   io::writeImage(call.outputs.at(operation.outputs[i].key), *image));
        }
    }
    if (call.masking == "threshold") {
        const ResultPtr mask = evaluator.run(document.pipeline.steps().front(), 0);
        report.fields["threshold"] = std::get<double>(mask->params.at("level").value);
    }
    report.fields["unit"] = evaluator.image(Ref(mainRole), 0).geometry.unit;
    report.fields["device"] = device.isCuda() && !evaluator.fellBackToCpu() ? "cuda" : "cpu";
    report.fields["compute_ms"] = evaluator.computeMs();
    return report;
}

} // namespace voxcaliper::cli
