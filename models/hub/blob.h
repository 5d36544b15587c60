// Downloading one file so that it appears whole and verified, or not at all.
#ifndef NPUKIT_MODELS_HUB_BLOB_H_
#define NPUKIT_MODELS_HUB_BLOB_H_

#include <string>

#include "absl/status/status.h"
#include "models/hub/http.h"
#include "models/hub/hub.h"
#include "models/hub/remote.h"

namespace npukit::hub {

// Fills `path`.incomplete from where an earlier run stopped, checks it against the file's size and
// hash, and renames it to `path`. The caller holds the blob's lock.
absl::Status DownloadBlob(HttpClient& http, const std::string& url, const RemoteFile& file,
                          const std::string& path, const HubProgress& progress);

}  // namespace npukit::hub

#endif  // NPUKIT_MODELS_HUB_BLOB_H_
