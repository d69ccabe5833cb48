#pragma once

#include "kernels/runtime/value_range.h"
#include "ui/widgets/widgets.h"

#include <optional>

namespace voxcaliper::ui {

inline ValueRange windowOf(double width, double level) {
    return {level - width / 2, level + width / 2};
}

/// The automatic display range, the full one, the usual windows for a CT, and the user's own.
class WindowPresets : public CompactCombo {
    Q_OBJECT

public:
    WindowPresets();

    /// Nothing is the automatic one.
    void display(const std::optional<ValueRange>& window, const ValueRange& full, bool isCt);

signals:
    void chosen(const std::optional<voxcaliper::ValueRange>& window);

private:
    void fill();
    void take(int index);

    std::optional<ValueRange> shown_;
    ValueRange full_{0, 1};
    bool isCt_ = false;
    /// By entry. One more entry keeps or forgets the one on show.
    std::vector<std::optional<ValueRange>> windows_;
    /// The name of the user's preset that is on show, if one is.
    QString ownName_;
};

} // namespace voxcaliper::ui
