#pragma once

#include <tiffio.h>

#include <cstdint>

/// Of the directory that is current.
namespace voxcaliper::io {

template <class T>
T tagOf(TIFF* file, std::uint32_t tag, T otherwise = {}) {
    TIFFGetFieldDefaulted(file, tag, &otherwise);
    return otherwise;
}

/// Inks and subsampled colours, which libtiff turns into RGB.
inline bool needsConversion(int photometric) {
    return photometric > PHOTOMETRIC_MASK;
}

inline bool isInterleaved(TIFF* file) {
    return tagOf<std::uint16_t>(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG;
}

/// A tile of zeros need not be stored.
inline bool isSparse(TIFF* file, std::uint32_t tile) {
    return TIFFIsTiled(file) != 0 && TIFFGetStrileByteCount(file, tile) == 0 &&
           TIFFGetStrileOffset(file, tile) == 0;
}

} // namespace voxcaliper::io
