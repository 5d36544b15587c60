// Calibrated rounding, as in GPTQ. For inputs X and an error E in the weights, the squared error
// of a product is tr(E H E^T), where H = X^T X is the Hessian. Columns are rounded one at a time,
// and each is first moved so as to cancel, on those inputs, the errors of the columns before it.
//
// This is the form that QuIP calls LDLQ. It gives GPTQ's codes from one Cholesky factorization and
// no inverse. The columns with the largest inputs go first ("act-order"), while many are left to
// make up for them. The grid is fixed beforehand ("static groups"), so the codes keep their order.
#ifndef NPUKIT_SDK_QUANT_ERROR_FEEDBACK_H_
#define NPUKIT_SDK_QUANT_ERROR_FEEDBACK_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/quant/grid.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

class ErrorFeedback {
 public:
  // `hessian` is f32[blocks,B,B]: the blocks on the diagonal of H, which is taken as zero
  // elsewhere. It is a sum over `tokens` inputs. An error if it is not finite.
  static absl::StatusOr<ErrorFeedback> Factor(const Tensor& hessian, int64_t tokens);

  // How much an error in each column matters, for SearchGrid.
  std::span<const float> importance() const { return importance_; }

  // The packed codes of a matrix that has blocks * B columns.
  Tensor RoundToCodes(const Tensor& matrix, const Grid& grid) const;

 private:
  struct Block {
    // By rising importance, so rounding goes from the last to the first.
    std::vector<int64_t> columns;

    // Entry [k,j], for j > k, is the share of the error of columns[j] that columns[k] takes on.
    std::vector<float> shares;
  };

  std::vector<Block> blocks_;
  std::vector<float> importance_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_QUANT_ERROR_FEEDBACK_H_
