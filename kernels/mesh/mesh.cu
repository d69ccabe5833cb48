#include "kernels/mesh/net.cuh"

#include "kernels/runtime/atomic.cuh"

namespace voxcaliper::kernels {

namespace net {
namespace {

/// For each label and way, how far its voxels reach from the far end of the longest possible axis.
struct FindReaches {
    const Face* faces;
    const Label* numbers;
    int* reaches;

    HOST_DEVICE void operator()(Index i) const {
        const Face face = faces[i];
        const int at = face.way < 2 ? face.voxel[0] : face.way < 4 ? face.voxel[1] : face.voxel[2];
        shared::raise(reaches[6 * Index{numbers[i]} + face.way],
                      (face.way & 1) != 0 ? int{maxAxisLength} - at : at);
    }
};

std::vector<MeshPart> partsOf(const Device& device, const Net& net) {
    const Buffer found = device.zeroedBytes(6 * std::ssize(net.values) * Index{sizeof(int)});
    forEach(device, meshing, net.count,
            FindReaches{net.faces.data<Face>(), net.numbers.data<Label>(), found.data<int>()});
    const std::vector<int> reaches = device.download<int>(found);
    std::vector<MeshPart> parts(net.values.size() - 1);
    for (std::size_t number = 1; MeshPart& part : parts) {
        part.label = net.values[number];
        for (std::size_t axis = 0; axis < 3; ++axis) {
            part.high[axis] = reaches[6 * number + 2 * axis];
            part.low[axis] = int{maxAxisLength} - reaches[6 * number + 2 * axis + 1];
        }
        ++number;
    }
    return parts;
}

} // namespace
} // namespace net

std::optional<Mesh> meshOf(const Device& device, const Pixels& labels, const Size3& size,
                           const MeshOptions& options) {
    const std::optional<net::Net> faces = net::netOf(
        device.share(0, 0.4), labels, size, std::min(options.mostVertices, mostMeshVertices));
    if (!faces || faces->count == 0) {
        return faces ? std::optional(Mesh()) : std::nullopt;
    }
    Mesh mesh{.triangles = net::trianglesOf(device.share(0.4, 0.6), *faces)};
    mesh.vertices = net::verticesOf(device.share(0.6, 1), *faces, mesh.triangles, options);
    mesh.parts = net::partsOf(device.share(1, 1), *faces);
    return mesh;
}

} // namespace voxcaliper::kernels
