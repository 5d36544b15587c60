// One projection of all the experts of a layer, in either layout that checkpoints have.
#ifndef NPUKIT_MODELS_BLOCKS_EXPERT_PROJECTION_H_
#define NPUKIT_MODELS_BLOCKS_EXPERT_PROJECTION_H_

#include <cstdint>
#include <string>

#include "models/blocks/network.h"

namespace npukit {

// Which experts each token goes to.
struct Routes {
  ValueId experts = kNoValue;  // i32[tokens,choices]
  ValueId live = kNoValue;     // i32[tokens]: 0 for padding. It may be absent.
};

struct ExpertProjection {
  int64_t experts = 0;
  int64_t inputs = 0;
  int64_t outputs = 0;

  // A module for each expert, named `prefix`, its number and `suffix`. Empty if the family has no
  // such layout.
  std::string prefix;
  std::string suffix;

  // Or one tensor [experts,parts*outputs,inputs] for all, by its full name. This is its part
  // `part`.
  std::string fused;
  int64_t parts = 1;
  int64_t part = 0;

  // As in gpt-oss: the tensor is [experts,inputs,outputs*parts], and the parts take turns.
  bool interleaved = false;
};

// From [tokens,inputs] or [tokens,choices,inputs] to [tokens,choices,outputs].
ValueId ProjectExperts(Network& net, ValueId x, const Routes& routes,
                       const ExpertProjection& projection);

// The projection's part of a value whose axis `axis` has the outputs of all parts.
ValueId PartOf(Network& net, ValueId whole, int64_t axis, const ExpertProjection& projection);

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_EXPERT_PROJECTION_H_
