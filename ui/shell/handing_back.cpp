#include "ui/shell/handing_back.h"

#include "engine/graph/off_thread.h"
#include "engine/io/formats.h"
#include "engine/io/image_file.h"
#include "engine/segments/handing_back.h"
#include "ui/panels/layers_panel.h"
#include "ui/session/session.h"
#include "ui/shell/workbench.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/widgets.h"

#include <QMainWindow>

#include <set>

namespace voxcaliper::ui {

namespace handing_back {
namespace {

/// By layer and label.
using Hidden = std::set<std::pair<int, double>>;

/// Null where there is none. What only goes with a result is taken only when it is selected.
const Layer* labelsOnShow(const Workbench& bench) {
    const auto& preview = bench.session->preview();
    if (!preview) {
        return nullptr;
    }
    const Document& document = preview->document;
    const auto hasLabels = [&](const Layer& layer) {
        return layer.hasVoxels() && layer.styleIn(bench.session->document()).isLabels;
    };
    if (const Layer* selected = bench.layers->selectedLayer();
        selected != nullptr && hasLabels(*selected) && selected->image.emphasis != Emphasis::Mesh) {
        return selected;
    }
    for (const Layer& layer : preview->layers | std::views::reverse) {
        if (hasLabels(layer) && layer.isShownIn(bench.session->document()) &&
            layer.image.emphasis != Emphasis::Mesh &&
            (namesSource(layer.origin) || !document.pipeline.portOf(layer.origin).isAside)) {
            return &layer;
        }
    }
    return nullptr;
}

/// A step's segments are known by their labels alone, under the layer -1.
Hidden hiddenOf(const Workbench& bench, const Ref& origin) {
    Hidden hidden;
    int place = 0;
    for (const Layer& layer : bench.session->preview()->layers) {
        if (layer.origin != origin) {
            continue;
        }
        const int own = namesSource(origin) ? place++ : -1;
        for (const SegmentLook& look : layer.styleIn(bench.session->document()).segments) {
            if (!look.isVisible) {
                hidden.emplace(own, look.label);
            }
        }
        for (const Segment& segment : layer.image.segmentation ? layer.image.segmentation->segments
                                                               : std::vector<Segment>()) {
            if (segment.isHidden) {
                hidden.emplace(own, segment.label);
            }
        }
    }
    return hidden;
}

std::vector<std::string> write(Evaluator& evaluator, const Device& device,
                               const std::filesystem::path& path, HandBack::Form form,
                               const Ref& origin, const Hidden& hidden) {
    using enum HandBack::Form;
    Image labels = wholeLabels(evaluator, origin, device);
    if (!hidden.empty()) {
        labels = withoutSegments(
            labels,
            [&](const Segment& segment) {
                return hidden.contains({namesSource(origin) ? segment.layer : -1, segment.label});
            },
            device.cpu());
    }
    labels = form == Outlines ? onMainGrid(evaluator, labels, device.cpu()) : labels;
    const bool isDicom = form == Segmentation || form == StructureSet;
    const io::ScanFiles scan = isDicom ? scanFilesOf(evaluator) : io::ScanFiles();
    std::vector<std::string> notices;
    runOffThread(device, [&](const Device& cpu) {
        const auto object =
            form == Segmentation ? io::DicomObject::Segmentation : io::DicomObject::StructureSet;
        notices = isDicom ? io::writeDicomSegments(path, labels, scan, object, cpu)
                          : io::writeImage(path, labels, cpu, {.smoothsSurfaces = true});
    });
    return notices;
}

} // namespace
} // namespace handing_back

std::vector<HandBack> handBacks() {
    using enum HandBack::Form;
    return {
        {Segmentation, "dicomSeg", QObject::tr("DICOM SEG\u2026"), {"DICOM SEG (*.dcm)"}},
        {StructureSet,
         "rtStruct",
         QObject::tr("DICOM RT Structure Set (RTSTRUCT)\u2026"),
         {"DICOM RTSTRUCT (*.dcm)"}},
        {Surfaces,
         "surfaces",
         QObject::tr("Smooth surfaces (STL, PLY, glTF)\u2026"),
         {"STL (*.stl)", "PLY (*.ply)", "glTF (*.glb)"}},
        {Outlines, "imageJRois", QObject::tr("ImageJ ROIs\u2026"), {"ImageJ ROI set (*.zip)"}},
        {Outlines, "geoJson", QObject::tr("GeoJSON for QuPath\u2026"), {"GeoJSON (*.geojson)"}}};
}

bool HandBack::appliesTo(const Workbench& bench) const {
    const Layer* layer = handing_back::labelsOnShow(bench);
    if (layer == nullptr || form == Form::Outlines) {
        return layer != nullptr;
    }
    return form == Form::Surfaces ? layer->image.geometry.isVolume()
                                  : !bench.session->preview()->storedGrid.frame.empty();
}

void askToHandBack(Workbench& bench, const HandBack& kind) {
    using namespace handing_back;
    submitTypedText(*bench.window);
    Session& session = *bench.session;
    const Layer* layer = labelsOnShow(bench);
    if (layer == nullptr) {
        emit session.informed(QObject::tr(
            "There are no segments on show. Open a mask, or make one with the Segment task."));
        return;
    }
    const Ref origin = layer->origin;
    const QString title = QObject::tr("Export %1").arg(QString::fromStdString(layer->name));
    Hidden hidden = hiddenOf(bench, origin);
    const int answer =
        hidden.empty() ? 0
                       : askToDecide(bench.window, QObject::tr("Export the hidden segments too?"),
                                     QObject::tr("Hidden segments: %1.").arg(hidden.size()),
                                     {QObject::tr("Only those on show"), QObject::tr("All"),
                                      QObject::tr("Cancel")});
    hidden = answer == 0 ? hidden : Hidden();
    const std::filesystem::path path =
        answer == 2 ? ""
                    : askWhereToSave(bench.window, title, "segments", kind.filters).toStdString();
    if (path.empty()) {
        return;
    }
    const QString ending = '*' + QString::fromStdString(io::endingOf(path).text) + ')';
    if (kind.filters.filter(ending).isEmpty()) {
        emit session.failed(
            QObject::tr("Nothing was written, because the name's ending is not that of %1.")
                .arg(kind.filters.join(" or ")));
        return;
    }
    const auto notices = std::make_shared<std::vector<std::string>>();
    session.run(
        "Saving " + path.filename().string(),
        [=, form = kind.form](Evaluator& evaluator, const Device& device) {
            *notices = write(evaluator, device, path, form, origin, hidden);
        },
        [&session, path, notices] {
            QStringList lines{
                QObject::tr("Saved \"%1\".").arg(QString::fromStdString(path.string()))};
            std::ranges::transform(*notices, std::back_inserter(lines), QString::fromStdString);
            emit(lines.size() > 1 ? session.warned(lines.join(' '))
                                  : session.informed(lines.front()));
        },
        true);
}

} // namespace voxcaliper::ui
