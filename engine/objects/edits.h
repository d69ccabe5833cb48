#pragma once

#include "engine/document.h"

/// What the user does to objects by hand, as changes to a document. `step` is the one that takes
/// the edits.
namespace voxcaliper {

struct BallEdit {
    Ball ball;
    bool adds;
    /// Whether it also holds for the object's other edge, which other settings may find instead.
    bool isWhole;
};

/// The same on another grid. Edits are kept in the main image's voxels, which a step that follows a
/// crop does not share.
Edit carriedOver(Edit edit, const Geometry& from, const Geometry& to);
Ball carriedOver(Ball ball, const Geometry& from, const Geometry& to);

/// Nothing for an edit that neither adds nor removes an object.
std::optional<BallEdit> ballEditOf(const Edit& edit, const Geometry& grid);

/// `shown` is what the user saw, and the ball is on its grid. An edit among concentric rings is for
/// that ring alone.
void addBall(Document& document, const std::string& step, const Ball& ball, const Objects& shown,
             const Geometry& mainGrid);
/// `shown` may be older than the document. Returns false for a ball that is gone already.
bool removeBall(Document& document, const std::string& step, const Ball& ball, const Objects& shown,
                const Geometry& mainGrid);

/// The last one drawn, of those that hold the voxel if one is given.
void removeRegion(Document& document, const std::string& step, const Geometry& grid,
                  const std::optional<Vec3>& voxel = {});

/// Has every step that finds circles look for sizes around this one.
void searchAround(Document& document, double radius);

} // namespace voxcaliper
