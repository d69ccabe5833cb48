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

    std::optional<ColourBar> bar;
    /// One with an invalid colour is only text.
    std::vector<std::pair<QString, QColor>> keys;

    bool operator==(const Legend&) const = default;
};

/// A layer's segments are listed if no more than so many are on show.
Legend legendOf(const Scene& scene, std::size_t mostSegments = 4);
/// With the numbers that answer the task, for a figure.
Legend withAnswers(Legend legend, const Preview& preview);

int heightOf(const Legend& legend, const QFont& font, int width);
/// From the painter's origin, with its text in the painter's pen.
void paintLegend(QPainter& painter, const Legend& legend, const QFont& font, int width);

/// The picture, with the legend in a band below it. `scale` is that of the legend's text.
QImage withLegend(const QImage& picture, const Legend& legend, const QFont& font, double scale);

/// The one legend of all views.
class LegendBar : public QWidget {
public:
    LegendBar();

    void display(const Legend& legend);
    int heightForWidth(int width) const override;

protected:
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    Legend legend_;
};

} // namespace voxcaliper::ui
