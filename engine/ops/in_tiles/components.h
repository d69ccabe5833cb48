#pragma once

#include "engine/ops/labels/label_maps.h"

namespace voxcaliper {

/// As `piecesOf`. Each tile is labelled alone, and a union-find joins the labels across its faces.
LabelledImage componentsInTiles(const Device& device, const Image& mask,
                                kernels::Connectivity touching, bool ofBackground);

} // namespace voxcaliper
