#pragma once

#include "engine/graph/evaluator.h"
#include "tests/support/testing.h"

#include "engine/catalog.h"
#include "engine/detections/review.h"
#include "engine/tasks/switching.h"
#include <QTemporaryDir>

namespace voxcaliper::testing {

/// A document to put together and evaluate. Its sources are image, image2 and so on.
class Steps {
public:
    Steps(Device device, const std::vector<Image>& images);
    Steps(Device device, const std::vector<Source>& sources, const std::string& task = "view");

    /// Settings are KEY=VALUE, and inputs PORT<REF.
    Steps& add(const std::string& operation, const std::vector<std::string>& choices = {});
    /// Adds a step that makes a mask of each source: nonzero, nonzero2 and so on.
    Steps& asMasks();
    Steps& set(const std::string& assignment);
    Steps& edit(const Edit& edit);

    Document& document() { return document_; }
    Evaluator evaluator() { return {document_, cache_, device_}; }
    Value value(const Ref& ref) { return evaluator().value(ref, 0); }
    Image image(const Ref& ref) { return std::get<Image>(value(ref)); }
    std::vector<double> values(const Ref& ref) { return valuesOf<double>(image(ref)); }
    double number(const std::string& key);
    /// Of the last objects.
    std::vector<double> column(const std::string& key);
    QString notices();
    /// Empty where all steps run.
    QString error();

private:
    Device device_;
    QTemporaryDir folder_;
    Cache cache_{{.hostBytes = 1 << 30, .cardBytes = 1 << 30}};
    Document document_;
};

inline std::vector<Vec3> firstLineOf(const Value& shapes) {
    return std::get<ShapesPtr>(shapes)->paths.at(0).lines.at(0);
}

/// Their places in their file, rising.
std::vector<int> keptRecordsOf(const Selection& selection);

/// The voxels whose positions pass the test.
Image maskWhere(const Geometry& grid, const std::function<bool(const Vec3&)>& holds);
Image ballMask(const Geometry& grid, const Vec3& centre, double radius);

/// A union of seeded balls, with a few lone voxels and holes.
Mask randomShapes(const Geometry& grid, unsigned seed);

} // namespace voxcaliper::testing
