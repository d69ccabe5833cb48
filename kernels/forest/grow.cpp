#include "kernels/forest/forest.h"
#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"

#include <bit>
#include <numeric>
#include <span>
#include <utility>

namespace voxcaliper::kernels {

namespace growing {
namespace {

constexpr int binCount = 256;

/// One feature's values by rank, so that a split needs a histogram and no sorting.
struct Binned {
    std::vector<std::uint8_t> bins;
    std::array<float, binCount> lows{};
    std::array<float, binCount> highs{};
};

Binned binned(const Examples& examples, Index feature, Index features) {
    const Index count = std::ssize(examples.classes);
    std::vector<std::pair<float, std::int32_t>> values(count);
    for (std::int32_t i = 0; i < count; ++i) {
        // NaN is above no threshold, like the lowest value.
        const float value = examples.features[i * features + feature];
        values[i] = {std::fmin(std::fmax(value, -1e38F), 1e38F), i};
    }
    std::ranges::sort(values);
    Binned made{std::vector<std::uint8_t>(count)};
    for (Index rank = 0, bin = -1; rank < count; ++rank) {
        const auto [value, example] = values[rank];
        if (rank == 0 || (value != values[rank - 1].first && rank * binCount / count > bin)) {
            bin = rank * binCount / count;
            made.lows[bin] = value;
        }
        made.highs[bin] = value;
        made.bins[example] = static_cast<std::uint8_t>(bin);
    }
    return made;
}

/// SplitMix64, since the standard's distributions differ between libraries.
struct Random {
    std::uint64_t state;

    std::size_t below(std::size_t count) {
        std::uint64_t bits = state += 0x9e3779b97f4a7c15U;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
        return ((bits ^ bits >> 31) >> 32) * count >> 32;
    }
};

struct Drawn {
    std::int32_t example;
    std::uint16_t times;
    std::uint16_t own;
};

using Counts = std::array<std::int32_t, mostClasses>;

struct Cut {
    /// The sum over both sides of their squared counts over their size, which a purer cut raises.
    double purity = 0;
    std::size_t feature = 0;
    /// The bins in use on either side of it.
    int below = 0;
    int above = 0;
};

class TreeGrower {
public:
    TreeGrower(const std::vector<Binned>& features, int classes, std::uint64_t seed)
        : features_(features), classes_(classes), random_{seed}, order_(features.size()),
          histogram_(std::size_t{binCount} * classes) {
        std::iota(order_.begin(), order_.end(), 0);
    }

    std::vector<TreeNode> grow(const std::vector<std::uint8_t>& classes) && {
        std::vector<Drawn> drawn(classes.size());
        for (std::int32_t i = 0; i < std::ssize(drawn); ++i) {
            drawn[i].example = i;
            drawn[i].own = classes[i];
            ++drawn[random_.below(drawn.size())].times;
        }
        std::erase_if(drawn, [](const Drawn& one) { return one.times == 0; });
        nodes_.resize(1);
        split(0, drawn, 0);
        return std::move(nodes_);
    }

private:
    void split(std::size_t node, std::span<Drawn> drawn, int depth) {
        Counts counts{};
        for (const Drawn& one : drawn) {
            counts[one.own] += one.times;
        }
        const bool isPure = std::ranges::count(counts, 0) == mostClasses - 1;
        const Cut cut = isPure || depth == deepestTree ? Cut() : bestCut(drawn, counts);
        if (cut.purity == 0) {
            const auto winner = std::ranges::max_element(counts) - counts.begin();
            nodes_[node] = {0, static_cast<std::uint32_t>(winner << 10 | TreeNode::leaf)};
            return;
        }
        const Binned& feature = features_[cut.feature];
        const float low = feature.highs[cut.below];
        const float middle = std::midpoint(low, feature.lows[cut.above]);
        const std::size_t first = nodes_.size();
        nodes_[node] = {middle < feature.lows[cut.above] ? middle : low,
                        static_cast<std::uint32_t>((first - node) << 10 | cut.feature)};
        nodes_.resize(first + 2);
        std::size_t lower = 0;
        for (Drawn& one : drawn) {
            const bool isLower = std::cmp_less_equal(feature.bins[one.example], cut.below);
            std::swap(one, drawn[lower]);
            lower += isLower ? 1 : 0;
        }
        split(first, drawn.first(lower), depth + 1);
        split(first + 1, drawn.subspan(lower), depth + 1);
    }

    /// A feature that is constant here does not count as tried.
    Cut bestCut(std::span<const Drawn> drawn, const Counts& counts) {
        Cut best;
        auto wanted = static_cast<int>(std::sqrt(order_.size()));
        for (std::size_t i = 0; i < order_.size() && wanted > 0; ++i) {
            std::swap(order_[i], order_[i + random_.below(order_.size() - i)]);
            const Cut own = cutOf(order_[i], drawn, counts);
            wanted -= own.purity > 0 ? 1 : 0;
            best = own.purity > best.purity ? own : best;
        }
        return best;
    }

    Cut cutOf(std::size_t feature, std::span<const Drawn> drawn, const Counts& counts) {
        std::array<std::uint64_t, binCount / 64> used{};
        const std::uint8_t* bins = features_[feature].bins.data();
        for (const Drawn& one : drawn) {
            const int bin = bins[one.example];
            histogram_[bin * classes_ + one.own] += one.times;
            used[bin / 64] |= std::uint64_t{1} << bin % 64;
        }
        Cut best;
        Counts lower{};
        for (int word = 0, before = -1; word < std::ssize(used); ++word) {
            for (std::uint64_t left = used[word]; left != 0; left &= left - 1) {
                const int bin = 64 * word + std::countr_zero(left);
                if (const double purity = before < 0 ? 0 : purityOf(lower, counts);
                    purity > best.purity) {
                    best = {purity, feature, before, bin};
                }
                for (int own = 0; own < classes_; ++own) {
                    lower[own] += std::exchange(histogram_[bin * classes_ + own], 0);
                }
                before = bin;
            }
        }
        return best;
    }

    double purityOf(const Counts& lower, const Counts& all) const {
        std::array<Index, 2> sizes{};
        std::array<Index, 2> squares{};
        for (int own = 0; own < classes_; ++own) {
            const Index first = lower[own];
            const Index second = all[own] - first;
            sizes = {sizes[0] + first, sizes[1] + second};
            squares = {squares[0] + first * first, squares[1] + second * second};
        }
        return static_cast<double>(squares[0] * sizes[1] + squares[1] * sizes[0]) /
               static_cast<double>(sizes[0] * sizes[1]);
    }

    const std::vector<Binned>& features_;
    int classes_;
    Random random_;
    std::vector<std::size_t> order_;
    /// By bin and class. It is all zero between two cuts.
    std::vector<std::int32_t> histogram_;
    std::vector<TreeNode> nodes_;
};

} // namespace
} // namespace growing

Forest growForest(const Device& device, const Examples& examples, int trees) {
    const Index count = std::ssize(examples.classes);
    Forest forest{static_cast<int>(std::ssize(examples.features) / count),
                  std::ranges::max(examples.classes) + 1};
    std::vector<growing::Binned> features(forest.features);
    parallelFor(device.share(0, 0.2), forest.features, 16 * count, [&](Index begin, Index end) {
        for (Index feature = begin; feature < end; ++feature) {
            features[feature] = growing::binned(examples, feature, forest.features);
        }
    });
    std::vector<std::vector<TreeNode>> grown(trees);
    parallelFor(device.share(0.2, 1), trees, 64 * count, [&](Index begin, Index end) {
        for (Index tree = begin; tree < end; ++tree) {
            grown[tree] =
                growing::TreeGrower(features, forest.classes, tree << 32).grow(examples.classes);
        }
    });
    for (const std::vector<TreeNode>& nodes : grown) {
        forest.roots.push_back(static_cast<std::int32_t>(forest.nodes.size()));
        forest.nodes.insert(forest.nodes.end(), nodes.begin(), nodes.end());
    }
    return forest;
}

void checkForest(const Forest& forest) {
    const Index count = std::ssize(forest.nodes);
    const auto isNode = [&](std::int32_t root) { return root >= 0 && root < count; };
    bool isRight = forest.classes > 0 && forest.classes <= mostClasses && !forest.roots.empty() &&
                   forest.roots.size() <= mostTrees && std::ranges::all_of(forest.roots, isNode);
    std::vector<int> depths(count);
    for (Index i = 0; i < count && isRight; ++i) {
        const Index target = forest.nodes[i].target();
        const Index feature = forest.nodes[i].feature();
        if (std::cmp_equal(feature, TreeNode::leaf)) {
            isRight = target < forest.classes;
            continue;
        }
        isRight = feature < forest.features && target > 0 && i + target + 1 < count &&
                  depths[i] < deepestTree;
        for (Index child = i + target; isRight && child < i + target + 2; ++child) {
            depths[child] = std::max(depths[child], depths[i] + 1);
        }
    }
    if (!isRight) {
        throw Error("Its trees are not valid.");
    }
}

} // namespace voxcaliper::kernels
