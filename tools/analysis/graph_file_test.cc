#include "tools/analysis/graph_file.h"

#include <string>
#include <string_view>
#include <vector>

#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/safetensors.h"
#include "simulator/plugin.h"

namespace npukit {
namespace {

class GraphFileTest : public testing::Test {
 protected:
  absl::StatusOr<Usage> Time(std::string_view text, const TensorMap& inputs = {}) {
    const std::string graph_path = JoinPath(folder_, "graph.txt");
    const std::string inputs_path = inputs.empty() ? "" : JoinPath(folder_, "in.safetensors");
    NPUKIT_RETURN_IF_ERROR(WriteFile(graph_path, text));
    if (!inputs.empty()) NPUKIT_RETURN_IF_ERROR(SaveSafetensors(inputs_path, inputs));
    NPUKIT_ASSIGN_OR_RETURN(const GraphFile file, GraphFile::Load(graph_path, inputs_path));
    NPUKIT_ASSIGN_OR_RETURN(const Estimate estimate, file.Time(SimulatorPlugin()));
    return estimate.usage.prefill;
  }

  const std::string folder_ = MakeScratchDirectory();
};

constexpr std::string_view kAttention = R"(graph "g" {
    %q = input() "q" : bf16[1,1,2,64]
    %k = input() "k" : bf16[1,4096,1,64]
    %ends = input() "ends" : i32[2]
    %spans = reshape(%ends) {shape=[1,1,2]} : i32[1,1,2]
    %y = attention(%q, %k, %k, %spans) : bf16[1,1,2,64]
    output "y" = %y })";

TEST_F(GraphFileTest, TheWorkFollowsTheSpansAndNoTransferIsTimed) {
  for (const int32_t keys : {64, 4096}) {
    ASSERT_OK_AND_ASSIGN(const Usage usage,
                         Time(kAttention, {{"ends", Tensor::FromInts({2}, std::vector{0, keys})}}));
    EXPECT_EQ(usage.counter("matrix_flops"), 2 * 2 * 2 * 64 * keys);
    EXPECT_EQ(usage.counter("cycles"), usage.counter("execute_cycles"));
  }
}

TEST_F(GraphFileTest, RefusesInputsThatAreMissingMisshapenOrUnknown) {
  const Tensor ends = Tensor::FromInts({2}, std::vector{0, 1});
  EXPECT_ERROR(Time(kAttention), "depends on the values of \"ends\"");
  EXPECT_ERROR(Time(kAttention, {{"ends", Tensor::FromInts({1}, std::vector{0})}}),
               "\"ends\" is i32[1], and the graph takes i32[2]");
  EXPECT_ERROR(Time(kAttention, {{"ends", ends}, {"table", ends}}), "which is no parameter");
  EXPECT_ERROR(Time("graph"), "graph.txt");
}

TEST_F(GraphFileTest, OpensAsManyChipsAsTheGraphHas) {
  ASSERT_OK_AND_ASSIGN(const Usage usage, Time(R"(graph "g" chips=4 {
      %x = weight() {sharded=1} "x" : f32[1024]
      %y = all_reduce(%x) : f32[1024]
      output "y" = %y })"));
  EXPECT_GT(usage.counter("link_bytes"), 0);
}

}  // namespace
}  // namespace npukit
