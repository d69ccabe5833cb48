#include "engine/study/records.h"

#include "engine/io/formats.h"
#include "engine/io/json.h"
#include "engine/io/replace_file.h"
#include "engine/io/temporary_path.h"
#include "engine/study/file_system.h"

namespace voxcaliper {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(NamedNumber, key, label, value, unit, isFraction,
                                                digits, words)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Manifest::Input, name, folder, recipe, fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Manifest, programVersion, task, settings, inputs,
                                                notices, fieldNames, objectsFile)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration, spacing, unit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Geometry, size, spacing, spacingIsKnown, unit)
// Keys may be absent, so that another version's record still says which files it wrote.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(InputRecord::Digest, name, sha256, seriesId,
                                                calibration, files, grid)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(InputRecord::Stamp, path, bytes, changedAt,
                                                identity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(InputRecord, recipe, error, numbers, unit, notices,
                                                sources, stamps, files, fileBytes, computeMs,
                                                usedCard, ownSettings, finishedAt)

namespace {

// The number is the format's version.
constexpr const char* manifestName = ".voxcaliper-study-1";
constexpr const char* recordName = ".voxcaliper-result-1";

template <class Stored>
std::optional<Stored> readCbor(const std::filesystem::path& path) {
    try {
        return Json::from_cbor(std::ifstream(path, std::ios::binary)).get<Stored>();
    } catch (const Json::exception&) {
        return std::nullopt;
    }
}

void writeCbor(const std::filesystem::path& path, const Json& json) {
    io::replaceFile(path, [&](std::ostream& file) { Json::to_cbor(json, file); });
}

/// Merging writes to these paths.
bool staysInside(const std::filesystem::path& path) {
    return path.is_relative() && std::ranges::count(path, "..") == 0;
}

} // namespace

bool isStudyFolder(const std::filesystem::path& folder) {
    std::error_code ignored;
    return std::filesystem::exists(folder / manifestName, ignored);
}

Manifest readManifest(const std::filesystem::path& folder) {
    std::optional<Manifest> manifest = readCbor<Manifest>(folder / manifestName);
    if (!manifest || manifest->inputs.empty() ||
        !std::ranges::all_of(manifest->inputs, staysInside, &Manifest::Input::folder)) {
        throw io::fileError(
            "open", folder,
            isStudyFolder(folder)
                ? "Its list of inputs is damaged. Run the batch again in this folder (--resume)."
                : "It is not the results folder of a batch. If it is a copy, copy its hidden files "
                  "too.");
    }
    return std::move(*manifest);
}

void writeManifest(const std::filesystem::path& folder, const Manifest& manifest) {
    writeCbor(folder / manifestName, manifest);
}

std::optional<InputRecord> readRecord(const std::filesystem::path& study,
                                      const Manifest::Input& input) {
    const std::filesystem::path folder = study / input.folder;
    std::optional<InputRecord> record = readCbor<InputRecord>(folder / recordName);
    const auto isWhole = [&](const std::string& name, std::int64_t bytes) {
        return staysInside(name) && stateOf(folder / name).bytes == bytes;
    };
    return record && record->recipe == input.recipe &&
                   std::ranges::equal(record->files, record->fileBytes, isWhole)
               ? record
               : std::nullopt;
}

void writeRecord(const std::filesystem::path& folder, const InputRecord& record) {
    writeCbor(folder / recordName, record);
}

std::vector<std::string> resultsIn(const std::filesystem::path& folder) {
    return readCbor<InputRecord>(folder / recordName).value_or(InputRecord()).files;
}

void removeResults(const std::filesystem::path& folder,
                   const std::vector<std::filesystem::path>& inputs) {
    const std::vector<std::string> written = resultsIn(folder);
    // Other programs may be writing into the study's own folder.
    const bool isInputsAlone = !isStudyFolder(folder);
    io::namingTheFile("write", folder, [&] {
        for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
            const std::string name = file.filename().string();
            if (std::ranges::count(written, name) > 0 && !io::isAmong(file, inputs)) {
                std::filesystem::remove(file);
            } else if (isInputsAlone && name.starts_with(io::temporaryPrefix) &&
                       name != recordName) {
                std::filesystem::remove_all(file);
            }
        }
        // Last, so that no result is ever there without the record that names it.
        std::filesystem::remove(folder / recordName);
    });
}

} // namespace voxcaliper
