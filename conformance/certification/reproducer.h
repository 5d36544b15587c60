// What a vendor replays: one op with its operands, or else the name and the seed of a case.
#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_REPRODUCER_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_REPRODUCER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "conformance/certification/results.h"
#include "conformance/judge/op_problem.h"

namespace npukit::conformance {

struct Reproducer {
  std::string directory;

  // What names the device on npukit's command line, such as "--device ./libvendor.so".
  std::string device_flags;

  // Where the directory will be when the command is run, if it is yet to move.
  std::optional<std::string> destination;

  // These replace the directory, and give the command that replays it.
  absl::StatusOr<std::string> Write(const OpProblem& problem) const;
  absl::StatusOr<std::string> Write(const SuiteEntry& entry, uint64_t run_seed) const;
};

// Runs one op on `device` and judges it, from suite 2 on also after a reload and after other
// inputs. An error of the device is a failure.
absl::StatusOr<Judgement> Replay(const Plugin& device, const Plugin& reference,
                                 const OpProblem& problem, const Rules& rules = {});

// Replays either kind of reproducer in this process. An op is judged by the rules of `suite`.
absl::StatusOr<CaseResult> ReplayFolder(const Plugin& device, const Plugin& reference,
                                        const std::string& directory, int64_t suite);

// The flags that name a device, quoted for a shell. Each option is KEY=VALUE.
std::string SpellDevice(const std::string& name, std::span<const std::string> options);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_REPRODUCER_H_
