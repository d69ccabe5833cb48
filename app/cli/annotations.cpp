#include "app/cli/flags.h"
#include "app/cli/work.h"
#include "engine/annotations/label_images.h"
#include "engine/device_choice.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"
#include "engine/labels.h"
#include "engine/text.h"
#include "engine/timing.h"

#include <fmt/format.h>

namespace voxcaliper::cli {

namespace {

bool isYolo(const Call& call) {
    return io::hasEnding(call.source.path, ".txt");
}

Dataset readYoloOf(const Call& call) {
    if (call.reference.empty()) {
        throw io::fileError("open", call.source.path,
                            "YOLO gives shares of an image's size; --reference names that image.");
    }
    Dataset dataset = readYolo(call.source.path, io::readImage(call.reference).image.geometry.size);
    dataset.images.front().labelling.fileName = call.reference.filename().string();
    return dataset;
}

/// A typed id is a number's or a text's.
bool isId(const std::string& id, const std::string& typed) {
    return id == typed || id == '"' + typed + '"';
}

/// The image that the flags name, with only the object that they name.
LabelledImage chosenImage(const Call& call, Dataset dataset) {
    const auto fail = [&](const std::string& cause) {
        return io::fileError("rasterize", call.source.path,
                             cause +
                                 (dataset.notices.empty() ? "" : ' ' + dataset.notices.front()));
    };
    std::vector<LabelledImage>& images = dataset.images;
    std::erase_if(images, [&](const LabelledImage& image) {
        return !call.imageId.empty() && std::ranges::none_of(image.recordIds, [&](const auto& id) {
            return isId(id, call.imageId);
        });
    });
    if (images.empty()) {
        throw fail(call.imageId.empty() ? "It has no image."
                                        : fmt::format("It has no image {}.", call.imageId));
    }
    if (!call.annotationId.empty()) {
        for (LabelledImage& image : images) {
            // Those without an id go by their places, from 1.
            std::erase_if(image.labelling.objects, [&, place = 0](const Annotation& own) mutable {
                const std::string number = std::to_string(++place);
                return !isId(own.id.empty() ? number : own.id, call.annotationId);
            });
        }
        std::erase_if(images, [](const auto& image) { return image.labelling.objects.empty(); });
        if (images.empty()) {
            throw fail(fmt::format("It has no annotation {}{}.", call.annotationId,
                                   call.imageId.empty() ? "" : " in that image"));
        }
    }
    if (images.size() > 1) {
        throw fail(fmt::format("It has {} images, so choose one with --image, such as {}.",
                               images.size(), listed(images[0].recordIds | std::views::take(1))));
    }
    return images.front();
}

Report toRunLengths(const Call& call, const std::string& path) {
    if (!call.imageId.empty() || !call.annotationId.empty() || call.boxSize > 0) {
        throw io::fileError("write", path, "--image, --annotation and --box-size are for images.");
    }
    const auto start = std::chrono::steady_clock::now();
    const Dataset dataset =
        isYolo(call) ? readYoloOf(call) : compressAnnotations(call.source.path, path);
    if (isYolo(call)) {
        writeCoco(path, formatCoco(dataset, {CocoOptions::Encoding::RunLengths}));
    }
    return {.fields = {{"count", dataset.objectCount()},
                       {"images", dataset.images.size()},
                       {"device", "cpu"},
                       {"compute_ms", millisecondsSince(start)}},
            .notices = dataset.notices};
}

} // namespace

Report rasterize(const Call& call) {
    const std::string& path = call.outputs.at(Ref(mainRole));
    checkIsNoInput(call, path, {call.source.path, call.reference});
    if (io::hasEnding(path, ".json")) {
        if (call.device == "cuda") {
            chooseDevice(call.device);
        }
        return toRunLengths(call, path);
    }
    io::checkWritable(path);
    const Device device = call.device == "auto" ? Device() : chooseDevice(call.device);
    const Dataset dataset = isYolo(call) ? readYoloOf(call) : readAnnotations(call.source.path);
    const auto [labelling, grid, ids] = chosenImage(call, dataset);
    Report report{.notices = dataset.notices};
    const auto start = std::chrono::steady_clock::now();
    Image image;
    if (call.boxSize > 0) {
        if (labelling.objects.size() != 1 || grid.isVolume()) {
            throw Error("--box-size is for one object of a 2D image; --annotation chooses it.");
        }
        image = maskImage(boxRelativeMask(labelling.objects[0].shape, grid.size, 0, call.boxSize),
                          {call.boxSize, call.boxSize, 1});
    } else if (io::hasEnding(path, ".seg.nrrd")) {
        image = layeredLabels(device, labelling, dataset.classes, grid);
    } else {
        checkSize(grid.size);
        image = flatLabels(device, labelling, dataset.classes, grid, Stacking::LaterOnTop);
        image.segmentation = io::hasEnding(path, ".csv") ? image.segmentation : nullptr;
        if (labelling.hasOverlaps()) {
            report.notices.emplace_back("Later objects hide parts of earlier ones; .seg.nrrd and "
                                        ".json keep them whole.");
        }
    }
    report.fields = {{"count", labelling.objects.size()},
                     {"device", device.isCuda() && call.boxSize == 0 ? "cuda" : "cpu"},
                     {"compute_ms", millisecondsSince(start)}};
    addNotices(report.notices, io::writeImage(path, image));
    return report;
}

Report vectorize(const Call& call) {
    const std::string& path = call.outputs.at(Ref(mainRole));
    Work work(call, documentOf(call), idleDevice(call));
    const Item item = work.document().item();
    const Ref& role = item.sources.back().role;
    const Image stored = work.evaluator().image(role, 0);
    const Image labels = stored.segmentation ? asLabels(stored) : work.evaluator().scalar(role, 0);
    work.checkIsNoInput(path);

    const auto start = std::chrono::steady_clock::now();
    Dataset dataset;
    Labelling labelling = io::namingTheFile("vectorize", call.source.path, [&] {
        return labellingOf(labels, dataset.classes, work.cpu());
    });
    labelling.fileName = item.sources.front().name();
    dataset.images = {{labelling, labels.geometry}};
    const CocoText coco = formatCoco(dataset, call.coco);
    Report report{.fields = {{"count", dataset.objectCount()},
                             {"polygons", coco.polygons},
                             {"run_lengths", coco.runLengths},
                             {"min_overlap", coco.leastOverlap},
                             {"device", "cpu"},
                             {"compute_ms", millisecondsSince(start)}},
                  .notices = work.evaluator().notices()};
    writeCoco(path, coco);
    work.saveProject();
    return report;
}

void addAnnotationCommands(CLI::App& app, Invocation& invocation) {
    constexpr int largestBox = 4096;
    Call& call = invocation.call;
    CLI::App& raster =
        addCommand(app, invocation, "rasterize",
                   "Turn annotations into run lengths, or into a label image.", rasterize);
    raster.remove_option(raster.get_option("--save-project"));
    raster.add_option("ANNOTATIONS", call.source.path, "A COCO, labelme or YOLO file")->required();
    addOutput(raster, call, "-o,--output", Ref(mainRole), "A .json file, or an image")->required();
    raster.add_option("--image", call.imageId, "Only this image's objects")->type_name("ID");
    raster.add_option("--annotation", call.annotationId, "Only this object")->type_name("ID");
    raster.add_option("--box-size", call.boxSize, "Stretch the object's box over M x M pixels")
        ->type_name("M")
        ->check(CLI::Range(1, largestBox));
    raster.add_option("--reference", call.reference, "The image of a YOLO file")
        ->type_name("IMAGE");

    CLI::App& vector = addCommand(app, invocation, "vectorize",
                                  "Turn a label image into COCO annotations.", vectorize);
    addSourceFlags(vector, "LABELS", call);
    addOutput(vector, call, "-o,--output", Ref(mainRole), "The .json file to write")->required();
    using enum CocoOptions::Encoding;
    const auto setEncoding = [&call](const std::string& word) {
        call.coco.encoding = word == "auto" ? Automatic : (word == "rle" ? RunLengths : Polygons);
    };
    vector
        .add_option_function<std::string>("--as", setEncoding,
                                          "auto is polygons unless there are holes")
        ->check(CLI::IsMember({"auto", "polygon", "rle"}));
    const auto setTolerance = [&call](const std::string& text) {
        const Param param{.label = "The tolerance", .limits = {0, maxAxisLength}};
        call.coco.tolerance = std::get<double>(parseFlag("--tolerance", param, text).value_or(0.0));
    };
    vector
        .add_option_function<std::string>("--tolerance", setTolerance,
                                          "Simplify polygons by up to this many pixels")
        ->type_name("PX");
}

} // namespace voxcaliper::cli
