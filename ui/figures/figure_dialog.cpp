#include "ui/figures/figure_dialog.h"

#include "ui/figures/movie.h"
#include "ui/figures/subject_box.h"
#include "ui/session/session.h"
#include "ui/shell/workbench.h"
#include "ui/views/view_grid.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/widgets.h"

#include <QApplication>
#include <QCheckBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QMainWindow>
#include <QProgressDialog>
#include <QPushButton>
#include <QSpinBox>
#include <QTimer>

namespace voxcaliper::ui {

namespace figure_dialog {
namespace {

class FigureDialog : public QDialog {
    Q_DECLARE_TR_FUNCTIONS(FigureDialog)

public:
    explicit FigureDialog(Workbench& bench)
        : QDialog(bench.window), bench_(bench), plan_(figurePlanFor(bench)), form_(new QFormLayout),
          preview_(makeLabel({}, "help")), facts_(makeLabel({}, "help")) {
        setWindowTitle(tr("Figure or movie"));
        setObjectName("figure");
        preview_->setObjectName("figure.preview");
        preview_->setAlignment(Qt::AlignCenter);
        preview_->setFixedSize(
            (bench.window->size() - QSize(420, 160)).boundedTo({820, 680}).expandedTo({300, 260}));
        facts_->setObjectName("figure.facts");
        addKinds();
        addViews();
        addSizes();
        addParts();
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
        save_ = buttons->addButton(tr("Save\u2026"), QDialogButtonBox::ActionRole);
        save_->setObjectName("figure.save");
        auto* column = new QVBoxLayout;
        column->addLayout(form_);
        column->addWidget(facts_);
        column->addStretch();
        column->addWidget(buttons);
        auto* row = new QHBoxLayout(this);
        row->addWidget(preview_);
        row->addLayout(column);
        for (QPushButton* button : buttons->findChildren<QPushButton*>()) {
            button->setAutoDefault(false); // Enter takes a typed size.
        }

        delay_.setSingleShot(true);
        connect(&delay_, &QTimer::timeout, this, [this] { showPreview(); });
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(save_, &QPushButton::clicked, this, [this] { save(); });
        refresh();
    }

private:
    bool isMovie() const { return kind_->currentData().isValid(); }
    FigurePlan shownPlan() const { return isMovie() ? planForMovie(plan_, movie_.kind) : plan_; }

    void addRow(const QString& label, QWidget* control, const std::function<bool()>& applies) {
        label.isEmpty() ? form_->addRow(control) : form_->addRow(label, control);
        rows_.emplace_back(control, applies);
    }

    void addSwitch(const char* name, const QString& text, bool& flag,
                   const std::function<bool()>& applies = {}) {
        auto* box = new QCheckBox(text);
        box->setObjectName(QString("figure.") + name);
        box->setChecked(flag);
        connect(box, &QCheckBox::toggled, this, [this, &flag](bool isOn) {
            flag = isOn;
            refresh();
        });
        addRow({}, box, applies);
    }

    void addNumber(const char* name, const QString& label, const QString& unit,
                   const ValueRange& range, auto& value, bool isOfMovie) {
        auto* box = new QSpinBox;
        box->setObjectName(QString("figure.") + name);
        box->setRange(qRound(range.low), qRound(range.high));
        box->setSuffix(' ' + unit);
        box->setValue(qRound(1.0 * value));
        box->setKeyboardTracking(false);
        connect(box, &QSpinBox::valueChanged, this, [this, &value](int typed) {
            value = typed;
            refresh();
        });
        addRow(label, box, [=, this] { return isMovie() == isOfMovie; });
    }

    void addKinds() {
        using enum MoviePlan::Kind;
        kind_ = makeCombo("figure.kind");
        kind_->addItem(tr("Figure"));
        for (const auto& [kind, text] : {std::pair{Turntable, tr("Movie: turntable")},
                                         {Slices, tr("Movie: through the slices")},
                                         {TimeLapse, tr("Movie: time lapse")}}) {
            if (whyNoMovie(bench_, kind).isEmpty()) {
                kind_->addItem(text, static_cast<int>(kind));
            }
        }
        connect(kind_, &QComboBox::activated, this, [this] {
            movie_.kind = static_cast<MoviePlan::Kind>(kind_->currentData().toInt());
            refresh();
        });
        addRow(tr("Make"), kind_, [this] { return kind_->count() > 1; });
    }

    void addViews() {
        const Scene& scene = bench_.views->scene();
        const bool isVolume = scene.grid.isVolume();
        for (const auto& [view, name] :
             {std::pair{2, "axial"}, {1, "coronal"}, {0, "sagittal"}, {3, "3d"}}) {
            const QString text =
                view == 3 ? tr("3D")
                          : QString::fromStdString(nameOf(scene.grid, static_cast<Plane>(view)));
            addSwitch(name, text, plan_.views.at(view), [this, isVolume, is3d = view == 3] {
                return isVolume && (!isMovie() || movie_.kind == MoviePlan::Kind::TimeLapse ||
                                    (movie_.kind == MoviePlan::Kind::Slices && !is3d));
            });
        }
        addSwitch("plot", tr("Plot"), plan_.hasPlot, [this] { return !isMovie() && offersPlot_; });
        QComboBox* area = makeCombo("figure.area");
        area->addItems({tr("What the views show"), tr("The whole image"), tr("The objects")});
        if (scene.viewing.crop) {
            area->addItem(tr("The crop box"));
        }
        area->setCurrentIndex(
            static_cast<int>(plan_.area) < area->count() ? static_cast<int>(plan_.area) : 1);
        connect(area, &QComboBox::activated, this, [this](int index) {
            plan_.area = static_cast<FigureArea>(index);
            refresh();
        });
        addRow(tr("Crop to"), area, {});
        if (const Layer* highlight = highlightIn(scene); highlight != nullptr && isVolume) {
            addSwitch(
                "highlight",
                tr("Slices through: %1")
                    .arg(QString::fromStdString(highlight->name).toLower().replace('&', "&&")),
                plan_.goesThroughHighlight);
        }
    }

    void addSizes() {
        addNumber("width", tr("Width"), tr("mm"), {narrowestFigureMm, widestFigureMm},
                  plan_.widthMm, false);
        addNumber("dpi", tr("Resolution"), tr("dpi"), {lowestFigureDpi, highestFigureDpi},
                  plan_.dpi, false);
        addNumber("pixels", tr("Width"), tr("pixels"), {160, 3840}, movie_.width, true);
        addNumber("seconds", tr("Length"), tr("s"), {1, 120}, movie_.seconds, true);
    }

    void addParts() {
        const bool isVolume = bench_.views->grid().isVolume();
        addSwitch("scaleBars", tr("Scale bars"), plan_.hasScaleBars);
        addSwitch("letters", tr("Letters (A, B, C)"), plan_.hasLetters,
                  [this] { return !isMovie(); });
        addSwitch("directions", tr("Planes and directions"), plan_.hasDirections,
                  [=] { return isVolume; });
        addSwitch("legend", tr("Legend"), plan_.hasLegend);
        addSwitch("answers", tr("The main numbers"), plan_.hasAnswers);
        addSwitch("white", tr("3D on white"), plan_.isOnWhite,
                  [=, this] { return isVolume && shownPlan().views[3]; });
    }

    void refresh() {
        showRows();
        delay_.start(0);
    }

    void showRows() {
        for (const auto& [control, applies] : rows_) {
            form_->setRowVisible(control, !applies || applies());
        }
    }

    void showPreview() {
        try {
            Figure figure(bench_, shownPlan());
            if (isMovie() && movie_.kind == MoviePlan::Kind::Turntable) {
                figure.turnTo(0);
            }
            const QSizeF size = figure.size();
            const double ratio = devicePixelRatio();
            QImage image = figure.toImage(
                qRound(size.scaled(preview_->size(), Qt::KeepAspectRatio).width() * ratio));
            image.setDevicePixelRatio(ratio);
            preview_->setPixmap(QPixmap::fromImage(image));
            const QSizeF page = size * (plan_.widthMm / size.width());
            const QSize pixels =
                (isMovie() ? size * (movie_.width / size.width()) : page * (plan_.dpi / 25.4))
                    .toSize();
            facts_->setText((isMovie() ? QString()
                                       : tr("%1 \u00d7 %2 mm, ")
                                             .arg(qRound(page.width()))
                                             .arg(qRound(page.height()))) +
                            tr("%1 \u00d7 %2 pixels").arg(pixels.width()).arg(pixels.height()));
            offersPlot_ = figure.offersPlot();
            save_->setEnabled(true);
        } catch (const Error& error) {
            preview_->setText(error.what());
            save_->setEnabled(false);
        }
        showRows();
    }

    void write(const QString& path) {
        if (!isMovie()) {
            QApplication::setOverrideCursor(Qt::WaitCursor); // Software OpenGL takes some seconds.
            const auto restore = qScopeGuard(QApplication::restoreOverrideCursor);
            writeFigure(Figure(bench_, plan_), path);
            return;
        }
        QProgressDialog progress(tr("Making the movie\u2026"), tr("Cancel"), 0, 100, this);
        progress.setWindowModality(Qt::ApplicationModal);
        progress.setMinimumDuration(0);
        writeMovie(bench_, plan_, movie_, path, [&](double share) {
            progress.setValue(static_cast<int>(100 * share));
            QCoreApplication::processEvents();
            return !progress.wasCanceled();
        });
    }

    void save() {
        QStringList filters = isMovie() ? QStringList{"Animated WebP (*.webp)"}
                                        : QStringList{"PNG (*.png)", "SVG (*.svg)", "PDF (*.pdf)"};
        if (isMovie() && canWriteMp4()) {
            filters << "MP4 (*.mp4)";
        }
        const QString path =
            askWhereToSave(this, windowTitle(), isMovie() ? "movie" : "figure", filters);
        if (path.isEmpty()) {
            return;
        }
        try {
            write(path);
            bench_.views->keepFigure(plan_);
            emit bench_.session->informed(tr("Saved \"%1\".").arg(path));
            accept();
        } catch (const Error& error) {
            facts_->setText(error.what());
        } catch (const Cancelled&) {
            facts_->setText(tr("Cancelled. Nothing was written."));
        }
    }

    Workbench& bench_;
    FigurePlan plan_;
    MoviePlan movie_;
    bool offersPlot_ = false;
    QFormLayout* form_;
    /// With no condition, a row always shows.
    std::vector<std::pair<QWidget*, std::function<bool()>>> rows_;
    QLabel* preview_;
    QLabel* facts_;
    QComboBox* kind_ = nullptr;
    QPushButton* save_;
    QTimer delay_;
};

} // namespace
} // namespace figure_dialog

void askForFigure(Workbench& bench) {
    submitTypedText(*bench.window);
    if (bench.session->preview() && bench.session->isPreviewCurrent()) {
        figure_dialog::FigureDialog(bench).exec();
    } else {
        emit bench.session->informed(
            QObject::tr("The views are not up to date yet. Wait until the numbers are no longer "
                        "dimmed, and export the figure again."));
    }
}

} // namespace voxcaliper::ui
