#pragma once

#include "ui/views/scene.h"

#include <QWidget>

namespace voxcaliper::ui {

/// What explains the colours of a scene. It stands under the image, never on it.
struct Legend {
    struct ColourBar {
        QString name;
        std::string colourMap;
        QString low;
        QString high;

        bool operator==(const ColourBar&) const = default;
    };

    /// Its caption, and its length in the pixels of the text.
    std::optional<std::pair<QString, double>> scaleBar;
    std::optional<ColourBar> bar;
    /// One with an invalid colour is only text.
    std::vector<std::pair<QString, QColor>> keys;

    bool operator==(const Legend&) const = default;
};

Legend legendOf(const Scene& scene);
/// With the numbers that answer the task, for a figure.
Legend withAnswers(Legend legend, const Preview& preview);

/// The picture, with the legend in a band below it. `scale` is that of the legend's text.
QImage withLegend(const QImage& picture, const Legend& legend, const QFont& font, double scale);

/// The one legend of all views.
class LegendBar : public QWidget {
public:
    LegendBar();

    void display(const Legend& legend);
    int heightForWidth(int width) const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Legend legend_;
};

} // namespace voxcaliper::ui
