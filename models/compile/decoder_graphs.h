#ifndef NPUKIT_MODELS_COMPILE_DECODER_GRAPHS_H_
#define NPUKIT_MODELS_COMPILE_DECODER_GRAPHS_H_

#include "absl/status/statusor.h"
#include "models/compile/model_adapters.h"
#include "models/families/architecture.h"
#include "sdk/compiler/module.h"
#include "sdk/compiler/options.h"

namespace npukit {

// The prefill, decode and cross-attention graphs for resolved options, before any pass.
absl::StatusOr<Module> BuildDecoder(const Checkpoint& checkpoint, ModelAdapters& adapters,
                                    const ModelSpec& spec, ModelKind kind,
                                    const CompileOptions& options);

}  // namespace npukit

#endif  // NPUKIT_MODELS_COMPILE_DECODER_GRAPHS_H_
