// A decoder for tests of the runtime. Its device stores token ids where a model stores keys, and
// its logits are a hash of the ids that a query finds through its spans and block tables. So any
// fault in paging changes them completely.
#ifndef NPUKIT_SDK_RUNTIME_FAKE_DECODER_H_
#define NPUKIT_SDK_RUNTIME_FAKE_DECODER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "sdk/runtime/decoder.h"

namespace npukit {

struct FakeDecoderOptions {
  int64_t slots = 2;
  int64_t blocks = 16;
};

inline constexpr int64_t kFakeVocab = 16;
inline constexpr int64_t kFakeMaxSeqLen = 32;
inline constexpr int64_t kFakeBlockSize = 4;
inline constexpr int64_t kFakeWindow = 5;

// It has a full and a sliding layer, chunks of 3 tokens, and buckets of 1 row and of every slot.
// Its "seconds" counter counts the rows of the graphs that have run.
Decoder MakeFakeDecoder(const FakeDecoderOptions& options = {});

// The logits that follow `tokens`.
std::vector<float> FakeLogits(std::span<const int32_t> tokens);

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_FAKE_DECODER_H_
