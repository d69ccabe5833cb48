#pragma once

#include "kernels/masks/polygons.h"

#include <filesystem>

/// The parts of YOLO's files. A line is a class's number, and then a box's centre and sides or a
/// polygon's vertices, as shares of the image's width and height. A line's failures throw Error
/// with a cause that completes "it has ...".
namespace voxcaliper::yolo {

constexpr const char* namesFile = "classes.txt";

/// Without the byte-order mark, and the white space around each.
std::vector<std::string> linesIn(const std::filesystem::path& path);

/// From a classes.txt in the folder, or one up.
std::vector<std::string> namesNear(const std::filesystem::path& folder);

std::vector<double> numbersIn(const std::string& line);
std::size_t classNumberOf(const std::vector<double>& numbers);
/// The pairs after the class, in pixels.
kernels::Ring pointsOf(const std::vector<double>& numbers, const Size3& size);

} // namespace voxcaliper::yolo
