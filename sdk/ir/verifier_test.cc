#include "sdk/ir/verifier.h"

#include "sdk/base/testing.h"
#include "sdk/ir/builder.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/text.h"

namespace npukit {
namespace {

absl::Status Check(std::string_view nodes) {
  return ParseGraph(absl::StrCat(R"(graph "g" {
      %x = input() "x" : f32[1,2,4,8]
      %i = input() "i" : i32[1,2]
      %w = weight() "w" : f32[3,8]
      %pool = state() "pool" : f32[5,4,16,8])",
                                 nodes, "}"))
      .status();
}

TEST(VerifierTest, AcceptsWhatTheSpecificationAllows) {
  for (const char* nodes :
       {"%y = linear(%x, %w) : bf16[1,2,4,3]", "%y = gather(%w, %i) : f32[1,2,8]",
        "%y = mean(%x) {axis=2} : f32[1,2,8]", "%y = concat(%w, %w, %w) : f32[9,8]",
        "%y = pad(%w) {axis=1, before=1, after=2} : f32[3,11]",
        "%y = kv_write(%pool, %x, %i) : f32[5,4,16,8] %z = kv_write(%y, %x, %i) : f32[5,4,16,8]"}) {
    EXPECT_OK(Check(nodes)) << nodes;
  }
}

TEST(VerifierTest, NamesWhatIsWrong) {
  for (const auto& [nodes, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"%y = linear(%x, %w) : f32[1,2,4,4]", "gives f32[1,2,4,3]"},
           {"%y = add(%x, %w) : f32[1,2,4,8]",
            "do not broadcast; the operands are f32[1,2,4,8], f32[3,8]"},
           {"%y = add(%i, %i) : f32[1,2]", "cannot be i32[1,2]"},
           {"%y = add(%x) : f32[1,2,4,8]", "operand b is missing"},
           {"%y = reshape(%w) {shape=[24]} : f16[24]", "gives f32[24]"},
           {"%y = slice(%w) {start=2, size=2} : f32[2,8]", "ends at 4"},
           {"%y = transpose(%w) {perm=[0,0]} : f32[3,3]", "not a permutation"},
           {"%y = activation(%w) {activation=\"elu\"} : f32[3,8]", "is not one of"},
           {"%y = input() \"x\" : f32[1]", "empty or taken"},
           {"%y = all_gather(%w) {chips=2} : f32[3,16]", "span the graph's 1 chips"},
           {"%y = cast(%pool) : f32[5,4,16,8]", "cannot read the state"},
           {"%y = kv_write(%pool, %x, %i) : f32[5,4,16,8] %z = gather(%pool, %i) : f32[1,2,4,16,8]",
            "replaced by a kv_write"},
           {"%y = top_k(%w) : f32[3,1]", "must be followed by result(%4) {index=1}"},
           {"%y = result(%w) {index=1} : f32[3,8]", "weight has no further result 1"},
           {"%y = top_k(%w) : f32[3,1] %a = result(%y) {index=1} : i32[3,1] %b = result(%y) "
            "{index=1} : i32[3,1]",
            "must follow it, in order"},
           {"%y = top_k(%w) : f32[3,1] %a = result(%y) {index=1} : f32[3,1]", "gives i32[3,1]"},
           {"%y = cast(%w) : f8_e8m0[3,8]", "the result cannot be f8_e8m0"},
           {"%y = cast(%w) : f8_e4m3[3,8] %z = add(%y, %y) : f32[3,8]", "cannot be f8_e4m3"},
           {"output \"o\" = %pool", "not a state"}}) {
    EXPECT_ERROR(Check(nodes), message);
  }
}

TEST(VerifierTest, NoTwoOpsShareAName) {
  for (const OpDefinition& definition : AllOps())
    EXPECT_EQ(*OpNamed(definition.name), definition.op);
}

TEST(VerifierTest, TheBuilderKeepsItsFirstError) {
  GraphBuilder builder("g");
  const ValueId x = builder.Input("x", {DType::kF32, {2, 3}});
  EXPECT_EQ(builder.Input("x", {DType::kF32, {2, 3}}), x);
  builder.SetLabel("first");
  builder.AddOutput("y", builder.Slice(builder.Reshape(x, {7}), 9, 0, 1));
  EXPECT_ERROR(std::move(builder).Finish(), "reshape \"first\": [7] has another number");
}

}  // namespace
}  // namespace npukit
