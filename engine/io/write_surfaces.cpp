#include "engine/io/writers.h"

#include <fmt/format.h>

namespace voxcaliper::io {

namespace {

std::pair<std::size_t, std::size_t> verticesAndTrianglesOf(const std::vector<Surface>& surfaces) {
    std::pair<std::size_t, std::size_t> total;
    for (const Surface& surface : surfaces) {
        total.first += surface.vertices.size();
        total.second += surface.triangles.size();
    }
    return total;
}

} // namespace

// 3D Slicer looks for SPACE= in the header of either format.
void writeStl(std::ostream& file, const std::vector<Surface>& surfaces, const std::string& unit) {
    std::string title = "Voxcaliper SPACE=LPS UNIT=" + unit;
    title.resize(80, ' ');
    file << title;
    put(file, static_cast<std::uint32_t>(verticesAndTrianglesOf(surfaces).second));
    for (const Surface& surface : surfaces) {
        for (const auto& triangle : surface.triangles) {
            std::array<Vec3, 3> corners{};
            for (int i = 0; i < 3; ++i) {
                std::ranges::copy(surface.vertices[triangle[i]], corners[i].begin());
            }
            const Vec3 normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
            for (const Vec3& vector : {normal * (1 / std::max(length(normal), 1e-300)), corners[0],
                                       corners[1], corners[2]}) {
                put(file, std::array{static_cast<float>(vector[0]), static_cast<float>(vector[1]),
                                     static_cast<float>(vector[2])});
            }
            put(file, std::uint16_t{0});
        }
    }
}

void writePly(std::ostream& file, const std::vector<Surface>& surfaces, const std::string& unit) {
    const auto [vertices, triangles] = verticesAndTrianglesOf(surfaces);
    file << fmt::format("ply\nformat binary_little_endian 1.0\ncomment SPACE=LPS UNIT={}\n"
                        "element vertex {}\nproperty float x\nproperty float y\nproperty float z\n"
                        "property uchar red\nproperty uchar green\nproperty uchar blue\n"
                        "property uint label\n"
                        "element face {}\nproperty list uchar int vertex_indices\nend_header\n",
                        unit, vertices, triangles);
    for (const Surface& surface : surfaces) {
        std::array<std::uint8_t, 3> colour{};
        std::ranges::transform(surface.segment.colour, colour.begin(),
                               [](double part) { return std::lround(255 * part); });
        for (const auto& vertex : surface.vertices) {
            put(file, vertex);
            put(file, colour);
            put(file, static_cast<std::uint32_t>(surface.segment.label));
        }
    }
    for (std::int32_t first = 0; const Surface& surface : surfaces) {
        for (const auto& [a, b, c] : surface.triangles) {
            put(file, std::uint8_t{3});
            put(file, std::array{first + a, first + b, first + c});
        }
        first += static_cast<std::int32_t>(surface.vertices.size());
    }
}

} // namespace voxcaliper::io
