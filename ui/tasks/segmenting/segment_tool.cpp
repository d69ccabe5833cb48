#include "ui/tasks/segmenting/segment_tool.h"

#include "ui/tasks/labelling/label_panel.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QToolButton>

namespace voxcaliper::ui {

SegmentTool::SegmentTool(const EditorSite& site)
    : Tool(site.tools), state_(site.state), options_(new QWidget), layout_(stackIn(options_, 4)) {
    site.panel.addOptions(options_);
    QObject::connect(&state_, &LabelState::changed, options_, [this] {
        if (isActive() && state_.isReady()) {
            refresh();
        }
    });
}

bool SegmentTool::take(const Pointer& pointer) {
    if (state_.isReady()) {
        point(state_.onGrid(pointer));
    }
    return true;
}

void SegmentTool::paint(QPainter& painter, const Slice& slice) const {
    if (isActive() && state_.isReady()) {
        draw(painter, state_.onGrid(slice));
    }
}

bool SegmentTool::takeKey(int key) {
    const bool endsObject =
        (key == Qt::Key_Return || key == Qt::Key_Enter) && state_.object() != nullptr;
    if (endsObject) {
        state_.select(std::nullopt);
    }
    return endsObject;
}

void SegmentTool::activated() {
    options_->setVisible(isActive());
    views_.withhold(isActive() ? std::vector<Ref>{"superpixels.labels"} : std::vector<Ref>());
    views_.repaintSlices();
    if (isActive() && state_.isReady()) {
        refresh();
    }
}

QAbstractButton* SegmentTool::addSideButtons(const QString& name) {
    auto* row = new QHBoxLayout;
    layout_->addLayout(row);
    QToolButton* button = nullptr;
    for (const bool isOutside : {false, true}) {
        button = new QToolButton;
        button->setObjectName(name + (isOutside ? ".outside" : ".inside"));
        button->setText(isOutside ? tr("Outside") : tr("Inside"));
        button->setToolTip(tr("Hold Shift for the other one."));
        button->setIcon(icon(isOutside ? "close" : "add"));
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        button->setFocusPolicy(Qt::TabFocus);
        button->setCheckable(true);
        button->setAutoExclusive(true);
        row->addWidget(button);
        button->setChecked(!isOutside);
    }
    row->addStretch();
    // A new segment starts inside.
    QObject::connect(
        &state_, &LabelState::changed, button, [this, name, last = state_.index()]() mutable {
            if (std::exchange(last, state_.index()) != state_.index()) {
                options_->findChild<QAbstractButton*>(name + ".inside")->setChecked(true);
            }
        });
    return button;
}

void SegmentTool::compute(const std::string& label, const std::function<void(const Device&)>& work,
                          const std::function<void()>& done) {
    const auto job = std::make_shared<int>();
    job_ = job;
    const auto where = [this] {
        return std::pair(session_.document().itemOpening(), offer().step);
    };
    session_.run(
        label,
        [work](Evaluator& evaluator, const Device& device) { evaluator.tryOnDevice(device, work); },
        [=, this, before = where(), job = job] {
            const bool isWanted = where() == before && state_.isReady();
            if (isWanted) {
                done();
            }
            job_.reset();
            if (isWanted) {
                next();
            }
        });
}

} // namespace voxcaliper::ui
