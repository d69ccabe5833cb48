#include "ui/study/study_dialog.h"

#include "engine/data/timing.h"
#include "engine/graph/off_thread.h"
#include "engine/graph/typed_lengths.h"
#include "engine/io/json.h"
#include "engine/study/summary.h"
#include "kernels/runtime/error.h"
#include "ui/session/session.h"
#include "ui/session/wording.h"
#include "ui/study/study_form.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/widgets.h"

#include "engine/annotations/annotation.h"
#include <QBoxLayout>
#include <QDesktopServices>
#include <QLabel>
#include <QPointer>
#include <QProgressBar>
#include <QPushButton>
#include <QScreen>
#include <QUrl>

namespace voxcaliper::ui {

namespace {

/// Without the units of their lengths, which opening a row writes in.
std::vector<Step> runningStepsOf(const Document& document) {
    std::vector<Step> steps = document.pipeline.steps();
    for (Step& step : steps) {
        step.units.clear();
    }
    return steps;
}

/// A level that suits one image may be wrong for the next, so the user is reminded of each.
QString typedValuesOf(const Document& document) {
    QStringList values;
    for (const Step& step : document.pipeline.steps()) {
        for (const auto& [key, value] : step.settings) {
            const Param& param = *step.operation->findParam(key);
            if (const auto* number = std::get_if<double>(&value);
                number != nullptr &&
                (param.dimension != Dimension::None || step.operation->dropsObjects)) {
                values << QString::fromStdString(param.label) + ' ' +
                              formatQuantity(*number,
                                             step.units.contains(key) ? step.units.at(key) : "");
            }
        }
    }
    return values.isEmpty() ? StudyDialog::tr("The automatic values are worked out for each image.")
                            : StudyDialog::tr("Every image gets the values that you set: %1. If "
                                              "the images differ in brightness or scale, click the "
                                              "arrow beside a value to make it automatic again.")
                                  .arg(values.join(", "));
}

} // namespace

/// Shared with the engine's threads.
struct StudyDialog::Run {
    std::filesystem::path folder;
    std::vector<Step> steps;
    std::mutex mutex;
    Study study;
    std::vector<StudyTable::Row> unseen;
    int finished = 0;
    int kept = 0;
    int failed = 0;
    Scheduler::Clock::time_point start;
    std::vector<std::string> notices;

    void add(std::size_t input, const InputRecord& record, bool isKept) {
        const std::scoped_lock lock(mutex);
        const StudyInput& own = study.inputs[input];
        unseen.push_back({input, QString::fromStdString(asUtf8(own.name)),
                          folder / own.folder / overlayName, record});
        ++finished;
        kept += isKept ? 1 : 0;
        failed += record.error.empty() ? 0 : 1;
    }

    void work(const Document& project, const InputChoice& choice, const Device& device) {
        runOffThread(device, [&](const Device& cpu) {
            Study planned = planStudy(project, choice, cpu);
            const std::scoped_lock lock(mutex);
            study = std::move(planned);
            start = Scheduler::Clock::now();
        });
        notices = noticesOf(runStudy(
            study,
            {.folder = folder, .resumes = true, .onFinished = std::bind_front(&Run::add, this)},
            device));
    }
};

StudyDialog::StudyDialog(Session& session, QWidget* parent)
    : QDialog(parent), session_(session), form_(new StudyForm(session)), table_(new StudyTable),
      start_(new QPushButton(tr("Run"))), report_(new QPushButton(tr("Open the report"))),
      bar_(new QProgressBar), status_(makeLabel({}, "help")) {
    setObjectName("study");
    setWindowTitle(tr("Run on a folder (batch)"));
    resize(QSize(900, 620).boundedTo(screen()->availableSize() * 0.9));
    start_->setObjectName("study.run");
    start_->setProperty("role", "primary");
    start_->setMinimumWidth(100);
    status_->setObjectName("study.status");
    status_->setWordWrap(true);
    report_->setEnabled(false);
    bar_->setTextVisible(false);
    bar_->hide();
    auto* actions = new QHBoxLayout;
    actions->addWidget(status_, 1);
    for (QPushButton* button : {report_, start_}) {
        button->setAutoDefault(false); // Enter opens a row.
        actions->addWidget(button);
    }
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(20, 18, 20, 16);
    column->addWidget(form_);
    QLabel* typed = makeLabel({}, "help");
    typed->setObjectName("study.typed");
    column->addWidget(typed);
    column->addLayout(actions);
    column->addWidget(bar_);
    column->addWidget(table_, 1);
    column->addWidget(
        makeLabel(tr("Double-click a row to open that image. Deleting, merging and cutting correct "
                     "only that image, but a slider changes all of them."),
                  "help"));

    poll_.setInterval(100);
    connect(&poll_, &QTimer::timeout, this, &StudyDialog::takeProgress);
    connect(start_, &QPushButton::clicked, this,
            [this] { job_ == 0 ? start() : session_.cancel(job_); });
    connect(report_, &QPushButton::clicked, this, [this] {
        QDesktopServices::openUrl(
            QUrl::fromLocalFile(QString::fromStdString(run_->folder / reportName)));
    });
    connect(&session, &Session::documentChanged, this, [this] {
        table_->setOutdated(run_ && !session_.document().isEmpty() &&
                            run_->steps != runningStepsOf(session_.document()));
    });
    const auto listTyped = [this, typed] { typed->setText(typedValuesOf(session_.document())); };
    listTyped();
    connect(&session, &Session::documentChanged, this, listTyped);
    connect(table_, &StudyTable::chosen, this, &StudyDialog::openInput);
}

bool StudyDialog::mayQuit() const {
    return job_ == 0 || askToDecide(parentWidget(), tr("Quit while the batch is running?"),
                                    tr("The results so far are kept. To get the summary table, run "
                                       "the batch again and let it finish."),
                                    {tr("Quit"), tr("Cancel")}) == 0;
}

void StudyDialog::start() {
    const InputChoice choice = form_->choice();
    if (session_.document().isEmpty() || choice.paths.empty() || form_->folder().empty()) {
        status_->setText(session_.document().isEmpty()
                             ? tr("Open an image first, and set up its steps.")
                             : tr("Choose the inputs, and a folder for the results."));
        return;
    }
    const auto run = run_ =
        std::make_shared<Run>(form_->folder(), runningStepsOf(session_.document()));
    job_ = session_.runInBackground(
        Priority::Study, "Running the batch",
        [run, choice](Evaluator& evaluator, const Device& device) {
            if (!run->study.inputs.empty()) { // The job starts again after a failure of the GPU.
                throw Error("The GPU has failed. Press Run to continue the batch on the CPU.");
            }
            run->work(evaluator.document(), choice, device);
        },
        [self = QPointer(this)](const Outcome& outcome) {
            if (self) {
                self->finish(outcome);
            }
        });
    table_->clear();
    form_->setEnabled(false);
    report_->setEnabled(false);
    start_->setText(tr("Cancel"));
    bar_->show();
    poll_.start();
    takeProgress();
}

void StudyDialog::takeProgress() {
    const std::scoped_lock lock(run_->mutex);
    const auto total = static_cast<int>(run_->study.inputs.size());
    table_->add(std::exchange(run_->unseen, {}));
    bar_->setMaximum(total);
    bar_->setValue(run_->finished);
    QStringList parts{total == 0 ? tr("Looking for inputs")
                                 : tr("%L1 of %L2").arg(run_->finished).arg(total)};
    if (run_->failed > 0) {
        parts << tr("%L1 failed").arg(run_->failed);
    }
    if (run_->kept > 0) {
        parts << tr("%L1 kept from before").arg(run_->kept);
    }
    if (job_ != 0 && run_->finished > run_->kept) {
        parts << QString::fromStdString(
            timeLeft(millisecondsSince(run_->start),
                     1.0 * (run_->finished - run_->kept) / (total - run_->kept)));
    }
    parts.removeAll("");
    status_->setText(parts.join(", "));
}

void StudyDialog::finish(const Outcome& outcome) {
    constexpr std::size_t mostNotices = 2;
    job_ = 0;
    poll_.stop();
    takeProgress();
    bar_->hide();
    form_->setEnabled(true);
    report_->setEnabled(outcome.status == Outcome::Finished);
    start_->setText(outcome.status == Outcome::Cancelled ? tr("Resume") : tr("Run"));
    QStringList sentences{outcome.status == Outcome::Cancelled
                              ? tr("Cancelled after %1.").arg(status_->text())
                              : tr("Finished %1.").arg(status_->text())};
    for (const std::string& notice : run_->notices | std::views::take(mostNotices)) {
        sentences << QString::fromStdString(notice);
    }
    if (run_->notices.size() > mostNotices) {
        sentences << tr("The report has more notices.");
    }
    status_->setText(worded(outcome.status == Outcome::Failed
                                ? QString::fromStdString(outcome.error)
                                : sentences.join(' '),
                            {}));
    if (isHidden() && outcome.status != Outcome::Failed) {
        emit session_.informed(
            tr("%1 Press Ctrl+B to see the batch's results.").arg(sentences.front()));
    }
}

// It joins the document's items, so that its corrections undo, are saved, and reach the next run.
void StudyDialog::openInput(const StudyTable::Row& row) {
    Item item = run_->study.document.items[row.input];
    if (row.record.sources.size() != item.sources.size()) {
        status_->setText(worded(row.record.error, {}));
        return;
    }
    for (std::size_t i = 0; i < item.sources.size(); ++i) {
        item.sources[i].sha256 = row.record.sources[i].sha256;
        item.sources[i].options.seriesId = row.record.sources[i].seriesId;
        item.sources[i].calibration = row.record.sources[i].calibration;
    }
    item.grid = row.record.sources.front().grid;
    if (!session_.document().isEmpty() &&
        std::ranges::any_of(item.attached.get<Labelling>().objects, [&](const Annotation& object) {
            const Category* now = session_.document().attached.get<Classes>().find(object.category);
            return now == nullptr ||
                   now->name !=
                       run_->study.document.attached.get<Classes>().find(object.category)->name;
        })) {
        status_->setText(tr("The objects in this image use the classes of another project. Open "
                            "that project, or run the batch again."));
        return;
    }
    hide(); // It would cover the views.
    parentWidget()->activateWindow();
    emit session_.informed(tr("A correction applies only to this image, but a slider applies to "
                              "all. Press Ctrl+B to go back to the batch."));
    std::vector<Item> items;
    for (std::size_t i = 0; i < session_.document().items.size(); ++i) {
        if (isSameImage(items.emplace_back(session_.document().items[i]).sources.front(),
                        item.sources.front())) {
            session_.showItem(i);
            return;
        }
    }
    items.push_back(item);
    session_.edit(tr("Open result"), [&](Document& document) {
        if (document.isEmpty()) {
            document = run_->study.document;
        } else if (session_.showsCurrentItem()) {
            pinLengths(document.pipeline, gridsOf(session_.preview()->sources));
        }
        document.currentItem = items.size() - 1;
        document.items = Items(std::move(items));
    });
}

} // namespace voxcaliper::ui
