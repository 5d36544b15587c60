// What a graph's adapters add to its modules. Each row of a batch names its adapter in an input.
#ifndef NPUKIT_MODELS_BLOCKS_ADAPTATION_H_
#define NPUKIT_MODELS_BLOCKS_ADAPTATION_H_

#include <optional>

#include "models/blocks/network.h"

namespace npukit {

// Each takes the result `y` of the base module, and gives it as it is if no adapter changes it.
ValueId AdaptProjection(Network& net, const Projection& projection, ValueId x, ValueId y);
ValueId AdaptLookup(Network& net, const Table& table, ValueId ids, ValueId y);

// Nothing if no adapter has its own gain or bias for the norm.
std::optional<ValueId> AdaptNorm(Network& net, const Norm& norm, ValueId x);

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_ADAPTATION_H_
