// Windows and OS/2 bitmaps: with a palette, run-length coded or not, or of 16 to 32 bits a pixel.
#include <algorithm>
#include <array>

#include "models/image/codecs.h"
#include "sdk/base/status.h"

namespace npukit {

namespace {

constexpr size_t kFileHeaderBytes = 14;
// The sizes of the header that follows: OS/2's, and the first of Windows's.
constexpr uint32_t kCoreHeaderBytes = 12;
constexpr uint32_t kInfoHeaderBytes = 40;

// Compressions.
constexpr uint32_t kPlain = 0;
constexpr uint32_t kRunsOf8Bits = 1;
constexpr uint32_t kRunsOf4Bits = 2;
constexpr uint32_t kMasked = 3;

absl::Status Corrupt() { return InvalidArgument("the BMP image is corrupt or truncated"); }

class BmpReader {
 public:
  explicit BmpReader(std::string_view file) : file_(file) {}

  absl::StatusOr<Image> Read() && {
    NPUKIT_RETURN_IF_ERROR(ReadHeader());
    NPUKIT_RETURN_IF_ERROR(compression_ == kPlain || compression_ == kMasked ? ReadRows()
                                                                             : ReadRuns());
    return std::move(image_);
  }

 private:
  // Little-endian. Bytes past the end of the file are zeros.
  uint32_t Number(size_t at, size_t bytes) const {
    uint32_t value = 0;
    while (bytes-- > 0)
      value =
          value << 8 | (at + bytes < file_.size() ? static_cast<uint8_t>(file_[at + bytes]) : 0);
    return value;
  }

  absl::Status ReadHeader() {
    const size_t header = Number(kFileHeaderBytes, 4);
    const bool is_core = header == kCoreHeaderBytes;
    if ((!is_core && header < kInfoHeaderBytes) || kFileHeaderBytes + header > file_.size())
      return Corrupt();
    const int64_t height = static_cast<int32_t>(is_core ? Number(20, 2) : Number(22, 4));
    size_ = {std::abs(height), static_cast<int32_t>(Number(18, is_core ? 2 : 4))};
    NPUKIT_RETURN_IF_ERROR(ValidateImageSize(size_));
    top_down_ = height < 0;
    bits_ = Number(is_core ? 24 : 28, 2);
    compression_ = is_core ? kPlain : Number(30, 4);
    const bool has_colours = bits_ == 16 || bits_ == 24 || bits_ == 32;
    const bool is_known =
        compression_ == kPlain    ? has_colours || bits_ == 1 || bits_ == 4 || bits_ == 8
        : compression_ == kMasked ? has_colours
                                  : (compression_ == kRunsOf8Bits && bits_ == 8) ||
                                        (compression_ == kRunsOf4Bits && bits_ == 4);
    if (!is_known) {
      return InvalidArgument("the BMP image has ", bits_, " bits a pixel with compression ",
                             compression_, "; convert it to PNG");
    }
    if (bits_ == 16) masks_ = {0x7C00, 0x3E0, 0x1F};
    if (compression_ == kMasked) masks_ = {Number(54, 4), Number(58, 4), Number(62, 4)};
    if (std::ranges::count(masks_, 0) > 0) return Corrupt();

    palette_ = kFileHeaderBytes + header;
    entry_bytes_ = is_core ? 3 : 4;
    colours_ = has_colours ? 0 : is_core || Number(46, 4) == 0 ? 1 << bits_ : Number(46, 4);
    // Some writers leave the palette out of this offset.
    data_ = Number(10, 4);
    if (data_ == palette_) data_ += entry_bytes_ * colours_;
    return data_ < palette_ || data_ >= file_.size() ? Corrupt() : absl::OkStatus();
  }

  // `row` counts in the file's order. Pixels outside the picture are dropped.
  void Paint(int64_t row, int64_t x, uint32_t value) {
    if (row >= size_.height || x >= size_.width) return;
    if (bits_ <= 8) value = value < colours_ ? Number(palette_ + entry_bytes_ * value, 3) : 0;
    uint8_t* pixel = image_.at(top_down_ ? row : size_.height - 1 - row, x);
    for (const uint32_t mask : masks_) *pixel++ = uint64_t{value & mask} * 255 / mask;
  }

  // Pixel `index` of those that start at `at`. Within a byte, the first has the highest bits.
  uint32_t Pixel(size_t at, int64_t index) const {
    const int64_t bit = index * bits_;
    if (bits_ >= 8) return Number(at + bit / 8, bits_ / 8);
    return Number(at + bit / 8, 1) >> (8 - bits_ - bit % 8) & ((1 << bits_) - 1);
  }

  absl::Status ReadRows() {
    const size_t stride = (size_.width * bits_ + 31) / 32 * 4;
    if (data_ + (size_.height - 1) * stride + (size_.width * bits_ + 7) / 8 > file_.size())
      return Corrupt();
    image_ = Image::Black(size_);
    for (int64_t row = 0; row < size_.height; ++row) {
      for (int64_t x = 0; x < size_.width; ++x) Paint(row, x, Pixel(data_ + row * stride, x));
    }
    return absl::OkStatus();
  }

  // Pairs of a count and a byte to repeat. After a count of 0, the byte ends a row (0) or the
  // picture (1), moves on (2), or counts the pixels that follow as they are.
  absl::Status ReadRuns() {
    image_ = Image::Black(size_);
    for (int64_t i = 0; i < size_.area(); ++i) Paint(i / size_.width, i % size_.width, 0);
    int64_t row = 0;
    int64_t x = 0;
    for (size_t at = data_; row < size_.height - 1 || (row < size_.height && x < size_.width);) {
      if (at + 2 > file_.size()) return Corrupt();
      const uint32_t count = Number(at, 1);
      const uint32_t code = Number(at + 1, 1);
      at += 2;
      if (count > 0) {
        for (uint32_t i = 0; i < count; ++i) Paint(row, x++, Pixel(at - 1, i % (8 / bits_)));
      } else if (code == 0) {
        ++row;
        x = 0;
      } else if (code == 1) {
        break;
      } else if (code == 2) {
        x += Number(at, 1);
        row += Number(at + 1, 1);
        at += 2;
      } else {
        for (uint32_t i = 0; i < code; ++i) Paint(row, x++, Pixel(at, i));
        at += (code * bits_ + 15) / 16 * 2;
        if (at > file_.size()) return Corrupt();
      }
    }
    return absl::OkStatus();
  }

  std::string_view file_;
  ImageSize size_;
  bool top_down_ = false;
  uint32_t bits_ = 0;
  uint32_t compression_ = kPlain;
  // Of red, green and blue.
  std::array<uint32_t, 3> masks_ = {0xFF0000, 0xFF00, 0xFF};
  // Offsets in the file.
  size_t palette_ = 0;
  size_t data_ = 0;
  size_t entry_bytes_ = 0;
  size_t colours_ = 0;
  Image image_;
};

}  // namespace

absl::StatusOr<StoredImage> DecodeBmp(std::string_view bytes) {
  NPUKIT_ASSIGN_OR_RETURN(Image image, BmpReader(bytes).Read());
  return StoredImage{std::move(image)};
}

}  // namespace npukit
