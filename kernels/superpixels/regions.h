#pragma once

#include "kernels/superpixels/lattice.h"

/// What the methods share.
namespace voxcaliper::kernels::regions {

constexpr const char* activity = "finding superpixels";

/// CIELAB in fixed point, so that sums do not depend on their order.
struct Colours {
    static constexpr float perUnit = 64;

    /// Plane after plane; grey has only the first.
    const std::int16_t* values;
    Index count;
    bool isGrey;

    HOST_DEVICE std::array<int, 3> at(Index i) const {
        return {values[i], isGrey ? 0 : values[count + i], isGrey ? 0 : values[2 * count + i]};
    }
};

/// `chroma` weighs a* and b* against L*.
Buffer toLab(const Device& device, const SuperpixelInput& input, float chroma);

/// Sums over a region's voxels. They wrap around, so that they can be subtracted too.
struct Moments {
    using Word = unsigned long long;
    enum Part : std::uint8_t { Count = 0, Colour = 1, Position = 4, Products = 7, Parts = 13 };

    /// The products are xx, xy, yy, xz, yz and zz.
    std::array<Word, Parts> sums;

    HOST_DEVICE void add(const std::array<int, 3>& colour, const std::array<int, 3>& place) {
        ++sums[Count];
        for (int i = 0, product = Products; i < 3; ++i) {
            sums[Colour + i] += colour[i];
            sums[Position + i] += place[i];
            for (int j = 0; j <= i; ++j) {
                sums[product++] += Index{place[i]} * place[j];
            }
        }
    }

    HOST_DEVICE double count() const { return static_cast<double>(sums[Count]); }
    HOST_DEVICE double mean(int part) const {
        return static_cast<double>(static_cast<Index>(sums[part])) / count();
    }
};

/// Labels that change, and the moments that follow them. Those are indexed by label.
struct Partition {
    Partition(const Device& device, const Lattice& cells, const Colours& lab, Label* voxels,
              Label highest);

    /// Brings the moments up to date, by the voxels that have changed their label.
    void tally(const Device& device) const;
    void tallyOnCpu(const Device& device) const;

    Lattice lattice;
    Colours colours;
    Label* labels;
    Label count;
    Buffer moments;
    Buffer tallied;
};

/// Numbers the face-connected pieces of equal labels in raster order, and returns their count. One
/// of fewer than `smallest` voxels joins the piece before its first voxel.
Label numberPieces(const Device& device, const Size3& size, Index smallest, Label* labels);
Label numberPiecesOnCpu(const Device& device, const Size3& size, Index smallest, Label* labels);

/// Gives each voxel the lattice's label of its cell.
void paintCells(const Device& device, const Lattice& lattice, Label* labels);

/// What `numberPieces` would make of those.
Label numberCells(const Device& device, const Lattice& lattice, Label* labels);

/// Moves the lattice's cells; they may fall apart.
void runSlic(const Device& device, const Partition& partition, const SuperpixelOptions& options);

/// Takes connected regions and keeps them so. Some labels fall out of use.
void runBass(const Device& device, Partition& partition, const SuperpixelOptions& options);

} // namespace voxcaliper::kernels::regions
