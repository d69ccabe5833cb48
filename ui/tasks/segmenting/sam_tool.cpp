#include "engine/annotations/dense.h"
#include "engine/graph/off_thread.h"
#include "ui/tasks/labelling/paint_marks.h"
#include "ui/tasks/segmenting/proposals.h"
#include "ui/tasks/segmenting/sam_encoder.h"
#include "ui/tasks/segmenting/segment_tool.h"
#include "ui/tasks/segmenting/weights_offer.h"
#include "ui/views/annotations.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace voxcaliper::ui {

namespace sam_tool {
namespace {

struct Asked {
    Section section;
    SamPrompt prompt;
    SamMasks masks;
    int candidate = 0;
};

kernels::Point placeIn(const Section& section, const Vec3& voxel) {
    return {voxel.at(section.axes()[0]), voxel.at(section.axes()[1])};
}

void paintPrompt(QPainter& painter, const Slice& slice, const SamPrompt& prompt) {
    const auto pixelsAt = [&](const kernels::Ring& places) {
        kernels::Ring corners;
        for (const auto& [x, y] : places) {
            corners.push_back({x + 0.5, y + 0.5});
        }
        return pixelsOf(corners, slice);
    };
    painter.save();
    painter.setPen(QPen(Qt::white, 1, Qt::DashLine));
    painter.setBrush(Qt::NoBrush);
    if (const auto& box = prompt.box) {
        painter.drawPolygon(
            pixelsAt(kernels::ringAround((*box)[0][0], (*box)[0][1], (*box)[1][0], (*box)[1][1])));
    }
    painter.setPen(QPen(Qt::black, 1));
    for (const SamPrompt::Click& click : prompt.clicks) {
        painter.setBrush(click.isInside ? QColor(255, 214, 60) : QColor(70, 130, 255));
        painter.drawEllipse(pixelsAt({click.place}).front(), 4, 4);
    }
    painter.restore();
}

/// Clicks wait for their section's encoding. Between them it shows what a click would give.
class SamTool : public SegmentTool {
public:
    explicit SamTool(const EditorSite& site)
        : SegmentTool(site), proposals_(state_), encoder_(session_, [this] { update(); }),
          offer_(makeWeightsOffer(session_, [this] { activated(); })),
          outside_(addSideButtons("sam")), status_(makeLabel({}, "help")) {
        auto* row = new QHBoxLayout;
        const auto add = [&](const char* name, const auto& act) {
            auto* button = new QPushButton;
            button->setObjectName(name);
            button->setFocusPolicy(Qt::TabFocus);
            QObject::connect(button, &QPushButton::clicked, options_, act);
            row->addWidget(button);
            return button;
        };
        candidate_ = add("sam.candidate", [this] { nextCandidate(); });
        through_ = add("sam.through", [this] { followThroughSlices(); });
        through_->setText(tr("Through the slices"));
        through_->setToolTip(
            tr("Carries this outline from slice to slice, until the object ends."));
        status_->setObjectName("sam.status");
        layout_->addLayout(row);
        layout_->addWidget(status_);
        layout_->insertWidget(0, offer_);
    }

    bool giveUp() override {
        hovered_.reset();
        views_.repaintSlices();
        return std::exchange(pressed_, std::nullopt).has_value();
    }

    bool takeKey(int key) override {
        if (key == Qt::Key_V) {
            nextCandidate();
        } else if (key == Qt::Key_Return || key == Qt::Key_Enter) {
            // Clicks that still wait end their object first.
            waiting_.emplace_back();
            update();
        } else {
            return false;
        }
        return true;
    }

protected:
    void activated() override {
        hasWeights_ = samWeights().isCached();
        encoder_.stop();
        waiting_.clear();
        pointer_.reset();
        SegmentTool::activated();
    }

    void point(const Pointer& pointer) override {
        constexpr double clickPixels = 5;
        pointer_ = pointer.phase == Pointer::Phase::Leave ? std::nullopt : std::optional(pointer);
        if (pointer.isPress() && hasWeights_) {
            pressed_ = pointer;
            if (encoder_.hasGivenUp()) {
                encoder_.stop();
            }
        } else if (pointer.phase == Pointer::Phase::Release && pressed_) {
            const Pointer from = *pressed_;
            pressed_.reset();
            const Section section = sectionOf(from.plane);
            const QPointF drag = pointer.pixel - from.pixel;
            if (std::min(std::abs(drag.x()), std::abs(drag.y())) > clickPixels) {
                waiting_.emplace_back(Asked{section,
                                            {.box = {{placeIn(section, from.voxel()),
                                                      placeIn(section, pointer.voxel())}}}});
            } else if (voxelAt(from)) {
                waiting_.emplace_back(Asked{section, {{clickAt(from)}}});
            }
        }
        if (!pointer_ || pressed_) {
            views_.repaintSlices(pointer.plane.view);
        }
        update();
    }

    void next() override { update(); }

    void refresh() override {
        if (const auto opening = session_.document().itemOpening();
            std::exchange(opening_, opening) != opening) {
            proposals_.forget();
            waiting_.clear();
            pointer_.reset();
        }
        update();
    }

    void draw(QPainter& painter, const Slice& slice) const override {
        const Section section = sectionOf(slice);
        if (hovered_ && pointer_ && !pressed_ && hovered_->section == section) {
            paintVoxels(painter, slice, section.lifted(hovered_->masks.at(hoveredCandidate_)),
                        QColor(255, 255, 255, 50), QColor(255, 214, 60));
        }
        if (const auto* own = ownIn(section)) {
            paintPrompt(painter, slice, own->prompt.prompt);
        }
        for (const std::optional<Asked>& asked : waiting_) {
            if (asked && asked->section == section) {
                paintPrompt(painter, slice, asked->prompt);
            }
        }
        if (pressed_ && pointer_ && pressed_->plane.view == slice.view) {
            paintLasso(painter, QRectF(pressed_->pixel, pointer_->pixel).normalized());
        }
    }

private:
    using Proposal = Proposals<Asked>::Proposal;

    SamPrompt::Click clickAt(const Pointer& pointer) const {
        return {placeIn(sectionOf(pointer.plane), pointer.voxel()),
                outside_->isChecked() ==
                    pointer.modifiers.testAnyFlags(Qt::ShiftModifier | Qt::AltModifier)};
    }

    /// What further clicks refine; null where they start afresh.
    const Proposal* own() const {
        const Proposal* last = proposals_.current();
        return last != nullptr && last->parts.front().object == state_.index() ? last : nullptr;
    }

    const Proposal* ownIn(const Section& section) const {
        return own() != nullptr && own()->prompt.section == section ? own() : nullptr;
    }

    /// Asks for it where it is not there.
    std::shared_ptr<const SamEncoding> encodingOf(const Section& section) {
        const auto key =
            encoder_.keyFor(session_.document().currentItem, section, state_.grid().origin);
        encoder_.want(key, state_.shownImage());
        return encoder_.find(key);
    }

    /// That of the first click that waits, or else the one under the pointer or the crosshair.
    std::optional<Section> sectionAtHand() const {
        const Geometry& grid = state_.grid();
        const int axis = grid.isVolume() ? axesOf(grid, Plane::Axial).sliceAxis : 2;
        const Section section =
            !waiting_.empty() ? waiting_.front().value_or(Asked()).section
            : pointer_        ? sectionOf(pointer_->plane)
            : lastSection_.volume == grid.size && grid.isVolume()
                ? lastSection_
                : Section{grid.size, axis,
                          grid.voxelAt(views_.crosshair()).value_or(Voxel()).at(axis)};
        const bool isInside = section.volume == grid.size && section.cutsVolume();
        return isInside ? std::optional(section) : std::nullopt;
    }

    void update() {
        if (!isActive() || !state_.isReady() || std::exchange(isUpdating_, true)) {
            return;
        }
        for (; !waiting_.empty() && !isComputing() && (!waiting_.front() || !sectionAtHand());
             waiting_.pop_front()) {
            proposals_.forget();
            state_.select(std::nullopt);
        }
        const std::optional<Section> section = hasWeights_ ? sectionAtHand() : std::nullopt;
        lastSection_ = section.value_or(lastSection_);
        const auto encoding = section ? encodingOf(*section) : nullptr;
        if (encoding && !isComputing() && !waiting_.empty()) {
            ask(encoding);
        } else if (encoding && !isComputing() && pointer_ && !pressed_) {
            hover(encoding, *pointer_);
        }
        showOptions(section && !encoding);
        isUpdating_ = false;
    }

    void showOptions(bool isEncoding) {
        offer_->setVisible(!hasWeights_);
        const int candidate = own() != nullptr ? own()->prompt.candidate : hoveredCandidate_;
        candidate_->setText(tr("Mask %1 of 3 (V)").arg(candidate + 1));
        candidate_->setEnabled(hasWeights_);
        through_->setVisible(state_.grid().isVolume());
        through_->setEnabled(own() != nullptr);
        status_->setVisible(hasWeights_);
        status_->setText(encoder_.hasGivenUp() ? tr("Click the image to try again.")
                         : isEncoding ? tr("SAM is reading the image. You can click already.")
                                      : tr("SAM is ready."));
    }

    void decode(const std::shared_ptr<const SamEncoding>& encoding, const Asked& asked,
                const std::function<void(const Asked&)>& done) {
        const auto made = std::make_shared<Asked>(asked);
        compute(
            "SAM",
            [=, model = encoder_.model()](const Device& device) {
                made->masks = model->decode(*encoding, made->prompt, device.cpu());
            },
            [=] { done(*made); });
    }

    void hover(const std::shared_ptr<const SamEncoding>& encoding, const Pointer& pointer) {
        const Section section = sectionOf(pointer.plane);
        Asked asked{section,
                    ownIn(section) != nullptr ? ownIn(section)->prompt.prompt : SamPrompt()};
        const SamPrompt::Click click = clickAt(pointer);
        const bool isMade = std::ranges::count(asked.prompt.clicks, click) > 0;
        asked.prompt.clicks.push_back(click);
        if (isMade || !voxelAt(pointer)) {
            hovered_.reset();
            views_.repaintSlices(pointer.plane.view);
        } else if (!hovered_ || hovered_->section != section || hovered_->prompt != asked.prompt) {
            decode(encoding, asked, [this](const Asked& made) {
                hovered_ = made;
                views_.repaintSlices();
            });
        }
    }

    /// A box starts afresh, and a click joins the prompt so far.
    void ask(const std::shared_ptr<const SamEncoding>& encoding) {
        Asked asked = waiting_.front().value_or(Asked());
        waiting_.pop_front();
        const Proposal* before = ownIn(asked.section);
        const auto part = before != nullptr ? before->parts.front() : proposals_.partOfSelected();
        if (before != nullptr && !asked.prompt.box) {
            const SamPrompt::Click click = asked.prompt.clicks.front();
            asked.prompt = before->prompt.prompt;
            asked.prompt.clicks.push_back(click);
        } else if (!asked.prompt.box && !asked.prompt.clicks.front().isInside) {
            emit session_.informed(tr("First click inside the object, or drag a box around it."));
            return;
        }
        asked.candidate = std::exchange(hoveredCandidate_, 0);
        decode(encoding, asked, [=, this](const Asked& made) { keep({made, {part}}); });
    }

    void keep(const Proposal& proposal, const std::optional<Slices>& whole = {}) {
        const Asked& asked = proposal.prompt;
        const auto pressed = pressed_;
        if (!proposals_.commit(
                tr("SAM"), proposal,
                {whole.value_or(asked.section.lifted(asked.masks.at(asked.candidate)))})) {
            emit session_.informed(tr("SAM found nothing there. Try a box around the object."));
        }
        pressed_ = pressed;
    }

    void nextCandidate() {
        if (own() != nullptr && state_.isReady()) {
            Proposal proposal = *own();
            proposal.prompt.candidate = (proposal.prompt.candidate + 1) % samCandidates;
            keep(proposal);
        } else {
            hoveredCandidate_ = (hoveredCandidate_ + 1) % samCandidates;
        }
        views_.repaintSlices();
        update();
    }

    void followThroughSlices() {
        if (own() == nullptr || !state_.isReady()) {
            return;
        }
        const auto all = std::make_shared<Slices>();
        const auto work = [all, asked = own()->prompt, model = encoder_.model(),
                           image = state_.shownImage()](const Device& device) {
            runOffThread(device, [&](const Device& cpu) {
                *all = followedThroughSlices(*model, image, asked.section,
                                             asked.masks.at(asked.candidate), cpu);
            });
        };
        compute("Following through the slices", work, [=, this, proposal = *own()] {
            keep(proposal, *all);
            proposals_.forget(); // A further click must not take the other slices away.
            const VoxelBox box = boundsOf(*all, state_.grid().size);
            const int axis = proposal.prompt.section.axis;
            emit session_.warned(
                tr("SAM followed the object until it lost it. Slices: %1. Check both ends. Where "
                   "it goes on, draw a box in the next slice, and follow it from there.")
                    .arg(box.size().at(axis)));
        });
    }

    Proposals<Asked> proposals_;
    SamEncoder encoder_;
    QWidget* offer_;
    QAbstractButton* outside_;
    QLabel* status_;
    QPushButton* candidate_;
    QPushButton* through_;
    bool hasWeights_ = false;
    bool isUpdating_ = false;
    std::uint64_t opening_ = 0;
    std::optional<Pointer> pointer_;
    std::optional<Pointer> pressed_;
    Section lastSection_;
    /// Nothing stands for the end of an object.
    std::deque<std::optional<Asked>> waiting_;
    std::optional<Asked> hovered_;
    int hoveredCandidate_ = 0;
};

} // namespace
} // namespace sam_tool

std::unique_ptr<Tool> makeSamTool(const EditorSite& site) {
    return std::make_unique<sam_tool::SamTool>(site);
}

} // namespace voxcaliper::ui
