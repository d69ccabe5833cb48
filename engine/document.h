#pragma once

#include "engine/layer_style.h"
#include "engine/source.h"

namespace voxcaliper {

/// One case of a study: its sources by role, main one first, and the edits made on it.
struct Item {
    std::vector<Source> sources;
    std::vector<Edit> edits;

    bool operator==(const Item&) const = default;

    /// Throws Error when no source has the role.
    const Source& source(const Ref& role) const;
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

    bool operator==(const Document&) const = default;

    bool isEmpty() const { return items.size() == 0; }
    const Item& item() const { return items[currentItem]; }

    /// What the user calls a source or an output.
    std::string nameOf(const Ref& ref) const;
    void removeStep(const std::string& id);
    /// Removes a source other than the main one from the current item.
    void removeSource(const Ref& role);
};

} // namespace voxcaliper
