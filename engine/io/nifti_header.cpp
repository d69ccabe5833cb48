#include "engine/io/nifti_header.h"

#include "kernels/runtime/error.h"

#include <cmath>
#include <cstring>

// With the NIfTI library's header functions alone. ITK's reader turns NaN and infinity into zero,
// drops the unit, chooses between sform and qform in silence, and may read X.nii for X.nii.gz.
namespace voxcaliper::io {

namespace {

constexpr Index firstVersionBytes = sizeof(nifti_1_header);
constexpr Index secondVersionBytes = 540;

Error invalidNifti() {
    return Error{"It is not a valid NIfTI file."};
}

struct HeaderBytes {
    std::array<char, secondVersionBytes> bytes{};
    bool isSwapped = false;

    template <class T>
    T at(Index offset) const {
        std::array<char, sizeof(T)> value{};
        std::copy_n(bytes.begin() + offset, sizeof(T), value.begin());
        if (isSwapped) {
            std::ranges::reverse(value);
        }
        return std::bit_cast<T>(value);
    }
    std::string text(Index offset, std::size_t longest) const {
        return {&bytes[offset], strnlen(&bytes[offset], longest)};
    }
};

NiftiHeader firstVersionIn(const HeaderBytes& stored, bool isPair) {
    NiftiHeader header;
    nifti_1_header& fields = header.fields;
    std::memcpy(&fields, stored.bytes.data(), sizeof(fields));
    if (stored.isSwapped) {
        swap_nifti_header(&fields, 1);
    }
    const std::string magic = stored.text(offsetof(nifti_1_header, magic), 4);
    const bool isAnalyze = magic != "n+1" && magic != "ni1";
    if ((isAnalyze && !isPair) || !std::isfinite(fields.vox_offset) ||
        std::abs(fields.vox_offset) > 1e15) {
        throw invalidNifti();
    }
    if (isAnalyze) { // Other fields lie where NIfTI has these.
        constexpr Index voxelUnitOffset = 56;
        fields.qform_code = fields.sform_code = fields.intent_code = 0;
        fields.xyzt_units = 0;
        header.unit = stored.text(voxelUnitOffset, 4);
    }
    std::copy_n(fields.dim + 1, header.sizes.size(), header.sizes.begin());
    header.dataOffset = std::llround(fields.vox_offset);
    header.slope = fields.scl_slope;
    header.intercept = fields.scl_inter;
    return header;
}

/// The library knows only the first version, so these are the offsets of nifti2.h.
NiftiHeader secondVersionIn(const HeaderBytes& stored) {
    if (stored.text(4, 4) != "n+2" && stored.text(4, 4) != "ni2") {
        throw invalidNifti();
    }
    NiftiHeader header{.dataOffset = stored.at<Index>(168),
                       .slope = stored.at<double>(176),
                       .intercept = stored.at<double>(184)};
    nifti_1_header& fields = header.fields;
    fields.datatype = stored.at<short>(12);
    fields.dim[0] = static_cast<short>(stored.at<Index>(16));
    for (Index axis = 0; axis < std::ssize(header.sizes); ++axis) {
        header.sizes[axis] = stored.at<Index>(24 + 8 * axis);
        fields.pixdim[axis] = static_cast<float>(stored.at<double>(104 + 8 * axis));
    }
    stored.text(240, sizeof(fields.descrip)).copy(fields.descrip, sizeof(fields.descrip));
    fields.qform_code = static_cast<short>(stored.at<int>(344));
    fields.sform_code = static_cast<short>(stored.at<int>(348));
    Index offset = 352;
    const auto next = [&] {
        return static_cast<float>(stored.at<double>(std::exchange(offset, offset + 8)));
    };
    for (float* number : {&fields.quatern_b, &fields.quatern_c, &fields.quatern_d,
                          &fields.qoffset_x, &fields.qoffset_y, &fields.qoffset_z}) {
        *number = next();
    }
    for (float* row : {fields.srow_x, fields.srow_y, fields.srow_z}) {
        std::generate_n(row, 4, next);
    }
    fields.xyzt_units = static_cast<char>(stored.at<int>(500));
    fields.intent_code = static_cast<short>(stored.at<int>(504));
    return header;
}

/// Returns its length.
Index readHeaderBytes(const std::filesystem::path& path, HeaderBytes& stored) {
    Payload payload(path, 0, packingOf(path), {});
    try {
        payload.read(stored.bytes.data(), firstVersionBytes);
        stored.isSwapped = stored.bytes[0] == 0;
        if (stored.at<int>(0) == secondVersionBytes) {
            payload.read(&stored.bytes[firstVersionBytes], secondVersionBytes - firstVersionBytes);
        }
    } catch (const Error&) {
        throw invalidNifti();
    }
    if (stored.at<int>(0) != payload.position()) {
        throw invalidNifti();
    }
    return payload.position();
}

/// The extensions lie between the header and `end`. Each starts with its length and its code.
std::string labelTableIn(const std::filesystem::path& path, Index start, Index end,
                         bool isSwapped) {
    constexpr Index headBytes = 8;
    constexpr Index mostBytes = 1 << 24;
    if (end - start <= headBytes || end > mostBytes) {
        return {};
    }
    Payload payload(path, 0, packingOf(path), {});
    for (HeaderBytes head{.isSwapped = isSwapped}; start + headBytes < end;) {
        payload.skipTo(start);
        payload.read(head.bytes.data(), headBytes);
        const Index length = head.at<std::int32_t>(0);
        start += length;
        if (length < headBytes || start > end) {
            break;
        }
        std::string text(length - headBytes, '\0');
        payload.read(text.data(), std::ssize(text));
        if (text.find("<CaretExtension") != std::string::npos) {
            return text;
        }
    }
    return {};
}

} // namespace

NiftiHeader readNiftiHeader(const std::filesystem::path& path, bool isPair) {
    constexpr Index extensionMarkBytes = 4;
    HeaderBytes stored;
    const Index bytes = readHeaderBytes(path, stored);
    NiftiHeader header =
        bytes == firstVersionBytes ? firstVersionIn(stored, isPair) : secondVersionIn(stored);
    const nifti_1_header& fields = header.fields;
    if (fields.dim[0] < 1 || fields.dim[0] > std::ssize(header.sizes)) {
        throw invalidNifti();
    }
    std::fill(header.sizes.begin() + fields.dim[0], header.sizes.end(), 1);
    std::replace(header.sizes.begin() + 2, header.sizes.end(), 0, 1);
    header.isBigEndian = stored.isSwapped;
    header.dataOffset = std::max(header.dataOffset, isPair ? 0 : bytes + extensionMarkBytes);
    header.labelTable = labelTableIn(path, bytes + extensionMarkBytes,
                                     isPair ? 0 : header.dataOffset, stored.isSwapped);
    if (const int code = XYZT_TO_SPACE(fields.xyzt_units); code != NIFTI_UNITS_UNKNOWN) {
        header.unit = nifti_units_string(code);
    } else if (std::string_view(fields.descrip, sizeof(fields.descrip))
                   .starts_with(pixelDescription)) {
        header.unit = pixelUnit;
    }
    return header;
}

Packing packingOf(const std::filesystem::path& path) {
    std::string start(3, ' ');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    return start == "\x1f\x8b\x08" ? Packing::Deflate : Packing::None;
}

} // namespace voxcaliper::io
