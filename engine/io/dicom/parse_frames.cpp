#include "engine/io/dicom/attributes.h"

#include <dcmtk/dcmdata/dcvrdt.h>
#include <fmt/format.h>

#include <chrono>
#include <set>

namespace voxcaliper::io {

namespace {

void placeFrame(const std::vector<double>& position, const std::vector<double>& axes,
                DicomFrame& frame) {
    if (position.size() != 3 || axes.size() != 6) {
        return;
    }
    const Vec3 across{axes[0], axes[1], axes[2]};
    Vec3 down{axes[3], axes[4], axes[5]};
    // Cosines of two or three decimals miss the right angle by this much.
    if (const double skew = dot(across, down); std::abs(skew) > 5e-4 && std::abs(skew) < 0.02) {
        down = down - across * (skew / dot(across, across));
    }
    if (length(cross(across, down)) > 0.5) {
        frame.isPlaced = true;
        frame.position = {position[0], position[1], position[2]};
        frame.across = across * (1 / length(across));
        frame.down = down * (1 / length(down));
    }
}

double secondsOf(const FrameScope& scope) {
    std::string text = scope.text(DCM_FrameContentSequence, DCM_FrameAcquisitionDateTime);
    if (const std::string time = textOf(scope.file, DCM_AcquisitionTime);
        text.empty() && !time.empty()) {
        const std::string date = textOf(scope.file, DCM_AcquisitionDate);
        text = (date.empty() ? "19700101" : date) + time;
    }
    text = text.empty() ? textOf(scope.file, DCM_AcquisitionDateTime) : text;
    OFDateTime moment;
    if (text.empty() || DcmDateTime::getOFDateTimeFromString(text.c_str(), moment).bad()) {
        return 0;
    }
    const OFDate& date = moment.getDate();
    const std::chrono::sys_days day = std::chrono::year(static_cast<int>(date.getYear())) /
                                      std::chrono::month(date.getMonth()) /
                                      std::chrono::day(date.getDay());
    return std::chrono::duration<double>(day.time_since_epoch()).count() +
           moment.getTime().getTimeInSeconds();
}

FrameOrder orderOf(const FrameScope& scope) {
    DcmItem& file = scope.file;
    return {.temporalPosition = scope.number(DCM_FrameContentSequence, DCM_TemporalPositionIndex,
                                             numberOf(file, DCM_TemporalPositionIdentifier)),
            .indices = scope.numbers(DCM_FrameContentSequence, DCM_DimensionIndexValues),
            .phase = numberOf(file, DCM_FrameReferenceTime,
                              scope.number(DCM_RespiratorySynchronizationSequence,
                                           DCM_NominalPercentageOfRespiratoryPhase,
                                           scope.number(DCM_CardiacSynchronizationSequence,
                                                        DCM_NominalPercentageOfCardiacPhase))),
            .echo = numberOf(file, DCM_EchoNumbers),
            .acquisition = numberOf(file, DCM_AcquisitionNumber),
            .seconds = secondsOf(scope),
            .triggerTime =
                scope.number(DCM_CardiacSynchronizationSequence, DCM_NominalCardiacTriggerDelayTime,
                             numberOf(file, DCM_TriggerTime)),
            .echoTime = scope.number(DCM_MREchoSequence, DCM_EffectiveEchoTime,
                                     numberOf(file, DCM_EchoTime)),
            .imageIndex = numberOf(file, DCM_ImageIndex),
            .instance = numberOf(file, DCM_InstanceNumber)};
}

void addToVariant(std::string_view name, const std::string& value, DicomFrame& frame) {
    if (!value.empty()) {
        frame.variant.push_back(fmt::format("{}{}", name, value));
    }
}

void describeVariant(const FrameScope& scope, DicomFrame& frame) {
    std::string type = textOf(scope.file, DCM_ImageType);
    for (const DcmTagKey& group : {DCM_MRImageFrameTypeSequence, DCM_CTImageFrameTypeSequence,
                                   DCM_ParametricMapFrameTypeSequence}) {
        const std::string own = scope.text(group, DCM_FrameType);
        type = own.empty() ? type : own;
    }
    addToVariant("", type, frame);
    addToVariant("", scope.text(DCM_MRImageFrameTypeSequence, DCM_ComplexImageComponent), frame);
    addToVariant("kernel ", scope.text(DCM_CTReconstructionSequence, DCM_ConvolutionKernel), frame);
    if (frame.isPlaced) {
        addToVariant("kV ", scope.text(DCM_CTXRayDetailsSequence, DCM_KVP), frame);
    }
    if (scope.file.tagExists(DCM_DoseUnits)) {
        addToVariant("", textOf(scope.file, DCM_DoseType), frame);
        addToVariant("", textOf(scope.file, DCM_DoseSummationType), frame);
        addToVariant("beam ", textOf(scope.file, DCM_ReferencedBeamNumber, true), frame);
    }
}

DicomFrame frameIn(const FrameScope& scope) {
    DicomFrame frame;
    placeFrame(scope.numbers(DCM_PlanePositionSequence, DCM_ImagePositionPatient),
               scope.numbers(DCM_PlaneOrientationSequence, DCM_ImageOrientationPatient), frame);
    if (!frame.isPlaced) { // 3D ultrasound.
        placeFrame(scope.numbers(DCM_PlanePositionVolumeSequence, DCM_ImagePositionVolume),
                   scope.numbers(DCM_PlaneOrientationVolumeSequence, DCM_ImageOrientationVolume),
                   frame);
    }
    frame.spacing =
        spacingOf(scope.holder(DCM_PixelMeasuresSequence, DCM_PixelSpacing), DCM_PixelSpacing);
    frame.thickness = std::max(0.0, scope.number(DCM_PixelMeasuresSequence, DCM_SliceThickness));
    frame.stack = scope.text(DCM_FrameContentSequence, DCM_StackID);
    frame.order = orderOf(scope);
    describeVariant(scope, frame);
    return frame;
}

/// Nuclear medicine gives each of its dimensions as a vector with a number for every frame.
void parseFrameVectors(DcmItem& file, DicomHeader& header) {
    const auto forEachFrame = [&](const DcmTagKey& tag, const auto& take) {
        const std::vector<double> vector = numbersOf(file, tag);
        const bool isGiven = vector.size() == header.frames.size();
        for (std::size_t i = 0; isGiven && i < vector.size(); ++i) {
            take(vector[i], header.frames[i]);
        }
        return isGiven;
    };
    for (const auto& [tag, name] : {std::pair{DCM_EnergyWindowVector, "energy window "},
                                    {DCM_DetectorVector, "detector "},
                                    {DCM_RRIntervalVector, "R-R interval "}}) {
        header.isFilm |= forEachFrame(tag, [heading = name](double number, DicomFrame& frame) {
            addToVariant(heading, fmt::to_string(number), frame);
        });
    }
    for (const DcmTagKey& tag : {DCM_RotationVector, DCM_PhaseVector, DCM_TimeSlotVector,
                                 DCM_AngularViewVector, DCM_TimeSliceVector}) {
        header.isFilm |= forEachFrame(
            tag, [](double number, DicomFrame& frame) { frame.order.indices.push_back(number); });
    }
    const std::vector<DcmItem*> detectors = itemsOf(file, DCM_DetectorInformationSequence);
    if (forEachFrame(DCM_SliceVector, [&](double slice, DicomFrame& frame) {
            frame.layer = slice - 1;
            if (!frame.isPlaced && !detectors.empty()) {
                placeFrame(numbersOf(*detectors.front(), DCM_ImagePositionPatient),
                           numbersOf(*detectors.front(), DCM_ImageOrientationPatient), frame);
            }
        })) {
        header.isFilm = false;
    }
}

/// Older files of several frames give the first one's position alone.
void placeAfterFirst(DcmItem& file, DicomHeader& header) {
    const std::vector<double> offsets = numbersOf(file, DCM_GridFrameOffsetVector);
    const bool hasOffsets = offsets.size() == header.frames.size();
    for (std::size_t i = 0; i < header.frames.size(); ++i) {
        DicomFrame& frame = header.frames[i];
        frame.isPlaced = frame.isPlaced && (hasOffsets || header.sliceStep != 0);
        const double offset = hasOffsets ? offsets[i] - offsets[0] : frame.layer * header.sliceStep;
        if (frame.isPlaced) {
            frame.position = frame.position + cross(frame.across, frame.down) * offset;
        }
    }
}

} // namespace

void parseFrames(const std::vector<FrameScope>& scopes, DicomHeader& header) {
    DcmItem& file = scopes.front().file;
    const bool hasSeveral = scopes.size() > 1;
    const bool hasOwnGroups = scopes.front().own != nullptr;
    header.sliceStep =
        scopes[scopes.size() / 2].number(DCM_PixelMeasuresSequence, DCM_SpacingBetweenSlices);
    for (const FrameScope& scope : scopes) {
        DicomFrame frame =
            scope.own != nullptr || header.frames.empty() ? frameIn(scope) : header.frames.back();
        frame.layer = scope.number(DCM_FrameContentSequence, DCM_InStackPositionNumber,
                                   static_cast<double>(header.frames.size() + 1)) -
                      1;
        header.frames.push_back(std::move(frame));
    }
    // Each image of these is a view of its own, and its frames show that view over time.
    static const std::set<std::string> views{"CR", "DX", "MG", "PX", "IO", "XA", "RF",  "RTIMAGE",
                                             "US", "ES", "GM", "SM", "XC", "OP", "DMS", "NM"};
    const bool isView =
        views.contains(header.modality) && !header.frames.front().isPlaced && header.sliceStep == 0;
    header.isFilm = isView || file.tagExists(DCM_FrameTime) || file.tagExists(DCM_FrameTimeVector);
    parseFrameVectors(file, header);
    header.isFilm = header.isFilm && hasSeveral;
    header.standsAlone = isView || (hasSeveral && !hasOwnGroups &&
                                    (header.modality == "NM" || header.modality == "RTDOSE"));
    if (hasSeveral && !hasOwnGroups && !header.isFilm) {
        placeAfterFirst(file, header);
    }
}

} // namespace voxcaliper::io
