#include "ui/widgets/file_dialogs.h"

#include "ui/shell/preferences.h"
#include "ui/widgets/dialogs.h"

#include <QFileDialog>
#include <QLineEdit>

namespace voxcaliper::ui {

namespace {

// Results are often kept apart from the scans.
constexpr auto openingFolder = "folders/open";
constexpr auto savingFolder = "folders/save";

QString lastFolder(const char* key) {
    const QString folder = preference(key, preference(openingFolder)).toString();
    return QFileInfo(folder).isDir() ? folder : QString();
}

QStringList choiceIn(QFileDialog& dialog, const char* key) {
    if (dialog.exec() != QDialog::Accepted || dialog.selectedFiles().isEmpty()) {
        return {};
    }
    storePreferences({{key, QFileInfo(dialog.selectedFiles().front()).absolutePath()}});
    return dialog.selectedFiles();
}

QStringList askToOpen(QWidget* parent, const QString& title, const QString& filters,
                      QFileDialog::FileMode mode, const char* key = openingFolder) {
    QFileDialog dialog(parent, title, lastFolder(key), filters);
    dialog.setFileMode(mode);
    dialog.setOption(mode == QFileDialog::Directory ? QFileDialog::ShowDirsOnly
                                                    : QFileDialog::HideNameFilterDetails);
    return choiceIn(dialog, key);
}

/// A Zarr is a folder, which Qt would enter instead of replacing it.
class SaveDialog : public QFileDialog {
public:
    using QFileDialog::QFileDialog;

protected:
    void accept() override {
        const QFileInfo chosen(selectedFiles().value(0));
        if (!chosen.isDir() || chosen.suffix() != "zarr" || !defaultSuffix().endsWith("zarr")) {
            QFileDialog::accept();
        } else if (askToDecide(this, tr("Replace \"%1\"?").arg(chosen.fileName()),
                               tr("A Zarr of that name already exists."),
                               {tr("Replace"), tr("Cancel")}) == 0) {
            done(Accepted);
        }
    }
};

} // namespace

QString askForFile(QWidget* parent, const QString& title, const QString& filters) {
    return askToOpen(parent, title, filters, QFileDialog::ExistingFile).value(0);
}

QStringList askForFileList(QWidget* parent, const QString& title, const QString& filters) {
    return askToOpen(parent, title, filters, QFileDialog::ExistingFiles);
}

QString askForDirectory(QWidget* parent, const QString& title) {
    return askToOpen(parent, title, {}, QFileDialog::Directory).value(0);
}

QString askForDirectoryToWrite(QWidget* parent, const QString& title) {
    return askToOpen(parent, title, {}, QFileDialog::Directory, savingFolder).value(0);
}

QString askWhereToSave(QWidget* parent, const QString& title, const QString& name,
                       const QStringList& filters) {
    SaveDialog dialog(parent, title, lastFolder(savingFolder));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters(filters);
    const auto useEndingOf = [&dialog](const QString& filter) {
        dialog.setDefaultSuffix(filter.section("*.", 1).chopped(1));
        // Qt keeps what the typed name selected with the previous ending.
        if (const auto* typed = dialog.findChild<QLineEdit*>("fileNameEdit")) {
            dialog.selectFile(typed->text());
        }
    };
    useEndingOf(filters.front());
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, useEndingOf);
    dialog.selectFile(name);
    return choiceIn(dialog, savingFolder).value(0);
}

QString askForExportFolder(QWidget* parent) {
    const QString folder = askForDirectoryToWrite(parent, QObject::tr("Export into"));
    const bool mayWrite =
        folder.isEmpty() || QDir(folder).isEmpty() ||
        askToDecide(
            parent, QObject::tr("Export into a folder that is not empty?"),
            QObject::tr("Label files of the same names in \"%1\" are replaced.").arg(folder),
            {QObject::tr("Export"), QObject::tr("Cancel")}) == 0;
    return mayWrite ? folder : QString();
}

} // namespace voxcaliper::ui
