#include "engine/io/nifti_header.h"
#include "engine/io/row_reader.h"
#include "engine/io/writers.h"

#include <zlib.h>

namespace voxcaliper::io {

namespace {

void describePlacement(nifti_1_header& header, const Geometry& grid) {
    const bool inMicrons = grid.unit == "um" || grid.unit == "nm";
    const double scale = millimetresPer(grid.unit).value_or(1) * (inMicrons ? 1000 : 1);
    if (millimetresPer(grid.unit)) {
        header.xyzt_units = inMicrons ? NIFTI_UNITS_MICRON : NIFTI_UNITS_MM;
    } else {
        pixelDescription.copy(header.descrip, pixelDescription.size());
    }
    mat44 affine{};
    for (int row = 0; float* stored : {header.srow_x, header.srow_y, header.srow_z}) {
        for (int column = 0; column < 4; ++column) {
            const Vec3 lps = column < 3 ? grid.axes[column] * grid.spacing[column] : grid.origin;
            stored[column] = affine.m[row][column] =
                static_cast<float>(rasToLps[row] * lps[row] * scale);
        }
        header.pixdim[row + 1] = static_cast<float>(grid.spacing[row] * scale);
        ++row;
    }
    nifti_mat44_to_quatern(affine, &header.quatern_b, &header.quatern_c, &header.quatern_d,
                           &header.qoffset_x, &header.qoffset_y, &header.qoffset_z, nullptr,
                           nullptr, nullptr, header.pixdim);
    header.qform_code = header.sform_code = NIFTI_XFORM_SCANNER_ANAT;
    if (lacksSliceSpacing(grid)) {
        header.pixdim[3] = 0;
        header.sform_code = NIFTI_XFORM_UNKNOWN;
    }
}

nifti_1_header headerFor(const Image& image, const Frames& frames, bool isColour) {
    const int times = frames.count;
    const Geometry& grid = image.geometry;
    const auto channels = static_cast<short>(image.channels.size());
    const bool isVector = channels > 1 && !isColour;
    nifti_1_header header{.sizeof_hdr = sizeof(header),
                          .vox_offset = sizeof(header) + 4,
                          .scl_slope = 1,
                          .magic = "n+1"};
    std::ranges::fill(header.dim, 1);
    std::ranges::fill(header.pixdim, 1);
    std::ranges::transform(grid.size, header.dim + 1,
                           [](Index side) { return static_cast<short>(side); });
    header.dim[0] = static_cast<short>(isVector ? 5 : times > 1 ? 4 : isPlacedIn3d(grid) ? 3 : 2);
    header.dim[4] = static_cast<short>(times);
    header.dim[5] = isVector ? channels : short{1};
    header.intent_code = isVector ? NIFTI_INTENT_VECTOR : NIFTI_INTENT_NONE;
    header.datatype = std::ranges::find(niftiTypes, storedTypeOf(image.type()),
                                        &std::pair<short, StoredType>::second)
                          ->first;
    header.bitpix = static_cast<short>(8 * (isColour ? channels : bytesPerPixel(image.type())));
    if (isColour) {
        header.datatype = channels == 3 ? DT_RGB24 : DT_RGBA32;
    }
    describePlacement(header, grid);
    if (frames.timeStamps.areKnown() && frames.timeStamps.areEven()) {
        header.pixdim[4] = static_cast<float>(frames.timeStamps.meanInterval());
        header.xyzt_units |= NIFTI_UNITS_SEC;
    }
    return header;
}

} // namespace

void writeNifti(const std::filesystem::path& path, const Frames& frames, const Device& device) {
    const Image image = frames.at(0);
    // NIfTI has colour in bytes only.
    const bool isColour = image.content == Content::Colour && image.type() == PixelType::UInt8;
    const nifti_1_header header = headerFor(image, frames, isColour);
    std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
        gzopen(path.c_str(), hasEnding(path, ".gz") ? "wb1" : "wbT"), gzclose);
    const auto write = [&](const void* data, Index bytes) {
        if (gzwrite(file.get(), data, bytes) <= 0) {
            throw systemError();
        }
    };
    write(&header, sizeof(header));
    const std::uint32_t noExtensions = 0;
    write(&noExtensions, sizeof(noExtensions));
    for (int channel = 0; channel < header.dim[5]; ++channel) {
        for (int time = 0; time < frames.count; ++time) {
            const Image frame = frames.at(time);
            RowReader(isColour ? frame : channelOf(frame, channel))
                .forEachBand(device,
                             [&](std::span<char> band) { write(band.data(), std::ssize(band)); });
        }
    }
    if (gzclose(file.release()) != Z_OK) {
        throw systemError();
    }
}

} // namespace voxcaliper::io
