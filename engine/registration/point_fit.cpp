#include "engine/registration/point_fit.h"

namespace voxcaliper {

namespace point_fit {
namespace {

using Quaternion = std::array<double, 4>;
using Matrix4 = std::array<Quaternion, 4>;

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

/// The weighted means, and the sum of the weights.
PointPair middleOf(std::span<const PointPair> pairs) {
    PointPair sum{{}, {}, 0};
    for (const auto& [from, to, weight] : pairs) {
        sum = {sum.from + from * weight, sum.to + to * weight, sum.weight + weight};
    }
    const double share = sum.weight > 0 ? 1 / sum.weight : 0;
    return {sum.from * share, sum.to * share, sum.weight};
}

} // namespace
} // namespace point_fit

Affine shiftFit(std::span<const PointPair> pairs) {
    const PointPair middle = point_fit::middleOf(pairs);
    return Affine::shift(middle.to - middle.from);
}

Affine rigidFit(std::span<const PointPair> pairs, const std::optional<Vec3>& normal) {
    using namespace point_fit;
    const PointPair middle = middleOf(pairs);
    Matrix4 matrix{};
    for (const auto& [from, to, weight] : pairs) {
        const Vec3 a = (from - middle.from) * weight;
        const Vec3 b = to - middle.to;
        const double shift = std::sqrt(dot(a, a) * dot(b, b));
        matrix[0][0] += shift + dot(a, b);
        for (int i = 0; i < 3; ++i) {
            matrix[i + 1][0] = matrix[0][i + 1] += cross(a, b)[i];
            for (int j = 0; j < 3; ++j) {
                matrix[i + 1][j + 1] +=
                    a[i] * b[j] + a[j] * b[i] + (i == j ? shift - dot(a, b) : 0);
            }
        }
    }
    const double trace = matrix[0][0] + matrix[1][1] + matrix[2][2] + matrix[3][3];
    Vec3 axis{};
    if (normal) {
        axis = *normal * std::atan2(dot(*normal, {matrix[0][1], matrix[0][2], matrix[0][3]}),
                                    matrix[0][0] - trace / 4);
    } else if (trace > 0) {
        const auto [cosine, x, y, z] = leadingEigenvector(matrix);
        const double sine = length({x, y, z});
        axis = Vec3{x, y, z} * (sine > 0 ? 2 * std::atan2(sine, cosine) / sine : 0);
    }
    return Affine::shift(middle.to - middle.from).after(Affine::turn(axis, middle.from));
}

Affine affineFit(std::span<const PointPair> pairs, double least) {
    const PointPair middle = point_fit::middleOf(pairs);
    if (middle.weight == 0) {
        return {};
    }
    Affine spread;
    for (Vec3& column : spread.columns) {
        column = column * (middle.weight * least * least);
    }
    Affine together = spread;
    for (const auto& [from, to, weight] : pairs) {
        for (int axis = 0; axis < 3; ++axis) {
            const double along = weight * (from[axis] - middle.from[axis]);
            spread.columns[axis] = spread.columns[axis] + (from - middle.from) * along;
            together.columns[axis] = together.columns[axis] + (to - middle.to) * along;
        }
    }
    Affine fit = together.after(spread.inverse());
    fit.offset = middle.to - fit.turned(middle.from);
    return fit;
}

} // namespace voxcaliper
