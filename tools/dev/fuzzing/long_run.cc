// Connects a fuzzer to libFuzzer, which has the main function. tools/fuzz sets the variables.
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <set>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sdk/base/file.h"
#include "tools/dev/fuzzing/coverage.h"
#include "tools/dev/fuzzing/folder.h"
#include "tools/dev/fuzzing/fuzzer.h"
#include "tools/dev/fuzzing/mutator.h"

namespace npukit::fuzzing {
namespace {

// A slower input is run and judged, but not bred from.
constexpr double kMaxSecondsToKeep = 1;

Mutator* mutator = nullptr;
double budget_seconds = 0;

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

std::vector<std::string> LiteralsIn(const std::vector<std::string>& folders) {
  const char* const workspace = std::getenv("NPUKIT_FUZZ_WORKSPACE");
  std::set<std::string> words;
  for (const std::string& relative : folders) {
    const std::string folder = JoinPath(workspace == nullptr ? "." : workspace, relative);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (entry.path().extension() != ".cc") continue;
      const std::string code = ReadSeed(entry.path());
      for (const std::string_view piece : absl::StrSplit(code, '"', absl::SkipEmpty())) {
        const bool is_word = std::ranges::all_of(piece, [](char c) {
          return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-';
        });
        if (is_word) words.emplace(piece);
      }
    }
  }
  return {words.begin(), words.end()};
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): libFuzzer names these.
extern "C" {

void __sanitizer_cov_8bit_counters_init(uint8_t* begin, uint8_t* end);
void __sanitizer_cov_pcs_init(const void* begin, const void* end);
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  Coverage& coverage = GetCoverage();
  __sanitizer_cov_8bit_counters_init(coverage.counts.begin(), coverage.counts.end());
  __sanitizer_cov_pcs_init(coverage.blocks.begin(), coverage.blocks.end());
  const char* const folder = std::getenv("NPUKIT_FUZZ_CORPUS");
  const char* const seconds = std::getenv("NPUKIT_FUZZ_SECONDS");
  if (seconds != nullptr) CHECK(absl::SimpleAtod(seconds, &budget_seconds)) << seconds;
  const Corpus corpus = MakeCorpus();
  for (size_t i = 0; folder != nullptr && i < corpus.seeds.size(); ++i) {
    std::ofstream(absl::StrCat(folder, "/seed-", i), std::ios::binary) << corpus.seeds[i];
  }
  mutator = new Mutator(corpus.seeds, LiteralsIn(corpus.source_folders));
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const double start = CpuSeconds();
  const absl::Status status = Exercise({reinterpret_cast<const char*>(data), size});
  CHECK(!BlamesNpukit(status)) << status;
  const double end = CpuSeconds();
  // libFuzzer's own limit is on the wall clock. On this signal it prints its counts and stops.
  if (budget_seconds > 0 && end > budget_seconds) std::raise(SIGUSR1);
  return end - start > kMaxSecondsToKeep ? -1 : 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  if (seed % 3 == 0) return LLVMFuzzerMutate(data, size, max_size);
  const std::string mutant = mutator->Mutate({reinterpret_cast<const char*>(data), size}, seed);
  return mutant.copy(reinterpret_cast<char*>(data), max_size);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace npukit::fuzzing
