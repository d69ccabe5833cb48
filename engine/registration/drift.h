#pragma once

#include "engine/registration/registration.h"

namespace voxcaliper::registration {

/// Follows a time lapse, a frame at a time. A frame is registered to the one before, which it still
/// resembles, and then refined against a key frame, so that small errors do not add up. The first
/// frame is the key for as long as the later ones agree with it.
class DriftFollower {
public:
    struct Frame {
        /// From the first frame. Of a frame that has failed, that of the last good one.
        Affine affine;
        double agreement = 0;
        /// Empty, or why it has failed.
        std::string flaw;
        /// Whether the first frame was no longer the key.
        bool isChained = false;
    };

    DriftFollower(Motion motion, double leastAgreement)
        : motion_(motion), leastAgreement_(leastAgreement) {}

    /// Only this mask of the first frame counts. It is not empty.
    void limitTo(Image region) { region_ = std::move(region); }

    /// It has one channel.
    Frame follow(const Device& device, const Image& grey);

private:
    struct Known {
        Image image;
        /// From the first frame.
        Affine affine;
    };

    /// From the first frame, by way of a known one.
    LinearFit fitThrough(const Device& device, const Known& known, const Image& frame,
                         const std::optional<Affine>& start) const;

    Motion motion_;
    double leastAgreement_;
    std::optional<Image> region_;
    std::optional<Known> key_;
    Known last_;
    bool isChained_ = false;
};

} // namespace voxcaliper::registration
