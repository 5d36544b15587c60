// The options that every kind of model has.
#ifndef NPUKIT_MODELS_COMPILE_MODULE_OPTIONS_H_
#define NPUKIT_MODELS_COMPILE_MODULE_OPTIONS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "models/blocks/stack.h"
#include "sdk/compiler/options.h"

namespace npukit {

inline constexpr int64_t kMaxBatchSize = 4096;

// Gives an option that is 0 the value `fallback`, and checks that it lies from `least` to `most`.
absl::Status ResolveOption(std::string_view name, int64_t& value, int64_t fallback, int64_t least,
                           int64_t most);

// Resolves each of `options`, and cuts `stack` to the layers that they ask for.
absl::Status ResolveModule(ModuleOptions& options, LayerStack& stack);

}  // namespace npukit

#endif  // NPUKIT_MODELS_COMPILE_MODULE_OPTIONS_H_
