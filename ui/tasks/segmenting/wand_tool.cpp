#include "engine/segments/growing.h"
#include "ui/tasks/labelling/brush_options.h"
#include "ui/tasks/labelling/paint_marks.h"
#include "ui/tasks/segmenting/proposals.h"
#include "ui/tasks/segmenting/segment_tool.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QLabel>

namespace voxcaliper::ui {

namespace wand_tool {
namespace {

struct Click {
    Slices seed;
    Wand wand;
    /// The bridge as the user has typed it.
    std::optional<double> bridge;
};

/// A press shows what the click takes, a drag scales its tolerance, and the release keeps it.
class WandTool : public SegmentTool {
public:
    explicit WandTool(const EditorSite& site) : SegmentTool(site), proposals_(state_) {
        const auto add = [this](const char* name, const QString& label, const QString& help,
                                std::optional<double> Wand::* member) {
            auto* field = new NumberField(
                name, label, [=, this](double value) { retune(member, std::max(value, 0.0)); });
            QWidget* row = fieldRow(makeLabel(label), {field});
            row->setToolTip(help);
            layout_->addWidget(row);
            return field;
        };
        tolerance_ =
            add("wand.tolerance", tr("Tolerance"),
                tr("How far values may lie from those at the last click."), &Wand::tolerance);
        bridge_ =
            add("wand.bridge", tr("Stop leaks up to a width of"),
                tr("Raise it if the last click leaks through a narrow passage."), &Wand::bridge);
    }

    bool giveUp() override {
        views_.repaintSlices();
        shown_.clear();
        pressed_.reset();
        return !std::exchange(waiting_, {}).empty();
    }

protected:
    void point(const Pointer& pointer) override {
        if (const std::optional<Voxel> voxel = voxelAt(pointer); pointer.isPress() && voxel) {
            pressed_ = pointer.pixel;
            const Slices seed = brushStroke(state_.grid(), asPoint(*voxel), asPoint(*voxel), 0, {});
            waiting_.push_back(std::make_shared<Gesture>(Gesture{{{seed}}}));
        } else if (pressed_ && pointer.phase != Pointer::Phase::Leave && !waiting_.empty()) {
            constexpr double clickPixels = 4;
            constexpr double pixelsPerDoubling = 70;
            const double drag = pointer.pixel.x() - pressed_->x();
            waiting_.back()->factor =
                std::abs(drag) < clickPixels ? 1 : std::exp2(drag / pixelsPerDoubling);
            if (pointer.phase == Pointer::Phase::Release) {
                waiting_.back()->isOver = true;
                pressed_.reset();
            }
        }
        next();
    }

    void next() override {
        if (waiting_.empty() || isComputing()) {
            return;
        }
        const std::shared_ptr<Gesture> gesture = waiting_.front();
        if (gesture->hasFailed) {
            waiting_.pop_front();
            next();
        } else if (gesture->computedFactor != gesture->factor) {
            grow(gesture);
        } else if (gesture->isOver) {
            waiting_.pop_front();
            keep(*gesture);
            next();
        }
    }

    void draw(QPainter& painter, const Slice& slice) const override {
        QColor fill = toColour(state_.strokeColour());
        fill.setAlphaF(0.45F);
        paintVoxels(painter, slice, shown_, fill, Qt::white);
    }

    void refresh() override {
        const auto* last = proposals_.current();
        options_->setEnabled(last != nullptr);
        if (last != nullptr) {
            display(last->prompt.wand);
        }
        showUnit(tolerance_->parentWidget(), state_.shownImage().image.valueUnit);
        showUnit(bridge_->parentWidget(), state_.grid().unit);
    }

private:
    struct Gesture {
        /// With no parts for a new click.
        Proposals<Click>::Proposal proposal;
        double factor = 1;
        bool isOver = false;
        /// Until its work is done.
        bool hasFailed = false;
        std::optional<double> computedFactor;
        Slices mask;
    };

    void display(const Wand& wand) {
        tolerance_->display(wand.tolerance.value_or(0));
        bridge_->display(wand.bridge.value_or(0));
    }

    void grow(const std::shared_ptr<Gesture>& gesture) {
        const Click& click = gesture->proposal.prompt;
        const double factor = click.wand.tolerance ? gesture->factor : 1;
        Wand wanted{click.wand.tolerance, click.bridge};
        if (wanted.tolerance) {
            *wanted.tolerance *= factor / gesture->computedFactor.value_or(1);
        }
        const auto made = std::make_shared<std::pair<Slices, Wand>>(Slices(), wanted);
        gesture->hasFailed = true;
        compute(
            "Growing",
            [made, seed = click.seed, image = state_.shownImage()](const Device& device) {
                made->first = grownWithinTolerance(image, seed, made->second, device);
            },
            [=, this] {
                std::tie(gesture->mask, gesture->proposal.prompt.wand) = *made;
                gesture->hasFailed = false;
                gesture->computedFactor = factor;
                shown_ = waiting_.empty() ? Slices() : gesture->mask;
                display(made->second);
                views_.repaintSlices();
            });
    }

    void keep(Gesture& gesture) {
        if (gesture.proposal.parts.empty()) {
            gesture.proposal.parts = {proposals_.partOfSelected()};
        }
        // The change must not give up a later click.
        const auto later = std::pair(std::exchange(waiting_, {}), pressed_);
        if (!proposals_.commit(tr("Wand"), gesture.proposal, {gesture.mask})) {
            emit session_.informed(
                tr("Nothing was added, because that belongs to another segment."));
        }
        std::tie(waiting_, pressed_) = later;
        shown_.clear();
        views_.repaintSlices();
        refresh();
    }

    void retune(std::optional<double> Wand::* member, double value) {
        if (const auto* last = proposals_.current()) {
            Click& click =
                waiting_.emplace_back(std::make_shared<Gesture>(Gesture{*last, 1, true}))
                    ->proposal.prompt;
            click.wand.*member = value;
            click.bridge = member == &Wand::bridge ? value : click.bridge;
            next();
        }
    }

    Proposals<Click> proposals_;
    NumberField* tolerance_;
    NumberField* bridge_;
    std::deque<std::shared_ptr<Gesture>> waiting_;
    std::optional<QPointF> pressed_;
    Slices shown_;
};

} // namespace
} // namespace wand_tool

std::unique_ptr<Tool> makeWandTool(const EditorSite& site) {
    return std::make_unique<wand_tool::WandTool>(site);
}

} // namespace voxcaliper::ui
