#include "engine/ops/finding/sections.h"

#include "engine/ops/labels/label_maps.h"
#include "kernels/runtime/parallel.h"

#include <numbers>

namespace voxcaliper {

namespace joining {
namespace {

using kernels::Label;

/// Groups of labels, each with its largest section and the slices that it spans.
class Groups {
public:
    struct Group {
        Label parent = 0;
        float largest = 0;
        int first = 0;
        int last = 0;
    };

    explicit Groups(std::vector<Group> groups) : groups_(std::move(groups)) {}

    Group& of(Label label) {
        while (groups_[label].parent != label) {
            label = groups_[label].parent = groups_[groups_[label].parent].parent;
        }
        return groups_[label];
    }

    static void join(Group& a, Group& b) {
        a = {a.parent, std::max(a.largest, b.largest), std::min(a.first, b.first),
             std::max(a.last, b.last)};
        b.parent = a.parent;
    }

private:
    std::vector<Group> groups_;
};

struct Contact {
    /// The area that the two sections share.
    float area;
    Label first;
    Label second;
};

std::int32_t starOf(const Sections& sections, Label label) {
    return sections.drawn[sections.drawn.size() - label];
}

/// Between each section and those that hold its centre in the slices beside it. Widest first.
std::vector<Contact> contactsOf(const Device& device, const Sections& sections) {
    const Size3& size = sections.labels.geometry.size;
    std::vector<Contact> contacts;
    std::vector<Index> voxels;
    for (Label label = 1; label <= sections.drawn.size(); ++label) {
        const std::int32_t star = starOf(sections, label);
        const auto along = [&](int axis) {
            const float place = (sections.stars[star].centre[axis] + 0.5F) / sections.zoom[axis];
            return std::min(static_cast<Index>(place), size[axis] - 1);
        };
        for (const Index z : {sections.slices[star] - 1, sections.slices[star] + 1}) {
            if (z >= 0 && z < size[2]) {
                voxels.push_back(linearIndex(size, {along(0), along(1), z}));
                contacts.push_back({.first = label});
            }
        }
    }
    const std::vector<Label> met = labelsAt(device, sections.labels, voxels);
    parallelFor(device, std::ssize(contacts), 1024, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            Contact& own = contacts[i];
            own.second = met[i];
            if (own.second != 0) {
                own.area = sections.stars[starOf(sections, own.first)].sharedWith(
                    sections.stars[starOf(sections, own.second)]);
            }
        }
    });
    std::erase_if(contacts, [](const Contact& own) { return own.area == 0; });
    std::ranges::stable_sort(contacts, std::greater(), &Contact::area);
    return contacts;
}

void joinAcrossSlices(const Device& device, const Sections& sections, Groups& groups) {
    constexpr float waist = 0.6F;
    for (const Contact& contact : contactsOf(device, sections)) {
        Groups::Group& a = groups.of(contact.first);
        Groups::Group& b = groups.of(contact.second);
        // Two that run side by side are two nuclei, which one slice has taken for one.
        const bool areSideBySide = std::min(a.last, b.last) - std::max(a.first, b.first) > 1;
        const bool isSliver = a.first == a.last || b.first == b.last;
        const float smaller = std::min(a.largest, b.largest);
        if (!areSideBySide && contact.area > (isSliver ? waist / 2 : waist) * smaller) {
            Groups::join(a, b);
        }
    }
}

/// Leaves each group the slices from its first bright section to its last.
void trimFaintEnds(const Sections& sections, Groups& groups) {
    constexpr double faint = 0.4;
    const auto count = static_cast<Label>(sections.drawn.size());
    std::vector<double> brightest(count + 1);
    for (Label label = 1; label <= count; ++label) {
        Groups::Group& group = groups.of(label);
        brightest[group.parent] = std::max(brightest[group.parent], sections.brightness[label]);
        group.first = std::numeric_limits<int>::max();
        group.last = 0;
    }
    for (Label label = 1; label <= count; ++label) {
        if (Groups::Group& group = groups.of(label);
            sections.brightness[label] >= faint * brightest[group.parent]) {
            group.first = std::min(group.first, sections.slices[starOf(sections, label)]);
            group.last = std::max(group.last, sections.slices[starOf(sections, label)]);
        }
    }
}

/// Where the slices are close enough for a nucleus of its width to show in several more.
bool isTooFlat(const Groups::Group& group, const Sections& sections, double typicalArea) {
    const Geometry& grid = sections.labels.geometry;
    const double pixelArea =
        grid.spacing[0] / sections.zoom[0] * grid.spacing[1] / sections.zoom[1];
    const double width = 2 * std::sqrt(typicalArea * pixelArea / std::numbers::pi);
    const bool isCut = group.first == 0 || group.last + 1 == grid.size[2];
    return !isCut && (group.last - group.first + 1) * grid.spacing[2] < 0.2 * width;
}

} // namespace
} // namespace joining

std::vector<kernels::Label> joinSections(const Device& device, const Sections& sections) {
    using namespace joining;
    std::vector<Label> labelOf(sections.stars.size());
    std::vector<Groups::Group> each(sections.drawn.size() + 1);
    double areas = 0;
    double squares = 0;
    for (Label label = 1; label < each.size(); ++label) {
        const std::int32_t star = starOf(sections, label);
        const float area = sections.stars[star].area;
        labelOf[star] = label;
        each[label] = {label, area, sections.slices[star], sections.slices[star]};
        areas += area;
        squares += 1.0 * area * area;
    }
    Groups groups(std::move(each));
    for (const auto& [first, second] : sections.lobes) {
        if (labelOf[first] != 0 && labelOf[second] != 0) {
            Groups::join(groups.of(labelOf[first]), groups.of(labelOf[second]));
        }
    }
    const bool isVolume = sections.labels.geometry.isVolume();
    if (isVolume) {
        joinAcrossSlices(device, sections, groups);
        trimFaintEnds(sections, groups);
    }
    const auto isPart = [&](std::size_t star) {
        const Groups::Group& group = groups.of(labelOf[star]);
        return labelOf[star] != 0 && sections.slices[star] >= group.first &&
               sections.slices[star] <= group.last &&
               !(isVolume && isTooFlat(group, sections, squares / areas));
    };
    std::vector<Label> objects(sections.drawn.size() + 1);
    std::vector<bool> standsOut(objects.size(), !sections.leastBrightness);
    for (std::size_t star = 0; star < labelOf.size() && sections.leastBrightness; ++star) {
        if (isPart(star) && sections.brightness[labelOf[star]] >= sections.leastBrightness) {
            standsOut[groups.of(labelOf[star]).parent] = true;
        }
    }
    Label count = 0;
    std::vector<Label> objectOfGroup(objects.size());
    for (std::size_t star = 0; star < labelOf.size(); ++star) {
        if (const Label group = groups.of(labelOf[star]).parent; isPart(star) && standsOut[group]) {
            Label& object = objectOfGroup[group];
            objects[labelOf[star]] = object = object != 0 ? object : ++count;
        }
    }
    return objects;
}

} // namespace voxcaliper
