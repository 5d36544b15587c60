// Holds a published Whisper, on the simulator, to what transformers hears in the spoken clips.
#include "conformance/speech/goldens.h"
#include "sdk/base/testing.h"

namespace npukit::speech {
namespace {

TEST(PublishedTest, WhisperTinyMatchesTransformers) {
  const std::string model = "openai/whisper-tiny";
  ASSERT_OK_AND_ASSIGN(const Json file, Json::Load("conformance/speech/testdata/published.json"));
  ASSERT_GE(file[model].size(), 5);
  for (const Json& golden : file[model].items()) {
    ASSERT_OK_AND_ASSIGN(Transcriber transcriber, Transcriber::Open(model, OptionsFor(golden)));
    ExpectGolden(transcriber, golden);
  }
}

}  // namespace
}  // namespace npukit::speech
