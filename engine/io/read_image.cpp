#include "engine/io/completeness.h"
#include "engine/io/dicom.h"
#include "engine/io/itk_decode.h"
#include "engine/io/temporary_path.h"
#include "engine/text.h"

#include <format>
#include <fstream>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

struct DeclaredScale {
    bool hasSpacing = false;
    std::string unit;
};

/// Up to LF, CRLF or CR, all of which the NRRD reader takes. Empty at the end of the file.
std::string nextLine(std::istream& file) {
    std::string line;
    char letter = 0;
    while (file.get(letter) && letter != '\n' && letter != '\r') {
        line += letter;
    }
    if (letter == '\r' && file.peek() == '\n') {
        file.ignore();
    }
    return line;
}

/// What a NRRD or MetaImage header says of its scale. ITK reports a spacing of 1 where there is
/// none, and drops the unit.
DeclaredScale scaleInTextHeader(const fs::path& path) {
    DeclaredScale scale;
    std::ifstream file(path, std::ios::binary);
    std::string line = nextLine(file);
    // A NRRD header ends at a blank line; a MetaImage one may hold some.
    const bool isNrrd = line.starts_with("NRRD");
    for (; file && !(isNrrd ? line.empty() : line.starts_with("ElementDataFile"));
         line = nextLine(file)) {
        line.erase(0, line.find_first_not_of(" \t"));
        for (const char* key :
             {"space directions:", "spacings:", "ElementSpacing", "ElementSize"}) {
            scale.hasSpacing = scale.hasSpacing || line.starts_with(key);
        }
        if (line.starts_with("space units:") || line.starts_with("units:")) {
            std::istringstream units(line.substr(line.find(':') + 1));
            while (scale.unit.empty() && units >> std::quoted(scale.unit)) {
            }
        } else if (line.starts_with("DistanceUnits")) {
            std::istringstream(line.substr(line.find('=') + 1)) >> scale.unit;
        }
    }
    return scale;
}

void markCalibrated(Geometry& grid, const itk::ImageIOBase& header, std::string unit) {
    grid.spacingIsKnown = {true, true, header.GetNumberOfDimensions() > 2};
    grid.isAnatomical = unit == "mm" && header.GetNumberOfDimensions() > 2;
    grid.unit = std::move(unit);
}

void applyTextHeader(Geometry& grid, const itk::ImageIOBase& header, const fs::path& path) {
    DeclaredScale scale = scaleInTextHeader(path);
    if (const std::string ours = headerField(header, unitKey); !ours.empty()) {
        scale.unit = ours;
    }
    const auto unit = scale.unit.empty() || scale.unit == "?" ? "mm" : standardUnit(scale.unit);
    if (scale.hasSpacing && (unit != pixelUnit || grid.spacing != Vec3{1, 1, 1})) {
        markCalibrated(grid, header, unit.value_or(scale.unit));
    }
}

Index niftiFileBytes(const itk::ImageIOBase& header) {
    const auto values = static_cast<double>(header.GetImageSizeInPixels());
    return static_cast<Index>(std::stod(headerField(header, "vox_offset")) +
                              values * std::stod(headerField(header, "bitpix")) / 8 *
                                  std::max(1.0, std::stod(headerField(header, "dim[5]"))));
}

Loaded readFile(const Format& format, const fs::path& path, int time) {
    const itk::ImageIOBase::Pointer header = readHeader(format, path);
    if ((format.id == FormatId::Nifti && !holdsBytes(path, niftiFileBytes(*header))) ||
        (format.id == FormatId::Jpeg && !isWholeJpeg(path))) {
        throw damagedData();
    }
    Geometry grid;
    Loaded loaded;
    if (format.id == FormatId::Nifti) {
        grid = geometryOf(*header);
        markCalibrated(grid, *header, "mm");
    } else if (format.id == FormatId::Nrrd || format.id == FormatId::MetaImage) {
        grid = geometryOf(*header);
        applyTextHeader(grid, *header, path);
    } else {
        // What ITK reports as a picture's spacing is its print density.
        for (unsigned axis = 0; axis < header->GetNumberOfDimensions(); ++axis) {
            grid.size.at(axis) = static_cast<Index>(header->GetDimensions(axis));
        }
        const std::string description = headerField(*header, "ImageDescription");
        if (description.starts_with("ImageJ") || description.find("<OME") != std::string::npos) {
            loaded.notices.emplace_back("ImageJ and OME metadata are not read: lengths are in "
                                        "pixels, and every page counts as a slice.");
        }
    }
    loaded.image = decode(*header, grid, time);
    return loaded;
}

/// Given X.nii.gz, the NIfTI library takes the voxels from an X.nii beside it. So it gets a link
/// that has no such neighbour.
Loaded readGzippedNifti(const Format& format, const fs::path& path, int time) {
    if (!fs::exists(fs::path(path).replace_extension())) {
        return readFile(format, path, time);
    }
    const TemporaryPath link(fs::temp_directory_path(), ".nii.gz");
    fs::create_symlink(fs::absolute(path), link.path());
    return readFile(format, link.path(), time);
}

Loaded read(const fs::path& path, const ReadOptions& options, const Device& device) {
    const fs::file_status status = fs::status(path);
    if (!fs::exists(status)) {
        throw Error("There is no such file or folder.");
    }
    const Format* format = endingOf(path).format;
    if (!fs::is_directory(status)) {
        if (!fs::is_regular_file(status)) {
            throw Error("It is not an ordinary file.");
        }
        if (!std::ifstream(path)) {
            throw Error(std::generic_category().message(errno) + ".");
        }
        if (fs::is_empty(path)) {
            throw Error("The file is empty.");
        }
        if (options.series.value_or(0) != 0) {
            throw Error("Only a DICOM folder has series to choose from.");
        }
        if (format != nullptr && endingOf(path).text == ".nii.gz") {
            return readGzippedNifti(*format, path, options.time);
        }
        if (format != nullptr && format->id != FormatId::Dicom) {
            return readFile(*format, path, options.time);
        }
        if (format == nullptr && !hasDicomSignature(path)) {
            throw Error(
                std::format("It is in none of the formats {}.", listed(formats(), &Format::name)));
        }
    }
    if (options.time != 0) {
        throw Error(std::format("It has no time point {}, only 0.", options.time));
    }
    return fs::is_directory(status) ? readDicomFolder(path, options.series, device)
                                    : readDicomFile(path);
}

} // namespace

Loaded readImage(const fs::path& path, const ReadOptions& options, const Device& device) {
    try {
        return read(path, options, device);
    } catch (const Error& error) {
        throw fileError("open", path, error.what());
    } catch (const fs::filesystem_error& error) {
        throw fileError("open", path, error.code().message() + ".");
    }
}

} // namespace voxcaliper::io
