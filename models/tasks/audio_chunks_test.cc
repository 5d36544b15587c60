#include "models/tasks/audio_chunks.h"

#include "sdk/base/testing.h"

namespace npukit::tasks {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

constexpr int64_t kHop = 320;

// As in Wav2Vec2, n samples make (n - 400) / 320 + 1 frames.
WaveformInput Wav2Vec2() {
  return {.steps = {{400, kHop}}, .frame_length = 400, .hop_length = kHop};
}

TEST(AudioChunksTest, AudioThatFitsIsOneChunk) {
  EXPECT_THAT(ChunkAudio(16000, 16000, Wav2Vec2()).value(),
              ElementsAre(FieldsAre(0, 16000, 0, 49)));
}

// The length rounds down to 60 hops. A sixth of that is 10, so a chunk starts every 40 hops. The
// last has 45 hops, from which the model makes 44 frames.
TEST(AudioChunksTest, ASixthAtEachInnerEndIsOnlyContext) {
  EXPECT_THAT(ChunkAudio(125 * kHop, 60 * kHop + 100, Wav2Vec2()).value(),
              ElementsAre(FieldsAre(0, 60 * kHop, 0, 50), FieldsAre(40 * kHop, 60 * kHop, 10, 50),
                          FieldsAre(80 * kHop, 45 * kHop, 10, 44)));
}

// transformers rounds with Python's round(), for which 15 / 6 = 2.5 is 2 and 21 / 6 = 3.5 is 4.
TEST(AudioChunksTest, HalvesRoundToEven) {
  EXPECT_EQ(ChunkAudio(99 * kHop, 15 * kHop, Wav2Vec2()).value()[1].first_frame, 2);
  EXPECT_EQ(ChunkAudio(99 * kHop, 21 * kHop, Wav2Vec2()).value()[1].first_frame, 4);
}

TEST(AudioChunksTest, EveryFrameOfTheAudioIsKeptExactlyOnce) {
  for (int64_t samples = 60 * kHop; samples < 200 * kHop; samples += 97) {
    ASSERT_OK_AND_ASSIGN(const auto chunks, ChunkAudio(samples, 60 * kHop, Wav2Vec2()));
    int64_t next = 0;
    for (const AudioChunk& chunk : chunks) {
      ASSERT_EQ(chunk.start / kHop + chunk.first_frame, next) << samples;
      next = chunk.start / kHop + chunk.end_frame;
    }
    ASSERT_EQ(next, (samples - 400) / kHop + 1) << samples;
  }
}

TEST(AudioChunksTest, ALengthWhoseSixthIsLessThanAFrameIsRefused) {
  EXPECT_ERROR(ChunkAudio(16000, 6 * kHop, Wav2Vec2()), "max_seq_len of 1920 is too short");
}

}  // namespace
}  // namespace npukit::tasks
