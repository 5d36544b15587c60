#include "sdk/runtime/prefill_graphs.h"

#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "sdk/ir/builder.h"
#include "sdk/runtime/signature.h"

namespace npukit {

namespace {

using Runs = std::vector<std::pair<int64_t, int64_t>>;

PrefillGraphs GraphsOf(const std::vector<int64_t>& sizes, int64_t image_tokens = 0) {
  Package package{.options = {.decoder_batch_sizes = {1},
                              .prefill_chunk_size = sizes.back(),
                              .prefill_chunk_sizes = sizes}};
  const auto add = [&](std::string_view name, int64_t tokens) {
    GraphBuilder builder{std::string(name)};
    builder.Input(signature::kIds, {DType::kI32, {1, tokens}});
    package.decoder.graphs.push_back(builder.graph());
  };
  for (const int64_t size : sizes) add(PrefillName(package.options, size), size);
  if (image_tokens > 0) add(signature::kImagePrefill, image_tokens);
  return PrefillGraphs(package);
}

// The size of each run's graph, and where its tokens end.
Runs Cut(const PrefillGraphs& graphs, int64_t tokens, const std::vector<TokenRange>& whole = {}) {
  Runs runs;
  for (int64_t begin = 0; begin < tokens; begin = runs.back().second) {
    const Chunk chunk = graphs.Next(begin, tokens, whole);
    runs.emplace_back(chunk.graph->tokens, chunk.end);
  }
  return runs;
}

TEST(PrefillGraphsTest, LongPromptsTakeLargeChunksAndTheRestASmallOne) {
  const PrefillGraphs graphs = GraphsOf({128, 512, 2048});
  EXPECT_EQ(Cut(graphs, 100), (Runs{{128, 100}}));
  EXPECT_EQ(Cut(graphs, 500), (Runs{{512, 500}}));
  EXPECT_EQ(Cut(graphs, 2000), (Runs{{2048, 2000}}));
  EXPECT_EQ(Cut(graphs, 4097), (Runs{{2048, 2048}, {2048, 4096}, {128, 4097}}));
}

TEST(PrefillGraphsTest, TwoSmallRunsReplaceOneThatIsMostlyPadding) {
  EXPECT_EQ(Cut(GraphsOf({128, 2048}), 200), (Runs{{128, 128}, {128, 200}}));
}

TEST(PrefillGraphsTest, AnImageStaysWhole) {
  EXPECT_EQ(Cut(GraphsOf({8}, 12), 20, {{3, 15}}), (Runs{{8, 3}, {12, 15}, {8, 20}}));
}

}  // namespace

}  // namespace npukit
