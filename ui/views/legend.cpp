#include "ui/views/legend.h"

#include "engine/display/colour_maps.h"
#include "ui/widgets/widgets.h"

#include <QPainter>

namespace voxcaliper::ui {

namespace legend {
namespace {

constexpr int rowHeight = 24;
constexpr int inset = 12;
constexpr int barWidth = 84;
constexpr int gap = 6;
constexpr int swatch = 10;

QFont smallOf(QFont font) {
    font.setPixelSize(12);
    return font;
}

/// Where each bar and each key goes. They wrap like words.
std::vector<QRect> placesOf(const Legend& legend, const QFont& font, int width) {
    const QFontMetrics metrics(smallOf(font));
    std::vector<QRect> places;
    const auto add = [&](int own) {
        QRect place(inset, 0, own, rowHeight);
        if (!places.empty()) {
            const int next = places.back().right() + 2 * gap;
            place.moveTo(next + own > width ? QPoint(inset, places.back().bottom() + 1)
                                            : QPoint(next, places.back().top()));
        }
        places.push_back(place);
    };

    if (legend.bar) {
        add(metrics.horizontalAdvance(legend.bar->name + legend.bar->low + legend.bar->high) +
            barWidth + 4 * gap);
    }
    for (const auto& [name, colour] : legend.keys) {
        add((colour.isValid() ? swatch + gap : 0) + metrics.horizontalAdvance(name));
    }
    return places;
}

void paintBar(QPainter& painter, QRect place, const Legend::ColourBar& bar) {
    const auto write = [&](const QString& text, int after) {
        painter.drawText(place, Qt::AlignVCenter | Qt::TextDontClip, text);
        place.translate(painter.fontMetrics().horizontalAdvance(text) + after, 0);
    };
    write(bar.name, 2 * gap);
    write(bar.low, gap);
    QLinearGradient gradient(place.left(), 0, place.left() + barWidth, 0);
    const std::vector<Rgb>& stops = colourMapNamed(bar.colourMap).stops;
    for (std::size_t i = 0; i < stops.size(); ++i) {
        gradient.setColorAt(static_cast<double>(i) / static_cast<double>(stops.size() - 1),
                            toColour(stops[i]));
    }
    painter.fillRect(place.left(), place.center().y() - 4, barWidth, swatch, gradient);
    place.translate(barWidth + gap, 0);
    write(bar.high, 0);
}

void addKeys(Legend& legend, const SceneLayer& layer, std::size_t mostSegments) {
    if (!layer.channelName.empty()) {
        legend.keys.emplace_back(QString::fromStdString(layer.channelName),
                                 toColour(colourMapNamed(layer.style.colourMap).stops.back()));
    }
    if (!layer.segmentation || !layer.style.isLabels) {
        return;
    }
    const auto isListed = [&](const Segment& segment) {
        const auto label = static_cast<kernels::Label>(segment.label);
        return !segment.name.empty() && layer.isShown(label) &&
               (!layer.mesh || std::ranges::binary_search(layer.mesh->parts(), label, {},
                                                          &kernels::MeshPart::label));
    };
    const std::vector<Segment>& segments = layer.segmentation->segments;
    if (std::cmp_less_equal(std::ranges::count_if(segments, isListed), mostSegments)) {
        for (const Segment& segment : segments | std::views::filter(isListed)) {
            legend.keys.emplace_back(QString::fromStdString(segment.name),
                                     toColour(segment.colour));
        }
    }
}

/// The looks that have a name, with their counts. What is drawn last is on top, and comes first.
void addLooks(Legend& legend, const Shapes& shapes) {
    if (std::ranges::all_of(shapes.looks, &std::string::empty, &Look::name)) {
        return;
    }
    std::vector<std::pair<const Look*, int>> counts;
    for (std::size_t row = shapes.size(); row-- > 0;) {
        const Look& look = shapes.look(row);
        const auto known =
            std::ranges::find(counts, look.name, [](const auto& own) { return own.first->name; });
        ++(known != counts.end() ? *known : counts.emplace_back(&look, 0)).second;
    }
    for (const auto& [look, count] : counts) {
        if (!look->name.empty()) {
            legend.keys.emplace_back(
                QString("%1: %2").arg(QString::fromStdString(look->name)).arg(count),
                toColour(look->colour));
        }
    }
}

} // namespace
} // namespace legend

int heightOf(const Legend& legend, const QFont& font, int width) {
    const std::vector<QRect> places = legend::placesOf(legend, font, width);
    return places.empty() ? 0 : places.back().bottom() + 1;
}

void paintLegend(QPainter& painter, const Legend& legend, const QFont& font, int width) {
    using namespace legend;
    painter.setFont(smallOf(font));
    const std::vector<QRect> places = placesOf(legend, font, width);
    auto place = places.begin();
    const auto writeAfter = [&](int indent, const QString& text) {
        painter.drawText(place++->adjusted(indent, 0, 0, 0), Qt::AlignVCenter | Qt::TextDontClip,
                         text);
    };

    if (legend.bar) {
        paintBar(painter, *place++, *legend.bar);
    }
    for (const auto& [name, colour] : legend.keys) {
        if (colour.isValid()) {
            painter.fillRect(place->left(), place->center().y() - 4, swatch, swatch, colour);
        }
        writeAfter(colour.isValid() ? swatch + gap : 0, name);
    }
}

Legend legendOf(const Scene& scene, std::size_t mostSegments) {
    Legend all;
    if (const SceneLayer* layer = scene.legendLayer()) {
        all.bar = Legend::ColourBar{QString::fromStdString(layer->name), layer->style.colourMap,
                                    formatNumber(layer->window.low, 3),
                                    formatQuantity(layer->window.high, layer->valueUnit, 3)};
    }
    for (const SceneLayer& layer : scene.layers) {
        if (scene.isDrawn(layer)) {
            legend::addKeys(all, layer, mostSegments);
        }
    }
    for (const SceneShapes& each : scene.shapes) {
        legend::addLooks(all, *each.shapes);
    }
    return all;
}

Legend withAnswers(Legend legend, const Preview& preview) {
    for (const Step& step : preview.document.pipeline.steps()) {
        for (const NamedNumber& number : preview.steps.at(step.id).numbers) {
            const std::pair key{
                QString::fromStdString(step.name.empty() ? number.label
                                                         : number.label + " (" + step.name + ')') +
                    ": " + formatReadably(number),
                QColor()};
            if (number.rank == NamedNumber::Answer && std::ranges::count(legend.keys, key) == 0) {
                legend.keys.push_back(key);
            }
        }
    }
    return legend;
}

QImage withLegend(const QImage& picture, const Legend& legend, const QFont& font, double scale) {
    const int width = qRound(picture.width() / scale);
    const int band = qRound(heightOf(legend, font, width) * scale);
    QImage whole = picture.copy(0, 0, picture.width(), picture.height() + band);
    whole.setDevicePixelRatio(1);
    QPainter painter(&whole);
    painter.fillRect(0, picture.height(), picture.width(), band, Qt::white);
    painter.translate(0, picture.height());
    painter.scale(scale, scale);
    painter.setPen(Qt::black);
    paintLegend(painter, legend, font, width);
    return whole;
}

LegendBar::LegendBar() {
    setObjectName("legend");
    QSizePolicy policy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    policy.setHeightForWidth(true);
    setSizePolicy(policy);
    setMinimumHeight(legend::rowHeight);
}

void LegendBar::display(const Legend& legend) {
    if (std::exchange(legend_, legend) != legend) {
        setMinimumHeight(heightForWidth(width()));
        update();
    }
}

int LegendBar::heightForWidth(int width) const {
    return std::max(legend::rowHeight, heightOf(legend_, font(), width));
}

void LegendBar::resizeEvent(QResizeEvent* /*event*/) {
    setMinimumHeight(heightForWidth(width()));
}

void LegendBar::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.translate(0, (height() - heightForWidth(width())) / 2.0);
    paintLegend(painter, legend_, font(), width());
}

} // namespace voxcaliper::ui
