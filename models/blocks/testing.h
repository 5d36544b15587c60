// A fixture for the tests of blocks.
#ifndef NPUKIT_MODELS_BLOCKS_TESTING_H_
#define NPUKIT_MODELS_BLOCKS_TESTING_H_

#include <string>
#include <string_view>
#include <vector>

#include "models/blocks/network.h"
#include "models/checkpoint/checkpoint.h"
#include "sdk/base/testing.h"
#include "sdk/compiler/module.h"
#include "sdk/runtime/cache_geometry.h"

namespace npukit {

// A graph under construction, over seeded weights.
class BlockTest : public testing::Test {
 protected:
  // A pool of 6 pages, and a ring of 3 pages for each of 2 slots.
  static constexpr CacheGeometry kCache{.slots = 2,
                                        .max_seq_len = 32,
                                        .block_size = 4,
                                        .num_blocks = 6,
                                        .window = 5,
                                        .ring_blocks = 3,
                                        .encoder_length = 7};

  // The nodes so far that have this op.
  std::vector<Node> NodesOf(Op op) const {
    std::vector<Node> nodes = net_.graph().nodes;
    std::erase_if(nodes, [op](const Node& node) { return node.op != op; });
    return nodes;
  }

  // The shape of the input, weight or state of this name; empty if there is none.
  Shape ShapeOf(std::string_view name) const {
    for (const Node& node : net_.graph().nodes) {
      if (node.is_parameter() && node.name == name) return node.type.shape;
    }
    return {};
  }

  const Node& NodeAt(ValueId value) const { return net_.graph().nodes.at(value); }
  Tensor ValuesOf(const std::string& weight) const {
    return weights_.at(weight).Materialize().value();
  }

  Checkpoint checkpoint_ = Checkpoint::Seeded(Json::Object({}), 1);
  WeightTable weights_;
  Network net_{"test", {checkpoint_, weights_}};

  // Hidden states: 2 rows of 3 tokens, 8 wide.
  ValueId x_ = net_.Input("x", {DType::kF32, {2, 3, 8}});
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_BLOCKS_TESTING_H_
