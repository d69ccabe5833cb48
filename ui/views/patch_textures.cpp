#include "ui/views/patch_textures.h"

#include "kernels/runtime/error.h"
#include "ui/views/texture.h"

#include <vtk_glad.h>

#include <utility>

namespace voxcaliper::ui {

namespace {

/// A part of a file that cannot be read stays blank. Measuring it gives the error.
Image valuesIn(const Channel& channel, const Size3& size, const Patch& patch) {
    const Geometry grid{.size = patch.size};
    try {
        return asFloat({}, {grid, {patch.cutFrom(channel, size)}});
    } catch (const Error&) {
        ImageDraft<float> blank({}, grid);
        std::fill_n(blank.data(), voxelCount(grid.size), NAN);
        return std::move(blank).finish(Content::Intensity);
    }
}

} // namespace

unsigned PatchTextures::of(const ChannelPtr& channel, const Size3& size, const Patch& patch) {
    Entry& entry = entries_[channel];
    entry.isUsed = true;
    if (std::exchange(entry.patch, patch) == patch) {
        return entry.name;
    }
    const GLenum target = size[2] > 1 ? GL_TEXTURE_3D : GL_TEXTURE_2D;
    if (entry.name == 0) {
        entry.name = makeTexture(target);
    }
    glBindTexture(target, entry.name);
    const Image values = valuesIn(*channel, size, patch);
    const auto side = [&](int axis) { return static_cast<int>(patch.size.at(axis)); };
    if (target == GL_TEXTURE_3D) {
        glTexImage3D(target, 0, GL_R32F, side(0), side(1), side(2), 0, GL_RED, GL_FLOAT,
                     values.pixels({}).data);
    } else {
        glTexImage2D(target, 0, GL_R32F, side(0), side(1), 0, GL_RED, GL_FLOAT,
                     values.pixels({}).data);
    }
    return entry.name;
}

void PatchTextures::dropUnused() {
    for (auto entry = entries_.begin(); entry != entries_.end();) {
        if (std::exchange(entry->second.isUsed, false)) {
            ++entry;
        } else {
            glDeleteTextures(1, &entry->second.name);
            entry = entries_.erase(entry);
        }
    }
}

void PatchTextures::clear() {
    for (const auto& [channel, entry] : std::exchange(entries_, {})) {
        glDeleteTextures(1, &entry.name);
    }
}

} // namespace voxcaliper::ui
