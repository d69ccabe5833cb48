#pragma once

#include "engine/ops/common.h"
#include "kernels/labels/measure.h"

/// What the steps share that take a table of objects, and hand it on with fewer rows or more
/// columns.
namespace voxcaliper {

Port objectsPort(std::string key = "objects", std::string label = "Objects");
/// The objects, their "map", and numbers.
std::vector<Port> objectOutputs(const std::string& label);

Param columnParam(std::string key, std::string label, std::string help);
/// The chosen column of numbers, or else the first of `usual` that the table has. Throws Error,
/// listing them, where there is none.
const Column& chosenColumn(const Context& context, const Param& param, const Table& table,
                           std::initializer_list<std::string_view> usual);
/// Also fills the parameter's list.
const Column& offerColumns(Context& context, const Param& param, const Table& table,
                           std::initializer_list<std::string_view> usual);

/// Labels whose values are their rows, from 1. Throws Error for objects that have no voxels, or lie
/// in several layers.
Image rowMapOf(const Context& context, const std::string& port = "objects");
kernels::LabelMap labelMapOf(const Device& device, const Image& rowMap, const Shapes& objects);
/// Each row's voxels of the first layer get its value, and the others 0.
Image relabelled(const Context& context, const std::vector<kernels::Label>& values);

Param colourParam();
/// The labels, or the column that `colourParam` chooses. Nothing for objects that have no voxels.
Value colouredMap(Context& context, const Shapes& objects, const std::function<Image()>& rowMap);
/// The values for `objectOutputs`, of the input "objects" with more columns.
Values withMap(Context& context, Shapes objects, Numbers numbers);

/// Its mean, under the key mean_KEY.
NamedNumber meanNumberOf(const Column& column, NamedNumber::Rank rank = NamedNumber::Usual);

} // namespace voxcaliper
