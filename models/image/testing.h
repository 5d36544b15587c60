// For the tests of images and their processors: what tools/goldens/image.py recorded from Pillow
// and transformers.
#ifndef NPUKIT_MODELS_IMAGE_TESTING_H_
#define NPUKIT_MODELS_IMAGE_TESTING_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/image/decode.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/json.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/safetensors.h"
#include "zlib.h"

namespace npukit {

inline constexpr std::string_view kFolder = "models/image/testdata";

inline Json Cases(std::string_view kind) {
  return (*Json::Load(JoinPath(kFolder, "goldens.json")))[kind];
}

inline Tensor Golden(const std::string& name) {
  static const auto kFile = SafetensorsFile::Open(JoinPath(kFolder, "goldens.safetensors"));
  return kFile.value().Get(name).value();
}

template <typename T>
int64_t Crc(const std::vector<T>& values) {
  return crc32(0, reinterpret_cast<const Bytef*>(values.data()), values.size() * sizeof(T));
}

inline ImageSize SizeFrom(const Json& list) { return {list.at(0).as_int(), list.at(1).as_int()}; }

// The golden maker has the same generator. Noise leaves an error of resampling nowhere to hide.
inline Image Noise(ImageSize size) {
  Image image = Image::Black(size);
  uint32_t state = 1;
  for (uint8_t& byte : image.pixels) byte = (state = state * 1664525 + 1013904223) >> 24;
  return image;
}

inline std::string FolderWith(std::string_view file, std::string_view contents) {
  std::string folder = MakeScratchDirectory();
  EXPECT_OK(WriteFile(JoinPath(folder, file), contents));
  return folder;
}

template <typename Processor>
void ExpectPixelsOfTransformers(const Json& cases) {
  ASSERT_GE(cases.size(), 3);
  for (const Json& each : cases.items()) {
    SCOPED_TRACE(each["config"].Dump());
    ASSERT_OK_AND_ASSIGN(
        const Processor processor,
        Processor::Load(FolderWith(each["file"].as_string(), each["config"].Dump())));
    for (const Json& result : each["results"].items()) {
      const Json& input = result["input"];
      ASSERT_OK_AND_ASSIGN(const Image image, input.is_string()
                                                  ? LoadImage(JoinPath(kFolder, input.as_string()))
                                                  : Noise(SizeFrom(input)));
      if (result.contains("refused")) {
        EXPECT_FALSE(processor.Process(image).ok()) << input.Dump();
        continue;
      }
      ASSERT_OK_AND_ASSIGN(const Tensor pixels, processor.Process(image));
      EXPECT_EQ(Json::ArrayOf(pixels.shape()), result["shape"]) << input.Dump();
      EXPECT_EQ(Crc(pixels.ToFloats()), result["crc"].as_int()) << input.Dump();
    }
    EXPECT_ERROR(processor.Process({}), "at least 1");
    EXPECT_ERROR(processor.Process({.size = {2, 2}, .pixels = {0}}), "takes 12");
  }
}

}  // namespace npukit

#endif  // NPUKIT_MODELS_IMAGE_TESTING_H_
