#include "engine/annotations/dense.h"
#include "engine/segments/cleaning.h"
#include "ui/tasks/labelling/paint_marks.h"
#include "ui/tasks/segmenting/segment_tool.h"
#include "ui/views/annotations.h"
#include "ui/views/view_grid.h"

#include <QBoxLayout>
#include <QCheckBox>

namespace voxcaliper::ui {

namespace cleaning_tools {
namespace {

class IslandTool : public SegmentTool {
public:
    using SegmentTool::SegmentTool;

protected:
    void point(const Pointer& pointer) override {
        const std::optional<Voxel> voxel = voxelAt(pointer);
        if (!pointer.isPress() || !voxel) {
            return;
        }
        const std::vector<std::size_t> found = objectsAt(state_.labelling(), *voxel);
        if (found.empty()) {
            emit session_.informed(tr("There is no segment there. Click inside one."));
            return;
        }
        const bool keeps = offer().spec->id == "keep-island";
        const std::size_t object = std::ranges::count(found, state_.index()) > 0
                                       ? state_.index().value_or(0)
                                       : found.front();
        state_.select(object);
        state_.reshape(QString::fromStdString(offer().spec->label), {object},
                       [keeps, at = *voxel, size = state_.grid().size](const Slices& own,
                                                                       const Device& device) {
                           const Slices island = islandAt(own, size, at, device);
                           return keeps ? island
                                        : combined(own, island, kernels::Combination::Difference);
                       });
    }
};

class ScissorsTool : public SegmentTool {
public:
    explicit ScissorsTool(const EditorSite& site)
        : SegmentTool(site),
          keepsInside_(addSwitch("scissors.keep", tr("Keep the inside, and cut away the rest"))),
          goesThrough_(addSwitch("scissors.through", tr("Through all slices"))) {}

    bool wantsLasso() const override { return true; }
    void takeLasso(const Lasso& lasso) override { cut(lasso, std::nullopt); }

    bool giveUp() override {
        views_.repaintSlices();
        return !std::exchange(line_, {}).isEmpty();
    }

protected:
    void point(const Pointer& pointer) override {
        if (pointer.isPress()) {
            line_ = {pointer.pixel};
            view_ = pointer.plane.view;
        } else if (!line_.isEmpty() && pointer.plane.view == view_ &&
                   pointer.phase != Pointer::Phase::Leave) {
            line_ << pointer.pixel;
            views_.repaintSlices(view_);
            if (pointer.phase == Pointer::Phase::Release) {
                cut({std::exchange(line_, {}), std::bind_front(&Slice::pixelOf, pointer.plane)},
                    goesThrough_->isChecked() ? std::nullopt
                                              : std::optional(sectionOf(pointer.plane)));
            }
        }
    }

    void draw(QPainter& painter, const Slice& slice) const override {
        if (slice.view == view_ && !line_.isEmpty()) {
            paintLasso(painter, line_);
        }
    }

    void activated() override {
        SegmentTool::activated();
        if (isActive()) {
            views_.showUncut();
        } // What is cut in 3D must be on show.
    }

    void refresh() override { goesThrough_->setVisible(state_.grid().isVolume()); }

private:
    QCheckBox* addSwitch(const char* name, const QString& text) {
        auto* box = new QCheckBox(text);
        box->setObjectName(name);
        box->setFocusPolicy(Qt::TabFocus);
        layout_->addWidget(box);
        return box;
    }

    /// From the selected object, or else from all that are shown.
    void cut(const Lasso& lasso, const std::optional<Section>& only) {
        const QRect area = lasso.pixels.boundingRect().toAlignedRect();
        if (area.width() < 3 || area.height() < 3 || !state_.isReady()) {
            return;
        }
        QImage inside(area.size(), QImage::Format_Grayscale8);
        inside.fill(Qt::black);
        QPainter painter(&inside);
        painter.setPen(Qt::NoPen);
        painter.setBrush(Qt::white);
        painter.drawPolygon(lasso.pixels.translated(-area.topLeft()), Qt::WindingFill);
        painter.end();
        const auto stays = [=, grid = state_.grid(),
                            keeps = keepsInside_->isChecked()](const Voxel& voxel) {
            if (only && !only->cuts(voxel)) {
                return true;
            }
            const QPointF pixel = lasso.pixelOf(grid.positionOf(asPoint(voxel)))
                                      .value_or(area.topLeft() - QPoint(1, 1)) -
                                  area.topLeft();
            const bool isNear = pixel.x() >= 0 && pixel.y() >= 0 && pixel.x() < area.width() &&
                                pixel.y() < area.height();
            return keeps == (isNear && inside.constScanLine(static_cast<int>(
                                           pixel.y()))[static_cast<int>(pixel.x())] != 0);
        };
        std::vector<std::size_t> objects;
        for (std::size_t i = 0; i < state_.labelling().objects.size(); ++i) {
            if (state_.index() ? state_.index() == i : !state_.labelling().objects[i].isHidden) {
                objects.push_back(i);
            }
        }
        state_.reshape(tr("Scissors"), objects,
                       [stays, size = state_.grid().size](const Slices& own, const Device& device) {
                           return voxelsWhere(own, size, device.cpu(), stays);
                       });
    }

    QCheckBox* keepsInside_;
    QCheckBox* goesThrough_;
    const QWidget* view_ = nullptr;
    QPolygonF line_;
};

} // namespace
} // namespace cleaning_tools

std::unique_ptr<Tool> makeIslandTool(const EditorSite& site) {
    return std::make_unique<cleaning_tools::IslandTool>(site);
}

std::unique_ptr<Tool> makeScissorsTool(const EditorSite& site) {
    return std::make_unique<cleaning_tools::ScissorsTool>(site);
}

} // namespace voxcaliper::ui
