#include "tools/server/request.h"

#include "sdk/base/testing.h"

namespace npukit::server {

namespace {

absl::StatusOr<CompletionRequest> Read(std::string_view members,
                                       const GenerationOptions& defaults = {}) {
  return ReadCompletionRequest(absl::StrCat(R"({"prompt": "a", )", members, "}"), false, defaults);
}

TEST(RequestTest, SamplingFollowsTheCheckpointUnlessItIsSet) {
  EXPECT_FALSE(Read(R"("seed": 1)")->options.do_sample);
  EXPECT_EQ(Read(R"("seed": 1)", {.do_sample = true, .top_k = 20})->options.top_k, 20);
  EXPECT_FALSE(Read(R"("temperature": 0)", {.do_sample = true})->options.do_sample);
  ASSERT_OK_AND_ASSIGN(const CompletionRequest warm, Read(R"("temperature": 0.5, "suffix": null)"));
  EXPECT_TRUE(warm.options.do_sample);
  EXPECT_EQ(warm.options.top_k, 0);
}

TEST(RequestTest, RefusesByName) {
  for (const char* member :
       {R"("echo": true)", R"("best_of": 3)", R"("guided_json": {})", R"("n": 0)",
        R"("max_tokens": "9")", R"("temperature": NaN)", R"("stop": [""])",
        R"("logit_bias": {"x": 1})", R"("prompt": [1, "a"])"}) {
    const std::string_view text = member;
    EXPECT_ERROR(Read(text), text.substr(1, text.find('"', 1) - 1));
  }
  EXPECT_ERROR(ReadCompletionRequest(
                   R"({"messages": [{"role": "user", "content": ""}], "tool_choice": "required"})",
                   true, {}),
               "tool_choice");
  EXPECT_ERROR(ReadEmbeddingRequest(R"({"input": [[1]]})"), "token ids");
}

TEST(RequestTest, RefusesPastTheLimits) {
  EXPECT_ERROR(Read(R"("stop": )" + std::string(kMaxBodyValues, '[')), "values");
  EXPECT_ERROR(Read(R"("stop": )" + std::string(1000, '[') + std::string(1000, ']')), "128");
  EXPECT_OK(Read(R"("user": "\")" + std::string(kMaxBodyValues, ',') + "\""));
}

}  // namespace

}  // namespace npukit::server
