#include "tests/support/steps.h"

namespace voxcaliper::testing {

Steps::Steps(Device device, const std::vector<Image>& images) : device_(std::move(device)) {
    Item item;
    for (const Image& image : images) {
        const std::string path =
            folder_.filePath(QString("%1.nrrd").arg(item.sources.size())).toStdString();
        io::writeImage(path, image);
        item.addSource(fileSource(path));
    }
    document_ = documentFor("view", Items({item}));
}

Steps::Steps(Device device, const std::vector<Source>& sources, const std::string& task)
    : device_(std::move(device)) {
    Item item;
    for (const Source& source : sources) {
        item.addSource(source);
    }
    document_ = documentFor(task, Items({item}));
}

Steps& Steps::add(const std::string& operation, const std::vector<std::string>& choices) {
    const std::string id = document_.pipeline.add(operationNamed(operation));
    for (const std::string& choice : choices) {
        if (const std::size_t mark = choice.find('<'); mark != std::string::npos) {
            document_.pipeline.connect(id, choice.substr(0, mark), choice.substr(mark + 1));
        } else {
            set(std::string(id).append(".").append(choice));
        }
    }
    return *this;
}

Steps& Steps::asMasks() {
    for (const Source& source : document_.item().sources) {
        add("nonzero", {"labels<" + source.role});
    }
    return *this;
}

Steps& Steps::set(const std::string& assignment) {
    document_.pipeline.set(assignment);
    return *this;
}

Steps& Steps::edit(const Edit& edit) {
    document_.changeItem([&](Item& item) { item.edits.push_back(edit); });
    return *this;
}

double Steps::number(const std::string& key) {
    const Numbers numbers = evaluator().numbers(0);
    return numbers.at(std::ranges::find(numbers, key, &NamedNumber::key) - numbers.begin()).value;
}

std::vector<double> Steps::column(const std::string& key) {
    const auto objects = std::get<ShapesPtr>(value(document_.pipeline.lastOutput(Kind::Shapes)));
    const Column* found = objects->table.find(key);
    std::vector<double> values(found != nullptr ? objects->size() : 0);
    for (std::size_t row = 0; row < values.size(); ++row) {
        values[row] = found->numberAt(row);
    }
    return values;
}

QString Steps::notices() {
    Evaluator all = evaluator();
    all.numbers(0);
    return noticesOf({.notices = all.notices()});
}

QString Steps::error() {
    return errorOf([&] { evaluator().numbers(0); });
}

std::vector<int> keptRecordsOf(const Selection& selection) {
    std::vector<int> records;
    for (const Detection& own : selection.set->found.all) {
        if (selection.isKept(selection.set->found.placeOf(own))) {
            records.push_back(own.record);
        }
    }
    std::ranges::sort(records);
    return records;
}

Image maskWhere(const Geometry& grid, const std::function<bool(const Vec3&)>& holds) {
    Mask mask(voxelCount(grid.size));
    for (Index i = 0; i < std::ssize(mask); ++i) {
        mask[i] = holds(grid.positionOf(asPoint(voxelAt(grid.size, i)))) ? 1 : 0;
    }
    return imageOf(grid, mask, Content::Mask);
}

Image ballMask(const Geometry& grid, const Vec3& centre, double radius) {
    return maskWhere(grid, [&](const Vec3& at) { return length(at - centre) <= radius; });
}

Mask randomShapes(const Geometry& grid, unsigned seed) {
    const std::vector<float> any = noise(28, seed);
    const Vec3 extent = grid.positionOf(asPoint(grid.size) - Vec3{1, 1, 1}) - grid.origin;
    Mask mask = valuesOf<std::uint8_t>(maskWhere(grid, [&](const Vec3& at) {
        for (std::size_t i = 0; i < any.size(); i += 4) {
            const Vec3 centre{any[i] * extent[0], any[i + 1] * extent[1], any[i + 2] * extent[2]};
            if (length(at - grid.origin - centre) < (0.06 + 0.12 * any[i + 3]) * length(extent)) {
                return true;
            }
        }
        return false;
    }));
    std::ranges::transform(mask, randomMask(grid.size, 0.005, seed), mask.begin(), std::equal_to());
    return mask;
}

} // namespace voxcaliper::testing
