// One model's folder in the cache that huggingface_hub shares:
//
//   models--OWNER--NAME/blobs/HASH               contents
//                       snapshots/COMMIT/FILE    a link to a blob
//                       refs/REVISION            a commit
//                       .no_exist/COMMIT/FILE    says that the commit has no such file
//   .locks/models--OWNER--NAME/HASH.lock         held with flock while a blob is written
#ifndef NPUKIT_MODELS_HUB_CACHE_H_
#define NPUKIT_MODELS_HUB_CACHE_H_

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "models/hub/remote.h"

namespace npukit::hub {

class ModelCache {
 public:
  ModelCache(std::string_view cache, std::string_view id);

  std::string Snapshot(std::string_view commit) const;

  // The commit that `revision` named when last seen, or empty.
  std::string ReadRef(std::string_view revision) const;
  absl::Status WriteRef(std::string_view revision, std::string_view commit) const;

  bool IsKnownAbsent(std::string_view commit, std::string_view name) const;
  void MarkAbsent(std::string_view commit, std::string_view name) const;

  // Links `file` into the snapshot. If its blob is missing, first has `download` write the given
  // path, under the blob's lock. `file.name` must stay inside a folder.
  absl::Status Add(std::string_view commit, const RemoteFile& file,
                   const std::function<absl::Status(const std::string&)>& download) const;

 private:
  std::string folder_;
  std::string locks_;
};

}  // namespace npukit::hub

#endif  // NPUKIT_MODELS_HUB_CACHE_H_
