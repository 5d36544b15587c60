// The safetensors file format. Public API.
#ifndef NPUKIT_SDK_TENSOR_SAFETENSORS_H_
#define NPUKIT_SDK_TENSOR_SAFETENSORS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

class MappedFile;

// A memory-mapped file whose header has been checked against its size.
class SafetensorsFile {
 public:
  static absl::StatusOr<SafetensorsFile> Open(const std::string& path);

  const std::string& path() const { return path_; }
  std::vector<std::string> names() const;
  bool contains(std::string_view name) const { return entries_.contains(name); }

  absl::StatusOr<TensorType> TypeOf(std::string_view name) const;

  // A view of the file. Its pages leave resident memory when the last copy of the tensor goes.
  absl::StatusOr<Tensor> Get(std::string_view name) const;

 private:
  struct Entry {
    std::string dtype;
    Shape shape;
    int64_t offset;
  };

  absl::Status ParseHeader();

  std::string path_;
  std::shared_ptr<const MappedFile> file_;
  std::map<std::string, Entry, std::less<>> entries_;
};

absl::StatusOr<TensorMap> LoadSafetensors(const std::string& path);

// The file appears whole or not at all.
absl::Status SaveSafetensors(const std::string& path, const TensorMap& tensors);

// As above, holding one tensor at a time: `produce` is called once for each name in `types`.
absl::Status SaveSafetensors(
    const std::string& path, std::vector<std::pair<std::string, TensorType>> types,
    const std::function<absl::StatusOr<Tensor>(const std::string& name)>& produce);

}  // namespace npukit

#endif  // NPUKIT_SDK_TENSOR_SAFETENSORS_H_
