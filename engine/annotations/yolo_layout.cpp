#include "engine/annotations/yolo.h"
#include "kernels/runtime/error.h"

#include <map>

// A YOLO file does not say what its numbers are, so all lines are looked at together.
namespace voxcaliper::yolo {

namespace {

using kernels::Point;
using Sample = std::vector<const Numbers*>;

bool isWholeNumber(double value) {
    return value == std::floor(value);
}

/// How many numbers may follow the coordinates, the likeliest first.
std::vector<std::size_t> possibleExtras(std::span<const Numbers> lines, Scores scores) {
    const auto anyEndsIn = [&](const auto& test) {
        return std::ranges::any_of(lines, [&](const Numbers& line) { return test(line.back()); });
    };
    const bool mayBeTracks = !anyEndsIn(std::not_fn(isWholeNumber));
    if (scores != Scores::Present) {
        std::vector<std::size_t> extras{0, 1, 2};
        extras.resize((scores == Scores::Either ? 2 : 1) + (mayBeTracks ? 1 : 0));
        return extras;
    }
    if (!mayBeTracks) {
        return {1};
    }
    if (lines.front().size() == 6 && anyEndsIn([](double last) { return last == 1; }) &&
        anyEndsIn([](double last) { return last == 2; })) {
        throw Error(
            "Its lines end in track ids, and have no score. Predict again with save_conf=True.");
    }
    return {1, 2};
}

bool isBoxOrPolygon(const Numbers& line, std::size_t extras) {
    const Index count = std::ssize(line) - 1 - static_cast<Index>(extras);
    return count >= 4 && count % 2 == 0 && (line[count] < 2 || !isWholeNumber(line[count]));
}

/// Up to a hundred of the lines that are longer than a box's, where most of those have one length.
Sample linesOfOneLength(std::span<const Numbers> lines, std::size_t boxLength) {
    constexpr std::size_t most = 100;
    std::map<std::size_t, Sample> byLength;
    std::size_t count = 0;
    for (const Numbers& line : lines) {
        if (line.size() > boxLength) {
            byLength[line.size()].push_back(&line);
            ++count;
        }
    }
    for (const auto& [length, all] : byLength) {
        if (2 * all.size() > count) {
            Sample sample;
            for (std::size_t i = 0; i < all.size(); i += 1 + all.size() / most) {
                sample.push_back(all[i]);
            }
            return sample;
        }
    }
    return {};
}

/// One way to read lines as a box and its keypoints.
struct Pose {
    std::size_t numbers;
    /// 2, or 3 with a visibility.
    std::size_t each;

    bool hasVisibilityFlags(const Numbers& line) const {
        bool areFlags = each == 3 && line[3] > 0 && line[4] > 0;
        for (std::size_t i = 7; areFlags && i < 5 + numbers; i += 3) {
            areFlags = line[i] == 0 || line[i] == 1 || line[i] == 2;
        }
        return areFlags;
    }

    kernels::Ring visibleIn(const Numbers& line) const {
        kernels::Ring points;
        for (std::size_t i = 5; i < 5 + numbers; i += each) {
            if ((line[i] > 0 || line[i + 1] > 0) && (each == 2 || line[i + 2] >= 0.5)) {
                points.push_back({line[i], line[i + 1]});
            }
        }
        return points;
    }

    bool liesInItsBoxes(const Sample& sample) const {
        Index all = 0;
        Index inside = 0;
        for (const Numbers* line : sample) {
            for (const auto& [x, y] : visibleIn(*line)) {
                const Numbers& box = *line;
                ++all;
                inside += std::abs(x - box[1]) <= 0.75 * box[3] + 0.01 &&
                                  std::abs(y - box[2]) <= 0.75 * box[4] + 0.01
                              ? 1
                              : 0;
            }
        }
        return all > 0 && 5 * inside >= 4 * all;
    }

    /// Whether the keypoints spread around the box's centre, and over much of the box.
    bool fillsItsBox(const Numbers& line) const {
        const kernels::Ring points = visibleIn(line);
        if (points.size() < 3) {
            return false;
        }
        const auto [low, high] = kernels::extentOf({points});
        return std::ranges::all_of(std::array{0, 1}, [&, from = low, to = high](int axis) {
            const double side = to[axis] - from[axis];
            return side > 0.4 * line[3 + axis] && side < 1.2 * line[3 + axis] &&
                   std::abs((from[axis] + to[axis]) / 2 - line[1 + axis]) < side / 4;
        });
    }
};

bool cross(const Point& a, const Point& b, const Point& c, const Point& d) {
    const auto side = [](const Point& from, const Point& to, const Point& at) {
        return (to[0] - from[0]) * (at[1] - from[1]) - (to[1] - from[1]) * (at[0] - from[0]);
    };
    return side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0;
}

/// A box's sides make a poor second vertex: it lies far from the others, or its edges cross theirs.
bool hasStraySecondVertex(const Numbers& line, std::size_t extras) {
    kernels::Ring others{{line[1], line[2]}};
    for (std::size_t i = 5; i + 1 < line.size() - extras; i += 2) {
        others.push_back({line[i], line[i + 1]});
    }
    const Point second{line[3], line[4]};
    const auto [low, high] = kernels::extentOf({others});
    const double reach = 1.5 * std::max(high[0] - low[0], high[1] - low[1]);
    bool isStray = std::max({low[0] - second[0], second[0] - high[0], low[1] - second[1],
                             second[1] - high[1]}) > reach;
    for (std::size_t i = 1; i < others.size(); ++i) {
        const Point& next = others[(i + 1) % others.size()];
        isStray = isStray || cross(others[0], second, others[i], next) ||
                  cross(second, others[1], others[i], next);
    }
    return isStray;
}

bool isPose(const Sample& sample, const Pose& pose, std::size_t plainExtras) {
    if (std::ranges::all_of(sample,
                            [&](const Numbers* line) { return pose.hasVisibilityFlags(*line); })) {
        return true;
    }
    if (!pose.liesInItsBoxes(sample)) {
        return false;
    }
    const Index votes = std::ranges::count_if(sample, [&](const Numbers* line) {
        return pose.fillsItsBox(*line) || hasStraySecondVertex(*line, plainExtras);
    });
    const bool mayBePolygons = isBoxOrPolygon(*sample.front(), plainExtras);
    if (mayBePolygons && 2 * votes <= std::ssize(sample) && 10 * votes > std::ssize(sample)) {
        throw Error("Its lines could be polygons, or boxes with keypoints. Put kpt_shape or "
                    "\"task: segment\" in a data.yaml beside the label files.");
    }
    return mayBePolygons ? 2 * votes > std::ssize(sample) : votes > 0;
}

/// Whether most boxes would leave the image, and none does if the score comes before them.
bool suitsScoreFirst(std::span<const Numbers> lines) {
    const auto sticksOut = [&](std::size_t first) {
        return std::ranges::count_if(lines, [&](const Numbers& line) {
            return line.size() != 6 ||
                   std::max(std::abs(line[first] - 0.5) + line[first + 2] / 2,
                            std::abs(line[first + 1] - 0.5) + line[first + 3] / 2) > 0.51;
        });
    };
    return sticksOut(2) == 0 && sticksOut(1) > std::max(std::ssize(lines) / 2, Index{1});
}

} // namespace

Layout layoutOf(std::span<const Numbers> lines, Scores scores, const Description& description) {
    if (lines.empty()) {
        return {};
    }
    const auto layoutWith = [&](std::size_t keypoints, std::size_t extras) {
        return Layout{keypoints, extras, extras > 0 && scores != Scores::Absent};
    };
    const std::vector<std::size_t> possible = possibleExtras(lines, scores);
    const std::size_t plain = std::ranges::max(possible, {}, [&](std::size_t extras) {
        return std::ranges::count_if(
            lines, [&](const Numbers& line) { return isBoxOrPolygon(line, extras); });
    });
    const Sample sample = linesOfOneLength(lines, 6 + plain);
    const bool mayBePoses =
        !sample.empty() && (description.task.empty() || description.task == "pose");
    const auto numbersBefore = [&](std::size_t extras) {
        return std::max(sample.front()->size(), 5 + extras) - 5 - extras;
    };
    for (const std::size_t extras : possible) {
        if (mayBePoses && description.keypointNumbers > 0 &&
            numbersBefore(extras) == description.keypointNumbers) {
            return layoutWith(description.keypointNumbers, extras);
        }
    }
    for (const std::size_t each : {3, 2}) {
        for (const std::size_t extras : possible) {
            const Pose pose{mayBePoses ? numbersBefore(extras) : 0, each};
            if (pose.numbers > 0 && pose.numbers % each == 0 &&
                (description.task == "pose" || isPose(sample, pose, plain))) {
                return layoutWith(pose.numbers, extras);
            }
        }
    }
    Layout layout = layoutWith(0, plain);
    layout.isScoreFirst = layout.hasScore && plain == 1 && suitsScoreFirst(lines);
    return layout;
}

} // namespace voxcaliper::yolo
