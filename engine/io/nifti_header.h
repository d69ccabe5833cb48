#pragma once

#include "engine/io/payload.h"
#include "engine/io/voxels.h"

#include <nifti1_io.h>

namespace voxcaliper::io {

constexpr std::array<std::pair<short, StoredType>, 14> niftiTypes{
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
     {DT_COMPLEX64, {StoredType::Real, 4}},
     {DT_COMPLEX128, {StoredType::Real, 8}},
     {DT_RGB24, {StoredType::Unsigned, 1}},
     {DT_RGBA32, {StoredType::Unsigned, 1}}}};

/// NIfTI has no code for pixels, so the description says it.
constexpr std::string_view pixelDescription = "unit=px";
constexpr Vec3 rasToLps{-1, -1, 1};

/// Of NIfTI-1, NIfTI-2 or Analyze 7.5.
struct NiftiHeader {
    /// In NIfTI-1's terms and our byte order. The members below replace those that can be larger.
    nifti_1_header fields{};
    std::array<Index, 7> sizes{};
    Index dataOffset = 0;
    double slope = 1;
    double intercept = 0;
    /// As the header spells it.
    std::string unit;
    bool isBigEndian = false;
    /// The XML of a Caret extension; empty where there is none.
    std::string labelTable;
};

/// `isPair` says that the voxels are in a file of their own.
NiftiHeader readNiftiHeader(const std::filesystem::path& path, bool isPair);

/// By its first bytes.
Packing packingOf(const std::filesystem::path& path);

} // namespace voxcaliper::io
