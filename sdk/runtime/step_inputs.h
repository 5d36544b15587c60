#ifndef NPUKIT_SDK_RUNTIME_STEP_INPUTS_H_
#define NPUKIT_SDK_RUNTIME_STEP_INPUTS_H_

#include <cstdint>
#include <string_view>

#include "sdk/runtime/cache_geometry.h"
#include "sdk/runtime/loaded_module.h"
#include "sdk/runtime/tokens.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// The inputs of one run of a prefill or decode graph. Every token starts as padding, which writes
// no key and sees none.
class StepInputs {
 public:
  StepInputs(const LoadedModule::Signature& signature, const CacheGeometry& geometry);

  // Puts checked tokens at the start of a row, and advances `cache` past them. `tokens` has its
  // positions, on every axis. Dynamic RoPE and LongRoPE choose their frequencies by `rope_length`.
  void Place(int64_t row, const Tokens& tokens, int32_t rope_length, CacheView& cache);

  const TensorMap& tensors() const { return tensors_; }

 private:
  // One row of an input, or nothing if the graph does not take it.
  template <typename T = int32_t>
  std::span<T> Row(std::string_view name, int64_t row);

  void PlaceEmbeddings(int64_t row, const Tokens& tokens);
  void PlaceRecurrence(int64_t row, const Tokens& tokens, const CacheView& cache);

  const CacheGeometry& geometry_;
  TensorMap tensors_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_STEP_INPUTS_H_
