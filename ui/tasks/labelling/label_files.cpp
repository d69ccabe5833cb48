#include "ui/tasks/labelling/label_files.h"

#include "engine/annotations/exports.h"
#include "engine/annotations/imports.h"
#include "engine/data/text.h"
#include "engine/graph/off_thread.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "ui/session/session.h"
#include "ui/shell/loading.h"
#include "ui/shell/opener.h"
#include "ui/shell/workbench.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/widgets.h"

#include "engine/catalog.h"
#include "ui/tasks/labelling/label_state.h"
#include <QFileInfo>
#include <QMainWindow>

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
        emit session.warned(QObject::tr("Further notices: %1.").arg(notices.size() - mostShown));
    }
}

void openImported(Session& session, const Imported& imported, const std::filesystem::path& path,
                  const std::optional<Document>& steps) {
    Document document = steps && taskOf(*steps) == labelTask ? *steps : documentFor(labelTask);
    document.items = imported.items;
    document.currentItem = imported.first;
    document.attached.change<Classes>() = imported.classes;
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
            throw io::fileError(
                "write", path,
                "It holds one of the images that you are labelling. Choose another name.");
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

void openPictures(Workbench& bench, const QString& folder, const std::optional<Document>& steps,
                  const std::function<void()>& otherwise) {
    const std::filesystem::path path = absolutePaths({folder}).front();
    const auto found = std::make_shared<Imported>();
    const auto list = [=](Evaluator&, const Device& device) {
        runOffThread(device, [&](const Device&) { found->items = picturesIn(path); });
    };
    bench.session->runOpening("Looking for pictures", list, [=, &bench] {
        if (found->items.size() == 0) {
            otherwise();
        } else {
            openImported(*bench.session, *found, {}, steps);
        }
    });
}

void askForPictures(Workbench& bench) {
    const QString folder = askForDirectory(bench.window, QObject::tr("Open a folder to label"));
    if (!folder.isEmpty()) {
        bench.opener->open({folder}, documentFor(labelTask));
    }
}

void openAnnotations(Workbench& bench, const QStringList& paths,
                     const std::optional<Document>& steps, bool mayAsk, const QString& folder) {
    const Paths files = absolutePaths(paths);
    const auto found = std::make_shared<std::optional<Imported>>();
    const auto read = [=](Evaluator&, const Device& device) {
        runOffThread(device, [&](const Device& cpu) {
            *found = voxcaliper::openAnnotations(files, folder.toStdString(), cpu);
        });
        if (!*found && (!mayAsk || !folder.isEmpty())) {
            throw io::fileError("open", files.front(),
                                folder.isEmpty()
                                    ? "None of its images was found in its folder or nearby."
                                    : "None of its images is in that folder.");
        }
    };
    bench.session->runOpening("Opening " + files.front().filename().string(), read, [=, &bench] {
        if (const std::optional<Imported>& imported = *found) {
            openImported(*bench.session, *imported, files.front(), steps);
        } else if (const QString chosen = askForDirectory(
                       bench.window, QObject::tr("Where are the images of these annotations?"));
                   !chosen.isEmpty()) {
            openAnnotations(bench, paths, steps, mayAsk, chosen);
        }
    });
}

void askToImportAnnotations(Workbench& bench) {
    const Paths files = absolutePaths(askForFileList(
        bench.window, QObject::tr("Import annotations"),
        QObject::tr(
            "COCO, labelme, YOLO and label images "
            "(*.json *.txt *.png *.tif *.tiff *.nrrd *.nii *.nii.gz *.mha *.dcm);;All files (*)")));
    if (files.empty()) {
        return;
    }
    Session& session = *bench.session;
    const auto made = std::make_shared<Imported>();
    const auto read = [=](Evaluator& evaluator, const Device& device) {
        *made = importAnnotations(evaluator, files, device.cpu());
    };
    session.run("Importing annotations", read, [made, &session, before = session.document()] {
        bool isImported = false;
        session.edit(QObject::tr("Import annotations"), [&](Document& document) {
            if (document.items != before.items || document.attached != before.attached) {
                throw Error(
                    "The objects changed while the files were being read. Import them again.");
            }
            isImported = true;
            document.items = made->items;
            document.attached.change<Classes>() = made->classes;
            if (std::ranges::count(document.pipeline.steps(), &operationNamed("painted"),
                                   &Step::operation) == 0) {
                switchTask(document, taskNamed(labelTask), session.sourceKinds());
            }
        });
        if (isImported) {
            emit session.warned(QObject::tr("Imported objects: %1.").arg(made->added));
            warnOf(session, made->notices);
        }
    });
}

void askToExportLabels(Workbench& bench, LabelExport kind) {
    submitTypedText(*bench.window);
    const std::filesystem::path path =
        (kind != LabelExport::Coco ? askForExportFolder(bench.window)
                                   : askWhereToSave(bench.window, QObject::tr("Export COCO"),
                                                    "instances", {"COCO (*.json)"}))
            .toStdString();
    if (path.empty()) {
        return;
    }
    Session& session = *bench.session;
    const auto notices = std::make_shared<std::vector<std::string>>();
    const auto write = [=](Evaluator& evaluator, const Device& device) {
        *notices = writeLabels(path, kind, evaluator, device);
    };
    const auto report = [=, &session] {
        QString message = QObject::tr("Saved \"%1\".").arg(QString::fromStdString(path.string()));
        for (const std::string& notice : *notices) {
            message += ' ' + QString::fromStdString(notice);
        }
        emit session.informed(message);
    };
    session.run("Saving " + path.filename().string(), write, report, true);
}

} // namespace voxcaliper::ui
