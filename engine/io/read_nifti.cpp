#include "engine/data/numbers.h"
#include "engine/io/nifti_header.h"
#include "engine/io/nifti_labels.h"
#include "engine/io/placement.h"
#include "engine/io/stored_array.h"
#include "engine/io/units.h"

#include <fmt/format.h>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

Geometry placedBy(const mat44& affine, const nifti_1_header& header, Geometry grid) {
    for (int axis = 0; axis < 3; ++axis) {
        Vec3 step{};
        for (int row = 0; row < 3; ++row) {
            step[row] = rasToLps[row] * affine.m[row][axis];
        }
        const double stated = std::abs(header.pixdim[axis + 1]);
        setStep(grid, axis, step,
                std::abs(stated / length(step) - 1) < 1e-5 ? stated : length(step));
        grid.origin[axis] = rasToLps[axis] * affine.m[axis][3];
    }
    return grid;
}

/// With no qform, the spacing alone.
Geometry qformOf(const nifti_1_header& header, Geometry grid) {
    if (header.qform_code > 0) {
        grid = placedBy(nifti_quatern_to_mat44(header.quatern_b, header.quatern_c, header.quatern_d,
                                               header.qoffset_x, header.qoffset_y, header.qoffset_z,
                                               1, 1, 1, header.pixdim[0]),
                        header, grid);
    }
    for (int axis = 0; axis < 3; ++axis) {
        setStep(grid, axis, Vec3(grid.axes[axis]), std::abs(header.pixdim[axis + 1]));
    }
    return grid;
}

/// Nothing where there is none, or its axes span no space. It may lack a step between slices.
std::optional<Geometry> sformOf(const nifti_1_header& header, const Geometry& unplaced) {
    mat44 rows{};
    for (int row = 0; const float* given : {header.srow_x, header.srow_y, header.srow_z}) {
        std::copy_n(given, 4, rows.m[row++]);
    }
    const Geometry grid = placedBy(rows, header, unplaced);
    const Vec3 normal = cross(grid.axes[0], grid.axes[1]);
    const double span =
        grid.spacingIsKnown[2] ? std::abs(dot(normal, grid.axes[2])) : length(normal);
    return header.sform_code > 0 && span > 0.1 ? std::optional(grid) : std::nullopt;
}

Geometry niftiGeometry(const NiftiHeader& header, const Size3& size,
                       std::vector<std::string>& notices) {
    const nifti_1_header& fields = header.fields;
    const Length unit = lengthOfUnit(header.unit).value_or(Length{1, "mm"});
    const Geometry unplaced{.size = size, .unit = unit.unit};
    const Geometry qform = qformOf(fields, unplaced);
    const std::optional<Geometry> sform = sformOf(fields, unplaced);
    const bool hasQform = fields.qform_code > 0;
    const bool usesSform = sform && (sform->spacingIsKnown[2] || !hasQform);
    Geometry grid = sform && usesSform ? *sform : qform;
    // A qform cannot hold a shear, so there it has to differ.
    if (usesSform && hasQform && grid.skew() < 1e-4 && !qform.isPlacedLike(grid)) {
        notices.emplace_back("Its sform and qform disagree; the sform is used.");
    } else if (fields.sform_code > 0 && !sform) {
        notices.push_back(fmt::format("Its sform is not valid, so {} is used.",
                                      hasQform ? "its qform" : "only its spacing"));
    }
    for (int axis = 0; axis < 3; ++axis) {
        const bool isKnown = grid.spacingIsKnown[axis] && axis < std::max<int>(fields.dim[0], 2);
        grid.spacingIsKnown[axis] = isKnown;
        grid.spacing[axis] = isKnown ? grid.spacing[axis] * unit.value : 1;
    }
    completePlacement(grid);
    grid.isAnatomical = grid.isAnatomical && (usesSform || hasQform);
    return grid;
}

/// The file of that name with the other ending, which may be gzipped or in capitals.
fs::path partnerOf(const fs::path& path, const std::array<const char*, 4>& endings) {
    const fs::path plain = hasEnding(path, ".gz") ? fs::path(path).replace_extension() : path;
    const auto* found = std::ranges::find_if(endings, [&](const char* ending) {
        return fs::exists(fs::path(plain).replace_extension(ending));
    });
    return fs::path(plain).replace_extension(found == endings.end() ? endings.front() : *found);
}

int partsOf(short datatype) {
    const bool isComplex = datatype == DT_COMPLEX64 || datatype == DT_COMPLEX128;
    return datatype == DT_RGBA32 ? 4 : datatype == DT_RGB24 ? 3 : isComplex ? 2 : 1;
}

StoredArray arrayOf(const NiftiHeader& header) {
    const short datatype = header.fields.datatype;
    const auto* known =
        std::ranges::find(niftiTypes, datatype, &std::pair<short, StoredType>::first);
    if (known == niftiTypes.end()) {
        throw Error(
            "Its pixel type is not supported; save it as grey or RGB values of 8, 16 or 32 bits.");
    }
    StoredArray array{.type = known->second,
                      .isBigEndian = header.isBigEndian,
                      .skippedBytes = header.dataOffset};
    array.addAxis(partsOf(datatype), AxisRole::Channel);
    for (int axis = 0; axis < std::ssize(header.sizes); ++axis) {
        array.addAxis(header.sizes[axis], axis < 4 ? AxisRole::Space : AxisRole::Channel);
    }
    if (partsOf(datatype) < 3 && std::isnormal(header.slope)) {
        array.slope = header.slope;
        array.intercept = std::isfinite(header.intercept) ? header.intercept : 0;
    }
    return array;
}

TimeStamps timeStampsOf(const nifti_1_header& header, int count) {
    return TimeStamps::every(withDigits(header.pixdim[4], 7) *
                                 secondsPer(nifti_units_string(XYZT_TO_TIME(header.xyzt_units))),
                             count);
}

void describeContent(const nifti_1_header& header, Image& image) {
    const Index channels = std::ssize(image.channels);
    const int colours = header.intent_code == NIFTI_INTENT_RGB_VECTOR    ? 3
                        : header.intent_code == NIFTI_INTENT_RGBA_VECTOR ? 4
                                                                         : partsOf(header.datatype);
    if (colours >= 3 && channels == colours) {
        image.content = Content::Colour;
        image.hasAlpha = colours == 4;
    } else if (colours == 2) {
        image.channelNames = {"real", "imaginary"};
    } else if (header.intent_code == NIFTI_INTENT_LABEL && channels == 1 &&
               isInteger(image.type())) {
        image.content = Content::Labels;
    }
}

} // namespace

std::optional<fs::path> niftiHeaderBeside(const fs::path& path) {
    if (!hasEnding(path, ".img") && !hasEnding(path, ".img.gz")) {
        return std::nullopt;
    }
    const fs::path header = partnerOf(path, {".hdr", ".hdr.gz", ".HDR", ".HDR.GZ"});
    return fs::exists(header) ? std::optional(header) : std::nullopt;
}

Reader openNifti(const Request& request) {
    const bool isPair = endingOf(request.path).text.starts_with(".hdr");
    const NiftiHeader header = readNiftiHeader(request.path, isPair);
    StoredArray array = arrayOf(header);
    const fs::path data =
        isPair ? partnerOf(request.path, {".img", ".img.gz", ".IMG", ".IMG.GZ"}) : request.path;
    array.files = {{data}};
    // Bare voxels may begin with anything.
    array.packing = isPair && !hasEnding(data, ".gz") ? Packing::None : packingOf(data);
    std::vector<std::string> notices;
    const Geometry grid = niftiGeometry(header, array.size(), notices);
    return openArray(array, grid, request, [notices, header](Loaded& loaded) {
        loaded.notices = notices;
        loaded.image.timeStamps = timeStampsOf(header.fields, loaded.image.timepoints);
        describeContent(header.fields, loaded.image);
        applyLabelTable(header.labelTable, loaded.image);
    });
}

} // namespace voxcaliper::io
