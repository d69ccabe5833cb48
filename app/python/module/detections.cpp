#include "app/python/module/arrays.h"
#include "engine/scoring/complete.h"
#include "engine/scoring/evaluate.h"
#include "kernels/runtime/error.h"
#include "kernels/suppress/suppress.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

// Suppression, and what is behind voxcaliper.coco. Python has checked the arrays' shapes.
namespace voxcaliper::python {

namespace {

template <class T, int Axes = 1>
using HostArray = nb::ndarray<const T, nb::ndim<Axes>, nb::c_contig, nb::device::cpu>;

nb::object suppress(nb::handle queue, const Array& boxes, const Array& scores,
                    const std::optional<Array>& classes, float overlap, float minScore,
                    Index maxCount) {
    const auto kind = boxes.shape(1) == 4 ? kernels::ShapeKind::Box2D : kernels::ShapeKind::Box3D;
    kernels::Suppression result;
    compute(nb::cast<const Queue&>(queue), [&](const Device& device) {
        const std::array held{bufferOf(device, boxes), bufferOf(device, scores),
                              classes ? bufferOf(device, *classes) : Buffer()};
        result = kernels::suppress(device,
                                   {kind, static_cast<Index>(scores.size()), held[0].data<float>(),
                                    held[1].data<float>(), held[2].data<std::int32_t>()},
                                   {overlap, minScore, maxCount});
    });
    return arrayOf(queue, result.kept, nb::dtype<std::int32_t>(),
                   std::array{static_cast<std::size_t>(result.count)});
}

struct Mask {
    Size3 size;
    std::shared_ptr<const Runs> runs;
};

Mask maskWith(Index height, Index width, const std::function<Runs(const Size3&)>& make) {
    const Size3 size{width, height, 1};
    checkSize(size);
    try {
        return {size, std::make_shared<const Runs>(make(size))};
    } catch (const Error& error) {
        throw Error(std::string("The mask is not valid: it has ") + error.what());
    }
}

/// The array holds the mask's columns as its rows.
Runs runsOfColumns(const HostArray<bool, 2>& columns) {
    const nb::gil_scoped_release released;
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(columns.data());
    const std::uint8_t* end = bytes + columns.size();
    Runs runs;
    for (const std::uint8_t* at = bytes; at != end;) {
        const std::uint8_t* start =
            std::find_if(at, end, [](std::uint8_t value) { return value != 0; });
        at = std::find(start, end, 0);
        kernels::appendRun(runs, start - bytes, at - bytes);
    }
    return runs;
}

std::vector<std::uint8_t> columnsOf(const Mask& mask) {
    std::vector<std::uint8_t> columns(voxelCount(mask.size));
    const Runs& runs = *mask.runs;
    for (std::size_t i = 0; i < runs.size(); i += 2) {
        std::fill(columns.begin() + runs[i], columns.begin() + runs[i + 1], 1);
    }
    return columns;
}

void addMasks(nb::module_& module) {
    nb::class_<Mask>(module, "Mask")
        .def_static("of_text",
                    [](Index height, Index width, const std::string& text) {
                        return maskWith(height, width, [&](const Size3& size) {
                            return kernels::runsOf(kernels::expandCounts(text), voxelCount(size));
                        });
                    })
        .def_static("of_counts",
                    [](Index height, Index width, const std::vector<Index>& counts) {
                        return maskWith(height, width, [&](const Size3& size) {
                            return kernels::runsOf(counts, voxelCount(size));
                        });
                    })
        .def_static("of_polygon",
                    [](Index height, Index width, const Polygon& polygon) {
                        return maskWith(height, width, [&](const Size3& size) {
                            kernels::checkPolygon(polygon, size);
                            return kernels::rasterize(polygon, size);
                        });
                    })
        .def_static("of_columns",
                    [](Index height, Index width, const HostArray<bool, 2>& columns) {
                        return maskWith(height, width,
                                        [&](const Size3&) { return runsOfColumns(columns); });
                    })
        .def("size", [](const Mask& mask) { return std::array{mask.size[1], mask.size[0]}; })
        .def("text",
             [](const Mask& mask) {
                 return kernels::compressCounts(
                     kernels::countsOf(*mask.runs, voxelCount(mask.size)));
             })
        .def("columns", [](const Mask& mask) { return numpyOf(columnsOf(mask)); })
        .def("area", [](const Mask& mask) { return kernels::areaOf(*mask.runs); })
        .def("box", [](const Mask& mask) { return kernels::boxOf(*mask.runs, mask.size[1]); })
        .def("overlap", [](const Mask& mask, const Mask& other, bool isCrowd) {
            return kernels::overlapOf(*mask.runs, *other.runs, isCrowd);
        });
}

/// A row holds the places of an object's image and class, its box, its area, and its score or, in
/// the truth, whether it is a crowd.
void fillList(DetectionSet& set, bool isTruth, const HostArray<double, 2>& rows,
              const std::vector<Mask>& masks) {
    DetectionList& list = isTruth ? set.truths : set.found;
    list.hasMasks = !masks.empty();
    list.all.resize(rows.shape(0));
    for (std::size_t i = 0; i < list.all.size(); ++i) {
        const double* row = &rows(i, 0);
        Detection& own = list.all[i] = {.box = {{row[2], row[3], 0}, {row[4], row[5], 1}},
                                        .score = isTruth ? 0 : row[7],
                                        .image = static_cast<std::int32_t>(row[0]),
                                        .category = static_cast<std::int32_t>(row[1]),
                                        .record = static_cast<std::int32_t>(i),
                                        .isCrowd = isTruth && row[7] != 0,
                                        .sizes = sizesOf(row[6])};
        if (list.hasMasks) {
            Size3& size = set.images.at(own.image).size;
            if (size[0] != 0 && size != masks.at(i).size) {
                throw Error("The masks of one image must have one size.");
            }
            size = masks.at(i).size;
            own.mask = masks.at(i).runs;
        }
    }
}

nb::dict numbersOf(const Quality& quality) {
    nb::dict numbers;
    for (const CocoNumber& number : cocoNumbers) {
        numbers[number.key] = quality.*number.value;
    }
    return numbers;
}

/// Returns the numbers of all classes together, and then those of each.
nb::list score(std::size_t images, std::size_t classes, const HostArray<double, 2>& truths,
               const std::vector<Mask>& trueMasks, const HostArray<double, 2>& found,
               const std::vector<Mask>& foundMasks, Index mostDetections) {
    Evaluation evaluation;
    compute({}, [&](const Device& cpu) {
        DetectionSet set{.images = std::vector<DetectedImage>(images),
                         .classes = std::vector<DetectedClass>(classes),
                         .hasTruth = true};
        fillList(set, true, truths, trueMasks);
        fillList(set, false, found, foundMasks);
        detections::complete(set);
        const Selection all{.set = std::make_shared<const DetectionSet>(std::move(set)),
                            .fates = std::vector(found.shape(0), Selection::kept)};
        evaluation =
            evaluate(all, {.usesMasks = !trueMasks.empty(), .mostDetections = mostDetections}, cpu);
    });
    nb::list numbers;
    numbers.append(numbersOf(evaluation.overall));
    for (const Quality& quality : evaluation.byClass) {
        numbers.append(numbersOf(quality));
    }
    return numbers;
}

} // namespace

void addDetections(nb::module_& module) {
    module.def("suppress", suppress, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
               nb::arg(), nb::arg());
    addMasks(module);
    module.def("score", score);
}

} // namespace voxcaliper::python
