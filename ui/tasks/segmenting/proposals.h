#pragma once

#include "ui/tasks/labelling/label_state.h"

namespace voxcaliper::ui {

/// What a tool has made of the user's prompts. Each result goes into the segments at once, as one
/// undo step, and takes the place of the one before it. Undo brings back the earlier prompt too.
template <class Prompt>
class Proposals {
public:
    struct Part {
        /// Nothing for one that has yet to be made.
        std::optional<std::size_t> object;
        /// What it had before the first prompt, and has now.
        Slices before;
        Shape now;
    };

    struct Proposal {
        Prompt prompt;
        std::vector<Part> parts;
        /// The others, that have lost voxels to those.
        std::vector<Part> losers;
    };

    explicit Proposals(LabelState& state) : state_(state) {}

    /// The last whose objects are as it left them; null where there is none.
    const Proposal* current() const {
        const auto found = std::ranges::find_if(made_.rbegin(), made_.rend(),
                                                std::bind_front(&Proposals::holds, this));
        return found == made_.rend() ? nullptr : &*found;
    }

    /// For the selected object, or else for a new one.
    Part partOfSelected() const {
        const std::optional<std::size_t> object = state_.index();
        return object ? Part{object, state_.voxelsOf(*object),
                             state_.labelling().objects[*object].shape}
                      : Part();
    }

    /// With a mask for each part. Returns false, and changes nothing, where its objects have
    /// changed meanwhile or a new one would be empty.
    bool commit(const QString& label, Proposal proposal, const std::vector<Slices>& masks) {
        if (!holds(proposal)) {
            return false;
        }
        Segments wanted = state_.segments();
        std::optional<std::size_t> selected = state_.index();
        for (const Part& part : allOf(proposal)) {
            if (part.object) {
                wanted.labelling.objects[*part.object].reshape(Shape(part.before));
            }
        }
        const Labelling before = wanted.labelling;
        for (std::size_t i = 0; i < masks.size(); ++i) {
            Part& part = proposal.parts[i];
            const bool isNew = !part.object;
            const Slices mask = state_.isExclusive()
                                    ? sparingWholeObjects(masks[i], wanted.labelling, part.object)
                                    : masks[i];
            part.object = applyStroke(wanted, state_.strokeOf(Shape(mask), part.object));
            if (!part.object || wanted.labelling.objects[*part.object].shape == Shape()) {
                return false;
            }
            selected = isNew ? part.object : selected;
        }
        state_.change(label, [&](Segments& segments) {
            segments = wanted;
            return selected;
        });
        const std::vector<Annotation>& now = state_.labelling().objects;
        if (now.size() != wanted.labelling.objects.size()) {
            return true;
        }
        for (Part& part : proposal.parts) {
            part.now = now[part.object.value_or(0)].shape;
        }
        proposal.losers.clear();
        for (std::size_t i = 0; i < before.objects.size(); ++i) {
            if (now[i].shape != before.objects[i].shape &&
                std::ranges::count(proposal.parts, i, &Part::object) == 0) {
                proposal.losers.push_back(
                    {i, before.objects[i].shape.voxels(before.size), now[i].shape});
            }
        }
        made_.push_back(std::move(proposal));
        return true;
    }

    void forget() { made_.clear(); }

private:
    /// An object that is both has its first voxels among the losers, so those come last.
    static std::vector<Part> allOf(const Proposal& proposal) {
        std::vector<Part> all = proposal.parts;
        all.insert(all.end(), proposal.losers.begin(), proposal.losers.end());
        return all;
    }

    bool holds(const Proposal& proposal) const {
        const std::vector<Annotation>& objects = state_.labelling().objects;
        return std::ranges::all_of(allOf(proposal), [&](const Part& part) {
            return !part.object ||
                   (*part.object < objects.size() && objects[*part.object].shape == part.now);
        });
    }

    LabelState& state_;
    std::vector<Proposal> made_;
};

} // namespace voxcaliper::ui
