#pragma once

#include "engine/io/chunked_file.h"
#include "engine/io/readers.h"

/// Microscopes' files and Zarr hold several images, such as scenes or stage positions. Each format
/// lists them, and all are then chosen and read in one way.
namespace voxcaliper::io {

struct Scene {
    /// What is to be read: for each channel, room for the slab, with x fastest.
    struct Target {
        int time;
        Slab slab;
        std::vector<char*> channels;
        Device device;
    };

    std::string name;
    /// Without its channels.
    Image image;
    StoredType type;
    Index channels = 1;
    /// Writes every voxel.
    std::function<void(const Target&)> fill;
    /// Null where that is just the file that was named.
    std::function<std::vector<std::filesystem::path>()> files;
    std::vector<std::string> notices;
    /// Of a format that can read any box: the levels of a time point, and the shape of its chunks.
    std::function<std::vector<StoredLevel>(int time)> levelsAt;
    Size3 grain{1, 1, 1};

    /// In micrometres; 0 or NaN where it is not known.
    void calibrate(const Vec3& spacing);
    /// Throws Error for a count that is past the limit.
    void setTimepoints(Index count);
    void addChannel(const std::string& label, const std::optional<Rgb>& colour);
    /// Whether it is large, and tiles of so many voxels cover less than a hundredth of it.
    bool isMostlyGaps(double covered) const;
};

constexpr std::size_t mostScenes = 65536;

/// Throws Error where there would be too many.
Scene& addScene(std::vector<Scene>& scenes);

/// From the last six hexadecimal digits.
std::optional<Rgb> colourOfHex(std::string_view text);

/// For a variant of a format that is not read.
Error unsupported(std::string_view what);

std::vector<Scene> scenesOfCzi(const std::filesystem::path& path);
std::vector<Scene> scenesOfNd2(const std::filesystem::path& path);
std::vector<Scene> scenesOfLif(const std::filesystem::path& path);
std::vector<Scene> scenesOfImaris(const std::filesystem::path& path);
std::vector<Scene> scenesOfSlide(const std::filesystem::path& path);
std::vector<Scene> scenesOfZarr(const std::filesystem::path& folder);

/// By the files that describe a group or an array.
bool isZarr(const std::filesystem::path& folder);
bool isZarrMetadata(const std::filesystem::path& file);

Reader openScene(const std::vector<Scene>& scenes, const Request& request);
std::vector<Series> listScenes(const std::vector<Scene>& scenes, const Request& request);

} // namespace voxcaliper::io
