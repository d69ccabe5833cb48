#pragma once

#include "engine/display/layer_mesh.h"
#include "kernels/runtime/gl_interop.h"

namespace voxcaliper::ui {

/// One layer's surface in OpenGL's buffers. They are kept, and grow, as the surface follows a
/// slider. A context of the views' share group must be current.
class MeshBuffers {
public:
    MeshBuffers() = default;
    ~MeshBuffers();
    MeshBuffers(const MeshBuffers&) = delete;
    MeshBuffers& operator=(const MeshBuffers&) = delete;

    /// Throws Error where interop fails. It has no triangles then, nor where there is no room.
    void fill(const LayerMesh& mesh, const std::optional<Device>& interop);

    unsigned vertices() const { return lists_[0].name; }
    unsigned triangles() const { return lists_[1].name; }
    Index triangleCount() const { return triangleCount_; }

private:
    struct List {
        unsigned name = 0;
        Index room = 0;
        std::optional<BufferLink> link;

        /// Returns the bytes, or 0.
        Index fill(const Channel& list, const std::optional<Device>& interop);
    };

    std::array<List, 2> lists_;
    Index triangleCount_ = 0;
    ChannelPtr content_;
};

} // namespace voxcaliper::ui
