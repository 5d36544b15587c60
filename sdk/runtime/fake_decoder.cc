#include "sdk/runtime/fake_decoder.h"

#include <algorithm>
#include <map>
#include <memory>
#include <random>

#include "absl/log/check.h"
#include "sdk/base/checksum.h"
#include "sdk/device/backend.h"
#include "sdk/ir/builder.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

constexpr int64_t kChunk = 3;
constexpr int64_t kRingBlocks = 2;

std::vector<float> Hash(std::span<const int32_t> full, std::span<const int32_t> window,
                        int64_t position) {
  std::minstd_rand random(Checksum(std::as_bytes(full), Checksum(std::as_bytes(window), position)));
  std::vector<float> logits(kFakeVocab);
  for (float& logit : logits) logit = static_cast<float>(random() % 40000) / 10000;
  return logits;
}

struct FakeBuffer final : BackendBuffer {
  absl::Status Write(int64_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, words.mutable_bytes().begin() + offset);
    return absl::OkStatus();
  }
  absl::Status Read(int64_t offset, std::span<std::byte> bytes) override {
    std::ranges::copy(words.bytes().subspan(offset, bytes.size()), bytes.begin());
    return absl::OkStatus();
  }

  Tensor words;
};

class FakeExecutable final : public BackendExecutable {
 public:
  FakeExecutable(const Graph& graph, double& rows_run) : graph_(graph), rows_run_(rows_run) {}

  absl::Status Execute(std::span<BackendBuffer* const> parameters,
                       std::span<BackendBuffer* const> outputs) override {
    for (size_t i = 0; i < parameters.size(); ++i) {
      bound_[graph_.nodes[i].name] =
          static_cast<FakeBuffer*>(parameters[i])->words.mutable_values<int32_t>();
    }
    const int64_t rows = graph_.type(0).dim(0);
    const int64_t tokens = graph_.type(0).dim(1);
    rows_run_ += static_cast<double>(rows);
    for (const std::string_view cache : {signature::kFullCache, signature::kWindowCache}) {
      for (int64_t i = 0; i < rows * tokens; ++i) {
        const int32_t slot = bound_[signature::Slots(cache)][i];
        if (slot >= 0) bound_[absl::StrCat(cache, "ids")][slot] = bound_["input_ids"][i];
      }
    }
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t query = row * tokens + (tokens > 1 ? bound_["last_index"][0] : 0);
      const std::vector<float> logits =
          Hash(Seen(signature::kFullCache, row, query), Seen(signature::kWindowCache, row, query),
               bound_["position_ids"][query]);
      CHECK_OK(outputs[0]->Write(row * kFakeVocab * 4, std::as_bytes(std::span(logits))));
    }
    return absl::OkStatus();
  }

 private:
  std::vector<int32_t> Seen(std::string_view cache, int64_t row, int64_t query) {
    const std::span<int32_t> table = bound_[signature::BlockTable(cache)];
    const std::span<int32_t> span = bound_[signature::Spans(cache)].subspan(2 * query, 2);
    const int64_t width = std::ssize(table) / graph_.type(0).dim(0);
    std::vector<int32_t> ids;
    for (int64_t key = span[0]; key < span[1]; ++key) {
      const int32_t block = table[row * width + key / kFakeBlockSize % width];
      CHECK_GE(block, 0);
      ids.push_back(
          bound_[absl::StrCat(cache, "ids")][block * kFakeBlockSize + key % kFakeBlockSize]);
    }
    return ids;
  }

  const Graph& graph_;
  double& rows_run_;
  std::map<std::string, std::span<int32_t>> bound_;
};

class FakeBackend final : public Backend {
 public:
  static absl::StatusOr<std::unique_ptr<Backend>> Open(const DeviceOptions&) {
    return std::make_unique<FakeBackend>();
  }

  DeviceInfo Describe() const override { return {.name = "fake", .memory_bytes = 1 << 20}; }
  Counters ReadCounters() const override { return {{"seconds", rows_run_}}; }

  absl::StatusOr<std::unique_ptr<BackendBuffer>> CreateBuffer(
      const BufferOptions& options) override {
    auto buffer = std::make_unique<FakeBuffer>();
    buffer->words = Tensor::Zeros({DType::kI32, {options.size / 4}});
    return buffer;
  }

  absl::StatusOr<std::unique_ptr<BackendExecutable>> Compile(const Graph& graph) override {
    return std::make_unique<FakeExecutable>(graph, rows_run_);
  }

 private:
  double rows_run_ = 0;
};

// Only parameters: the device ignores what a graph would compute.
Graph MakeGraph(std::string_view name, int64_t rows, int64_t tokens,
                const FakeDecoderOptions& options) {
  GraphBuilder builder{std::string(name)};
  const auto input = [&](std::string_view input_name, Shape shape) {
    builder.Input(input_name, {DType::kI32, std::move(shape)});
  };
  input(signature::kIds, {rows, tokens});
  input(signature::kPositions, {rows, tokens});
  if (tokens > 1) input(signature::kLastIndex, {1});
  for (const std::string_view cache : {signature::kFullCache, signature::kWindowCache}) {
    const bool full = cache == signature::kFullCache;
    input(signature::Slots(cache), {rows, tokens});
    input(signature::Spans(cache), {rows, tokens, 2});
    input(signature::BlockTable(cache),
          {rows, full ? kFakeMaxSeqLen / kFakeBlockSize : kRingBlocks});
    builder.State(
        absl::StrCat(cache, "ids"),
        {DType::kI32, {full ? options.blocks : options.slots * kRingBlocks, kFakeBlockSize}});
  }
  builder.AddOutput(signature::kLogits,
                    builder.Input("shape_of_logits", {DType::kF32, {rows, kFakeVocab}}));
  return std::move(builder).Finish().value();
}

}  // namespace

Decoder MakeFakeDecoder(const FakeDecoderOptions& options) {
  const Package package{.options = {.batch_size = options.slots,
                                    .decoder_batch_sizes = {1, options.slots},
                                    .max_seq_len = kFakeMaxSeqLen,
                                    .kvcache_block_size = kFakeBlockSize,
                                    .kvcache_num_blocks = options.blocks,
                                    .sliding_window = kFakeWindow},
                        .facts = {.vocab_size = kFakeVocab, .position_limit = 100},
                        .decoder = {.graphs = {MakeGraph(signature::kPrefill, 1, kChunk, options),
                                               MakeGraph(signature::Decode(1), 1, 1, options),
                                               MakeGraph(signature::Decode(options.slots),
                                                         options.slots, 1, options)}}};
  return Decoder::Load(package, Device::Open({BackendApi<&FakeBackend::Open>()}).value()).value();
}

std::vector<float> FakeLogits(std::span<const int32_t> tokens) {
  return Hash(tokens, tokens.last(std::min<size_t>(tokens.size(), kFakeWindow)),
              std::ssize(tokens) - 1);
}

}  // namespace npukit
