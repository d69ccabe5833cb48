#include "tests/benchmarks/itk_peer.h"

#include <itkImage.h>
#include <itkSignedMaurerDistanceMapImageFilter.h>

namespace voxcaliper::testing {

std::function<const float*()> maurerFilterFor(const Image& mask, int threads) {
    using MaskImage = itk::Image<std::uint8_t, 3>;
    using Filter = itk::SignedMaurerDistanceMapImageFilter<MaskImage, itk::Image<float, 3>>;
    itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(threads);

    const auto input = MaskImage::New();
    MaskImage::SizeType size;
    std::ranges::copy(mask.geometry.size, size.begin());
    input->SetRegions(size);
    input->SetSpacing(mask.geometry.spacing.data());
    input->Allocate();
    const Pixels pixels = mask.pixels(Device());
    std::copy_n(static_cast<const std::uint8_t*>(pixels.data), pixels.count,
                input->GetBufferPointer());

    // It measures outwards from objects, so the mask is its background.
    const auto filter = Filter::New();
    filter->SetInput(input);
    filter->SetBackgroundValue(1);
    filter->SetUseImageSpacing(true);
    filter->SetSquaredDistance(false);
    return [filter] {
        filter->Modified();
        filter->Update();
        return filter->GetOutput()->GetBufferPointer();
    };
}

} // namespace voxcaliper::testing
