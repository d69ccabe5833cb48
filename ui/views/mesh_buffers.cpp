#include "ui/views/mesh_buffers.h"

#include "ui/views/texture.h"

#include <QOpenGLExtraFunctions>

namespace voxcaliper::ui {

MeshBuffers::~MeshBuffers() {
    for (List& list : lists_) {
        list.link.reset();
        gl().glDeleteBuffers(1, &list.name);
    }
}

Index MeshBuffers::List::fill(const Channel& list, const std::optional<Device>& interop) {
    const Buffer card = interop ? list.onCard() : Buffer();
    const Buffer bytes = card ? card : list.onHost();
    if (name == 0) {
        gl().glGenBuffers(1, &name);
    }
    gl().glBindBuffer(GL_ARRAY_BUFFER, name);
    if (bytes.bytes() > room) {
        link.reset();
        while (gl().glGetError() != GL_NO_ERROR) {
            // Those of earlier calls are not this buffer's.
        }
        room = bytes.bytes() * 3 / 2;
        gl().glBufferData(GL_ARRAY_BUFFER, room, nullptr, GL_DYNAMIC_DRAW);
        room = gl().glGetError() == GL_NO_ERROR ? room : 0;
    }
    if (!bytes || room == 0) {
        return 0;
    }
    if (card && interop) {
        if (!link) {
            link.emplace(*interop, name);
        }
        link->fill(card);
    } else {
        link.reset();
        gl().glBufferSubData(GL_ARRAY_BUFFER, 0, bytes.bytes(), bytes.data());
    }
    return bytes.bytes();
}

void MeshBuffers::fill(const LayerMesh& mesh, const std::optional<Device>& interop) {
    if (mesh.vertices == content_ && triangleCount_ > 0) {
        return;
    }
    triangleCount_ = 0;
    content_ = mesh.vertices;
    if (lists_[0].fill(*mesh.vertices, interop) > 0) {
        triangleCount_ =
            lists_[1].fill(*mesh.triangles, interop) / Index{sizeof(kernels::Triangle)};
    }
}

} // namespace voxcaliper::ui
