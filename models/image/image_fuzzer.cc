// An input is an image file, or a folder that holds one and the settings to process it with. A
// PNG's checksums are mended.
#include "absl/log/check.h"
#include "models/families/gemma3/processor.h"
#include "models/families/idefics3/image_processor.h"
#include "models/families/llava_next/processor.h"
#include "models/families/qwen_vl/image_processor.h"
#include "models/image/decode.h"
#include "sdk/base/status.h"
#include "sdk/tensor/safetensors.h"
#include "tools/dev/fuzzing/folder.h"
#include "tools/dev/fuzzing/fuzzer.h"
#include "zlib.h"

namespace npukit::fuzzing {
namespace {

// After the signature, each chunk is its length, a type of four bytes, its data and a CRC.
std::string WithPngChecksums(std::string file) {
  if (!file.starts_with("\x89PNG")) return file;
  for (size_t at = 8; at + 12 <= file.size();) {
    size_t length = 0;
    for (size_t i = 0; i < 4; ++i) length = length << 8 | static_cast<uint8_t>(file[at + i]);
    if (length > file.size() - at - 12) break;
    const auto crc = crc32_z(0, reinterpret_cast<const Bytef*>(&file[at + 4]), length + 4);
    at += length + 12;
    for (size_t i = 0; i < 4; ++i) file[at - 1 - i] = static_cast<char>(crc >> (8 * i));
  }
  return file;
}

template <typename Processor>
absl::Status Process(const std::string& folder, const Image& image) {
  NPUKIT_ASSIGN_OR_RETURN(const Processor processor, Processor::Load(folder));
  return processor.Process(image).status();
}

}  // namespace

Corpus MakeCorpus() {
  Corpus corpus{.source_folders = {"models/image", "models/families/gemma3",
                                   "models/families/llava_next", "models/families/idefics3",
                                   "models/families/qwen_vl"}};
  const TensorMap goldens = LoadSafetensors("models/image/testdata/goldens.safetensors").value();
  for (const auto& [name, tensor] : goldens) {
    const std::string file(tensor.values<char>().begin(), tensor.values<char>().end());
    if (DecodeImage(file).ok()) corpus.seeds.push_back(file);
  }
  for (const char* settings :
       {R"({"size": {"height": 8, "width": 8}, "resample": 1, "image_std": [0.5, 1, 2]})",
        R"({"size": {"shortest_edge": 6}, "crop_size": 6, "rescale_factor": 0.01,
            "image_grid_pinpoints": [[6, 12], [12, 6], [18, 18]]})",
        R"({"min_pixels": 64, "max_pixels": 900, "patch_size": 3, "merge_size": 2})",
        R"({"size": {"longest_edge": 20}, "max_image_size": {"longest_edge": 8}})"}) {
    corpus.seeds.push_back(
        Pack({{"image", corpus.seeds.front()}, {"preprocessor_config.json", settings}}));
  }
  return corpus;
}

absl::Status Exercise(std::string_view input) {
  Files files = Unpack(input);
  NPUKIT_ASSIGN_OR_RETURN(
      const Image image,
      DecodeImage(WithPngChecksums(files.empty() ? std::string(input) : files["image"])));
  CHECK_OK(ValidateImage(image));
  if (files.empty()) return absl::OkStatus();
  const std::string folder = WriteFolder(files);
  const auto has = [&](std::string_view key) { return input.find(key) != std::string_view::npos; };
  if (has("pinpoints")) return Process<LlavaNextImageProcessor>(folder, image);
  if (has("merge_size")) return Process<qwen_vl::Qwen2VlImageProcessor>(folder, image);
  if (has("max_image_size")) return Process<idefics3::Idefics3ImageProcessor>(folder, image);
  return Process<Gemma3ImageProcessor>(folder, image);
}

}  // namespace npukit::fuzzing
