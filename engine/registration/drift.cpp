#include "engine/registration/drift.h"

namespace voxcaliper::registration {

LinearFit DriftFollower::fitThrough(const Device& device, const Known& known, const Image& frame,
                                    const std::optional<Affine>& start) const {
    const Affine back = known.affine.inverse();
    Problem problem{known.image, frame};
    // Otherwise the camera's fixed pattern in the background would outvote a few objects.
    problem.faintest = 1e-2F;
    if (start) {
        problem.start = start->after(back);
    }
    if (region_) {
        problem.inFixed = resampled(device, *region_, {known.image.geometry, back});
        if (problem.inFixed->channels.front()->statistics(device).maximum == 0) {
            return {};
        }
    }
    LinearFit fit = fitLinearly(device, problem, motion_);
    fit.affine = fit.affine.after(known.affine);
    return fit;
}

DriftFollower::Frame DriftFollower::follow(const Device& device, const Image& grey) {
    if (const kernels::Statistics all = grey.channels.front()->statistics(device);
        !(all.minimum < all.maximum)) {
        return {last_.affine, 0, leastAgreement_ > 0 ? "it is blank" : "", isChained_};
    }
    if (!key_) {
        key_ = last_ = {grey};
        return {.agreement = NAN};
    }
    LinearFit fit = fitThrough(device, last_, grey, std::nullopt);
    if (std::string flaw = fit.flaw(leastAgreement_); !flaw.empty()) {
        return {last_.affine, fit.agreement, std::move(flaw), isChained_};
    }
    if (key_->image.channels != last_.image.channels) {
        constexpr double leastShare = 0.6;
        if (const LinearFit direct = fitThrough(device, *key_, grey, fit.affine);
            direct.agreement >= leastShare * fit.agreement) {
            fit.affine = direct.affine;
        } else {
            key_ = last_;
            isChained_ = true;
        }
    }
    last_ = {grey, fit.affine};
    return {fit.affine, fit.agreement, {}, isChained_};
}

} // namespace voxcaliper::registration
