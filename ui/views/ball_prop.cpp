#include "ui/views/ball_prop.h"

#include "ui/widgets.h"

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

namespace {

/// Column by column, for points that are given relative to `origin`.
std::array<float, 16> columnsOf(const vtkMatrix4x4& matrix, const Vec3& origin = {}) {
    std::array<float, 16> columns{};
    for (int row = 0; row < 4; ++row) {
        const Vec3 linear{matrix.GetElement(row, 0), matrix.GetElement(row, 1),
                          matrix.GetElement(row, 2)};
        for (int column = 0; column < 3; ++column) {
            columns[4 * column + row] = static_cast<float>(linear[column]);
        }
        columns[12 + row] = static_cast<float>(matrix.GetElement(row, 3) + dot(linear, origin));
    }
    return columns;
}

} // namespace

vtkStandardNewMacro(BallProp);

// Positions are relative to the image's centre, so that float32 keeps its precision.
void BallProp::upload() {
    uploaded_ = settings_->subject->objects;
    const Geometry& grid = uploaded_->grid;
    const Vec3 middle = grid.centre();
    std::vector<std::array<float, 4>> texels;
    for (const std::vector<Ball>* balls : {&uploaded_->balls, &uploaded_->leftOut}) {
        for (const Ball& ball : *balls) {
            const auto [x, y, z] = grid.positionOf(ball.centre) - middle;
            texels.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z),
                              static_cast<float>(ball.radius)});
        }
    }
    detectedEnd_ = static_cast<int>(std::ranges::find_if(uploaded_->balls, &Ball::isManual) -
                                    uploaded_->balls.begin());
    glBindBuffer(GL_TEXTURE_BUFFER, buffer_);
    glBufferData(GL_TEXTURE_BUFFER, std::ssize(texels) * Index{sizeof(texels[0])}, texels.data(),
                 GL_DYNAMIC_DRAW);
}

void BallProp::aim(vtkRenderer& renderer) const {
    vtkCamera& camera = *renderer.GetActiveCamera();
    const Vec3 middle = uploaded_->grid.centre();
    const auto set = [&](const char* name, double value) {
        program_->SetUniformf(name, static_cast<float>(value));
    };
    program_->SetUniformMatrix4x4("toEye",
                                  columnsOf(*camera.GetViewTransformMatrix(), middle).data());
    program_->SetUniformMatrix4x4(
        "projection",
        columnsOf(*camera.GetProjectionTransformMatrix(renderer.GetTiledAspectRatio(), -1, 1))
            .data());
    if (settings_->shot->isRayCast) {
        const Vec3& normal = settings_->shot->cutNormal;
        const std::array cut{static_cast<float>(normal[0]), static_cast<float>(normal[1]),
                             static_cast<float>(normal[2]),
                             static_cast<float>(dot(normal, middle - settings_->shot->cutPoint))};
        program_->SetUniform4f("cut", cut.data());
    } else {
        set("sliceDepth", camera.GetDistance());
        set("pixelRatio", settings_->shot->pixelRatio);
        set("unitsPerPixel",
            2 * camera.GetParallelScale() * settings_->shot->pixelRatio / renderer.GetSize()[1]);
    }
}

void BallProp::drawGroups() const {
    const Subject& subject = *settings_->subject;
    const auto draw = [&](std::size_t begin, std::size_t end, std::array<float, 4> colour) {
        colour[3] *= static_cast<float>(subject.objectOpacity);
        program_->SetUniform4f("colour", colour.data());
        glDrawArrays(GL_TRIANGLES, 6 * static_cast<int>(begin), 6 * static_cast<int>(end - begin));
    };
    const std::size_t counted = uploaded_->balls.size();
    if (!settings_->shot->isRayCast && subject.showsAids) {
        draw(counted, counted + uploaded_->leftOut.size(), {0.75F, 0.78F, 0.82F, 0.55F});
    }
    const auto opaque = [](const Rgb& colour) {
        std::array<float, 4> rgba{0, 0, 0, 1};
        std::ranges::copy(colour, rgba.begin());
        return rgba;
    };
    draw(0, detectedEnd_, opaque(detectedRingColour));
    draw(detectedEnd_, counted, opaque(manualRingColour));
    if (settings_->shot->isRayCast && subject.selected && subject.showsAids) {
        draw(*subject.selected, *subject.selected + 1, {0.4F, 1, 0.4F, 1});
    }
}

int BallProp::RenderOpaqueGeometry(vtkViewport* viewport) {
    if (!settings_->subject->objects || settings_->subject->objects->measured) {
        uploaded_.reset();
        return 0;
    }
    vtkRenderer& renderer = *vtkRenderer::SafeDownCast(viewport);
    vtkOpenGLRenderWindow& window =
        *vtkOpenGLRenderWindow::SafeDownCast(renderer.GetRenderWindow());
    if (program_ == nullptr) {
        const std::string head = fmt::format("//VTK::System::Dec\n#define IS_SOLID {}\n",
                                             settings_->shot->isRayCast ? 1 : 0);
        program_ = window.GetShaderCache()->ReadyShaderProgram(
            (head + readResource(":/shaders/ball.vert").toStdString()).c_str(),
            (head + "//VTK::Output::Dec\n" + readResource(":/shaders/ball.frag").toStdString() +
             "void main() { gl_FragData[0] = shade(); }\n")
                .c_str(),
            "");
        if (program_ == nullptr) {
            qFatal("This OpenGL driver cannot compile the shaders for objects.");
        }
        glGenVertexArrays(1, &vertexArray_);
        glGenBuffers(1, &buffer_);
        glGenTextures(1, &texture_);
    }
    window.GetShaderCache()->ReadyShaderProgram(program_);
    if (uploaded_ != settings_->subject->objects) {
        upload();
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
    state->SetEnumState(GL_DEPTH_TEST, settings_->shot->isRayCast);
    state->SetEnumState(GL_BLEND, !settings_->shot->isRayCast);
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
        uploaded_.reset();
    }
}

} // namespace voxcaliper::ui
