#ifndef NPUKIT_SDK_COMPILER_TENSOR_PARALLEL_H_
#define NPUKIT_SDK_COMPILER_TENSOR_PARALLEL_H_

#include "absl/status/status.h"
#include "sdk/compiler/module.h"

namespace npukit {

// Makes each graph the program of one of `chips` chips. Heads and feed-forward columns are split as
// PlanSharding finds, with an all_reduce where they meet. Any other linear op, such as the
// vocabulary head, is split by columns and gathered. It runs before FuseOps.
//
// With `expert_groups`, chip c holds only run c % `expert_groups` of each layer's experts, and the
// chips that hold the same run split those experts' columns.
absl::Status ShardOverChips(Module& module, int chips, int expert_groups = 1);

}  // namespace npukit

#endif  // NPUKIT_SDK_COMPILER_TENSOR_PARALLEL_H_
