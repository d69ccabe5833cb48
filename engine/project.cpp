#include "engine/project.h"

#include "engine/catalog.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/io/slice_folder.h"
#include "engine/project_json.h"
#include "engine/samples.h"
#include "engine/sha256.h"
#include "engine/task.h"

#include <fmt/format.h>

namespace voxcaliper {

namespace fs = std::filesystem;
using namespace project_file;

namespace {

constexpr int projectVersion = 3;
constexpr int firstWithHashedSeries = 3;
constexpr const char* projectFormat = "voxcaliper-project";

void require(bool holds, std::string_view what) {
    if (!holds) {
        throw Error(fmt::format("It is not a valid project: {}.", what));
    }
}

void refuse(std::string_view flaw) {
    require(flaw.empty(), flaw);
}

// These are empty where there is none.
std::string_view flawOf(const Edit& edit) {
    constexpr double farthest = 1e9;
    const auto isNear = [](const Vec3& point) { return length(point) < farthest; };
    return edit.axis <= 2 && edit.radius >= 0 && edit.radius < farthest &&
                   std::ranges::all_of(edit.points, isNear)
               ? ""
               : "an edit's axis, radius or point is out of range";
}

std::string_view flawOf(const LayerStyle& style) {
    if (const bool isShare = style.opacity >= 0 && style.opacity <= 1; !isShare) {
        return "an opacity is from 0 to 1";
    }
    if (const auto [low, high] = style.window.value_or(ValueRange{0, 1});
        low >= high || !std::isfinite(low) || !std::isfinite(high)) {
        return "a window runs from low to high";
    }
    return style.isoInterval.value_or(1) > 0 ? "" : "an iso interval is positive";
}

std::string_view flawOf(const Cameras& cameras) {
    const auto& [position, focus, up] = cameras.volume;
    if (!std::isnormal(length(cross(focus - position, up)))) {
        return "the 3D camera has no direction";
    }
    if (cameras.cutPlane > 3 || cameras.cutShare < 0 || cameras.cutShare > 1) {
        return "the cut is out of range";
    }
    const auto isInRange = [](const Cameras::Slice& slice) {
        return slice.magnification > 1e-6 && slice.magnification < 1e9;
    };
    return std::ranges::all_of(cameras.slices, isInRange) ? "" : "a magnification is out of range";
}

std::string_view flawOfStepCount(std::size_t count) {
    constexpr std::size_t mostSteps = 200;
    return count <= mostSteps ? "" : "it is past the limit of 200 steps";
}

bool isSpacing(double step) {
    return step >= 1e-12 && step <= 1e12;
}

bool isAnswer(const Answers::value_type& answer) {
    return std::ranges::any_of(doubts(), [&](const Doubt* doubt) {
        return doubt->key == answer.first &&
               std::ranges::count(doubt->answers, answer.second, &Doubt::Answer::value) > 0;
    });
}

void checkAndOpen(Item& item, int version) {
    require(!item.sources.empty() && item.sources.front().role == mainRole,
            "an item's first source must have the role \"image\"");
    for (Source& source : item.sources) {
        require(namesSource(source.role) && source.role.find(channelMark) == Ref::npos &&
                    std::ranges::count(item.sources, source.role, &Source::role) == 1,
                "each source needs a role of its own, without . or #");
        require(source.path.empty() != source.sample.empty(),
                "a source has either a path or a sample");
        if (!source.sample.empty()) {
            sampleNamed(source.sample);
        }
        const auto& [spacing, unit] = source.calibration;
        require(spacing.size() != 1 && spacing.size() <= 3 &&
                    std::ranges::all_of(spacing, isSpacing),
                "a spacing is two or three positive numbers");
        require(unit.empty() || standardUnit(unit) == unit, "a unit is nm, um, mm, cm, m or px");
        require(std::ranges::all_of(source.options.answers, isAnswer),
                "a source has an answer that no flag gives");
        if (std::string& id = source.options.seriesId;
            version < firstWithHashedSeries && !id.empty() && !io::namesSlices(id)) {
            id = hashedSeriesId(id);
        }
        source.opening = Source::ofFile({}).opening;
    }
    if (item.grid && (standardUnit(item.grid->unit) != item.grid->unit ||
                      !std::ranges::all_of(item.grid->spacing, isSpacing))) {
        item.grid.reset(); // The file tells it again.
    }
    for (const Edit& edit : item.edits) {
        refuse(flawOf(edit));
    }
}

} // namespace

std::string formatProject(const Project& project, const fs::path& folder) {
    const Document& document = project.document;
    StoredProject stored{.task = document.task,
                         .currentItem = static_cast<int>(document.currentItem),
                         .layers = document.styles,
                         .cameras = project.cameras && flawOf(*project.cameras).empty()
                                        ? project.cameras
                                        : std::nullopt,
                         .savedAs = project.savedAs};
    for (const Step& step : document.pipeline.steps()) {
        stored.steps.push_back(
            {step.id, step.operation->id, step.inputs, step.settings, step.units});
    }
    for (std::size_t i = 0; i < document.items.size(); ++i) {
        const Item& item = document.items[i];
        stored.items.push_back({item, storedFormOf(item.labelling),
                                item.imageId.empty() ? std::nullopt : std::optional(item.imageId)});
    }
    if (document.classes != Classes()) {
        stored.classes = document.classes;
    }
    if (!document.detections.isEmpty()) {
        stored.detections = StoredDetections{document.detections, document.detectionDigests};
    }
    FieldWriter writer{fs::weakly_canonical(fs::absolute(folder)),
                       {{"format", projectFormat}, {"version", projectVersion}}};
    fields(writer, stored);
    return writer.object.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Project parseProject(std::string_view text, const fs::path& folder) {
    const Json json = parseJson(text);
    if (!json.is_object() || json.value("format", Json()) != projectFormat) {
        throw Error("It is not a Voxcaliper project.");
    }
    const fs::path base = fs::weakly_canonical(fs::absolute(folder));
    const FieldReader reader{base, json};
    int version = 0;
    reader("version", version);
    require(version > 0, "it has no version");
    if (version > projectVersion) {
        throw Error(fmt::format("It has format version {}, and this Voxcaliper reads up to version "
                                "{}; install a newer one.",
                                version, projectVersion));
    }
    StoredProject stored;
    fields(reader, stored);
    require(stored.currentItem < std::ssize(stored.items),
            "the current item is not among its items");
    const Classes classes = stored.classes.value_or(Classes());
    checkStored(classes);
    std::vector<Item> items;
    for (StoredItem& item : stored.items) {
        checkAndOpen(item, version);
        item.labelling = item.labels ? labellingOf(*item.labels, classes) : Labelling();
        item.imageId = item.storedImageId.value_or("");
        items.push_back(std::move(item));
    }
    for (const auto& [ref, style] : stored.layers) {
        refuse(flawOf(style));
    }
    if (stored.cameras) {
        refuse(flawOf(*stored.cameras));
    }
    Document document{taskNamed(stored.task).id,
                      {},
                      std::move(stored.layers),
                      Items(std::move(items)),
                      static_cast<std::size_t>(stored.currentItem),
                      classes};
    if (stored.detections) {
        document.detections = static_cast<const DetectionFiles&>(*stored.detections);
        document.detectionDigests = stored.detections->digests;
        const std::string& sample = document.detections.sample;
        require(sample.empty() ? !document.detections.isEmpty()
                               : sampleNamed(sample).detections != nullptr,
                "detections have either results or a sample with some");
        document.detections.opening = Source::ofFile({}).opening;
    }
    refuse(flawOfStepCount(stored.steps.size()));
    for (StoredStep& step : stored.steps) {
        const Operation& operation = operationNamed(step.operation);
        keepFormerDefaults(operation.params, version, step.settings);
        document.pipeline.append({step.id, &operation, step.inputs, step.settings, step.units});
    }
    return {std::move(document), stored.cameras, stored.savedAs};
}

void checkStorable(const Document& document) {
    const auto check = [](std::string_view flaw) {
        if (!flaw.empty()) {
            throw Error(fmt::format("A project could not hold that: {}.", flaw));
        }
    };
    if (document.isEmpty()) {
        return;
    }
    for (const Edit& edit : document.item().edits) {
        check(flawOf(edit));
    }
    for (const LayerStyle& style : document.styles | std::views::values) {
        check(flawOf(style));
    }
    check(flawOfStepCount(document.pipeline.steps().size()));
    Pipeline rebuilt;
    for (const Step& step : document.pipeline.steps()) {
        rebuilt.append(step);
    }
}

Project readProject(const fs::path& path) {
    return io::namingTheFile("open", path, [&] {
        const std::string text = readJsonText(path);
        return parseProject(text, fs::canonical(path).parent_path());
    });
}

void checkProjectWritable(const fs::path& path) {
    if (!io::hasEnding(path, projectEnding)) {
        throw io::fileError("write", path, "A project's ending is .voxcal.");
    }
    io::checkReplaceable(path);
}

void writeProject(const fs::path& path, const Project& project) {
    checkProjectWritable(path);
    io::replaceFile(path, [&](std::ostream& file) {
        file << formatProject(project, fs::weakly_canonical(fs::absolute(path)).parent_path());
    });
}

} // namespace voxcaliper
