// The example against the pictures of diffusers' StableDiffusionPipeline.
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "models/image/decode.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/json.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

constexpr const char* kPipeline = "conformance/goldens/data/exported/diffusion";

int Draw(const std::string& folder, const std::string& arguments, const std::string& picture) {
  const std::string command = absl::StrCat("tools/examples/text_to_image/text_to_image ", folder,
                                           " ", arguments, " ", picture);
  // NOLINTNEXTLINE(bugprone-command-processor): the test wants the shell's quoting.
  const int status = std::system(command.c_str());
  return WEXITSTATUS(status);
}

TEST(TextToImageTest, DrawsWhatDiffusersDraws) {
  ASSERT_OK_AND_ASSIGN(const Json cases, Json::Load(JoinPath(kPipeline, "pictures.json")));
  ASSERT_GT(cases.size(), 0);
  for (const Json& each : cases.items()) {
    SCOPED_TRACE(each["picture"].as_string());
    const std::string folder = MakeScratchDirectory();
    std::filesystem::copy(kPipeline, folder, std::filesystem::copy_options::recursive);
    ASSERT_OK(WriteFile(folder + "/scheduler/scheduler_config.json", each["scheduler"].Dump()));
    ASSERT_EQ(Draw(folder, each["arguments"].as_string(), folder + "/out.png"), 0);
    ASSERT_OK_AND_ASSIGN(const Image found, LoadImage(folder + "/out.png"));
    ASSERT_OK_AND_ASSIGN(const Image wanted,
                         LoadImage(JoinPath(kPipeline, each["picture"].as_string())));
    ASSERT_EQ(found.size, wanted.size);
    // An error of 1e-4 of the range tips one value in 40 over a rounding boundary.
    size_t tipped = 0;
    for (size_t i = 0; i < wanted.pixels.size(); ++i) {
      ASSERT_NEAR(found.pixels[i], wanted.pixels[i], 1) << i;
      tipped += found.pixels[i] != wanted.pixels[i] ? 1 : 0;
    }
    std::cout << tipped << " of " << wanted.pixels.size() << " values differ by 1\n";
    EXPECT_LE(tipped, wanted.pixels.size() / 40);
  }
}

TEST(TextToImageTest, WritesNothingOnBadInput) {
  const std::string picture = JoinPath(MakeScratchDirectory(), "out.png");
  EXPECT_EQ(Draw(kPipeline, "cat --steps 0", picture), 2);
  EXPECT_EQ(Draw("absent", "cat", picture), 2);
  EXPECT_FALSE(IsFile(picture));
}

}  // namespace
}  // namespace npukit
