#pragma once

#include "engine/data/image.h"
#include "engine/data/surface.h"
#include "engine/io/formats.h"
#include "engine/io/image_file.h"
#include <ostream>

/// One writer for each kind of file. They fill a path that `replaceFile` gives, and may miss a
/// failed write, which reading back then finds.
namespace voxcaliper::io {

/// Under these keys our MetaImage files carry their unit, and say that a slice spacing is unknown.
constexpr const char* unitKey = "spacing_unit";
constexpr const char* sliceSpacingKey = "slice_spacing";
/// For the unit of values. NRRD needs it too, since its library writes "sample units" in ASCII
/// alone.
constexpr const char* valueUnitKey = "sample_units";

void writeNifti(const std::filesystem::path& path, const Frames& frames, const Device& device);
/// With `fields` as its key-value pairs, and then compressed.
void writeNrrd(const std::filesystem::path& path, const Image& image, const Device& device,
               const std::map<std::string, std::string>& fields = {});
void writeThroughItk(FormatId format, const std::filesystem::path& path, const Image& image);
/// Calibrated the way ImageJ does it, or with OME-XML.
void writeTiff(const std::filesystem::path& path, const Frames& frames, bool isOme,
               const Device& device);

/// OME-Zarr 0.5, in shards and with levels, into an empty folder. It misses no failure. Shards
/// in `left` that hold the right voxels are moved over, which is quicker than writing them.
void writeZarr(const std::filesystem::path& folder, const std::filesystem::path& left,
               const Image& image, const Device& device);

/// These miss no failure.
void writeStl(std::ostream& file, const std::vector<Surface>& surfaces, const std::string& unit);
void writePly(std::ostream& file, const std::vector<Surface>& surfaces, const std::string& unit);

void writeGltf(std::ostream& file, const std::vector<Surface>& surfaces, const std::string& unit);
/// Along the pixels' edges, for each label in each slice along z.
void writeImageJRois(std::ostream& file, const Image& labels, const Device& device);
void writeGeoJson(std::ostream& file, const Image& labels, const Device& device);

/// As this processor holds it, which is little-endian.
template <class T>
void put(std::ostream& file, const T& value) {
    file.write(reinterpret_cast<const char*>(&value), sizeof(value));
}

inline bool lacksSliceSpacing(const Geometry& grid) {
    return grid.isVolume() && grid.spacingIsKnown[0] && !grid.spacingIsKnown[2];
}

/// Whether a file needs a third axis to say where the image lies.
inline bool isPlacedIn3d(const Geometry& grid) {
    return grid.isVolume() || grid.spacingIsKnown[2] || grid.isAnatomical;
}

} // namespace voxcaliper::io
