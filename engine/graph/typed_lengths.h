#pragma once

#include "engine/graph/evaluator.h"

/// Keeps typed lengths and volumes the same from one image to the next. Each is pinned to the unit
/// of the image that it was typed on, and is converted where a step runs on another.
namespace voxcaliper {

/// The calibrated grid of an item's source, by its role.
using GridOf = std::function<Geometry(const Ref&)>;

/// Of sources that have been read, which must outlive it.
GridOf gridsOf(const std::map<Ref, Image>& sources);
/// It reads a file only when it is asked for a grid that the item does not record, and throws Error
/// where the main one cannot be read.
GridOf gridsOf(const Item& item, const Device& cpu);
/// As the source's file gives it. Likewise.
Geometry storedGridOf(const Item& item, const Ref& role, const Device& cpu);

/// Gives those that have no unit yet the unit of their step's source.
void pinLengths(Pipeline& pipeline, const GridOf& gridOf);

/// With its typed values in the unit of the item. Throws Error for one that the item cannot take.
Step withLengthsFor(const Step& step, Evaluator& evaluator, std::size_t item);

/// Keeps them the same size in the image when the source in `role` is calibrated to `after`. One
/// that the image could not take before stays as it is.
void rescaleLengths(Pipeline& pipeline, const GridOf& before, const Ref& role,
                    const Geometry& after);

/// Does that for a calibration that is typed over the one of the current item's main source, and
/// gives the item the result.
void recalibrate(Document& document, const Calibration& typed, const Device& cpu);

/// What `typed` leaves open is as in `base`.
Calibration typedOver(const Calibration& base, const Calibration& typed);

} // namespace voxcaliper
