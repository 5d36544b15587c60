// The client against the real hub. The other tests use a mock.
#include <cstdlib>

#include "models/hub/hub.h"
#include "sdk/base/file.h"
#include "sdk/base/settings.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

TEST(DownloadTest, FetchesALegacyIdIntoAnEmptyCache) {
  setenv("HF_HUB_CACHE", MakeScratchDirectory().c_str(), 1);
  ASSERT_OK_AND_ASSIGN(const std::string folder, ResolveModel("gpt2", {.weights = false}));
  ASSERT_OK_AND_ASSIGN(const Settings config, Settings::Load(JoinPath(folder, "config.json")));
  EXPECT_EQ(config.String("model_type"), "gpt2");
  EXPECT_TRUE(IsFile(JoinPath(folder, "tokenizer.json")));
  EXPECT_FALSE(IsFile(JoinPath(folder, "model.safetensors")));
}

}  // namespace
}  // namespace npukit
