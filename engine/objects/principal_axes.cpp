#include "engine/objects/principal_axes.h"

namespace voxcaliper {

// Jacobi's method.
PrincipalAxes principalAxesOf(std::array<Vec3, 3> matrix) {
    constexpr int mostRotations = 24;
    std::array<Vec3, 3> directions = Geometry().axes;
    for (int rotation = 0; rotation < mostRotations; ++rotation) {
        const int a = rotation % 3;
        const int b = (a + 1) % 3;
        if (std::abs(matrix[a][b]) <= 1e-15 * (std::abs(matrix[a][a]) + std::abs(matrix[b][b]))) {
            continue;
        }
        const double ratio = (matrix[b][b] - matrix[a][a]) / (2 * matrix[a][b]);
        const double tangent =
            std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(ratio * ratio + 1));
        const double cosine = 1 / std::sqrt(tangent * tangent + 1);
        const auto turn = [&](auto& first, auto& second) {
            first = (first - second * tangent) * cosine;
            second = second * (1 / cosine) + first * tangent;
        };
        turn(directions[a], directions[b]);
        turn(matrix[a], matrix[b]);
        for (Vec3& row : matrix) {
            turn(row[a], row[b]);
        }
    }
    Vec3 values{matrix[0][0], matrix[1][1], matrix[2][2]};
    const Vec3 direction = directions.at(std::ranges::max_element(values) - values.begin());
    std::ranges::sort(values, std::greater());
    return {values, direction};
}

} // namespace voxcaliper
