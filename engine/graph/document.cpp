#include "engine/graph/document.h"

#include "kernels/runtime/error.h"

#include <fmt/format.h>

#include <utility>

namespace voxcaliper {

const Source& Item::source(const Ref& role) const {
    const auto found = std::ranges::find(sources, role, &Source::role);
    if (found == sources.end()) {
        throw Error(fmt::format("No file is open as \"{}\".", role));
    }
    return *found;
}

Source& Item::source(const Ref& role) {
    return sources[&std::as_const(*this).source(role) - sources.data()];
}

void Item::addSource(Source source) {
    source.role = mainRole;
    for (int number = 2; std::ranges::count(sources, source.role, &Source::role) > 0; ++number) {
        source.role = fmt::format("{}{}", mainRole, number);
    }
    sources.push_back(std::move(source));
}

Items::Items(std::vector<Item> items) {
    auto list = std::make_shared<List>();
    for (Item& item : items) {
        list->push_back(std::make_shared<const Item>(std::move(item)));
    }
    list_ = std::move(list);
}

bool Items::operator==(const Items& other) const {
    return list_ == other.list_ ||
           std::ranges::equal(*list_, *other.list_,
                              [](const auto& a, const auto& b) { return a == b || *a == *b; });
}

void Items::replace(std::size_t index, Item item) {
    auto list = std::make_shared<List>(*list_);
    list->at(index) = std::make_shared<const Item>(std::move(item));
    list_ = std::move(list);
}

void Items::change(const std::function<std::optional<Item>(const Item&)>& replacementOf) {
    auto list = std::make_shared<List>(*list_);
    for (std::shared_ptr<const Item>& item : *list) {
        if (std::optional<Item> replacement = replacementOf(*item)) {
            item = std::make_shared<const Item>(std::move(*replacement));
        }
    }
    list_ = std::move(list);
}

void Document::changeItem(const std::function<void(Item&)>& change) {
    if (isEmpty()) {
        throw Error("The image has been closed.");
    }
    Item changed = item();
    change(changed);
    items.replace(currentItem, std::move(changed));
}

void Document::changeEdits(const std::function<void(std::vector<Edit>&)>& change) {
    items.change([&](const Item& item) -> std::optional<Item> {
        std::vector<Edit> edits = item.edits;
        change(edits);
        if (edits == item.edits) {
            return std::nullopt;
        }
        Item changed = item;
        changed.edits = std::move(edits);
        return changed;
    });
}

std::string Document::nameOf(const Ref& ref) const {
    if (namesSource(ref)) {
        return item().source(ref).name();
    }
    const auto [step, output] = pipeline.producerOf(ref);
    return step->label(step->operation->outputs[output]);
}

std::optional<ValueRange> Document::windowFor(const Step& step) const {
    const auto style =
        step.operation->followsWindow ? styles.find(pipeline.sourceOf(step)) : styles.end();
    return style == styles.end() ? std::nullopt : style->second.window;
}

void Document::removeStep(const std::string& id) {
    changeEdits([&](std::vector<Edit>& edits) {
        std::erase_if(edits, [&](const Edit& edit) { return edit.step == id; });
    });
    std::erase_if(styles, [&](const auto& style) { return style.first.starts_with(id + '.'); });
    pipeline.remove(id);
}

void Document::removeSource(const Ref& role) {
    changeItem([&](Item& changed) {
        std::erase_if(changed.sources, [&](const Source& source) { return source.role == role; });
    });
    std::erase_if(styles, [&](const auto& style) {
        return style.first == role || style.first.starts_with(role + channelMark);
    });
    pipeline.forgetSource(role);
}

} // namespace voxcaliper
