#pragma once

#include "engine/data/layer_style.h"
#include "engine/graph/attachments.h"
#include "engine/graph/source.h"

namespace voxcaliper {

/// One case of a study: its sources by role, main one first, and what was done to it by hand.
struct Item {
    std::vector<Source> sources;
    std::vector<Edit> edits;
    Attachments attached;
    /// Of the main source's file when it was last read, so that a study can do without that file.
    std::optional<Geometry> grid;

    bool operator==(const Item&) const = default;

    bool hasCorrections() const { return !edits.empty() || attached.holdsHandWork(); }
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
    /// An item stays where there is no replacement for it.
    void change(const std::function<std::optional<Item>(const Item&)>& replacementOf);

private:
    using List = std::vector<std::shared_ptr<const Item>>;
    std::shared_ptr<const List> list_ = std::make_shared<List>();
};

/// All that the user has set up: one pipeline over any number of items. A cheap value, which the
/// engine thread gets a copy of and the history keeps snapshots of.
struct Document {

    Pipeline pipeline;
    /// Only the layers that the user has restyled.
    std::map<Ref, LayerStyle> styles;
    Items items;
    std::size_t currentItem = 0;
    Attachments attached;

    bool operator==(const Document&) const = default;

    bool isEmpty() const { return items.size() == 0; }
    const Item& item() const { return items[currentItem]; }
    /// Stays the same through every edit, until another image or project is opened; 0 when empty.
    std::uint64_t opening() const { return isEmpty() ? 0 : items[0].sources.front().opening; }
    /// Likewise, until another item is shown.
    std::uint64_t itemOpening() const { return isEmpty() ? 0 : item().sources.front().opening; }

    void changeItem(const std::function<void(Item&)>& change);
    /// In every item.
    void changeEdits(const std::function<void(std::vector<Edit>&)>& change);

    /// What the user calls a source or an output.
    std::string nameOf(const Ref& ref) const;
    /// What the user has set for a step that follows the window; otherwise nothing.
    std::optional<ValueRange> windowFor(const Step& step) const;
    /// Its hand work and the styles of its layers go with it.
    void removeStep(const std::string& id);
    /// Removes a source other than the main one from the current item.
    void removeSource(const Ref& role);
};

} // namespace voxcaliper
