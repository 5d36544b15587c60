// What a fuzzer defines. npukit_fuzzer links it twice: to a quick seeded test, and to libFuzzer for
// tools/fuzz. Both find its data files by their paths in the workspace.
#ifndef NPUKIT_TOOLS_DEV_FUZZING_FUZZER_H_
#define NPUKIT_TOOLS_DEV_FUZZING_FUZZER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace npukit::fuzzing {

struct Corpus {
  // Exercise accepts each of these.
  std::vector<std::string> seeds;

  // The string literals of the code in these folders are the dictionary of a long run.
  std::vector<std::string> source_folders;

  // How many mutants the quick test tries.
  int quick_runs = 2000;
};

Corpus MakeCorpus();

// Parses `input` and uses the result. It may refuse the input, but a status that blames npukit is a
// finding, like a crash.
absl::Status Exercise(std::string_view input);

inline bool BlamesNpukit(const absl::Status& status) {
  return absl::IsInternal(status) || absl::IsUnknown(status) || absl::IsAborted(status);
}

}  // namespace npukit::fuzzing

#endif  // NPUKIT_TOOLS_DEV_FUZZING_FUZZER_H_
