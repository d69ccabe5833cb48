#include "ui/panels/segment_looks.h"

#include "ui/session/session.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QListWidget>
#include <QPushButton>
#include <QSlider>

namespace voxcaliper::ui {

namespace segment_looks {
namespace {

/// Those with names, and a file's other labels where its surface tells which there are. A step's
/// objects are in its table, and change their numbers with every slider move.
std::vector<std::tuple<double, std::string, Rgb>> segmentsOf(const Layer& layer) {
    constexpr std::size_t most = 1000;
    std::vector<std::tuple<double, std::string, Rgb>> all;
    const Segmentation* named = layer.image.segmentation.get();
    for (const Segment& segment : named != nullptr ? named->segments : std::vector<Segment>()) {
        if (!segment.name.empty() && all.size() < most) {
            all.emplace_back(segment.label, segment.name, segment.colour);
        }
    }
    if (all.empty() && layer.mesh && namesSource(layer.origin) && layer.mesh->parts().size() > 1) {
        const std::span parts = layer.mesh->parts();
        for (const kernels::MeshPart& part : parts.first(std::min(most, parts.size()))) {
            const Segment* own = named != nullptr ? named->find(0, part.label) : nullptr;
            all.emplace_back(part.label, nameOf(Segment{.label = part.label}),
                             own != nullptr ? own->colour : labelColour(part.label));
        }
    }
    return all;
}

} // namespace
} // namespace segment_looks

SegmentLooks::SegmentLooks(Session& session)
    : session_(session), list_(new QListWidget), opacity_(makeSlider(session, "segments.opacity")) {
    list_->setObjectName("segments");
    list_->setProperty("role", "dense");
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setIconSize({11, 11});
    opacity_->setRange(0, 100);
    auto* buttons = new QHBoxLayout;
    const auto addButton = [&](const char* name, const QString& text,
                               const std::function<bool(double)>& isVisible) {
        auto* button = new QPushButton(text);
        button->setObjectName(name);
        button->setProperty("role", "link");
        buttons->addWidget(button);
        connect(button, &QPushButton::clicked, this, [=, this] {
            restyle([&](LayerStyle& style) {
                for (const double label : listed_ | std::views::elements<0>) {
                    style.setLook({label, isVisible(label), style.lookOf(label).opacity});
                }
            });
        });
    };
    addButton("segments.all", tr("Show all"), [](double) { return true; });
    addButton("segments.none", tr("Hide all"), [](double) { return false; });
    addButton("segments.only", tr("Only this"),
              [this](double label) { return label == selected(); });
    buttons->addStretch();
    QVBoxLayout* column = stackIn(this, 2);
    column->addWidget(list_);
    column->addLayout(buttons);
    column->addWidget(ofSelected_ = labelled(tr("Its opacity in 3D"), opacity_));

    connect(list_, &QListWidget::currentRowChanged, this, &SegmentLooks::showSelected);
    connect(list_, &QListWidget::itemChanged, this, [this](const QListWidgetItem* item) {
        const double label = std::get<0>(listed_.at(list_->row(item)));
        const bool isVisible = item->checkState() == Qt::Checked;
        restyle([&](LayerStyle& style) {
            style.setLook({label, isVisible, style.lookOf(label).opacity});
        });
    });
    connect(opacity_, &QSlider::valueChanged, this, [this](int percent) {
        restyle([&](LayerStyle& style) { style.setLook({selected(), true, percent / 100.0}); });
    });
}

void SegmentLooks::restyle(const std::function<void(LayerStyle&)>& change) {
    session_.restyle(Ref(ref_), change);
}

double SegmentLooks::selected() const {
    return list_->currentRow() < 0 ? 0 : std::get<0>(listed_.at(list_->currentRow()));
}

void SegmentLooks::select(double label) {
    const auto found =
        std::ranges::find(listed_, label, [](const auto& own) { return std::get<0>(own); });
    list_->setCurrentRow(found == listed_.end() ? -1 : static_cast<int>(found - listed_.begin()));
}

void SegmentLooks::showSelected() {
    const QSignalBlocker blocker(opacity_);
    opacity_->setValue(qRound(100 * style_.lookOf(selected()).opacity));
    ofSelected_->setVisible(selected() > 0 && style_.volumePreset == surfacePreset && isVolume_);
    findChild<QWidget*>("segments.only")->setEnabled(selected() > 0);
}

bool SegmentLooks::display(const Layer& layer) {
    constexpr int mostRows = 10;
    const QSignalBlocker blocker(list_);
    style_ = layer.styleIn(session_.document());
    isVolume_ = layer.image.geometry.isVolume();
    const bool isOtherLayer = std::exchange(ref_, layer.ref) != layer.ref;
    // The editor has a list of its own.
    const Pipeline& pipeline = session_.document().pipeline;
    const std::string step = stepIdOf(layer.origin);
    const bool isEdited = pipeline.has(step) && (pipeline.step(step).operation->isEditor ||
                                                 pipeline.step(step).operation->id == "painted");
    auto wanted =
        style_.isLabels && !isEdited ? segment_looks::segmentsOf(layer) : decltype(listed_)();
    if (wanted != listed_ || isOtherLayer) {
        listed_ = std::move(wanted);
        list_->clear();
        for (const auto& [label, name, colour] : listed_) {
            QPixmap swatch(22, 22);
            swatch.fill(toColour(colour));
            QIcon untinted(swatch);
            untinted.addPixmap(swatch, QIcon::Selected);
            auto* item = new QListWidgetItem(untinted, QString::fromStdString(name));
            item->setCheckState(Qt::Checked);
            list_->addItem(item);
        }
        list_->setFixedHeight(
            std::min(list_->count(), mostRows) * std::max(0, list_->sizeHintForRow(0)) + 4);
    }
    for (int row = 0; row < list_->count(); ++row) {
        const bool isVisible = style_.lookOf(std::get<0>(listed_[row])).isVisible;
        list_->item(row)->setCheckState(isVisible ? Qt::Checked : Qt::Unchecked);
    }
    showSelected();
    return !listed_.empty();
}

} // namespace voxcaliper::ui
