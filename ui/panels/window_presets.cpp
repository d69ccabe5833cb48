#include "ui/panels/window_presets.h"

#include "engine/data/layer_style.h"
#include "ui/shell/presets.h"

namespace voxcaliper::ui {

namespace {

constexpr auto windowKind = "windows";

} // namespace

WindowPresets::WindowPresets() {
    setObjectName("layer.window");
    setPlaceholderText(tr("Custom"));
    connect(this, &QComboBox::activated, this, &WindowPresets::take);
    fill();
}

void WindowPresets::display(const std::optional<ValueRange>& window, const ValueRange& full,
                            bool isCt) {
    const bool isSame = window == shown_ && isCt == isCt_;
    std::tie(shown_, full_, isCt_) = std::tie(window, full, isCt);
    windows_.at(1) = full; // It moves in a drag, which need not fill the list again.
    if (!isSame) {
        fill();
    }
}

void WindowPresets::fill() {
    clear();
    addItems({tr("Automatic"), tr("Full range")});
    windows_ = {std::nullopt, full_};
    if (isCt_) {
        for (const auto& [name, window] : {std::pair{tr("CT soft tissue"), softTissueWindow},
                                           {tr("CT liver"), windowOf(150, 60)},
                                           {tr("CT angiography"), windowOf(600, 300)},
                                           {tr("CT lung"), windowOf(1500, -600)},
                                           {tr("CT bone"), windowOf(1800, 400)},
                                           {tr("CT brain"), windowOf(80, 40)}}) {
            addItem(name);
            windows_.emplace_back(window);
        }
    }
    const int firstOwn = count();
    for (const auto [name, ends] : Presets(windowKind).all().asKeyValueRange()) {
        if (const QPointF stored = ends.toPointF(); stored.x() < stored.y()) {
            addItem(name);
            windows_.emplace_back(ValueRange{stored.x(), stored.y()});
        }
    }
    const auto index = static_cast<int>(std::ranges::find(windows_, shown_) - windows_.begin());
    setCurrentIndex(index < count() ? index : -1);
    ownName_ = index >= firstOwn ? currentText() : QString();
    if (index >= firstOwn) {
        addItem(ownName_.isEmpty() ? tr("Save as a preset\u2026") : tr("Delete this preset"));
    }
}

void WindowPresets::take(int index) {
    if (index < std::ssize(windows_)) {
        emit chosen(std::optional(windows_[index]));
    } else if (!ownName_.isEmpty()) {
        Presets(windowKind).forget(ownName_);
    } else if (shown_) {
        Presets(windowKind).askToKeep(window(), QPointF(shown_->low, shown_->high));
    }
    fill();
}

} // namespace voxcaliper::ui
