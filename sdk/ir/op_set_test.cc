#include "sdk/ir/op_set.h"

#include <string>
#include <vector>

#include "sdk/base/testing.h"
#include "sdk/ir/serialize.h"
#include "sdk/ir/text.h"

namespace npukit {
namespace {

absl::StatusOr<Graph> Parse(std::string_view nodes, std::string_view header = "") {
  return ParseGraph(absl::StrCat(R"(graph "g" )", header, R"( {
      %x = input() "x" : f32[1,2,1,8]
      %v = input() "v" : f32[1,2,1,3]
      %codes = weight() "codes" : u8[6,4]
      %scales = weight() "scales" : f32[6,1] )",
                                 nodes, "}"));
}

struct Example {
  const char* nodes;
  int op_set;
  std::vector<std::string_view> features;
};

TEST(OpSetTest, FollowsFromOpsTypesShapesAndAttributes) {
  for (const auto& [nodes, op_set, features] : std::vector<Example>{
           {"%y = attention(%x, %x, %x) : f32[1,2,1,8]", 1, {}},
           {"%y = attention(%x, %x, %v) : f32[1,2,1,3]", 2, {"value_width"}},
           {"%y = select(%x, %x, %x) : f32[1,2,1,8]", 2, {"select"}},
           {"%y = cast(%x) : f8_e4m3[1,2,1,8]", 2, {"fp8"}},
           {"%y = weight() \"unused\" : f8_e5m2[1]", 2, {}},
           {"%y = quantized_linear(%x, %codes, _, _, %scales) : f32[1,2,1,6]", 1, {"w4a16"}},
           {R"(%s = weight() "s" : f8_e8m0[2,1]
               %y = quantized_linear(%x, %codes, _, _, %s) {element="e2m1", block_rows=4} : f32[1,2,1,6])",
            2,
            {"fp4_weights"}}}) {
    SCOPED_TRACE(nodes);
    ASSERT_OK_AND_ASSIGN(const Graph graph, Parse(nodes));
    EXPECT_EQ(graph.op_set, op_set);
    std::vector<std::string_view> found;
    for (const Feature& feature : FeaturesOf(graph, graph.nodes.back()))
      found.push_back(feature.name);
    EXPECT_EQ(found, features);
    EXPECT_EQ(Parse(nodes, "op_set=1").ok(), op_set == 1);
    EXPECT_EQ(ParseGraph(ToText(graph)).value(), graph);
    EXPECT_EQ(DeserializeGraph(SerializeGraph(graph)).value(), graph);
  }
}

TEST(OpSetTest, AGraphIsStoredWithTheAttributesOfItsOpSet) {
  const char* node = "%y = quantized_linear(%x, %codes, _, _, %scales) : f32[1,2,1,6]";
  EXPECT_THAT(SerializeGraph(Parse(node).value()), testing::Not(testing::HasSubstr("block_rows")));
  EXPECT_THAT(SerializeGraph(Parse(node, "op_set=2").value()), testing::HasSubstr("block_rows"));
}

TEST(OpSetTest, ALaterOneIsRefusedByNameWhateverItHolds) {
  EXPECT_ERROR(Parse("%y = fft(%x) : f32[1]", "op_set=99"), "has op set 99");
  Graph graph = Parse("").value();
  graph.op_set = 99;
  EXPECT_ERROR(DeserializeGraph(SerializeGraph(graph)), "has op set 99");
}

}  // namespace
}  // namespace npukit
