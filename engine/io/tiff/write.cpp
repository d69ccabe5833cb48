#include "engine/io/row_reader.h"
#include "engine/io/tiff/file.h"
#include "engine/io/writers.h"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <tiffio.h>

#include <fmt/format.h>

#include <sstream>

namespace voxcaliper::io {

namespace {

std::string imageJDescription(const Image& image, Index channels, const Frames& frames) {
    const int times = frames.count;
    const Geometry& grid = image.geometry;
    std::string text = fmt::format("ImageJ=1.54f\nimages={}\n", channels * grid.size[2] * times);
    text +=
        channels > 1 ? fmt::format("channels={}\nhyperstack=true\nmode=composite\n", channels) : "";
    text += grid.isVolume() ? fmt::format("slices={}\n", grid.size[2]) : "";
    text += times > 1 ? fmt::format("frames={}\n{}", times, channels > 1 ? "" : "hyperstack=true\n")
                      : "";
    if (frames.timeStamps.areKnown() && frames.timeStamps.areEven()) {
        text += fmt::format("finterval={}\n", frames.timeStamps.meanInterval());
    }
    if (grid.spacingIsKnown[0]) {
        const std::map<std::string, std::string> spellings{
            {"um", "micron"}, {"m", "meter"}, {"px", "pixel"}};
        text += fmt::format("unit={}\n",
                            spellings.contains(grid.unit) ? spellings.at(grid.unit) : grid.unit);
    }
    if (!image.valueUnit.empty()) { // ImageJ escapes what is not ASCII as JSON does.
        const std::string quoted =
            nlohmann::json(image.valueUnit)
                .dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
        text += fmt::format("vunit={}\n", quoted.substr(1, quoted.size() - 2));
    }
    return text + (grid.spacingIsKnown[2] ? fmt::format("spacing={}\n", grid.spacing[2]) : "");
}

std::string omeDescription(const Image& image, Index samples, const Frames& frames) {
    const Geometry& grid = image.geometry;
    pugi::xml_document xml;
    xml.append_child(pugi::node_declaration).append_attribute("version") = "1.0";
    xml.first_child().append_attribute("encoding") = "UTF-8";
    pugi::xml_node root = xml.append_child("OME");
    root.append_attribute("xmlns") = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
    root.append_child("Image").append_attribute("ID") = "Image:0";
    pugi::xml_node pixels = root.first_child().append_child("Pixels");
    const auto set = [](pugi::xml_node node, const std::string& key, const auto& value) {
        node.append_attribute(key.c_str()) = fmt::format("{}", value).c_str();
    };
    set(pixels, "ID", "Pixels:0");
    set(pixels, "DimensionOrder", "XYCZT");
    const std::string_view real = image.type() == PixelType::Float32 ? "float" : "double";
    set(pixels, "Type", isInteger(image.type()) ? nameOf(image.type()) : real);
    set(pixels, "SizeC", image.channels.size());
    set(pixels, "SizeT", frames.count);
    const TimeStamps& stamps = frames.timeStamps;
    if (stamps.areKnown() && stamps.areEven()) {
        set(pixels, "TimeIncrement", stamps.meanInterval());
    }
    for (int axis = 0; axis < 3; ++axis) {
        const std::string size = std::string("Size") + "XYZ"[axis];
        set(pixels, size, grid.size[axis]);
        if (grid.spacingIsKnown[axis] && millimetresPer(grid.unit)) {
            set(pixels, "Physical" + size, grid.spacing[axis]);
            set(pixels, "Physical" + size + "Unit", grid.unit == "um" ? "\u00b5m" : grid.unit);
        }
    }
    for (Index i = 0; i < std::ssize(image.channels) / samples; ++i) {
        const pugi::xml_node channel = pixels.append_child("Channel");
        set(channel, "ID", fmt::format("Channel:0:{}", i));
        set(channel, "SamplesPerPixel", samples);
        if (i < std::ssize(image.channelColours)) {
            const auto [red, green, blue] = bytesOf(image.channelColours[i]);
            set(channel, "Color", red << 24 | green << 16 | blue << 8 | 255);
        }
        if (i < std::ssize(image.channelNames) && !image.channelNames[i].empty()) {
            set(channel, "Name", image.channelNames[i]);
        }
    }
    pixels.append_child("TiffData");
    for (int time = 0; stamps.areKnown() && time < frames.count; ++time) {
        const pugi::xml_node plane = pixels.append_child("Plane");
        set(plane, "TheZ", 0);
        set(plane, "TheC", 0);
        set(plane, "TheT", time);
        set(plane, "DeltaT", stamps.at(time));
    }
    std::ostringstream text;
    xml.save(text, "", pugi::format_raw);
    return text.str();
}

void describePage(TIFF* file, const Image& image, int samples) {
    const Geometry& grid = image.geometry;
    const StoredType type = storedTypeOf(image.type());
    TIFFSetField(file, TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(grid.size[0]));
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(grid.size[1]));
    TIFFSetField(file, TIFFTAG_SAMPLESPERPIXEL, samples);
    TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, 8 * type.bytes);
    TIFFSetField(
        file, TIFFTAG_SAMPLEFORMAT,
        std::array{SAMPLEFORMAT_UINT, SAMPLEFORMAT_INT, SAMPLEFORMAT_IEEEFP}.at(type.kind));
    TIFFSetField(file, TIFFTAG_PHOTOMETRIC, samples > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA; samples == 4) {
        TIFFSetField(file, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    }
    // ImageJ takes the pages of an uncompressed stack to lie in a row, which libtiff's do not.
    TIFFSetField(file, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(file, TIFFTAG_ZIPQUALITY, 1);
    TIFFSetField(file, TIFFTAG_ROWSPERSTRIP,
                 static_cast<std::uint32_t>(divideRoundingUp(1 << 18, grid.size[0])));
    TIFFSetField(file, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
    TIFFSetField(file, TIFFTAG_XRESOLUTION, 1 / grid.spacing[0]);
    TIFFSetField(file, TIFFTAG_YRESOLUTION, 1 / grid.spacing[1]);
}

void addPages(TIFF* file, const Image& image, int samples, const Device& device) {
    const Size3& size = image.geometry.size;
    const Index channels = std::ssize(image.channels) / samples;
    std::vector<RowReader> volumes;
    volumes.reserve(channels);
    for (int channel = 0; channel < channels; ++channel) {
        volumes.emplace_back(samples > 1 ? image : channelOf(image, channel), channels);
    }
    for (Index page = 0; page < channels * size[2]; ++page) {
        device.checkpoint(static_cast<double>(page) / static_cast<double>(channels * size[2]));
        describePage(file, image, samples);

        for (Index y = 0; y < size[1]; ++y) {
            if (TIFFWriteScanline(
                    file, volumes[page % channels].from(page / channels * size[1] + y).data(), y) <
                0) {
                throw systemError();
            }
        }
        if (TIFFWriteDirectory(file) == 0) {
            throw systemError();
        }
    }
}

} // namespace

void writeTiff(const std::filesystem::path& path, const Frames& frames, bool isOme,
               const Device& device) {
    constexpr Index mostClassicBytes = 4'000'000'000;
    const Image first = frames.at(0);
    const Index channels = std::ssize(first.channels);
    const int samples = first.content == Content::Colour ? static_cast<int>(channels) : 1;
    const Index bytes =
        voxelCount(first.geometry.size) * channels * bytesPerPixel(first.type()) * frames.count;
    const TiffFile file(path, bytes > mostClassicBytes ? "w8" : "w");
    const std::string description = isOme ? omeDescription(first, samples, frames)
                                          : imageJDescription(first, channels / samples, frames);
    TIFFSetField(file.handle(), TIFFTAG_IMAGEDESCRIPTION, description.c_str());
    for (int time = 0; time < frames.count; ++time) {
        addPages(file.handle(), frames.at(time), samples,
                 device.share(1.0 * time / frames.count, (time + 1.0) / frames.count));
    }
}

} // namespace voxcaliper::io
