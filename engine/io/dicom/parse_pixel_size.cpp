#include "engine/io/dicom/attributes.h"

#include <fmt/format.h>

namespace voxcaliper::io {

namespace {

using PixelSize = std::array<double, 2>;

bool isSameSize(const PixelSize& a, const PixelSize& b) {
    return std::hypot(a[0] - b[0], a[1] - b[1]) <= 1e-3 * a[0];
}

void setSize(const PixelSize& millimetres, DicomHeader& header) {
    header.pixelSize = millimetres;
    header.isPixelSizeInMm = true;
}

/// In px, with 1 for the shorter side.
void setShape(const PixelSize& sides, DicomHeader& header) {
    if (const double shorter = std::ranges::min(sides);
        shorter > 0 && !isSameSize(sides, {sides[1], sides[0]})) {
        header.pixelSize = {sides[0] / shorter, sides[1] / shorter};
    }
}

/// How much larger the detector sees the patient; 0 where the file does not say.
double magnificationOf(DcmItem& file) {
    const auto ratio = [&](const DcmTagKey& far, const DcmTagKey& near) {
        const double distance = numberOf(file, near);
        return distance > 0 ? numberOf(file, far) / distance : 0;
    };
    for (const double factor : {numberOf(file, DCM_EstimatedRadiographicMagnificationFactor),
                                ratio(DCM_DistanceSourceToDetector, DCM_DistanceSourceToPatient),
                                ratio(DCM_RTImageSID, DCM_RadiationMachineSAD)}) {
        if (factor >= 1 && factor < 1e3) {
            return factor;
        }
    }
    return 0;
}

void correctForMagnification(DcmItem& file, const PixelSize& detector, DicomHeader& header) {
    const double factor = magnificationOf(file);
    if (factor == 0) {
        setShape(detector, header);
        header.scaleNotice = fmt::format(
            "It gives only the detector's pixel size, {:.4g} mm, which leaves out magnification, "
            "so lengths are in px. Calibrate the image to measure in mm (--spacing).",
            detector[0]);
        return;
    }
    setSize({detector[0] / factor, detector[1] / factor}, header);
    header.scaleNotice = fmt::format("The detector's pixel size, {:.4g} mm, is divided by the "
                                     "magnification that the file gives, {:.4g}.",
                                     detector[0], factor);
}

/// Ultrasound gives a scale for each region of its screen (PS3.3 C.8.5.5).
void parseRegions(DcmItem& file, DicomHeader& header) {
    constexpr double centimetres = 3;
    constexpr double flatImage = 1;
    std::vector<PixelSize> sizes;
    bool hasOtherRegions = false;
    for (DcmItem* region : itemsOf(file, DCM_SequenceOfUltrasoundRegions)) {
        const PixelSize size{10 * std::abs(numberOf(*region, DCM_PhysicalDeltaX)),
                             10 * std::abs(numberOf(*region, DCM_PhysicalDeltaY))};
        if (numberOf(*region, DCM_RegionSpatialFormat, flatImage) <= flatImage &&
            numberOf(*region, DCM_PhysicalUnitsXDirection) == centimetres &&
            numberOf(*region, DCM_PhysicalUnitsYDirection) == centimetres &&
            std::ranges::min(size) > 0) {
            sizes.push_back(size);
        } else {
            hasOtherRegions = true;
        }
    }
    if (sizes.empty()) {
        return;
    }
    const auto other = std::ranges::find_if(
        sizes, [&](const PixelSize& size) { return !isSameSize(size, sizes.front()); });
    if (other != sizes.end()) {
        header.scaleNotice = fmt::format(
            "Its regions have different scales, {:.4g} and {:.4g} mm a pixel, so lengths are in "
            "px. Calibrate the image with the scale of the region that you measure (--spacing).",
            sizes.front()[0], (*other)[0]);
        return;
    }
    setSize(sizes.front(), header);
    if (hasOtherRegions) {
        header.scaleNotice = "Its scale is that of the tissue image, not of the traces beside it.";
    }
}

} // namespace

void parsePixelSize(const std::vector<FrameScope>& scopes, DicomHeader& header) {
    const FrameScope& scope = scopes.front();
    DcmItem& file = scope.file;
    const auto sizeIn = [&](const DcmTagKey& group, const DcmTagKey& tag) {
        return spacingOf(scope.holder(group, tag), tag);
    };
    PixelSize detector = sizeIn(DCM_FramePixelDataPropertiesSequence, DCM_ImagerPixelSpacing);
    for (const DcmTagKey& tag : {DCM_ImagePlanePixelSpacing, DCM_NominalScannedPixelSpacing}) {
        detector = detector[0] > 0 ? detector : spacingOf(file, tag);
    }
    // A Pixel Spacing that only repeats the detector's has not been corrected (PS3.3 10.7.1.1).
    const PixelSize stated = header.frames.front().spacing;
    const bool isCorrected =
        stated[0] > 0 &&
        (!isSameSize(stated, detector) || header.isTiled() || header.sliceStep != 0 ||
         file.tagExistsWithValue(DCM_PixelSpacingCalibrationType));
    const PixelSize atObject =
        sizeIn(DCM_ProjectionPixelCalibrationSequence, DCM_ObjectPixelSpacingInCenterOfBeam);
    if (isCorrected || (stated[0] > 0 && header.frames.front().isPlaced)) {
        setSize(stated, header);
    } else if (atObject[0] > 0) {
        setSize(atObject, header);
    } else if (detector[0] > 0) {
        correctForMagnification(file, detector, header);
    } else {
        setShape(spacingOf(file, DCM_PixelAspectRatio), header);
        parseRegions(file, header);
    }
}

} // namespace voxcaliper::io
