// Holds the tokenizers and chat templates of published checkpoints to their goldens.
#include "models/hub/hub.h"
#include "models/text/goldens.h"
#include "sdk/base/testing.h"

namespace npukit::text {
namespace {

TEST(PublishedTest, IdsAndTextMatchTheTokenizersLibrary) {
  ASSERT_OK_AND_ASSIGN(const Json file, Json::Load("models/text/testdata/published.json"));
  const Json& goldens = file["goldens"];
  ASSERT_GE(goldens.size(), 12);
  for (const std::string& model : goldens.keys()) {
    ASSERT_OK_AND_ASSIGN(const std::string folder, ResolveModel(model, {.weights = false}));
    ExpectGoldenDigests(folder, goldens[model], /*min_strings=*/2000);
  }
}

TEST(PublishedTest, ChatsMatchTransformers) {
  const Json goldens = ChatGoldens()["published"];
  ASSERT_GE(goldens.size(), 1);
  for (const std::string& model : goldens.keys()) {
    ASSERT_OK_AND_ASSIGN(const std::string folder, ResolveModel(model, {.weights = false}));
    ExpectGoldenChats(folder, goldens[model]);
  }
}

}  // namespace
}  // namespace npukit::text
