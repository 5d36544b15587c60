// One op with the values of its operands: an op case, a step of a model, or a reproducer.
#ifndef NPUKIT_CONFORMANCE_JUDGE_OP_PROBLEM_H_
#define NPUKIT_CONFORMANCE_JUDGE_OP_PROBLEM_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/device/device.h"
#include "sdk/ir/graph.h"
#include "sdk/ir/ops.h"
#include "sdk/tensor/tensor.h"

namespace npukit::conformance {

struct Operand {
  Tensor value;  // Without elements if the operand is absent.
  Op kind = Op::kInput;

  bool present() const { return value.elements() > 0; }
};

struct OpProblem {
  Op op = Op::kCast;
  std::vector<Operand> operands;  // Every operand of the op.
  Attributes attributes;          // Every attribute of the op.
  DType result = DType::kF32;

  // With several chips, the operands are sharded weights and have a leading axis of chips.
  int chips = 1;

  // `node` with these operands.
  static OpProblem Of(const Node& node, std::vector<Operand> operands);

  const Tensor& operator[](size_t operand) const { return operands[operand].value; }
  double Float(const std::string& key) const { return std::get<double>(attributes.at(key)); }
  const std::string& String(const std::string& key) const {
    return std::get<std::string>(attributes.at(key));
  }
  int64_t Int(const std::string& key) const { return std::get<int64_t>(attributes.at(key)); }
};

// The key of an op's first result, or of the state that it updates. A further result has its name.
inline constexpr const char* kFirstResult = "y";

// A graph with a value for each of its parameters.
struct FilledGraph {
  Graph graph;
  TensorMap parameters;
};

// One graph of several ops that have nothing in common. The names of the i-th one's parameters and
// outputs start with "i.".
absl::StatusOr<FilledGraph> JoinProblems(std::span<const OpProblem> problems);

// The graph of the op alone, after one parameter for each operand that is present.
absl::StatusOr<Graph> GraphOf(const OpProblem& problem);

// Zeros that take memory only where they are written.
Tensor UntouchedZeros(const TensorType& type);

// Opens chips 0 to `chips` - 1.
absl::StatusOr<Device> OpenChips(Plugin plugin, int chips);

// A new buffer that holds `bytes` and may be written.
absl::StatusOr<Buffer> Upload(const Device& device, std::span<const std::byte> bytes);

// The op's results.
absl::StatusOr<TensorMap> Solve(const Plugin& plugin, const OpProblem& problem);

inline constexpr int64_t kGuardBytes = 256;

// As Solve, for a device that is not trusted. Each result's buffer starts as NaNs, and it is an
// error to change an input or the guard bytes that follow each value.
absl::StatusOr<TensorMap> SolveGuarded(const Plugin& plugin, const OpProblem& problem);

// The one file of a reproducer that names a whole case.
inline constexpr std::string_view kCaseReproducerFile = "case.json";

// A folder with graph.txt and operands.safetensors. It replaces only another of its kind.
absl::Status CheckProblemMayReplace(const std::string& directory);
absl::Status SaveProblem(const OpProblem& problem, const std::string& directory);
absl::StatusOr<OpProblem> LoadProblem(const std::string& directory);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_OP_PROBLEM_H_
