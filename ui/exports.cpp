#include "ui/exports.h"

#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/labels.h"
#include "engine/off_thread.h"
#include "engine/table.h"
#include "ui/dialogs.h"
#include "ui/main_window.h"
#include "ui/session.h"
#include "ui/widgets.h"

#include <QApplication>
#include <QClipboard>

namespace voxcaliper::ui {

namespace {

/// The selected layer as the document now defines it, whether or not the preview has caught up.
/// A source comes with all its channels.
std::function<Image(Evaluator&)> selectedImage(const MainWindow& window) {
    const Layer* layer = window.selectedLayer();
    return [origin = layer ? layer->origin : Ref(mainRole),
            isLabels = layer != nullptr && layer->image.content == Content::Labels,
            item = window.session().document().currentItem](Evaluator& evaluator) {
        const Image image = namesSource(origin) ? evaluator.allChannels(origin, item)
                                                : evaluator.image(origin, item);
        return isLabels ? asLabels(image) : image;
    };
}

/// Whether the user accepts what writing the image there would lose.
bool acceptsLosses(MainWindow& window, const std::filesystem::path& path, const Image& image,
                   const Preview& preview) {
    QStringList losses;
    try {
        for (const std::string& loss : io::lossesOf(path, image)) {
            losses << QString::fromStdString(loss);
        }
    } catch (const Error& error) {
        emit window.session().failed(error.what());
        return false;
    }
    if (std::ranges::any_of(preview.results, [&](const ResultPtr& result) {
            return io::isAmong(path, result->provenance.files);
        })) {
        losses << MainWindow::tr("It replaces a file that this work is measured from.");
    }
    return losses.isEmpty() ||
           askToDecide(&window, MainWindow::tr("Export, though something is lost?"),
                       losses.join('\n'),
                       {MainWindow::tr("Export"), MainWindow::tr("Cancel")}) == 0;
}

std::function<Table(Evaluator&, const Device&)> tableMaker(const MainWindow& window,
                                                           TableKind kind) {
    return [kind, selected = selectedImage(window),
            document = window.session().document()](Evaluator& evaluator, const Device& device) {
        Table table;
        if (kind == TableKind::Labels) {
            table = labelTable(asLabels(selected(evaluator)), device);
        } else if (kind == TableKind::Rulers) {
            table = rulerTable(document.item(),
                               evaluator.image(Ref(mainRole), document.currentItem).geometry);
        } else {
            table.addRow();
            for (const NamedNumber& number : evaluator.numbers(document.currentItem)) {
                table.set(number);
            }
        }
        if (table.asText().empty()) {
            throw Error("That table is empty.");
        }
        return table;
    };
}

} // namespace

void askToExportLayer(MainWindow& window) {
    submitTypedText(window);
    const auto preview = window.session().preview(); // Keeps the layer while the dialogs are open.
    const Layer* layer = window.selectedLayer();
    if (layer == nullptr) {
        return;
    }
    const bool isSource = namesSource(layer->origin);
    const bool isLabels = layer->image.content == Content::Labels;
    const Image& shown = isSource ? preview->sources.at(layer->origin) : layer->image;
    QStringList filters;
    for (const io::Format& format : io::formats()) {
        if (!format.endings.empty()) {
            const bool keepsNames = format.id == io::FormatId::SlicerSegmentation &&
                                    layer->image.segmentation && isLabels;
            filters.insert(
                keepsNames ? 0 : filters.size(),
                QString::fromStdString(format.name + " (*" + format.endings.front() + ')'));
        }
    }
    // Never after the source, whose name may be a patient's.
    const QString name = QString::fromStdString(isSource ? layer->origin : layer->name);
    const auto image = selectedImage(window);
    const std::filesystem::path path =
        askWhereToSave(&window, MainWindow::tr("Export %1").arg(name), name.toLower(), filters)
            .toStdString();
    if (!path.empty() &&
        acceptsLosses(window, path, isLabels ? asLabels(shown) : shown, *preview)) {
        window.session().save(path, [path, image](Evaluator& evaluator, const Device& device) {
            const Image computed = image(evaluator);
            runOffThread(device, [&](const Device& cpu) { io::writeImage(path, computed, cpu); });
        });
    }
}

void askToExportTable(MainWindow& window, TableKind kind) {
    submitTypedText(window);
    const auto make = tableMaker(window, kind);
    const std::filesystem::path path =
        askWhereToSave(&window, MainWindow::tr("Export table"), "table", {"CSV (*.csv)"})
            .toStdString();
    if (!path.empty()) {
        window.session().save(path, [path, make](Evaluator& evaluator, const Device& device) {
            if (!io::hasEnding(path, ".csv")) {
                throw io::fileError("write", path, "A table's ending is .csv.");
            }
            const std::string text = make(evaluator, device).asText();
            runOffThread(device, [&](const Device&) {
                io::replaceFile(path, [&](std::ostream& file) { file << text; });
            });
        });
    }
}

void copyTable(MainWindow& window, TableKind kind) {
    submitTypedText(window);
    const auto text = std::make_shared<std::string>();
    const auto work = [text, make = tableMaker(window, kind),
                       mark = QLocale().decimalPoint() == "," ? ',' : '.'](Evaluator& evaluator,
                                                                           const Device& device) {
        *text = make(evaluator, device).asText('\t', mark);
    };
    window.session().run("Making the table", work, [text, &window] {
        QApplication::clipboard()->setText(QString::fromStdString(*text));
        emit window.session().informed(MainWindow::tr("The table is on the clipboard."));
    });
}

} // namespace voxcaliper::ui
