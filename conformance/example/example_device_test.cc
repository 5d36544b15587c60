// What the example refuses, and what npukit keeps from it. example_test runs the suite on it.
#include <vector>

#include "sdk/base/testing.h"
#include "sdk/device/device.h"
#include "sdk/ir/text.h"

extern "C" const NpukitDeviceApi* ExampleDeviceApi();

namespace npukit {
namespace {

Graph Parse(std::string_view node) {
  return ParseGraph(absl::StrCat(R"(graph "g" { %x = input() "x" : f32[1,2,1,4]
      %i = input() "i" : i32[2] %v = input() "v" : f32[1,2,1,3] %y = )",
                                 node, R"( output "y" = %y })"))
      .value();
}

absl::Status Compile(const NpukitDeviceApi& api, const Graph& graph) {
  NPUKIT_ASSIGN_OR_RETURN(const Device device, Device::Open({&api}));
  return device.Compile(graph).status();
}

// Gives the last node one more attribute, on its way to the device.
template <const char* kKey>
NpukitStatus CompileWith(NpukitDevice* device, const NpukitGraph* graph,
                         NpukitExecutable** executable, NpukitError* error) {
  const NpukitAttribute extra{.struct_size = sizeof(extra), .key = kKey, .int_value = 1};
  std::vector<const NpukitNode*> nodes(graph->nodes, graph->nodes + graph->num_nodes);
  NpukitNode last = *nodes.back();
  std::vector<const NpukitAttribute*> list(last.attributes, last.attributes + last.num_attributes);
  list.push_back(&extra);
  last.attributes = list.data();
  last.num_attributes = list.size();
  nodes.back() = &last;
  NpukitGraph changed = *graph;
  changed.nodes = nodes.data();
  return ExampleDeviceApi()->compile(device, &changed, executable, error);
}

TEST(ExampleDeviceTest, RefusesAnAttributeThatItDoesNotKnowTheOpToHave) {
  static constexpr char kNew[] = "temperature";
  static constexpr char kOfAnotherOp[] = "axis";
  const Graph graph = Parse("softmax(%x) : f32[1,2,1,4]");
  NpukitDeviceApi api = *ExampleDeviceApi();
  EXPECT_OK(Compile(api, graph));
  api.compile = CompileWith<kNew>;
  EXPECT_EQ(Compile(api, graph), Unsupported("softmax has no attribute temperature"));
  api.compile = CompileWith<kOfAnotherOp>;
  EXPECT_EQ(Compile(api, graph), Unsupported("softmax has no attribute axis"));
}

TEST(ExampleDeviceTest, RefusesToCastIndices) {
  EXPECT_ERROR(Compile(*ExampleDeviceApi(), Parse("cast(%i) : f32[2]")), "scalar_math");
}

// It would read past the end of such values.
TEST(ExampleDeviceTest, IsNotSentValuesOfAnotherWidth) {
  EXPECT_ERROR(Compile(*ExampleDeviceApi(), Parse("attention(%x, %x, %v) : f32[1,2,1,3]")),
               "it needs the feature `value_width` of op set 2");
}

}  // namespace
}  // namespace npukit
