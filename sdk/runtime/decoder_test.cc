#include "sdk/runtime/decoder.h"

#include <array>
#include <vector>

#include "sdk/base/testing.h"
#include "sdk/runtime/fake_decoder.h"

namespace npukit {
namespace {

const std::vector<int32_t> kIds = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5};

TEST(DecoderTest, FollowsTheCallersBlocksInAnyOrder) {
  Decoder decoder = MakeFakeDecoder();
  CacheView cache{.blocks = {15, 2, 7}, .window_blocks = {3, 0}};
  ASSERT_OK_AND_ASSIGN(const TensorMap outputs, decoder.Prefill(cache, {.ids = kIds}));
  EXPECT_EQ(outputs.at("logits").ToFloats(), FakeLogits(kIds));
  EXPECT_EQ(cache.length, 11);
}

TEST(DecoderTest, GoesOnFromBlocksThatAreAlreadyFilled) {
  Decoder decoder = MakeFakeDecoder();
  const Tokens all{.ids = kIds};
  CacheView first{.blocks = {4, 5}, .window_blocks = {0, 1}};
  ASSERT_OK(decoder.Prefill(first, all.Sub(0, 6)));
  // The whole block is shared, and the partial one and the ring are copied.
  ASSERT_OK(decoder.CopyBlock(CacheKind::kFull, 5, 9));
  ASSERT_OK(decoder.CopyBlock(CacheKind::kWindow, 0, 2));
  ASSERT_OK(decoder.CopyBlock(CacheKind::kWindow, 1, 3));
  CacheView second{.blocks = {4, 9, 1}, .window_blocks = {2, 3}, .length = 6};
  EXPECT_EQ(decoder.Prefill(second, all.Sub(6, 11))->at("logits").ToFloats(), FakeLogits(kIds));
}

TEST(DecoderTest, UsesTheSmallestBucketThatFits) {
  Decoder decoder = MakeFakeDecoder({.slots = 4});
  CacheView a{.blocks = {0}, .window_blocks = {0}};
  CacheView b{.blocks = {1}, .window_blocks = {1}};
  const std::array<Tokens, 2> tokens = {{{.ids = {1}}, {.ids = {2}}}};
  ASSERT_OK(decoder.Decode(std::array{&a}, std::span(tokens).first(1)));
  EXPECT_EQ(decoder.device().ReadCounters()["seconds"], 1);
  ASSERT_OK_AND_ASSIGN(const TensorMap outputs, decoder.Decode(std::array{&a, &b}, tokens));
  EXPECT_EQ(decoder.device().ReadCounters()["seconds"], 1 + 4);
  EXPECT_EQ(outputs.at("logits").Row(1).ToFloats(), FakeLogits(std::array{2}));
}

TEST(DecoderTest, BadInputIsNamedAndChangesNothing) {
  Decoder decoder = MakeFakeDecoder();
  CacheView cache{.blocks = {0, 16}, .window_blocks = {0, 1}};
  EXPECT_ERROR(decoder.Prefill(cache, {}), "no tokens");
  EXPECT_ERROR(decoder.Prefill(cache, {.ids = {1, 16}}),
               "token id 16 is outside the vocabulary of 16");
  EXPECT_ERROR(decoder.Prefill(cache, {.ids = {-1}}), "token id -1");
  EXPECT_ERROR(decoder.Prefill(cache, {.ids = std::vector<int32_t>(33)}),
               "it has 33 tokens and max_seq_len is 32");
  EXPECT_ERROR(decoder.Prefill(cache, {.ids = {1}, .positions = {100}}), "position id 100");
  EXPECT_ERROR(decoder.Prefill(cache, {.ids = {1, 2, 3, 4}, .bidirectional = {{0, 4}}}),
               "at most 3 tokens");
  EXPECT_ERROR(decoder.Prefill(cache, {.ids = {1, 2, 3, 4, 5}}), "names block 16");
  EXPECT_ERROR(decoder.Prefill(cache, {.ids = kIds}), "has 2 blocks, and the sequence needs 3");
  EXPECT_EQ(cache.length, 0);
  EXPECT_EQ(decoder.device().ReadCounters()["seconds"], 0);
}

}  // namespace
}  // namespace npukit
