// Expected values come from Pillow, through tools/goldens/image.py.
#include <algorithm>
#include <random>

#include "models/image/decode.h"
#include "models/image/resize.h"
#include "models/image/testing.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

std::string EncodedFile(const std::string& name) {
  const Tensor file = Golden(name);
  return {file.values<char>().begin(), file.values<char>().end()};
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
  EXPECT_ERROR(DecodeImage("<html>"), "not a JPEG, PNG, WebP, GIF or BMP");
  EXPECT_ERROR(DecodeImage("RIFF....WEBPVP8 "), "WebP image is corrupt");
  EXPECT_ERROR(DecodeImage("....ftypavif"), "AVIF");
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
  for (const char* name : {"420.jpg", "progressive.jpg", "type6_depth8_interlaced.png",
                           "lossy.webp", "interlaced.gif", "RGB.bmp", "runs8.bmp"}) {
    const std::string file = EncodedFile(name);
    for (size_t size = file.starts_with("RIFF") ? 12 : 4; size + 24 < file.size(); ++size) {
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

}  // namespace
}  // namespace npukit
