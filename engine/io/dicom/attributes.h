#pragma once

#include "engine/io/dicom/header.h"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcitem.h>

/// The parts of `parseDicom`, and how they read attributes.
namespace voxcaliper::io {

/// All its values, with backslashes between them. `isDeep` looks into sequences too.
std::string textOf(DcmItem& item, const DcmTagKey& tag, bool isDeep = false);
/// Whatever their value representation; empty where any is not a finite number.
std::vector<double> numbersOf(DcmItem& item, const DcmTagKey& tag);
double numberOf(DcmItem& item, const DcmTagKey& tag, double otherwise = 0);
int wholeNumberOf(DcmItem& item, const DcmTagKey& tag, int otherwise = 0);
std::vector<DcmItem*> itemsOf(DcmItem& item, const DcmTagKey& tag);

/// A spacing of rows and then columns, as across and down; zeros unless both are positive.
std::array<double, 2> spacingOf(DcmItem& item, const DcmTagKey& tag);

/// Where one frame's attributes lie: in its own functional groups, the shared ones, or the file.
struct FrameScope {
    DcmItem* own;
    DcmItem* shared;
    DcmItem& file;

    /// The items of a sequence, from the nearest of the three that has any.
    std::vector<DcmItem*> items(const DcmTagKey& group) const;
    /// The group's nearest item that gives the attribute, or else the file.
    DcmItem& holder(const DcmTagKey& group, const DcmTagKey& tag) const;

    std::string text(const DcmTagKey& group, const DcmTagKey& tag) const {
        return textOf(holder(group, tag), tag);
    }
    std::vector<double> numbers(const DcmTagKey& group, const DcmTagKey& tag) const {
        return numbersOf(holder(group, tag), tag);
    }
    double number(const DcmTagKey& group, const DcmTagKey& tag, double otherwise = 0) const {
        return numberOf(holder(group, tag), tag, otherwise);
    }
};

/// Each takes a scope for every frame, and needs what those above it have found.
void parseFrames(const std::vector<FrameScope>& scopes, DicomHeader& header);
void parseTiles(const std::vector<FrameScope>& scopes, DicomHeader& header);
void parsePixelSize(const std::vector<FrameScope>& scopes, DicomHeader& header);
void parseValues(const std::vector<FrameScope>& scopes, DicomHeader& header);
void parseSegments(const std::vector<FrameScope>& scopes, DicomHeader& header);

void parseStructures(DcmItem& file, DicomHeader& header);

} // namespace voxcaliper::io
