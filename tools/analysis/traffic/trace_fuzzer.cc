#include "tools/analysis/traffic/trace.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {

Corpus MakeCorpus() {
  return {
      .seeds = {"TIMESTAMP,ContextTokens,GeneratedTokens\n2023-01-02 03:04:05.678,37,4\n",
                "arrived_at,num_prefill_tokens,num_decode_tokens\n0.5,7,2\n0.25,1,1\n",
                R"({"timestamp": 3, "input_length": 600, "output_length": 5, "hash_ids": [0, 1]})"},
      .source_folders = {"tools/analysis/traffic"}};
}

absl::Status Exercise(std::string_view input) {
  return traffic::ParseTrace(input, "trace").status();
}

}  // namespace npukit::fuzzing
