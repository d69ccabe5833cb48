#include "engine/document.h"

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

void Document::changeItem(const std::function<void(Item&)>& change) {
    if (isEmpty()) {
        throw Error("The image has been closed.");
    }
    Item changed = item();
    change(changed);
    items.replace(currentItem, std::move(changed));
}

std::string Document::nameOf(const Ref& ref) const {
    if (namesSource(ref)) {
        return item().source(ref).name();
    }
    const auto [step, output] = pipeline.producerOf(ref);
    return step->label(step->operation->outputs[output]);
}

void Document::replaceSteps(const std::string& newTask, const Pipeline& steps) {
    task = newTask;
    pipeline = steps;
    std::erase_if(styles, [](const auto& style) { return !namesSource(style.first); });
}

void Document::removeStep(const std::string& id) {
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
