#pragma once

#include "engine/scoring/evaluate.h"

/// COCO matches forty times, at ten overlaps for each of four ranges of size. Here each of those
/// is a bit, and so is the rule's own overlap, so that one pass does them all.
namespace voxcaliper::matching {

using Bits = std::uint64_t;
constexpr int apLevels = 10;
constexpr int ruleLevel = sizeRanges * apLevels;
constexpr Bits ruleBit = Bits{1} << ruleLevel;
constexpr Bits allBits = 2 * ruleBit - 1;

/// The matchings in which an object counts, by its sizes.
constexpr auto bitsOfSizes = [] {
    std::array<Bits, 1 << sizeRanges> table{};
    for (std::size_t sizes = 0; sizes < table.size(); ++sizes) {
        table[sizes] = ruleBit;
        for (int range = 0; range < sizeRanges; ++range) {
            table[sizes] |= (sizes >> range & 1) * ((Bits{1} << apLevels) - 1) << range * apLevels;
        }
    }
    return table;
}();

/// A detection's part in the evaluation, in one word.
struct Standing {
    /// As the detection's; 0 beyond the most that AP takes of an image and class.
    std::uint32_t sizes : sizeRanges;
    bool isEvaluated : 1;
    bool isFirst : 1;
    bool isInFirstTen : 1;
    bool isMatched : 1;
    /// Its place among the outcomes, if it is matched.
    std::uint32_t outcome : 24;
};

struct Outcome {
    Bits hit;
    /// Matched with a crowd, or with an object of another size.
    Bits excused;
};

struct Matches {
    /// These go with the set's `found`.
    std::vector<Standing> standings;
    /// In no particular order. Few detections have one, so most of this memory is never touched.
    std::unique_ptr<Outcome[]> outcomes;
    /// At the rule's overlap. The first two go with the set's `found` and `truths`.
    std::vector<Verdict> ofFound;
    std::vector<Verdict> ofTruths;
    std::vector<MatchCounts> byImage;
    std::vector<MatchCounts> byClass;
    /// Those that follow the best of their image and class.
    Index beyondTheBest = 0;
};

/// Of the kept detections, by falling score, in the `wanted` matchings.
Matches matchAll(const Selection& selection, const MatchRule& rule, Bits wanted,
                 const Device& device);

} // namespace voxcaliper::matching
