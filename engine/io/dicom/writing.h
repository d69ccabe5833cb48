#pragma once

#include "engine/io/dicom/attributes.h"
#include "kernels/masks/runs.h"

#include <dcmtk/dcmdata/dcdatset.h>

#include <span>

/// What SEG and RT Structure Set files are made from, and how their attributes are set.
namespace voxcaliper::io::writing {

struct ScanSlice {
    DicomFrame frame;
    std::string sopClass;
    std::string instanceUid;
    /// From 1, in a file of several; otherwise 0.
    int frameNumber = 0;

    /// Whole numbers are the centres of pixels.
    Vec3 positionOf(double x, double y) const {
        return frame.position + frame.across * (x * frame.spacing[0]) +
               frame.down * (y * frame.spacing[1]);
    }
};

struct DrawnSegment {
    Segment segment;
    /// By the place of a slice.
    std::map<std::size_t, kernels::Runs> pixels;
};

struct Drawing {
    /// The attributes of the scan's first file.
    std::unique_ptr<DcmDataset> scan;
    Index width = 0;
    Index height = 0;
    /// From the lowest.
    std::vector<ScanSlice> slices;
    /// None is empty.
    std::vector<DrawnSegment> segments;
    bool mayOverlap = false;
    /// Anonymisers may empty the UIDs. Only the frame of reference and positions tie it to the scan
    /// then.
    bool hasReferences = true;

    /// From one slice to the next, or 0 where that is uneven.
    double step() const;
    double thickness() const;
};

void set(DcmItem& item, const DcmTagKey& tag, const std::string& text);
/// Within the 16 characters that a decimal string may have.
void setDecimals(DcmItem& item, const DcmTagKey& tag, std::span<const double> numbers);
/// At the end of a sequence.
DcmItem& addItem(DcmItem& item, const DcmTagKey& sequence);
void addReference(DcmItem& item, const ScanSlice& slice, bool withFrame = true);
/// A random one.
std::string newUid();
/// Within the 64 bytes that a name may have, and without the backslashes that would divide it.
std::string dicomNameOf(const Segment& segment);

void addSegmentation(DcmDataset& file, const Drawing& drawing);
void addStructureSet(DcmDataset& file, const Drawing& drawing);

} // namespace voxcaliper::io::writing
