#pragma once

#include "engine/data/table.h"
#include "engine/tuning/axes.h"

/// A pipeline's numbers over a grid of one or two of its parameters.
namespace voxcaliper {

struct Sweep {
    struct Cell {
        Numbers numbers;
        /// Of a setting that a step refuses.
        std::string error;
    };

    std::vector<SweepAxis> axes;
    /// Along the first axis fastest. One that is still to come has neither numbers nor an error.
    std::vector<Cell> cells;
    /// The typed settings, as STEP.KEY, that it has put back to automatic.
    std::vector<std::string> freed;
    /// The same grid with the swept steps' other typed settings freed, where that suits the
    /// examples better: by a higher F1, or by a larger plateau of the same.
    std::shared_ptr<const Sweep> freer;

    const Sweep& winner() const { return freer ? *freer : *this; }
    std::size_t width() const { return axes.empty() ? 1 : axes.front().values.size(); }
    const ParamValue& valueOf(std::size_t cell, std::size_t axis) const {
        return axes[axis].values[axis == 0 ? cell % width() : cell / width()];
    }
    /// NaN where it has none.
    double numberAt(std::size_t cell, const std::string& key) const;
    /// The cell that lies deepest in the largest plateau of the highest F1. Nothing where F1 is
    /// nowhere above 0.
    std::optional<std::size_t> best() const;
    void adopt(std::size_t cell, Pipeline& pipeline) const;
    /// The winner's best, if it has one.
    void adoptBest(Pipeline& pipeline) const;
    /// A row for each cell.
    Table table() const;
};

/// Precision, recall and F1 come from the item's examples, unless a step gives them. `onCell` sees
/// the sweep as it fills. Throws Error for ranges that make no grid, and where every cell fails.
Sweep runSweep(Evaluator& evaluator, const std::vector<SweepRange>& ranges, const Device& device,
               const std::function<void(const Sweep&)>& onCell = {});

} // namespace voxcaliper
