// The work behind the names in the tables of measurements.
#ifndef NPUKIT_TOOLS_ANALYSIS_MEASURED_WORKLOADS_H_
#define NPUKIT_TOOLS_ANALYSIS_MEASURED_WORKLOADS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"
#include "sdk/ir/graph.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// The shape of a model that docs/timing.md lists, as a config.json. Null for any other name.
Json MeasuredModelConfig(std::string_view name);

// A bf16 graph for gemm_MxKxN, softmax_ROWSxCOLUMNS, layernorm_ROWSxCOLUMNS,
// attention_HEADSxTOKENSxWIDTH, conv_BxHxWxINxOUTxTAPSxSTRIDExPADDING, or one block of bert_base,
// bert_large or bert_xlarge at 512 tokens. Unimplemented for any other name.
absl::StatusOr<Graph> MeasuredGraph(std::string_view name);

// The next are bf16 graphs too. The feed-forward is gated by SiLU, or else has GELU and biases.
enum class FeedForwardShape : uint8_t { kGated, kGelu };
absl::StatusOr<Graph> FeedForwardGraph(FeedForwardShape kind, int64_t tokens, int64_t hidden,
                                       int64_t inner);

// `op` is kAdd, kLayerNorm or kSoftmax.
absl::StatusOr<Graph> VectorGraph(Op op, const Shape& shape);

struct AttentionShape {
  int64_t batch = 1;
  int64_t heads = 1;
  int64_t kv_heads = 1;
  int64_t queries = 1;
  int64_t keys = 1;
  int64_t width = 1;

  // If so, the queries are the last tokens of a paged cache. Otherwise they see every key.
  bool causal = false;
};

// Adds the values of the graph's spans to `indices`.
absl::StatusOr<Graph> AttentionGraph(const AttentionShape& shape, TensorMap& indices);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_MEASURED_WORKLOADS_H_
