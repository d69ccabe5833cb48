#include "engine/data/text.h"
#include "engine/data/tiles.h"
#include "engine/io/csv.h"
#include "engine/io/image_file.h"
#include "engine/io/replace_file.h"
#include "engine/io/replace_zarr.h"
#include "engine/io/slicer_segments.h"
#include "engine/io/writers.h"
#include "kernels/runtime/platform.h"

#include <fmt/format.h>

#include <span>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

constexpr Index longestNiftiAxis = 32767;

bool isTiff(FormatId format) {
    return format == FormatId::Tiff || format == FormatId::OmeTiff;
}

bool holdsLabels(const Format& format) {
    return format.isDerived() || format.id == FormatId::SlicerSegmentation;
}

bool takesChunks(FormatId format) {
    return isTiff(format) || format == FormatId::Nifti || format == FormatId::Nrrd;
}

Image wholeFor(const fs::path& path, const Image& image) {
    if (!fitsInMemory(image.geometry.size,
                      3 * std::ssize(image.channels) * bytesPerPixel(image.type()))) {
        throw fileError("write", path,
                        "This format needs the whole image in memory, where it does not fit; use "
                        ".ome.zarr, .tif, .nii or .nrrd.");
    }
    return partOf(image, {{}, image.geometry.size});
}

bool isWideLabels(const Image& image) {
    return image.content == Content::Labels && image.type() == PixelType::UInt32 &&
           image.channels.size() == 1;
}

/// Steps number their labels in 32 bits, of which PNG has 16.
Image narrowedForPng(const fs::path& path, Image labels) {
    const Pixels wide = labels.pixels(Device());
    const std::span values(static_cast<const std::uint32_t*>(wide.data), wide.count);
    if (std::ranges::max(values) > UINT16_MAX) {
        throw fileError("write", path, "PNG cannot hold labels above 65,535; use .nrrd.");
    }
    const std::vector<std::uint16_t> narrow(values.begin(), values.end());
    labels.channels = {std::make_shared<Channel>(Device().upload(narrow), PixelType::UInt16)};
    return labels;
}

/// Empty where it can.
std::string whatCannotBeHeld(const Format& format, const Image& image) {
    const PixelType type = image.type();
    if (format.id == FormatId::Png) {
        if (type != PixelType::UInt8 && type != PixelType::UInt16 && !isWideLabels(image)) {
            return fmt::format("{} values", nameOf(type));
        }
        if (image.geometry.isVolume()) {
            return "a volume";
        }
        if (image.channels.size() > 1 && image.content != Content::Colour && !image.hasAlpha) {
            return "channels that are not colours";
        }
    }
    if (format.id == FormatId::Nifti && std::max(std::ranges::max(image.geometry.size),
                                                 std::ssize(image.channels)) > longestNiftiAxis) {
        return "more than 32,767 voxels an axis";
    }
    if (holdsLabels(format) && image.channels.size() > 1 && !image.segmentation) {
        return "several channels";
    }
    return {};
}

/// Of where the voxels lie.
std::vector<std::string> geometryLosses(const Format& format, const Geometry& grid) {
    std::vector<std::string> lost;
    const bool isPng = format.id == FormatId::Png;
    if (isPng && grid.spacingIsKnown[0]) {
        lost.emplace_back("spacing");
    }
    if ((isPng || isTiff(format.id)) && (grid.origin != Vec3{} || grid.axes != Geometry().axes)) {
        lost.emplace_back("position or orientation");
    }
    if (format.id == FormatId::Zarr && (grid.isAnatomical || grid.axes != Geometry().axes)) {
        lost.emplace_back("orientation");
    }
    std::vector<std::string> notices;
    if (!lost.empty()) {
        notices.push_back(fmt::format("The {} file keeps no {}.", format.name, listed(lost)));
    }
    if (format.id == FormatId::Gltf && !grid.isCalibrated()) {
        notices.emplace_back(
            "glTF is in metres, so each voxel of this uncalibrated image is written as 1 mm.");
    } else if (format.isSurface() && format.id != FormatId::Gltf && grid.unit != "mm") {
        notices.push_back(
            fmt::format("The {} file's coordinates are in {}, and most programs take them for mm.",
                        format.name, grid.unit));
    }
    if ((format.id == FormatId::Nifti || format.id == FormatId::OmeTiff ||
         format.id == FormatId::Zarr) &&
        grid.spacingIsKnown[0] && !millimetresPer(grid.unit)) {
        notices.push_back(fmt::format("{} has no unit {}, so other programs misread the spacing.",
                                      format.name, grid.unit));
    }
    if (lacksSliceSpacing(grid) && !isTiff(format.id) && !format.isOutlines()) {
        notices.push_back(fmt::format(
            "The slice spacing is written as unknown, which other programs may take for 1 {}.",
            grid.unit));
    }
    return notices;
}

void encode(FormatId format, const fs::path& path, const Frames& frames, const Device& device) {
    const Image image = frames.at(0);
    if (format == FormatId::Nifti) {
        writeNifti(path, frames, device);
    } else if (format == FormatId::Nrrd) {
        writeNrrd(path, image, device);
    } else if (format == FormatId::SlicerSegmentation) {
        Image volume = image;
        volume.geometry.isAnatomical = true; // Slicer wants three axes, for a picture too.
        writeNrrd(path, volume, device, slicerFieldsOf(image, device));
    } else if (isTiff(format)) {
        writeTiff(path, frames, format == FormatId::OmeTiff, device);
    } else {
        writeThroughItk(format, path, image);
    }
}

/// Of the type and values of its channels.
std::vector<std::size_t> digestOf(const Image& image) {
    std::vector<std::size_t> digest{static_cast<std::size_t>(image.type())};
    for (const ChannelPtr& channel : image.channels) {
        const Pixels pixels = channel->pixels(Device());
        digest.push_back(std::hash<std::string_view>()(std::string_view(
            static_cast<const char*>(pixels.data), pixels.count * bytesPerPixel(pixels.type))));
    }
    return digest;
}

bool readsBackWhole(const fs::path& path, const Image& first,
                    const std::vector<std::vector<std::size_t>>& digests, const Device& device) {
    // Otherwise a lack of memory would pass for a failed write.
    platform::requireMemory(voxelCount(first.geometry.size) * bytesPerPixel(first.type()) *
                            std::ssize(first.channels));
    const auto count = static_cast<double>(digests.size());
    ReadOptions options;
    options.keptOverTime = std::make_shared<std::any>();
    try {
        for (const std::vector<std::size_t>& digest : digests) {
            const Device part = device.share(options.time / count, (options.time + 1) / count);
            if (digestOf(readImage(path, options, part).image) != digest) {
                return false;
            }
            ++options.time;
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

void writeVoxels(const fs::path& path, const Frames& frames, const Device& device) {
    std::vector<std::vector<std::size_t>> digests(frames.count);
    // The writers that take chunks check each write themselves.
    bool isChunked = false;
    const auto noted = [&](int time) {
        Image frame = frames.at(time);
        isChunked = isChunked || frame.isChunked();
        if (digests[time].empty() && !isChunked) {
            digests[time] = digestOf(frame);
        }
        return frame;
    };
    const Ending ending = endingOf(path);
    replaceFile(path, ending.text, [&](const fs::path& staging) {
        errno = 0;
        encode(ending.format->id, staging, {frames.count, noted, frames.timeStamps},
               device.share(0, 0.6));
        // The libraries report success for many writes that failed, and leave only this behind.
        const int cause = errno;
        if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO) {
            throw std::system_error(cause, std::generic_category());
        }
        if (!isChunked && !readsBackWhole(staging, frames.at(0), digests, device.share(0.6, 1))) {
            throw Error("What was written could not be read back whole; check the disk, and save "
                        "it again.");
        }
        device.checkpoint(1);
    });
}

} // namespace

void checkWritable(const fs::path& path) {
    if (!endingOf(path).isWritable) {
        std::vector<std::string> endings;
        for (const Format& format : formats()) {
            endings.insert(endings.end(), format.endings.begin(), format.endings.end());
        }
        throw fileError("write", path,
                        fmt::format("Its ending is none of {}; end its name with one of them.",
                                    listed(endings)));
    }
    (endingOf(path).format->id == FormatId::Zarr ? checkReplaceableZarr : checkReplaceable)(path);
}

std::vector<std::string> lossesOf(const fs::path& path, const Image& image) {
    checkWritable(path);
    const Format& format = *endingOf(path).format;
    if (const std::string what = whatCannotBeHeld(format, image); !what.empty()) {
        throw fileError("write", path,
                        fmt::format("{} cannot hold {}; use .nrrd.", format.name, what));
    }
    if (format.isDerived() && !format.isOutlines() && lacksSliceSpacing(image.geometry)) {
        throw fileError("write", path,
                        "The slice spacing is not known; calibrate the image first (--spacing).");
    }
    std::vector<std::string> notices = geometryLosses(format, image.geometry);
    const bool hasNames =
        image.segmentation && !image.segmentation->segments.empty() && !image.paletteIndices;
    if (hasNames &&
        (!holdsLabels(format) || format.id == FormatId::Stl || format.id == FormatId::Ply)) {
        notices.push_back(
            fmt::format("The {} file keeps no segment names{}; save as {} to keep them.",
                        format.name, format.id == FormatId::Ply ? "" : " or colours",
                        format.isSurface() ? ".glb or .seg.nrrd" : ".seg.nrrd"));
    }
    if (image.paletteIndices && !holdsLabels(format)) {
        notices.emplace_back("The palette's colours are written, and not its indices; save as "
                             ".seg.nrrd to keep the indices.");
    }
    if (image.timepoints > 1) {
        notices.push_back(fmt::format("Only one of {} time points is written; choose another time "
                                      "point to write that one (--time).",
                                      image.timepoints));
    }
    return notices;
}

bool holdsTimePoints(const fs::path& path) {
    const Ending ending = endingOf(path);
    return ending.isWritable && (isTiff(ending.format->id) || ending.format->id == FormatId::Nifti);
}

std::vector<std::string> lossesOf(const fs::path& path, const TimeStamps& stamps) {
    if (!holdsTimePoints(path) || !stamps.areKnown() || stamps.areEven() ||
        endingOf(path).format->id == FormatId::OmeTiff) {
        return {};
    }
    return {fmt::format("The time points are unevenly spaced, so the {} file keeps no times; save "
                        "as .ome.tif to keep them.",
                        endingOf(path).format->name)};
}

std::vector<std::string> writeTimeLapse(const fs::path& path, const Frames& frames,
                                        const Device& device) {
    if (!holdsTimePoints(path)) {
        throw fileError("write", path,
                        "Only TIFF and NIfTI files hold several time points; end its name with "
                        ".tif or .nii.gz, or choose one time point (--time).");
    }
    if (!isTiff(endingOf(path).format->id) && frames.count > longestNiftiAxis) {
        throw fileError("write", path, "NIfTI cannot hold more than 32,767 time points; use .tif.");
    }
    Image first = frames.at(0);
    first.timepoints = 1;
    std::vector<std::string> losses = lossesOf(path, first);
    addNotices(losses, lossesOf(path, frames.timeStamps));
    const auto checked = [&](int time) {
        Image frame = time == 0 ? first : frames.at(time);
        if (frame.geometry != first.geometry || frame.type() != first.type() ||
            frame.channels.size() != first.channels.size()) {
            throw Error(fmt::format("Time point {} has another grid or type than the first. If a "
                                    "transform moves it, tick Always resample in that step.",
                                    time));
        }
        return frame;
    };
    writeVoxels(path, {frames.count, checked, frames.timeStamps}, device);
    return losses;
}

std::vector<std::string> writeImage(const fs::path& path, const Image& image, const Device& device,
                                    const WriteOptions& options) {
    std::vector<std::string> losses = lossesOf(path, image);
    const Format& format = *endingOf(path).format;
    if (format.id == FormatId::Zarr) {
        replaceZarr(path, [&](const fs::path& folder, const fs::path& left) {
            writeZarr(folder, left, image, device);
        });
        return losses;
    }
    if (image.isChunked() && !takesChunks(format.id)) {
        return writeImage(path, wholeFor(path, image), device, options);
    }
    if (format.id == FormatId::Png && isWideLabels(image)) {
        writeVoxels(path, Frames::of(narrowedForPng(path, image)), device);
        return losses;
    }
    if (!format.isDerived()) {
        writeVoxels(path, Frames::of(holdsLabels(format) ? asLabels(image) : image), device);
        return losses;
    }
    replaceFile(path, [&](std::ostream& file) {
        if (format.id == FormatId::Csv) {
            file << csvOf(labelTable(asLabels(image), device));
        } else if (format.isOutlines()) {
            (format.id == FormatId::GeoJson ? writeGeoJson : writeImageJRois)(file, asLabels(image),
                                                                              device);
        } else {
            const auto write = format.id == FormatId::Stl   ? writeStl
                               : format.id == FormatId::Ply ? writePly
                                                            : writeGltf;
            write(file, surfacesOf(asLabels(image), device, options.smoothsSurfaces),
                  image.geometry.unit);
        }
    });
    return losses;
}

} // namespace voxcaliper::io
