#include "kernels/circles/samples.h"

#include "kernels/runtime/launch.cuh"

namespace voxcaliper::kernels::hough {

namespace {

template <class T>
struct AddSpoke {
    const T* pixels;
    Size3 size;
    const FanShape* shapes;
    const Index* starts;
    const Vec3* headings;
    Index sectors;
    float* sums;

    HOST_DEVICE void operator()(Index i) const {
        const FanShape shape = shapes[i / sectors];
        const Vec3 heading = headings[i % sectors];
        shape.addSpoke(pixels, size, heading,
                       sums + starts[i / sectors] + i % sectors * shape.samples);
    }
};

/// Its sizes count bytes along x.
struct CopyByte {
    const char* first;
    Size3 whole;
    Size3 size;
    char* copy;

    HOST_DEVICE void operator()(Index i) const {
        copy[i] = first[linearIndex(whole, voxelAt(size, i))];
    }
};

} // namespace

FanSums sampleFans(const Device& device, const CircleImage& image,
                   const std::vector<FanShape>& shapes, const std::vector<Vec3>& headings) {
    constexpr Index voxelsPerSpoke = 256;
    const Index sectors = std::ssize(headings);
    std::vector<Index> starts{0};
    for (const FanShape& shape : shapes) {
        starts.push_back(starts.back() + sectors * shape.samples);
    }
    if (shapes.empty()) {
        return {{}, starts};
    }
    const Buffer ownShapes = device.upload(shapes);
    const Buffer ownStarts = device.upload(starts);
    const Buffer ownHeadings = device.upload(headings);
    const Buffer sums = device.zeroedBytes(starts.back() * Index{sizeof(float)});
    for (const Pixels& channel : image.channels) {
        visitPixels(channel, [&]<class T>(const T* pixels) {
            forEach(device, "finding circles", std::ssize(shapes) * sectors,
                    AddSpoke<T>{pixels, image.size, ownShapes.data<FanShape>(),
                                ownStarts.data<Index>(), ownHeadings.data<Vec3>(), sectors,
                                sums.data<float>()},
                    voxelsPerSpoke);
        });
    }
    return {device.download<float>(sums), starts};
}

std::vector<Buffer> middleOf(const Device& device, const CircleImage& image, const Size3& size) {
    const Size3& whole = image.size;
    const Voxel corner{(whole[0] - size[0]) / 2, (whole[1] - size[1]) / 2,
                       (whole[2] - size[2]) / 2};
    std::vector<Buffer> copies;
    if (image.parts) {
        for (const Buffer& part : image.parts->read(
                 {corner, {corner[0] + size[0], corner[1] + size[1], corner[2] + size[2]}})) {
            copies.push_back(
                device.upload(std::vector(part.data<char>(), part.data<char>() + part.bytes())));
        }
        return copies;
    }
    for (const Pixels& channel : image.channels) {
        const Index bytes = bytesPerPixel(channel.type);
        const Buffer& copy = copies.emplace_back(device.allocateBytes(voxelCount(size) * bytes));
        forEach(
            device, "finding circles", copy.bytes(),
            CopyByte{static_cast<const char*>(channel.data) + linearIndex(whole, corner) * bytes,
                     {whole[0] * bytes, whole[1], whole[2]},
                     {size[0] * bytes, size[1], size[2]},
                     copy.data<char>()});
    }
    return copies;
}

} // namespace voxcaliper::kernels::hough
