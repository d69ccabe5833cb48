#include "engine/data/grids.h"
#include "engine/graph/pipeline.h"
#include "engine/ops/measures/mask_pair.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace align {
namespace {

const Param centre{.key = "centre",
                   .label = "Start from the same centre",
                   .kind = ParamKind::Flag,
                   .help = "Tick this if the second scan is out of view. It is centred on the "
                           "first until you place a landmark pair."};

using Quaternion = std::array<double, 4>;
using Matrix4 = std::array<Quaternion, 4>;

/// Turns about `from`, and then takes that to `to`.
struct Motion {
    Vec3 from{};
    Vec3 to{};
    Quaternion turn{1, 0, 0, 0};

    Vec3 turned(const Vec3& vector) const {
        const Vec3 axis{turn[1], turn[2], turn[3]};
        return vector + cross(axis, cross(axis, vector) + vector * turn[0]) * 2;
    }
    Vec3 moved(const Vec3& position) const { return to + turned(position - from); }
};

/// Of a symmetric matrix with no negative eigenvalue, by repeated squaring. Where several share the
/// largest, it is the one nearest to (1, 0, 0, 0), and so the smallest turn.
Quaternion leadingEigenvector(Matrix4 matrix) {
    constexpr int squarings = 30;
    for (int round = 0; round < squarings; ++round) {
        const double trace = matrix[0][0] + matrix[1][1] + matrix[2][2] + matrix[3][3];
        Matrix4 square{};
        for (int i = 0; i < 64; ++i) {
            square[i / 16][i / 4 % 4] +=
                matrix[i / 16][i % 4] / trace * matrix[i % 4][i / 4 % 4] / trace;
        }
        matrix = square;
    }
    int row = 0;
    for (int i = 1; i < 4 && matrix[0][0] < 1e-6; ++i) { // A half turn.
        row = matrix[i][i] > matrix[row][row] ? i : row;
    }
    Quaternion vector = matrix[row];
    const double size = std::hypot(vector[0], std::hypot(vector[1], vector[2], vector[3]));
    std::ranges::transform(vector, vector.begin(), [size](double part) { return part / size; });
    return vector;
}

using Pairs = std::vector<std::pair<Vec3, Vec3>>;

/// The least squares fit of each pair's first position to its second (Horn, 1987). With a `normal`
/// it turns only about that.
Motion fitOf(const Pairs& pairs, const std::optional<Vec3>& normal) {
    Motion motion;
    for (const auto& [from, to] : pairs) {
        motion.from = motion.from + from * (1 / static_cast<double>(pairs.size()));
        motion.to = motion.to + to * (1 / static_cast<double>(pairs.size()));
    }
    Matrix4 matrix{};
    for (const auto& [from, to] : pairs) {
        const Vec3 a = from - motion.from;
        const Vec3 b = to - motion.to;
        const double shift = length(a) * length(b);
        matrix[0][0] += shift + dot(a, b);
        for (int i = 0; i < 3; ++i) {
            matrix[i + 1][0] = matrix[0][i + 1] += cross(a, b)[i];
            for (int j = 0; j < 3; ++j) {
                matrix[i + 1][j + 1] +=
                    a[i] * b[j] + a[j] * b[i] + (i == j ? shift - dot(a, b) : 0);
            }
        }
    }
    if (normal) {
        const double agreement =
            matrix[0][0] - (matrix[0][0] + matrix[1][1] + matrix[2][2] + matrix[3][3]) / 4;
        const double half =
            std::atan2(dot(*normal, {matrix[0][1], matrix[0][2], matrix[0][3]}), agreement) / 2;
        const Vec3 axis = *normal * std::sin(half);
        motion.turn = {std::cos(half), axis[0], axis[1], axis[2]};
    } else if (matrix[0][0] + matrix[1][1] + matrix[2][2] + matrix[3][3] > 0) {
        motion.turn = leadingEigenvector(matrix);
    }
    return motion;
}

Image moved(Image image, const Motion& motion, const Geometry& main) {
    Geometry& grid = image.geometry;
    const double scale = unitRatio(grid, main);
    grid.origin = motion.moved(grid.origin * scale) * (1 / scale);
    for (Vec3& axis : grid.axes) {
        axis = motion.turned(axis);
    }
    return image;
}

/// Whether the landmarks span a plane, or in 2D a line, by at least a voxel.
bool fixesRotation(const Pairs& pairs, const Geometry& main) {
    const auto offsetOf = [&](const auto& pair) { return pair.second - pairs.front().second; };
    const Vec3 along = offsetOf(
        std::ranges::max(pairs, {}, [&](const auto& pair) { return length(offsetOf(pair)); }));
    return length(along) >= main.finestSpacing() &&
           (!main.isVolume() || std::ranges::any_of(pairs, [&](const auto& pair) {
               return length(cross(along, offsetOf(pair))) >= length(along) * main.finestSpacing();
           }));
}

Values run(Context& context) {
    const HandWork& landmarks = context.handWork("landmarks");
    const Geometry& main = landmarks.grid;
    const Image& given = context.image("mask");
    const double scale = unitRatio(given.geometry, main);
    Pairs pairs;
    for (const Edit& edit : landmarks.edits) {
        if (edit.action == "landmark" && edit.points.size() == 2) {
            pairs.emplace_back(given.geometry.positionOf(edit.points[0]) * scale,
                               main.positionOf(edit.points[1]));
        }
    }
    if (!pairs.empty() && given.geometry.isCalibrated() != main.isCalibrated()) {
        throw Error("Only one of the two images to register is calibrated, so their scales cannot "
                    "be compared. Calibrate the other (--spacing and --unit).");
    }
    const Motion motion =
        pairs.empty() && context.flag(centre)
            ? Motion{given.geometry.centre() * scale, main.centre()}
            : fitOf(pairs, main.isVolume() ? std::nullopt : std::optional(main.axes[2]));
    Image mask = moved(given, motion, main);
    std::vector<std::pair<Vec3, Vec3>> ends;
    std::vector<double> residuals;
    double squares = 0;
    for (const auto& [from, to] : pairs) {
        const double residual = length(motion.moved(from) - to);
        ends.emplace_back(main.indexOf(to), main.indexOf(motion.moved(from)));
        residuals.push_back(residual < 1e-6 * main.finestSpacing() ? 0 : residual);
        squares += residuals.back() * residuals.back();
        mask.geometry.frame.clear();
    }
    const auto count = static_cast<double>(pairs.size());
    if (pairs.empty() && context.flag(centre)) {
        context.notices.emplace_back("The two images are only centred on each other. Place "
                                     "landmark pairs to register them.");
    } else if (pairs.empty()) {
        context.notices.emplace_back("Nothing is registered yet. Choose the Landmarks tool, and "
                                     "click the same feature in both scans.");
    } else if (!fixesRotation(pairs, main)) {
        context.notices.emplace_back("The rotation is not fixed yet. Place at least three pairs "
                                     "that are not on one line, or two in a 2D image.");
    }
    const Image& scan = context.image("scan");
    return {mask, context.origins.at("scan") == mainRole ? Value() : moved(scan, motion, main),
            Numbers{{"pairs", "Landmark pairs", count, ""},
                    {"residual", "Residual, RMS", pairs.empty() ? NAN : std::sqrt(squares / count),
                     main.unit}},
            std::make_shared<const Shapes>(distanceLines(main, ends, "Residual", residuals))};
}

} // namespace
} // namespace align

Operation alignOperation() {
    return {.id = "align",
            .label = "Register by landmarks",
            .help = "Moves and rotates a mask and its scan so that pairs of landmarks meet (rigid "
                    "registration).",
            .inputs = {{"mask", "Mask", Kind::Mask}, {"scan", "Its scan", Kind::Picture}},
            .attached = {{.key = "landmarks",
                          .label = "Landmarks",
                          .kind = Kind::HandWork,
                          .isRequired = true}},
            .outputs =
                {{"mask", "Aligned mask", Kind::Mask},
                 {"scan", "Registered scan", Kind::Picture},
                 {"numbers", "Numbers", Kind::NumberList},
                 {.key = "landmarks", .label = "Landmarks", .kind = Kind::Shapes, .isAside = true}},
            .params = {align::centre},
            .tools = {landmarkTool("landmarks")},
            .run = align::run,
            .movesImages = true};
}

} // namespace voxcaliper
