#include "ui/tasks/labelling/brush_options.h"

#include "ui/tasks/labelling/label_state.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QSlider>

namespace voxcaliper::ui {

namespace brush_options {
namespace {

using Brush = LabelState::Brush;

QCheckBox* makeSwitch(LabelState& state, const QString& name, const QString& text,
                      bool Brush::* flag) {
    auto* box = new QCheckBox(text);
    box->setObjectName(name);
    box->setFocusPolicy(Qt::TabFocus);
    QObject::connect(box, &QCheckBox::clicked, &state, [&state, flag](bool on) {
        state.changeBrush([&](Brush& brush) { brush.*flag = on; });
    });
    QObject::connect(&state, &LabelState::changed, box,
                     [=, &state] { box->setChecked(state.brush().*flag); });
    return box;
}

} // namespace
} // namespace brush_options

NumberField::NumberField(const QString& name, const QString& label,
                         const std::function<void(double)>& typed) {
    setObjectName(name);
    setAccessibleName(label);
    setAlignment(Qt::AlignRight);
    setFixedWidth(62);
    connect(this, &QLineEdit::editingFinished, this, [=, this] {
        const std::optional<double> value = isModified() ? parseNumber(text()) : std::nullopt;
        setText(property("shown").toString());
        if (value) {
            typed(*value);
        }
    });
}

void NumberField::display(double value) {
    setProperty("shown", formatNumber(value, 3));
    if (!isModified()) {
        setText(formatNumber(value, 3));
    }
}

QWidget* fieldRow(QWidget* label, const QList<QWidget*>& fields) {
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(label, 1);
    for (QWidget* field : fields) {
        layout->addWidget(field, field->inherits("QSlider") ? 2 : 0);
    }
    QLabel* unit = makeLabel({}, "help");
    unit->setObjectName("unit");
    unit->setFixedWidth(26);
    layout->addWidget(unit);
    return row;
}

void showUnit(QWidget* row, const std::string& unit) {
    row->findChild<QLabel*>("unit")->setText(formatUnit(unit));
}

QWidget* makeBrushOptions(LabelState& state) {
    using namespace brush_options;
    constexpr double stepsPerDoubling = 10;
    auto* slider = new QSlider(Qt::Horizontal);
    slider->setObjectName("label.size.slider");
    slider->setAccessibleName(QObject::tr("Brush diameter"));
    slider->setRange(0, 8 * static_cast<int>(stepsPerDoubling));
    QObject::connect(slider, &QSlider::valueChanged, &state, [&state](int value) {
        state.setBrushSize(
            withDigits(std::exp2(value / stepsPerDoubling) * state.grid().finestSpacing(), 2));
    });
    auto* field = new NumberField("label.size", slider->accessibleName(),
                                  std::bind_front(&LabelState::setBrushSize, &state));
    QWidget* row = fieldRow(makeLabel(QObject::tr("Diameter")), {slider, field});
    QCheckBox* sphere = makeSwitch(state, "label.sphere",
                                   QObject::tr("Sphere, through several slices"), &Brush::isSphere);
    auto* options = new QWidget;
    QVBoxLayout* layout = stackIn(options, 4);
    layout->addWidget(row);
    layout->addWidget(sphere);
    QObject::connect(&state, &LabelState::changed, options, [=, &state] {
        const QSignalBlocker blocker(slider);
        if (!slider->isSliderDown()) {
            slider->setValue(qRound(stepsPerDoubling *
                                    std::log2(state.brushSize() / state.grid().finestSpacing())));
        }
        field->display(state.brushSize());
        showUnit(row, state.grid().unit);
        sphere->setVisible(state.grid().isVolume());
    });
    return options;
}

QWidget* makeRangeOptions(LabelState& state) {
    using namespace brush_options;
    auto* isLimited = new QCheckBox(QObject::tr("Only values from"));
    isLimited->setObjectName("label.range");
    isLimited->setFocusPolicy(Qt::TabFocus);
    isLimited->setToolTip(QObject::tr(
        "Painting and erasing then change only the voxels whose values lie in this range."));
    const auto current = [&state] {
        return state.brush().range.value_or(state.isReady() ? state.shownImage().windows.front()
                                                            : ValueRange{0, 1});
    };
    const auto setRange = [&state](const ValueRange& range, bool isOn) {
        state.changeBrush([&](Brush& brush) {
            brush.range = range;
            brush.isLimited = isOn;
        });
    };
    auto* low = new NumberField("label.low", QObject::tr("Lowest value"), [=](double value) {
        setRange({value, std::max(value, current().high)}, true);
    });
    auto* high = new NumberField("label.high", QObject::tr("Highest value"), [=](double value) {
        setRange({std::min(value, current().low), value}, true);
    });
    QObject::connect(isLimited, &QCheckBox::clicked, &state,
                     [=](bool on) { setRange(current(), on); });
    QWidget* row = fieldRow(isLimited, {low, high});
    QObject::connect(&state, &LabelState::changed, row, [=, &state] {
        isLimited->setChecked(state.brush().isLimited);
        low->display(current().low);
        high->display(current().high);
        showUnit(row, state.isReady() ? state.shownImage().image.valueUnit : "");
    });
    return row;
}

QWidget* makeOverlapOptions(LabelState& state) {
    using namespace brush_options;
    QCheckBox* lock =
        makeSwitch(state, "label.lock", QObject::tr("Lock other objects"), &Brush::locksOthers);
    QCheckBox* overlap =
        makeSwitch(state, "label.overlap", QObject::tr("Allow overlap"), &Brush::allowsOverlap);
    overlap->setToolTip(QObject::tr(
        "A voxel may then belong to several segments, such as a tumour and its treated zone."));
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(lock);
    layout->addWidget(overlap);
    QObject::connect(&state, &LabelState::changed, row, [=, &state] {
        row->setVisible(!state.isMask());
        overlap->setVisible(state.offersOverlap());
    });
    return row;
}

} // namespace voxcaliper::ui
