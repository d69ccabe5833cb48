#include "engine/io/transforms/transform_file.h"

#include "engine/io/formats.h"
#include "engine/io/image_file.h"
#include "engine/io/replace_file.h"
#include "engine/io/typed_text.h"
#include "engine/io/writers.h"
#include "kernels/runtime/error.h"

#include <itkAffineTransform.h>
#include <itkMatlabTransformIO.h>
#include <itkTransformFileReader.h>
#include <itkTransformFileWriter.h>
#include <itkTxtTransformIO.h>

#include <fstream>

namespace voxcaliper::io {

namespace fs = std::filesystem;

namespace {

itk::TransformIOBaseTemplate<double>::Pointer transformIoFor(const fs::path& path) {
    if (hasEnding(path, ".mat")) {
        return itk::MatlabTransformIOTemplate<double>::New();
    }
    return itk::TxtTransformIOTemplate<double>::New();
}

template <unsigned Axes>
std::optional<Affine> affineOf(const itk::TransformBaseTemplate<double>* stored) {
    const auto* transform = dynamic_cast<const itk::Transform<double, Axes, Axes>*>(stored);
    if (transform == nullptr || !transform->IsLinear()) {
        return std::nullopt;
    }
    const auto moved = [&](const Vec3& position) {
        Vec3 result = position;
        std::ranges::copy(transform->TransformPoint(itk::Point<double, Axes>(position.data())),
                          result.begin());
        return result;
    };
    Affine affine = Affine::shift(moved({}));
    for (Vec3& column : affine.columns) {
        column = moved(column) - affine.offset;
    }
    return affine;
}

template <unsigned Axes>
void writeAffine(const fs::path& path, const Affine& affine) {
    const auto stored = itk::AffineTransform<double, Axes>::New();
    itk::Matrix<double, Axes, Axes> matrix;
    for (unsigned i = 0; i < Axes * Axes; ++i) {
        matrix(i / Axes, i % Axes) = affine.columns[i % Axes][i / Axes];
    }
    stored->SetMatrix(matrix);
    stored->SetTranslation(itk::Vector<double, Axes>(affine.offset.data()));
    const auto writer = itk::TransformFileWriterTemplate<double>::New();
    writer->SetTransformIO(transformIoFor(path));
    writer->SetInput(stored);
    writer->SetFileName(path.string());
    writer->Update();
}

} // namespace

bool namesLinearTransform(const fs::path& path) {
    return hasEnding(path, ".tfm") || hasEnding(path, ".txt") || hasEnding(path, ".mat");
}

Affine readLinearTransform(const fs::path& path) {
    constexpr std::uintmax_t mostBytes = 1 << 20;
    std::error_code failure;
    if (const std::uintmax_t bytes = fs::file_size(path, failure); failure || bytes > mostBytes) {
        throw fileError("open", path,
                        failure ? failure.message() + '.'
                                : "It is past the limit of 1 MB for a linear transform.");
    }
    const auto reader = itk::TransformFileReaderTemplate<double>::New();
    reader->SetTransformIO(transformIoFor(path));
    reader->SetFileName(path.string());
    try {
        reader->Update();
    } catch (const std::exception&) {
        throw fileError("open", path, "It is not a transform in ITK's format, or it is damaged.");
    }
    const auto& all = *reader->GetTransformList();
    const std::optional<Affine> affine = all.size() != 1 ? std::nullopt
                                         : all.front()->GetInputSpaceDimension() == 2
                                             ? affineOf<2>(all.front())
                                             : affineOf<3>(all.front());
    if (!affine) {
        throw fileError(
            "open", path,
            "It does not hold one linear transform. Convert it to a displacement field.");
    }
    if (!std::isnormal(affine->determinant()) || !std::isfinite(length(affine->offset))) {
        throw fileError("open", path,
                        "Its transform has no inverse, or holds a value that is no number.");
    }
    return *affine;
}

void checkHoldsTransform(const fs::path& path, const Transform& transform) {
    if (!namesLinearTransform(path)) {
        checkWritable(path);
    } else if (!transform.isLinear()) {
        throw fileError("write", path,
                        "That format holds only a rigid or affine transform. Save this one as "
                        ".nrrd or .nii.gz.");
    }
    checkReplaceable(path);
}

void writeTransform(const fs::path& path, const Transform& transform, const Device& device) {
    checkHoldsTransform(path, transform);
    if (!namesLinearTransform(path)) {
        writeImage(path, displacementsOf(device, transform), device);
        return;
    }
    replaceFile(path, hasEnding(path, ".mat") ? ".mat" : ".tfm", [&](const fs::path& staging) {
        (isPlacedIn3d(transform.grid) ? writeAffine<3> : writeAffine<2>)(staging, transform.affine);
        // ITK does not report a write that failed.
        if (farthestApart(transform.grid, readLinearTransform(staging), transform.affine) >
            1e-6 * transform.grid.finestSpacing()) {
            throw Error("What was written could not be read back whole; check the disk, and save "
                        "it again.");
        }
    });
}

} // namespace voxcaliper::io
