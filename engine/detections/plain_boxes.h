#pragma once

#include "engine/scoring/set.h"

/// Most results files hold nothing but numbers, and millions of them. These are read without a
/// tree.
namespace voxcaliper::detections {

struct PlainBox {
    Index imageId = 0;
    Index categoryId = 0;
    std::array<double, 4> box{};
    double score = 0;
    DetectionSet::Span text;
};

/// Nothing unless the text is a valid list in which each record has two whole ids, a box and a
/// score, and otherwise only numbers. It may add to the text's capacity.
std::optional<std::vector<PlainBox>> plainBoxesIn(std::string& text);

} // namespace voxcaliper::detections
