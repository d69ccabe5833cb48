#include "kernels/runtime/atomic.cuh"
#include "kernels/runtime/parallel.h"
#include "kernels/superpixels/regions.h"

#include <numeric>
#include <span>

// A union-find over the runs of each row, whose roots are the first runs of their pieces.
namespace voxcaliper::kernels::regions {

namespace {

class LabelRuns {
public:
    LabelRuns(const Device& device, const Size3& size, const Label* labels)
        : size_(size), firsts_(size[1] * size[2] + 1) {
        forEachRow(device.share(0, 0.3), [&](Index row) {
            const Label* own = labels + row * size[0];
            firsts_[row + 1] = std::transform_reduce(own + 1, own + size[0], own, 1U, std::plus(),
                                                     std::not_equal_to());
        });
        std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
        runs_.resize(firsts_.back());
        forEachRow(device.share(0.3, 1), [&, width = static_cast<int>(size[0])](Index row) {
            const Label* own = labels + row * width;
            Run* run = &runs_[firsts_[row]];
            for (int x = 1; x < width; ++x) {
                run->end = x;
                run += own[x] != own[x - 1] ? 1 : 0;
            }
            run->end = width;
            for (Run* each = &runs_[firsts_[row]]; each <= run; ++each) {
                each->label = own[each->end - 1];
            }
        });
        parents_.resize(runs_.size());
        std::iota(parents_.begin(), parents_.end(), 0U);
    }

    void join(const Device& device) {
        forEachRow(device, [&](Index row) {
            if (row % size_[1] > 0) {
                joinRows(row, row - 1);
            }
            if (row >= size_[1]) {
                joinRows(row, row - size_[1]);
            }
        });
    }

    /// A small piece joins that of the voxel before its first one: along x, or else y, or else z.
    void absorb(Index smallest) {
        std::vector<std::uint32_t> voxels(runs_.size());
        for (Index row = 0; row + 1 < std::ssize(firsts_); ++row) {
            for (std::uint32_t run = firsts_[row]; run < firsts_[row + 1]; ++run) {
                parents_[run] = parents_[parents_[run]];
                voxels[parents_[run]] +=
                    runs_[run].end - (run > firsts_[row] ? runs_[run - 1].end : 0);
            }
        }
        for (Index row = 0; row + 1 < std::ssize(firsts_); ++row) {
            for (std::uint32_t run = std::max(firsts_[row], 1U); run < firsts_[row + 1]; ++run) {
                if (voxels[run] > 0 && Index{voxels[run]} < smallest) {
                    parents_[run] = run > firsts_[row]
                                        ? run - 1
                                        : firsts_[row - (row % size_[1] > 0 ? 1 : size_[1])];
                }
            }
        }
    }

    Label number(const Device& device, Label* labels) {
        Label count = 0;
        for (std::uint32_t run = 0; run < runs_.size(); ++run) {
            runs_[run].label = parents_[run] == run ? ++count : runs_[parents_[run]].label;
        }
        forEachRow(device, [&](Index row) {
            Label* own = labels + row * size_[0];
            for (int x = 0; const Run& run :
                            std::span(&runs_[firsts_[row]], firsts_[row + 1] - firsts_[row])) {
                std::fill(own + x, own + run.end, run.label);
                x = run.end;
            }
        });
        return count;
    }

private:
    struct Run {
        int end;
        Label label;
    };

    template <class Visit>
    void forEachRow(const Device& device, const Visit& visit) const {
        parallelFor(device, size_[1] * size_[2], size_[0], [&](Index begin, Index end) {
            for (Index row = begin; row < end; ++row) {
                visit(row);
            }
        });
    }

    void joinRows(Index row, Index other) {
        for (std::uint32_t a = firsts_[row], b = firsts_[other]; a < firsts_[row + 1];) {
            const Run first = runs_[a];
            const Run second = runs_[b];
            if (first.label == second.label) {
                shared::unite(parents_.data(), a, b);
            }
            a += first.end <= second.end ? 1 : 0;
            b += second.end <= first.end ? 1 : 0;
        }
    }

    Size3 size_;
    /// Each row's first run, and the end.
    std::vector<std::uint32_t> firsts_;
    std::vector<Run> runs_;
    /// None comes after its run.
    std::vector<std::uint32_t> parents_;
};

} // namespace

Label numberPiecesOnCpu(const Device& device, const Size3& size, Index smallest, Label* labels) {
    LabelRuns runs(device.share(0, 0.4), size, labels);
    runs.join(device.share(0.4, 0.7));
    runs.absorb(smallest);
    return runs.number(device.share(0.7, 1), labels);
}

} // namespace voxcaliper::kernels::regions
