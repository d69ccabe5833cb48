#include "engine/io/dicom/attributes.h"

namespace voxcaliper::io {

namespace {

/// Tiles that give no place of their own run along the rows, then down, and then through the focal
/// planes, the optical paths and the segments (PS3.3 C.7.6.17.3).
void placeInOrder(DcmItem& file, DicomHeader& header) {
    const Index columns = (header.matrix[0] + header.width - 1) / header.width;
    const Index rows = (header.matrix[1] + header.height - 1) / header.height;
    const Index planes = std::max(1, wholeNumberOf(file, DCM_TotalPixelMatrixFocalPlanes));
    const bool isLabelMap = textOf(file, DCM_SegmentationType) == "LABELMAP";
    std::vector<int> segments;
    for (DcmItem* item : itemsOf(file, DCM_SegmentSequence)) {
        segments.push_back(isLabelMap ? 0 : wholeNumberOf(*item, DCM_SegmentNumber));
    }
    std::ranges::sort(segments);
    Index tile = std::max(0, wholeNumberOf(file, DCM_ConcatenationFrameOffsetNumber));
    for (DicomFrame& frame : header.frames) {
        const Index plane = tile / columns / rows;
        frame.corner = {tile % columns * header.width, tile / columns % rows * header.height};
        frame.layer = static_cast<double>(plane % planes);
        if (segments.empty()) {
            frame.opticalPath = static_cast<int>(plane / planes);
        } else {
            frame.segment = segments[plane / planes % std::ssize(segments)];
        }
        ++tile;
    }
    header.storesEveryTile = true;
}

void placeAsStated(const std::vector<FrameScope>& scopes, DicomHeader& header) {
    DcmItem& file = scopes.front().file;
    std::vector<std::string> paths;
    for (DcmItem* item : itemsOf(file, DCM_OpticalPathSequence)) {
        paths.push_back(textOf(*item, DCM_OpticalPathIdentifier));
    }
    for (std::size_t i = 0; i < scopes.size(); ++i) {
        const auto indexOf = [&](const DcmTagKey& tag) {
            return wholeNumberOf(scopes[i].holder(DCM_PlanePositionSlideSequence, tag), tag, 1) - 1;
        };
        DicomFrame& frame = header.frames[i];
        frame.corner = {indexOf(DCM_ColumnPositionInTotalImagePixelMatrix),
                        indexOf(DCM_RowPositionInTotalImagePixelMatrix)};
        frame.layer =
            scopes[i].number(DCM_PlanePositionSlideSequence, DCM_ZOffsetInSlideCoordinateSystem);
        const std::string path =
            scopes[i].text(DCM_OpticalPathIdentificationSequence, DCM_OpticalPathIdentifier);
        const auto known = std::ranges::find(paths, path);
        frame.opticalPath = static_cast<int>(known - paths.begin());
        if (known == paths.end()) {
            paths.push_back(path);
        }
    }
}

} // namespace

void parseTiles(const std::vector<FrameScope>& scopes, DicomHeader& header) {
    DcmItem& file = scopes.front().file;
    const std::array<Index, 2> matrix{wholeNumberOf(file, DCM_TotalPixelMatrixColumns),
                                      wholeNumberOf(file, DCM_TotalPixelMatrixRows)};
    if (std::ranges::min(matrix) < 1 || header.frames.front().isPlaced) {
        return;
    }
    header.matrix = matrix;
    header.isFilm = false;
    header.standsAlone = true;
    if (scopes.front()
            .numbers(DCM_PlanePositionSlideSequence, DCM_ColumnPositionInTotalImagePixelMatrix)
            .empty()) {
        placeInOrder(file, header);
    } else {
        placeAsStated(scopes, header);
    }
    // Slide coordinates line up the levels of a pyramid, and what was drawn on them.
    const std::vector<DcmItem*> origin = itemsOf(file, DCM_TotalPixelMatrixOriginSequence);
    const std::vector<double> axes = numbersOf(file, DCM_ImageOrientationSlide);
    if (origin.empty() || axes.size() != 6) {
        return;
    }
    const Vec3 across{axes[0], axes[1], axes[2]};
    const Vec3 down{axes[3], axes[4], axes[5]};
    if (length(cross(across, down)) < 0.5) {
        return;
    }
    const Vec3 position{numberOf(*origin.front(), DCM_XOffsetInSlideCoordinateSystem),
                        numberOf(*origin.front(), DCM_YOffsetInSlideCoordinateSystem), 0};
    for (DicomFrame& frame : header.frames) {
        frame.position = position;
        frame.across = across * (1 / length(across));
        frame.down = down * (1 / length(down));
    }
}

} // namespace voxcaliper::io
