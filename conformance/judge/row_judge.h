// Judges a whole model, whose error has no useful worst case, against the reference's own rounding.
#ifndef NPUKIT_CONFORMANCE_JUDGE_ROW_JUDGE_H_
#define NPUKIT_CONFORMANCE_JUDGE_ROW_JUDGE_H_

#include "absl/status/statusor.h"
#include "conformance/judge/interposer.h"
#include "conformance/judge/judgement.h"
#include "conformance/judge/rules.h"
#include "sdk/device/device.h"
#include "sdk/tensor/tensor.h"

namespace npukit::conformance {

// A row is a tensor's last axis, with as many of the axes before it as make it this long. The
// relative error of fewer numbers varies too much to be a measure.
inline constexpr int64_t kLeastRowWidth = 16;

// How many times the reference's rounding error a device may show.
double NoiseMultiple(DType precision);

// Runs `workload` on the reference, once unrounded and once rounding every value to its declared
// type. Each row of each tensor of `actual` may differ from the first, in relative L2 norm, by a
// multiple of what the second does: in that row or in the typical row, whichever is more. From
// suite 2 on, a third run makes the errors that the device's numerics allow, and may raise that.
// If `actual` has recorded choices, the reference follows and judges them: see choices.h.
absl::StatusOr<Judgement> JudgeRows(const Plugin& reference, const Workload& workload,
                                    DType precision, const TensorMap& actual,
                                    const Rules& rules = {});

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_JUDGE_ROW_JUDGE_H_
