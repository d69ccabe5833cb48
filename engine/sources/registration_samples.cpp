#include "engine/sources/registration_samples.h"

#include "engine/registration/transform.h"
#include "engine/sources/phantom.h"
#include "kernels/runtime/error.h"

namespace voxcaliper {

namespace registration_samples {
namespace {

using namespace phantom;

/// Irregular patches of about unit size, from 0 to 1.
double patches(const Vec3& at) {
    double sum = 0;
    for (std::uint64_t seed = 0; seed < 60; seed += 4) {
        sum += std::sin(2 * dot(at, {noise(seed), noise(seed + 1), noise(seed + 2)}) +
                        9 * noise(seed + 3));
    }
    return edge(sum - 1.5, 0.8);
}

const Geometry slide{.size = {480, 360, 1},
                     .spacing = {2, 2, 1},
                     .spacingIsKnown = {true, true, false},
                     .unit = "um"};

double tissue(const Vec3& at) {
    return edge(290 + 30 * std::sin(at[0] / 70) - length(at - slide.centre()), 3) *
           (0.3 + 0.7 * patches(at * 0.04));
}

Image stain(const Device& cpu) {
    return paint<std::uint8_t>(cpu, slide, 6,
                               [](const Vec3& at) { return 230 - 190 * tissue(at); });
}

Image restain(const Device& cpu) {
    const Affine turn = Affine::turn({0, 0, 0.5}, slide.centre());
    return paint<std::uint8_t>(cpu, slide, 6, [&](const Vec3& at) {
        const Vec3 bend{30 + 10 * std::sin(at[1] / 110), 8 * std::sin(at[0] / 130), 0};
        return 200 - 170 * std::sqrt(tissue(turn(at) + bend));
    });
}

Image drift(const Device& cpu, int time) {
    constexpr int timepoints = 8;
    if (time < 0 || time >= timepoints) {
        throw Error("The sample's time points are 0 to 7.");
    }
    Image image = paint<std::uint8_t>(cpu, slide, 8, [&](const Vec3& at) {
        return 30 + 190 * tissue(at + Vec3{9, -5, 0} * time);
    });
    image.timepoints = timepoints;
    return image;
}

Image sections(const Device& cpu) {
    const Geometry grid{.size = {240, 180, 8},
                        .spacing = {4, 4, 20},
                        .spacingIsKnown = {true, true, true},
                        .unit = "um"};
    return paint<std::uint8_t>(cpu, grid, 6, [](const Vec3& at) {
        const auto seed = static_cast<std::uint64_t>(at[2]);
        const Vec3 flat =
            Affine::turn({0, 0, 0.3 * noise(seed)}, slide.centre())({at[0], at[1], at[2] / 8});
        return 230 - 190 * tissue(flat + Vec3{noise(seed + 1), noise(seed + 2), 0} * 30);
    });
}

/// A liver with a ball in it, in a patient who lies as `lying` says.
Image liverWith(const Device& cpu, const Affine& lying, const Ball& ball, double value) {
    const Geometry grid{.size = {112, 104, 64},
                        .spacing = {1.2, 1.2, 1.8},
                        .spacingIsKnown = {true, true, true},
                        .unit = "mm",
                        .origin = {-66, -62.4, -57.6},
                        .isAnatomical = true};
    Image image = paint<std::int16_t>(cpu, grid, 8, [&](const Vec3& seen) {
        const Vec3 at = lying(seen);
        const double liver = edge(54 - length({at[0], 1.12 * at[1], at[2]}), 1);
        return std::lerp(-90 + liver * (170 + 50 * patches(at * 0.15)), value,
                         edge(ball.radius - length(at - ball.centre), 0.2));
    });
    image.valueUnit = "HU";
    image.window = {-60, 240};
    return image;
}

Image before(const Device& cpu) {
    return liverWith(cpu, {}, {{}, 10}, 230);
}

Image after(const Device& cpu) {
    return liverWith(cpu, Affine::turn({0.05, 0, 0.15}, {}).after(Affine::shift({8, -6, 4})),
                     {{3, 0, 0}, 17}, 0);
}

} // namespace
} // namespace registration_samples

std::vector<Sample> registrationSamples() {
    using namespace registration_samples;
    return {{"stain", "Section phantom", "Two stains, turned and bent", stain, "restain"},
            {"restain", "Second stain", "The next section of that tissue", restain},
            {"before", "Liver phantom", "CTs before and after an ablation", before, "after"},
            {"after", "Later scan", "That liver after the ablation", after},
            {"sections", "Stack phantom", "Sections that lie askew", sections},
            {.id = "drift",
             .label = "Drift phantom",
             .description = "A specimen that slides",
             .generateAt = drift}};
}

} // namespace voxcaliper
