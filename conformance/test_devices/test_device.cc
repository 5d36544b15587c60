// An interpreter that behaves as the variant named by its setting `variant`.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <memory>
#include <vector>

#include "absl/strings/numbers.h"
#include "conformance/judge/op_problem.h"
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

// Leaves alone what is zero on both sides, so that a huge, sparse tensor takes little memory.
void ConvertSparsely(const Tensor& source, Tensor& target) {
  constexpr int64_t kPiece = 1 << 14;
  static constexpr std::array<std::byte, kPiece * sizeof(float)> kZeros = {};
  const int64_t elements = source.elements();
  for (int64_t first = 0; first < elements; first += kPiece) {
    const int64_t count = std::min(kPiece, elements - first);
    const auto is_zero = [&](const Tensor& x) {
      const int64_t width = SizeOf(x.dtype());
      return std::memcmp(&x.bytes()[first * width], kZeros.data(), count * width) == 0;
    };
    if (is_zero(source) && is_zero(target)) continue;
    ConvertElements(source.dtype(), &source.bytes()[first * SizeOf(source.dtype())], target.dtype(),
                    &target.mutable_bytes()[first * SizeOf(target.dtype())], count);
  }
}

Tensor WideCopy(const Tensor& value) {
  Tensor copy =
      UntouchedZeros({IsFloat(value.dtype()) ? DType::kF32 : value.dtype(), value.shape()});
  ConvertSparsely(value, copy);
  return copy;
}

// What the executables of one device share.
struct Machine {
  Variant variant;
  int64_t executions = 0;
  std::vector<Tensor> kept;
  std::vector<Graph> graphs;
};

// The adapter compiles a graph that it loads, and does not say so.
thread_local bool loading = false;

class Interpreter : public BackendExecutable {
 public:
  Interpreter(Graph graph, Machine& machine)
      : graph_(std::move(graph)), machine_(machine), storage_(AnalyzeLiveness(graph_).storage) {
    for (const Output& output : graph_.outputs) is_output_[output.value] = true;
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
        NPUKIT_ASSIGN_OR_RETURN(value, Compute(id, values, chip));
        if (node.op == Op::kKvWrite) {
          ConvertSparsely(value, values[chip][storage_[id]]);
          value = values[chip][storage_[id]];
        } else if (is_output_[id] || !variant_.arithmetic.fused) {
          value = value.As(node.type.dtype);
        }
      }
      parameter += node.is_parameter();
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      NPUKIT_RETURN_IF_ERROR(outputs[i]->Write(0, values[0][graph_.outputs[i].value].bytes()));
    }
    Misbehave(parameters, outputs);
    ++executions_;
    ++machine_.executions;
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Tensor> Compute(ValueId id, const std::vector<std::vector<Tensor>>& values,
                                 int chip) {
    const Node& node = graph_.nodes[id];
    Step step{.node = node,
              .first_type = graph_.type(node.operands[0]).dtype,
              .arithmetic = variant_.arithmetic,
              .graph = &graph_,
              .execution = executions_,
              .device_execution = machine_.executions,
              .reloaded = reloaded_,
              .kept = &kept_[id],
              .kept_on_device = &machine_.kept};
    if (node.op == Op::kAllReduce || node.op == Op::kAllGather) {
      for (const auto& of_chip : values) step.in.push_back(WideCopy(of_chip[node.operands[0]]));
    } else {
      for (const ValueId operand : node.operands) {
        step.in.push_back(operand == kNoValue ? Tensor() : WideCopy(values[chip][operand]));
      }
    }
    const bool faulty = variant_.op == node.op;
    if (faulty && variant_.before != nullptr) variant_.before(step);
    NPUKIT_RETURN_IF_ERROR(RunKernel(step));
    if (faulty && variant_.after != nullptr) variant_.after(step);
    return step.out;
  }

  // These faults show only in a graph of one softmax, so the rest of a run can pass.
  void Misbehave(std::span<BackendBuffer* const> parameters,
                 std::span<BackendBuffer* const> outputs) const {
    if (graph_.nodes.size() != 2 || graph_.nodes.back().op != Op::kSoftmax) return;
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

  Graph graph_;
  Machine& machine_;
  const Variant& variant_ = machine_.variant;
  bool reloaded_ = loading;
  int64_t executions_ = 0;
  std::vector<std::vector<Tensor>> kept_{graph_.nodes.size()};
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
  TestBackend(const Variant& variant, DeviceInfo info)
      : machine_{variant}, info_(std::move(info)) {}

  static absl::StatusOr<std::unique_ptr<Backend>> Open(const DeviceOptions& options) {
    auto settings = options.settings;
    const auto take = [&](const std::string& key, std::string_view otherwise) {
      const auto entry = settings.extract(key);
      return entry.empty() ? std::string(otherwise) : entry.mapped();
    };
    std::optional<Variant> variant = VariantNamed(take("variant", ""));
    if (!variant) return Unsupported("set `variant` to a name from conformance/test_devices");
    DeviceInfo info{.name = std::string(variant->name),
                    .vendor = "npukit",
                    .version = "1",
                    .fingerprint = "npukit-test-device-1",
                    .precisions = {"fp32", "bf16", "fp16"},
                    .features = FeaturesOfOpSet1(),
                    .limits = take("limits", variant->limits),
                    .numerics = take("numerics", variant->numerics),
                    .driver_version = "2.5",
                    .firmware_version = "7"};
    if (!absl::SimpleAtoi(take("memory_bytes", absl::StrCat(int64_t{1} << 34)),
                          &info.memory_bytes)) {
      return InvalidArgument("memory_bytes must be a number");
    }
    if (!settings.empty() && variant->misconduct != Misconduct::kAcceptsUnknownOptions) {
      return Unsupported(
          "the test device's settings are variant, limits, numerics and memory_bytes");
    }
    if (variant->misconduct == Misconduct::kDependsOnThreads && options.host_threads > 1) {
      variant->arithmetic.order = SumOrder::kSplitK;
    }
    return std::make_unique<TestBackend>(*variant, std::move(info));
  }

  DeviceInfo Describe() const override { return info_; }

  absl::StatusOr<std::unique_ptr<BackendBuffer>> CreateBuffer(
      const BufferOptions& options) override {
    if (options.size > info_.memory_bytes) return absl::ResourceExhaustedError("out of memory");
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
    Graph changed = graph;
    if (variant_.on_load != nullptr && loading) variant_.on_load(changed);
    if (variant_.on_compile != nullptr) {
      variant_.on_compile(changed, machine_.graphs);
      if (machine_.graphs.size() == kRememberedGraphs)
        machine_.graphs.erase(machine_.graphs.begin());
      machine_.graphs.push_back(graph);
    }
    return std::make_unique<Interpreter>(std::move(changed), machine_);
  }

 private:
  static constexpr size_t kRememberedGraphs = 64;

  Machine machine_;
  const Variant& variant_ = machine_.variant;
  DeviceInfo info_;
};

}  // namespace

const NpukitDeviceApi& SoundApi() {
  static const NpukitDeviceApi api = [] {
    NpukitDeviceApi table = *BackendApi<&TestBackend::Open>();
    table.load = [](auto... args) {
      loading = true;
      const NpukitStatus status = BackendApi<&TestBackend::Open>()->load(args...);
      loading = false;
      return status;
    };
    return table;
  }();
  return api;
}

}  // namespace npukit::conformance
