#include "sdk/device/abi_graph.h"

#include <span>
#include <string>
#include <vector>

#include "sdk/base/testing.h"
#include "sdk/ir/text.h"

namespace npukit {
namespace {

using testing::ElementsAre;

Graph Quantized() {
  return ParseGraph(R"(graph "g" {
      %x = input() "x" : f32[1,8]
      %codes = weight() "codes" : u8[6,4]
      %scales = weight() "scales" : f32[6,1]
      %y = quantized_linear(%x, %codes, _, _, %scales) : f32[1,6]
      output "y" = %y })")
      .value();
}

std::vector<std::string> LastKeys(const NpukitGraph& graph) {
  const NpukitNode& node = *graph.nodes[graph.num_nodes - 1];
  std::vector<std::string> keys;
  for (const NpukitAttribute* each : std::span(node.attributes, node.num_attributes))
    keys.emplace_back(each->key);
  return keys;
}

TEST(AbiGraphTest, ADeviceOfAbi10SeesWhatThatVersionKnew) {
  const Graph graph = Quantized();
  const AbiGraph abi(graph, 1, 0);
  EXPECT_EQ(abi.get()->struct_size, 64);
  EXPECT_THAT(LastKeys(*abi.get()), ElementsAre("activation", "bits"));

  // Nor does a device read the op set from a caller of ABI 1.0.
  NpukitGraph old = *abi.get();
  old.op_set = 99;
  EXPECT_EQ(GraphFromAbi(old).value(), graph);
}

TEST(AbiGraphTest, ALaterOpSetListsItsAttributes) {
  const Graph graph = Quantized();
  const AbiGraph abi(graph, 2, NPUKIT_ABI_MINOR);
  EXPECT_THAT(LastKeys(*abi.get()), ElementsAre("activation", "bits", "block_rows", "element"));
  EXPECT_EQ(GraphFromAbi(*abi.get())->op_set, 2);
  NpukitGraph later = *abi.get();
  later.op_set = 99;
  EXPECT_TRUE(absl::IsUnimplemented(GraphFromAbi(later).status()));
}

}  // namespace
}  // namespace npukit
