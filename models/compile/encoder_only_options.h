#ifndef NPUKIT_MODELS_COMPILE_ENCODER_ONLY_OPTIONS_H_
#define NPUKIT_MODELS_COMPILE_ENCODER_ONLY_OPTIONS_H_

#include <string>

#include "absl/status/statusor.h"
#include "models/compile/sizing.h"
#include "models/families/architecture.h"
#include "sdk/compiler/options.h"

namespace npukit {

// As ResolveOptions, for an encoder-only model. An option that it has no use for is an
// error. `folder` may hold the settings of its image processor.
absl::StatusOr<CompileOptions> ResolveEncoderOnlyOptions(CompileOptions options,
                                                         const Sizing& sizing,
                                                         const Architecture& architecture,
                                                         const std::string& folder,
                                                         EncoderOnlySpec& spec);

}  // namespace npukit

#endif  // NPUKIT_MODELS_COMPILE_ENCODER_ONLY_OPTIONS_H_
