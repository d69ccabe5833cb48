#include "ui/tasks/labelling/label_state.h"

#include "engine/annotations/strokes.h"
#include "kernels/runtime/error.h"
#include "ui/session/session.h"
#include "ui/tools/tool_box.h"

namespace voxcaliper::ui {

LabelState::LabelState(Session& session, const ToolBox& tools)
    : QObject(&session), session_(session), tools_(tools) {
    connect(&tools, &ToolBox::offersChanged, this, &LabelState::takeDocument);
}

bool LabelState::isOffered() const {
    return tools_.offered("paint").spec != nullptr;
}

const Labelling& LabelState::labelling() const {
    static const Labelling none;
    return session_.document().isEmpty() ? none
                                         : session_.document().item().attached.get<Labelling>();
}

const Annotation* LabelState::object() const {
    return index_ && *index_ < labelling().objects.size() ? &labelling().objects[*index_] : nullptr;
}

const Category* LabelState::category() const {
    const auto& classes = session_.document().attached.get<Classes>();
    const Category* chosen = classes.find(object() != nullptr ? object()->category : category_);
    return chosen != nullptr || classes.categories.empty() ? chosen : classes.categories.data();
}

// Undo may put an object back before the selected one, so a new count ends the selection.
void LabelState::takeDocument() {
    const std::uint64_t opening = session_.document().itemOpening();
    if (opening != opening_ || labelling().objects.size() != count_) {
        index_.reset();
    }
    opening_ = opening;
    count_ = labelling().objects.size();
    emit changed();
}

void LabelState::select(std::optional<std::size_t> index) {
    index_ = index;
    if (object() != nullptr) {
        category_ = object()->category;
    }
    emit changed();
}

void LabelState::chooseCategory(const std::string& id) {
    category_ = id;
    select(std::nullopt);
}

void LabelState::changeBrush(const std::function<void(Brush&)>& change) {
    const Brush before = brush_;
    change(brush_);
    brush_.radius = std::clamp(brush_.radius, 0, largestRadius);
    if (brush_ != before) {
        emit changed();
    }
}

void LabelState::apply(const QString& label, Stroke stroke) {
    stroke.category = category_;
    stroke.locksOthers = brush_.locksOthers;
    std::optional<std::size_t> changedObject = index_;
    session_.edit(label,
                  [&](Document& document) { changedObject = applyStroke(document, stroke); });
    select(changedObject);
}

void LabelState::changeObject(const QString& label,
                              const std::function<void(Annotation&)>& change) {
    if (const std::optional<std::size_t> index = index_) {
        session_.edit(label, [&](Document& document) {
            document.changeItem(
                [&](Item& item) { change(item.attached.change<Labelling>().objects.at(*index)); });
        });
    }
}

void LabelState::removeObject() {
    if (const std::optional<std::size_t> index = index_) {
        session_.edit(tr("Delete object"), [&](Document& document) {
            document.changeItem([&](Item& item) {
                std::vector<Annotation>& objects = item.attached.change<Labelling>().objects;
                objects.erase(objects.begin() + static_cast<std::ptrdiff_t>(*index));
            });
        });
    }
}

void LabelState::fillBetweenSlices() {
    if (object() == nullptr) {
        emit session_.informed(tr("First select the object that you want to fill between slices."));
        return;
    }
    const auto between = std::make_shared<Slices>();
    const Shape shape = object()->shape;
    const auto work = [=](Evaluator& evaluator, const Device& device) {
        const Geometry grid =
            evaluator.allChannels(Ref(mainRole), evaluator.document().currentItem).geometry;
        evaluator.document().item().attached.get<Labelling>().checkFits(grid.size);
        *between = betweenSlices(shape.voxels(grid.size), grid, device.cpu());
    };
    session_.run("Filling between slices", work, [=, this] {
        const std::vector<Annotation>& objects = labelling().objects;
        const auto same = std::ranges::find(
            objects, shape.serial(), [](const Annotation& own) { return own.shape.serial(); });
        if (same != objects.end()) {
            const std::optional<std::size_t> selected = index_;
            apply(tr("Fill between slices"), {Shape(*between), labelling().size,
                                              static_cast<std::size_t>(same - objects.begin())});
            select(selected);
        } else {
            emit session_.informed(
                tr("The object changed in the meantime, so nothing was filled. Try again."));
        }
    });
}

void LabelState::goToItem(Index item) {
    const auto last = std::max(static_cast<Index>(session_.document().items.size()) - 1, Index{0});
    session_.showItem(std::clamp(item, Index{0}, last));
}

void LabelState::toggleDone() {
    session_.edit(tr("Mark as done"), [](Document& document) {
        document.changeItem([](Item& item) { item.attached.change<Labelling>().isDone ^= true; });
        if (document.item().attached.get<Labelling>().isDone &&
            document.currentItem + 1 < document.items.size()) {
            ++document.currentItem;
        }
    });
}

} // namespace voxcaliper::ui
