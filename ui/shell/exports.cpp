#include "ui/shell/exports.h"

#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/graph/off_thread.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/io/replace_zarr.h"
#include "engine/io/transforms/transform_file.h"
#include "engine/objects/raster.h"
#include "engine/study/over_time.h"
#include "ui/session/object_selection.h"
#include "ui/session/session.h"
#include "ui/shell/workbench.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/widgets.h"

#include "engine/graph/names.h"
#include "engine/io/csv.h"
#include "engine/io/image_file.h"
#include "engine/objects/angles.h"
#include "engine/objects/rulers.h"
#include "ui/panels/layers_panel.h"
#include <QApplication>
#include <QClipboard>
#include <QMainWindow>

namespace voxcaliper::ui {

namespace {

/// As the document now defines it. `lack` is what to say where no step gives one.
Table tableAt(Evaluator& evaluator, const Ref& ref, const char* lack) {
    if (ref.empty()) {
        throw Error(lack);
    }
    return tableOf(evaluator.value(ref, evaluator.document().currentItem)).value_or(Table());
}

using ImageMaker = std::function<Image(Evaluator&, const Device&)>;

/// Labels have their own image.
ImageMaker labelsAt(const Ref& ref) {
    return [ref](Evaluator& evaluator, const Device& device) {
        const auto shapes =
            std::get<ShapesPtr>(evaluator.value(ref, evaluator.document().currentItem));
        return shapes->labels ? Image{shapes->grid, {shapes->labels}, Content::Labels}
                              : labelsOf(*roundObjectsOf(shapes), device);
    };
}

/// The selected layer as the document now defines it, whether or not the preview has caught up.
/// A source comes with all its channels, unless only the one that is measured is wanted.
ImageMaker selectedImage(const Workbench& bench, bool wantsOneChannel = false) {
    const Layer* layer = bench.layers->selectedLayer();
    if (layer != nullptr && layer->shapes) {
        return labelsAt(layer->origin);
    }
    return [origin = layer ? layer->origin : Ref(mainRole), wantsOneChannel,
            isLabels = layer != nullptr && layer->image.content == Content::Labels,
            item = bench.session->document().currentItem](Evaluator& evaluator, const Device&) {
        Image image = namesSource(origin) ? evaluator.allChannels(origin, item)
                                          : evaluator.image(origin, item);
        if (wantsOneChannel && !image.segmentation) {
            image = evaluator.image(origin, item);
        }
        return isLabels ? asLabels(image) : image;
    };
}

/// Whether the user accepts what writing the image there would lose.
bool acceptsLosses(Workbench& bench, const std::filesystem::path& path, const Image& image,
                   const TimeStamps& stamps, const Preview& preview) {
    QStringList losses;
    try {
        std::vector<std::string> all = io::lossesOf(path, image);
        addNotices(all, io::lossesOf(path, stamps));
        for (const std::string& loss : all) {
            losses << QString::fromStdString(loss);
        }
    } catch (const Error& error) {
        emit bench.session->failed(error.what());
        return false;
    }
    if (std::ranges::any_of(preview.results, [&](const ResultPtr& result) {
            return io::wouldReplace(path, result->provenance.files);
        })) {
        losses << QObject::tr("It replaces a file that this work is measured from.");
    }
    return losses.isEmpty() ||
           askToDecide(bench.window, QObject::tr("Export anyway?"), losses.join('\n'),
                       {QObject::tr("Export"), QObject::tr("Cancel")}) == 0;
}

Table nonEmpty(Table table) {
    if (table.columns().empty()) {
        throw Error("That table is empty. Choose a task or a step that measures something first.");
    }
    return table;
}

enum Extent { All, One, Cancel };

int askHowMany(Workbench& bench, int times) {
    return askToDecide(bench.window, QObject::tr("Export the whole time lapse?"),
                       QObject::tr("The file can hold all time points, or only the one on show."),
                       {QObject::tr("All %1 time points").arg(times), QObject::tr("Only this one"),
                        QObject::tr("Cancel")});
}

/// `model` has the grid, type and content of what `make` will give.
void askToExportImage(Workbench& bench, const QString& name, const Image& model,
                      const ImageMaker& make) {
    const auto preview = bench.session->preview();
    const int times = preview->sources.at(Ref(mainRole)).timepoints;
    QStringList filters;
    for (const io::Format& format : io::formats()) {
        if (!format.endings.empty() && !format.isOutlines()) {
            const bool keepsNames = format.id == io::FormatId::SlicerSegmentation &&
                                    model.segmentation && model.content == Content::Labels;
            const bool suits = preview->sources.at(Ref(mainRole)).isChunked()
                                   ? format.id == io::FormatId::Zarr
                                   : keepsNames || (times > 1 && format.id == io::FormatId::Tiff);
            filters.insert(
                suits ? 0 : filters.size(),
                QString::fromStdString(format.name + " (*" + format.endings.front() + ')'));
        }
    }
    const std::filesystem::path path =
        askWhereToSave(bench.window, QObject::tr("Export %1").arg(name), name.toLower(), filters)
            .toStdString();
    const int extent = path.empty()                             ? Cancel
                       : times > 1 && io::holdsTimePoints(path) ? askHowMany(bench, times)
                                                                : One;
    Image written = model;
    if (preview->measuredBox) { // The model is then of that box, but the whole image is written.
        written.geometry.origin = preview->sources.at(Ref(mainRole)).geometry.origin;
    }
    written.timepoints = io::holdsTimePoints(path) ? 1 : std::max(times, model.timepoints);
    const TimeStamps stamps =
        extent == All ? preview->sources.at(Ref(mainRole)).timeStamps : TimeStamps();
    if ((extent != All && extent != One) ||
        !acceptsLosses(bench, path, written, stamps, *preview)) {
        return;
    }
    bench.session->save(path, [path, make, extent](Evaluator& evaluator, const Device& device) {
        if (extent == All) {
            const auto frame = [&](Evaluator& then) { return make(then, device.share(0, 0)); };
            io::writeTimeLapse(path, framesOverTime(evaluator, frame), device.cpu());
            return;
        }
        const Image computed = make(evaluator, device);
        runOffThread(device, [&](const Device& cpu) {
            io::writeImage(path, computed, cpu, {.smoothsSurfaces = true});
        });
    });
}

} // namespace

Ref rowsToExport(const Workbench& bench) {
    const std::vector<std::string>& tabs = bench.selection->tabs();
    Ref ref = bench.selection->rowsOf(bench.selection->step());
    // Beside other objects that have no table, it would be taken for theirs.
    const Pipeline& pipeline = bench.session->document().pipeline;
    if (const std::string& shown = bench.selection->step();
        pipeline.has(shown) && pipeline.step(shown).operation->outputs[0].kind == Kind::Labels) {
        return ref;
    }
    for (auto tab = tabs.rbegin(); tab != tabs.rend() && ref.empty(); ++tab) {
        ref = bench.selection->rowsOf(*tab);
    }
    return ref;
}

Ref chartToExport(const Workbench& bench) {
    const Ref ref = bench.selection->chartOf(bench.selection->step());
    return ref.empty() ? bench.session->document().pipeline.lastOutput(Kind::Chart) : ref;
}

Ref mapToExport(const Workbench& bench) {
    Ref last;
    for (const Step& step : bench.session->document().pipeline.steps()) {
        const std::vector<Port>& outputs = step.operation->outputs;
        const auto map = std::ranges::find(outputs, Kind::Scalar, &Port::kind);
        if (map != outputs.end() &&
            std::ranges::count(outputs, Kind::NumberList, &Port::kind) > 0 &&
            (last.empty() || stepIdOf(last) != bench.selection->step())) {
            last = step.output(*map);
        }
    }
    return last;
}

bool hasLabelsToExport(const Workbench& bench) {
    const Pipeline& pipeline = bench.session->document().pipeline;
    const Ref ref = bench.selection->rowsOf(bench.selection->step());
    return !ref.empty() && pipeline.portOf(ref).kind == Kind::Shapes &&
           !pipeline.portOf(ref).isAside && !pipeline.step(stepIdOf(ref)).operation->isProbe;
}

TableMaker tableMaker(const Workbench& bench, TableKind kind) {
    const auto rowsIn = [ref = rowsToExport(bench)](Evaluator& evaluator) {
        return tableAt(evaluator, ref,
                       "There is no table of objects. Add the step Measure labels, or choose a "
                       "task such as Split.");
    };
    const std::string step = stepIdOf(rowsToExport(bench));
    return [=, selected = selectedImage(bench, true),
            chart = chartToExport(bench)](Evaluator& evaluator, const Device& device) {
        const Document& document = evaluator.document();
        switch (kind) {
        case TableKind::Labels:
            return labelTable(asLabels(selected(evaluator, device)), device);
        case TableKind::Objects:
            return rowsIn(evaluator);
        case TableKind::Rulers:
            return rulerTable(document.item(),
                              evaluator.image(Ref(mainRole), document.currentItem).geometry);
        case TableKind::Angles:
            return angleTable(document.item(),
                              evaluator.image(Ref(mainRole), document.currentItem).geometry);
        case TableKind::Chart:
            return tableAt(evaluator, chart,
                           "No step gives a chart. Add one that does, such as Line profile.");
        case TableKind::NumbersOverTime:
            return tableOverTime(evaluator, numberTable);
        case TableKind::ObjectsOverTime:
            return document.pipeline.has(step) && document.pipeline.step(step).spansTime()
                       ? tableAt(evaluator, document.pipeline.step(step).mainOutput(),
                                 "There is no table of objects.")
                       : tableOverTime(evaluator, rowsIn);
        default:
            return numberTable(evaluator);
        }
    };
}

void askToExportLayer(Workbench& bench) {
    submitTypedText(*bench.window);
    const Layer* layer = bench.layers->selectedLayer();
    if (layer == nullptr) {
        return;
    }
    if (layer->shapes) {
        askToExportTable(bench, [ref = layer->origin](Evaluator& evaluator, const Device&) {
            return tableAt(evaluator, ref, "");
        });
    } else if (!layer->hasVoxels()) {
        emit bench.session->informed(QObject::tr("Switch that layer on to export it."));
    } else {
        const bool isSource = namesSource(layer->origin);
        const Image shown =
            isSource ? bench.session->preview()->sources.at(layer->origin) : layer->image;
        const std::string name =
            isSource ? layer->origin : bench.session->document().nameOf(layer->origin);
        // Never named after the source, whose name may be a patient's.
        askToExportImage(bench, QString::fromStdString(name),
                         layer->image.content == Content::Labels ? asLabels(shown) : shown,
                         selectedImage(bench));
    }
}

void askToExportObjectLabels(Workbench& bench) {
    submitTypedText(*bench.window);
    const ShapesPtr& shapes = bench.selection->shapes();
    if (shapes && (shapes->labels || shapes->form == Shapes::Form::Balls)) {
        const auto noVoxels = std::make_shared<Channel>(
            Buffer(), shapes->labels ? shapes->labels->type() : labelTypeFor(shapes->size()));
        askToExportImage(bench, "labels", {shapes->grid, {noVoxels}, Content::Labels},
                         labelsAt(bench.selection->rowsOf(bench.selection->step())));
    } else {
        emit bench.session->informed(QObject::tr(
            "There are no objects to export. Choose a task that finds some, such as Split."));
    }
}

Ref movedImageToExport(const Workbench& bench) {
    const Pipeline& pipeline = bench.session->document().pipeline;
    Ref last;
    for (const Step& step : pipeline.steps()) {
        if (step.operation->movesImages && step.operation->outputs[0].kind == Kind::Picture &&
            (last.empty() || !pipeline.isConsumed(step.mainOutput()))) {
            last = step.mainOutput();
        }
    }
    return last;
}

void askToExportOutput(Workbench& bench, const Ref& ref) {
    submitTypedText(*bench.window);
    const Document& document = bench.session->document();
    const auto& preview = bench.session->preview();
    const Value shown = preview && !ref.empty() ? preview->outputOf(ref) : Value();
    if (const auto* image = std::get_if<Image>(&shown)) {
        askToExportImage(bench, QString::fromStdString(document.nameOf(ref)), *image,
                         [ref, item = document.currentItem](Evaluator& evaluator, const Device&) {
                             return evaluator.image(ref, item);
                         });
    } else {
        emit bench.session->informed(
            QObject::tr("There is nothing to export until that step has a result."));
    }
}

Ref transformToExport(const Workbench& bench) {
    return bench.session->document().pipeline.lastOutput(Kind::Handle, Transform::typeName);
}

void askToExportTransform(Workbench& bench) {
    submitTypedText(*bench.window);
    const Ref ref = transformToExport(bench);
    const auto& preview = bench.session->preview();
    const auto shown = preview ? heldIn<Transform>(preview->outputOf(ref)) : nullptr;
    QStringList formats{"Displacement field (*.nrrd)", "Displacement field, NIfTI (*.nii.gz)"};
    if (shown && shown->isLinear()) {
        formats.prepend("ITK transform (*.tfm)");
    }
    const std::filesystem::path path =
        askWhereToSave(bench.window, QObject::tr("Export transform"), "transform", formats)
            .toStdString();
    if (!path.empty()) {
        bench.session->save(path, [path, ref, item = bench.session->document().currentItem](
                                      Evaluator& evaluator, const Device& device) {
            const Transform transform = *heldIn<Transform>(evaluator.value(ref, item));
            runOffThread(device,
                         [&](const Device& cpu) { io::writeTransform(path, transform, cpu); });
        });
    }
}

void askToExportTable(Workbench& bench, const TableMaker& make) {
    submitTypedText(*bench.window);
    const Pipeline& pipeline = bench.session->document().pipeline;
    const std::string& tab = bench.selection->step();
    const bool isNamed = pipeline.has(tab) && !pipeline.step(tab).name.empty();
    const QString name =
        isNamed ? QString::fromStdString(stemOf(pipeline, pipeline.step(tab))) : "table";
    const std::filesystem::path path =
        askWhereToSave(bench.window, QObject::tr("Export table"), name, {"CSV (*.csv)"})
            .toStdString();
    if (!path.empty()) {
        bench.session->save(path, [path, make](Evaluator& evaluator, const Device& device) {
            const Table table = nonEmpty(make(evaluator, device));
            runOffThread(device, [&](const Device&) { writeTable(path, table); });
        });
    }
}

void copyTable(Workbench& bench, const TableMaker& make) {
    submitTypedText(*bench.window);
    const auto text = std::make_shared<std::string>();
    const auto work = [text, make, mark = QLocale().decimalPoint() == "," ? ',' : '.'](
                          Evaluator& evaluator, const Device& device) {
        *text = csvOf(nonEmpty(make(evaluator, device)), '\t', mark);
    };
    bench.session->run("Making the table", work, [text, &bench] {
        QApplication::clipboard()->setText(QString::fromStdString(*text));
        emit bench.session->informed(QObject::tr("The table is on the clipboard."));
    });
}

} // namespace voxcaliper::ui
