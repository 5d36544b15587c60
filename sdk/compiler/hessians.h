// What calibration needs to know of a model's activations: for each input X of the products that
// will be quantized, the Hessian X^T X. The device computes these, as outputs of a graph.
#ifndef NPUKIT_SDK_COMPILER_HESSIANS_H_
#define NPUKIT_SDK_COMPILER_HESSIANS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/compiler/module.h"
#include "sdk/ir/graph.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

struct Hessian {
  // The graph's output, f32[1,blocks,B,B], that holds the blocks on its diagonal for one run.
  std::string output;

  // The weights that multiply this input.
  std::vector<std::string> weights;

  // f32[blocks,B,B]: the sum of that output over all runs, which had this many tokens.
  Tensor sum;
  int64_t tokens = 0;
};

struct HessianLimits {
  // For all Hessians together. A model that is too large for it gets smaller blocks.
  int64_t bytes = int64_t{1} << 30;

  // Factoring a block takes time in the cube of its size.
  int64_t block_size = 2048;
};

// Adds an output to `graph` for each input of the products that QuantizeWeights would change, and
// gives Hessians whose sums are still empty. Constants must be folded, so that the weights have the
// names that the pass will see.
//
// Experts that read a token's hidden state share the Hessian of all tokens. Those that read their
// own activations have nothing in common, and get none.
absl::StatusOr<std::vector<Hessian>> AddHessianOutputs(Graph& graph, const WeightTable& weights,
                                                       const HessianLimits& limits = {});

// Adds the outputs of one run, of `tokens` tokens, to the sums.
void Accumulate(const TensorMap& outputs, int64_t tokens, std::vector<Hessian>& hessians);

// Whether `node` multiplies by a float weight that quantization is for. Tables, heads and routers
// lose too much at a few bits.
bool IsQuantizable(const Node& node, const Graph& graph, const WeightTable& weights);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_HESSIANS_H_
