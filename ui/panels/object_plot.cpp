#include "ui/panels/object_plot.h"

#include "engine/catalog.h"
#include "engine/graph/placing.h"
#include "engine/ops/objects/gates.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/widgets/gate_plot.h"
#include "ui/widgets/widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QScopedValueRollback>
#include <QToolButton>

namespace voxcaliper::ui {

namespace object_plot {
namespace {

/// What the step got, and the gate that it used; null unless it has one, and ran.
std::pair<TablePtr, Gate> gatedBy(const Preview* preview, const std::string& id) {
    if (preview == nullptr || !preview->steps.contains(id) ||
        !preview->steps.at(id).error.empty() ||
        !hasGate(*preview->document.pipeline.step(id).operation)) {
        return {};
    }
    const auto shapes =
        std::get<ShapesPtr>(preview->outputOf(preview->document.pipeline.step(id).mainInput()));
    return {TablePtr(shapes, &shapes->table), gateOf(preview->steps.at(id).params, shapes->table)};
}

} // namespace
} // namespace object_plot

ObjectPlot::ObjectPlot(Session& session, ObjectSelection& selection)
    : session_(session), selection_(selection), across_(makeCombo("plot.across")),
      upwards_(makeCombo("plot.upwards")), plot_(new GatePlot), hint_(makeLabel({}, "help")),
      buttons_(new QWidget) {
    across_->setAccessibleName(tr("The plot's column"));
    upwards_->setAccessibleName(tr("A second column, for a scatter plot"));
    hint_->setObjectName("plot.hint");
    hint_->setWordWrap(false);
    hint_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* choices = new QHBoxLayout;
    choices->addWidget(across_, 1);
    choices->addWidget(upwards_, 1);
    auto* row = new QHBoxLayout(buttons_);
    row->setContentsMargins({});
    row->setSpacing(0);
    for (const auto& [text, operation, setting] : {std::array{"Keep", "filter", ""},
                                                   {"Remove", "filter", "action=remove"},
                                                   {"Classify", "group", ""}}) {
        auto* button = new QToolButton;
        button->setText(tr(text));
        button->setObjectName("plot." + QString(text).toLower());
        button->setToolTip(tr("Adds a step that does this, here and in a batch."));
        connect(button, &QToolButton::clicked, this,
                std::bind_front(&ObjectPlot::addStep, this, std::string(operation),
                                std::string(setting)));
        row->addWidget(button);
    }
    auto* footer = new QHBoxLayout;
    footer->addWidget(hint_, 1);
    footer->addWidget(buttons_);
    hint_->setFixedHeight(buttons_->sizeHint().height());
    QVBoxLayout* layout = stackIn(this, 2);
    layout->addLayout(choices);
    layout->addWidget(plot_, 1);
    layout->addLayout(footer);

    for (const QComboBox* combo : {across_, upwards_}) {
        connect(combo, &QComboBox::activated, this, [this] {
            gate_ = {.column = across_->currentData().toString().toStdString(),
                     .other = upwards_->currentData().toString().toStdString()};
            hasDragged_ = false;
            wasChosen_ = true;
            refresh();
        });
    }
    connect(plot_, &GatePlot::dragBegan, &session, &Session::beginGesture);
    connect(plot_, &GatePlot::dragEnded, &session, &Session::endGesture);
    connect(plot_, &GatePlot::dragged, this, &ObjectPlot::takeDrag);
    connect(plot_, &GatePlot::clicked, this, &ObjectPlot::takeClick);
    connect(&selection, &ObjectSelection::changed, this, [this] {
        hasDragged_ = isSelecting_;
        refresh();
    });
}

void ObjectPlot::listColumns(const Table& table) {
    QStringList entries;
    std::vector<const Column*> columns = table.shown();
    for (const std::string& key : {gate_.column, gate_.other}) {
        if (table.find(key) != nullptr && std::ranges::count(columns, key, &Column::key) == 0) {
            columns.push_back(table.find(key));
        }
    }
    for (const Column* column : columns) {
        if (column->texts.empty()) {
            entries << labelOf(*column) +
                           (column->unit.empty() ? "" : ", " + formatUnit(column->unit))
                    << QString::fromStdString(column->key);
        }
    }
    if (property("entries").toStringList() != entries) {
        setProperty("entries", entries);
        across_->clear();
        upwards_->clear();
        upwards_->addItem(tr("Histogram"), "");
        for (int i = 0; i < entries.size(); i += 2) {
            across_->addItem(entries[i], entries[i + 1]);
            upwards_->addItem(tr("against %1").arg(entries[i]), entries[i + 1]);
        }
    }
    if (table.find(gate_.column) == nullptr) {
        // The step's main measurement comes first, after the label.
        gate_ = {across_->itemData(std::min(1, across_->count() - 1)).toString().toStdString()};
        if (selection_.shapes() && !selection_.shapes()->labels &&
            table.find("diameter") != nullptr) {
            gate_.column = "diameter";
        }
    }
    gate_.other = table.find(gate_.other) != nullptr ? gate_.other : "";
    across_->setCurrentIndex(across_->findData(QString::fromStdString(gate_.column)));
    upwards_->setCurrentIndex(upwards_->findData(QString::fromStdString(gate_.other)));
}

void ObjectPlot::refresh() {
    if (std::exchange(shownStep_, selection_.step()) != shownStep_ && !hasDragged_ && !wasChosen_) {
        gate_ = {};
    }
    const auto [input, own] = object_plot::gatedBy(session_.preview().get(), selection_.step());
    if (input && std::exchange(taken_, {selection_.step(), own.column, own.other}) != taken_) {
        gate_ = own;
    }
    gated_ =
        input && gate_.column == own.column && gate_.other == own.other ? selection_.step() : "";
    taken_ = input ? taken_ : decltype(taken_)();
    const TablePtr table = gated_.empty() ? selection_.table() : input;
    gate_ = !gated_.empty() ? own
            : hasDragged_   ? gate_
                            : Gate{.column = gate_.column, .other = gate_.other};
    std::vector<bool> marked =
        gated_.empty() ? std::vector<bool>(table ? table->rows() : 0) : own.rowsIn(*table);
    for (const std::size_t row :
         selection_.rows() | std::views::take(gated_.empty() ? marked.size() : 0)) {
        marked.at(row) = true;
    }
    if (table) {
        listColumns(*table);
    }
    plot_->display(table, gate_, marked);
    buttons_->setVisible(hasDragged_ && gated_.empty() && selection_.shapes());
    showHint();
}

void ObjectPlot::showHint() {
    hint_->setText(
        !gated_.empty() ? tr("Drag to change this step's choice.")
        : hasDragged_ || selection_.rows().size() > 1
            ? tr("%1 selected").arg(formatNumber(static_cast<double>(selection_.rows().size())))
        : gate_.isLasso() ? tr("Draw a lasso to select or filter objects.")
                          : tr("Drag a range to select or filter objects."));
}

void ObjectPlot::takeDrag(const Gate& gate) {
    if (!gated_.empty()) {
        session_.edit(tr("Choose objects"),
                      [&](Document& document) { setGate(document.pipeline, gated_, gate); });
    } else if (selection_.table()) {
        std::vector<std::size_t> rows;
        for (std::size_t row = 0; const bool isInside : gate.rowsIn(*selection_.table())) {
            if (isInside) {
                rows.push_back(row);
            }
            ++row;
        }
        gate_ = gate;
        hasDragged_ = true;
        const QScopedValueRollback guard(isSelecting_, true);
        selection_.selectRows(std::move(rows));
        refresh();
    }
}

// Each click on a bar takes the next of its objects.
void ObjectPlot::takeClick(const std::vector<std::size_t>& rows) {
    if (gated_.empty()) {
        const auto next = selection_.index()
                              ? std::ranges::upper_bound(rows, selection_.rows().front())
                              : rows.end();
        selection_.select(rows.empty() ? std::nullopt
                                       : std::optional(next != rows.end() ? *next : rows.front()));
        emit picked();
    }
}

void ObjectPlot::addStep(const std::string& operation, const std::string& setting) {
    const Ref objects = selection_.rowsOf(selection_.step());
    session_.edit(tr("Add step"), [&, gate = gate_](Document& document) {
        Step step = newStep(document.pipeline, operationNamed(operation));
        step.inputs = {{"objects", objects}};
        document.pipeline.append(step);
        setGate(document.pipeline, step.id, gate);
        if (!setting.empty()) {
            document.pipeline.set(step.id + '.' + setting);
        }
    });
}

} // namespace voxcaliper::ui
