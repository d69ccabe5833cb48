#include "ui/exports.h"

#include "engine/detections/exports.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/labels.h"
#include "engine/objects/raster.h"
#include "engine/off_thread.h"
#include "engine/over_time.h"
#include "ui/dialogs.h"
#include "ui/file_dialogs.h"
#include "ui/main_window.h"
#include "ui/object_selection.h"
#include "ui/session.h"
#include "ui/widgets.h"

#include <QApplication>
#include <QClipboard>

namespace voxcaliper::ui {

namespace {

/// As the document now defines them.
ObjectsPtr lastObjects(Evaluator& evaluator, const Document& document) {
    const Ref ref = document.pipeline.lastOutput(Kind::Objects);
    if (ref.empty()) {
        throw Error("No step gives objects; choose a task that does, such as Circles.");
    }
    return std::get<ObjectsPtr>(evaluator.value(ref, document.currentItem));
}

Table lastChart(Evaluator& evaluator, const Document& document) {
    const Ref ref = document.pipeline.lastOutput(Kind::Chart);
    if (ref.empty()) {
        throw Error("No step gives a chart; add one that does, such as Line profile.");
    }
    return chartTable(std::get<Chart>(evaluator.value(ref, document.currentItem)));
}

/// Measured objects have their own.
Image labelImageOf(const Objects& objects, const Device& device) {
    return objects.measured && objects.measured->labels
               ? Image{objects.grid, {objects.measured->labels}, Content::Labels}
               : labelsOf(objects, device);
}

using ImageMaker = std::function<Image(Evaluator&, const Device&)>;

ImageMaker objectLabels(const MainWindow& window) {
    return [document = window.session().document()](Evaluator& evaluator, const Device& device) {
        return labelImageOf(*lastObjects(evaluator, document), device);
    };
}

/// The selected layer as the document now defines it, whether or not the preview has caught up.
/// A source comes with all its channels, unless only the one that is measured is wanted.
ImageMaker selectedImage(const MainWindow& window, bool wantsOneChannel = false) {
    const Layer* layer = window.selectedLayer();
    if (layer != nullptr && !layer->hasVoxels()) {
        return objectLabels(window);
    }
    return [origin = layer ? layer->origin : Ref(mainRole), wantsOneChannel,
            isLabels = layer != nullptr && layer->image.content == Content::Labels,
            item = window.session().document().currentItem](Evaluator& evaluator, const Device&) {
        Image image = namesSource(origin) ? evaluator.allChannels(origin, item)
                                          : evaluator.image(origin, item);
        if (wantsOneChannel && !image.segmentation) {
            image = evaluator.image(origin, item);
        }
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
    return [kind, selected = selectedImage(window, true),
            document = window.session().document()](Evaluator& evaluator, const Device& device) {
        Table table;
        if (kind == TableKind::Labels) {
            table = labelTable(asLabels(selected(evaluator, device)), device);
        } else if (kind == TableKind::Objects) {
            const Ref rows = document.pipeline.lastOutput(Kind::Table);
            return rows.empty() ? objectTable(*lastObjects(evaluator, document))
                                : *std::get<TablePtr>(evaluator.value(rows, document.currentItem));
        } else if (kind == TableKind::Rulers) {
            table = rulerTable(document.item(),
                               evaluator.image(Ref(mainRole), document.currentItem).geometry);
        } else if (kind == TableKind::Chart) {
            table = lastChart(evaluator, document);
        } else if (kind == TableKind::Classes || kind == TableKind::Images) {
            table = (kind == TableKind::Classes ? classTable : imageTable)(evaluator.review());
        } else if (kind == TableKind::Curve) {
            table = curveTable(evaluator.review());
        } else if (kind == TableKind::NumbersOverTime) {
            table = tableOverTime(evaluator, numberTable);
        } else if (kind == TableKind::ObjectsOverTime) {
            table = tableOverTime(evaluator, [&](Evaluator& one) {
                return objectTable(*lastObjects(one, document));
            });
        } else {
            table = numberTable(evaluator);
        }
        if (table.asText().empty()) {
            throw Error("That table is empty.");
        }
        return table;
    };
}

/// `model` has the grid, type and content of what `make` will give.
void askToExportImage(MainWindow& window, const QString& name, const Image& model,
                      const ImageMaker& make) {
    const auto preview = window.session().preview();
    QStringList filters;
    for (const io::Format& format : io::formats()) {
        if (!format.endings.empty()) {
            const bool keepsNames = format.id == io::FormatId::SlicerSegmentation &&
                                    model.segmentation && model.content == Content::Labels;
            filters.insert(
                keepsNames ? 0 : filters.size(),
                QString::fromStdString(format.name + " (*" + format.endings.front() + ')'));
        }
    }
    const std::filesystem::path path =
        askWhereToSave(&window, MainWindow::tr("Export %1").arg(name), name.toLower(), filters)
            .toStdString();
    if (!path.empty() && acceptsLosses(window, path, model, *preview)) {
        window.session().save(path, [path, make](Evaluator& evaluator, const Device& device) {
            const Image computed = make(evaluator, device);
            runOffThread(device, [&](const Device& cpu) { io::writeImage(path, computed, cpu); });
        });
    }
}

} // namespace

void askToExportLayer(MainWindow& window) {
    submitTypedText(window);
    const Layer* layer = window.selectedLayer();
    if (layer == nullptr) {
        return;
    }
    if (layer->objects) {
        askToExportTable(window, TableKind::Objects);
    } else if (!layer->hasVoxels()) {
        emit window.session().informed(MainWindow::tr("Switch that layer on to export it."));
    } else {
        const bool isSource = namesSource(layer->origin);
        const Image shown =
            isSource ? window.session().preview()->sources.at(layer->origin) : layer->image;
        // Never named after the source, whose name may be a patient's.
        askToExportImage(window, QString::fromStdString(isSource ? layer->origin : layer->name),
                         layer->image.content == Content::Labels ? asLabels(shown) : shown,
                         selectedImage(window));
    }
}

void askToExportObjectLabels(MainWindow& window) {
    submitTypedText(window);
    if (const ObjectsPtr& objects = window.selection().objects()) {
        const ChannelPtr own = objects->measured ? objects->measured->labels : nullptr;
        const auto noVoxels =
            std::make_shared<Channel>(Buffer(), own ? own->type() : labelTypeOf(*objects));
        askToExportImage(window, "labels", {objects->grid, {noVoxels}, Content::Labels},
                         objectLabels(window));
    } else {
        emit window.session().informed(MainWindow::tr("There are no objects to export."));
    }
}

void askToExportMap(MainWindow& window) {
    submitTypedText(window);
    const Document& document = window.session().document();
    const Ref ref = document.pipeline.lastOutput(Kind::Scalar);
    const auto& preview = window.session().preview();
    if (const Layer* layer = preview ? preview->findLayer(ref) : nullptr) {
        askToExportImage(window, QString::fromStdString(layer->name), layer->image,
                         [ref, item = document.currentItem](Evaluator& evaluator, const Device&) {
                             return evaluator.image(ref, item);
                         });
    } else {
        emit window.session().informed(MainWindow::tr("There is no map to export."));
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
            const Table table = make(evaluator, device);
            runOffThread(device, [&](const Device&) { writeTable(path, table); });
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
