#include "engine/io/payload.h"
#include "engine/io/readers.h"
#include "engine/io/voxels.h"
#include "engine/io/writers.h"

#include <nifti1_io.h>
#include <zlib.h>

#include <fmt/format.h>

#include <cstring>
#include <numbers>

// With the NIfTI library's header functions alone. ITK's reader turns NaN and infinity into zero,
// drops the unit, chooses between sform and qform in silence, and may read X.nii for X.nii.gz.
namespace voxcaliper::io {

namespace {

constexpr std::array<std::pair<short, StoredType>, 12> niftiTypes{
    {{DT_UINT8, {StoredType::Unsigned, 1}},
     {DT_INT8, {StoredType::Signed, 1}},
     {DT_UINT16, {StoredType::Unsigned, 2}},
     {DT_INT16, {StoredType::Signed, 2}},
     {DT_UINT32, {StoredType::Unsigned, 4}},
     {DT_INT32, {StoredType::Signed, 4}},
     {DT_UINT64, {StoredType::Unsigned, 8}},
     {DT_INT64, {StoredType::Signed, 8}},
     {DT_FLOAT32, {StoredType::Real, 4}},
     {DT_FLOAT64, {StoredType::Real, 8}},
     {DT_RGB24, {StoredType::Unsigned, 1}},
     {DT_RGBA32, {StoredType::Unsigned, 1}}}};

/// NIfTI has no code for pixels, so the description says it.
constexpr std::string_view pixelDescription = "unit=px";
constexpr Vec3 rasToLps{-1, -1, 1};

Geometry placedBy(const mat44& affine, const nifti_1_header& header, Geometry grid) {
    for (int row = 0; row < 3; ++row) {
        grid.origin[row] = rasToLps[row] * affine.m[row][3];
        for (int axis = 0; axis < 3; ++axis) {
            grid.axes[axis][row] = rasToLps[row] * affine.m[row][axis];
        }
    }
    if (!grid.isVolume() && length(grid.axes[2]) == 0) {
        grid.axes[2] = cross(grid.axes[0], grid.axes[1]);
    }
    for (int axis = 0; axis < 3; ++axis) {
        const double step = length(grid.axes[axis]);
        const double stated = std::abs(header.pixdim[axis + 1]);
        grid.axes[axis] = grid.axes[axis] * (1 / step);
        grid.spacing[axis] = std::abs(stated / step - 1) < 1e-5 ? stated : step;
    }
    return grid;
}

/// To the nearest axes that are at right angles.
void straighten(Geometry& grid) {
    mat33 axes{};
    for (int i = 0; i < 9; ++i) {
        axes.m[i / 3][i % 3] = static_cast<float>(grid.axes[i / 3][i % 3]);
    }
    axes = nifti_mat33_polar(axes);
    for (int i = 0; i < 9; ++i) {
        grid.axes[i / 3][i % 3] = axes.m[i / 3][i % 3];
    }
}

const char* niftiUnit(int code) {
    return code == NIFTI_UNITS_METER ? "m" : code == NIFTI_UNITS_MICRON ? "um" : "mm";
}

Geometry niftiGeometry(const nifti_1_header& header, std::vector<std::string>& notices) {
    const int units = XYZT_TO_SPACE(header.xyzt_units);
    Geometry grid{.size = {header.dim[1], header.dim[2], header.dim[3]},
                  .spacingIsKnown = {true, true, header.dim[0] > 2},
                  .unit = niftiUnit(units)};
    const float* steps = header.pixdim;
    const Geometry qform =
        placedBy(nifti_quatern_to_mat44(header.quatern_b, header.quatern_c, header.quatern_d,
                                        header.qoffset_x, header.qoffset_y, header.qoffset_z,
                                        std::abs(steps[1]), std::abs(steps[2]), std::abs(steps[3]),
                                        steps[0]),
                 header, grid);
    mat44 rows{};
    for (int row = 0; const float* given : {header.srow_x, header.srow_y, header.srow_z}) {
        std::copy_n(given, 4, rows.m[row++]);
    }
    const Geometry sform = placedBy(rows, header, grid);
    const bool hasSform = header.sform_code > 0 &&
                          std::abs(dot(cross(sform.axes[0], sform.axes[1]), sform.axes[2])) > 0.1;
    const bool isSkewed = hasSform && sform.skew() > 1e-4;
    const bool usesSform = hasSform && (!isSkewed || header.qform_code <= 0);
    if (usesSform || header.qform_code > 0) {
        grid = usesSform ? sform : qform;
        grid.isAnatomical = grid.unit == "mm" && grid.spacingIsKnown[2];
    } else {
        grid.spacing = qform.spacing;
    }
    if (header.sform_code > 0 && header.qform_code > 0 && !qform.isPlacedLike(sform)) {
        notices.push_back(
            fmt::format("Its sform and qform disagree; the {} is used.",
                        usesSform ? "sform" : "qform, whose axes are at right angles,"));
    } else if (header.sform_code > 0 && !hasSform) {
        notices.emplace_back("Its sform is not valid, so its position is not known.");
    } else if (usesSform && isSkewed) {
        straighten(grid);
        notices.push_back(
            fmt::format("Its sform is skewed by {:.2g} degrees; the nearest axes at right "
                        "angles are used, with the voxels unchanged.",
                        std::asin(sform.skew()) * 180 / std::numbers::pi));
    }
    if (std::string_view(header.descrip, sizeof(header.descrip)).starts_with(pixelDescription) &&
        units == 0) {
        grid.unit = pixelUnit;
        grid.isAnatomical = false;
        grid.spacingIsKnown =
            grid.spacing == Vec3{1, 1, 1} ? std::array<bool, 3>{} : grid.spacingIsKnown;
    }
    checkPlacement(grid);
    return grid;
}

/// Returns whether its bytes were swapped.
bool readNiftiHeader(Payload& payload, nifti_1_header& header) {
    constexpr int secondVersionBytes = 540;
    try {
        payload.read(&header, sizeof(header));
    } catch (const Error&) {
        header = {};
    }
    const bool isSwapped =
        header.sizeof_hdr != sizeof(header) && header.sizeof_hdr != secondVersionBytes;
    if (isSwapped) {
        swap_nifti_header(&header, 1);
    }
    if (header.sizeof_hdr == secondVersionBytes) {
        throw Error("It is a NIfTI-2 file; save it as NIfTI-1 or NRRD.");
    }
    if (header.sizeof_hdr != sizeof(header) || std::memcmp(header.magic, "n+1", 4) != 0 ||
        header.dim[0] < 1 || header.dim[0] > 7 || !std::isfinite(header.vox_offset) ||
        std::abs(header.vox_offset) > 1e9) {
        throw Error("It is not a valid NIfTI file.");
    }
    std::fill(header.dim + header.dim[0] + 1, std::end(header.dim), 1);
    if (header.dim[6] != 1 || header.dim[7] != 1) {
        throw Error("It has more axes than x, y, z, time and channels.");
    }
    return isSwapped;
}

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
}

} // namespace

Loaded readNifti(const Request& request) {
    const bool isGzipped = std::ifstream(request.path).get() == 0x1f;
    Payload payload(request.path, 0, isGzipped, request.device);
    nifti_1_header header{};
    const bool isSwapped = readNiftiHeader(payload, header);
    const auto* known =
        std::ranges::find(niftiTypes, header.datatype, &std::pair<short, StoredType>::first);
    const int colours = header.datatype == DT_RGB24 ? 3 : header.datatype == DT_RGBA32 ? 4 : 1;
    if (known == niftiTypes.end() || (colours > 1 && header.dim[5] != 1)) {
        throw Error("Its pixel type is not supported.");
    }
    const StoredType type = known->second;
    const int timepoints = header.dim[4];
    const Size3 size{header.dim[1], header.dim[2], header.dim[3]};
    const Index allBytes = bytesFor(size, Index{colours} * header.dim[5], timepoints, type);
    checkTime(request.options.time, timepoints);
    Loaded loaded;
    Image& image = loaded.image = {.geometry = niftiGeometry(header, loaded.notices),
                                   .content = colours > 1 ? Content::Colour : Content::Intensity,
                                   .timepoints = timepoints,
                                   .hasAlpha = colours == 4};
    const auto offset = std::max<Index>(std::lround(header.vox_offset), sizeof(header) + 4);
    payload.require(offset + allBytes);
    payload.skip(offset - Index{sizeof(header)});
    const bool isScaled = colours == 1 && std::isnormal(header.scl_slope) &&
                          std::isfinite(header.scl_inter) &&
                          (header.scl_slope != 1 || header.scl_inter != 0);
    for (int component = 0; component < header.dim[5]; ++component) {
        const Buffer values = Device().allocateBytes(bytesFor(size, colours, 1, type));
        payload.skip((component == 0 ? request.options.time : timepoints - 1) * values.bytes());
        payload.read(values.data(), values.bytes());
        if (isSwapped) {
            swapBytes(values.data(), values.bytes(), type);
        }
        for (const ChannelPtr& channel : channelsFrom(values, type, colours)) {
            image.channels.push_back(
                isScaled ? rescaled(*channel, header.scl_slope, header.scl_inter) : channel);
        }
    }
    payload.finish();
    unifyTypes(image.channels);
    return loaded;
}

void writeNifti(const std::filesystem::path& path, const Image& image, const Device& device) {
    const Geometry& grid = image.geometry;
    // NIfTI has colour in bytes only.
    const bool isColour = image.content == Content::Colour && image.type() == PixelType::UInt8;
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
    header.dim[0] = static_cast<short>(isVector ? 5 : isPlacedIn3d(grid) ? 3 : 2);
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

    std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
        gzopen(path.c_str(), hasEnding(path, ".gz") ? "wb1" : "wbT"), gzclose);
    const auto write = [&](const void* data, Index bytes) {
        constexpr Index blockBytes = Index{1} << 20;
        for (Index done = 0; done < bytes; done += blockBytes) {
            device.checkpoint(static_cast<double>(done) / static_cast<double>(bytes));
            if (gzwrite(file.get(), static_cast<const char*>(data) + done,
                        std::min(blockBytes, bytes - done)) <= 0) {
                throw systemError();
            }
        }
    };
    write(&header, sizeof(header));
    const std::uint32_t noExtensions = 0;
    write(&noExtensions, sizeof(noExtensions));
    for (int channel = 0; channel < header.dim[5]; ++channel) {
        const Buffer values = interleave(isColour ? image : channelOf(image, channel));
        write(values.data(), values.bytes());
    }
    if (gzclose(file.release()) != Z_OK) {
        throw systemError();
    }
}

} // namespace voxcaliper::io
