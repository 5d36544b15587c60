// An interpreter that behaves as the variant named by its setting `variant`.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <vector>

#include "conformance/reference/host_buffer.h"
#include "conformance/test_devices/kernels.h"
#include "conformance/test_devices/variant.h"
#include "sdk/base/status.h"
#include "sdk/device/backend.h"
#include "sdk/device/optional_features.h"
#include "sdk/ir/liveness.h"
#include "sdk/ir/op_set.h"

namespace npukit::conformance {
namespace {

Tensor WideCopy(const Tensor& value) {
  Tensor copy =
      Tensor::Uninitialized({IsFloat(value.dtype()) ? DType::kF32 : value.dtype(), value.shape()});
  ConvertElements(value.dtype(), value.bytes().data(), copy.dtype(), copy.mutable_bytes().data(),
                  value.elements());
  return copy;
}

class Interpreter : public BackendExecutable {
 public:
  Interpreter(const Graph& graph, const Variant& variant)
      : graph_(graph), variant_(variant), storage_(AnalyzeLiveness(graph).storage) {
    for (const Output& output : graph.outputs) is_output_[output.value] = true;
  }

  absl::Status Execute(std::span<BackendBuffer* const> parameters,
                       std::span<BackendBuffer* const> outputs) override {
    // Indexed by chip, then by value.
    std::vector<std::vector<Tensor>> values(graph_.chips, std::vector<Tensor>(graph_.nodes.size()));
    auto parameter = parameters.begin();
    for (ValueId id = 0; id < std::ssize(graph_.nodes); ++id) {
      const Node& node = graph_.nodes[id];
      for (int chip = 0; chip < graph_.chips; ++chip) {
        Tensor& value = values[chip][id];
        if (node.is_parameter()) {
          const int64_t offset = node.is_sharded() ? chip * node.type.bytes() : 0;
          value = Tensor::View(node.type, HostBuffer::BytesOf(*parameter).data() + offset, nullptr);
          continue;
        }
        NPUKIT_ASSIGN_OR_RETURN(value, Compute(node, values, chip));
        const bool stored = node.op == Op::kKvWrite;
        if (stored || is_output_[id] || !variant_.arithmetic.fused)
          value = value.As(node.type.dtype);
        if (stored) {
          std::ranges::copy(value.bytes(), values[chip][storage_[id]].mutable_bytes().begin());
        }
      }
      parameter += node.is_parameter();
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      NPUKIT_RETURN_IF_ERROR(outputs[i]->Write(0, values[0][graph_.outputs[i].value].bytes()));
    }
    Misbehave(parameters, outputs);
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Tensor> Compute(const Node& node, const std::vector<std::vector<Tensor>>& values,
                                 int chip) const {
    Step step{.node = node,
              .first_type = graph_.type(node.operands[0]).dtype,
              .arithmetic = variant_.arithmetic};
    if (node.op == Op::kAllReduce || node.op == Op::kAllGather) {
      for (const auto& of_chip : values) step.in.push_back(WideCopy(of_chip[node.operands[0]]));
    } else {
      for (const ValueId id : node.operands) {
        step.in.push_back(id == kNoValue ? Tensor() : WideCopy(values[chip][id]));
      }
    }
    const bool faulty = variant_.op == node.op;
    if (faulty && variant_.before != nullptr) variant_.before(step);
    NPUKIT_RETURN_IF_ERROR(RunKernel(step));
    if (faulty && variant_.after != nullptr) variant_.after(step);
    return step.out;
  }

  // These faults show only in a graph that ends in a softmax, so the rest of a run can pass.
  void Misbehave(std::span<BackendBuffer* const> parameters,
                 std::span<BackendBuffer* const> outputs) const {
    if (graph_.nodes.back().op != Op::kSoftmax) return;
    const std::span<std::byte> output = HostBuffer::BytesOf(outputs[0]);
    const size_t end = graph_.nodes.back().type.bytes();
    const Misconduct misconduct = variant_.misconduct;
    if (misconduct == Misconduct::kOverrunsOutput && output.size() > end) output[end] = {};
    if (misconduct == Misconduct::kChangesInput && graph_.nodes[0].op == Op::kInput) {
      std::ranges::copy(output.first(end), HostBuffer::BytesOf(parameters[0]).begin());
    }
    if (misconduct == Misconduct::kCrashes) {
      // A sanitizer's handler would turn the signal into an exit.
      std::signal(SIGSEGV, SIG_DFL);
      std::raise(SIGSEGV);
    }
    if (misconduct == Misconduct::kExits) _exit(0);
    if (misconduct == Misconduct::kHangs) pause();
  }

  const Graph& graph_;
  const Variant& variant_;
  std::vector<ValueId> storage_;
  std::vector<bool> is_output_ = std::vector<bool>(graph_.nodes.size());
};

// The kernels here build on the example device, which knows nothing later.
std::vector<std::string> FeaturesOfOpSet1() {
  std::vector<std::string> names = OptionalFeatures();
  for (const Feature& feature : AllOpFeatures()) {
    if (feature.op_set > 1) std::erase(names, feature.name);
  }
  return names;
}

class TestBackend : public Backend {
 public:
  explicit TestBackend(const Variant& variant) : variant_(variant) {}

  static absl::StatusOr<std::unique_ptr<Backend>> Open(const DeviceOptions& options) {
    const auto name = options.settings.find("variant");
    for (const auto variants : {LegalVariants(), FaultyVariants()}) {
      for (Variant variant : variants) {
        if (name == options.settings.end() || variant.name != name->second) continue;
        if (options.settings.size() > 1 &&
            variant.misconduct != Misconduct::kAcceptsUnknownOptions) {
          return Unsupported("the test device's only setting is `variant`");
        }
        if (variant.misconduct == Misconduct::kDependsOnThreads && options.host_threads > 1) {
          variant.arithmetic.order = SumOrder::kSplitK;
        }
        return std::make_unique<TestBackend>(variant);
      }
    }
    return Unsupported("set `variant` to a name from conformance/test_devices/variant.cc");
  }

  DeviceInfo Describe() const override {
    return {.name = std::string(variant_.name),
            .vendor = "npukit",
            .version = "1",
            .fingerprint = "npukit-test-device-1",
            .precisions = {"fp32", "bf16", "fp16"},
            .features = FeaturesOfOpSet1(),
            .memory_bytes = HostBuffer::kCapacity};
  }

  absl::StatusOr<std::unique_ptr<BackendBuffer>> CreateBuffer(
      const BufferOptions& options) override {
    NPUKIT_ASSIGN_OR_RETURN(auto buffer, HostBuffer::Create(options));
    const std::span<std::byte> bytes = HostBuffer::BytesOf(buffer.get());
    if (variant_.misconduct == Misconduct::kLeavesBuffersDirty &&
        options.constant_data == nullptr && bytes.size() > 4096) {
      bytes.back() = std::byte{1};
    }
    return buffer;
  }

  absl::StatusOr<std::unique_ptr<BackendExecutable>> Compile(const Graph& graph) override {
    if (variant_.misconduct == Misconduct::kLacksClaimedFeature && graph.chips > 1) {
      return Unsupported("this device has one chip");
    }
    return std::make_unique<Interpreter>(graph, variant_);
  }

 private:
  Variant variant_;
};

}  // namespace

}  // namespace npukit::conformance

const NpukitDeviceApi* npukit_get_device_api() {
  return npukit::BackendApi<&npukit::conformance::TestBackend::Open>();
}
