#include "sdk/tensor/safetensors.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <tuple>

#include "absl/strings/ascii.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/json.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

constexpr int64_t kLengthBytes = 8;
constexpr uint64_t kMaxHeaderBytes = 100'000'000;
constexpr int64_t kAlignment = 64;

absl::Status Truncated(uint64_t needed, int64_t size) {
  return absl::DataLossError(absl::StrCat("the file is truncated: it needs ", needed,
                                          " bytes and has ", size, "; copy or download it again"));
}

// The largest power of two, up to kAlignment, that divides a tensor's size.
int64_t NaturalAlignment(const TensorType& type) {
  const int64_t bytes = type.bytes() | kAlignment;
  return bytes & -bytes;
}

}  // namespace

absl::StatusOr<SafetensorsFile> SafetensorsFile::Open(const std::string& path) {
  SafetensorsFile file;
  file.path_ = path;
  NPUKIT_ASSIGN_OR_RETURN(file.file_, MappedFile::Open(path));
  NPUKIT_RETURN_IF_ERROR(WithContext(file.ParseHeader(), path));
  return file;
}

absl::Status SafetensorsFile::ParseHeader() {
  const std::string_view bytes(reinterpret_cast<const char*>(file_->bytes().data()),
                               file_->bytes().size());
  const int64_t size = std::ssize(bytes);
  if (size < kLengthBytes) return Truncated(kLengthBytes, size);
  if (bytes.starts_with("version https://git-lfs")) {
    return InvalidArgument("this is a Git LFS pointer, not the weights; run `git lfs pull`");
  }
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  if (length > kMaxHeaderBytes) {
    return InvalidArgument("not a safetensors file: its header would be ", length,
                           " bytes, and the limit is ", kMaxHeaderBytes);
  }
  const int64_t start = kLengthBytes + static_cast<int64_t>(length);
  if (start > size) return Truncated(start, size);
  NPUKIT_ASSIGN_OR_RETURN(const Json header, Json::Parse(bytes.substr(kLengthBytes, length)));
  if (!header.is_object()) return InvalidArgument("the header is not a JSON object");

  int64_t end = 0;
  std::vector<std::tuple<int64_t, int64_t, std::string_view>> ranges;
  for (size_t i = 0; i < header.size(); ++i) {
    const std::string& name = header.keys()[i];
    if (name == "__metadata__") continue;
    const std::string context = absl::StrCat("tensor ", name);
    const Settings fields(header.at(i), context);
    Entry entry{absl::AsciiStrToLower(fields.String("dtype")), fields.Ints("shape")};
    const std::vector<int64_t> range = fields.Ints("data_offsets");
    if (range.size() != 2 || range[0] < 0 || range[1] < range[0]) {
      fields.Reject("data_offsets", "it must be [start, end]");
    }
    NPUKIT_RETURN_IF_ERROR(fields.status());
    NPUKIT_RETURN_IF_ERROR(WithContext(ValidateShape(entry.shape), context));
    const std::optional<DType> dtype = DTypeNamed(entry.dtype);
    if (dtype.has_value() && TensorType{*dtype, entry.shape}.bytes() != range[1] - range[0]) {
      return InvalidArgument(context, " is ", entry.dtype, ToString(entry.shape), " but spans ",
                             range[1] - range[0], " bytes");
    }
    end = std::max(end, range[1]);
    if (range[1] > range[0]) ranges.emplace_back(range[0], range[1], name);
    entry.offset = start + std::min(range[0], size);
    entries_[name] = std::move(entry);
  }
  if (end > size - start) return Truncated(static_cast<uint64_t>(start) + end, size);
  // Otherwise a small file could stand for any amount of memory.
  std::ranges::sort(ranges);
  for (size_t i = 1; i < ranges.size(); ++i) {
    if (std::get<0>(ranges[i]) >= std::get<1>(ranges[i - 1])) continue;
    return InvalidArgument("the tensors overlap: ", std::get<2>(ranges[i]), " starts inside ",
                           std::get<2>(ranges[i - 1]));
  }
  return absl::OkStatus();
}

std::vector<std::string> SafetensorsFile::names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) names.push_back(name);
  return names;
}

absl::StatusOr<TensorType> SafetensorsFile::TypeOf(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    return absl::NotFoundError(absl::StrCat(path_, " has no tensor ", name));
  }
  const Entry& entry = found->second;
  const std::optional<DType> dtype = DTypeNamed(entry.dtype);
  if (!dtype.has_value()) {
    return Unsupported(path_, ": tensor ", name, " has type ", absl::AsciiStrToUpper(entry.dtype),
                       "; save it as F32, F16 or BF16");
  }
  return TensorType{*dtype, entry.shape};
}

absl::StatusOr<Tensor> SafetensorsFile::Get(std::string_view name) const {
  NPUKIT_ASSIGN_OR_RETURN(TensorType type, TypeOf(name));
  const Entry& entry = entries_.find(name)->second;
  const auto bytes = file_->bytes().subspan(entry.offset, type.bytes());
  const std::shared_ptr<const void> owner(
      bytes.data(), [file = file_, bytes](const void*) { file->Evict(bytes); });
  if (entry.offset % SizeOf(type.dtype) == 0)
    return Tensor::View(std::move(type), bytes.data(), owner);
  // Early writers did not pad the header.
  Tensor aligned = Tensor::Uninitialized(std::move(type));
  std::ranges::copy(bytes, aligned.mutable_bytes().begin());
  return aligned;
}

absl::StatusOr<TensorMap> LoadSafetensors(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const SafetensorsFile file, SafetensorsFile::Open(path));
  TensorMap tensors;
  for (const std::string& name : file.names()) {
    NPUKIT_ASSIGN_OR_RETURN(tensors[name], file.Get(name));
  }
  return tensors;
}

absl::Status SaveSafetensors(const std::string& path, const TensorMap& tensors) {
  std::vector<std::pair<std::string, TensorType>> types;
  for (const auto& [name, tensor] : tensors) types.emplace_back(name, tensor.type());
  return SaveSafetensors(path, std::move(types),
                         [&](const std::string& name) { return tensors.at(name); });
}

absl::Status SaveSafetensors(
    const std::string& path, std::vector<std::pair<std::string, TensorType>> types,
    const std::function<absl::StatusOr<Tensor>(const std::string& name)>& produce) {
  // The format allows no gaps, so order is what keeps each tensor aligned.
  std::ranges::stable_sort(types, std::greater<>(),
                           [](const auto& entry) { return NaturalAlignment(entry.second); });
  std::string header = R"({"__metadata__":{"format":"pt"})";
  int64_t offset = 0;
  for (const auto& [name, type] : types) {
    const Json entry =
        Json::Object({{"dtype", absl::AsciiStrToUpper(NameOf(type.dtype))},
                      {"shape", Json::ArrayOf(type.shape)},
                      {"data_offsets", Json::Array({offset, offset + type.bytes()})}});
    absl::StrAppend(&header, ",", Json(name).Dump(), ":", entry.Dump());
    offset += type.bytes();
  }
  header += '}';
  header.append(-(std::ssize(header) + kLengthBytes) & (kAlignment - 1), ' ');

  NPUKIT_ASSIGN_OR_RETURN(const auto file, AtomicFile::Create(path));
  const uint64_t length = header.size();
  NPUKIT_RETURN_IF_ERROR(file->Append(std::as_bytes(std::span(&length, 1))));
  NPUKIT_RETURN_IF_ERROR(file->Append(header));
  for (const auto& [name, type] : types) {
    NPUKIT_ASSIGN_OR_RETURN(const Tensor tensor, produce(name));
    if (tensor.type() != type) {
      return InvalidArgument("tensor ", name, " is ", ToString(tensor.type()), ", not ",
                             ToString(type));
    }
    NPUKIT_RETURN_IF_ERROR(file->Append(tensor.bytes()));
  }
  return file->Commit();
}

}  // namespace npukit
