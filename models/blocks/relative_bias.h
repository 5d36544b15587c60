#ifndef NPUKIT_MODELS_BLOCKS_RELATIVE_BIAS_H_
#define NPUKIT_MODELS_BLOCKS_RELATIVE_BIAS_H_

#include <cstdint>

#include "models/blocks/network.h"

namespace npukit {

// T5's bias by distance, which all layers share.
struct RelativeBias {
  Table table;
  int64_t max_distance = 0;
};

struct RelativeBiasOptions {
  int64_t heads = 0;

  // Keys and queries lie below this position.
  int64_t length = 0;

  // Whether keys after the query have buckets of their own.
  bool bidirectional = false;
};

// The bucket of a key that lies `offset` positions after its query.
int32_t RelativeBucket(int64_t offset, const RelativeBias& bias,
                       const RelativeBiasOptions& options);

// The attention bias [B,heads,T,length] of queries at `positions` [B,T].
ValueId BuildRelativeBias(Network& net, ValueId positions, const RelativeBias& bias,
                          const RelativeBiasOptions& options);

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_RELATIVE_BIAS_H_
