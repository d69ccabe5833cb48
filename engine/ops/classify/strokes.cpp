#include "engine/ops/classify/strokes.h"

#include "kernels/forest/forest.h"

#include <fmt/format.h>

#include <sstream>

namespace voxcaliper {

namespace class_strokes {
namespace {

using Painted = std::vector<std::pair<Index, int>>;

/// The voxels within the radius of a line, and at least those that it runs through.
void paintLine(const Geometry& grid, const Edit& edit, const Vec3& from, const Vec3& to, int number,
               Painted& painted) {
    const int across = (edit.axis + 1) % 3;
    const int down = (edit.axis + 2) % 3;
    const Facing facing = edit.facing();
    Vec3 reach{};
    Voxel low{};
    Voxel end{};
    for (const int axis : {across, down}) {
        const auto within = [&](double at) {
            return static_cast<Index>(std::clamp(at, 0.0, static_cast<double>(grid.size[axis])));
        };
        reach[axis] = std::max(edit.radius * grid.spacing[0] / grid.spacing[axis], 0.71);
        low[axis] = within(std::min(from[axis], to[axis]) - reach[axis]);
        end[axis] = within(std::max(from[axis], to[axis]) + reach[axis] + 1);
    }
    const auto inRadii = [&](const Vec3& offset) {
        const double rise = dot(facing.slope, offset) * grid.spacing[edit.axis];
        return Vec3{offset[across] / reach[across], offset[down] / reach[down],
                    rise / (reach[across] * grid.spacing[across])};
    };
    const Vec3 line = inRadii(to - from);
    Voxel voxel{};

    for (voxel[down] = low[down]; voxel[down] < end[down]; ++voxel[down]) {
        for (voxel[across] = low[across]; voxel[across] < end[across]; ++voxel[across]) {
            const Vec3 out = inRadii(asPoint(voxel) - from);
            const double along =
                std::clamp(dot(out, line) / std::max(dot(line, line), 1e-12), 0.0, 1.0);
            voxel[edit.axis] =
                grid.size[edit.axis] > 1 ? std::llround(facing.depthAt(asPoint(voxel), from)) : 0;
            if (const Vec3 off = out - line * along; dot(off, off) <= 1 && voxel[edit.axis] >= 0 &&
                                                     voxel[edit.axis] < grid.size[edit.axis]) {
                painted.emplace_back(linearIndex(grid.size, voxel), number);
            }
        }
    }
}

/// Keeps the last entry of each voxel, and sorts them.
void settle(Painted& painted) {
    std::ranges::reverse(painted);
    std::ranges::stable_sort(painted, {}, &Painted::value_type::first);
    painted.erase(std::ranges::unique(painted, {}, &Painted::value_type::first).begin(),
                  painted.end());
}

} // namespace
} // namespace class_strokes

const Param& classNamesParam() {
    static const Param param{
        .key = "classes",
        .label = "Classes",
        .kind = ParamKind::Text,
        .help = "Their names, in the order of their numbers, with commas between them.",
        .initial = "Class 1, Class 2"};
    return param;
}

std::vector<std::string> classNamesOf(const Settings& settings, int count) {
    const auto typed = settings.find(classNamesParam().key);
    std::istringstream text(typed == settings.end() ? "" : std::get<std::string>(typed->second));
    std::vector<std::string> names;
    for (std::string name; std::getline(text >> std::ws, name, ',');) {
        names.push_back(name.substr(0, name.find_last_not_of(' ') + 1));
    }
    names.resize(std::clamp<Index>(std::ssize(names), std::max(count, 2), kernels::mostClasses));
    for (std::size_t i = 0; i < names.size(); ++i) {
        names[i] = names[i].empty() ? fmt::format("Class {}", i + 1) : names[i];
    }
    return names;
}

std::string strokeAction(int number) {
    return number == 0 ? "rub-out" : fmt::format("class-{}", number);
}

std::optional<int> classOfStroke(const Edit& edit) {
    for (int number = 0; number <= kernels::mostClasses; ++number) {
        if (edit.action == strokeAction(number)) {
            return number;
        }
    }
    return std::nullopt;
}

Rgb classColour(int number) {
    constexpr std::array<Rgb, 4> first{
        {{0.15, 0.45, 0.95}, {1, 0.75, 0.1}, {0.9, 0.25, 0.6}, {0.15, 0.8, 0.5}}};
    return number <= std::ssize(first) ? first.at(number - 1) : labelColour(number);
}

std::vector<std::pair<Index, int>> paintedVoxels(const HandWork& strokes, const Geometry& grid) {
    using namespace class_strokes;
    Painted painted;
    std::size_t settled = 0;
    for (const Edit& made : strokes.edits) {
        const Edit edit = carriedOver(made, strokes.grid, grid);
        const std::optional<int> number = classOfStroke(edit);
        for (std::size_t i = 0; i < edit.points.size() && number; ++i) {
            paintLine(grid, edit, edit.points[i > 0 ? i - 1 : 0], edit.points[i], *number, painted);
            if (painted.size() > 2 * settled + 100'000) { // A wide brush covers a voxel many times.
                settle(painted);
                settled = painted.size();
            }
        }
    }
    settle(painted);
    std::erase_if(painted, [](const auto& voxel) { return voxel.second == 0; });
    return painted;
}

} // namespace voxcaliper
