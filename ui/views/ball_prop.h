#pragma once

#include "ui/views/drawing.h"

#include <vtkProp.h>

namespace voxcaliper::ui {

/// Draws a subject's balls, with one call for each colour: as rings where the camera's focal
/// plane cuts them, or as solid spheres where the layers are ray cast.
class BallProp : public vtkProp {
public:
    static BallProp* New();
    vtkTypeMacro(BallProp, vtkProp); // NOLINT(bugprone-derived-method-shadowing-base-method)

    /// It must outlive the prop.
    void follow(const Sitting& sitting) { sitting_ = &sitting; }

    int RenderOpaqueGeometry(vtkViewport* viewport) override;
    void ReleaseGraphicsResources(vtkWindow* window) override;

protected:
    BallProp() = default;
    ~BallProp() override = default;

private:
    void upload(const std::vector<ShapesPtr>& sets);
    void aim(vtkRenderer& renderer) const;
    void drawGroups() const;

    const Sitting* sitting_ = nullptr;
    vtkShaderProgram* program_ = nullptr;
    bool isSolid_ = false;
    unsigned vertexArray_ = 0;
    unsigned buffer_ = 0;
    unsigned texture_ = 0;
    /// The balls of one look that follow each other in the buffer.
    struct Group {
        const Shapes* shapes;
        const Look* look;
        /// Of its shapes' first ball in the buffer, and its own rows among them.
        std::size_t start;
        std::size_t begin;
        std::size_t end;
    };

    std::vector<ShapesPtr> uploaded_;
    Vec3 middle_{};
    std::vector<Group> groups_;
};

} // namespace voxcaliper::ui
