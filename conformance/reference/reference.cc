// The reference device: an interpreter over the float64 kernels. With the setting `round=1` it
// rounds each result to its declared type; otherwise only outputs, states, 8-bit floats and a cast
// that is cast again are rounded. With `numerics`, it also errs as a device that declares those
// may.
#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ATen/Parallel.h"
#include "ATen/ops/from_blob.h"
#include "c10/core/InferenceMode.h"
#include "conformance/reference/host_buffer.h"
#include "conformance/reference/ops/declared.h"
#include "conformance/reference/ops/family.h"
#include "sdk/base/status.h"
#include "sdk/device/backend.h"
#include "sdk/device/optional_features.h"
#include "sdk/ir/liveness.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/text.h"

namespace npukit::reference {
namespace {

// A value on each chip. Chips that must agree share one tensor, which is computed once.
using Replicas = std::vector<at::Tensor>;

struct Options {
  bool round = false;
  std::optional<Numerics> numerics;
};

using Kernel = absl::StatusOr<Results> (*)(const Node& node, Operands in);

Kernel KernelOf(Op op) {
  static const auto table = TableOfOps([]<Op kOp>() -> Kernel {
    if constexpr (Computes(kOp)) {
      return Evaluate<kOp>;
    } else {
      return nullptr;
    }
  });
  return table[static_cast<size_t>(op)];
}

at::Tensor ViewOf(BackendBuffer* buffer, const TensorType& type, int64_t part = 0) {
  return at::from_blob(HostBuffer::BytesOf(buffer).data() + part * type.bytes(), type.shape,
                       at::TensorOptions(ScalarTypeOf(type.dtype)));
}

bool IsShared(const Replicas& value) {
  return std::ranges::all_of(value, [&](const at::Tensor& x) { return x.is_same(value[0]); });
}

bool ChipsAgree(const Replicas& value) {
  return IsShared(value) || std::ranges::all_of(value, [&](const at::Tensor& x) {
           return Wide(x).allclose(Wide(value[0]), 0, 0, /*equal_nan=*/true);
         });
}

class Interpreter : public BackendExecutable {
 public:
  Interpreter(const Graph& graph, const Options& options)
      : graph_(graph), options_(options), last_use_(AnalyzeLiveness(graph).last_use) {}

  absl::Status Execute(std::span<BackendBuffer* const> parameters,
                       std::span<BackendBuffer* const> outputs) override {
    // The order of a sum, and so its last bit, would depend on the number of threads.
    if (at::get_num_threads() != 1) at::set_num_threads(1);
    const c10::InferenceMode no_gradients;
    std::vector<Replicas> values(graph_.nodes.size());
    auto parameter = parameters.begin();
    for (ValueId id = 0; id < std::ssize(graph_.nodes); ++id) {
      const Node& node = graph_.nodes[id];
      if (node.is_parameter()) {
        values[id] = Bind(node, *parameter++);
        continue;
      }
      if (!Computes(node.op)) continue;
      if (const absl::Status status = Compute(id, values); !status.ok()) {
        return WithContext(status, absl::StrCat("graph ", graph_.name, ": %", id, " ",
                                                NameOf(node.op), " \"", node.name, "\""));
      }
      for (const ValueId operand : node.operands) {
        if (operand != kNoValue && last_use_[operand] == id + FurtherResults(node.op))
          values[operand].clear();
      }
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto& [name, id] = graph_.outputs[i];
      if (!ChipsAgree(values[id])) {
        return InvalidArgument("graph ", graph_.name, ": output ", name, " differs between chips");
      }
      ViewOf(outputs[i], graph_.type(id)).copy_(values[id][0]);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Disassemble() const override { return ToText(graph_); }

 private:
  Replicas Bind(const Node& node, BackendBuffer* buffer) const {
    Replicas value(graph_.chips, ViewOf(buffer, node.type));
    for (int chip = 1; node.is_sharded() && chip < graph_.chips; ++chip) {
      value[chip] = ViewOf(buffer, node.type, chip);
    }
    return value;
  }

  // Sets the values of the op at `id` on the chips from `chip` on.
  absl::Status Run(ValueId id, Operands in, int chip, std::vector<Replicas>& values) const {
    const Node& node = graph_.nodes[id];
    const Kernel kernel = KernelOf(node.op);
    // A cast there and back has no other purpose than to round.
    std::array<at::Tensor, 1> rounded;
    if (node.op == Op::kCast && graph_.nodes[node.operands[0]].op == Op::kCast) {
      rounded[0] = Rounded(in[0], graph_.type(node.operands[0]).dtype);
      in = rounded;
    }
    NPUKIT_ASSIGN_OR_RETURN(const Results results,
                            options_.numerics
                                ? EvaluateAsDeclared(graph_, node, in, *options_.numerics, kernel)
                                : kernel(node, in));
    for (const at::Tensor& result : results.values) {
      const DType dtype = graph_.type(id).dtype;
      Replicas& value = values[id++];
      value.resize(chip);
      value.resize(graph_.chips,
                   options_.round || IsFloat8(dtype) ? Rounded(result, dtype) : result);
    }
    return absl::OkStatus();
  }

  absl::Status Compute(ValueId id, std::vector<Replicas>& values) const {
    const Node& node = graph_.nodes[id];
    const Replicas& first = values[node.operands[0]];
    if (IsCollective(node.op)) return Run(id, first, 0, values);
    const auto is_shared = [&](ValueId x) { return x == kNoValue || IsShared(values[x]); };
    const auto agrees = [&](ValueId x) { return x == kNoValue || ChipsAgree(values[x]); };
    if (UpdatesState(node.op) && IsShared(first) && !std::ranges::all_of(node.operands, agrees))
      return InvalidArgument("the chips write different things to a state that is not sharded");
    const int distinct = std::ranges::all_of(node.operands, is_shared) ? 1 : graph_.chips;
    for (int chip = 0; chip < distinct; ++chip) {
      std::vector<at::Tensor> operands;
      operands.reserve(node.operands.size());
      for (const ValueId x : node.operands)
        operands.push_back(x == kNoValue ? at::Tensor() : values[x][chip]);
      NPUKIT_RETURN_IF_ERROR(Run(id, operands, chip, values));
    }
    return absl::OkStatus();
  }

  const Graph& graph_;
  Options options_;
  std::vector<ValueId> last_use_;
};

class ReferenceBackend : public Backend {
 public:
  explicit ReferenceBackend(Options options) : options_(std::move(options)) {}

  static absl::StatusOr<std::unique_ptr<Backend>> Open(const DeviceOptions& device) {
    Options options;
    for (const auto& [key, value] : device.settings) {
      if (key == "numerics") {
        NPUKIT_ASSIGN_OR_RETURN(options.numerics, Numerics::Parse(value));
        continue;
      }
      if (key != "round" || (value != "0" && value != "1")) {
        return Unsupported("the reference device has no setting ", key, "=", value,
                           "; it takes round=0, round=1 and numerics");
      }
      options.round = value == "1";
    }
    return std::make_unique<ReferenceBackend>(options);
  }

  DeviceInfo Describe() const override {
    return {.name = "reference",
            .vendor = "npukit",
            .version = "1",
            .fingerprint = "npukit-reference-1",
            .precisions = {"fp32", "bf16", "fp16"},
            .features = OptionalFeatures(),
            .memory_bytes = HostBuffer::kCapacity,
            .op_set = kNewestOpSet};
  }

  absl::StatusOr<std::unique_ptr<BackendBuffer>> CreateBuffer(
      const BufferOptions& options) override {
    return HostBuffer::Create(options);
  }

  absl::StatusOr<std::unique_ptr<BackendExecutable>> Compile(const Graph& graph) override {
    return std::make_unique<Interpreter>(graph, options_);
  }

 private:
  Options options_;
};

}  // namespace
}  // namespace npukit::reference

const NpukitDeviceApi* npukit_get_device_api() {
  return npukit::BackendApi<&npukit::reference::ReferenceBackend::Open>();
}
