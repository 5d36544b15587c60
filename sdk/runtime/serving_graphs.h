// The graphs that only a serving engine runs: which models can have them, and what they take.
#ifndef NPUKIT_SDK_RUNTIME_SERVING_GRAPHS_H_
#define NPUKIT_SDK_RUNTIME_SERVING_GRAPHS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "sdk/ir/graph.h"
#include "sdk/runtime/loaded_module.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// Each takes a decode graph of the model, and gives the end of a sentence, or nothing if the model
// can do it.
std::string_view WhyNoMixedSteps(const Graph& decode);
std::string_view WhyNoSpeculation(const Graph& decode);
std::string_view WhyNoPrefixCaching(const Graph& decode);

// The inputs of a mixed step, as if its decoding rows and its chunk each had a graph of their own.
struct MixedSignature {
  static absl::StatusOr<MixedSignature> Split(const LoadedModule::Signature& mixed, int64_t rows,
                                              int64_t chunk_tokens);

  LoadedModule::Signature decode;
  LoadedModule::Signature chunk;
};

// The inputs of the mixed graph, from those of the two parts. The chunk has `live_tokens`.
TensorMap JoinMixedInputs(const TensorMap& decode, const TensorMap& chunk, int64_t rows,
                          int64_t live_tokens);

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_SERVING_GRAPHS_H_
