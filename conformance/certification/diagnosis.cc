#include "conformance/certification/diagnosis.h"

#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "conformance/cases/random.h"
#include "conformance/judge/departure.h"
#include "conformance/judge/fusion_search.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

namespace {

// Of a whole result, in the L2 norm. A 16-bit accumulator loses this much over thousands of terms.
constexpr double kLargestRoundingError = 0.05;

// The same product of ones and minus ones. Its sums stay small and whole, so no format rounds them.
std::optional<OpProblem> WithoutRounding(OpProblem problem) {
  if (problem.op != Op::kLinear && problem.op != Op::kMatmul && problem.op != Op::kConv)
    return std::nullopt;
  Random random(0);
  for (Operand& operand : problem.operands) {
    std::vector<float> signs(operand.value.elements());
    for (float& sign : signs) sign = 2 * random.Below(2) - 1;
    if (operand.present())
      operand.value = Tensor::FromFloats(operand.value.shape(), signs).As(operand.value.dtype());
  }
  if (problem.attributes.contains("activation")) problem.attributes["activation"] = "none";
  return problem;
}

class Examiner {
 public:
  Examiner(const Plugin& device, const Plugin& reference, const Failure& failure,
           const Reproducer& reproducer)
      : device_(device), reference_(reference), failure_(failure), reproducer_(reproducer) {}

  absl::StatusOr<Diagnosis> Run() && {
    if (failure_.problem) diagnosis_.op = NameOf(failure_.problem->op);
    if (IsTransient()) {
      Conclude(kTransient,
               "The same run gave another result the next time, so look for a race or for memory "
               "that is read before it is written.");
    } else if (failure_.condition == Condition::kReloaded) {
      Conclude(kSerializer, "It is right as compiled, so `serialize` or `load` loses something.");
    } else if (failure_.condition) {
      Conclude(kStaleState,
               "It is right on its own, so something is left over from an earlier execution or "
               "compilation.");
    }
    if (failure_.problem) NPUKIT_RETURN_IF_ERROR(ExamineOp(*failure_.problem));
    if (failure_.is_traceable && failure_.outputs) NPUKIT_RETURN_IF_ERROR(Trace());
    return std::move(diagnosis_);
  }

 private:
  void Say(std::string_view sentence) {
    absl::StrAppend(&diagnosis_.detail, diagnosis_.detail.empty() ? "" : " ", sentence);
  }

  // The first conclusion stands.
  void Conclude(std::string_view cause, std::string_view sentence) {
    if (!diagnosis_.cause.empty()) return;
    diagnosis_.cause = cause;
    Say(sentence);
  }

  bool IsTransient() const {
    for (int i = 0; i < (failure_.is_slow ? 1 : 3); ++i) {
      const absl::StatusOr<TensorMap> again =
          (failure_.whole ? failure_.whole : failure_.workload)(device_);
      if (again.ok() != failure_.outputs.has_value() ||
          (again.ok() && !SameBits(*again, *failure_.outputs)))
        return true;
    }
    return false;
  }

  absl::StatusOr<bool> Passes(const absl::StatusOr<TensorMap>& outputs) const {
    if (!outputs.ok() || SameBits(*outputs, *failure_.outputs)) return false;
    NPUKIT_ASSIGN_OR_RETURN(const Judgement judgement, failure_.judge(*outputs));
    return judgement.passed();
  }

  // Writes the reproducer if the op fails alone.
  absl::Status ExamineOp(const OpProblem& problem) {
    NPUKIT_ASSIGN_OR_RETURN(const Judgement alone,
                            Replay(device_, reference_, problem, failure_.rules));
    if (alone.passed()) return absl::OkStatus();
    NPUKIT_ASSIGN_OR_RETURN(diagnosis_.command, reproducer_.Write(problem));
    // An error or a write out of bounds speaks for itself.
    if (!diagnosis_.cause.empty() || alone.ratio == 0 || ConditionOf(alone.failure))
      return absl::OkStatus();
    const bool is_small = alone.relative_error <= kLargestRoundingError &&
                          alone.largest_error <= 5 * kLargestRoundingError;
    const std::string size =
        absl::StrFormat("The result is off by %.2g of its size, as if it had %.0f bits.",
                        alone.relative_error, -std::log2(alone.relative_error));
    if (const std::optional<OpProblem> exact = WithoutRounding(problem);
        exact && std::isfinite(alone.relative_error)) {
      NPUKIT_ASSIGN_OR_RETURN(const Judgement whole,
                              Replay(device_, reference_, *exact, failure_.rules));
      if (!whole.passed()) {
        Conclude(kLogic, "It is wrong on ones and minus ones too, which need no rounding.");
      } else if (alone.relative_error <= 10 * kLargestRoundingError) {
        Conclude(kPrecision,
                 absl::StrCat(size,
                              " It is right on ones and minus ones, which need no rounding. If the "
                              "hardware is that coarse, declare its numerics."));
      }
    } else if (is_small) {
      Conclude(
          kPrecision,
          absl::StrCat(size, " That is too little precision, or a formula that is nearly right."));
    }
    Conclude(kLogic, "It is wrong in the same way on every run, and by more than rounding.");
    return absl::OkStatus();
  }

  absl::Status BlameFusion() {
    Conclude(kFusion,
             "It is right once every value is an output, when nothing can be fused and no memory "
             "reused.");
    NPUKIT_ASSIGN_OR_RETURN(
        const auto value, FindFusedValue(device_, failure_.workload,
                                         [this](const auto& outputs) { return Passes(outputs); }));
    if (!value) return absl::OkStatus();
    diagnosis_.op = NameOf(value->op);
    Say(absl::StrCat("The last value that must be an output is that of ", diagnosis_.op, ", ",
                     value->place, "."));
    return absl::OkStatus();
  }

  absl::Status Trace() {
    std::optional<Departure> departure;
    absl::StatusOr<TensorMap> examined;
    const Workload search = [&](const Plugin& on) -> absl::StatusOr<TensorMap> {
      const Workload kept = [&](const Plugin& layer) {
        return examined = failure_.workload(layer);
      };
      NPUKIT_ASSIGN_OR_RETURN(departure, FindDeparture(on, reference_, kept, failure_.rules));
      return TensorMap();
    };
    NPUKIT_RETURN_IF_ERROR(
        (failure_.condition ? RunUnder(*failure_.condition, device_, search) : search(device_))
            .status());
    if (departure) {
      diagnosis_.op = NameOf(departure->problem.op);
      Say(absl::StrCat("The first op to depart is ", diagnosis_.op, ", ", departure->place, ": ",
                       departure->failure, "."));
      NPUKIT_ASSIGN_OR_RETURN(diagnosis_.command, reproducer_.Write(departure->problem));
      NPUKIT_RETURN_IF_ERROR(ExamineOp(departure->problem));
    }
    if (!diagnosis_.cause.empty()) return absl::OkStatus();
    NPUKIT_ASSIGN_OR_RETURN(const bool fresh_passes,
                            Passes(RunUnder(Condition::kFresh, device_, failure_.workload)));
    if (fresh_passes) {
      Conclude(kStaleState,
               "It is right with a new executable for each execution, so one execution leaves "
               "something for the next.");
    } else if (departure) {
      Conclude(kContext, "Alone that op passes, so the fault depends on what runs around it.");
    } else {
      NPUKIT_ASSIGN_OR_RETURN(const bool unfused_passes, Passes(examined));
      if (unfused_passes) return BlameFusion();
      Conclude(kPrecision,
               "Every op is within its bound, and it fails even with every value an output. Small "
               "errors add up, as they do if they all point one way.");
    }
    return absl::OkStatus();
  }

  const Plugin& device_;
  const Plugin& reference_;
  const Failure& failure_;
  const Reproducer& reproducer_;
  Diagnosis diagnosis_;
};

}  // namespace

absl::StatusOr<Diagnosis> Diagnose(const Plugin& device, const Plugin& reference,
                                   const Failure& failure, const Reproducer& reproducer) {
  return Examiner(device, reference, failure, reproducer).Run();
}

}  // namespace npukit::conformance
