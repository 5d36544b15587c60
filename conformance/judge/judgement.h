#ifndef NPUKIT_CONFORMANCE_JUDGE_JUDGEMENT_H_
#define NPUKIT_CONFORMANCE_JUDGE_JUDGEMENT_H_

#include <optional>
#include <string>
#include <vector>

namespace npukit::conformance {

// How close a device's distributions over the vocabulary are to the reference's. For information.
struct Agreement {
  double max_kl = 0;  // In nats, of the worst row.
  double top1 = 0;    // The share of rows with the same best token.
  double top5 = 0;    // The mean share of the five best tokens that both have.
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

  bool passed() const { return failure.empty(); }
};

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_JUDGEMENT_H_
