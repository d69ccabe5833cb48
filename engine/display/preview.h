#pragma once

#include "engine/display/layer_mesh.h"
#include "engine/graph/cache.h"
#include "engine/graph/evaluator.h"
#include "engine/sources/source_kinds.h"

namespace voxcaliper {

/// What the screen can take.
struct DisplayTarget {
    /// Whether textures are filled on the card; otherwise the host needs a copy.
    bool readsFromCard = false;
    Index longestImageAxis = maxAxisLength;
    Index longestVolumeAxis = maxAxisLength;
    Index mostTexels = std::numeric_limits<Index>::max();
    /// Of one layer's surface. One that would have more is drawn as voxels.
    Index mostVertices = 0;
};

/// A source or an output, with all that drawing it needs.
struct Layer {
    Ref ref;
    /// The source or output that it shows, or shows a channel of.
    Ref origin;
    std::string name;
    /// Only a grid, for shapes and for an output that is switched off.
    Image image;
    LayerStyle defaultStyle;
    /// Null for a hidden layer.
    std::shared_ptr<const Summary> summary;
    /// One channel, or three of colour, in uint8 or float32, over the image's extent and within the
    /// display's limits. Empty for a hidden layer.
    std::vector<ChannelPtr> texels;
    Size3 texelSize{};
    ShapesPtr shapes;
    /// Whether the list of layers has it. Asides, and shapes that other layers draw, stay out.
    bool isListed = true;
    /// Of an output that is made only on request, the key of its step's flag; otherwise empty.
    std::string switchKey;
    /// Whether it was asked for as a surface, and that surface if it could be made.
    bool wasMeshed = false;
    std::optional<LayerMesh> mesh;
    /// Of one of several channels, where the file names it.
    std::string channelName;

    /// Whether the texels are fewer than the voxels, which then have a copy on the host, or are in
    /// chunks.
    bool isReduced() const { return !texels.empty() && texelSize != image.geometry.size; }
    bool hasVoxels() const { return !image.channels.empty(); }
    bool isShownIn(const Document& document) const {
        return (shapes || hasVoxels()) && styleIn(document).isVisible;
    }

    const LayerStyle& styleIn(const Document& document) const;
    ValueRange windowIn(const LayerStyle& style) const;
    /// Whether it has a boundary that could be drawn as a surface.
    bool mayBeSurface(const LayerStyle& style) const;
};

struct StepReport {
    UsedParams params;
    Numbers numbers;
    /// As its operation lists them; empty where it failed.
    Values outputs;
    /// By port, the images that it could choose a channel of, whether or not it ran.
    std::map<std::string, Image> inputs;
    /// Empty when it ran.
    std::string error;
    /// Where the error is one.
    std::optional<Question> question;
    bool isPrompt = false;
    double computeMs = 0;
};

/// Everything that the window shows of the current item. It never changes once made.
struct Preview {
    Document document;
    /// Bottom first.
    std::vector<Layer> layers;
    /// By role, with all their channels.
    std::map<Ref, Image> sources;
    SourceKinds sourceKinds;
    /// The main source's, before it is calibrated.
    Geometry storedGrid;
    std::map<std::string, StepReport> steps;

    std::vector<std::string> notices;
    double computeMs = 0;
    bool fellBackToCpu = false;
    /// Whether it stands in for one that takes long. See `drafter.h`.
    bool isDraft = false;
    /// Of a draft whose steps have run: on which of the main image's voxels.
    std::optional<Bounds> measuredBox;
    /// Keeps what is on screen in the cache.
    std::vector<ResultPtr> results;

    /// Null when there is none.
    const Layer* findLayer(const Ref& ref) const;
    /// Of a step; nothing where there is no such output, or the step has failed.
    Value outputOf(const Ref& ref) const;
    /// What the layer is drawn with in 3D, where its style leaves that open.
    std::string volumePresetOf(const Layer& layer, const Document& restyled,
                               bool showsOverlays = true) const;
    /// Whether these styles ask for voxels that it was made without.
    bool lacksTexelsFor(const Document& restyled) const;
    /// The first step's error; empty when all ran.
    std::string error() const;
    /// Whether a step has an error that is more than a prompt.
    bool hasFault() const;
};

/// A step that fails is reported, and the rest is shown. Throws Error when a source fails.
Preview makePreview(const Document& document, Cache& cache, const Device& device,
                    const DisplayTarget& target);

/// A part of the work on a preview. Each has its own pace, so only its own time left can be told.
struct Stage {
    std::string label;
    /// The device's progress at its start and its end.
    double from = 0;
    double to = 1;
};

Preview makePreview(Evaluator& evaluator, const Device& device, const DisplayTarget& target,
                    const std::function<void(const Stage&)>& begin);

/// A draft with the sources of `whole`, and the steps of `onPart` unless that is null. It makes no
/// levels, so a layer that lacks them gets no texels.
Preview makeDraft(Evaluator& whole, Evaluator* onPart, const Device& device,
                  const DisplayTarget& target);

} // namespace voxcaliper
