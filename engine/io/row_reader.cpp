#include "engine/io/row_reader.h"

#include "engine/io/voxels.h"

#include <bit>

namespace voxcaliper::io {

RowReader::RowReader(Image image, Index readers)
    : image_(std::move(image)), bands_{image_.geometry.size, image_.geometry.size} {
    if (!image_.isChunked()) {
        return;
    }
    constexpr Index mostBytes = Index{512} << 20;
    const Size3& size = bands_.size;
    // Beside a band lie its channels, and what those are made from.
    const Index voxelBytes = 2 * std::ssize(image_.channels) * bytesPerPixel(image_.type()) + 4;
    const Index rows = std::min(bytesForATile() / readers, mostBytes) / (voxelBytes * size[0]);
    const auto roundedDown = [](Index count) {
        return static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(count, 1)));
    };
    bands_.shape = {size[0], rows < size[1] ? roundedDown(rows) : size[1],
                    roundedDown(rows / size[1])};
}

std::span<char> RowReader::from(Index row) {
    const Voxel start = VoxelBox{{}, bands_.size}.rowStart(row);
    if (!box_.holds(start)) {
        values_ = {};
        box_ = bands_.coreOf(bands_.numberOf(start));
        values_ = interleave(image_.isChunked() ? partOf(image_, box_) : image_);
    }
    return std::span(values_.data<char>(), values_.bytes())
        .subspan(values_.bytes() / voxelCount(box_.size()) * box_.indexOf(start));
}

void RowReader::forEachBand(const Device& device,
                            const std::function<void(std::span<char>)>& write) {
    constexpr std::size_t pieceBytes = 1 << 20;
    const auto rows = static_cast<double>(bands_.size[1] * bands_.size[2]);
    for (Index row = 0; row < bands_.size[1] * bands_.size[2]; row += box_.rows()) {
        const std::span<char> band = from(row);
        for (std::size_t done = 0; done < band.size(); done += pieceBytes) {
            device.checkpoint((static_cast<double>(row) + static_cast<double>(box_.rows()) *
                                                              static_cast<double>(done) /
                                                              static_cast<double>(band.size())) /
                              rows);
            write(band.subspan(done, std::min(pieceBytes, band.size() - done)));
        }
    }
}

} // namespace voxcaliper::io
