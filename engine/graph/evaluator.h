#pragma once

#include "engine/graph/cache.h"
#include "engine/graph/document.h"

namespace voxcaliper {

/// Computes a document's values on demand, through the cache. It serves one job on one thread,
/// and keeps everything it touched out of eviction's reach for as long as it lives.
class Evaluator {
public:
    Evaluator(Document document, Cache& cache, Device device);

    const Document& document() const { return document_; }
    /// One with the same cache, whose progress counts as `from` to `to` of this one's.
    Evaluator over(Document document, double from, double to) const {
        Evaluator other(std::move(document), cache_, device_.share(from, to));
        other.acceptsSketches_ = acceptsSketches_;
        return other;
    }

    /// `tell` gets a step's parameters as soon as its automatic values are found, before it runs.
    void onSettled(std::function<void(const Step&, const UsedParams&)> tell) {
        onSettled_ = std::move(tell);
    }

    /// From now on a source whose levels are yet to be made is only sketched. Its voxels are exact
    /// but slow to read, and its `content` is a rougher guess.
    void acceptSketches() { acceptsSketches_ = true; }
    /// The source as the cache has it, if that can be shown at once, be it as a sketch; else null.
    ResultPtr storedForShow(const Source& source, std::size_t item) const;

    /// One with the same cache, for the current item alone. Its steps read another form of these
    /// images.
    Evaluator withStandIns(Document document, const std::set<Ref>& refs, const std::string& form,
                           const std::function<Image(const Image&)>& make);

    /// Throws Error where a file cannot be read or a step fails.
    Value value(const Ref& ref, std::size_t item);
    Image image(const Ref& ref, std::size_t item) { return std::get<Image>(value(ref, item)); }
    /// The image as single-channel operations see it.
    Image scalar(const Ref& ref, std::size_t item);
    /// The image as operations on labels see it.
    Image labels(const Ref& ref, std::size_t item);
    ResultPtr run(const Step& step, std::size_t item);

    /// The step's own, or else what it learns from the hand work on all items and time points.
    /// Nothing where it has neither. Throws Error where that work teaches too little.
    std::optional<Model> modelOf(const Step& step, std::size_t item);

    /// Of every step. A key that an earlier step has used becomes STEP.KEY.
    Numbers numbers(std::size_t item);
    /// Of the lengths in what the last step measures.
    std::string unit(std::size_t item);
    /// A source as its file holds it.
    ResultPtr stored(const Ref& role, std::size_t item);
    /// A calibrated source, whichever of its channels is measured.
    Image allChannels(const Ref& role, std::size_t item);

    /// The item's sources that have several time points.
    std::vector<Ref> rolesWithTime(std::size_t item);
    struct Times {
        int count;
        /// Makes an evaluator that has all of those at a time point.
        std::function<Evaluator(int time)> at;
        /// Of the first of those that has them.
        TimeStamps stamps;
    };
    /// Throws Error where they do not have equally many.
    Times timesOf(std::size_t item);
    /// Calls `visit` for each of them in turn.
    void forEachTime(std::size_t item,
                     const std::function<void(Evaluator&, int time, int count)>& visit);

    /// Of an item's main image, which is not held, so that thousands do not stay in memory.
    Geometry gridOf(std::size_t item) const;

    /// What a port gets of the item's attachment of this name, or else of the document's.
    Value attached(const std::string& name, std::size_t item);
    /// With every channel, as a step that chooses among them sees it.
    Value offered(const Ref& ref, std::size_t item);

    /// Another form of an image, cached under `form`.
    Image derive(const Ref& ref, std::size_t item, const std::string& form,
                 const std::function<Image(const Device&)>& make);

    /// Likewise of voxels that several results may share. They stay in memory with it.
    Image derive(const ChannelPtr& channel, const std::string& form,
                 const std::function<Image(const Device&)>& make);

    /// Runs `work` on the device, or on the CPU where the card has too little memory for it.
    /// Returns whether it took the CPU.
    bool tryOnDevice(const Device& device, const std::function<void(const Device&)>& work);

    /// In the order of first use.
    const std::vector<ResultPtr>& touched() const { return touched_; }
    std::vector<std::string> notices() const;
    bool fellBackToCpu() const;
    /// Time spent in operations; reading files and cache hits add nothing.
    double computeMs() const { return computeMs_; }

private:
    /// A source in its place among the item's others.
    struct Placed {
        Image image;
        std::string key;
        /// Whether the main image was calibrated, and this could not follow.
        bool isLeftBehind = false;
    };

    const Placed& placed(const Ref& role, std::size_t item);
    /// Before calibration: the source's own grid, or that of another whose geometry it lacks.
    Geometry storedGridOf(const Source& source, std::size_t item);
    void checkLinedUp(const Step& step, const Context& context, std::size_t item);
    ResultPtr cached(const std::string& key, const std::function<Result()>& make);
    Result compute(const Device& device, const std::function<Result(const Device&)>& make);
    /// `key` names the image, and `name` is for notices.
    Image scalarOf(const Image& image, const std::string& key, const std::string& name);
    Image labelsOf(Image image, const std::string& key, const std::string& name);
    Value input(const Step& step, const Port& port, std::size_t item);
    Context contextOf(const Step& step, std::size_t item);
    /// Runs it in memory where that fits, and otherwise in tiles.
    Result runWhereItFits(const Step& step, std::size_t item, const Context& prepared,
                          const Device& device);
    Result runOnce(const Step& step, std::size_t item, const Context& prepared,
                   const Device& device);
    /// With its chunked images read whole.
    Context inMemory(Context context, const Device& device);
    const Attachments::Entry* attachment(const std::string& name, std::size_t item) const;
    std::string keyOf(const Ref& ref, std::size_t item);
    static std::string keyOf(const Edit& edit);

    /// Hashes of all that a step's result depends on.
    struct Keys {
        /// Without its settings, hand work and model, for its stages.
        std::string ofInputs;
        std::string whole;
        /// Just those three, so it is the same in each run of the program.
        std::string ofSettings;
    };
    const Keys& keysOf(const Step& step, std::size_t item);
    /// Its `whole` and `ofSettings` cover the hand work, and no more.
    Keys keysBeforeSettings(const Step& step, std::size_t item);
    /// What tells a step's tiles from others, in each run of the program alike.
    std::string placeOfWork(const Step& step, std::size_t item, const Context& context) const;
    /// Lets it `remember`.
    Context withStages(Context context, const Step& step, std::size_t item,
                       const std::string& ofInputs);

    /// What an output gives at every time point, and a key that is the same at all of them.
    std::shared_ptr<const std::vector<ShapesPtr>> seriesOf(const Ref& ref, std::size_t item);
    std::string keyOverTime(const Ref& ref, std::size_t item);
    /// One that has the item at its first time point.
    Evaluator atStart(std::size_t item);
    /// Gives it what a port that is over time asks for.
    void addTimes(Context& context, const Step& step, const Port& port, std::size_t item);

    /// With its key.
    std::pair<std::string, Handle> lessonOf(const Step& step, std::size_t item);

    Document document_;
    Cache& cache_;
    Device device_;
    std::vector<ResultPtr> touched_;
    /// By step and item.
    std::map<std::pair<std::string, std::size_t>, ResultPtr> ran_;
    std::map<std::pair<std::string, std::size_t>, Keys> keys_;
    std::map<std::pair<std::string, std::size_t>, Model> learnt_;
    /// By role and item.
    std::map<std::pair<Ref, std::size_t>, Placed> placed_;
    std::map<Ref, Placed> standIns_;
    double computeMs_ = 0;
    bool acceptsSketches_ = false;
    std::function<void(const Step&, const UsedParams&)> onSettled_;
};

} // namespace voxcaliper
