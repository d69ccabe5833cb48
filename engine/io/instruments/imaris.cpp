#include "engine/io/instruments/binary_file.h"
#include "engine/io/instruments/scenes.h"
#include "engine/io/units.h"

#include <fmt/format.h>
#include <hdf5.h>

#include <chrono>
#include <mutex>
#include <sstream>

// Imaris: HDF5, with a padded array for each level, time point and channel, and text for numbers.
namespace voxcaliper::io {

namespace imaris {
namespace {

class Id {
public:
    explicit Id(hid_t id) : id_(id) {
        if (id < 0) {
            throw damagedData();
        }
    }
    ~Id() { H5Idec_ref(id_); }
    Id(const Id&) = delete;
    Id& operator=(const Id&) = delete;

    hid_t operator*() const { return id_; }

private:
    hid_t id_;
};

/// The library serves one thread at a time.
class File {
public:
    explicit File(const std::filesystem::path& path) : lock_(mutex()), file_(open(path)) {}

    bool has(const std::string& path) const {
        return H5Lexists(*file_, path.c_str(), H5P_DEFAULT) > 0;
    }
    Id dataAt(const std::string& group) const {
        return Id(H5Dopen2(*file_, (group + "/Data").c_str(), H5P_DEFAULT));
    }

    /// Empty where there is none.
    std::string text(const std::string& group, const std::string& name) const {
        if (H5Aexists_by_name(*file_, group.c_str(), name.c_str(), H5P_DEFAULT) <= 0) {
            return {};
        }
        const Id attribute(
            H5Aopen_by_name(*file_, group.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
        const Id type(H5Aget_type(*attribute));
        const double bytes =
            static_cast<double>(H5Sget_simple_extent_npoints(*Id(H5Aget_space(*attribute)))) *
            static_cast<double>(H5Tget_size(*type));
        if (H5Tget_class(*type) != H5T_STRING || H5Tis_variable_str(*type) != 0 || bytes < 1 ||
            bytes > 65536) {
            return {};
        }
        std::vector<char> letters(static_cast<std::size_t>(bytes) + 1);
        return H5Aread(*attribute, *type, letters.data()) < 0 ? "" : letters.data();
    }

    double number(const std::string& group, const std::string& name) const {
        double value = 0;
        std::istringstream(text(group, name)) >> value;
        return value;
    }

private:
    static std::mutex& mutex() {
        static std::mutex only;
        return only;
    }

    static hid_t open(const std::filesystem::path& path) {
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
        const Id access(H5Pcreate(H5P_FILE_ACCESS));
        H5Pset_file_locking(*access, false, true);
        return H5Fopen(path.c_str(), H5F_ACC_RDONLY, *access);
    }

    std::scoped_lock<std::mutex> lock_;
    Id file_;
};

std::string groupOf(Index time, Index channel, int level = 0) {
    return fmt::format("DataSet/ResolutionLevel {}/TimePoint {}/Channel {}", level, time, channel);
}

Size3 sizeOfLevel(const File& file, int level) {
    Size3 size{};
    for (int axis = 0; axis < 3; ++axis) {
        size[axis] = static_cast<Index>(std::clamp(
            file.number(groupOf(0, 0, level), fmt::format("ImageSize{}", "XYZ"[axis])), 0.0, 1e9));
    }
    return size;
}

/// Each is written as 2005-04-05 00:05:57.000.
TimeStamps timeStampsOf(const File& file, Index count) {
    std::vector<double> seconds;
    std::chrono::sys_seconds start;
    for (Index time = 1; time <= count; ++time) {
        std::istringstream text(
            file.text("DataSetInfo/TimeInfo", fmt::format("TimePoint{}", time)));
        std::chrono::sys_seconds minute;
        double second = 0;
        if (!(text >> std::chrono::parse("%F %R:", minute) >> second)) {
            return {};
        }
        start = time == 1 ? minute : start;
        seconds.push_back(static_cast<double>((minute - start).count()) + second);
    }
    return TimeStamps(seconds);
}

hid_t nativeOf(StoredType type) {
    return type.kind == StoredType::Real ? H5T_NATIVE_FLOAT
           : type.bytes == 1             ? H5T_NATIVE_UINT8
           : type.bytes == 2             ? H5T_NATIVE_UINT16
                                         : H5T_NATIVE_UINT32;
}

StoredType typeOf(const Id& data) {
    constexpr H5Z_filter_t lz4 = 32004;
    unsigned flags = 0;
    if (H5Pget_filter_by_id2(*Id(H5Dget_create_plist(*data)), lz4, &flags, nullptr, nullptr, 0,
                             nullptr, nullptr) >= 0) {
        throw unsupported("voxels with Imaris' LZ4 compression");
    }
    const Id type(H5Dget_type(*data));
    const auto bytes = static_cast<int>(H5Tget_size(*type));
    const bool isReal = H5Tget_class(*type) == H5T_FLOAT;
    if (isReal ? bytes != 4
               : H5Tget_sign(*type) != H5T_SGN_NONE || (bytes != 1 && bytes != 2 && bytes != 4)) {
        throw damagedHeader();
    }
    return {isReal ? StoredType::Real : StoredType::Unsigned, bytes};
}

struct Arrays {
    std::filesystem::path path;
    /// By level.
    std::vector<Size3> sizes;
    StoredType type;

    void read(const std::string& group, const VoxelBox& box, char* target) const {
        const File file(path);
        const Id data = file.dataAt(group);
        const auto reversed = [](const Voxel& own) {
            return std::array{static_cast<hsize_t>(own[2]), static_cast<hsize_t>(own[1]),
                              static_cast<hsize_t>(own[0])};
        };
        const std::array start = reversed(box.low);
        const std::array count = reversed(box.size());
        const Id stored(H5Dget_space(*data));
        if (H5Sget_simple_extent_ndims(*stored) != 3 ||
            H5Sselect_hyperslab(*stored, H5S_SELECT_SET, start.data(), nullptr, count.data(),
                                nullptr) < 0 ||
            H5Dread(*data, nativeOf(type), *Id(H5Screate_simple(3, count.data(), nullptr)), *stored,
                    H5P_DEFAULT, target) < 0) {
            throw damagedData();
        }
    }

    std::vector<StoredLevel> levelsAt(int time) const {
        std::vector<StoredLevel> levels;
        for (int level = 0; const Size3& size : sizes) {
            levels.push_back({size, [*this, time, level](Index channel, const VoxelBox& box) {
                                  Buffer values =
                                      Device().allocateBytes(voxelCount(box.size()) * type.bytes);
                                  read(groupOf(time, channel, level), box, values.data<char>());
                                  return values;
                              }});
            ++level;
        }
        return levels;
    }

    void operator()(const Scene::Target& target) const {
        const Size3& size = sizes.front();
        constexpr Index slicesAtOnce = 64;
        const Index channels = std::ssize(target.channels);
        for (Index slice = 0; slice < target.slab.count; slice += slicesAtOnce) {
            for (Index channel = 0; channel < channels; ++channel) {
                target.device.checkpoint(static_cast<double>(slice) /
                                         static_cast<double>(target.slab.count));
                const Index first = target.slab.first + slice;
                read(
                    groupOf(target.time, channel),
                    {{0, 0, first},
                     {size[0], size[1], first + std::min(slicesAtOnce, target.slab.count - slice)}},
                    target.channels[channel] + slice * size[0] * size[1] * type.bytes);
            }
        }
    }
};

} // namespace
} // namespace imaris

std::vector<Scene> scenesOfImaris(const std::filesystem::path& path) {
    using namespace imaris;
    const File file(path);
    if (!file.has(groupOf(0, 0))) {
        throw Error("It is an HDF5 file with no Imaris image in it.");
    }
    Scene scene{.type = typeOf(file.dataAt(groupOf(0, 0))), .channels = 0};
    const Size3 size = scene.image.geometry.size = sizeOfLevel(file, 0);
    const std::string about = "DataSetInfo/Image";
    const std::optional<Length> unit = lengthOfUnit(file.text(about, "Unit"));
    Vec3 spacing{};
    for (int axis = 0; axis < 3; ++axis) {
        const auto voxels = static_cast<double>(size[axis]);
        spacing[axis] = std::abs(file.number(about, fmt::format("ExtMax{}", axis)) -
                                 file.number(about, fmt::format("ExtMin{}", axis))) /
                        voxels * (unit ? unitsPer("um", *unit) : 1);
    }
    scene.calibrate(spacing);
    Index times = 1;
    while (times <= maxAxisLength && file.has(groupOf(times, 0))) {
        ++times;
    }
    scene.setTimepoints(times);
    scene.image.timeStamps = timeStampsOf(file, times);
    for (; scene.channels <= maxAxisLength && file.has(groupOf(0, scene.channels));
         ++scene.channels) {
        const std::string group = fmt::format("DataSetInfo/Channel {}", scene.channels);
        const std::string name = file.text(group, "Name");
        Rgb colour{};
        std::istringstream(file.text(group, "Color")) >> colour[0] >> colour[1] >> colour[2];
        std::ranges::for_each(colour, [](double& part) { part = std::clamp(part, 0.0, 1.0); });
        scene.addChannel(name == "(name not specified)" ? "" : name, colour);
    }
    constexpr int mostLevels = 32;
    Arrays arrays{path, {}, scene.type};
    for (int level = 0; level < mostLevels && file.has(groupOf(0, 0, level)); ++level) {
        arrays.sizes.push_back(sizeOfLevel(file, level));
    }
    scene.fill = arrays;
    scene.levelsAt = std::bind_front(&Arrays::levelsAt, arrays);
    scene.grain = {256, 256, 16};
    return {scene};
}

} // namespace voxcaliper::io
