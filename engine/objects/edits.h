#pragma once

#include "engine/document.h"

/// What the user does to objects by hand, as changes to a document. `step` is the one that takes
/// the edits, and `grid` that of its objects.
namespace voxcaliper {

/// The ball that an "add" or "remove" edit stands for.
Ball ballOf(const Edit& edit, const Geometry& grid);

void addBall(Document& document, const std::string& step, const Ball& ball, const Geometry& grid);
void removeBall(Document& document, const std::string& step, const Ball& ball,
                const Geometry& grid);

/// Regions are numbered from 0, in the order that they were drawn.
void removeRegion(Document& document, const std::string& step, std::size_t region,
                  const Geometry& grid);

/// Has every step that finds circles look for sizes around this one.
void searchAround(Document& document, double radius);

} // namespace voxcaliper
