#include "engine/io/dicom.h"

#include "engine/io/completeness.h"
#include "engine/io/itk_decode.h"
#include "engine/text.h"
#include "kernels/convert/convert.h"
#include "kernels/runtime/parallel.h"

#include <gdcmScanner.h>

#include <cstring>
#include <format>
#include <fstream>
#include <sstream>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

struct Series {
    std::string modality;
    std::vector<fs::path> files;
};

std::optional<double> firstNumber(const std::string& text) {
    double number = 0;
    return std::istringstream(text) >> number ? std::optional(number) : std::nullopt;
}

/// Largest first.
std::vector<Series> findSeries(const fs::path& folder, const Device& device) {
    const gdcm::Tag modality(0x0008, 0x0060);
    const gdcm::Tag seriesUid(0x0020, 0x000e);
    const gdcm::Tag rows(0x0028, 0x0010);
    makeImageIo(FormatId::Dicom); // Silences GDCM.
    std::map<std::string, Series> byUid;
    for (const auto& entry :
         fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
        device.checkpoint(0);
        if (!entry.is_regular_file() || !hasDicomSignature(entry.path())) {
            continue;
        }
        gdcm::Scanner scanner;
        for (const gdcm::Tag& tag : {modality, seriesUid, rows}) {
            scanner.AddTag(tag);
        }
        const std::string name = entry.path().string();
        if (!scanner.Scan({name}) || !scanner.IsKey(name.c_str())) {
            throw Error(std::format("The DICOM file \"{}\" in it is damaged.",
                                    entry.path().filename().string()));
        }
        const auto field = [&](const gdcm::Tag& tag) {
            const char* value = scanner.GetValue(name.c_str(), tag);
            return std::string(value != nullptr ? value : "");
        };
        if (!field(rows).empty()) {
            Series& series = byUid[field(seriesUid)];
            series.modality = field(modality);
            series.files.push_back(entry.path());
        }
    }
    std::vector<Series> all;
    all.reserve(byUid.size());
    for (auto& [uid, series] : byUid) {
        all.push_back(std::move(series));
    }
    std::ranges::stable_sort(all, std::greater{}, [](const Series& s) { return s.files.size(); });
    return all;
}

std::string describe(const std::vector<Series>& all) {
    return listed(all, [&](const Series& series) {
        return std::format("{} ({}, {} file{})", &series - all.data(), series.modality,
                           series.files.size(), series.files.size() == 1 ? "" : "s");
    });
}

/// Sorts the slices, and returns the grid that they form.
Geometry stackGeometry(std::vector<Loaded>& slices) {
    const Image first = slices.front().image;
    const Vec3 normal = cross(first.geometry.axes[0], first.geometry.axes[1]);
    for (const auto& [image, notices] : slices) {
        const Geometry& own = image.geometry;
        constexpr double tolerance = 1e-3;
        if (own.size != first.geometry.size || own.isVolume() ||
            image.channels.size() != first.channels.size() ||
            length(own.axes[0] - first.geometry.axes[0]) > tolerance ||
            length(own.axes[1] - first.geometry.axes[1]) > tolerance ||
            std::abs(own.spacing[0] / first.geometry.spacing[0] - 1) > tolerance ||
            std::abs(own.spacing[1] / first.geometry.spacing[1] - 1) > tolerance) {
            throw Error("The images of its series are not slices of one size and orientation.");
        }
    }
    std::ranges::sort(
        slices, {}, [&](const Loaded& slice) { return dot(slice.image.geometry.origin, normal); });

    Geometry grid = slices.front().image.geometry;
    grid.size[2] = std::ssize(slices);
    checkSize(grid.size);
    std::vector<double> gaps;
    for (std::size_t i = 1; i < slices.size(); ++i) {
        const Vec3 step = slices[i].image.geometry.origin - slices[i - 1].image.geometry.origin;
        gaps.push_back(dot(step, normal));
    }
    const auto [narrowest, widest] = std::ranges::minmax(gaps);
    // Scanners round positions, often to a hundredth of a millimetre.
    const double slack = 0.011 + 0.01 * narrowest;
    if (narrowest < 1e-4) {
        throw Error("Several slices of its series share one position.");
    }
    if (widest - narrowest > slack) {
        throw Error(std::format("Its slices are {:.4g} to {:.4g} mm apart, so some are missing or "
                                "they are uneven.",
                                narrowest, widest));
    }
    const Vec3 span = slices.back().image.geometry.origin - grid.origin;
    if (length(cross(span, normal)) > 0.5 * grid.finestSpacing()) {
        throw Error("Its slices are sheared by a gantry tilt.");
    }
    grid.axes[2] = normal;
    grid.spacing[2] = dot(span, normal) / static_cast<double>(gaps.size());
    grid.spacingIsKnown[2] = true;
    return grid;
}

Loaded stack(std::vector<Loaded> slices) {
    const Geometry grid = stackGeometry(slices);
    Loaded volume = slices[slices.size() / 2];
    volume.image.geometry = grid;
    // Each slice has its own rescale, which may give each its own type.
    const bool isMixed = std::ranges::any_of(
        slices, [&](const Loaded& slice) { return slice.image.type() != volume.image.type(); });
    const PixelType type = isMixed ? PixelType::Float32 : volume.image.type();
    const Index sliceBytes = grid.size[0] * grid.size[1] * bytesPerPixel(type);
    for (std::size_t channel = 0; channel < volume.image.channels.size(); ++channel) {
        const Buffer voxels = Device().allocateBytes(sliceBytes * grid.size[2]);
        for (Index z = 0; z < grid.size[2]; ++z) {
            const ChannelPtr slice = std::move(slices[z].image.channels[channel]);
            void* target = voxels.data<std::byte>() + z * sliceBytes;
            if (isMixed) {
                kernels::toFloat(Device(), slice->pixels(Device()), static_cast<float*>(target));
            } else {
                std::memcpy(target, slice->pixels(Device()).data, sliceBytes);
            }
        }
        volume.image.channels[channel] = std::make_shared<Channel>(voxels, type);
    }
    return volume;
}

} // namespace

bool hasDicomSignature(const fs::path& path) {
    constexpr std::streamoff preambleBytes = 128;
    std::array<char, 4> signature{};
    std::ifstream(path, std::ios::binary).seekg(preambleBytes).read(signature.data(), 4);
    return signature == std::array{'D', 'I', 'C', 'M'};
}

Loaded readDicomFile(const fs::path& path) {
    if (isCutOffDicom(path)) {
        throw damagedData();
    }
    const itk::ImageIOBase::Pointer header = readHeader(*endingOf(".dcm").format, path);
    Geometry grid = geometryOf(*header);
    // Enhanced files keep their geometry in sequences, which ITK applies but does not list.
    if (!headerField(*header, "0028|0030").empty() || grid.spacing[0] != 1) {
        grid.unit = "mm";
        grid.spacingIsKnown = {true, true, grid.isVolume() && grid.spacing[2] != 1};
    }
    grid.isAnatomical = !headerField(*header, "0020|0037").empty() || grid.origin != Vec3{};
    grid.spacing[2] = grid.spacingIsKnown[2] ? grid.spacing[2] : 1;

    Loaded loaded{decode(*header, grid, 0)};
    loaded.image.valueUnit = headerField(*header, "0008|0060") == "CT" ? "HU" : "";
    const auto centre = firstNumber(headerField(*header, "0028|1050"));
    const auto width = firstNumber(headerField(*header, "0028|1051"));
    if (headerField(*header, "0028|0004") == "MONOCHROME1") {
        loaded.notices.emplace_back("This MONOCHROME1 image is read with its values inverted.");
    } else if (centre && width && *width > 0) {
        loaded.image.window = {*centre - *width / 2, *centre + *width / 2};
    }
    return loaded;
}

Loaded readDicomFolder(const fs::path& folder, std::optional<int> series, const Device& device) {
    const std::vector<Series> all = findSeries(folder, device);
    if (all.empty()) {
        throw Error("The folder holds no DICOM images.");
    }
    if (series ? *series >= std::ssize(all) : all.size() > 1) {
        throw Error(std::format("It holds {} series, so choose one with --series: {}.", all.size(),
                                describe(all)));
    }
    const std::vector<fs::path>& files = all[series.value_or(0)].files;
    std::vector<Loaded> slices(files.size());
    constexpr Index typicalSliceVoxels = Index{512} * 512;
    parallelFor(device, std::ssize(files), typicalSliceVoxels, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            try {
                slices[i] = readDicomFile(files[i]);
            } catch (const Error& error) {
                throw fileError("read", files[i].filename(), error.what());
            }
        }
    });
    Loaded loaded = slices.size() == 1 ? slices.front() : stack(std::move(slices));
    if (all.size() > 1) {
        loaded.notices.push_back(std::format("This is series {} of these in the folder: {}.",
                                             series.value_or(0), describe(all)));
    }
    return loaded;
}

} // namespace voxcaliper::io
