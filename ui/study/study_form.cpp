#include "ui/study/study_form.h"

#include "ui/session/session.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/widgets.h"

#include <QCheckBox>
#include <QDir>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QUrl>

namespace voxcaliper::ui {

namespace {

std::vector<std::string> partsOf(const QString& text, QChar separator) {
    std::vector<std::string> parts;
    for (const QString& part : text.split(separator)) {
        if (!part.trimmed().isEmpty()) {
            parts.push_back(part.trimmed().toStdString());
        }
    }
    return parts;
}

/// As a file manager or a shell user would give it.
std::filesystem::path typedPath(const std::string& typed) {
    const QString text = QString::fromStdString(typed);
    if (text.startsWith("file://")) {
        return QUrl(text).toLocalFile().toStdString();
    }
    return text.startsWith("~/") ? (QDir::homePath() + text.mid(1)).toStdString() : typed;
}

} // namespace

StudyForm::StudyForm(Session& session)
    : session_(session), grid_(new QGridLayout(this)), inputs_(new QPlainTextEdit),
      patterns_(new QLineEdit), fields_(new QLineEdit), folder_(new QLineEdit),
      regions_(new QCheckBox(tr("Use the regions of this image for every input that has none"))) {
    grid_->setContentsMargins({});
    grid_->setColumnStretch(1, 1);
    const auto addField = [this](int row, QWidget* field, const QString& name, const QString& label,
                                 const QString& help) {
        field->setObjectName("study." + name);
        field->setAccessibleName(label);
        grid_->addWidget(makeLabel(label), row, 0);
        grid_->addWidget(field, row, 1);
        grid_->addWidget(makeLabel(help, "help"), row + 1, 1, 1, 3);
    };
    addField(0, inputs_, "inputs", tr("Inputs"),
             tr("Enter one file or folder per line. Subfolders are searched too."));
    addButton(tr("Folder\u2026"), 0, 2, [this] {
        if (const QString path = askForDirectory(this, tr("Add a folder")); !path.isEmpty()) {
            inputs_->appendPlainText(path);
        }
    });
    addButton(tr("Files\u2026"), 0, 3, [this] {
        for (const QString& path : askForFileList(this, tr("Add files"))) {
            inputs_->appendPlainText(path);
        }
    });
    addField(2, patterns_, "patterns", tr("File names"),
             tr("Filter by name, such as *.tif. For two files per case, enter two patterns: "
                "*_tumour.nrrd; *_zone.nrrd."));
    addField(4, fields_, "fields", tr("Columns"),
             tr("To take columns from the names, enter a pattern such as {condition}_{well}_*. The "
                "report then compares the conditions."));
    addField(6, folder_, "folder", tr("Results"),
             tr("This folder receives summary.csv, objects.csv, report.html, and each input's "
                "tables and images."));
    regions_->setObjectName("study.regions");
    regions_->setChecked(true);
    grid_->addWidget(regions_, 8, 1, 1, 3);
    fields_->setPlaceholderText(tr("None"));
    addButton(tr("Folder\u2026"), 6, 2, [this] {
        const QString path = askForDirectoryToWrite(this, tr("Results"));
        folder_->setText(path.isEmpty() ? folder_->text() : path);
    });
    inputs_->setFixedHeight(3 * fontMetrics().lineSpacing() + 8);
    inputs_->setLineWrapMode(QPlainTextEdit::NoWrap);
    inputs_->setTabChangesFocus(true);
    patterns_->setPlaceholderText(tr("All images"));
    connect(&session, &Session::documentChanged, this, [this] {
        if (isVisible()) {
            suggestPatterns();
        }
    });
}

void StudyForm::addButton(const QString& text, int row, int column,
                          const std::function<void()>& act) {
    auto* button = new QPushButton(text);
    button->setAutoDefault(false);
    grid_->addWidget(button, row, column);
    connect(button, &QPushButton::clicked, this, act);
}

void StudyForm::suggestPatterns() {
    const Document& document = session_.document();
    regions_->setVisible(!document.isEmpty() && hasRegions(document));
    if (!patterns_->isModified() && !document.isEmpty()) {
        QStringList patterns;
        for (const std::string& pattern :
             sourcesNeededBy(document) > 1 ? guessPatterns(document) : std::vector<std::string>()) {
            patterns << QString::fromStdString(pattern);
        }
        patterns_->setText(patterns.join("; "));
    }
}

void StudyForm::showEvent(QShowEvent* /*event*/) {
    suggestPatterns();
    const Document& document = session_.document();
    if (document.isEmpty() || !document.item().sources.front().sample.empty() ||
        !choice().paths.empty()) {
        return;
    }
    // The folder above those that the patterns name.
    const std::filesystem::path main =
        (std::filesystem::absolute(document.item().sources.front().path) / "").lexically_normal();
    std::filesystem::path above = main.parent_path().parent_path();
    for (auto depth = patterns_->text().section(';', 0, 0).count('/'); depth > 0; --depth) {
        above = above.parent_path();
    }
    inputs_->setPlainText(QString::fromStdString(above));
    if (folder_->text().isEmpty()) {
        folder_->setText(QString::fromStdString(above / (taskOf(document) + " results")));
    }
}

InputChoice StudyForm::choice() const {
    InputChoice choice{.patterns = partsOf(patterns_->text(), ';'),
                       .fields = fields_->text().trimmed().toStdString(),
                       .sharesRegions = regions_->isChecked()};
    std::ranges::transform(partsOf(inputs_->toPlainText(), '\n'), std::back_inserter(choice.paths),
                           typedPath);
    return choice;
}

std::filesystem::path StudyForm::folder() const {
    return typedPath(folder_->text().trimmed().toStdString());
}

} // namespace voxcaliper::ui
