#include "app/python/module/declarations.h"
#include "app/python/module/inputs.h"
#include "app/python/module/tables.h"
#include "engine/graph/running.h"
#include "engine/ops/image_operations.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <ranges>

namespace voxcaliper::python {

namespace {

/// One run of an operation. A port is given nothing, a list of channels, Rows, or a tuple of Rows
/// for each time point.
class Call {
public:
    Call(const Operation& operation, const nb::list& inputs)
        : operation_(operation), arrays_(operation.inputs.size()) {
        for (std::size_t i = 0; i < arrays_.size(); ++i) {
            const std::string& key = operation.inputs[i].key;
            const nb::object given = inputs[i];
            if (given.is_none()) {
                context_.origins[key] = "";
                continue;
            }
            context_.origins[key] = i > 0 && given.is(inputs[0]) ? operation.inputs[0].key : key;
            if (nb::isinstance<nb::list>(given)) {
                for (const nb::handle channel : given) {
                    arrays_[i].push_back(nb::cast<Array>(channel, false));
                }
            } else if (nb::isinstance<nb::tuple>(given)) {
                takeSeries(key, given);
            } else {
                context_.inputs[key] = nb::cast<const Rows&>(given).objects;
            }
        }
    }

    /// Needs no GIL. The grid lacks its size.
    void run(const Device& device, Geometry grid, const Settings& settings,
             const std::vector<Edit>& edits, const std::string& model,
             const std::vector<std::size_t>& wanted) {
        context_.device = device;
        context_.wantsAllOutputs =
            std::ranges::any_of(wanted, [](std::size_t index) { return index > 0; });
        if (arrays_.front().empty()) {
            grid = context_.shapes(operation_.inputs.front().key)->grid;
        } else {
            grid.size = sizeOf(arrays_.front().front());
        }
        for (std::size_t i = 0; i < arrays_.size(); ++i) {
            const Port& port = operation_.inputs[i];
            if (arrays_[i].empty()) {
                continue;
            }
            Geometry own = grid;
            own.size = sizeOf(arrays_[i].front());
            if (own.size != grid.size && !operation_.movesImages) {
                throw Error("The array \"" + port.key + "\" has another shape than \"" +
                            operation_.inputs[0].key + "\".");
            }
            context_.inputs[port.key] = imageFor(port, arrays_[i], own, context_);
        }
        for (const Port& port : operation_.attached) {
            context_.inputs[port.key] = Handle::of(HandWork{grid, edits});
        }
        if (operation_.model && !model.empty()) {
            context_.model = operation_.model->read(model);
        }
        const Values all = runAlone(operation_, settings, context_);
        for (const std::size_t index : wanted) {
            outputs_.push_back(apart(all.at(index)));
        }
    }

    nb::list outputs(nb::handle queue, std::size_t axes) const {
        nb::list list;
        for (const Value& value : outputs_) {
            list.append(objectOf(queue, value, axes));
        }
        return list;
    }

    const Context& context() const { return context_; }

private:
    void takeSeries(const std::string& key, nb::handle given) {
        std::vector<ShapesPtr> series;
        for (const nb::handle rows : given) {
            series.push_back(nb::cast<const Rows&>(rows).objects);
        }
        context_.inputs[key] = series.at(0);
        context_.series = std::make_shared<const std::vector<ShapesPtr>>(std::move(series));
    }

    /// On the call's device, and shared with no array or objects that Python holds.
    ChannelPtr apart(const ChannelPtr& channel) {
        const Device& device = context_.device;
        const Pixels pixels = channel->pixels(device);
        const auto isInput = [&](const Value& input) {
            const auto* image = std::get_if<Image>(&input);
            const auto* objects = std::get_if<ShapesPtr>(&input);
            return (image != nullptr && std::ranges::count(image->channels, channel) > 0) ||
                   (objects != nullptr && (*objects)->labels == channel);
        };
        if (std::ranges::count(given_, channel) == 0 &&
            std::ranges::none_of(context_.inputs | std::views::values, isInput)) {
            return given_.emplace_back(channel);
        }
        return std::make_shared<Channel>(
            device.copyOf(pixels.data, pixels.count * bytesPerPixel(pixels.type)), pixels.type);
    }

    Value apart(Value value) {
        if (auto* image = std::get_if<Image>(&value)) {
            std::ranges::transform(image->channels, image->channels.begin(),
                                   [this](const ChannelPtr& own) { return apart(own); });
        } else if (auto* objects = std::get_if<ShapesPtr>(&value);
                   objects != nullptr && (*objects)->labels) {
            Shapes own = **objects;
            own.labels = apart(own.labels);
            *objects = std::make_shared<const Shapes>(std::move(own));
        }
        return value;
    }

    /// A step that leaves one slice of a volume, such as a projection, gives two axes.
    nb::list channelsOf(nb::handle queue, const Image& image, std::size_t axes) const {
        const Size3& size = image.geometry.size;
        const bool isFlattened =
            axes == 3 && size[2] == 1 && !arrays_[0].empty() && arrays_[0][0].shape(0) > 1;
        const std::vector<std::size_t> shape(size.rend() - (size[2] > 1   ? 3
                                                            : isFlattened ? 2
                                                                          : static_cast<int>(axes)),
                                             size.rend());
        // PyTorch can do little with uint32, and labels that we number fit 31 bits.
        const bool keepsUnsigned =
            std::ranges::any_of(context_.inputs | std::views::values,
                                [](const Value& input) {
                                    const auto* objects = std::get_if<ShapesPtr>(&input);
                                    return objects != nullptr && (*objects)->labels &&
                                           (*objects)->size() > 0 &&
                                           (*objects)->labelOf((*objects)->size() - 1) > INT32_MAX;
                                }) ||
            std::ranges::any_of(arrays_, [](const auto& own) {
                return !own.empty() && typeOf(own[0]) == PixelType::UInt32;
            });
        const nb::dlpack::dtype type = image.content == Content::Mask ? nb::dtype<bool>()
                                       : image.type() == PixelType::UInt32 && !keepsUnsigned
                                           ? nb::dtype<std::int32_t>()
                                           : dtypeOf(image.type());
        nb::list list;
        for (const ChannelPtr& channel : image.channels) {
            list.append(arrayOf(queue,
                                context_.device.isCuda() ? channel->onCard() : channel->onHost(),
                                type, shape));
        }
        return list;
    }

    nb::object objectOf(nb::handle queue, const Value& value, std::size_t axes) const {
        if (const auto* image = std::get_if<Image>(&value)) {
            return channelsOf(queue, *image, axes);
        }
        if (const auto* numbers = std::get_if<Numbers>(&value)) {
            nb::dict byKey;
            for (const NamedNumber& number : *numbers) {
                byKey[number.key.c_str()] = number.value;
            }
            return byKey;
        }
        if (const auto* objects = std::get_if<ShapesPtr>(&value)) {
            return nb::cast(Rows{nb::borrow(queue), {*objects, &(*objects)->table}, *objects});
        }
        std::optional<Table> table = tableOf(value);
        return table ? nb::cast(Rows{nb::borrow(queue),
                                     std::make_shared<const Table>(*std::move(table))})
                     : nb::none();
    }

    const Operation& operation_;
    /// By port.
    std::vector<std::vector<Array>> arrays_;
    Context context_;
    std::vector<ChannelPtr> given_;
    Values outputs_;
};

Geometry gridOf(const std::optional<Vec3>& spacing, const std::optional<std::string>& unit) {
    const std::optional<std::string> standard = standardUnit(unit.value_or("px"));
    if (!standard) {
        throw Error("The unit must be nm, um, mm, cm, m or px.");
    }
    const bool isKnown = spacing || unit;
    return {.spacing = spacing.value_or(Vec3{1, 1, 1}),
            .spacingIsKnown = {isKnown, isKnown, isKnown},
            .unit = *standard};
}

/// Returns the wanted outputs, the notices, and with `wantsSettings` those that were used.
nb::tuple run(const Operation& operation, nb::handle queue, const nb::list& inputs,
              std::size_t axes, const std::optional<Vec3>& spacing,
              const std::optional<std::string>& unit, const nb::dict& given, nb::handle listedEdits,
              const std::string& model, const std::vector<std::size_t>& wanted,
              bool wantsSettings) {
    const auto& own = nb::cast<const Queue&>(queue);
    const KeepCurrentCard kept(own.device.isCuda());
    const Settings settings = settingsOf(operation, given);
    const std::vector<Edit> edits = editsOf(listedEdits);
    Call call(operation, inputs);
    compute(own, [&](const Device& device) {
        call.run(device, gridOf(spacing, unit), settings, edits, model, wanted);
    });
    nb::dict used;
    for (const Param& param : operation.params) {
        if (wantsSettings && mattersIn(param, call.context().params)) {
            used[param.key.c_str()] = call.context().valueOf(param);
        }
    }
    return nb::make_tuple(call.outputs(queue, axes), call.context().notices, used);
}

} // namespace

void addSteps(nb::module_& module) {
    static Registry registry;
    addImageOperations(registry);
    nb::class_<Operation>(module, "Operation")
        .def("declaration", declarationOf)
        .def("run", run, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
    nb::dict operations;
    for (const Operation* operation : registry.all()) {
        operations[operation->id.c_str()] = nb::cast(operation, nb::rv_policy::reference);
    }
    module.attr("operations") = operations;
}

} // namespace voxcaliper::python
