#pragma once

#include "engine/graph/source.h"

#include <filesystem>

/// The hidden files that let a study be resumed and merged. They are CBOR, which keeps every number
/// and file name as it is.
namespace voxcaliper {

constexpr std::string_view resultsFolder = "results";
constexpr const char* overlayName = "overlay.png";
constexpr const char* summaryName = "summary.csv";
constexpr const char* objectsName = "objects.csv";
constexpr const char* reportName = "report.html";

/// What a study is, the same for all its shards.
struct Manifest {
    struct Input {
        std::string name;
        std::string folder;
        /// A hash of all that its results depend on, but for the contents of its files.
        std::string recipe;
        /// One for each of `fieldNames`, or none.
        std::vector<std::string> fields;

        bool operator==(const Input&) const = default;

        std::string fieldAt(std::size_t place) const {
            return place < fields.size() ? fields[place] : "";
        }
    };

    std::string programVersion;
    std::string task;
    /// The step, the parameter and its value.
    std::vector<std::array<std::string, 3>> settings;
    std::vector<Input> inputs;
    std::vector<std::string> notices;
    /// Of the columns that come from the inputs' names.
    std::vector<std::string> fieldNames;
    /// The file of each input whose rows go into the table of all objects; empty for none.
    std::string objectsFile;

    bool isSameStudyAs(const Manifest& other) const {
        return inputs == other.inputs && settings == other.settings;
    }
};

/// What became of one input. It is written last, so it vouches for the files that it lists.
struct InputRecord {
    struct Digest {
        std::string name;
        std::string sha256;
        std::string seriesId;
        Calibration calibration;
        /// What was hashed, named as in the stamps. It is empty for a series, whose files are often
        /// named by their UIDs.
        std::vector<std::string> files;
        /// Only its scale, as the file gives it.
        Geometry grid;
    };
    /// A file that was read, or a series' folder, from the folder of the main source.
    struct Stamp {
        std::string path;
        std::int64_t bytes = 0;
        std::int64_t changedAt = 0;
        /// Differs for a copy, and for another file of the same size and time.
        std::uint64_t identity = 0;

        bool operator==(const Stamp&) const = default;
    };

    /// Empty while its files are being written.
    std::string recipe;
    /// Empty when all went well.
    std::string error;
    Numbers numbers;
    std::string unit;
    /// In words: what was worked out for it, chosen of its file, or done to it by hand.
    std::vector<std::string> ownSettings;
    std::vector<std::string> notices;
    std::vector<Digest> sources;
    std::vector<Stamp> stamps;
    std::vector<std::string> files;
    std::vector<std::int64_t> fileBytes;
    double computeMs = 0;
    bool usedCard = false;
    /// In nanoseconds.
    std::int64_t finishedAt = 0;
};

/// By the input's place in the manifest.
using InputRecords = std::map<std::size_t, InputRecord>;

bool isStudyFolder(const std::filesystem::path& folder);

/// Throws Error, naming the folder, where it has none or a damaged one.
Manifest readManifest(const std::filesystem::path& folder);
void writeManifest(const std::filesystem::path& folder, const Manifest& manifest);

/// Nothing unless the study's folder has a whole one of this recipe, and every file that it lists
/// at its size.
std::optional<InputRecord> readRecord(const std::filesystem::path& study,
                                      const Manifest::Input& input);
/// These take the input's own folder.
void writeRecord(const std::filesystem::path& folder, const InputRecord& record);
/// The names of the files that a run of any recipe wrote there, or was about to.
std::vector<std::string> resultsIn(const std::filesystem::path& folder);
/// The record, the files that it lists and any that a killed run left half written, but no `input`.
void removeResults(const std::filesystem::path& folder,
                   const std::vector<std::filesystem::path>& inputs);

} // namespace voxcaliper
