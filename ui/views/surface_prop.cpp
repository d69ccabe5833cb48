#include "ui/views/surface_prop.h"

#include "ui/views/mesh_buffers.h"
#include "ui/views/texture_store.h"
#include "ui/widgets/widgets.h"

#include <vtkCamera.h>
#include <vtkMatrix4x4.h>
#include <vtkObjectFactory.h>
#include <vtkOpenGLRenderWindow.h>
#include <vtkOpenGLShaderCache.h>
#include <vtkOpenGLState.h>
#include <vtkRenderer.h>
#include <vtkShaderProgram.h>
#include <vtk_glad.h>

#include <fmt/format.h>

namespace voxcaliper::ui {

namespace {

/// The cut, and the six sides of the crop box.
constexpr int clipPlanes = 7;

bool hasTranslucentParts(const SceneLayer& layer) {
    return layer.style.surfaceOpacity < 1 ||
           std::ranges::any_of(
               layer.style.segments, [](const SegmentLook& look) { return look.opacity < 1; });
}

void describeVertices(vtkShaderProgram& program) {
    using kernels::MeshVertex;
    const auto with = [&](const char* name, std::size_t offset, const auto& describe) {
        if (const int place = glGetAttribLocation(program.GetHandle(), name); place >= 0) {
            glEnableVertexAttribArray(place);
            describe(place,
                     reinterpret_cast<const void*>(offset)); // NOLINT(performance-no-int-to-ptr)
        }
    };
    const auto asWhole = [](int place, const void* offset) {
        glVertexAttribIPointer(place, 1, GL_UNSIGNED_INT, sizeof(MeshVertex), offset);
    };
    with("place", offsetof(MeshVertex, place), [](int place, const void* offset) {
        glVertexAttribPointer(place, 3, GL_FLOAT, GL_FALSE, sizeof(MeshVertex), offset);
    });
    with("outwards", offsetof(MeshVertex, normal), [](int place, const void* offset) {
        glVertexAttribPointer(place, 4, GL_BYTE, GL_TRUE, sizeof(MeshVertex), offset);
    });
    with("label", offsetof(MeshVertex, label), asWhole);
    with("voxel", offsetof(MeshVertex, voxel), asWhole);
}

std::array<float, 16> voxelsToScene(const Geometry& grid, const Vec3& focalPoint) {
    std::array<float, 16> columns{};
    for (int row = 0; row < 3; ++row) {
        for (int axis = 0; axis < 3; ++axis) {
            columns[4 * axis + row] = static_cast<float>(grid.axes[axis][row] * grid.spacing[axis]);
        }
        columns[12 + row] = static_cast<float>(grid.origin[row] - focalPoint[row]);
    }
    columns[15] = 1;
    return columns;
}

std::array<float, 16> projectionOf(vtkRenderer& renderer) {
    return columnsOf(*renderer.GetActiveCamera()->GetProjectionTransformMatrix(
        renderer.GetTiledAspectRatio(), -1, 1));
}

} // namespace

vtkStandardNewMacro(SurfaceProp);

vtkShaderProgram& SurfaceProp::programFor(vtkRenderer& renderer, const std::string& definitions) {
    vtkOpenGLShaderCache& cache = *windowOf(renderer).GetShaderCache();
    vtkShaderProgram*& program = programs_[definitions];
    if (program == nullptr) {
        const std::string head = "//VTK::System::Dec\n" + definitions;
        program = cache.ReadyShaderProgram(
            (head + samplerDefinitions(true) + "#define IS_VERTEX_SHADER\n" +
             (readResource(":/shaders/common.glsl") + readResource(":/shaders/surface.vert"))
                 .toStdString())
                .c_str(),
            (head + "//VTK::Output::Dec\n" + readResource(":/shaders/surface.frag").toStdString())
                .c_str(),
            "");
    }
    if (program == nullptr) {
        qFatal("This OpenGL driver cannot compile the shaders for surfaces.");
    }
    return *cache.ReadyShaderProgram(program);
}

void SurfaceProp::draw(vtkRenderer& renderer, const SceneLayer& layer, bool isTranslucent) {
    const SceneLayer* map = layer.map ? layer.map.get() : layer.style.isLabels ? nullptr : &layer;
    const std::vector<unsigned> values =
        map != nullptr ? sitting_->textures->texturesOf(map->ref) : std::vector<unsigned>();
    const bool isClipped = sitting_->isClipped();
    vtkShaderProgram& program = programFor(
        renderer,
        fmt::format(
            "#define IS_TRANSLUCENT {:d}\n#define IS_MAPPED {:d}\n#define IS_CLIPPED {:d}\n",
            isTranslucent, !values.empty(), isClipped));
    Uniforms uniforms(renderer, program, *sitting_);
    const Geometry& grid = layer.geometry;
    uniforms.set("layer", layer, false);
    if (map != nullptr && !values.empty()) {
        uniforms.set("map", *map, false);
        uniforms.bind("mapVoxels", values.front(), GL_TEXTURE_3D);
    }
    uniforms.set("toScene", voxelsToScene(grid, uniforms.focalPoint()));
    uniforms.set("toEye", columnsOf(*renderer.GetActiveCamera()->GetViewTransformMatrix(),
                                    uniforms.focalPoint()));
    uniforms.set("projection", projectionOf(renderer));
    uniforms.set("spacing", grid.spacing);
    uniforms.set("size", asPoint(grid.size));
    uniforms.setClipping();

    const MeshBuffers& buffers = *sitting_->textures->meshOf(layer.ref);
    glDeleteVertexArrays(1, &vertexArray_); // Each program has its own attributes.
    glGenVertexArrays(1, &vertexArray_);
    glBindVertexArray(vertexArray_);
    glBindBuffer(GL_ARRAY_BUFFER, buffers.vertices());
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers.triangles());
    describeVertices(program);
    vtkOpenGLState* state = windowOf(renderer).GetState();
    const vtkOpenGLState::ScopedglEnableDisable culling(state, GL_CULL_FACE);
    const vtkOpenGLState::ScopedglEnableDisable blending(state, GL_BLEND);
    state->SetEnumState(GL_CULL_FACE, isTranslucent || !isClipped);
    state->SetEnumState(GL_BLEND, isTranslucent);
    state->vtkglCullFace(GL_BACK);
    glFrontFace(dot(cross(grid.axes[0], grid.axes[1]), grid.axes[2]) < 0 ? GL_CW : GL_CCW);
    for (int plane = 0; plane < clipPlanes && isClipped; ++plane) {
        glEnable(GL_CLIP_DISTANCE0 + plane);
    }
    glDrawElements(GL_TRIANGLES, static_cast<int>(3 * buffers.triangleCount()), GL_UNSIGNED_INT,
                   nullptr);
    for (int plane = 0; plane < clipPlanes && isClipped; ++plane) {
        glDisable(GL_CLIP_DISTANCE0 + plane);
    }
    glFrontFace(GL_CCW);
    glBindVertexArray(0);
}

void SurfaceProp::darkenHollows(vtkRenderer& renderer) {
    const unsigned depth = passes_.copyDepth(renderer);
    passes_.draw(renderer, *sitting_, "occlusion.frag", samplerDefinitions(false),
                 [&](Uniforms& uniforms) {
                     uniforms.bind("depths", depth, GL_TEXTURE_2D);
                     uniforms.set("projection", projectionOf(renderer));
                 });
}

int SurfaceProp::RenderOpaqueGeometry(vtkViewport* viewport) {
    vtkRenderer& renderer = *vtkRenderer::SafeDownCast(viewport);
    int drawn = 0;
    for (const SceneLayer& layer : sitting_->subject->layers) {
        if (sitting_->drawsMeshOf(layer) && layer.style.surfaceOpacity >= 1) {
            draw(renderer, layer, false);
            drawn = 1;
        }
    }
    if (drawn > 0 && sitting_->shot->hasOcclusion) {
        darkenHollows(renderer);
    }
    return drawn;
}

vtkTypeBool SurfaceProp::HasTranslucentPolygonalGeometry() {
    const auto needsPass = [&](const SceneLayer& layer) {
        return sitting_->drawsMeshOf(layer) && hasTranslucentParts(layer);
    };
    return std::ranges::any_of(sitting_->subject->layers, needsPass) ? 1 : 0;
}

int SurfaceProp::RenderTranslucentPolygonalGeometry(vtkViewport* viewport) {
    for (const SceneLayer& layer : sitting_->subject->layers) {
        if (sitting_->drawsMeshOf(layer) && hasTranslucentParts(layer)) {
            draw(*vtkRenderer::SafeDownCast(viewport), layer, true);
        }
    }
    return 1;
}

void SurfaceProp::ReleaseGraphicsResources(vtkWindow* window) {
    passes_.release(window);
    programs_.clear();
    if (vertexArray_ != 0) {
        glDeleteVertexArrays(1, &vertexArray_);
        vertexArray_ = 0;
    }
}

} // namespace voxcaliper::ui
