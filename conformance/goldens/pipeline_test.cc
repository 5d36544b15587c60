#include "models/pipeline/pipeline.h"

#include <stop_token>

#include "conformance/goldens/golden.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

constexpr const char* kModel = "conformance/goldens/data/llava_next_336";

TEST(PipelineTest, CompilesAgainOnlyWhenARequestOutgrowsTheModel) {
  ASSERT_OK_AND_ASSIGN(Pipeline pipeline, Pipeline::Open(kModel, {.device = CheckedSimulator()}));
  ASSERT_OK_AND_ASSIGN(const Reply alone, pipeline.Generate({.text = "Hello"}));
  ASSERT_OK(pipeline.Generate({.text = "Hello again"}));
  EXPECT_EQ(pipeline.GetModel().value()->TakeUsage().decode_steps, 2 * 11);
  ASSERT_OK_AND_ASSIGN(const auto replies, pipeline.GenerateBatch(std::vector<Prompt>{
                                               {.text = "Hi"}, {.text = "Hello"}}));
  EXPECT_EQ(replies[1].text, alone.text);
  EXPECT_EQ(pipeline.GetModel().value()->TakeUsage().decode_steps, 11);
}

TEST(PipelineTest, ASizeThatDoesNotFitTheDeviceDoesNotFailLaterRequests) {
  ASSERT_OK_AND_ASSIGN(Pipeline pipeline, Pipeline::Open("conformance/goldens/data/t5",
                                                         {.device = CheckedSimulator()}));
  EXPECT_EQ(pipeline.GetModel({.batch_size = 4096, .enc_seq_len = 16384}).status().code(),
            absl::StatusCode::kResourceExhausted);
  ASSERT_OK_AND_ASSIGN(Model* const model, pipeline.GetModel({.batch_size = 2}));
  EXPECT_EQ(model->decoder().geometry().slots, 2);
}

TEST(PipelineTest, ACancelledPromptEndsWithWhatItHas) {
  ASSERT_OK_AND_ASSIGN(Pipeline pipeline, Pipeline::Open(kModel, {.device = CheckedSimulator()}));
  const std::stop_source source;
  source.request_stop();
  ASSERT_OK_AND_ASSIGN(const Reply reply,
                       pipeline.Generate({.text = "Hello", .cancel = source.get_token()}));
  EXPECT_EQ(reply.completion.reason, FinishReason::kCancelled);
  EXPECT_EQ(reply.completion.tokens.size(), 1);
}

}  // namespace
}  // namespace npukit
