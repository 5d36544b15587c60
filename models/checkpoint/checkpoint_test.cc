#include "models/checkpoint/checkpoint.h"

#include <cmath>
#include <vector>

#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sdk/tensor/safetensors.h"

namespace npukit {
namespace {

class CheckpointTest : public testing::Test {
 protected:
  void Write(const char* name, std::string_view text) {
    ASSERT_OK(WriteFile(JoinPath(folder_, name), text));
  }
  void Save(const char* name, const TensorMap& tensors) {
    ASSERT_OK(SaveSafetensors(JoinPath(folder_, name), tensors));
  }

  std::string folder_ = MakeScratchDirectory();
  Tensor pair_ = Tensor::FromFloats({2}, std::vector<float>{1, 2});
};

TEST_F(CheckpointTest, ReadsTheShardsOfTheIndexAndNoStrayFile) {
  Write("config.json", "{}");
  Write("model.safetensors.index.json",
        R"({"weight_map": {"x.a": "part one.st", "x.b": "weights-2.safetensors"}})");
  Save("part one.st", {{"x.a", pair_.As(DType::kF16)}});
  Save("weights-2.safetensors", {{"x.b", pair_.As(DType::kBF16)}});
  Write("consolidated.safetensors", "not weights");
  ASSERT_OK_AND_ASSIGN(const Checkpoint checkpoint, Checkpoint::Open(folder_));
  EXPECT_EQ(checkpoint.FindPrefix({"b"}, "model."), "x.");
  for (const char* name : {"x.a", "x.b"})
    EXPECT_EQ(checkpoint.Get(name, pair_.type(), {})->Materialize()->ToFloats(), pair_.ToFloats());
}

TEST_F(CheckpointTest, NamesWhatIsWrong) {
  EXPECT_ERROR(Checkpoint::Open(folder_), "config.json: No such file");
  Write("config.json", "{}");
  EXPECT_ERROR(Checkpoint::Open(folder_),
               "model.safetensors or model.safetensors.index.json is missing");
  Write("pytorch_model.bin", "");
  EXPECT_ERROR(Checkpoint::Open(folder_), "save the model as safetensors");
  Write("model.safetensors.index.json", R"({"weight_map": {"a": "../other"}})");
  EXPECT_ERROR(Checkpoint::Open(folder_), "inside the folder");
  Write("model.safetensors.index.json", R"({"weight_map": {"a": "lost"}})");
  EXPECT_ERROR(Checkpoint::Open(folder_), "lost: No such file");
  Save("model.safetensors", {{"a", pair_}, {"int", pair_.As(DType::kI8)}});
  ASSERT_OK_AND_ASSIGN(const Checkpoint checkpoint, Checkpoint::Open(folder_));
  EXPECT_ERROR(checkpoint.Get("b", pair_.type(), {}), "tensor b [2] is missing");
  EXPECT_ERROR(checkpoint.Get("a", {DType::kF32, {3}}, {}),
               "tensor a has shape [2], but config.json implies [3]");
  EXPECT_ERROR(checkpoint.Get("int", pair_.type(), {}), "tensor int is i8");
}

TEST_F(CheckpointTest, SeededWeightsHaveTheirMomentsAndFollowSeedAndName) {
  const auto draw = [](uint64_t seed, const char* name) {
    return Checkpoint::Seeded(Json(), seed)
        .Get(name, {DType::kF32, {10000}}, {1, 0.5})
        ->Materialize()
        ->ToFloats();
  };
  double sum = 0;
  double squares = 0;
  for (const double value : draw(1, "a")) {
    sum += value;
    squares += (value - 1) * (value - 1);
  }
  EXPECT_NEAR(sum / 10000, 1, 0.02);
  EXPECT_NEAR(std::sqrt(squares / 10000), 0.5, 0.02);
  EXPECT_EQ(draw(1, "a"), draw(1, "a"));
  EXPECT_NE(draw(1, "a"), draw(2, "a"));
  EXPECT_NE(draw(1, "a"), draw(1, "b"));
}

}  // namespace
}  // namespace npukit
