#include "ui/views/ball_prop.h"

#include "ui/widgets/widgets.h"

#include <vtkCamera.h>
#include <vtkMatrix4x4.h>
#include <vtkObjectFactory.h>
#include <vtkOpenGLRenderWindow.h>
#include <vtkOpenGLShaderCache.h>
#include <vtkOpenGLState.h>
#include <vtkRenderer.h>
#include <vtkShaderProgram.h>
#include <vtkTextureUnitManager.h>
#include <vtk_glad.h>

#include <fmt/format.h>

#include <utility>

namespace voxcaliper::ui {

vtkStandardNewMacro(BallProp);

// Positions are relative to the image's centre, so that float32 keeps its precision.
void BallProp::upload(const std::vector<ShapesPtr>& sets) {
    const Geometry& main = sitting_->subject->grid;
    uploaded_ = sets;
    middle_ = main.centre();
    groups_.clear();
    std::vector<std::array<float, 4>> texels;
    for (const ShapesPtr& balls : sets) {
        const double scale = unitRatio(balls->grid, main);
        const std::size_t start = texels.size();
        for (std::size_t row = 0; row < balls->size(); ++row) {
            const auto [x, y, z] = balls->grid.positionOf(balls->centres[row]) * scale - middle_;
            texels.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z),
                              static_cast<float>(balls->radii[row] * scale)});
            if (row == 0 || groups_.back().look != &balls->look(row)) {
                groups_.push_back({balls.get(), &balls->look(row), start, row});
            }
            groups_.back().end = row + 1;
        }
    }
    glBindBuffer(GL_TEXTURE_BUFFER, buffer_);
    glBufferData(GL_TEXTURE_BUFFER, std::ssize(texels) * Index{sizeof(texels[0])}, texels.data(),
                 GL_DYNAMIC_DRAW);
}

void BallProp::aim(vtkRenderer& renderer) const {
    vtkCamera& camera = *renderer.GetActiveCamera();
    const Vec3& middle = middle_;
    const auto set = [&](const char* name, double value) {
        program_->SetUniformf(name, static_cast<float>(value));
    };
    program_->SetUniformMatrix4x4("toEye",
                                  columnsOf(*camera.GetViewTransformMatrix(), middle).data());
    program_->SetUniformMatrix4x4(
        "projection",
        columnsOf(*camera.GetProjectionTransformMatrix(renderer.GetTiledAspectRatio(), -1, 1))
            .data());
    if (sitting_->shot->isRayCast) {
        const Vec3& normal = sitting_->shot->cutNormal;
        const std::array cut{static_cast<float>(normal[0]), static_cast<float>(normal[1]),
                             static_cast<float>(normal[2]),
                             static_cast<float>(dot(normal, middle - sitting_->shot->cutPoint))};
        program_->SetUniform4f("cut", cut.data());
        const Geometry& grid = sitting_->subject->grid;
        const Bounds crop =
            sitting_->subject->viewing.crop.value_or(Bounds{{-1e9, -1e9, -1e9}, {1e9, 1e9, 1e9}});
        for (int axis = 0; axis < 3; ++axis) {
            const double centre = grid.indexOf(middle)[axis];
            program_->SetUniform3f(fmt::format("toVoxels[{}]", axis).c_str(),
                                   (grid.axes[axis] * (1 / grid.spacing[axis])).data());
            set(fmt::format("cropLow[{}]", axis).c_str(), crop.low[axis] - centre);
            set(fmt::format("cropHigh[{}]", axis).c_str(), crop.high[axis] - centre);
        }
    } else {
        set("sliceDepth", camera.GetDistance());
        set("pixelRatio", sitting_->shot->pixelRatio);
        set("unitsPerPixel",
            2 * camera.GetParallelScale() * sitting_->shot->pixelRatio / renderer.GetSize()[1]);
    }
}

void BallProp::drawGroups() const {
    constexpr int mostMarked = 5000;
    const Subject& subject = *sitting_->subject;
    const bool isSolid = sitting_->shot->isRayCast;
    const auto draw = [&](std::size_t begin, std::size_t end, const Rgb& colour, double opacity) {
        std::array<float, 4> rgba{0, 0, 0, static_cast<float>(opacity)};
        std::ranges::copy(colour, rgba.begin());
        program_->SetUniform4f("colour", rgba.data());
        glDrawArrays(GL_TRIANGLES, 6 * static_cast<int>(begin), 6 * static_cast<int>(end - begin));
    };
    for (const Group& group : groups_) {
        const SceneShapes& shown = *std::ranges::find(
            subject.shapes, group.shapes, [](const SceneShapes& own) { return own.shapes.get(); });
        if (!group.look->isAid || (subject.showsAids && !isSolid)) {
            draw(group.start + group.begin, group.start + group.end, group.look->colour,
                 group.look->opacity * shown.opacity);
        }
        for (const std::size_t row :
             shown.selected | std::views::take(isSolid && subject.showsAids ? mostMarked : 0)) {
            if (row >= group.begin && row < group.end) {
                draw(group.start + row, group.start + row + 1, {0.4, 1, 0.4}, shown.opacity);
            }
        }
    }
}

int BallProp::RenderOpaqueGeometry(vtkViewport* viewport) {
    std::vector<ShapesPtr> sets;
    for (const SceneShapes& each : sitting_->subject->shapes) {
        if (each.shapes->form == Shapes::Form::Balls && !sitting_->shot->leavesOutlines) {
            sets.push_back(each.shapes);
        }
    }
    if (sets.empty()) {
        uploaded_.clear();
        return 0;
    }
    vtkRenderer& renderer = *vtkRenderer::SafeDownCast(viewport);
    vtkOpenGLRenderWindow& window = windowOf(renderer);
    if (program_ == nullptr || isSolid_ != sitting_->shot->isRayCast) {
        isSolid_ = sitting_->shot->isRayCast;
        const std::string head = fmt::format("//VTK::System::Dec\n#define IS_SOLID {}\n",
                                             sitting_->shot->isRayCast ? 1 : 0);
        program_ = window.GetShaderCache()->ReadyShaderProgram(
            (head + readResource(":/shaders/ball.vert").toStdString()).c_str(),
            (head + "//VTK::Output::Dec\n" + readResource(":/shaders/ball.frag").toStdString() +
             "void main() { gl_FragData[0] = shade(); }\n")
                .c_str(),
            "");
        if (program_ == nullptr) {
            qFatal("This OpenGL driver cannot compile the shaders for objects.");
        }
    }
    if (vertexArray_ == 0) {
        glGenVertexArrays(1, &vertexArray_);
        glGenBuffers(1, &buffer_);
        glGenTextures(1, &texture_);
    }
    window.GetShaderCache()->ReadyShaderProgram(program_);
    if (uploaded_ != sets) {
        upload(sets);
    }
    aim(renderer);
    vtkOpenGLState* state = window.GetState();
    const int unit = window.GetTextureUnitManager()->Allocate();
    state->vtkglActiveTexture(GL_TEXTURE0 + unit);
    glBindTexture(GL_TEXTURE_BUFFER, texture_);
    glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA32F, buffer_);
    program_->SetUniformi("balls", unit);

    const vtkOpenGLState::ScopedglEnableDisable depth(state, GL_DEPTH_TEST);
    const vtkOpenGLState::ScopedglEnableDisable blend(state, GL_BLEND);
    const vtkOpenGLState::ScopedglBlendFuncSeparate blending(state);
    state->SetEnumState(GL_DEPTH_TEST, sitting_->shot->isRayCast);
    state->SetEnumState(GL_BLEND, !sitting_->shot->isRayCast);
    state->vtkglBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    glBindVertexArray(vertexArray_);
    drawGroups();
    glBindVertexArray(0);
    glBindTexture(GL_TEXTURE_BUFFER, 0);
    window.GetTextureUnitManager()->Free(unit);
    return 1;
}

void BallProp::ReleaseGraphicsResources(vtkWindow* /*window*/) {
    if (std::exchange(program_, nullptr) != nullptr) {
        glDeleteVertexArrays(1, &vertexArray_);
        glDeleteBuffers(1, &buffer_);
        glDeleteTextures(1, &texture_);
        vertexArray_ = 0;
        uploaded_.clear();
    }
}

} // namespace voxcaliper::ui
