#include "ui/tasks/labelling/label_state.h"

#include "engine/data/grids.h"
#include "kernels/runtime/error.h"
#include "ui/session/session.h"
#include "ui/tools/tool_box.h"

namespace voxcaliper::ui {

LabelState::LabelState(Session& session, const ToolBox& tools)
    : QObject(&session), session_(session), tools_(tools) {
    connect(&tools, &ToolBox::offersChanged, this, &LabelState::takeDocument);
    // The list may still be laid out while the window is destroyed.
    connect(&tools, &QObject::destroyed, this, [this] { offer_ = {}; });
    connect(&session, &Session::previewChanged, this, &LabelState::takeDocument);
}

bool LabelState::isOffered() const {
    return tools_.offered("paint").spec != nullptr;
}

bool LabelState::editsStep() const {
    const Pipeline& pipeline = session_.document().pipeline;
    return pipeline.has(offer_.step) && pipeline.step(offer_.step).operation->isEditor;
}

bool LabelState::isReady() const {
    return offer_.spec != nullptr && session_.showsCurrentItem() && (found_ || !editsStep());
}

bool LabelState::hasClasses() const {
    return !editsStep() && taskOf(session_.document()) == labelTask;
}

Ref LabelState::layer() const {
    return session_.document().pipeline.step(offer_.step).mainOutput();
}

HandWork LabelState::handWork() const {
    const Document& document = session_.document();
    const Step& step = document.pipeline.step(offer_.step);
    return {session_.preview()->sources.at(Ref(mainRole)).geometry,
            editsFor(document.pipeline, step, step.operation->attached.front(), document.item())};
}

void LabelState::takeSegments() {
    const auto& preview = session_.preview();
    const bool isShown = isOffered() && session_.showsCurrentItem();
    grid_ = isShown ? preview->sources.at(Ref(mainRole)).geometry : Geometry();
    if (!editsStep()) {
        found_.reset();
        segments_ = isOffered() && !session_.document().isEmpty() ? segmentsIn(session_.document())
                                                                  : Segments();
        return;
    }
    const auto found = isShown ? heldIn<Found>(preview->outputOf(offer_.step + ".found")) : nullptr;
    const HandWork work = found ? handWork() : HandWork();
    try {
        if (found != found_ || work.edits != edits_ || !found) {
            segments_ = found ? corrected(*found, work) : Segments();
        }
        found_ = found;
        edits_ = work.edits;
    } catch (const Error&) { // The step reports it.
        found_.reset();
        segments_ = {};
    }
    if (found_) {
        const double ratio = unitRatio(found_->grid, grid_);
        const std::string unit = grid_.unit;
        grid_ = found_->grid;
        grid_.spacing = grid_.spacing * ratio;
        grid_.origin = grid_.origin * ratio;
        grid_.unit = unit;
    }
}

// Undo may put an object back before the selected one, so a new count ends the selection.
void LabelState::takeDocument() {
    offer_ = tools_.offered("paint");
    takeSegments();
    if (std::get<0>(listed_) != session_.document().itemOpening() && !hasClasses()) {
        brush_.isLimited = false; // Another image's values may mean something else.
        brush_.range.reset();
    }
    const std::tuple listed{session_.document().itemOpening(), offer_.step,
                            labelling().objects.size()};
    if (std::exchange(listed_, listed) != listed || isMask()) {
        index_ = isMask() ? std::optional<std::size_t>(0) : std::nullopt;
    }
    if (!isOffered()) {
        placed_ = {};
    }
    emit changed();
}

Slices LabelState::voxelsOf(std::size_t object) const {
    return labelling().objects.at(object).shape.voxels(labelling().size);
}

const Annotation* LabelState::object() const {
    return index_ && *index_ < labelling().objects.size() ? &labelling().objects[*index_] : nullptr;
}

const Category* LabelState::category() const {
    const Classes& classes = segments_.classes;
    const Category* chosen = classes.find(object() != nullptr ? object()->category : category_);
    return chosen != nullptr || classes.categories.empty() ? chosen : classes.categories.data();
}

Rgb LabelState::strokeColour() const {
    const bool isKnown = category() != nullptr && (hasClasses() || object() != nullptr);
    return isKnown ? category()->colour : labelColour(std::ssize(labelling().objects) + 1);
}

void LabelState::select(std::optional<std::size_t> index) {
    index_ = isMask() ? 0 : index;
    isStartingNew_ = false;
    if (object() != nullptr) {
        category_ = object()->category;
    }
    emit changed();
}

void LabelState::startNew() {
    select(std::nullopt);
    isStartingNew_ = true;
}

void LabelState::chooseCategory(const std::string& id) {
    category_ = id;
    select(std::nullopt);
}

void LabelState::change(const QString& label,
                        const std::function<std::optional<std::size_t>(Segments&)>& change) {
    if (!isReady()) {
        return;
    }
    std::optional<std::size_t> selected = index_;
    std::string id;
    session_.edit(label, [&](Document& document) {
        Segments wanted = segments_;
        selected = change(wanted);
        if (!found_) {
            setSegments(document, std::move(wanted));
            return;
        }
        if (wanted.labelling == labelling() && wanted.classes == segments_.classes) {
            return;
        }
        const Edit edit = madeWith(offer_, correctionFor(*found_, handWork(), wanted), document);
        id = selected ? wanted.labelling.objects.at(*selected).id : "";
        document.changeItem([&](Item& item) {
            std::erase_if(item.edits, [&](const Edit& own) {
                return own.step == edit.step && own.time == edit.time;
            });
            item.edits.push_back(edit);
        });
    });
    if (const std::vector<Annotation>& objects = labelling().objects; !id.empty()) {
        selected = std::ranges::find(objects, id, &Annotation::id) - objects.begin();
    }
    select(selected < labelling().objects.size() ? selected : std::nullopt);
}

Stroke LabelState::strokeOf(Shape shape, std::optional<std::size_t> object, bool erases) const {
    return {.shape = std::move(shape),
            .size = grid_.size,
            .object = isMask() ? 0 : object,
            .category = hasClasses() ? std::optional(category_) : std::nullopt,
            .erases = erases,
            .locksOthers = brush_.locksOthers,
            .takesFromOthers = isExclusive() && !isPartition()};
}

void LabelState::apply(const QString& label, const Stroke& stroke) {
    change(label, [&](Segments& segments) { return applyStroke(segments, stroke); });
}

void LabelState::changeObject(const QString& label,
                              const std::function<void(Annotation&)>& change) {
    if (const std::optional<std::size_t> index = index_) {
        this->change(label, [&](Segments& segments) {
            change(segments.labelling.objects.at(*index));
            return index;
        });
    }
}

void LabelState::removeObject() {
    if (const std::optional<std::size_t> index = index_) {
        change(tr("Delete object"), [&](Segments& segments) {
            std::vector<Annotation>& objects = segments.labelling.objects;
            objects.erase(objects.begin() + static_cast<std::ptrdiff_t>(*index));
            return std::nullopt;
        });
    }
}

void LabelState::reshape(const QString& label, const std::vector<std::size_t>& objects,
                         const std::function<Slices(const Slices&, const Device&)>& work) {
    const auto results = std::make_shared<std::vector<Slices>>();
    const auto compute = [=, before = labelling(), size = grid_.size](Evaluator& evaluator,
                                                                      const Device& device) {
        before.checkFits(size);
        evaluator.tryOnDevice(device, [&](const Device& chosen) {
            results->clear();
            for (const std::size_t object : objects) {
                results->push_back(work(before.objects[object].shape.voxels(size), chosen));
            }
        });
    };
    session_.run(label.toStdString(), compute, [=, this, before = labelling(), listed = listed_] {
        const auto isAsBefore = [&](std::size_t i) {
            return labelling().objects[i].shape == before.objects[i].shape;
        };
        if (listed != listed_ || !std::ranges::all_of(objects, isAsBefore)) {
            emit session_.informed(
                tr("The object changed in the meantime, so nothing was done. Try again."));
            return;
        }
        change(label, [&](Segments& segments) {
            for (std::size_t i = objects.size(); i-- > 0;) {
                const Slices own = voxelsOf(objects[i]);
                using enum kernels::Combination;
                Stroke gain = strokeOf(Shape(combined((*results)[i], own, Difference)), objects[i]);
                gain.locksOthers =
                    !gain.shape.slices().empty() && (gain.locksOthers || isExclusive());
                gain.takesFromOthers = false;
                applyStroke(segments, gain);
                applyStroke(segments, strokeOf(Shape(combined(own, (*results)[i], Difference)),
                                               objects[i], true));
            }
            return segments.labelling.objects.size() == before.objects.size() ? index_
                                                                              : std::nullopt;
        });
    });
}

void LabelState::reshapeSelected(const QString& label,
                                 const std::function<Slices(const Slices&, const Device&)>& work) {
    if (const auto chosen = labelling().objects.size() == 1 ? 0 : index_; chosen && isReady()) {
        reshape(label, {*chosen}, work);
    } else {
        emit session_.informed(tr("First select the object, in the list or with the Pointer."));
    }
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
