#include "sdk/tensor/safetensors.h"

#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

std::string WriteRaw(std::string_view header, std::string_view data) {
  std::string path = JoinPath(MakeScratchDirectory(), "t.safetensors");
  const uint64_t length = header.size();
  EXPECT_OK(WriteFile(
      path,
      absl::StrCat(std::string_view(reinterpret_cast<const char*>(&length), 8), header, data)));
  return path;
}

TEST(SafetensorsTest, RoundTripsMixedTypes) {
  const std::string path = JoinPath(MakeScratchDirectory(), "t.safetensors");
  const Tensor values = Tensor::FromFloats({3, 1}, std::vector<float>{1, 2, 96});
  const TensorMap saved = {{"a\"", values.As(DType::kU8)},
                           {"b", values.As(DType::kBF16)},
                           {"c", values.Row(1).Reshaped({})},
                           {"empty", Tensor()}};
  ASSERT_OK(SaveSafetensors(path, saved));
  ASSERT_OK_AND_ASSIGN(const TensorMap loaded, LoadSafetensors(path));
  ASSERT_EQ(loaded.size(), saved.size());
  for (const auto& [name, tensor] : saved) {
    EXPECT_EQ(loaded.at(name).type(), tensor.type());
    EXPECT_EQ(loaded.at(name).ToFloats(), tensor.ToFloats());
  }
}

TEST(SafetensorsTest, ReadsUnalignedDataBesideUnknownTypes) {
  const std::string path = WriteRaw(R"({"x":{"dtype":"F4","shape":[1],"data_offsets":[0,1]},)"
                                    R"("y":{"dtype":"I32","shape":[1],"data_offsets":[1,5]}} )",
                                    "_\x01\x01\x01\x01");
  ASSERT_OK_AND_ASSIGN(const auto file, SafetensorsFile::Open(path));
  EXPECT_EQ(file.Get("y")->values<int32_t>()[0], 0x01010101);
  EXPECT_ERROR(file.Get("x"), "F4");
  EXPECT_ERROR(file.Get("z"), "no tensor z");
}

TEST(SafetensorsTest, NamesWhatIsWrong) {
  const auto open = [](std::string_view shape, std::string_view offsets) {
    return SafetensorsFile::Open(WriteRaw(absl::StrCat(R"({"x":{"dtype":"F32","shape":)", shape,
                                                       R"(,"data_offsets":)", offsets, "}}"),
                                          "1234"));
  };
  EXPECT_ERROR(open("[2]", "[0,8]"), "truncated");
  EXPECT_ERROR(open("[2]", "[0,4]"), "spans 4 bytes");
  EXPECT_ERROR(open("[1]", "[-4,0]"), "data_offsets");
  EXPECT_ERROR(open("[4294967296,4294967296]", "[0,0]"), "2^44");
}

TEST(SafetensorsTest, RefusesMoreTensorsThanData) {
  const std::string entry = R"({"dtype":"F32","shape":[1],"data_offsets":[0,4]})";
  EXPECT_ERROR(LoadSafetensors(WriteRaw(R"({"x":)" + entry + R"(,"y":)" + entry + "}", "1234")),
               "the tensors overlap");
  const std::string after_gap = R"(,"z":{"dtype":"F32","shape":[1],"data_offsets":[8,12]}})";
  EXPECT_ERROR(LoadSafetensors(
                   WriteRaw(R"({"x":)" + entry + R"(,"y":)" + entry + after_gap, "123456789012")),
               "y starts inside x");
}

}  // namespace
}  // namespace npukit
