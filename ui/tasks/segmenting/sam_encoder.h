#pragma once

#include "engine/models/sam.h"
#include "ui/session/session.h"

namespace voxcaliper::ui {

/// Loads SAM and encodes sections in the background, and keeps the last few encodings.
class SamEncoder {
public:
    /// All that an encoding depends on.
    struct Key {
        std::uint64_t opening = 0;
        int time = 0;
        Section section;
        Vec3 origin{};
        /// The main image's layers that the user has restyled, of which only windows and eyes
        /// count.
        std::vector<std::tuple<Ref, bool, std::optional<ValueRange>>> styles;

        bool operator==(const Key&) const = default;
    };

    /// `changed` is called when an encoding has come or failed.
    SamEncoder(Session& session, std::function<void()> changed)
        : session_(session), changed_(std::move(changed)) {}

    Key keyFor(std::size_t item, const Section& section, const Vec3& origin) const;

    /// Null until it is there.
    std::shared_ptr<const SamEncoding> find(const Key& key) const;
    /// Null until the first encoding is there.
    const std::shared_ptr<const Sam>& model() const { return model_; }
    /// Whether the last attempt failed or was cancelled. Nothing more is tried until `stop`.
    bool hasGivenUp() const { return hasGivenUp_; }

    /// Encodes this, in place of any other, and then the next item's picture.
    void want(const Key& key, const ShownImage& image);
    void stop();

private:
    /// With no image, it reads the item's.
    void start(const Key& key, const std::optional<ShownImage>& image, std::size_t item);

    Session& session_;
    std::function<void()> changed_;
    std::shared_ptr<const Sam> model_;
    /// The latest last.
    std::deque<std::pair<Key, std::shared_ptr<const SamEncoding>>> encodings_;
    /// The running job, and what it encodes.
    std::uint64_t job_ = 0;
    Key running_;
    bool hasGivenUp_ = false;
    std::uint64_t readAheadOf_ = 0;
};

} // namespace voxcaliper::ui
