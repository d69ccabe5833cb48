#pragma once

#include "engine/layer_style.h"
#include "engine/source.h"

namespace voxcaliper {

/// A line drawn by hand. Its ends are voxel coordinates of the main image, so it stays in place
/// when that is calibrated.
struct Ruler {
    Vec3 from{};
    Vec3 to{};

    bool operator==(const Ruler&) const = default;

    double lengthIn(const Geometry& grid) const {
        return length(grid.positionOf(to) - grid.positionOf(from));
    }
};

/// One case of a study: its sources by role, main one first, and what was done to it by hand.
struct Item {
    std::vector<Source> sources;
    std::vector<Edit> edits;
    std::vector<Ruler> rulers;
    Labelling labelling;
    /// Among the document's detections, as a JSON text.
    std::string imageId;
    /// Of the main source's file when it was last read, so that a study can do without that file.
    std::optional<Geometry> grid;

    bool operator==(const Item&) const = default;

    bool hasCorrections() const {
        return !edits.empty() || !rulers.empty() || !labelling.objects.empty() || labelling.isDone;
    }
    /// Throws Error when no source has the role.
    const Source& source(const Ref& role) const;
    Source& source(const Ref& role);
    /// Gives the source the first free role.
    void addSource(Source source);
};

/// A list whose copies share it, and share every item that a change leaves alone.
class Items {
public:
    Items() = default;
    explicit Items(std::vector<Item> items);

    bool operator==(const Items& other) const;

    std::size_t size() const { return list_->size(); }
    const Item& operator[](std::size_t index) const { return *list_->at(index); }
    void replace(std::size_t index, Item item);

private:
    using List = std::vector<std::shared_ptr<const Item>>;
    std::shared_ptr<const List> list_ = std::make_shared<List>();
};

/// Of a document's detection files when they were last read; empty before.
struct DetectionDigests {
    std::string results;
    std::string truth;

    bool operator==(const DetectionDigests&) const = default;
};

/// All that the user has set up: one pipeline over any number of items. A cheap value, which the
/// engine thread gets a copy of and the history keeps snapshots of.
struct Document {
    /// The task that the pipeline started from; empty for none.
    std::string task;
    Pipeline pipeline;
    /// Only the layers that the user has restyled.
    std::map<Ref, LayerStyle> styles;
    Items items;
    std::size_t currentItem = 0;
    Classes classes;
    DetectionFiles detections;
    DetectionDigests detectionDigests;

    bool operator==(const Document&) const = default;

    bool isEmpty() const { return items.size() == 0; }
    const Item& item() const { return items[currentItem]; }
    /// Stays the same through every edit, until another image or project is opened; 0 when empty.
    std::uint64_t opening() const { return isEmpty() ? 0 : items[0].sources.front().opening; }
    /// Likewise, until another item is shown.
    std::uint64_t itemOpening() const { return isEmpty() ? 0 : item().sources.front().opening; }

    void changeItem(const std::function<void(Item&)>& change);

    /// What the user calls a source or an output.
    std::string nameOf(const Ref& ref) const;
    /// The styles of the old steps' layers go with them.
    void replaceSteps(const std::string& newTask, const Pipeline& steps);
    void removeStep(const std::string& id);
    /// Removes a source other than the main one from the current item.
    void removeSource(const Ref& role);
};

} // namespace voxcaliper
