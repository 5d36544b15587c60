// An input is the value of an HTTP header.
#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "models/hub/headers.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {

Corpus MakeCorpus() {
  return {.seeds = {R"(<http://a/1>; rel="prev", <http://a/2?b=c,d>; title="x"; rel=next)",
                    R"("api";r=0;t=55, "resolvers"; r=12; t=3)"},
          .source_folders = {"models/hub"}};
}

absl::Status Exercise(std::string_view input) {
  CHECK(absl::StrContains(input, hub::NextPage(input)));
  CHECK_GE(hub::SecondsToReset(input), 0);
  const bool says_nothing = hub::NextPage(input).empty() && hub::SecondsToReset(input) == 0;
  return says_nothing ? absl::NotFoundError("neither a next page nor a wait") : absl::OkStatus();
}

}  // namespace npukit::fuzzing
