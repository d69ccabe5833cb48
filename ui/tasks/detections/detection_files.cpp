#include "ui/tasks/detections/detection_files.h"

#include "engine/detections/exports.h"
#include "engine/detections/images.h"
#include "engine/graph/off_thread.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "ui/session/session.h"
#include "ui/shell/loading.h"
#include "ui/shell/workbench.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/widgets.h"

#include "engine/sources/sources.h"
#include <QDialog>
#include <QDialogButtonBox>
#include <QDirIterator>
#include <QFileInfo>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMainWindow>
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
        auto* button =
            new QPushButton(isFolder ? QObject::tr("Folder\u2026") : QObject::tr("File\u2026"));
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

void askForFiles(Workbench& bench, const DetectionFiles& known, const QString& heading,
                 const std::optional<Document>& steps) {
    QDialog dialog(bench.window);
    dialog.setWindowTitle(QObject::tr("Open detections"));
    dialog.setMinimumWidth(640);
    auto* grid = new QGridLayout(&dialog);
    grid->setContentsMargins(20, 18, 20, 16);
    grid->addWidget(makeLabel(heading, "strong"), 0, 0, 1, 4);
    const QLineEdit* results = addPathRow(
        *grid, "results", QObject::tr("Detections"),
        QObject::tr(
            "Choose COCO results, a folder of YOLO predictions with scores, or a CSV of boxes."),
        known.results);
    const QLineEdit* truth = addPathRow(*grid, "truth", QObject::tr("Ground truth"),
                                        QObject::tr("Optional: choose COCO instances, or the same "
                                                    "format as the detections, without scores."),
                                        known.truth);
    const QLineEdit* images =
        addPathRow(*grid, "images", QObject::tr("Images"),
                   QObject::tr("Choose the folder of the images, or one volume. If this is empty, "
                               "nearby folders are searched."),
                   known.images);
    auto* buttons = new QDialogButtonBox;
    QPushButton* open = buttons->addButton(QObject::tr("Open"), QDialogButtonBox::AcceptRole);
    open->setObjectName("detections.open");
    open->setProperty("role", "primary");
    open->setEnabled(!known.results.empty());
    buttons->addButton(QObject::tr("Cancel"), QDialogButtonBox::RejectRole);
    grid->addWidget(buttons, grid->rowCount(), 0, 1, 4);
    QObject::connect(results, &QLineEdit::textChanged, open,
                     [open](const QString& text) { open->setEnabled(!text.isEmpty()); });
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    if (dialog.exec() == QDialog::Accepted) {
        openDetections(bench,
                       DetectionFiles::of(absolutePathOf(results->text()),
                                          absolutePathOf(truth->text()),
                                          absolutePathOf(images->text())),
                       steps, true);
    }
}

} // namespace

std::shared_ptr<const Review> reviewShownIn(const Session& session) {
    const auto& preview = session.preview();
    return preview ? heldIn<Review>(preview->outputOf(reviewIn(preview->document.pipeline)))
                   : nullptr;
}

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

void openDetections(Workbench& bench, const DetectionFiles& files,
                    const std::optional<Document>& steps, bool mayAsk) {
    struct Found {
        DetectionFiles files;
        DetectedItems made;
        std::vector<ResultPtr> cached;
    };
    Session& session = *bench.session;
    const Document& open = session.document();
    const Document model = steps.value_or(open);
    Document document = documentFor(detectionsTask);
    if (taskOf(model) == detectionsTask) {
        document.pipeline = model.pipeline;
    }
    const std::filesystem::path shown = open.isEmpty() ? "" : open.item().sources.front().path;
    document.attached.change<DetectionFiles>() = files;
    const auto found = std::make_shared<Found>();
    const auto read = [=](Evaluator& evaluator, const Device& device) {
        Evaluator own = evaluator.over(document, 0, 1);
        const DetectionSetPtr set = detectionsOf(own);
        found->files = files;
        // Boxes that name no image are for the one on show.
        if (files.images.empty() && set->images.size() == 1 && set->images.front().name().empty()) {
            found->files.images = shown;
        }
        runOffThread(device, [&](const Device&) { found->made = itemsFor(*set, found->files); });
        found->cached = own.touched();
        if (found->made.items.size() == 0 && !mayAsk) {
            throw io::fileError("open", files.results,
                                set->images.empty() ? "It holds no detections."
                                                    : "None of its images was found. Choose their "
                                                      "folder under File > Open detections.");
        }
    };
    session.runOpening("Opening " + fileSource(files.results).name(), read, [=, &bench, &session] {
        if (found->made.items.size() == 0) {
            askForFiles(bench, files,
                        found->made.notices.empty()
                            ? QObject::tr("There are no detections, and so no images to show.")
                            : QObject::tr("None of the detections' images was found. Choose their "
                                          "folder under Images."),
                        steps);
            return;
        }
        Document whole = document;
        whole.items = found->made.items;
        whole.attached.change<DetectionFiles>() = found->files;
        reopen(session, whole, [found, &session](bool) {
            emit session.opened({});
            for (const std::string& notice : found->made.notices) {
                emit session.warned(QString::fromStdString(notice));
            }
        });
    });
}

void askForDetections(Workbench& bench) {
    askForFiles(bench, bench.session->document().attached.get<DetectionFiles>(),
                QObject::tr("Review a detector's results"), {});
}

void askToExportKept(Workbench& bench) {
    submitTypedText(*bench.window);
    const std::shared_ptr<const Review> shown = reviewShownIn(*bench.session);
    if (!shown) {
        emit bench.session->informed(QObject::tr("There are no detections to export."));
        return;
    }
    const QString ending = QString::fromStdString(keptEnding(shown->set()));
    const std::filesystem::path path =
        (ending.isEmpty() ? askForExportFolder(bench.window)
                          : askWhereToSave(bench.window, QObject::tr("Export the kept detections"),
                                           "kept", {"(*" + ending + ')'}))
            .toStdString();
    if (!path.empty()) {
        bench.session->save(path, [path](Evaluator& evaluator, const Device& device) {
            const auto& files = evaluator.document().attached.get<DetectionFiles>();
            if (replacesAnInput(path, files)) {
                throw io::fileError("write", path,
                                    "It is an input of this review. Choose another name.");
            }
            const Review review = reviewOf(evaluator);
            runOffThread(device, [&](const Device&) { writeKept(path, *review.selection); });
        });
    }
}

} // namespace voxcaliper::ui
