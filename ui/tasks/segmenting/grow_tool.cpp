#include "engine/segments/growing.h"
#include "ui/tasks/labelling/paint_marks.h"
#include "ui/tasks/segmenting/proposals.h"
#include "ui/tasks/segmenting/segment_tool.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/widgets.h"

#include <QAbstractButton>
#include <QBoxLayout>
#include <QLabel>

namespace voxcaliper::ui {

namespace grow_tool {
namespace {

using enum kernels::Combination;

constexpr QColor outsideColour(70, 130, 255);

class GrowTool : public SegmentTool {
public:
    explicit GrowTool(const EditorSite& site)
        : SegmentTool(site), proposals_(state_), outside_(addSideButtons("grow")),
          status_(makeLabel({}, "help")) {
        layout_->addWidget(status_);
    }

    bool giveUp() override {
        views_.repaintSlices();
        return std::exchange(last_, std::nullopt).has_value();
    }

    bool takeKey(int key) override {
        if (key == Qt::Key_Return || key == Qt::Key_Enter) {
            forgetStrokes();
        }
        return SegmentTool::takeKey(key);
    }

protected:
    void point(const Pointer& pointer) override {
        constexpr double radiusPixels = 2.5;
        if (pointer.isPress()) {
            last_ = pointer;
            drawn_ = {{},
                      outside_->isChecked() !=
                          pointer.modifiers.testAnyFlags(Qt::ShiftModifier | Qt::AltModifier),
                      state_.index()};
        }
        if (!last_ || last_->plane.view != pointer.plane.view ||
            pointer.phase == Pointer::Phase::Leave) {
            return;
        }
        drawn_.voxels = combined(std::move(drawn_.voxels),
                                 brushStroke(state_.grid(), last_->voxel(), pointer.voxel(),
                                             radiusPixels * pointer.plane.unitsPerPixel,
                                             pointer.plane.facing()),
                                 Union);
        last_ = pointer;
        views_.repaintSlices(pointer.plane.view);
        if (pointer.phase == Pointer::Phase::Release) {
            last_.reset();
            waiting_.push_back(drawn_);
            next();
        }
    }

    // Strokes that start a new segment together start the same one.
    void next() override {
        if (waiting_.empty() || isComputing()) {
            return;
        }
        const auto* current = proposals_.current();
        Proposal proposal = current != nullptr ? *current : Proposal();
        for (const Drawn& stroke : waiting_) {
            add(proposal, stroke);
        }
        if (proposal.parts.empty()) {
            refresh();
            return;
        }
        const auto masks = std::make_shared<std::vector<Slices>>();
        compute(
            "Growing",
            [masks, strokes = proposal.prompt, image = state_.shownImage()](const Device& device) {
                *masks = grownFromStrokes(image, strokes, device);
            },
            [=, this, count = std::ssize(waiting_)] { keep(proposal, *masks, count); });
    }

    void draw(QPainter& painter, const Slice& slice) const override {
        const auto paintStroke = [&](const Slices& voxels, bool isOutside) {
            paintVoxels(painter, slice, voxels, isOutside ? outsideColour : QColor(255, 214, 60),
                        QColor(11, 13, 16));
        };
        if (const auto* current = proposals_.current()) {
            for (const Slices& inside : current->prompt.inside) {
                paintStroke(inside, false);
            }
            paintStroke(current->prompt.outside, true);
        }
        for (const Drawn& stroke : waiting_) {
            paintStroke(stroke.voxels, stroke.isOutside);
        }
        if (last_) {
            paintStroke(drawn_.voxels, drawn_.isOutside);
        }
    }

    void refresh() override {
        if (const std::pair now(session_.document().itemOpening(), offer().step);
            std::exchange(place_, now) != now) {
            forgetStrokes();
        }
        status_->setText(
            proposals_.current() != nullptr ? tr("All segments with strokes grow together. Press "
                                                 "Enter to keep them as they are.")
            : waiting_.empty() ? tr("Start with a stroke inside. To take from an earlier segment, "
                                    "use Eraser or Scissors.")
                               : tr("Nothing grows until there is a stroke inside too."));
    }

private:
    using Proposal = Proposals<GrowStrokes>::Proposal;

    struct Drawn {
        Slices voxels;
        bool isOutside = false;
        std::optional<std::size_t> object;
    };

    /// A later stroke wins over earlier ones.
    void add(Proposal& proposal, const Drawn& stroke) const {
        GrowStrokes& strokes = proposal.prompt;
        const std::vector<Annotation>& objects = state_.labelling().objects;
        strokes.outside =
            combined(strokes.outside, stroke.voxels, stroke.isOutside ? Union : Difference);
        if (const auto object = stroke.object < objects.size() ? stroke.object : std::nullopt;
            !stroke.isOutside && !stroke.voxels.empty() &&
            std::ranges::none_of(
                proposal.parts, [&](const auto& part) { return part.object == object; })) {
            proposal.parts.push_back({object, object ? state_.voxelsOf(*object) : Slices(),
                                      object ? objects[*object].shape : Shape()});
            strokes.inside.emplace_back();
        }
        for (std::size_t i = 0; i < strokes.inside.size(); ++i) {
            const bool isOwn = !stroke.isOutside && proposal.parts[i].object == stroke.object;
            strokes.inside[i] =
                combined(strokes.inside[i], stroke.voxels, isOwn ? Union : Difference);
        }
    }

    void keep(const Proposal& proposal, const std::vector<Slices>& masks, Index strokes) {
        if (strokes > std::ssize(waiting_)) {
            return;
        }
        waiting_.erase(waiting_.begin(), waiting_.begin() + strokes);
        const auto drawing = last_;
        if (!proposals_.commit(tr("Grow"), proposal, masks)) {
            emit session_.informed(
                tr("That stroke would leave a segment empty, so it was dropped."));
        } else if (!proposal.parts.back().object) {
            // What has been painted meanwhile belongs to the segment that now exists.
            for (Drawn& later : waiting_) {
                later.object = later.object ? later.object : state_.index();
            }
            drawn_.object = drawn_.object ? drawn_.object : state_.index();
        }
        last_ = drawing;
        refresh();
        views_.repaintSlices();
    }

    void forgetStrokes() {
        proposals_.forget();
        waiting_.clear();
        views_.repaintSlices();
    }

    Proposals<GrowStrokes> proposals_;
    QAbstractButton* outside_;
    QLabel* status_;
    /// While the button is down.
    std::optional<Pointer> last_;
    Drawn drawn_;
    /// Those that are in no result yet.
    std::vector<Drawn> waiting_;
    std::pair<std::uint64_t, std::string> place_;
};

} // namespace
} // namespace grow_tool

std::unique_ptr<Tool> makeGrowTool(const EditorSite& site) {
    return std::make_unique<grow_tool::GrowTool>(site);
}

} // namespace voxcaliper::ui
