#include "ui/panels/layer_editor.h"

#include "ui/panels/window_presets.h"
#include "ui/session/session.h"

#include "ui/widgets/histogram_widget.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include <QSlider>

namespace voxcaliper::ui {

namespace {

bool always(const Layer& /*layer*/, const LayerStyle& /*style*/) {
    return true;
}
bool showsValues(const Layer& /*layer*/, const LayerStyle& style) {
    return !style.isLabels;
}
bool isCt(const Layer& layer) {
    return layer.summary && looksLikeCt(layer.image, *layer.summary);
}
/// Radiologists set a window by its width and level, and everyone else by its ends.
bool hasWidthAndLevel(const Layer& layer, const LayerStyle& style) {
    return !style.isLabels && layer.image.content == Content::Intensity &&
           (layer.image.geometry.isAnatomical || isCt(layer));
}
bool hasEnds(const Layer& layer, const LayerStyle& style) {
    return !style.isLabels && !hasWidthAndLevel(layer, style);
}
bool showsLabels(const Layer& /*layer*/, const LayerStyle& style) {
    return style.isLabels;
}
bool isMapped(const Layer& layer, const LayerStyle& style) {
    return !style.isLabels && layer.image.content != Content::Colour;
}
bool hasLines(const Layer& layer, const LayerStyle& style) {
    return isMapped(layer, style) && style.hasIsoLines;
}
bool mayBeLabels(const Layer& layer, const LayerStyle& /*style*/) {
    return layer.image.content == Content::Labels || layer.image.content == Content::Intensity ||
           layer.image.paletteIndices;
}

QIcon swatchOf(const ColourMap& map) {
    QImage strip(64, 1, QImage::Format_RGB32);
    for (int x = 0; x < strip.width(); ++x) {
        strip.setPixelColor(x, 0, toColour(map.at(x / (strip.width() - 1.0))));
    }
    return {QPixmap::fromImage(strip.scaled(64, 24))};
}

} // namespace

LayerEditor::LayerEditor(Session& session) : session_(session), form_(new QFormLayout(this)) {
    form_->setContentsMargins({});
    form_->setVerticalSpacing(8);
    addOpacity("opacity", tr("Opacity"), &LayerStyle::opacity, always);
    addColourMap();
    addWindow();
    addVolumePreset();
    addSurface();
    addTransferFunction();
    addFlag("isoLines", tr("Iso-lines"), &LayerStyle::hasIsoLines, isMapped);
    addField(
        "isoInterval", tr("Every"), hasLines,
        [](const ValueRange& window, const LayerStyle& style) {
            return style.isoInterval.value_or(automaticIsoInterval(window));
        },
        [](LayerStyle& style, std::optional<double> value) {
            style.isoInterval = value > 0 ? value : std::nullopt;
        });
    addFlag("interpolated", tr("Smooth when zoomed in"), &LayerStyle::isInterpolated, showsValues);
    addFlag("additive", tr("Add to the layers below"), &LayerStyle::isAdditive, isMapped);
    addFlag("labels", tr("Show as labels"), &LayerStyle::isLabels, mayBeLabels);
    addFlag("outlined", tr("Outline instead of fill"), &LayerStyle::isOutlined, showsLabels);
    addFlag("smoothOutlines", tr("Smooth outlines"), &LayerStyle::hasSmoothOutlines, showsLabels);
}

void LayerEditor::display(const Layer& layer) {
    const LayerStyle& style = layer.styleIn(session_.document());
    ref_ = layer.ref;
    window_ = layer.windowIn(style);
    volumePreset_ = session_.preview()->volumePresetOf(layer, session_.document());
    for (const Update& refresh : updates_) {
        refresh(layer, style);
    }
}

void LayerEditor::restyle(const std::function<void(LayerStyle&)>& change) {
    session_.restyle(Ref(ref_), change);
}

void LayerEditor::addRow(const QString& label, QWidget* control, Applies applies,
                         const Update& show) {
    if (label.isEmpty()) {
        form_->addRow(control);
    } else {
        form_->addRow(label, control);
    }
    updates_.emplace_back([=, this](const Layer& layer, const LayerStyle& style) {
        const QSignalBlocker blocker(control);
        // Shapes have only an opacity.
        form_->setRowVisible(control, layer.hasVoxels() ? applies(layer, style)
                                                        : layer.shapes && applies == always);
        show(layer, style);
    });
}

void LayerEditor::addFlag(const QString& name, const QString& label, bool LayerStyle::* flag,
                          Applies applies) {
    auto* box = new QCheckBox(label);
    box->setObjectName("layer." + name);
    connect(box, &QCheckBox::clicked, this,
            [this, flag](bool on) { restyle([&](LayerStyle& style) { style.*flag = on; }); });
    addRow({}, box, applies,
           [box, flag](const Layer&, const LayerStyle& style) { box->setChecked(style.*flag); });
}

void LayerEditor::addField(const QString& name, const QString& label, Applies applies,
                           const std::function<double(const ValueRange&, const LayerStyle&)>& get,
                           const std::function<void(LayerStyle&, std::optional<double>)>& set) {
    auto* field = new QLineEdit;
    field->setObjectName("layer." + name);
    connect(field, &QLineEdit::editingFinished, this, [this, field, set] {
        if (field->isModified()) {
            field->setModified(false);
            restyle([&](LayerStyle& style) { set(style, parseNumber(field->text())); });
            emit session_.documentChanged(); // Shows the value that holds now.
        }
    });
    addRow(label, field, applies, [this, field, get](const Layer&, const LayerStyle& style) {
        if (const QString text = formatNumber(get(window_, style));
            !field->isModified() && text != field->text()) {
            field->setText(text);
        }
    });
}

void LayerEditor::addOpacity(const QString& name, const QString& label,
                             double LayerStyle::* opacity, Applies applies) {
    QSlider* slider = makeSlider(session_, "layer." + name);
    slider->setRange(0, 100);
    connect(slider, &QSlider::valueChanged, this, [this, opacity](int percent) {
        restyle([&](LayerStyle& style) { style.*opacity = percent / 100.0; });
    });
    addRow(label, slider, applies, [slider, opacity](const Layer&, const LayerStyle& style) {
        slider->setValue(qRound(100 * (style.*opacity)));
    });
}

void LayerEditor::addColourMap() {
    QComboBox* combo = makeCombo("layer.colourMap");
    combo->setIconSize({32, 12});
    for (const ColourMap& map : colourMaps()) {
        combo->addItem(swatchOf(map), QString::fromStdString(map.name));
    }
    connect(combo, &QComboBox::textActivated, this, [this](const QString& name) {
        restyle([&](LayerStyle& style) { style.colourMap = name.toStdString(); });
    });
    addRow(tr("Colours"), combo, isMapped, [combo](const Layer&, const LayerStyle& style) {
        const QString name = QString::fromStdString(style.colourMap);
        if (name.startsWith('#') && combo->findText(name) < 0) { // A channel's own.
            combo->removeItem(static_cast<int>(colourMaps().size()));
            combo->addItem(swatchOf(colourMapNamed(style.colourMap)), name);
        }
        combo->setCurrentText(name);
    });
}

void LayerEditor::addWindow() {
    auto* histogram = new HistogramWidget(session_);
    connect(histogram, &HistogramWidget::windowDragged, this, [this](const ValueRange& window) {
        restyle([&](LayerStyle& style) { style.window = window; });
    });
    addRow({}, histogram, showsValues,
           [this, histogram](const Layer& layer, const LayerStyle& style) {
               histogram->display(layer.summary, window_, colourMapNamed(style.colourMap));
           });

    auto* presets = new WindowPresets;
    connect(presets, &WindowPresets::chosen, this, [this](const std::optional<ValueRange>& window) {
        restyle([&](LayerStyle& style) { style.window = window; });
    });
    addRow(tr("Contrast"), presets, showsValues,
           [presets](const Layer& layer, const LayerStyle& style) {
               const kernels::Statistics values =
                   layer.summary ? layer.summary->statistics : kernels::Statistics();
               presets->display(style.window,
                                values.maximum > values.minimum
                                    ? ValueRange{values.minimum, values.maximum}
                                    : ValueRange{0, 1},
                                isCt(layer));
           });

    const auto setWindow = [](LayerStyle& style, const ValueRange& window) {
        style.window = window.high > window.low ? window : style.window;
    };
    addField(
        "width", tr("Window width"), hasWidthAndLevel,
        [](const ValueRange& window, const LayerStyle&) { return window.high - window.low; },
        [this, setWindow](LayerStyle& style, std::optional<double> width) {
            setWindow(style, windowOf(width.value_or(0), (window_.low + window_.high) / 2));
        });
    addField(
        "level", tr("Window level"), hasWidthAndLevel,
        [](const ValueRange& window, const LayerStyle&) { return (window.low + window.high) / 2; },
        [this, setWindow](LayerStyle& style, std::optional<double> level) {
            setWindow(style, windowOf(level ? window_.high - window_.low : 0, level.value_or(0)));
        });
    for (const auto& [name, label, end] : {std::tuple{"minimum", tr("Minimum"), &ValueRange::low},
                                           {"maximum", tr("Maximum"), &ValueRange::high}}) {
        addField(
            name, label, hasEnds,
            [own = end](const ValueRange& window, const LayerStyle&) { return window.*own; },
            [this, setWindow, own = end](LayerStyle& style, std::optional<double> value) {
                ValueRange window = window_;
                window.*own = value.value_or(window.*own);
                setWindow(style, window);
            });
    }
}

} // namespace voxcaliper::ui
