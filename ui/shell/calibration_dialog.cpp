#include "ui/shell/calibration_dialog.h"

#include "engine/graph/typed_lengths.h"
#include "engine/objects/rulers.h"
#include "ui/session/session.h"
#include "ui/shell/workbench.h"
#include "ui/tools/tool_box.h"
#include "ui/widgets/widgets.h"

#include "ui/panels/layers_panel.h"
#include <QComboBox>
#include <QCoreApplication>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMainWindow>
#include <QPushButton>

namespace voxcaliper::ui {

namespace {

class CalibrationDialog : public QDialog {
    Q_DECLARE_TR_FUNCTIONS(CalibrationDialog)

public:
    static constexpr int wantsLine = Accepted + 1;

    CalibrationDialog(QWidget* parent, const Geometry& grid)
        : QDialog(parent), grid_(grid), form_(new QFormLayout(this)),
          unit_(makeCombo("calibration.unit")), error_(makeLabel({}, "error")) {
        setWindowTitle(tr("Calibrate"));
        setMinimumWidth(400);
        form_->setContentsMargins(20, 18, 20, 16);
        form_->setVerticalSpacing(9);
        for (const char* unit : {"nm", "um", "mm", "cm", "m"}) {
            unit_->addItem(formatUnit(unit), unit);
        }
        unit_->setCurrentIndex(
            unit_->findData(QString::fromStdString(millimetresPer(grid.unit) ? grid.unit : "mm")));
        form_->addRow(makeLabel(
            grid.isVolume() ? tr("The size of one voxel") : tr("The size of one pixel"), "strong"));
        const QStringList labels{tr("Width"), tr("Height"), tr("Slice spacing")};
        for (int axis = 0; axis < (grid.isVolume() ? 3 : 2); ++axis) {
            steps_ << addField(QChar("xyz"[axis]), labels[axis]);
            steps_.back()->setText(
                grid.spacingIsKnown[axis] ? formatNumber(grid.spacing[axis], allDigits) : "");
        }
        steps_[1]->setPlaceholderText(tr("As the width"));
        form_->addRow(tr("Unit"), unit_);
        error_->setObjectName("calibration.error");
    }

    /// `drawn` is the last ruler, if there is one.
    void offerLine(const Ruler* drawn) {
        form_->addRow(makeLabel(tr("Or from a line of known length"), "strong"));
        // A length across slices says nothing of the width until their spacing is known.
        if (drawn != nullptr && drawn->lengthIn(grid_) > 0 &&
            (grid_.spacingIsKnown[2] || std::abs(drawn->from[2] - drawn->to[2]) < 0.5)) {
            const double length = drawn->lengthIn(grid_);
            QLineEdit* known =
                addField("length", tr("The %1 ruler is").arg(formatQuantity(length, grid_.unit)));
            known->setPlaceholderText(tr("Its length in the unit above"));
            known->setFocus();
            connect(known, &QLineEdit::textEdited, this, [this, length](const QString& text) {
                const std::optional<double> value = parseNumber(text);
                for (int axis = 0; axis < steps_.size() && (axis < 2 || grid_.spacingIsKnown[2]);
                     ++axis) {
                    steps_[axis]->setText(
                        value ? formatNumber(grid_.spacing[axis] * *value / length, 7) : text);
                }
            });
        }
        auto* draw = new QPushButton(icon("ruler"), tr("Draw a line on the image"));
        draw->setObjectName("calibration.draw");
        draw->setAutoDefault(false);
        connect(draw, &QPushButton::clicked, this, [this] { done(wantsLine); });
        form_->addRow(draw);
    }

    int ask() {
        auto* buttons = new QDialogButtonBox;
        QPushButton* apply = buttons->addButton(tr("Calibrate"), QDialogButtonBox::AcceptRole);
        buttons->addButton(tr("Cancel"), QDialogButtonBox::RejectRole);
        QPushButton* reset = buttons->addButton(tr("Use the file's"), QDialogButtonBox::ResetRole);
        apply->setProperty("role", "primary");
        reset->setObjectName("calibration.reset");
        form_->addRow(error_);
        form_->addRow(buttons);
        apply->setDefault(true);
        connect(buttons, &QDialogButtonBox::accepted, this, &CalibrationDialog::takeFields);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(reset, &QPushButton::clicked, this, &QDialog::accept);
        return exec();
    }

    const Calibration& calibration() const { return calibration_; }

private:
    static constexpr int allDigits = 12;

    QLineEdit* addField(const QString& name, const QString& label) {
        auto* field = new QLineEdit;
        field->setObjectName("calibration." + name);
        form_->addRow(label, field);
        return field;
    }

    void takeFields() {
        Calibration typed{.unit = unit_->currentData().toString().toStdString()};
        for (int axis = 0; axis < steps_.size(); ++axis) {
            const QString text = steps_[axis]->text().trimmed();
            const double step =
                axis == 1 && text.isEmpty() ? typed.spacing[0] : parseNumber(text).value_or(0);
            if (step >= 1e-12 && step <= 1e12) {
                typed.spacing.push_back(step);
            } else if (axis < 2 || !text.isEmpty() || grid_.spacingIsKnown[2]) {
                error_->setText(tr("Each size must be a positive number, not \"%1\".").arg(text));
                steps_[axis]->setFocus();
                return;
            }
        }
        calibration_ = typed;
        accept();
    }

    Geometry grid_;
    QFormLayout* form_;
    QComboBox* unit_;
    QLabel* error_;
    QList<QLineEdit*> steps_;
    Calibration calibration_;
};

/// Before any calibration.
Geometry storedGridIn(const Preview& preview, const Ref& role) {
    const Image& calibrated = preview.sources.at(role);
    for (const ResultPtr& result : preview.results) {
        const auto* image =
            result->outputs.empty() ? nullptr : std::get_if<Image>(&result->outputs.front());
        // Reading comes first, and calibrating keeps the voxels.
        if (image != nullptr && image->channels == calibrated.channels) {
            return image->geometry;
        }
    }
    return calibrated.geometry;
}

} // namespace

void askForCalibration(Workbench& bench) {
    Session& session = *bench.session;
    const Layer* layer = bench.layers->selectedLayer();
    if (layer == nullptr || !session.showsCurrentItem()) {
        return;
    }
    // A layer on the main image's voxels follows that.
    const std::shared_ptr<const Preview> shown = session.preview();
    const std::map<Ref, Image>& sources = shown->sources;
    const bool isOwn =
        namesSource(layer->origin) && layer->image.geometry != sources.at(Ref(mainRole)).geometry;
    const Ref role = isOwn ? layer->origin : Ref(mainRole);
    CalibrationDialog dialog(bench.window, sources.at(role).geometry);
    if (const std::vector<Ruler> rulers = rulersOf(session.document().item()); !isOwn) {
        dialog.offerLine(rulers.empty() ? nullptr : &rulers.back());
    }
    const int answer = dialog.ask();
    if (answer == CalibrationDialog::wantsLine) {
        emit session.informed(
            CalibrationDialog::tr("Drag along something whose length you know. Esc cancels."));
        bench.tools->drawRuler([&bench] { askForCalibration(bench); });
    } else if (answer == QDialog::Accepted) {
        session.edit(CalibrationDialog::tr("Calibrate"), [&](Document& document) {
            document.changeItem([&](Item& item) {
                item.source(role).calibration = dialog.calibration();
                item.grid =
                    shown->storedGrid; // A study gives the calibration to images of this size.
            });
            pinLengths(document.pipeline, gridsOf(sources));
            // Other items share the steps, and their results must not change.
            if (document.items.size() == 1) {
                Geometry grid = storedGridIn(*shown, role);
                calibrate(document.item().source(role), grid);
                rescaleLengths(document.pipeline, gridsOf(sources), role, grid);
            }
        });
    }
}

} // namespace voxcaliper::ui
