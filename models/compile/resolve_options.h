#ifndef NPUKIT_MODELS_COMPILE_RESOLVE_OPTIONS_H_
#define NPUKIT_MODELS_COMPILE_RESOLVE_OPTIONS_H_

#include "absl/status/statusor.h"
#include "models/compile/sizing.h"
#include "models/families/architecture.h"
#include "sdk/compiler/options.h"
#include "sdk/runtime/cache_geometry.h"

namespace npukit {

// Checks `options` against the model, fills in every default, and cuts `spec` to the layers that
// are asked for.
absl::StatusOr<CompileOptions> ResolveOptions(CompileOptions options, const Sizing& sizing,
                                              ModelKind kind, const Settings& config,
                                              ModelSpec& spec);

// The caches that resolved options call for.
CacheGeometry PlanCaches(const CompileOptions& options, const ModelSpec& spec);

}  // namespace npukit

#endif  // NPUKIT_MODELS_COMPILE_RESOLVE_OPTIONS_H_
