#ifndef NPUKIT_SIMULATOR_CODEGEN_LOWER_ATTENTION_H_
#define NPUKIT_SIMULATOR_CODEGEN_LOWER_ATTENTION_H_

#include "simulator/codegen/lowering.h"

namespace npukit::sim {

// attention and paged_attention, as online softmax over the tiles of keys that the spans reach.
void LowerAttention(Lowering& op);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_LOWER_ATTENTION_H_
