#pragma once

#include "engine/detections/set.h"

#include <unordered_map>

/// What the readers of detections share. A record's failures throw Error with a cause that
/// completes "it has ...".
namespace voxcaliper::detections {

enum class Side { Truth, Results };

/// Gathers a set, the truth first.
class Builder {
public:
    DetectionSet& set() { return set_; }

    /// For a truth that lists its images and classes; others are then unknown.
    void list(std::vector<DetectedImage> images, std::vector<DetectedClass> classes);
    bool isListed() const { return isListed_; }
    /// From now on its images and classes can be found by name.
    void endTruth();

    /// By id, which is a JSON text, or else by name. Null when there is none yet.
    const DetectedImage* findImage(const std::string& id) const;
    /// One of the truth's, by a path with or without its folders and ending.
    const DetectedImage* findFile(const std::string& path) const;
    bool knowsCategory(const std::string& id) const { return find(classPlaces_, id) >= 0; }
    /// By id, adding it unless the truth has listed them all.
    std::int32_t image(const std::string& id);
    std::int32_t category(const std::string& id, const std::string& name = {});

    /// `name` says where the record is, and is asked for only at a fault.
    void add(Side side, const std::function<Detection()>& make,
             const std::function<std::string()>& name);
    /// Towards a notice with a count and the first offender.
    void count(const std::string& what, const std::function<std::string()>& name);

    DetectionSet finish() &&;

private:
    struct Tally {
        std::string what;
        Index count = 0;
        std::string first;
    };
    /// Ids and names; -1 for a name that several have.
    using Places = std::unordered_map<std::string, std::int32_t>;

    static std::int32_t find(const Places& places, const std::string& id);
    void noteClassesWithoutTruth();
    void fitMasks(DetectionList& list) const;
    void sort(DetectionList& list) const;

    DetectionSet set_;
    bool isListed_ = false;
    Places imagePlaces_;
    Places classPlaces_;
    std::vector<Tally> tallies_;
    /// What the latest failure could not find.
    std::string unknown_;
};

/// The id of what a file knows by name alone. Throws for text that is not UTF-8.
std::string idOfName(const std::string& name);

/// Of a CSV: the box's and then the score's.
std::vector<std::size_t> numberColumnsOf(const Sheet& sheet);

/// These throw Error with a bare cause where the whole file is unfit.
void addCocoTruth(Builder& builder, std::string_view text);
void addCocoResults(Builder& builder, std::string_view text, const Device& cpu);
void addCsvBoxes(Builder& builder, Side side, std::string_view text);
void addYoloFiles(Builder& builder, Side side, const DetectionFiles& files, const Device& cpu);

} // namespace voxcaliper::detections
