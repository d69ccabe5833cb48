#include "ui/detections/detection_files.h"

#include "engine/detections/exports.h"
#include "engine/detections/images.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/off_thread.h"
#include "ui/file_dialogs.h"
#include "ui/loading.h"
#include "ui/main_window.h"
#include "ui/session.h"
#include "ui/widgets.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QDirIterator>
#include <QFileInfo>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>

namespace voxcaliper::ui {

namespace {

std::filesystem::path absolutePathOf(const QString& text) {
    return text.isEmpty() ? "" : std::filesystem::absolute(text.toStdString());
}

QString startOf(const QString& path) {
    QFile file(path);
    return QFileInfo(path).isFile() && file.open(QIODevice::ReadOnly) ? file.read(2000) : "";
}

/// By the first line that there is. A folder with pictures in it stands for those.
bool isYoloLabels(const QString& path) {
    static const QRegularExpression line(R"(^\W*\d+([ \t]+[-+.\deE]+){4})");
    if (!QFileInfo(path).isDir()) {
        return path.endsWith(".txt", Qt::CaseInsensitive);
    }
    QDirIterator texts(path, {"*.txt"}, QDir::Files, QDirIterator::Subdirectories);
    for (int i = 0; i < 50 && texts.hasNext(); ++i) {
        if (startOf(texts.next()).contains(line)) {
            return !QDirIterator(path, {"*.jpg", "*.jpeg", "*.png", "*.tif*", "*.bmp"}, QDir::Files,
                                 QDirIterator::Subdirectories)
                        .hasNext();
        }
    }
    return false;
}

/// How likely it is to be the results, and not the truth; 0 for neither.
int likenessToResults(const QString& path) {
    static const QRegularExpression score("score|conf|probability",
                                          QRegularExpression::CaseInsensitiveOption);
    if (holdsDetections(absolutePathOf(path))) {
        return startOf(path).contains(score) ? 3 : 2;
    }
    return isYoloLabels(path) ? 1 : 0;
}

QLineEdit* addPathRow(QGridLayout& grid, const QString& name, const QString& label,
                      const QString& help, const std::filesystem::path& path) {
    auto* field = new QLineEdit(QString::fromStdString(path.string()));
    field->setObjectName("detections." + name);
    field->setAccessibleName(label);
    const int row = grid.rowCount();
    grid.addWidget(makeLabel(label), row, 0);
    grid.addWidget(field, row, 1);
    for (const bool isFolder : {false, true}) {
        auto* button = new QPushButton(isFolder ? MainWindow::tr("Folder\u2026")
                                                : MainWindow::tr("File\u2026"));
        button->setAutoDefault(false);
        grid.addWidget(button, row, isFolder ? 3 : 2);
        QObject::connect(button, &QPushButton::clicked, field, [=] {
            const QString chosen =
                isFolder ? askForDirectory(field, label) : askForFile(field, label);
            field->setText(chosen.isEmpty() ? field->text() : chosen);
        });
    }
    grid.addWidget(makeLabel(help, "help"), row + 1, 1, 1, 3);
    return field;
}

void askForFiles(MainWindow& window, const DetectionFiles& known, const QString& heading,
                 const std::optional<Document>& steps) {
    QDialog dialog(&window);
    dialog.setWindowTitle(MainWindow::tr("Open detections"));
    dialog.setMinimumWidth(640);
    auto* grid = new QGridLayout(&dialog);
    grid->setContentsMargins(20, 18, 20, 16);
    grid->addWidget(makeLabel(heading, "strong"), 0, 0, 1, 4);
    const QLineEdit* results = addPathRow(
        *grid, "results", MainWindow::tr("Detections"),
        MainWindow::tr(
            "COCO results, a folder of YOLO predictions with scores, or a CSV of boxes."),
        known.results);
    const QLineEdit* truth = addPathRow(
        *grid, "truth", MainWindow::tr("Truth"),
        MainWindow::tr("Optional: COCO instances, or the detections' format without scores."),
        known.truth);
    const QLineEdit* images = addPathRow(
        *grid, "images", MainWindow::tr("Images"),
        MainWindow::tr("Their folder, or the one volume. Left empty, they are looked for nearby."),
        known.images);
    auto* buttons = new QDialogButtonBox;
    QPushButton* open = buttons->addButton(MainWindow::tr("Open"), QDialogButtonBox::AcceptRole);
    open->setObjectName("detections.open");
    open->setProperty("role", "primary");
    open->setEnabled(!known.results.empty());
    buttons->addButton(MainWindow::tr("Cancel"), QDialogButtonBox::RejectRole);
    grid->addWidget(buttons, grid->rowCount(), 0, 1, 4);
    QObject::connect(results, &QLineEdit::textChanged, open,
                     [open](const QString& text) { open->setEnabled(!text.isEmpty()); });
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    if (dialog.exec() == QDialog::Accepted) {
        openDetections(window,
                       DetectionFiles::of(absolutePathOf(results->text()),
                                          absolutePathOf(truth->text()),
                                          absolutePathOf(images->text())),
                       steps, true);
    }
}

} // namespace

std::optional<DetectionFiles> detectionFilesAmong(const QStringList& paths) {
    const auto results = std::ranges::max_element(paths, {}, likenessToResults);
    if (results == paths.end() || likenessToResults(*results) == 0) {
        return std::nullopt;
    }
    DetectionFiles files = DetectionFiles::of(absolutePathOf(*results));
    for (const QString& other : paths) {
        const std::filesystem::path path = absolutePathOf(other);
        if (&other != &*results) {
            const bool isTruth = io::hasEnding(path, ".json") || likenessToResults(other) > 0;
            (isTruth ? files.truth : files.images) = path;
        }
    }
    return files;
}

void openDetections(MainWindow& window, const DetectionFiles& files,
                    const std::optional<Document>& steps, bool mayAsk) {
    struct Found {
        DetectionFiles files;
        DetectedItems made;
        std::vector<ResultPtr> cached;
    };
    Session& session = window.session();
    const Document& open = session.document();
    const Document model = steps.value_or(open);
    Document document = documentFor(detectionsTask);
    if (model.task == detectionsTask) {
        document.pipeline = model.pipeline;
    }
    const std::filesystem::path shown = open.isEmpty() ? "" : open.item().sources.front().path;
    document.detections = files;
    const auto found = std::make_shared<Found>();
    const auto read = [=](Evaluator& evaluator, const Device& device) {
        Evaluator own = evaluator.over(document, 0, 1);
        const DetectionSetPtr set = own.detections();
        found->files = files;
        // Boxes that name no image are for the one on show.
        if (files.images.empty() && set->images.size() == 1 && set->images.front().name().empty()) {
            found->files.images = shown;
        }
        runOffThread(device, [&](const Device&) { found->made = itemsFor(*set, found->files); });
        found->cached = own.touched();
        if (found->made.items.size() == 0 && !mayAsk) {
            throw io::fileError("open", files.results,
                                set->images.empty() ? "It holds no detection."
                                                    : "None of its images is found.");
        }
    };
    session.run("Opening " + Source::ofFile(files.results).name(), read, [=, &window, &session] {
        if (found->made.items.size() == 0) {
            askForFiles(window, files,
                        found->made.notices.empty()
                            ? MainWindow::tr("There are no detections, and so no images to show.")
                            : MainWindow::tr("None of their images is found. Where are they?"),
                        steps);
            return;
        }
        Document whole = document;
        whole.items = found->made.items;
        whole.detections = found->files;
        reopen(session, whole, [found, &session](bool) {
            emit session.opened({});
            for (const std::string& notice : found->made.notices) {
                emit session.warned(QString::fromStdString(notice));
            }
        });
    });
}

void askForDetections(MainWindow& window) {
    askForFiles(window, window.session().document().detections,
                MainWindow::tr("Review a detector's results"), {});
}

void askToExportKept(MainWindow& window) {
    submitTypedText(window);
    const std::shared_ptr<const Preview> preview = window.session().preview();
    if (!preview || !preview->review) {
        emit window.session().informed(MainWindow::tr("There are no detections to export."));
        return;
    }
    const QString ending = QString::fromStdString(keptEnding(preview->review->set()));
    const std::filesystem::path path =
        (ending.isEmpty() ? askForExportFolder(&window)
                          : askWhereToSave(&window, MainWindow::tr("Export the kept detections"),
                                           "kept", {"(*" + ending + ')'}))
            .toStdString();
    if (!path.empty()) {
        window.session().save(path, [path](Evaluator& evaluator, const Device& device) {
            const DetectionFiles& files = evaluator.document().detections;
            if (replacesAnInput(path, files)) {
                throw io::fileError("write", path, "The review is made from it; choose another.");
            }
            const Review review = evaluator.review();
            runOffThread(device, [&](const Device&) { writeKept(path, *review.selection); });
        });
    }
}

} // namespace voxcaliper::ui
