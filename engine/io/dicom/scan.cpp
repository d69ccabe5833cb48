#include "engine/data/text.h"
#include "engine/io/dicom/series.h"
#include "engine/io/sha256.h"
#include "kernels/runtime/parallel.h"

#include <fmt/format.h>

#include <set>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

bool isSameObject(const DicomFile& a, const DicomFile& b) {
    return &a == &b || (!a.header.concatenationUid.empty() &&
                        a.header.concatenationUid == b.header.concatenationUid);
}

bool canStack(const DicomSlice& a, const DicomSlice& b) {
    constexpr double tolerance = 1e-3;
    const DicomHeader& ours = a.file->header;
    const DicomHeader& theirs = b.file->header;
    const DicomFrame& one = a.frame();
    const DicomFrame& other = b.frame();
    const auto isWholeImage = [](const DicomSlice& slice) {
        const DicomHeader& header = slice.file->header;
        return header.isFilm || (!slice.frame().isPlaced && header.frames.size() > 1);
    };
    return (isSameObject(*a.file, *b.file) || !(isWholeImage(a) || isWholeImage(b))) &&
           std::tie(ours.width, ours.height, ours.samples, ours.bits, one.isPlaced) ==
               std::tie(theirs.width, theirs.height, theirs.samples, theirs.bits, other.isPlaced) &&
           length(one.across - other.across) < tolerance &&
           length(one.down - other.down) < tolerance &&
           std::hypot(one.spacing[0] - other.spacing[0], one.spacing[1] - other.spacing[1]) <=
               tolerance * one.spacing[0];
}

/// The ids are not hashed yet. Projects store them, so how they count must not change.
void addFile(const std::shared_ptr<const DicomFile>& file, std::vector<DicomSeries>& parts) {
    const DicomHeader& header = file->header;
    const bool isPicture = header.kind == DicomHeader::Picture;
    if (header.frames.empty()) {
        parts.push_back({header.instanceUid, file});
    }
    for (int index = 0; index < std::ssize(header.frames); ++index) {
        const DicomSlice slice{file, index};
        auto part = std::ranges::find_if(parts, [&](const DicomSeries& other) {
            return isPicture ? !other.isSegmentation() && canStack(other.slices.front(), slice)
                             : isSameObject(*other.first, *file);
        });
        if (part == parts.end()) {
            part =
                parts.insert(part, {isPicture ? fmt::format("{}/{}", header.seriesUid, parts.size())
                                              : header.instanceUid,
                                    file});
        }
        part->slices.push_back(slice);
    }
}

/// All that might tell a frame's pass from another.
std::vector<std::string> traitsOf(const DicomFrame& frame) {
    std::vector<std::string> traits = frame.variant;
    traits.push_back(fmt::format("acquisition {}", frame.order.acquisition));
    return traits;
}

/// A pass is named by its first frame, so that its id cannot come to mean another.
void addPasses(const DicomSeries& part, std::vector<DicomSeries>& all) {
    const std::vector<Slices> passes =
        part.isSegmentation() ? std::vector<Slices>{part.slices} : separatePasses(part.slices);
    if (passes.size() == 1) {
        all.push_back({hashedSeriesId(part.id), part.first, part.slices});
        return;
    }
    const auto firstOf = [](const Slices& pass) -> const DicomSlice& {
        return *std::ranges::min_element(pass, {}, [](const DicomSlice& slice) {
            return std::tie(slice.file->header.instanceUid, slice.frame().order, slice.index);
        });
    };
    std::map<std::string, std::size_t> holders;
    for (const Slices& pass : passes) {
        for (const std::string& trait : traitsOf(firstOf(pass).frame())) {
            ++holders[trait];
        }
    }
    for (const Slices& pass : passes) {
        const DicomSlice& first = firstOf(pass);
        const DicomFrame& frame = first.frame();
        std::vector<std::string> traits = traitsOf(frame);
        const std::string plainId = fmt::format("{}/{}/{}/{}/{}", first.file->header.seriesUid,
                                                first.file->header.instanceUid,
                                                frame.order.instance, first.index, listed(traits));
        std::erase_if(traits,
                      [&](const std::string& trait) { return holders[trait] == passes.size(); });
        all.push_back({hashedSeriesId(plainId), pass.front().file, pass, listed(traits)});
    }
}

} // namespace

DicomScan scanDicom(const std::vector<fs::path>& paths, DicomDecoder& decoder,
                    const Device& device) {
    constexpr Index voxelsWorthAHeader = Index{1} << 18;
    std::vector<std::shared_ptr<const DicomFile>> files(paths.size());
    parallelFor(device, std::ssize(paths), voxelsWorthAHeader, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            try {
                files[i] = std::make_shared<DicomFile>(paths[i], decoder.header(paths[i]));
            } catch (const Error&) {
                files[i] = std::make_shared<DicomFile>(paths[i], DicomHeader{DicomHeader::Damaged});
            }
        }
    });
    DicomScan scan;
    std::map<std::string, std::vector<DicomSeries>> byUid;
    std::set<std::tuple<std::string, std::string, Vec3, FrameOrder, std::vector<std::string>>> seen;
    for (const auto& file : files) {
        const DicomHeader& header = file->header;
        if (header.kind == DicomHeader::Damaged) {
            scan.damaged.push_back(file->path);
            if (!header.seriesUid.empty()) {
                scan.seriesUidOfDamaged.emplace(file->path, header.seriesUid);
            }
            continue;
        }
        // Careless anonymisers give different images one UID.
        const DicomFrame frame = header.frames.empty() ? DicomFrame() : header.frames.front();
        if (header.kind != DicomHeader::Other &&
            seen.emplace(header.seriesUid, header.instanceUid, frame.position, frame.order,
                         frame.variant)
                .second) {
            addFile(file, byUid[header.seriesUid]);
        }
    }
    for (const auto& [uid, parts] : byUid) {
        for (const DicomSeries& part : parts) {
            addPasses(part, scan.series);
        }
    }
    std::ranges::stable_sort(scan.series, {}, [](const DicomSeries& series) {
        return std::pair(series.isSegmentation(), -std::ssize(series.slices));
    });
    return scan;
}

} // namespace voxcaliper::io
