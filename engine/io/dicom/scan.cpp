#include "engine/io/dicom/series.h"
#include "kernels/runtime/parallel.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

bool canStack(const DicomSlice& a, const DicomSlice& b) {
    constexpr double tolerance = 1e-3;
    const DicomHeader& ours = a.file->header;
    const DicomHeader& theirs = b.file->header;
    const DicomFrame& one = a.frame();
    const DicomFrame& other = b.frame();
    const auto standsAlone = [](const DicomSlice& slice) {
        const DicomHeader& header = slice.file->header;
        return header.isFilm || (!slice.frame().isPlaced && header.frames.size() > 1);
    };
    return (a.file == b.file || !(standsAlone(a) || standsAlone(b))) &&
           std::tie(ours.width, ours.height, ours.samples, ours.bits, one.isPlaced) ==
               std::tie(theirs.width, theirs.height, theirs.samples, theirs.bits, other.isPlaced) &&
           length(one.across - other.across) < tolerance &&
           length(one.down - other.down) < tolerance &&
           std::hypot(one.spacing[0] - other.spacing[0], one.spacing[1] - other.spacing[1]) <=
               tolerance * one.spacing[0];
}

void addFile(const std::shared_ptr<const DicomFile>& file, std::vector<DicomSeries>& parts) {
    const DicomHeader& header = file->header;
    const bool isPicture = header.kind == DicomHeader::Picture;
    if (!isPicture) {
        parts.push_back({header.instanceUid, file});
    }
    for (int index = 0; index < std::ssize(header.frames); ++index) {
        const DicomSlice slice{file, index};
        auto part = !isPicture ? parts.end() - 1
                               : std::ranges::find_if(parts, [&](const DicomSeries& other) {
                                     return !other.isSegmentation() &&
                                            canStack(other.slices.front(), slice);
                                 });
        if (part == parts.end()) {
            part = parts.insert(part, {fmt::format("{}/{}", header.seriesUid, parts.size()), file});
        }
        part->slices.push_back(slice);
    }
}

} // namespace

std::vector<fs::path> dicomFilesIn(const fs::path& folder, bool isDeep, const Device& device) {
    std::vector<fs::path> paths;
    for (fs::recursive_directory_iterator entry(folder,
                                                fs::directory_options::skip_permission_denied);
         entry != end(entry); ++entry) {
        device.checkpoint(0);
        // Hidden folders hold deleted files and backups.
        const bool isHidden = entry->path().filename().native().starts_with('.');
        if (!isDeep || isHidden) {
            entry.disable_recursion_pending();
        }
        if (std::error_code ignored; !isHidden && entry->is_regular_file(ignored)) {
            const Format* inside = formatInside(entry->path());
            const Format* format = inside ? inside : endingOf(entry->path()).format;
            if (format != nullptr && format->id == FormatId::Dicom) {
                paths.push_back(entry->path());
            }
        }
    }
    std::ranges::sort(paths);
    return paths;
}

DicomScan scanDicom(const std::vector<fs::path>& paths, DicomDecoder& decoder,
                    const Device& device) {
    constexpr Index voxelsWorthAHeader = Index{1} << 18;
    std::vector<std::shared_ptr<const DicomFile>> files(paths.size());
    parallelFor(device, std::ssize(paths), voxelsWorthAHeader, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            try {
                files[i] = std::make_shared<DicomFile>(paths[i], decoder.header(paths[i]));
            } catch (const Error&) {
                files[i].reset();
            }
        }
    });
    DicomScan scan;
    for (std::size_t i = 0; i < files.size(); ++i) {
        if (!files[i]) {
            scan.damaged.push_back(paths[i]);
        }
    }
    if (const std::size_t count = scan.damaged.size(); count > 0) {
        scan.notices.push_back(fmt::format(
            "The damaged DICOM file \"{}\"{} skipped.", scan.damaged.front().filename().string(),
            count == 1 ? " is" : fmt::format(" and {} more are", count - 1)));
    }
    std::map<std::string, std::vector<DicomSeries>> byUid;
    std::set<std::tuple<std::string, std::string, Vec3, std::array<double, 4>>> seen;
    for (const auto& file : files) {
        if (!file || file->header.kind == DicomHeader::Other) {
            continue;
        }
        // Careless anonymisers give different images one UID.
        const DicomHeader& header = file->header;
        const DicomFrame frame = header.frames.empty() ? DicomFrame() : header.frames.front();
        if (seen.emplace(header.seriesUid, header.instanceUid, frame.position, frame.order)
                .second) {
            addFile(file, byUid[header.seriesUid]);
        }
    }
    for (auto& [uid, parts] : byUid) {
        std::ranges::move(parts, std::back_inserter(scan.series));
    }
    std::ranges::stable_sort(scan.series, {}, [](const DicomSeries& series) {
        return std::pair(series.isSegmentation(), -std::ssize(series.slices));
    });
    return scan;
}

} // namespace voxcaliper::io
