#include "engine/study/stamps.h"

#include "engine/io/formats.h"
#include "engine/io/instruments/scenes.h"
#include "engine/io/sha256.h"

#include <set>

namespace voxcaliper {

namespace fs = std::filesystem;

namespace {

fs::path baseOf(const Item& item) {
    return (fs::current_path() / item.sources.front().path).lexically_normal().parent_path();
}

/// A folder's covers all that may be slices, since one that was skipped as damaged may be mended.
InputRecord::Stamp stampOf(const fs::path& base, const fs::path& path) {
    std::error_code ignored; // A missing file gets a stamp unlike any other.
    InputRecord::Stamp stamp{path.string(), 0, FileState().changedAt};
    const auto add = [&](const fs::path& file) {
        constexpr std::uint64_t scatter = 0x9e3779b97f4a7c15;
        const FileState state = stateOf(file);
        stamp.bytes += state.bytes;
        stamp.changedAt = std::max(stamp.changedAt, state.changedAt);
        stamp.identity += state.number * scatter + static_cast<std::uint64_t>(state.touchedAt);
    };
    if (!fs::is_directory(base / path, ignored)) {
        add(base / path);
        return stamp;
    }
    if (io::isZarr(base / path)) {
        std::ranges::for_each(fs::recursive_directory_iterator(base / path, ignored), add);
        return stamp;
    }
    const std::vector<std::string> results = resultsIn(base / path);
    for (const fs::path& file : fs::directory_iterator(base / path, ignored)) {
        const std::string name = file.filename().string();
        const bool isOurs = name.starts_with('.') || name == reportName ||
                            io::hasEnding(file, ".csv") || std::ranges::count(results, name) > 0;
        if (!isOurs && fs::is_regular_file(file, ignored)) {
            add(file);
        }
    }
    return stamp;
}

bool hasSameContents(const InputRecord::Digest& source, const fs::path& base, const Device& cpu) {
    std::vector<fs::path> files;
    std::ranges::transform(source.files, std::back_inserter(files),
                           [&](const std::string& name) { return base / name; });
    try {
        return !files.empty() && sha256Of(files, cpu) == source.sha256;
    } catch (const Error&) {
        return false;
    }
}

} // namespace

void stampSources(InputRecord& record, const Item& item, Evaluator& evaluator) {
    const fs::path base = baseOf(item);
    std::set<fs::path> places;
    record.sources.clear();
    for (const Source& source : item.sources) {
        InputRecord::Digest& digest = record.sources.emplace_back(
            source.name(), source.sha256, source.options.seriesId, source.calibration);
        digest.grid = std::get<Image>(evaluator.stored(source.role, 0)->outputs.front()).geometry;
        const auto& others = source.options.dicomFiles;
        const bool standsAlone = source.options.seriesId.empty() || (others && others->empty());
        for (const fs::path& file : evaluator.stored(source.role, 0)->provenance.files) {
            const fs::path whole = fs::absolute(file).lexically_normal();
            places.insert(standsAlone ? whole : whole.parent_path());
            if (standsAlone) {
                digest.files.push_back(whole.lexically_relative(base).string());
            }
        }
    }
    record.stamps.clear();
    for (const fs::path& place : places) {
        record.stamps.push_back(stampOf(base, place.lexically_relative(base)));
    }
}

bool isUpToDate(const InputRecord& record, const Item& item,
                const std::vector<TypedCalibration>& typed, const Device& cpu) {
    for (std::size_t i = 0; i < std::min(record.sources.size(), item.sources.size()); ++i) {
        if (calibrationFor(item.sources[i], record.sources[i].grid, typed) !=
            record.sources[i].calibration) {
            return false;
        }
    }
    const fs::path base = baseOf(item);
    bool areTheVerySame = true;
    for (const InputRecord::Stamp& stamp : record.stamps) {
        const InputRecord::Stamp now = stampOf(base, stamp.path);
        if (now.bytes != stamp.bytes || now.changedAt != stamp.changedAt) {
            return false;
        }
        areTheVerySame = areTheVerySame && now.identity == stamp.identity;
    }
    return areTheVerySame || std::ranges::all_of(record.sources, [&](const auto& source) {
               return hasSameContents(source, base, cpu);
           });
}

ChangeWatch::ChangeWatch(const std::vector<fs::path>& paths) {
    for (const fs::path& path : paths) {
        std::error_code ignored;
        const fs::path whole = (fs::current_path() / path).lexically_normal();
        before_[whole] = stateOf(path);
        for (const fs::path& file : fs::directory_iterator(path, ignored)) {
            before_[whole / file.filename()] = stateOf(file);
        }
    }
}

bool ChangeWatch::hasChanged(const fs::path& file) const {
    constexpr std::chrono::seconds coarsestFileClock(2);
    const FileState now = stateOf(file);
    const auto before = before_.find(fs::absolute(file).lexically_normal());
    return before != before_.end() ? before->second != now
                                   : std::chrono::nanoseconds(now.touchedAt) >
                                         (start_ - coarsestFileClock).time_since_epoch();
}

} // namespace voxcaliper
