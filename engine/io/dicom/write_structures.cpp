#include "engine/io/dicom/writing.h"
#include "kernels/masks/polygons.h"

#include <fmt/format.h>

namespace voxcaliper::io::writing {

namespace {

void addScanReferences(DcmDataset& file, const Drawing& drawing) {
    constexpr const char* studyClass = "1.2.840.10008.3.1.2.3.1";
    DcmItem& frame = addItem(file, DCM_ReferencedFrameOfReferenceSequence);
    set(frame, DCM_FrameOfReferenceUID, textOf(file, DCM_FrameOfReferenceUID));
    if (!drawing.hasReferences) {
        return;
    }
    DcmItem& study = addItem(frame, DCM_RTReferencedStudySequence);
    addReference(study, {{}, studyClass, textOf(file, DCM_StudyInstanceUID)});
    DcmItem& series = addItem(study, DCM_RTReferencedSeriesSequence);
    set(series, DCM_SeriesInstanceUID, textOf(*drawing.scan, DCM_SeriesInstanceUID));
    for (const ScanSlice& slice : drawing.slices) {
        addReference(addItem(series, DCM_ContourImageSequence), slice);
    }
}

/// They run along the pixels' edges, so that any rule for filling them gives the same pixels. A
/// hole is a contour within another.
void addContours(DcmItem& structure, const Drawing& drawing, const ScanSlice& slice,
                 const kernels::Runs& runs) {
    const kernels::Outline outline = kernels::outlineOf(runs, drawing.height);
    for (const kernels::Polygon* rings : {&outline.outer, &outline.holes}) {
        for (const kernels::Ring& ring : *rings) {
            DcmItem& contour = addItem(structure, DCM_ContourSequence);
            if (drawing.hasReferences) {
                addReference(addItem(contour, DCM_ContourImageSequence), slice);
            }
            set(contour, DCM_ContourGeometricType, "CLOSED_PLANAR");
            set(contour, DCM_NumberOfContourPoints, std::to_string(ring.size()));
            std::vector<double> numbers;
            for (const auto& [x, y] : ring) {
                std::ranges::copy(slice.positionOf(x - 0.5, y - 0.5), std::back_inserter(numbers));
            }
            setDecimals(contour, DCM_ContourData, numbers);
        }
    }
}

} // namespace

void addStructureSet(DcmDataset& file, const Drawing& drawing) {
    set(file, DCM_StructureSetLabel, "Voxcaliper");
    set(file, DCM_OperatorsName, "");
    set(file, DCM_ApprovalStatus, "UNAPPROVED");
    addScanReferences(file, drawing);
    for (int count = 0; const DrawnSegment& drawn : drawing.segments) {
        const std::string number = std::to_string(++count);
        DcmItem& roi = addItem(file, DCM_StructureSetROISequence);
        set(roi, DCM_ROINumber, number);
        set(roi, DCM_ReferencedFrameOfReferenceUID, textOf(file, DCM_FrameOfReferenceUID));
        set(roi, DCM_ROIName, dicomNameOf(drawn.segment));
        set(roi, DCM_ROIGenerationAlgorithm, "SEMIAUTOMATIC");

        DcmItem& structure = addItem(file, DCM_ROIContourSequence);
        const auto [red, green, blue] = bytesOf(drawn.segment.colour);
        set(structure, DCM_ReferencedROINumber, number);
        set(structure, DCM_ROIDisplayColor, fmt::format("{}\\{}\\{}", red, green, blue));
        for (const auto& [place, runs] : drawn.pixels) {
            addContours(structure, drawing, drawing.slices[place], runs);
        }

        DcmItem& observation = addItem(file, DCM_RTROIObservationsSequence);
        set(observation, DCM_ObservationNumber, number);
        set(observation, DCM_ReferencedROINumber, number);
        set(observation, DCM_RTROIInterpretedType, "");
        set(observation, DCM_ROIInterpreter, "");
    }
}

} // namespace voxcaliper::io::writing
