#include "conformance/certification/diagnosis.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "conformance/judge/departure.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {
namespace {

std::string ShellWord(const std::string& text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-./:=,+", c);
  });
  return plain ? text : absl::StrCat("'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}), "'");
}

}  // namespace

absl::StatusOr<Diagnosis> Reproducer::Write(const OpProblem& problem) const {
  NPUKIT_RETURN_IF_ERROR(SaveProblem(problem, directory));
  return Diagnosis{
      .op = std::string(NameOf(problem.op)),
      .command = absl::StrCat("npukit replay ", ShellWord(destination.value_or(directory)), " ",
                              device_flags)};
}

absl::StatusOr<Diagnosis> Diagnose(const Plugin& device, const Plugin& reference,
                                   const Workload& workload, const Reproducer& reproducer) {
  NPUKIT_ASSIGN_OR_RETURN(const auto departure, FindDeparture(device, reference, workload));
  if (!departure) {
    return Diagnosis{
        .detail =
            "No op departs once every value is an output. Suspect fusion or the reuse of memory."};
  }
  NPUKIT_ASSIGN_OR_RETURN(Diagnosis diagnosis, reproducer.Write(departure->problem));
  NPUKIT_ASSIGN_OR_RETURN(const Judgement alone, Replay(device, reference, departure->problem));
  diagnosis.detail = absl::StrCat(
      "The first op to depart is ", diagnosis.op, ", ", departure->place, ": ", departure->failure,
      alone.passed() ? ". Alone it passes, so the fault depends on what runs around it." : ".");
  return diagnosis;
}

absl::StatusOr<Judgement> Replay(const Plugin& device, const Plugin& reference,
                                 const OpProblem& problem) {
  const absl::StatusOr<TensorMap> result = SolveGuarded(device, problem);
  if (!result.ok()) return Judgement{std::string(result.status().message())};
  return JudgeOp(reference, problem, *result);
}

std::string SpellDevice(const std::string& name, std::span<const std::string> options) {
  std::string flags = absl::StrCat("--device ", ShellWord(name));
  for (const std::string& option : options) {
    absl::StrAppend(&flags, " --device-option ", ShellWord(option));
  }
  return flags;
}

}  // namespace npukit::conformance
