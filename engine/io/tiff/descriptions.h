#pragma once

#include "engine/io/tiff/layout.h"
#include "engine/io/units.h"
#include "kernels/runtime/error.h"

/// What the parsers of ImageJ's, OME's and tifffile's descriptions share.
namespace voxcaliper::io {

constexpr Index mostPlanes = Index{1} << 22;

TiffLayout parseImageJ(const TiffTags& tags);
std::vector<TiffLayout> parseOme(const TiffTags& tags);
/// Empty where it does not describe the whole file.
std::vector<TiffLayout> parseShape(const TiffTags& tags);

Error badMetadata(std::string_view what);
/// These throw `badMetadata(what)` for text that is not empty and no such number.
double numberIn(std::string_view text, std::string_view what, double otherwise);
int countIn(std::string_view text, std::string_view what, int otherwise, int least = 1);

/// From each axis' step, which is 0 where it is not known, in a unit as the file spells it. Without
/// a unit of length, only the shape of a voxel is kept.
void calibrate(TiffLayout& layout, const std::array<Length, 3>& steps);
/// With the resolution tags as pixels to each of these units.
void calibrateLikeImageJ(TiffLayout& layout, const TiffTags& tags,
                         const std::array<std::string, 3>& units, double sliceSpacing);

/// Of 'C', 'Z' or 'T'.
Index extentOf(const TiffLayout& layout, char axis);
/// `budget` is what is left of the planes that one description may name.
void makeRoom(TiffLayout& layout, Index& budget);
/// Where the plane with this number lies among ours. `order` has C, Z and T, the fastest first.
Index ourPlane(const TiffLayout& layout, std::string_view order, Index plane);
/// Its planes are the pages from `first` on, in that order.
void assignPages(TiffLayout& layout, std::string_view order, int first = 0);

} // namespace voxcaliper::io
