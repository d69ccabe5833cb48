#include "ui/panels/layers_panel.h"

#include "ui/panels/layer_editor.h"
#include "ui/panels/segment_looks.h"
#include "ui/panels/source_card.h"
#include "ui/session/session.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QScrollArea>
#include <QTimer>
#include <QToolButton>

#include <ranges>

namespace voxcaliper::ui {

LayersPanel::LayersPanel(Session& session)
    : session_(session), list_(new QListWidget), card_(new QFrame),
      source_(new SourceCard(session)),
      remove_(makeIconButton("close", tr("Remove this file's layer"))),
      editor_(new LayerEditor(session)) {
    list_->setObjectName("layers");
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setTextElideMode(Qt::ElideMiddle);
    remove_->setObjectName("removeLayer");
    auto* header = new QHBoxLayout;
    header->addWidget(makeLabel(tr("LAYERS"), "heading"), 1);
    header->addWidget(remove_);
    card_->setObjectName("card");
    auto* cardLayout = new QVBoxLayout(card_);
    cardLayout->addWidget(source_);
    cardLayout->addWidget(editor_);
    QVBoxLayout* layout = stackIn(this, 6);
    layout->addLayout(header);
    layout->addWidget(list_);
    layout->addWidget(card_);
    layout->addStretch();

    connect(list_, &QListWidget::currentRowChanged, this, &LayersPanel::refresh);
    connect(list_, &QListWidget::itemChanged, this, [this](const QListWidgetItem* item) {
        showLayer(Ref(listed_.at(list_->row(item)).first), item->checkState() == Qt::Checked);
    });
    connect(remove_, &QToolButton::clicked, this, [this] {
        if (const Layer* layer = selectedLayer()) {
            session_.edit(tr("Remove layer"), [role = layer->origin](Document& document) {
                forgetSource(document.pipeline, taskNamed(taskOf(document)), role);
                document.removeSource(role);
            });
        }
    });
    connect(source_, &SourceCard::calibrationWanted, this, &LayersPanel::calibrationWanted);
    connect(&session, &Session::documentChanged, this, &LayersPanel::refresh);
    connect(&session, &Session::previewChanged, this, &LayersPanel::refresh);
}

// An output that is made on request costs nothing while it is hidden.
void LayersPanel::showLayer(const Ref& ref, bool isShown) {
    const Layer* layer = session_.preview() ? session_.preview()->findLayer(ref) : nullptr;
    if (layer == nullptr || layer->switchKey.empty() ||
        (layer->hasVoxels() && session_.document().pipeline.isConsumed(ref))) {
        session_.restyle(ref, [&](LayerStyle& style) { style.isVisible = isShown; });
        return;
    }
    session_.edit(tr("Layer settings"), [&](Document& document) {
        document.pipeline.set(document.pipeline.producerOf(ref).first->id, layer->switchKey,
                              isShown ? std::optional<ParamValue>(true) : std::nullopt);
    });
}

void LayersPanel::revealMainImage() {
    list_->setCurrentRow(
        static_cast<int>(std::ranges::find(listed_, mainRole, &std::pair<Ref, std::string>::first) -
                         listed_.begin()));
    for (QWidget* above = parentWidget(); above != nullptr; above = above->parentWidget()) {
        if (auto* area = qobject_cast<QScrollArea*>(above)) {
            QTimer::singleShot(50, this, [this, area] { area->ensureWidgetVisible(card_); });
        }
    }
}

void LayersPanel::revealSegment(const Ref& layer, double label) {
    const auto found = std::ranges::find(listed_, layer, &std::pair<Ref, std::string>::first);
    if (found != listed_.end() && label > 0) {
        list_->setCurrentRow(static_cast<int>(found - listed_.begin()));
        source_->segments().select(label);
    }
}

Ref LayersPanel::selected() const {
    return list_->currentRow() < 0 ? Ref() : listed_.at(list_->currentRow()).first;
}

const Layer* LayersPanel::selectedLayer() const {
    return session_.preview() ? session_.preview()->findLayer(selected()) : nullptr;
}

void LayersPanel::rebuildList() {
    std::vector<std::pair<Ref, std::string>> wanted;
    int topVisible = -1;
    for (const Layer& layer : session_.preview()->layers | std::views::reverse) {
        if (!layer.isListed) {
            continue;
        }
        if (topVisible < 0 && layer.isShownIn(session_.document())) {
            topVisible = static_cast<int>(wanted.size());
        }
        wanted.emplace_back(layer.ref, layer.name);
    }
    if (wanted == listed_) {
        return;
    }
    listed_ = std::move(wanted);
    list_->clear();
    for (const auto& [ref, name] : listed_) {
        auto* item = new QListWidgetItem(QString::fromStdString(name));
        item->setCheckState(Qt::Unchecked);
        list_->addItem(item);
    }
    list_->setCurrentRow(std::max(0, topVisible));
    list_->setFixedHeight(list_->count() * list_->sizeHintForRow(0) + 4);
}

void LayersPanel::refresh() {
    const std::shared_ptr<const Preview> preview = session_.preview();
    list_->setVisible(preview != nullptr);
    card_->setVisible(preview != nullptr);
    if (!preview) {
        return;
    }
    const QSignalBlocker blocker(list_);
    rebuildList();
    for (int row = 0; row < list_->count(); ++row) {
        const Layer& layer = *preview->findLayer(listed_.at(row).first);
        const bool isVisible = layer.isShownIn(session_.document());
        list_->item(row)->setCheckState(isVisible ? Qt::Checked : Qt::Unchecked);
    }
    if (const Layer* layer = preview->findLayer(selected())) {
        source_->display(*layer, *preview);
        remove_->setEnabled(namesSource(layer->origin) && layer->origin != mainRole);
        editor_->display(*layer);
    }
}

} // namespace voxcaliper::ui
