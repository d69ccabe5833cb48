#include "ui/labelling/label_files.h"

#include "engine/annotations/exports.h"
#include "engine/annotations/imports.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/off_thread.h"
#include "engine/text.h"
#include "ui/file_dialogs.h"
#include "ui/loading.h"
#include "ui/main_window.h"
#include "ui/opener.h"
#include "ui/session.h"
#include "ui/widgets.h"

#include <QFileInfo>

namespace voxcaliper::ui {

namespace {

using Paths = std::vector<std::filesystem::path>;

Paths absolutePaths(const QStringList& paths) {
    Paths all;
    for (const QString& path : paths) {
        all.push_back(std::filesystem::absolute(path.toStdString()));
    }
    return all;
}

/// The first few, since a folder of files may have one each.
void warnOf(Session& session, const std::vector<std::string>& notices) {
    constexpr std::size_t mostShown = 6;
    for (const std::string& notice : notices | std::views::take(mostShown)) {
        emit session.warned(QString::fromStdString(notice));
    }
    if (notices.size() > mostShown) {
        emit session.warned(MainWindow::tr("Further notices: %1.").arg(notices.size() - mostShown));
    }
}

void openImported(Session& session, const Imported& imported, const std::filesystem::path& path,
                  const std::optional<Document>& steps) {
    Document document = steps && steps->task == labelTask ? *steps : documentFor(labelTask);
    document.items = imported.items;
    document.currentItem = imported.first;
    document.classes = imported.classes;
    reopen(session, document, [&session, path, notices = imported.notices](bool) {
        emit session.opened(path);
        warnOf(session, notices);
    });
}

std::vector<std::string> writeLabels(const std::filesystem::path& path, LabelExport kind,
                                     Evaluator& evaluator, const Device& device) {
    using enum LabelExport;
    if (kind != Coco && kind != YoloPolygons && kind != YoloBoxes) {
        const LabelFiles files = kind == ByObject  ? LabelFiles::ByObject
                                 : kind == ByClass ? LabelFiles::ByClass
                                                   : LabelFiles::Segmentations;
        return writeLabelImages(path, evaluator, files, device.cpu());
    }
    const Items& items = evaluator.document().items;
    for (std::size_t i = 0; i < items.size() && kind == Coco; ++i) {
        if (const auto& source = items[i].sources.front().path;
            io::hasEnding(source, ".json") && io::isAmong(path, {source})) {
            throw io::fileError("write", path, "It holds one of the images; choose another name.");
        }
    }
    const Dataset dataset = datasetOf(evaluator);
    std::vector<std::string> notices = dataset.notices;
    runOffThread(device, [&](const Device&) {
        if (kind == Coco) {
            writeCoco(path, formatCoco(dataset));
        } else {
            addNotices(notices, writeYolo(path, dataset, kind == YoloBoxes));
        }
    });
    return notices;
}

} // namespace

void openPictures(MainWindow& window, const QString& folder, const std::optional<Document>& steps,
                  const std::function<void()>& otherwise) {
    const std::filesystem::path path = absolutePaths({folder}).front();
    const auto found = std::make_shared<Imported>();
    const auto list = [=](Evaluator&, const Device& device) {
        runOffThread(device, [&](const Device&) { found->items = picturesIn(path); });
    };
    window.session().run("Looking for pictures", list, [=, &window] {
        if (found->items.size() == 0) {
            otherwise();
        } else {
            openImported(window.session(), *found, {}, steps);
        }
    });
}

void askForPictures(MainWindow& window) {
    const QString folder = askForDirectory(&window, MainWindow::tr("Open a folder to label"));
    if (!folder.isEmpty()) {
        window.opener().open({folder}, documentFor(labelTask));
    }
}

void openAnnotations(MainWindow& window, const QStringList& paths,
                     const std::optional<Document>& steps, bool mayAsk, const QString& folder) {
    const Paths files = absolutePaths(paths);
    const auto found = std::make_shared<std::optional<Imported>>();
    const auto read = [=](Evaluator&, const Device& device) {
        runOffThread(device, [&](const Device& cpu) {
            *found = voxcaliper::openAnnotations(files, folder.toStdString(), cpu);
        });
        if (!*found && (!mayAsk || !folder.isEmpty())) {
            throw io::fileError("open", files.front(),
                                folder.isEmpty() ? "None of its images is near it."
                                                 : "None of its images is in that folder.");
        }
    };
    window.session().run("Opening " + files.front().filename().string(), read, [=, &window] {
        if (const std::optional<Imported>& imported = *found) {
            openImported(window.session(), *imported, files.front(), steps);
        } else if (const QString chosen = askForDirectory(
                       &window, MainWindow::tr("Where are the images of these annotations?"));
                   !chosen.isEmpty()) {
            openAnnotations(window, paths, steps, mayAsk, chosen);
        }
    });
}

void askToImportAnnotations(MainWindow& window) {
    const Paths files = absolutePaths(askForFileList(
        &window, MainWindow::tr("Import annotations"),
        MainWindow::tr(
            "COCO, labelme, YOLO and label images "
            "(*.json *.txt *.png *.tif *.tiff *.nrrd *.nii *.nii.gz *.mha *.dcm);;All files (*)")));
    if (files.empty()) {
        return;
    }
    Session& session = window.session();
    const auto made = std::make_shared<Imported>();
    const auto read = [=](Evaluator& evaluator, const Device& device) {
        *made = importAnnotations(evaluator, files, device.cpu());
    };
    session.run("Importing annotations", read, [made, &session, before = session.document()] {
        session.edit(MainWindow::tr("Import annotations"), [&](Document& document) {
            if (document.items != before.items || document.classes != before.classes) {
                throw Error("The objects changed while the files were read; import them again.");
            }
            document.items = made->items;
            document.classes = made->classes;
            if (document.pipeline.lastTaking({Takes::Annotations}) == nullptr) {
                document.replaceSteps(std::string(labelTask), taskNamed(labelTask).pipeline);
            }
        });
        if (session.document().items == made->items) {
            emit session.warned(MainWindow::tr("Imported objects: %1.").arg(made->added));
            warnOf(session, made->notices);
        }
    });
}

void askToExportLabels(MainWindow& window, LabelExport kind) {
    submitTypedText(window);
    const std::filesystem::path path =
        (kind != LabelExport::Coco ? askForExportFolder(&window)
                                   : askWhereToSave(&window, MainWindow::tr("Export COCO"),
                                                    "instances", {"COCO (*.json)"}))
            .toStdString();
    if (path.empty()) {
        return;
    }
    Session& session = window.session();
    const auto notices = std::make_shared<std::vector<std::string>>();
    const auto write = [=](Evaluator& evaluator, const Device& device) {
        *notices = writeLabels(path, kind, evaluator, device);
    };
    const auto report = [=, &session] {
        QString message =
            MainWindow::tr("Saved \"%1\".").arg(QString::fromStdString(path.string()));
        for (const std::string& notice : *notices) {
            message += ' ' + QString::fromStdString(notice);
        }
        emit session.informed(message);
    };
    session.run("Saving " + path.filename().string(), write, report, true);
}

} // namespace voxcaliper::ui
