// The test that each fuzzer becomes: its seeds, then a fixed sequence of mutants.
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "tools/dev/fuzzing/fuzzer.h"
#include "tools/dev/fuzzing/mutator.h"

namespace npukit::fuzzing {
namespace {

// Bazel keeps this file after a crash, for `tools/fuzz --replay FILE NAME`.
std::string LastInputPath() {
  const char* const outputs = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR");
  return JoinPath(outputs != nullptr ? outputs : testing::TempDir(), "last_input");
}

TEST(FuzzerTest, AcceptsItsSeedsAndSurvivesTheirMutants) {
  const Corpus corpus = MakeCorpus();
  ASSERT_FALSE(corpus.seeds.empty());
  for (const std::string& seed : corpus.seeds) ASSERT_OK(Exercise(seed)) << seed.substr(0, 400);

  Mutator mutator(corpus.seeds, {});
  // Making the file anew each time would wait for the disk.
  std::ofstream last_input(LastInputPath(), std::ios::binary);
  int accepted = 0;
  for (int run = 0; run < corpus.quick_runs; ++run) {
    const std::string input = mutator.Mutate(corpus.seeds[run % corpus.seeds.size()], run);
    last_input.seekp(0) << input << std::flush;
    std::filesystem::resize_file(LastInputPath(), input.size());
    const absl::Status status = Exercise(input);
    ASSERT_FALSE(BlamesNpukit(status)) << status << "\nThe input is in " << LastInputPath();
    accepted += status.ok() ? 1 : 0;
  }
  // Otherwise the mutants stop at the door, or the parser has none.
  EXPECT_GT(accepted, corpus.quick_runs / 50);
  EXPECT_LT(accepted, corpus.quick_runs);
}

}  // namespace
}  // namespace npukit::fuzzing
