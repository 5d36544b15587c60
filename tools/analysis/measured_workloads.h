// The work behind the names in the tables of measurements.
#ifndef NPUKIT_TOOLS_ANALYSIS_MEASURED_WORKLOADS_H_
#define NPUKIT_TOOLS_ANALYSIS_MEASURED_WORKLOADS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"
#include "sdk/ir/graph.h"

namespace npukit {

// The shape of llama2_7b, llama3_8b, qwen3_4b, resnet18 or resnet50 as a config.json. Null for any
// other name.
Json MeasuredModelConfig(std::string_view name);

// A bf16 graph for gemm_MxKxN, softmax_ROWSxCOLUMNS, layernorm_ROWSxCOLUMNS,
// attention_HEADSxTOKENSxWIDTH, conv_BxHxWxINxOUTxTAPSxSTRIDExPADDING, or one block of bert_base,
// bert_large or bert_xlarge at 512 tokens. Unimplemented for any other name.
absl::StatusOr<Graph> MeasuredGraph(std::string_view name);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_MEASURED_WORKLOADS_H_
