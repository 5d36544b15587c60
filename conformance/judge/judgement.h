#ifndef NPUKIT_CONFORMANCE_JUDGE_JUDGEMENT_H_
#define NPUKIT_CONFORMANCE_JUDGE_JUDGEMENT_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "sdk/device/size_limits.h"

namespace npukit::conformance {

// How close a device's distributions over the vocabulary are to the reference's. For information.
struct Agreement {
  double max_kl = 0;  // In nats, of the worst row.
  double top1 = 0;    // The share of rows with the same best token.
  double top5 = 0;    // The mean share of the five best tokens that both have.
};

// On the wall clock, as the device's process measured it. For information.
struct Speed {
  double load_seconds = 0;
  double run_seconds = 0;
  double tokens = 0;
};

struct Judgement {
  // Empty for a pass.
  std::string failure;

  // The worst error as a fraction of its bound. Above 1 fails.
  double ratio = 0;

  // By position: a row of logits, or the worst element of a stretch of an op's result.
  std::vector<double> errors;
  std::vector<double> bounds;

  std::optional<Agreement> agreement;

  // Of an op's result that fails, relative to its root mean square: that of the errors, and the
  // largest of them.
  double relative_error = 0;
  double largest_error = 0;

  // The sizes that the case ran at, and the declared limits past which it saw a refusal.
  Sizes sizes;
  std::vector<std::string> refusals;

  std::optional<Speed> speed;

  bool passed() const { return failure.empty(); }
};

// An error of the device fails its case.
inline Judgement FailureOf(const absl::Status& status) {
  return {status.message().empty() ? "the device failed without a message"
                                   : std::string(status.message())};
}

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_JUDGEMENT_H_
