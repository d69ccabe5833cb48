#include "app/cli/flags.h"
#include "app/cli/work.h"
#include "engine/annotations/label_images.h"
#include "engine/data/labels.h"
#include "engine/data/text.h"
#include "engine/data/timing.h"
#include "engine/graph/device_choice.h"
#include "engine/io/formats.h"
#include "engine/io/replace_file.h"

#include "engine/annotations/dataset.h"
#include "engine/io/opened_file.h"
#include <fmt/format.h>

namespace voxcaliper::cli {

namespace {

struct RasterFlags {
    std::filesystem::path annotations;
    /// The image of a YOLO file.
    std::filesystem::path reference;
    /// As they were typed.
    std::string imageId;
    std::string annotationId;
    /// The side of a box-relative mask, or 0.
    int boxSize = 0;
    OutputFlags outputs;
};

struct VectorFlags {
    InputFlags input;
    CocoOptions coco;
    OutputFlags outputs;
};

bool isYolo(const RasterFlags& flags) {
    return io::hasEnding(flags.annotations, ".txt");
}

Dataset readYoloOf(const RasterFlags& flags) {
    if (flags.reference.empty()) {
        throw io::fileError("open", flags.annotations,
                            "YOLO gives shares of an image's size; --reference names that image.");
    }
    Dataset dataset = readYolo(flags.annotations, io::open(flags.reference).header().geometry.size);
    dataset.images.front().labelling.fileName = flags.reference.filename().string();
    return dataset;
}

/// A typed id is a number's or a text's.
bool isId(const std::string& id, const std::string& typed) {
    return id == typed || id == '"' + typed + '"';
}

/// The image that the flags name, with only the object that they name.
LabelledImage chosenImage(const RasterFlags& flags, Dataset dataset) {
    const auto fail = [&](const std::string& cause) {
        return io::fileError("rasterize", flags.annotations,
                             cause +
                                 (dataset.notices.empty() ? "" : ' ' + dataset.notices.front()));
    };
    std::vector<LabelledImage>& images = dataset.images;
    std::erase_if(images, [&](const LabelledImage& image) {
        return !flags.imageId.empty() && std::ranges::none_of(image.recordIds, [&](const auto& id) {
            return isId(id, flags.imageId);
        });
    });
    if (images.empty()) {
        throw fail(flags.imageId.empty() ? "It has no image."
                                         : fmt::format("It has no image {}.", flags.imageId));
    }
    if (!flags.annotationId.empty()) {
        for (LabelledImage& image : images) {
            // Those without an id go by their places, from 1.
            std::erase_if(image.labelling.objects, [&, place = 0](const Annotation& own) mutable {
                const std::string number = std::to_string(++place);
                return !isId(own.id.empty() ? number : own.id, flags.annotationId);
            });
        }
        std::erase_if(images, [](const auto& image) { return image.labelling.objects.empty(); });
        if (images.empty()) {
            throw fail(fmt::format("It has no annotation {}{}.", flags.annotationId,
                                   flags.imageId.empty() ? "" : " in that image"));
        }
    }
    if (images.size() > 1) {
        throw fail(fmt::format("It has {} images, so choose one with --image, such as {}.",
                               images.size(), listed(images[0].recordIds | std::views::take(1))));
    }
    return images.front();
}

Report toRunLengths(const RasterFlags& flags, const std::string& path) {
    if (!flags.imageId.empty() || !flags.annotationId.empty() || flags.boxSize > 0) {
        throw io::fileError("write", path, "--image, --annotation and --box-size are for images.");
    }
    const auto start = std::chrono::steady_clock::now();
    const Dataset dataset =
        isYolo(flags) ? readYoloOf(flags) : compressAnnotations(flags.annotations, path);
    if (isYolo(flags)) {
        writeCoco(path, formatCoco(dataset, {CocoOptions::Encoding::RunLengths}));
    }
    return {.fields = {{"count", dataset.objectCount()},
                       {"images", dataset.images.size()},
                       {"device", "cpu"},
                       {"compute_ms", millisecondsSince(start)}},
            .notices = dataset.notices};
}

Report rasterize(const Call& call, const RasterFlags& flags) {
    const std::string& path = flags.outputs.mainPath();
    checkIsNoInput(call, path, {flags.annotations, flags.reference});
    if (io::hasEnding(path, ".json")) {
        if (call.device == "cuda") {
            chooseDevice(call.device);
        }
        return toRunLengths(flags, path);
    }
    io::checkWritable(path);
    const Device device = call.device == "auto" ? Device() : chooseDevice(call.device);
    const Dataset dataset = isYolo(flags) ? readYoloOf(flags) : readAnnotations(flags.annotations);
    const auto [labelling, grid, ids] = chosenImage(flags, dataset);
    Report report{.notices = dataset.notices};
    const auto start = std::chrono::steady_clock::now();
    Image image;
    if (flags.boxSize > 0) {
        if (labelling.objects.size() != 1 || grid.isVolume()) {
            throw Error("--box-size is for one object of a 2D image; --annotation chooses it.");
        }
        image = maskImage(boxRelativeMask(labelling.objects[0].shape, grid.size, 0, flags.boxSize),
                          {flags.boxSize, flags.boxSize, 1});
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
                     {"device", device.isCuda() && flags.boxSize == 0 ? "cuda" : "cpu"},
                     {"compute_ms", millisecondsSince(start)}};
    addNotices(report.notices, io::writeImage(path, image));
    return report;
}

Report vectorize(const Call& call, const VectorFlags& flags) {
    const std::string& path = flags.outputs.mainPath();
    Work work(call, flags.input.document(call), idleDevice(call));
    const Item item = work.document().item();
    const Ref& role = item.sources.back().role;
    const Image stored = work.evaluator().image(role, 0);
    const Image labels = stored.segmentation ? asLabels(stored) : work.evaluator().scalar(role, 0);
    work.checkIsNoInput(path);

    const auto start = std::chrono::steady_clock::now();
    Dataset dataset;
    Labelling labelling = io::namingTheFile("vectorize", flags.input.path, [&] {
        return labellingOf(labels, dataset.classes, work.cpu());
    });
    labelling.fileName = item.sources.front().name();
    dataset.images = {{labelling, labels.geometry}};
    const CocoText coco = formatCoco(dataset, flags.coco);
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

} // namespace

void addAnnotationCommands(Commands& commands) {
    constexpr int largestBox = 4096;
    const auto [raster, flags] = commands.add<RasterFlags>(
        "rasterize", "Turn annotations into run lengths, or into a label image.", rasterize);
    raster.remove_option(raster.get_option("--save-project"));
    raster.add_option("ANNOTATIONS", flags.annotations, "A COCO, labelme or YOLO file")->required();
    flags.outputs.addMain(raster, "A .json file, or an image")->required();
    raster.add_option("--image", flags.imageId, "Only this image's objects")->type_name("ID");
    raster.add_option("--annotation", flags.annotationId, "Only this object")->type_name("ID");
    raster.add_option("--box-size", flags.boxSize, "Stretch the object's box over M x M pixels")
        ->type_name("M")
        ->check(CLI::Range(1, largestBox));
    raster.add_option("--reference", flags.reference, "The image of a YOLO file")
        ->type_name("IMAGE");

    const auto [vector, own] = commands.add<VectorFlags>(
        "vectorize", "Turn a label image into COCO annotations.", vectorize);
    own.input.addTo(vector, "LABELS");
    CocoOptions& coco = own.coco;
    own.outputs.addMain(vector, "The .json file to write")->required();
    using enum CocoOptions::Encoding;
    const auto setEncoding = [&coco](const std::string& word) {
        coco.encoding = word == "auto" ? Automatic : (word == "rle" ? RunLengths : Polygons);
    };
    vector
        .add_option_function<std::string>("--as", setEncoding,
                                          "auto is polygons unless there are holes")
        ->check(CLI::IsMember({"auto", "polygon", "rle"}));
    const auto setTolerance = [&coco](const std::string& text) {
        const Param param{.label = "The tolerance", .limits = {0, maxAxisLength}};
        coco.tolerance = std::get<double>(parseFlag("--tolerance", param, text).value_or(0.0));
    };
    vector
        .add_option_function<std::string>("--tolerance", setTolerance,
                                          "Simplify polygons by up to this many pixels")
        ->type_name("PX");
}

} // namespace voxcaliper::cli
