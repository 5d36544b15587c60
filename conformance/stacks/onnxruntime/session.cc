#include "conformance/stacks/onnxruntime/session.h"

#include <onnxruntime_cxx_api.h>

#include <cstring>

namespace npukit::ort {
namespace {

// The first with RMSNormalization and RotaryEmbedding.
constexpr int kOnnxOpset = 23;

ONNXTensorElementDataType OnnxType(int32_t dtype) {
  switch (dtype) {
    case NPUKIT_BF16:
      return ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16;
    case NPUKIT_F16:
      return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16;
    case NPUKIT_I32:
      return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32;
    case NPUKIT_U8:
      return ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8;
    default:
      return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  }
}

Ort::ValueInfo Describe(const Name& name, const Type& type) {
  const Ort::TensorTypeAndShapeInfo tensor(OnnxType(type.dtype), type.shape);
  return Ort::ValueInfo(name, Ort::TypeInfo::CreateTensorInfo(tensor.GetConst()).GetConst());
}

Ort::OpAttr MakeAttribute(const char* key, int64_t value) {
  return {key, &value, 1, ORT_OP_ATTR_INT};
}
Ort::OpAttr MakeAttribute(const char* key, float value) {
  return {key, &value, 1, ORT_OP_ATTR_FLOAT};
}
Ort::OpAttr MakeAttribute(const char* key, const std::string& value) {
  return {key, value.c_str(), static_cast<int>(value.size()), ORT_OP_ATTR_STRING};
}
Ort::OpAttr MakeAttribute(const char* key, const std::vector<int64_t>& values) {
  return {key, values.data(), static_cast<int>(values.size()), ORT_OP_ATTR_INTS};
}

Ort::SessionOptions MakeSessionOptions(const RuntimeOptions& options) {
  Ort::SessionOptions result;
  // ONNX Runtime does not promise the same bits for another number of threads, and the ABI does.
  result.SetIntraOpNumThreads(1);
  // A graph is many sessions, and each would keep the most memory that it ever needed.
  result.DisableCpuMemArena();
  result.DisableMemPattern();
  result.SetGraphOptimizationLevel(options.optimize ? ORT_ENABLE_ALL : ORT_DISABLE_ALL);
  if (options.workarounds) {
    // It turns the slices of a weight into one Split, which copies the whole weight and fails
    // past 2^31 elements.
    result.AddConfigEntry("optimization.disable_specified_optimizers", "GatherSliceToSplitFusion");
  }
  return result;
}

std::vector<const char*> Pointers(const std::vector<Name>& names) {
  std::vector<const char*> pointers;
  pointers.reserve(names.size());
  for (const Name& name : names) pointers.push_back(name.c_str());
  return pointers;
}

std::vector<Ort::Value> Wrap(const std::vector<View>& views, const Ort::MemoryInfo& memory) {
  std::vector<Ort::Value> values;
  values.reserve(views.size());
  for (const auto& [type, data] : views) {
    values.push_back(Ort::Value::CreateTensor(memory, data, type.Bytes(), type.shape.data(),
                                              type.shape.size(), OnnxType(type.dtype)));
  }
  return values;
}

}  // namespace

struct Runtime::State {
  // Errors reach the caller as statuses, so nothing need be logged.
  Ort::Env environment{ORT_LOGGING_LEVEL_FATAL, "npukit"};
};

Runtime::Runtime(RuntimeOptions options) : options_(options), state_(std::make_unique<State>()) {
  state_->environment.DisableTelemetryEvents();
}

Runtime::~Runtime() = default;

std::string Runtime::Version() { return Ort::GetVersionString(); }

struct Session::State {
  std::vector<Name> inputs;
  std::vector<Name> outputs;
  Ort::Session session;
  Ort::MemoryInfo memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
};

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}
Session::Session(Session&&) noexcept = default;
Session::~Session() = default;

void Session::Run(const std::vector<View>& inputs, const std::vector<View>& outputs) {
  std::vector<Ort::Value> results = Wrap(outputs, state_->memory);
  state_->session.Run(Ort::RunOptions(nullptr), Pointers(state_->inputs).data(),
                      Wrap(inputs, state_->memory).data(), inputs.size(),
                      Pointers(state_->outputs).data(), results.data(), results.size());
}

struct ModelBuilder::State {
  Name NewName() { return "v" + std::to_string(num_values++); }

  Name Constant(ONNXTensorElementDataType type, const Shape& shape, const void* data) {
    Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), shape.data(),
                                                shape.size(), type);
    if (const size_t size = value.GetTensorSizeInBytes(); size > 0) {
      std::memcpy(value.GetTensorMutableRawData(), data, size);
    }
    Name name = NewName();
    graph.AddInitializer(name, value, /*data_is_external=*/false);
    return name;
  }

  Ort::Graph graph;
  int64_t num_values = 0;
  std::vector<Name> input_names;
  std::vector<Name> output_names;
  std::vector<Ort::ValueInfo> inputs;
  std::vector<Ort::ValueInfo> outputs;
};

ModelBuilder::ModelBuilder(const Runtime& runtime)
    : runtime_(runtime), state_(std::make_unique<State>()) {}

ModelBuilder::~ModelBuilder() = default;

Name ModelBuilder::Input(const Type& type) {
  const Name& name = state_->input_names.emplace_back(state_->NewName());
  state_->inputs.push_back(Describe(name, type));
  return name;
}

void ModelBuilder::Output(const Name& value, const Type& type) {
  // The value may be an input or another output, and ONNX wants a name for each.
  const Name& name = state_->output_names.emplace_back(Op("Identity", {value}));
  state_->outputs.push_back(Describe(name, type));
}

Name ModelBuilder::Op(const std::string& op, const std::vector<Name>& operands,
                      const Attributes& attributes) {
  std::vector<Ort::OpAttr> converted;
  for (const auto& [key, value] : attributes) {
    converted.push_back(
        std::visit([&](const auto& held) { return MakeAttribute(key.c_str(), held); }, value));
  }
  Name result = state_->NewName();
  Ort::Node node(op, "", op + "_" + result, operands, {result}, converted);
  state_->graph.AddNode(node);
  return result;
}

Name ModelBuilder::Float(float value) {
  return state_->Constant(ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, {}, &value);
}

Name ModelBuilder::Int(int64_t value) {
  return state_->Constant(ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, {}, &value);
}

Name ModelBuilder::Ints(const std::vector<int64_t>& values) {
  return state_->Constant(ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, {std::ssize(values)}, values.data());
}

Name ModelBuilder::Filled(const Type& type, uint8_t byte) {
  const std::vector<uint8_t> bytes(type.Bytes(), byte);
  return state_->Constant(OnnxType(type.dtype), type.shape, bytes.data());
}

Name ModelBuilder::Cast(const Name& x, int32_t from, int32_t to) {
  return from == to ? x : Op("Cast", {x}, {{"to", int64_t{OnnxType(to)}}});
}

Name ModelBuilder::CastToInt64(const Name& x) {
  return Op("Cast", {x}, {{"to", int64_t{ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64}}});
}

Session ModelBuilder::Build() && {
  state_->graph.SetInputs(state_->inputs);
  state_->graph.SetOutputs(state_->outputs);
  Ort::Model model(std::vector<Ort::Model::DomainOpsetPair>{{"", kOnnxOpset}});
  model.AddGraph(state_->graph);
  return Session(std::make_unique<Session::State>(
      std::move(state_->input_names), std::move(state_->output_names),
      Ort::Session(runtime_.state_->environment, model, MakeSessionOptions(options()))));
}

}  // namespace npukit::ort
