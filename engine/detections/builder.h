#pragma once

#include "engine/annotations/yolo.h"
#include "engine/detections/agreement.h"
#include "engine/detections/plain_boxes.h"
#include "engine/scoring/complete.h"
#include "kernels/runtime/error.h"

#include <unordered_map>

/// What the readers of detections share. A record's failures throw Error with a cause that
/// completes "it has ...".
namespace voxcaliper::detections {

enum class Side { Truth, Results };

/// The failure of a record that has no place in any evaluation, so that the rest can go on: its
/// numbers are not finite, or the truth does not cover it. Any other failure refuses the file.
class Unusable : public Error {
public:
    using Error::Error;
};

/// Gathers a set, the truth first.
class Builder {
public:
    DetectionSet& set() { return set_; }
    Misgivings& misgivings() { return misgivings_; }

    /// For a truth that lists its images and classes; others are then unknown.
    void list(std::vector<DetectedImage> images, std::vector<DetectedClass> classes);
    bool isListed() const { return isListed_; }
    /// From now on its images and classes can be found by name, and its objects by image.
    void endTruth();

    /// By id, which is a JSON text, or else by name. Null when there is none yet.
    const DetectedImage* findImage(const std::string& id) const;
    /// One of the truth's, by a path with or without its folders and ending.
    const DetectedImage* findFile(const std::string& path) const;
    bool knowsCategory(const std::string& id) const { return findCategory(id) >= 0; }
    /// Where the truth has but one class, or objects of only one.
    std::optional<std::int32_t> onlyTrueClass() const { return onlyTrueClass_; }
    /// By id, adding it unless the truth has listed them all.
    std::int32_t image(const std::string& id);
    std::int32_t newImage(const std::string& id);
    /// Likewise; -1 for one that is not listed, which `add` leaves out.
    std::int32_t category(const std::string& id, const std::string& name = {});

    /// Makes it an oriented box with these four corners. Its record must be set.
    void turn(Side side, Detection& object, const kernels::Ring& corners);
    /// Notes the corners of a true object's mask, in case the detections are oriented boxes.
    void offerCorners(Detection& truth, const kernels::Ring& corners);

    /// `name` says where the record is, and is asked for only at a fault.
    void add(Side side, const std::function<Detection()>& make,
             const std::function<std::string()>& name);
    /// Towards a notice with a count and the first offender.
    void count(const std::string& what, const std::function<std::string()>& name);

    /// `sizeOf` is asked only for coordinates from 0 to 1, and gives 0 for a missing image.
    DetectionSet finish(const std::function<Size3(const DetectedImage&)>& sizeOf) &&;

private:
    struct Tally {
        std::string what;
        Index count = 0;
        std::string first;
    };
    /// Ids and names; -1 for a name that several have.
    using Places = std::unordered_map<std::string, std::int32_t>;

    static std::int32_t find(const Places& places, const std::string& id);
    std::int32_t findCategory(const std::string& id) const;
    void enterNames();
    void noteClassesWithoutTruth();

    DetectionSet set_;
    bool isListed_ = false;
    Places imagePlaces_;
    Places classPlaces_;
    std::optional<std::int32_t> onlyTrueClass_;
    std::vector<Tally> tallies_;
    Misgivings misgivings_;
    std::string firstFaultOfTruth_;
    /// What the latest failure could not find.
    std::string unknown_;
};

/// The id of what a file knows by name alone. Throws for text that is not UTF-8.
std::string idOfName(const std::string& name);

/// Throws Unusable unless it fits float32, in which suppression works.
void checkFinite(const DetectedBox& box);

/// These throw Error with a bare cause where the whole file is unfit.
void addCocoTruth(Builder& builder, std::string_view text);
/// `plain` is what `plainBoxesIn` gave for the text.
void addCocoResults(Builder& builder, std::string text,
                    const std::optional<std::vector<PlainBox>>& plain, const Device& cpu);
Sheet sheetOfBoxes(std::string_view text);
/// `other` is the other side's table, or null.
void addCsvBoxes(Builder& builder, Side side, const Sheet& sheet, const Sheet* other);
/// `truth` is what this returned for the truth, or empty.
yolo::Description addYoloFiles(Builder& builder, Side side, const DetectionFiles& files,
                               const yolo::Description& truth, const Device& cpu);

} // namespace voxcaliper::detections
