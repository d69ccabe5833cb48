#include "engine/data/hash.h"
#include "engine/graph/channels.h"
#include "engine/graph/evaluator.h"
#include "engine/graph/off_thread.h"
#include "engine/graph/tools.h"
#include "engine/graph/typed_lengths.h"
#include "engine/masks/reading.h"

#include <fmt/ranges.h>

// The evaluator's work on a step's ports: what each gets, and the keys that name that.
namespace voxcaliper {

Image Evaluator::scalar(const Ref& ref, std::size_t item) {
    return scalarOf(image(ref, item), keyOf(ref, item), document_.nameOf(ref));
}

Image Evaluator::labels(const Ref& ref, std::size_t item) {
    return labelsOf(image(ref, item), keyOf(ref, item), document_.nameOf(ref));
}

Image Evaluator::scalarOf(const Image& image, const std::string& key, const std::string& name) {
    if (image.channels.size() == 1) {
        return image;
    }
    const ResultPtr result = cached(key + ":scalar", [&] {
        return compute(device_.share(0, 0), [&](const Device& device) {
            Result made{.outputs = {asScalar(device, image)}};
            if (image.content != Content::Colour && !image.hasAlpha) {
                made.notices.push_back(fmt::format(
                    "\"{}\" has {} {}, and the first is measured. To measure another, choose it "
                    "under Channel in the step.",
                    name, image.channels.size(), image.segmentation ? "layers" : "channels"));
            }
            return made;
        });
    });
    return std::get<Image>(result->outputs.front());
}

Image Evaluator::labelsOf(Image image, const std::string& key, const std::string& name) {
    if (!image.isAsStored && image.content == Content::Labels) {
        return image;
    }
    if (image.content != Content::Colour && !image.hasAlpha && !image.segmentation) {
        image = scalarOf(image, key, name);
    }
    const ResultPtr result = cached(key + ":labels", [&] {
        return compute(device_.share(0, 0), [&](const Device& device) {
            LabelReading reading = readAsLabels(device, image);
            reading.labels.isAsStored = false;
            Result made{.outputs = {reading.labels}};
            if (const std::string notice = reading.notice(); !notice.empty()) {
                made.notices.push_back(notice);
            }
            return made;
        });
    });
    return std::get<Image>(result->outputs.front());
}

Value Evaluator::input(const Step& step, const Port& port, std::size_t item) {
    const Ref& ref = step.inputs.at(port.key);
    Value whole = offered(ref, item);
    if (std::holds_alternative<std::monostate>(whole)) {
        throw Error(fmt::format("{} is switched off in its step. Tick it there to use it.",
                                document_.nameOf(ref)));
    }
    auto* image = std::get_if<Image>(&whole);
    if (image == nullptr) {
        return whole;
    }
    if (image->joinedLabels && !port.isRaw) {
        cached("joined labels", [] {
            return Result{
                .notices = {
                    "All labels are joined into one mask. To use only one of them, set Method to "
                    "one label. To measure each as it is, use the step Measure labels."}};
        });
    }
    const std::string name = document_.nameOf(ref);
    const std::string choice = step.channelOf(port.key);
    if (port.keepsChannels && image->channels.size() > 1) {
        if (!choice.empty()) {
            image->mainChannel = channelChosenBy(*image, choice, name);
        } else if (image->content != Content::Colour) {
            image->mainChannel = image->mainChannel.value_or(0);
        }
        return whole;
    }
    if (!choice.empty()) {
        *image = channelOf(*image, channelChosenBy(*image, choice, name));
    } else if (image->mainChannel && port.kind != Kind::Channels) {
        *image = channelOf(*image, *image->mainChannel);
    }
    if (port.isRaw || !holdsValues(port.kind) || port.kind == Kind::Channels ||
        (port.kind == Kind::Picture && image->content == Content::Colour)) {
        return whole;
    }
    const std::string key = keyOf(ref, item) + choice;
    return port.kind == Kind::Labels ? labelsOf(*image, key, name) : scalarOf(*image, key, name);
}

const Attachments::Entry* Evaluator::attachment(const std::string& name, std::size_t item) const {
    const Attachments::Entry* own =
        item < document_.items.size() ? document_.items[item].attached.find(name) : nullptr;
    return own != nullptr ? own : document_.attached.find(name);
}

Value Evaluator::attached(const std::string& name, std::size_t item) {
    const Attachments::Entry* entry = attachment(name, item);
    Result made;
    const auto load = [&](const Device& cpu) { made.outputs = {entry->load(cpu, made.notices)}; };
    if (entry == nullptr) {
        return {};
    }
    if (!entry->needsLoading()) {
        load({});
        return made.outputs.front();
    }
    const ResultPtr result = cached(fmt::format("{}({})", name, entry->cacheKey()), [&] {
        runOffThread(device_, load);
        return made;
    });
    return result->outputs.front();
}

std::string Evaluator::keyOf(const Ref& ref, std::size_t item) {
    if (const auto standIn = standIns_.find(ref); standIn != standIns_.end()) {
        return standIn->second.key;
    }
    if (namesSource(ref)) {
        const Source& source = document_.items[item].source(ref);
        return fmt::format("{}#{};", placed(ref, item).key, source.channel.value_or(-1));
    }
    const auto [step, output] = document_.pipeline.producerOf(ref);
    return fmt::format("{}.{};", keysOf(*step, item).whole, output);
}

std::string Evaluator::keyOf(const Edit& edit) {
    return fmt::format("{:?},{},{},{},{},{};", edit.action, edit.radius, edit.axis,
                       edit.facing().slope, edit.points, edit.data ? sha256OfText(*edit.data) : "");
}

Evaluator::Keys Evaluator::keysBeforeSettings(const Step& step, std::size_t item) {
    std::string inputs;
    std::string own = step.operation->id + ';';
    if (step.operation->version) {
        own += step.operation->version();
    }
    for (const Port& port : step.operation->inputs) {
        const Ref& ref = step.inputs.at(port.key);
        const bool isOverTime = port.isOverTime && !ref.empty();
        (isOverTime && port.kind != Kind::Shapes ? own : inputs) +=
            ref.empty() ? ";" : keyOf(ref, item);
        inputs += fmt::format("{}{:?}", isOverTime ? keyOverTime(ref, item) : "",
                              step.channelOf(port.key));
    }
    if (const std::optional<ValueRange> window = document_.windowFor(step)) {
        inputs += fmt::format("{},{};", window->low, window->high);
    }
    for (const Port& port : step.operation->attached) {
        if (port.kind != Kind::HandWork) {
            const Attachments::Entry* entry = attachment(port.type, item);
            inputs += fmt::format("{:?}", entry != nullptr ? entry->cacheKey() : "");
            continue;
        }
        const Item& all = document_.items[item];
        inputs += placed(all.sources.front().role, item).key;
        for (const Edit& edit : editsFor(document_.pipeline, step, port, all)) {
            own += fmt::format("{:?}{}{}", port.key, port.isOverTime ? edit.time.value_or(-1) : 0,
                               keyOf(edit));
        }
    }
    const std::string ofInputs = sha256OfText(inputs);
    return {ofInputs, sha256OfText(own + ofInputs), sha256OfText(own)};
}

// Hashed, so that a key's size does not depend on how many steps lie behind it.
const Evaluator::Keys& Evaluator::keysOf(const Step& step, std::size_t item) {
    if (const auto known = keys_.find({step.id, item}); known != keys_.end()) {
        return known->second;
    }
    const Keys before = keysBeforeSettings(step, item);
    std::string own;
    if (const std::optional<Model> model = modelOf(step, item)) {
        own += model->checksum();
    }
    const Step converted = withLengthsFor(step, *this, item);
    for (const auto& [key, value] : converted.settings) {
        own += fmt::format("{:?}={}{:?}", key, value.index(), formatValue(value));
    }
    return keys_[{step.id, item}] = {before.ofInputs, sha256OfText(before.whole + own),
                                     sha256OfText(before.ofSettings + own)};
}

} // namespace voxcaliper
