#include "engine/io/tiff/value_curve.h"

#include <cmath>

namespace voxcaliper::io {

namespace {

/// By the numbers in ImageJ's files.
enum class Fit {
    Line = 0,
    Quadratic = 1,
    Cubic = 2,
    Quartic = 3,
    Exponential = 4,
    Power = 5,
    Logarithm = 6,
    Rodbard = 7,
    GammaVariate = 8,
    ShiftedLogarithm = 9,
    InverseRodbard = 10,
    ExponentialWithOffset = 11,
    Gaussian = 12,
    ExponentialRecovery = 13,
    OpticalDensity = 21
};

double valueOf(Fit fit, const std::array<double, 5>& coefficients, double x) {
    const auto [a, b, c, d, e] = coefficients;
    switch (fit) {
    case Fit::Line:
        return a + b * x;
    case Fit::Quadratic:
        return a + (b + c * x) * x;
    case Fit::Cubic:
        return a + (b + (c + d * x) * x) * x;
    case Fit::Quartic:
        return a + (b + (c + (d + e * x) * x) * x) * x;
    case Fit::Exponential:
        return a * std::exp(b * x);
    case Fit::Power:
        return a * std::pow(x, b);
    case Fit::Logarithm:
        return a * (x == 0 ? -1000 : std::log(b * x));
    case Fit::Rodbard:
        return d + (a - d) / (1 + std::pow(x / c, b));
    case Fit::GammaVariate:
        return x > a ? b * std::pow(x - a, c) * std::exp((a - x) / d) : 0;
    case Fit::ShiftedLogarithm:
        return x > c ? a + b * std::log(x - c) : NAN;
    case Fit::InverseRodbard:
        return x >= a && x < d ? c * std::pow((x - a) / (d - x), 1 / b) : 0;
    case Fit::ExponentialWithOffset:
        return a * std::exp(-b * x) + c;
    case Fit::Gaussian:
        return a + (b - a) * std::exp(-0.5 * std::pow((x - c) / d, 2));
    case Fit::ExponentialRecovery:
        return a * (1 - std::exp(-b * x)) + c;
    default:
        return std::log10(255 / std::max(x, 0.5));
    }
}

} // namespace

void applyValueCurve(Image& image, const ValueCurve& curve, bool isInverted) {
    const PixelType type = image.type();
    const auto fit = static_cast<Fit>(curve.function);
    const bool isDensity = fit == Fit::OpticalDensity && type == PixelType::UInt8;
    const bool isFitted = fit >= Fit::Line && fit <= Fit::ExponentialRecovery;
    // ImageJ holds wider values as they are meant.
    const bool isStoredAsMeant = curve.function < 0 || bytesPerPixel(type) > 2;
    if (image.content == Content::Colour || !(isStoredAsMeant || isDensity || isFitted)) {
        return;
    }
    image.valueUnit = curve.unit == "Gray Value" ? "" : curve.unit;
    if (isStoredAsMeant || (fit == Fit::Line && type != PixelType::Int16 &&
                            curve.coefficients[0] == 0 && curve.coefficients[1] == 1)) {
        return;
    }
    std::vector<float> table(1 << 8 * bytesPerPixel(type));
    for (int i = 0; i < std::ssize(table); ++i) {
        const double value =
            valueOf(fit, curve.coefficients, isDensity && isInverted ? 255 - i : i);
        table[i] = static_cast<float>(curve.clipsAtZero && value < 0 ? 0 : value);
    }
    // ImageJ shifts signed 16-bit values to start at 0.
    const Index shift = type == PixelType::Int16 ? 32768 : 0;
    for (ChannelPtr& channel : image.channels) {
        const Pixels stored = channel->pixels({});
        const Buffer values = Device().allocate<float>(stored.count);
        visitPixels(stored, [&](const auto* first) {
            std::transform(first, first + stored.count, values.data<float>(), [&](auto value) {
                return table[(static_cast<Index>(value) + shift) & (std::ssize(table) - 1)];
            });
        });
        channel = std::make_shared<Channel>(values, PixelType::Float32);
    }
}

} // namespace voxcaliper::io
