// The form in which a program is simplified: a graph of a few kinds of term, in PyTorch's order of
// axes. ATen's many ops are composed from these, so a pattern is found however it was spelled.
#ifndef NPUKIT_SDK_FRONTEND_TERM_H_
#define NPUKIT_SDK_FRONTEND_TERM_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/compiler/module.h"
#include "sdk/ir/graph.h"

namespace npukit::frontend {

inline constexpr int64_t kMaxTerms = kMaxNodes;

// A larger result is computed on the device, although its operands are constant.
inline constexpr int64_t kMaxFoldedElements = 1 << 26;

// After each kind, its operands and attributes.
enum class Kind : uint8_t {
  kAbsent,
  kInput,    // name
  kStorage,  // id. Stands for the memory under a chain of views.
  kLacking,  // (x...) id, reason. What we cannot compute.
  kStored,   // name
  kRange,    // start, step. Without an axis, a scalar.

  // From here to kMatmul, a term of constants is a constant.
  kReshape,  // (x)
  kPermute,  // (x) perm
  kExpand,   // (x), of the same rank
  kSlice,    // (x) axis, start
  kConcat,   // (x...) axis
  kPad,      // (x) axis, before, after
  kTake,     // (x, indices) axis
  kConvert,  // (x). From here to kUnary, and kActivation, are elementwise and broadcast.
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMax,
  kPow,
  kLess,
  kEqual,
  kWhere,
  kFloor,
  kRound,  // (x) dtype. To the nearest number of a float type. It and `x` are computed in fp32.
  kIndex,  // (x) size. `x`, which must be from 0 to below `size`: see guards.h.
  kErf,
  kUnary,  // (x) function
  kSum,    // (x) axis. The reductions keep their axis.
  kMean,
  kLargest,
  kMatmul,  // (a, b), where b is a matrix or has a's leading axes

  // These have the operands and attributes of our ops.
  kActivation,
  kSoftmax,  // Also axis, as for the norms.
  kRmsNorm,
  kLayerNorm,
  kGroupNorm,
  kBatchNorm,
  kConv,  // Images are [B,C,H,W].
  kPool,
  kUpsample,
  kAttention,  // q, k, v and the result are [B,H,T,D].

  // (x) op, axis, and that op's attributes. Any op of ours that works along the last axis of its
  // one operand, and keeps the other axes.
  kAlongAxis,
  kResult,  // (x) index. A further result of such an op, in the shape of its first.
};

constexpr bool IsElementwise(Kind kind) {
  return (kind >= Kind::kConvert && kind <= Kind::kUnary) || kind == Kind::kActivation;
}
constexpr bool IsMovement(Kind kind) { return kind >= Kind::kReshape && kind <= Kind::kTake; }

// Terms are f32, i64 or bool, whatever the width of the program's floats and integers.
DType TermType(DType dtype);

class TermGraph;
struct Definition;

// A handle. Equal computations are one term. Accessors are total, so that code may run on after an
// error and patterns may probe.
class Term {
 public:
  Term();
  explicit Term(const Definition* definition) : definition_(definition) {}

  explicit operator bool() const { return !is(Kind::kAbsent); }
  bool operator==(const Term& other) const = default;
  const Definition* operator->() const { return definition_; }

  Kind kind() const;
  bool is(Kind other) const { return kind() == other; }
  DType dtype() const;
  const Shape& shape() const;
  int64_t rank() const { return std::ssize(shape()); }
  int64_t elements() const { return NumElements(shape()); }

  // A negative axis counts from the end. An axis that is not there has size 1.
  int64_t dim(int64_t axis) const;

  // Absent past the last operand.
  Term operator[](size_t operand) const;

  // The attribute must be one of this kind of term.
  int64_t Int(std::string_view key) const;
  double Float(std::string_view key) const;
  const std::string& String(std::string_view key) const;
  const Shape& Ints(std::string_view key) const;

  bool constant() const;

  // The value, if the term is one constant number, however far it is expanded.
  std::optional<double> scalar() const;

  // Not of an absent term.
  TermGraph& graph() const;

 private:
  const Definition* definition_;
};

struct Definition {
  Kind kind = Kind::kAbsent;
  TensorType type;
  std::vector<Term> operands;
  Attributes attributes;

  // TermGraph::Make fills in the rest. Operands have lower ids.
  TermGraph* graph = nullptr;
  int32_t id = -1;
  bool constant = false;

  // The call that first needed this term, or -1.
  int32_t origin = -1;
};

class TermGraph {
 public:
  // Gives the elements of a constant, and adds the steps that this took to `work`.
  using Evaluator = std::function<absl::StatusOr<Tensor>(Term constant, int64_t& work)>;

  explicit TermGraph(Evaluator evaluator);
  TermGraph(const TermGraph&) = delete;
  TermGraph& operator=(const TermGraph&) = delete;

  // Checks the result's shape alone. movement.h and arithmetic.h check operands too.
  Term Make(Definition definition);

  Term Scalar(double value, DType dtype = DType::kF32);
  Term Range(int64_t count, double start = 0, double step = 1, DType dtype = DType::kI64);
  Term Stored(const std::string& name, Weight weight);

  // A constant whose element `i` in row-major order is `element(i)`.
  Term Table(const TensorType& type, const std::function<double(int64_t)>& element);

  // Records why the current call cannot be translated, and gives a scalar to carry on with.
  Term Fail(std::string reason);
  bool failed() const { return !failure_.empty(); }

  // Starts a call, and clears the last one's failure.
  void Begin(int32_t origin);
  const std::string& failure() const { return failure_; }

  // An error that ends the translation: a limit, or a damaged weight.
  const absl::Status& status() const { return status_; }

  // The elements of a constant, as f64. Null for another term, or a very large one.
  const Tensor* Peek(Term term);
  void ForgetPeeks() { peeked_.clear(); }

  const Weight& stored(const std::string& name) const { return stored_.at(name); }
  int32_t size() const { return static_cast<int32_t>(definitions_.size()); }
  Term at(int32_t id) const { return Term(&definitions_[id]); }

 private:
  bool Spend(int64_t work);

  Evaluator evaluator_;
  std::deque<Definition> definitions_;
  std::map<std::string, int32_t> ids_;
  WeightTable stored_;
  std::map<int32_t, Tensor> peeked_;
  int64_t work_ = 0;
  int32_t origin_ = -1;
  std::string failure_;
  absl::Status status_;
};

// Text that two nodes share exactly if their attributes are equal bit for bit.
std::string KeyOf(const Attributes& attributes);

}  // namespace npukit::frontend

#endif  // NPUKIT_SDK_FRONTEND_TERM_H_
