#include "tools/cli/output_files.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "sdk/base/atomic_file.h"
#include "sdk/base/status.h"

namespace npukit {

absl::Status CheckOutputs(std::initializer_list<std::string> paths) {
  for (const std::string& path : paths) {
    if (path.empty()) continue;
    if (std::ranges::count(paths, path) > 1) return InvalidArgument("two outputs are both ", path);
    NPUKIT_RETURN_IF_ERROR(AtomicFile::Create(path).status());
  }
  return absl::OkStatus();
}

absl::Status WriteOutputs(std::initializer_list<std::pair<std::string, std::string>> files) {
  std::vector<std::unique_ptr<AtomicFile>> written;
  for (const auto& [path, text] : files) {
    if (path.empty()) continue;
    NPUKIT_ASSIGN_OR_RETURN(written.emplace_back(), AtomicFile::Create(path));
    NPUKIT_RETURN_IF_ERROR(written.back()->Append(text));
  }
  for (const auto& file : written) NPUKIT_RETURN_IF_ERROR(file->Commit());
  return absl::OkStatus();
}

}  // namespace npukit
