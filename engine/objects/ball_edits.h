#pragma once

#include "engine/graph/document.h"
#include "engine/objects/round_objects.h"

/// What the user does to objects by hand, as changes to a document. `step` is the one that takes
/// the edits.
namespace voxcaliper {

struct BallEdit {
    Ball ball;
    bool adds;
    /// Whether it also holds for the object's other edge, which other settings may find instead.
    bool isWhole;
};

/// Nothing for an edit that neither adds nor removes an object.
std::optional<BallEdit> ballEditOf(const Edit& edit, const Geometry& grid);

/// `shown` is what the user saw, and the ball is on its grid. An edit among concentric rings is for
/// that ring alone.
void addBall(Document& document, const std::string& step, const Ball& ball,
             const RoundObjects& shown, const Geometry& mainGrid);
/// `shown` may be older than the document. Returns false for a ball that is gone already.
bool removeBall(Document& document, const std::string& step, const Ball& ball,
                const RoundObjects& shown, const Geometry& mainGrid);

/// Has every step that finds circles look for sizes around this one.
void searchAround(Document& document, double radius);

} // namespace voxcaliper
