#include "ui/tasks/segmenting/sam_encoder.h"

#include "engine/graph/off_thread.h"
#include "kernels/runtime/error.h"

namespace voxcaliper::ui {

SamEncoder::Key SamEncoder::keyFor(std::size_t item, const Section& section,
                                   const Vec3& origin) const {
    const Source& source = session_.document().items[item].sources.front();
    Key key{source.opening, source.options.time, section, origin};
    for (const auto& [ref, style] : session_.document().styles) {
        if (ref.substr(0, ref.find(channelMark)) == mainRole &&
            (style.window || !style.isVisible)) {
            key.styles.emplace_back(ref, style.isVisible, style.window);
        }
    }
    return key;
}

std::shared_ptr<const SamEncoding> SamEncoder::find(const Key& key) const {
    const auto found =
        std::ranges::find(encodings_, key, [](const auto& entry) { return entry.first; });
    return found == encodings_.end() ? nullptr : found->second;
}

void SamEncoder::stop() {
    session_.cancel(std::exchange(job_, 0));
    hasGivenUp_ = false;
}

void SamEncoder::want(const Key& key, const ShownImage& image) {
    // One that is read ahead has its size only when it has been read.
    const bool isUnderWay =
        job_ != 0 &&
        (running_ == key || (running_.section == Section() && running_.opening == key.opening));
    if (hasGivenUp_ || isUnderWay) {
        return;
    }
    const Document& document = session_.document();
    if (!find(key)) {
        stop();
        start(key, image, document.currentItem);
    } else if (job_ == 0 && document.currentItem + 1 < document.items.size() &&
               key.section.volume[2] == 1 && key.styles.empty() &&
               std::exchange(readAheadOf_, key.opening) != key.opening) {
        start(keyFor(document.currentItem + 1, {}, {}), std::nullopt, document.currentItem + 1);
    }
}

void SamEncoder::start(const Key& key, const std::optional<ShownImage>& image, std::size_t item) {
    struct Made {
        Key key;
        std::shared_ptr<const Sam> model;
        std::shared_ptr<const SamEncoding> encoding;
        std::uint64_t job = 0;
    };
    const auto made = std::make_shared<Made>(Made{running_ = key, model_});
    const auto work = [=](Evaluator& evaluator, const Device& device) {
        ShownImage shown = image.value_or(ShownImage());
        if (!image) {
            try {
                shown = firstShown(evaluator.allChannels(Ref(mainRole), item), device.cpu());
            } catch (const Error&) {
                return; // It is reported when the user gets there.
            }
            made->key.section = {shown.image.geometry.size};
            made->key.origin = shown.image.geometry.origin;
        }
        runOffThread(device, [&](const Device& cpu) {
            made->model =
                made->model ? made->model : std::make_shared<const Sam>(samWeights().read(), cpu);
            made->encoding = std::make_shared<const SamEncoding>(
                made->model->encode(shown, made->key.section, cpu));
        });
    };
    const auto done = [=, this](const Outcome& outcome) {
        constexpr std::size_t mostKept = 8;
        model_ = made->model ? made->model : model_;
        if (made->encoding) {
            encodings_.emplace_back(made->key, made->encoding);
            encodings_.erase(encodings_.begin(),
                             encodings_.end() - std::min<Index>(mostKept, std::ssize(encodings_)));
        }
        if (made->job == job_) {
            job_ = 0;
            hasGivenUp_ = image && outcome.status != Outcome::Finished;
            changed_();
        }
    };
    made->job = job_ = session_.runInBackground(
        image ? Priority::Sweep : Priority::Study,
        image ? "Preparing SAM" : "Preparing SAM for the next image", work, done);
}

} // namespace voxcaliper::ui
