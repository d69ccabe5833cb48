#include "engine/display/preview.h"

#include "engine/data/labels.h"
#include "engine/data/levels.h"
#include "engine/data/text.h"
#include "engine/graph/evaluator.h"
#include "kernels/convert/convert.h"
#include "kernels/runtime/error.h"

#include "engine/graph/channels.h"
#include "engine/graph/prompt.h"
#include <fmt/format.h>

namespace voxcaliper {

namespace {

/// Past the display's limits only the 3D view draws from the texels, and a few are enough for it.
Size3 sizeOnScreen(const Geometry& grid, const DisplayTarget& target) {
    const Index limit = grid.isVolume() ? target.longestVolumeAxis : target.longestImageAxis;
    if (std::ranges::max(grid.size) <= limit && voxelCount(grid.size) <= target.mostTexels) {
        return grid.size;
    }
    const Index side = std::min(limit, Index{512});
    return {std::min(grid.size[0], side), std::min(grid.size[1], side),
            std::min(grid.size[2], side)};
}

Image convertForScreen(const Device& device, const Image& image, int channels, const Size3& size) {
    ImageDraft<float> texels(device, {.size = size}, channels);
    for (int channel = 0; channel < channels; ++channel) {
        const Pixels pixels = image.channels[channel]->pixels(device);
        if (size == image.geometry.size) {
            kernels::toFloat(device, pixels, texels.data(channel));
        } else {
            kernels::subsample(device, pixels, image.geometry.size, size, texels.data(channel));
        }
    }
    return std::move(texels).finish(image.content);
}

/// Outlines are drawn over every image, and a margin over the shell that it lies in.
int heightOf(const Layer& layer) {
    if (layer.shapes) {
        return 3;
    }
    if (layer.image.emphasis == Emphasis::Outline || layer.image.emphasis == Emphasis::Mesh) {
        return 2;
    }
    return layer.image.content == Content::Clearance ? 1 : 0;
}

bool wantsSurface(const Layer& layer, const LayerStyle& style) {
    return style.isVisible && style.volumePreset == surfacePreset && layer.mayBeSurface(style);
}

/// On show, or as the colours of a surface.
bool wantsTexels(const Layer& layer, const Document& document) {
    return layer.styleIn(document).isVisible ||
           std::ranges::count(document.styles | std::views::values, layer.ref,
                              &LayerStyle::colouredBy) > 0;
}

struct PreviewBuilder {
    const Document& document;
    const Device& device;
    const DisplayTarget& target;
    Evaluator& evaluator;
    Preview& preview;
    std::function<void(const Stage&)> begin = [](const Stage&) {};

    void addStep(const Step& step) const {
        StepReport& report = preview.steps[step.id];
        ResultPtr result;
        try {
            for (const Port& port : step.operation->inputs) {
                const Ref& ref = step.inputs.at(port.key);
                const Value input =
                    ref.empty() ? Value() : evaluator.offered(ref, document.currentItem);
                if (holdsValues(port.kind) && std::holds_alternative<Image>(input)) {
                    report.inputs[port.key] = std::get<Image>(input);
                }
            }
            result = evaluator.run(step, document.currentItem);
        } catch (const CardFailure&) {
            throw;
        } catch (const Question& question) {
            report.error = question.what();
            report.question = question;
            return;
        } catch (const Error& error) {
            report.error = error.what();
            report.isPrompt = dynamic_cast<const Prompt*>(&error) != nullptr;
            showMasksOf(step);
            return;
        }
        report.error = result->failure;
        report.params = result->params;
        report.computeMs = result->computeMs;
        report.outputs = result->outputs;
        for (std::size_t i = 0; i < result->outputs.size(); ++i) {
            if (const auto* numbers = std::get_if<Numbers>(&result->outputs[i])) {
                report.numbers = document.pipeline.isSuperseded(step) ? Numbers() : *numbers;

            } else {
                addOutput(step, step.operation->outputs[i], result->outputs[i]);
            }
        }
    }

    /// With no result to show, the masks that a step read help to see why it failed.
    void showMasksOf(const Step& step) const {
        for (const Ref& ref : step.inputs | std::views::values) {
            const auto found = std::ranges::find(preview.layers, ref, &Layer::ref);
            if (found != preview.layers.end() && found->image.content == Content::Mask &&
                !namesSource(ref)) {
                Layer layer = std::move(*found);
                preview.layers.erase(found);
                addLayer(std::move(layer), LayerRole::Result);
            }
        }
    }

    /// Null for a value that has none.
    ShapesPtr shapesIn(const Port& port, const Value& value) const {
        if (const auto* handle = std::get_if<Handle>(&value); handle != nullptr && port.shapesOf) {
            return std::make_shared<const Shapes>(port.shapesOf(
                *handle, document.item(), preview.layers.front().image.geometry, preview.notices));
        }
        const auto* shapes = std::get_if<ShapesPtr>(&value);
        return shapes != nullptr ? *shapes : nullptr;
    }

    /// Whether it shows objects that a later step has taken over, with an aside of the same key.
    bool isDrawnAnew(const Step& step, const Port& port) const {
        return port.isAside &&
               std::ranges::any_of(document.pipeline.steps(), [&](const Step& later) {
                   return stepIdOf(later.mainInput()) == step.id &&
                          std::ranges::count(later.operation->outputs, port.key, &Port::key) > 0;
               });
    }

    void addOutput(const Step& step, const Port& port, const Value& value) const {
        const Ref ref = step.output(port);
        const bool isConsumed =
            document.pipeline.isConsumed(ref) && !step.operation->realignsImage();
        Layer layer{ref, ref, document.nameOf(ref), {preview.layers.front().image.geometry}};
        if (step.operation->findParam(port.key) != nullptr && accepts({}, port)) {
            layer.switchKey = port.key;
        }
        if (const auto* image = std::get_if<Image>(&value)) {
            layer.image = *image;
            if (image->mainChannel && step.operation->movesImages &&
                image->content != Content::Colour) {
                addMovedChannels(layer, isConsumed ? LayerRole::Intermediate : LayerRole::Result);
                return;
            }
            // It would tint the objects that are made of another of its step's results.
            const bool isOvertaken =
                image->emphasis == Emphasis::Faint && image->content == Content::Labels &&
                std::ranges::any_of(step.operation->outputs, [&](const Port& other) {
                    return document.pipeline.isConsumed(step.output(other));
                });
            addLayer(layer, isConsumed || isOvertaken || isDrawnAnew(step, port)
                                ? LayerRole::Intermediate
                                : LayerRole::Result);
        } else if (layer.shapes = isConsumed ? nullptr : shapesIn(port, value); layer.shapes) {
            layer.image.geometry = layer.shapes->grid;
            layer.isListed = !port.isAside && port.kind == Kind::Shapes &&
                             layer.shapes->form != Shapes::Form::Labels;
            preview.layers.push_back(layer);
        } else if (!layer.switchKey.empty()) {
            preview.layers.push_back(layer);
        }
    }

    /// One that is compared with another image shows only the channel that was matched.
    void addMovedChannels(Layer whole, LayerRole role) const {
        if (whole.image.emphasis == Emphasis::Faint) {
            whole.image = channelOf(whole.image, whole.image.mainChannel.value_or(0));
            addLayer(std::move(whole), role);
        } else {
            addChannels(whole.ref, whole.name, whole.image, role);
        }
    }

    /// Objects are drawn from one layer, so they do not replace several.
    bool isReplaced(const Ref& role, const Image& labels) const {
        return std::ranges::any_of(document.pipeline.steps(), [&](const Step& step) {
            return step.operation->hidesLabels && step.mainInput() == role &&
                   (labels.channels.size() == 1 || step.operation->outputs[0].kind == Kind::Mask);
        });
    }

    bool isMoved(const Ref& role) const {
        return std::ranges::any_of(document.pipeline.steps(), [&](const Step& step) {
            return (role != mainRole || step.operation->realignsImage()) &&
                   std::ranges::any_of(step.operation->inputs, [&](const Port& port) {
                       return port.isMoved && step.inputs.at(port.key) == role;
                   });
        });
    }

    void addSources() const {
        const std::vector<Source>& sources = document.item().sources;
        const bool isLone = document.pipeline.steps().empty() && sources.size() == 1;
        const LayerRole main = isLone ? LayerRole::LoneSource : LayerRole::MainSource;
        for (const Source& source : sources) {
            addSource(source, source.role == mainRole ? main : LayerRole::OtherSource);
        }
    }

    void addSteps() const {
        const auto count = static_cast<double>(document.pipeline.steps().size());
        for (double done = 0; const Step& step : document.pipeline.steps()) {
            begin({fmt::format("{} (step {} of {})", step.label(), done + 1, count), done / count,
                   (done + 1) / count});
            addStep(step);
            ++done;
        }
    }

    void finish() const {
        std::ranges::stable_sort(preview.layers, {}, heightOf);
        preview.sourceKinds = sourceKindsOf(evaluator);
        preview.storedGrid =
            std::get<Image>(evaluator.stored(Ref(mainRole), document.currentItem)->outputs.front())
                .geometry;
        addNotices(preview.notices, evaluator.notices());
        preview.computeMs = evaluator.computeMs();
        preview.fellBackToCpu = evaluator.fellBackToCpu();
        preview.results = evaluator.touched();
    }

    void addSource(const Source& source, LayerRole role) const {
        begin({"Reading the file"});
        Image image = evaluator.allChannels(source.role, document.currentItem);
        preview.sources[source.role] = image;
        if (!preview.isDraft) {
            addLevels(device.cpu(), image);
        }
        if (image.content == Content::Labels && isReplaced(source.role, image)) {
            image.emphasis = Emphasis::SlicesOnly;
            role = role == LayerRole::OtherSource ? LayerRole::Intermediate : role;
        }
        if (isMoved(source.role)) {
            role = LayerRole::Intermediate;
        }
        // What was erased must not show from underneath.
        if (std::ranges::any_of(document.pipeline.steps(), [&](const Step& step) {
                return step.operation->isEditor && step.mainInput() == source.role;
            })) {
            role = LayerRole::Intermediate;
        }
        addChannels(source.role, source.name(), image, role);
    }

    /// Channels that are not colours, and a segmentation's layers, get a layer each.
    void addChannels(const Ref& ref, const std::string& name, const Image& image,
                     LayerRole role) const {
        constexpr int mostChannels = 32;
        const int channels = static_cast<int>(image.channels.size()) - (image.hasAlpha ? 1 : 0);
        if (image.content == Content::Colour || channels == 1) {
            addLayer({ref, ref, name, image}, role);
            return;
        }
        if (channels > mostChannels) {
            preview.notices.push_back(
                fmt::format("The first {} of the {} channels of \"{}\" are listed.", mostChannels,
                            channels, name));
        }
        for (int i = 0; i < std::min(channels, mostChannels); ++i) {
            Layer layer{i == 0 ? ref : fmt::format("{}{}{}", ref, channelMark, i), ref,
                        channelName(image, i) + ": " + name, channelOf(image, i)};
            layer.channelName = i < std::ssize(image.channelNames) ? image.channelNames[i] : "";
            addLayer(std::move(layer), role, i);
        }
    }

    void addLayer(Layer layer, LayerRole role, std::optional<int> channel = {}) const {
        layer.defaultStyle = defaultStyle(layer.image, nullptr, role, channel);
        const LayerStyle& style = layer.styleIn(document);
        if (style.isLabels) {
            layer.image = asLabels(layer.image);
        }
        layer.wasMeshed = wantsSurface(layer, style);
        if (layer.wasMeshed && target.mostVertices > 0 && !layer.image.isChunked()) {
            layer.mesh = meshOfLayer(evaluator, layer.image, style.isLabels, target.mostVertices);
        }
        if (layer.mesh && !target.readsFromCard) {
            layer.mesh->vertices->pixels(Device());
            layer.mesh->triangles->pixels(Device());
        }
        if (getsTexels(layer)) {
            const Image image = layer.image.isChunked() ? overviewFor(layer) : layer.image;
            addTexels(layer, image);
            const ChannelPtr values = image.content != Content::Colour
                                          ? image.channels.front()
                                          : derive(layer, "luminance", [&](const Device& chosen) {
                                                return asScalar(chosen, image);
                                            }).channels.front();
            evaluator.tryOnDevice(device.share(1, 1), [&](const Device& chosen) {
                layer.summary = values->summary(chosen);
                for (const ChannelPtr& texels : layer.texels) {
                    texels->pixels(target.readsFromCard ? chosen : chosen.cpu());
                }
                for (std::size_t i = 0; i < layer.texels.size() && layer.isReduced(); ++i) {
                    image.channels[i]->pixels(chosen.cpu());
                }
            });
            if (image.content == Content::Distance) {
                layer.defaultStyle = defaultStyle(image, layer.summary.get(), role);
            }
        }
        preview.layers.push_back(std::move(layer));
    }

    bool getsTexels(const Layer& layer) const {
        return wantsTexels(layer, document) && (!preview.isDraft || hasOverview(layer.image));
    }

    /// A chunked image's first window, histogram and 3D view come from it.
    Image overviewFor(const Layer& layer) const {
        return derive(layer, "overview", [&](const Device&) {
            begin({"Preparing the picture"});
            return overviewOf(device.cpu(), layer.image);
        });
    }

    Image derive(const Layer& layer, const std::string& form,
                 const std::function<Image(const Device&)>& make) const {
        return evaluator.derive(layer.origin, document.currentItem, layer.ref + form, make);
    }

    void addTexels(Layer& layer, const Image& image) const {
        const int channels = image.content == Content::Colour ? 3 : 1;
        const Size3 size = layer.texelSize = sizeOnScreen(image.geometry, target);
        const bool isReduced = size != image.geometry.size;
        if (isReduced && image.geometry.isVolume()) {
            addNotices(preview.notices,
                       {fmt::format("The 3D view shows {} x {} x {} of the image's voxels; "
                                    "slices and measurements use them all.",
                                    size[0], size[1], size[2])});
        }
        layer.texels = image.channels;
        if (isReduced || (image.type() != PixelType::UInt8 && image.type() != PixelType::Float32)) {
            const std::string form =
                fmt::format("texels{},{},{},{}", size[0], size[1], size[2], channels);
            layer.texels = derive(layer, form, [&](const Device& chosen) {
                               return convertForScreen(chosen, image, channels, size);
                           }).channels;
        }
        layer.texels.resize(channels);
    }
};

} // namespace

bool Preview::lacksTexelsFor(const Document& restyled) const {
    return std::ranges::any_of(layers, [&](const Layer& layer) {
        const LayerStyle& style = layer.styleIn(restyled);
        const bool hasPalette =
            namesSource(layer.origin) && sources.at(layer.origin).paletteIndices;
        return wantsTexels(layer, restyled) && layer.hasVoxels() &&
               (layer.texels.empty() || (wantsSurface(layer, style) && !layer.wasMeshed) ||
                (hasPalette && style.isLabels != (layer.texels.size() == 1)));
    });
}

const LayerStyle& Layer::styleIn(const Document& document) const {
    const auto found = document.styles.find(ref);
    return found == document.styles.end() ? defaultStyle : found->second;
}

ValueRange Layer::windowIn(const LayerStyle& style) const {
    return style.window.value_or(summary ? firstWindow(image, *summary) : ValueRange{0, 1});
}

bool Layer::mayBeSurface(const LayerStyle& style) const {
    return hasVoxels() && image.geometry.isVolume() &&
           (style.isLabels || image.content == Content::Measure ||
            image.content == Content::Clearance || image.content == Content::Distance);
}

// An image must not hide what has been found in it.
std::string Preview::volumePresetOf(const Layer& layer, const Document& restyled,
                                    bool showsOverlays) const {
    const LayerStyle& style = layer.styleIn(restyled);
    if (style.volumePreset != automaticPreset) {
        return style.volumePreset;
    }
    const auto hasSurface = [&](const Layer& other) {
        return other.mesh && wantsSurface(other, other.styleIn(restyled));
    };
    const auto isBeside = [&](const Layer& other) {
        return other.origin != layer.origin && other.isShownIn(restyled);
    };
    if (showsOverlays && std::ranges::any_of(layers, hasSurface)) {
        return "";
    }
    if (style.isAdditive || (showsOverlays && std::ranges::any_of(layers, isBeside))) {
        return style.isAdditive ? "MIP" : "Glass";
    }
    const bool isBody =
        layer.summary && firstWindow(layer.image, *layer.summary) == softTissueWindow;
    return isBody || (layer.image.valueUnit == "HU" && layer.image.geometry.isAnatomical)
               ? "CT bone"
               : "Solid";
}

const Layer* Preview::findLayer(const Ref& ref) const {
    const auto found = std::ranges::find(layers, ref, &Layer::ref);
    return found == layers.end() ? nullptr : &*found;
}

Value Preview::outputOf(const Ref& ref) const {
    const auto report = steps.find(stepIdOf(ref));
    return report == steps.end() || report->second.outputs.empty()
               ? Value()
               : report->second.outputs.at(document.pipeline.producerOf(ref).second);
}

std::string Preview::error() const {
    for (const Step& step : document.pipeline.steps()) {
        if (const std::string& error = steps.at(step.id).error; !error.empty()) {
            return error;
        }
    }
    return {};
}

bool Preview::hasFault() const {
    return std::ranges::any_of(steps | std::views::values, [](const StepReport& report) {
        return !report.error.empty() && !report.isPrompt;
    });
}

Preview makePreview(const Document& document, Cache& cache, const Device& device,
                    const DisplayTarget& target) {
    Evaluator evaluator(document, cache, device);
    return makePreview(evaluator, device, target, [](const Stage&) {});
}

Preview makePreview(Evaluator& evaluator, const Device& device, const DisplayTarget& target,
                    const std::function<void(const Stage&)>& begin) {
    const Document& document = evaluator.document();
    Preview preview{.document = document};
    const PreviewBuilder builder{document, device, target, evaluator, preview, begin};
    builder.addSources();
    builder.addSteps();
    builder.finish();
    return preview;
}

Preview makeDraft(Evaluator& whole, Evaluator* onPart, const Device& device,
                  const DisplayTarget& target) {
    const Document& document = whole.document();
    Preview preview{.document = document, .isDraft = true};
    const PreviewBuilder builder{document, device, target, whole, preview};
    builder.addSources();
    if (onPart != nullptr) {
        PreviewBuilder{onPart->document(), device, target, *onPart, preview}.addSteps();
    }
    builder.finish();
    return preview;
}

} // namespace voxcaliper
