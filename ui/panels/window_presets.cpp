#include "ui/panels/window_presets.h"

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

void WindowPresets::display(const std::optional<ValueRange>& window) {
    if (std::exchange(shown_, window) != window) {
        fill();
    }
}

void WindowPresets::fill() {
    clear();
    addItems({tr("Automatic"), tr("CT bone"), tr("CT soft tissue"), tr("CT brain"), tr("CT lung")});
    windows_ = {std::nullopt, windowOf(1800, 400), windowOf(400, 40), windowOf(80, 40),
                windowOf(1500, -600)};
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
        addItem(ownName_.isEmpty() ? tr("Keep as a preset\u2026") : tr("Forget this preset"));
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
