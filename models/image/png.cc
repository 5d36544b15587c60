#include "libpng16/png.h"

#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <span>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "models/image/codecs.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

// Each text chunk may inflate to libpng's limit of 8 MB.
constexpr int kMaxTextChunks = 64;

// ImageMagick stores EXIF as text: three lines of heading, then hexadecimal.
std::string ParseRawProfile(std::string_view text) {
  const std::vector<std::string_view> lines = absl::StrSplit(text, absl::MaxSplits('\n', 3));
  std::string bytes;
  return absl::HexStringToBytes(absl::StrReplaceAll(lines.back(), {{"\n", ""}}), &bytes) ? bytes
                                                                                         : "";
}

// Pillow clips 16-bit grey at 255, though it scales every other 16-bit type. This takes pixels of
// two big-endian bytes at the start of each row, and spreads them in place.
void ClipWideGrey(Image& image) {
  for (int64_t y = 0; y < image.size.height; ++y) {
    const uint8_t* wide = image.at(y, 0);
    for (int64_t x = image.size.width - 1; x >= 0; --x) {
      const uint8_t grey = wide[2 * x] != 0 ? 255 : wide[2 * x + 1];
      std::fill_n(image.at(y, x), Image::kChannels, grey);
    }
  }
}

// libpng reports an error by a long jump, so whatever has a destructor is a member.
class PngReader {
 public:
  explicit PngReader(std::string_view bytes)
      : unread_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Fail, IgnoreWarning)),
        info_(png_create_info_struct(png_)) {
    CHECK(info_ != nullptr);
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  absl::StatusOr<StoredImage> Read() {
    if (setjmp(png_jmpbuf(png_)) == 0) Decode();
    // What follows the pixels is read only for its metadata, so damage there does no harm.
    if (!has_pixels_) return status_;
    ReadMetadata();
    return std::move(result_);
  }

 private:
  static PngReader& Self(png_structp png) {
    return *static_cast<PngReader*>(png_get_error_ptr(png));
  }

  static void Fail(png_structp png, const char* message) {
    Self(png).status_.Update(InvalidArgument("the PNG image is corrupt: ", message));
    png_longjmp(png, 1);
  }

  static void IgnoreWarning(png_structp, const char*) {}

  static void Supply(png_structp png, png_bytep target, size_t count) {
    PngReader& self = Self(png);
    if (count > self.unread_.size()) {
      self.status_ = InvalidArgument("the PNG image is truncated");
      png_longjmp(png, 1);
    }
    std::memcpy(target, self.unread_.data(), count);
    self.unread_.remove_prefix(count);
  }

  void Decode() {
    png_set_read_fn(png_, nullptr, Supply);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_cache_max(png_, kMaxTextChunks);
    png_read_info(png_, info_);
    const ImageSize size{.height = png_get_image_height(png_, info_),
                         .width = png_get_image_width(png_, info_)};
    status_ = ValidateImageSize(size);
    if (!status_.ok()) return;

    const bool wide_grey = png_get_color_type(png_, info_) == PNG_COLOR_TYPE_GRAY &&
                           png_get_bit_depth(png_, info_) == 16;
    if (!wide_grey) {
      png_set_expand(png_);
      png_set_strip_16(png_);
      png_set_strip_alpha(png_);
      png_set_gray_to_rgb(png_);
    }
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    CHECK_LE(png_get_rowbytes(png_, info_), size.width * Image::kChannels);
    result_.image = Image::Black(size);
    for (int pass = 0; pass < passes; ++pass) {
      for (int64_t y = 0; y < size.height; ++y) png_read_row(png_, result_.image.at(y, 0), nullptr);
    }
    if (wide_grey) ClipWideGrey(result_.image);
    has_pixels_ = true;
    png_read_end(png_, info_);
  }

  void ReadMetadata() {
    png_textp texts = nullptr;
    const int count = png_get_text(png_, info_, &texts, nullptr);
    for (const png_text& text : std::span(texts, count)) {
      const std::string_view key = text.key;
      if (key == "XML:com.adobe.xmp") result_.xmp = text.text;
      if (key == "Raw profile type exif") result_.exif = ParseRawProfile(text.text);
    }
    png_bytep exif = nullptr;
    png_uint_32 bytes = 0;
    if (png_get_eXIf_1(png_, info_, &bytes, &exif) != 0) result_.exif.assign(exif, exif + bytes);
  }

  std::string_view unread_;
  absl::Status status_;
  png_structp png_;
  png_infop info_;
  bool has_pixels_ = false;
  StoredImage result_;
};

}  // namespace

absl::StatusOr<StoredImage> DecodePng(std::string_view bytes) { return PngReader(bytes).Read(); }

}  // namespace npukit
