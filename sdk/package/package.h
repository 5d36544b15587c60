// A compiled model: everything that is needed to run it, without the checkpoint. Public API.
#ifndef NPUKIT_SDK_PACKAGE_PACKAGE_H_
#define NPUKIT_SDK_PACKAGE_PACKAGE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/base/json.h"
#include "sdk/compiler/module.h"
#include "sdk/compiler/options.h"

namespace npukit {

inline constexpr std::string_view kProgramGraph = "forward";

// What the runtime must know of a decoder and cannot read from its graphs.
struct DecoderFacts {
  int64_t vocab_size = 0;

  // Position ids lie below this.
  int64_t position_limit = 0;

  // Multiplies rows of the token table when the host looks them up.
  double embedding_scale = 1;

  // Keys that were cached within this length are stale once a sequence is longer, so generation
  // then computes them again. 0 if they never are.
  int64_t recompute_length = 0;
};

// Of the fields, `model_type` and `options` are public.
struct Package {
  // Whether `path` is a folder that Save wrote, of any version.
  static bool IsPackage(const std::string& path);

  // Checks every file against its checksum, and maps the weights.
  static absl::StatusOr<Package> Open(const std::string& path);

  // Writes the folder whole or not at all. It replaces an earlier package or an empty folder, and
  // refuses anything else.
  absl::Status Save(const std::string& path) const;

  std::string model_type;
  CompileOptions options;

  // The checkpoint's config.json.
  Json config;

  DecoderFacts facts;
  Module decoder;
  std::optional<Module> encoder;

  // A model that runs in one pass has this in place of the two above, and `options.decoder` applies
  // to it. Its one graph is named kProgramGraph.
  std::optional<Module> program;

  // The tokenizer and processor files, under their Hugging Face names.
  std::string asset_directory;
  std::vector<std::string> assets;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_PACKAGE_PACKAGE_H_
