#include "engine/models/network.h"

#include "kernels/runtime/error.h"
#include "kernels/runtime/parallel.h"

#include <core/session/onnxruntime_cxx_api.h>
#include <fmt/format.h>

#include <future>

namespace voxcaliper {

struct Network::Runtime {
    Ort::Session session{nullptr};
};

namespace onnx_network {
namespace {

Ort::Env& environment() {
    // It is never destroyed, since its threads may outlive the statics.
    static Ort::Env* const only = [] {
        auto* made = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "voxcaliper");
        made->DisableTelemetryEvents();
        return made;
    }();
    return *only;
}

/// Does the work on another thread, and calls `stop` when the device's watcher cancels.
void whileWatching(const Device& cpu, const std::function<void()>& work,
                   const std::function<void()>& stop) {
    std::future<void> done = std::async(std::launch::async, work);
    try {
        while (done.wait_for(std::chrono::milliseconds(4)) != std::future_status::ready) {
            cpu.checkpoint(0);
        }
    } catch (...) {
        stop();
        throw;
    }
    try {
        done.get();
    } catch (const Ort::Exception& failure) {
        std::string words = failure.what();
        std::ranges::replace(words, '\n', ' ');
        throw Error(fmt::format("ONNX Runtime says: {:.400}", words));
    }
}

template <class T>
std::vector<float> floatsOf(const Ort::Value& value) {
    const T* first = value.GetTensorData<T>();
    return {first, first + value.GetTensorTypeAndShapeInfo().GetElementCount()};
}

Tensor tensorOf(const Ort::Value& value) {
    static const std::map<ONNXTensorElementDataType, std::vector<float> (*)(const Ort::Value&)>
        readers{{ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, floatsOf<float>},
                {ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE, floatsOf<double>},
                {ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL, floatsOf<std::uint8_t>},
                {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, floatsOf<std::uint8_t>},
                {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, floatsOf<std::int32_t>},
                {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, floatsOf<std::int64_t>}};
    const auto reader = value.IsTensor()
                            ? readers.find(value.GetTensorTypeAndShapeInfo().GetElementType())
                            : readers.end();
    if (reader == readers.end()) {
        throw Error(
            "It has an output that is no array of numbers. Export it with float32 outputs.");
    }
    return {value.GetTensorTypeAndShapeInfo().GetShape(), reader->second(value)};
}

std::vector<const char*> pointersTo(const std::vector<std::string>& names) {
    std::vector<const char*> pointers(names.size());
    std::ranges::transform(names, pointers.begin(), &std::string::c_str);
    return pointers;
}

} // namespace
} // namespace onnx_network

Network::Network(std::string_view graph, const std::map<std::string, std::string_view>& files,
                 const Device& cpu)
    : runtime_(std::make_unique<Runtime>()) {
    using namespace onnx_network;
    Ort::Env& shared = environment();
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(threadCount());
    options.AddConfigEntry("session.force_spinning_stop", "1");
    // Nothing lies below this, so a graph cannot name a file of the user's as its weights.
    options.AddConfigEntry("session.model_external_initializers_file_folder_path", "/dev/null");
    Ort::Session& session = runtime_->session;
    const auto load = [&] {
        for (const auto& [name, bytes] : files) {
            options.AddExternalInitializersFromFilesInMemory(
                {name}, {const_cast<char*>(bytes.data())}, {bytes.size()});
        }
        session = Ort::Session(shared, graph.data(), graph.size(), options);
    };
    whileWatching(cpu, load, [&] { options.SetLoadCancellationFlag(true); });
    for (std::size_t i = 0; i < session.GetInputCount(); ++i) {
        const Ort::TypeInfo type = session.GetInputTypeInfo(i);
        if (type.GetONNXType() != ONNX_TYPE_TENSOR ||
            type.GetTensorTypeAndShapeInfo().GetElementType() !=
                ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) {
            throw Error("It has an input that is not float32. Export it with float32 inputs.");
        }
        inputShapes_.push_back(type.GetTensorTypeAndShapeInfo().GetShape());
    }
}

Network::~Network() = default;

std::vector<Tensor> Network::run(const std::vector<const Tensor*>& inputs,
                                 const Device& cpu) const {
    using namespace onnx_network;
    Ort::Session& session = runtime_->session;
    Ort::RunOptions options;
    std::vector<Tensor> outputs;
    const auto infer = [&] {
        const auto host = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
        std::vector<Ort::Value> values;
        values.reserve(inputs.size());
        for (const Tensor* input : inputs) {
            values.push_back(Ort::Value::CreateTensor(
                host, const_cast<float*>(input->values.data()), input->values.size(),
                input->shape.data(), input->shape.size()));
        }
        const std::vector<std::string> from = session.GetInputNames();
        const std::vector<std::string> to = session.GetOutputNames();
        for (const Ort::Value& value :
             session.Run(options, pointersTo(from).data(), values.data(), values.size(),
                         pointersTo(to).data(), to.size())) {
            outputs.push_back(tensorOf(value));
        }
    };
    whileWatching(cpu, infer, [&] { options.SetTerminate(); });
    return outputs;
}

} // namespace voxcaliper
