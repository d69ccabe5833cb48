#include "engine/segments/handing_back.h"

#include "engine/annotations/label_images.h"
#include "engine/catalog.h"
#include "engine/data/grids.h"
#include "engine/data/labels.h"
#include "engine/io/formats.h"

#include "engine/io/dicom/series.h"
#include <unordered_set>

namespace voxcaliper {

io::ScanFiles scanFilesOf(Evaluator& evaluator) {
    const Document& document = evaluator.document();
    const ResultPtr stored = evaluator.stored(Ref(mainRole), document.currentItem);
    const std::vector<std::filesystem::path>& files = stored->provenance.files;
    const io::Format* format = files.empty() ? nullptr : io::formatInside(files.front());
    if (format == nullptr || format->id != io::FormatId::Dicom) {
        throw Error(
            "DICOM segments belong to a DICOM scan, and the image is not one. Open the "
            "scan's DICOM folder first, and add the labels to it as a layer (--reference DICOM).");
    }
    const Geometry& scanned = std::get<Image>(stored->outputs.front()).geometry;
    const Source& source = document.item().source(Ref(mainRole));

    if (!evaluator.allChannels(source.role, document.currentItem).geometry.isPlacedLike(scanned) ||
        scanned.frame.ends_with(io::closedGapsMark)) {
        throw Error(
            "The scan has been calibrated anew, or its gaps closed, so the labels no longer "
            "lie where its DICOM files do. Open it as it is, or save them as .seg.nrrd.");
    }
    return {files, source.options.time};
}

Image wholeLabels(Evaluator& evaluator, const Ref& ref, const Device& device) {
    const Document& document = evaluator.document();
    if (namesSource(ref)) {
        return evaluator.labels(ref, document.currentItem);
    }
    Image labels = evaluator.image(ref, document.currentItem);
    if (document.pipeline.step(stepIdOf(ref)).operation != &operationNamed("painted")) {
        return labels;
    }
    return layeredLabels(device, document.item().attached.get<Labelling>(),
                         document.attached.get<Classes>(), labels.geometry);
}

Image onMainGrid(Evaluator& evaluator, const Image& labels, const Device& cpu) {
    const Geometry grid =
        evaluator.allChannels(Ref(mainRole), evaluator.document().currentItem).geometry;
    return shareVoxels(labels.geometry, grid) ? labels : onGrid(cpu, labels, grid);
}

Image withoutSegments(const Image& labels, const std::function<bool(const Segment&)>& isLeftOut,
                      const Device& cpu) {
    Segmentation kept;
    std::vector<std::unordered_set<double>> dropped(labels.channels.size());
    for (const Region& region : regionsOf(labels, cpu)) {
        if (isLeftOut(region.segment)) {
            dropped.at(region.segment.layer).insert(static_cast<double>(region.segment.label));
        } else {
            kept.segments.push_back(region.segment);
        }
    }
    Image rest = labels;
    rest.segmentation = std::make_shared<const Segmentation>(std::move(kept));
    for (std::size_t layer = 0; layer < dropped.size(); ++layer) {
        const Pixels pixels = labels.channels[layer]->pixels(Device());
        const Buffer copy = visitPixels(pixels, [&]<class T>(const T* values) {
            Buffer own = Device().allocate<T>(pixels.count);
            std::replace_copy_if(
                values, values + pixels.count, own.data<T>(),
                [&](T label) { return label != 0 && dropped[layer].contains(label); }, T{});
            return own;
        });
        rest.channels[layer] = std::make_shared<Channel>(copy, pixels.type);
    }
    return rest;
}

} // namespace voxcaliper
