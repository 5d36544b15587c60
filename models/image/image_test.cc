// Expected values come from Pillow and transformers, through tools/goldens/image.py.
#include <algorithm>
#include <random>

#include "models/families/gemma3/processor.h"
#include "models/families/llava_next/anyres.h"
#include "models/families/llava_next/processor.h"
#include "models/image/decode.h"
#include "models/image/resize.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/safetensors.h"
#include "zlib.h"

namespace npukit {
namespace {

constexpr std::string_view kFolder = "models/image/testdata";

Json Cases(std::string_view kind) { return (*Json::Load(JoinPath(kFolder, "goldens.json")))[kind]; }

Tensor Golden(const std::string& name) {
  static const auto kFile = SafetensorsFile::Open(JoinPath(kFolder, "goldens.safetensors"));
  return kFile.value().Get(name).value();
}

std::string EncodedFile(const std::string& name) {
  const Tensor file = Golden(name);
  return {file.values<char>().begin(), file.values<char>().end()};
}

template <typename T>
int64_t Crc(const std::vector<T>& values) {
  return crc32(0, reinterpret_cast<const Bytef*>(values.data()), values.size() * sizeof(T));
}

ImageSize SizeFrom(const Json& list) { return {list.at(0).as_int(), list.at(1).as_int()}; }

// The golden maker has the same generator. Noise leaves an error of resampling nowhere to hide.
Image Noise(ImageSize size) {
  Image image = Image::Black(size);
  uint32_t state = 1;
  for (uint8_t& byte : image.pixels) byte = (state = state * 1664525 + 1013904223) >> 24;
  return image;
}

std::string FolderWith(std::string_view file, std::string_view contents) {
  std::string folder = MakeScratchDirectory();
  EXPECT_OK(WriteFile(JoinPath(folder, file), contents));
  return folder;
}

TEST(DecodeTest, GivesTheBytesOfLoadImage) {
  const Json cases = Cases("decode");
  ASSERT_GE(cases.size(), 40);
  for (const Json& each : cases.items()) {
    SCOPED_TRACE(each["name"].as_string());
    ASSERT_OK_AND_ASSIGN(const Image image, DecodeImage(EncodedFile(each["name"].as_string())));
    EXPECT_EQ(image.size, SizeFrom(each["size"]));
    EXPECT_EQ(Crc(image.pixels), each["crc"].as_int());
  }
}

TEST(DecodeTest, NamesWhatIsWrong) {
  EXPECT_ERROR(DecodeImage(""), "empty");
  EXPECT_ERROR(DecodeImage("<html>"), "not a JPEG or PNG");
  EXPECT_ERROR(DecodeImage("RIFF....WEBPVP8 "), "WebP");
  EXPECT_ERROR(LoadImage("absent.png"), "absent.png");
  EXPECT_ERROR(LoadImage(JoinPath(kFolder, "goldens.json")), "goldens.json: the file is not");
  EXPECT_ERROR(DecodeImage(EncodedFile("oversized.png")), "20000 pixels wide and 10000 high");
  EXPECT_ERROR(DecodeImage(EncodedFile("oversized.jpg")), "limit of 178956970 pixels");
  EXPECT_ERROR(DecodeImage(EncodedFile("many_scans.jpg")), "limit of 100 scans");

  std::string png = EncodedFile("type2_depth8.png");
  png[png.size() / 2] ^= 1;
  EXPECT_ERROR(DecodeImage(png), "PNG image is corrupt");
  std::string jpeg = EncodedFile("444.jpg");
  jpeg.erase(jpeg.size() - 100, 98);
  EXPECT_ERROR(DecodeImage(jpeg), "JPEG image is corrupt");
}

TEST(DecodeTest, RefusesAFileCutAnywhereInItsPixels) {
  for (const char* name : {"420.jpg", "progressive.jpg", "type6_depth8_interlaced.png"}) {
    const std::string file = EncodedFile(name);
    for (size_t size = 4; size + 24 < file.size(); ++size) {
      EXPECT_ERROR(DecodeImage(file.substr(0, size)), "truncated") << name << " at " << size;
    }
  }
}

TEST(DecodeTest, DamageGivesAnErrorOrAWholeImage) {
  std::mt19937 random(1);
  const Json cases = Cases("decode");
  for (const Json& each : cases.items()) {
    for (int trial = 0; trial < 40; ++trial) {
      std::string file = EncodedFile(each["name"].as_string());
      file[random() % file.size()] = static_cast<char>(random());
      if (const absl::StatusOr<Image> image = DecodeImage(file); image.ok()) {
        EXPECT_OK(ValidateImage(*image));
      } else {
        EXPECT_EQ(image.status().code(), absl::StatusCode::kInvalidArgument);
      }
    }
  }
}

TEST(ResizeTest, GivesTheBytesOfPillowWithEveryFilter) {
  const Json cases = Cases("resize");
  ASSERT_GE(cases.size(), 20);
  for (const Json& each : cases.items()) {
    const Image source = Noise(SizeFrom(each["from"]));
    for (int filter = 0; filter <= static_cast<int>(Filter::kHamming); ++filter) {
      EXPECT_EQ(Crc(Resize(source, SizeFrom(each["to"]), static_cast<Filter>(filter)).pixels),
                each["crcs"].at(filter).as_int())
          << each.Dump() << " with filter " << filter;
    }
  }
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
      ASSERT_OK_AND_ASSIGN(const Tensor pixels, processor.Process(image));
      EXPECT_EQ(Json::ArrayOf(pixels.shape()), result["shape"]) << input.Dump();
      EXPECT_EQ(Crc(pixels.ToFloats()), result["crc"].as_int()) << input.Dump();
    }
    EXPECT_ERROR(processor.Process({}), "at least 1");
    EXPECT_ERROR(processor.Process({.size = {2, 2}, .pixels = {0}}), "takes 12");
  }
}

TEST(ProcessorTest, LlavaNextGivesTheFloatsOfTransformers) {
  ExpectPixelsOfTransformers<LlavaNextImageProcessor>(Cases("llava_next"));
}

TEST(ProcessorTest, Gemma3GivesTheFloatsOfTransformers) {
  ExpectPixelsOfTransformers<Gemma3ImageProcessor>(Cases("gemma3"));
}

TEST(ProcessorTest, NamesABadSetting) {
  using Case = std::pair<const char*, const char*>;
  for (const auto& [config, message] : std::vector<Case>{
           {R"({"do_pan_and_scan": true})", "`do_pan_and_scan` is true"},
           {R"({"do_resize": false})", "`do_resize`"},
           {R"({"size": {"height": 8, "width": 9}})", "square"},
           {R"({"size": {"shortest_edge": 8}})", "`size.shortest_edge`"},
           {R"({"size": 100000})", "from 1 to 8192"},
           {R"({"size": []})", "square"},
           {R"({"resample": 6})", "`resample` is 6"},
           {R"({"image_mean": [0, 1]})", "`image_mean`"},
           {R"({"image_std": [1, 0, 1]})", "must not be zero"},
       }) {
    EXPECT_ERROR(Gemma3ImageProcessor::Load(FolderWith("preprocessor_config.json", config)),
                 message);
  }
  for (const auto& [config, message] : std::vector<Case>{
           {R"({"size": 300, "crop_size": 336})", "equal to `crop_size`, 336"},
           {R"({"image_grid_pinpoints": [[224, 300]]})", "multiples of the tile size, 224"},
           {R"({"image_grid_pinpoints": [224, 224]})", "`image_grid_pinpoints`"},
           {R"({"image_grid_pinpoints": []})", "`image_grid_pinpoints`"},
       }) {
    EXPECT_ERROR(LlavaNextImageProcessor::Load(FolderWith("preprocessor_config.json", config)),
                 message);
  }
  EXPECT_ERROR(Gemma3ImageProcessor::Load(FolderWith("processor_config.json", "{}")),
               "no preprocessor_config.json");
}

TEST(AnyresTest, PacksFeaturesAsTheModelDoes) {
  const Json cases = Cases("anyres");
  ASSERT_GE(cases.size(), 2);
  for (const Json& each : cases.items()) {
    const Settings config(each, "golden");
    const AnyresGrids grids = ReadAnyresGrids(config, config.Size("tile_size"));
    const Tensor sweep = Golden(config.String("sweep"));
    ASSERT_GE(sweep.dim(0), 200);
    for (int64_t i = 0; i < sweep.dim(0); ++i) {
      const std::span<const int64_t> row = sweep.values<int64_t>().subspan(i * 5, 5);
      ASSERT_OK_AND_ASSIGN(const AnyresLayout layout,
                           LayOutAnyres(grids, config.Size("patch_size"), {row[0], row[1]}));
      EXPECT_EQ(Shape({row[0], row[1], layout.tiles, std::ssize(layout.order), Crc(layout.order)}),
                Shape(row.begin(), row.end()));
    }
    EXPECT_ERROR(LayOutAnyres(grids, 1, {0, 5}), "at least 1");
  }
}

}  // namespace
}  // namespace npukit
