#include "engine/io/dicom/attributes.h"

#include <dcmtk/dcmdata/dcsequen.h>

#include <charconv>
#include <ranges>

namespace voxcaliper::io {

std::string textOf(DcmItem& item, const DcmTagKey& tag, bool isDeep) {
    OFString text;
    item.findAndGetOFStringArray(tag, text, isDeep);
    return {text.c_str()};
}

std::vector<double> numbersOf(DcmItem& item, const DcmTagKey& tag) {
    if (!item.tagExists(tag)) {
        return {};
    }
    // Asking a long decimal string for its values one by one takes quadratic time.
    const char* stored = nullptr;
    std::string text =
        item.findAndGetString(tag, stored).good() && stored ? stored : textOf(item, tag);
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '+'; });
    // Some programs write their locale's decimal mark.
    std::ranges::replace(text, ',', '.');
    std::vector<double> numbers;
    for (const auto word : std::views::split(std::string_view(text), '\\')) {
        const auto [end, status] =
            std::from_chars(word.begin(), word.end(), numbers.emplace_back());
        if (status != std::errc() || end != word.end() || !std::isfinite(numbers.back())) {
            return {};
        }
    }
    return numbers;
}

double numberOf(DcmItem& item, const DcmTagKey& tag, double otherwise) {
    const std::vector<double> numbers = numbersOf(item, tag);
    return numbers.empty() ? otherwise : numbers.front();
}

int wholeNumberOf(DcmItem& item, const DcmTagKey& tag, int otherwise) {
    return static_cast<int>(std::clamp(numberOf(item, tag, otherwise), -2e9, 2e9));
}

std::vector<DcmItem*> itemsOf(DcmItem& item, const DcmTagKey& tag) {
    std::vector<DcmItem*> items;
    DcmSequenceOfItems* sequence = nullptr;
    if (item.findAndGetSequence(tag, sequence).good() && sequence != nullptr) {
        for (DcmObject* next = nullptr; (next = sequence->nextInContainer(next)) != nullptr;) {
            items.push_back(dynamic_cast<DcmItem*>(next));
        }
    }
    return items;
}

std::array<double, 2> spacingOf(DcmItem& item, const DcmTagKey& tag) {
    const std::vector<double> spacing = numbersOf(item, tag);
    if (spacing.size() != 2 || std::ranges::min(spacing) <= 0) {
        return {};
    }
    return {spacing[1], spacing[0]};
}

std::vector<DcmItem*> FrameScope::items(const DcmTagKey& group) const {
    for (DcmItem* groups : {own, shared}) {
        if (auto found = groups ? itemsOf(*groups, group) : std::vector<DcmItem*>();
            !found.empty()) {
            return found;
        }
    }
    return itemsOf(file, group);
}

DcmItem& FrameScope::holder(const DcmTagKey& group, const DcmTagKey& tag) const {
    for (DcmItem* groups : {own, shared}) {
        for (DcmItem* item : groups ? itemsOf(*groups, group) : std::vector<DcmItem*>()) {
            if (item->tagExistsWithValue(tag)) {
                return *item;
            }
        }
    }
    return file;
}

} // namespace voxcaliper::io
