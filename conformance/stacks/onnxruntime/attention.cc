#include "conformance/stacks/onnxruntime/attention.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace npukit::ort {
namespace {

// Queries with the same span run together, up to about this many scores.
constexpr int64_t kMaxScores = int64_t{1} << 22;

enum AttentionOperand { kQuery, kKey, kValue, kSpans, kBias, kBlockTable };

int32_t ReadInt(const std::byte* data, int64_t index) {
  int32_t value = 0;
  std::memcpy(&value, data + index * sizeof(value), sizeof(value));
  return value;
}

int64_t RowBytes(const Type& type) { return type.shape.at(3) * ElementBytes(type.dtype); }

void Append(std::vector<std::byte>& bytes, const std::byte* data, int64_t size) {
  bytes.insert(bytes.end(), data, data + size);
}

// The keys from `start` up to `end`, or the queries.
struct Range {
  int64_t start = 0;
  int64_t end = 0;

  int64_t size() const { return end - start; }
  bool operator==(const Range&) const = default;
};

// Unmasked attention of one KV head: queries [N,D], keys [S,D], values [S,V] and any bias [N,S].
Session BuildHead(const Runtime& runtime, const Graph& graph, const Node& node) {
  ModelBuilder model(runtime);
  const auto input = [&](AttentionOperand operand) {
    const Type& type = graph.OperandType(node, operand);
    const Shape shape = {kDynamic, operand == kBias ? kDynamic : type.shape.at(3)};
    return model.Cast(model.Input({type.dtype, shape}), type.dtype, NPUKIT_F32);
  };
  const Name queries = input(kQuery);
  const Name keys = input(kKey);
  const Name values = input(kValue);
  Name scores =
      model.Op("Gemm", {queries, keys}, {{"transB", int64_t{1}}, {"alpha", node.Float("scale")}});
  if (node.Float("softcap") > 0) {
    const Name cap = model.Float(node.Float("softcap"));
    scores = model.Op("Mul", {model.Op("Tanh", {model.Op("Div", {scores, cap})}), cap});
  }
  if (node.operands.at(kBias) != kAbsent) scores = model.Op("Add", {scores, input(kBias)});
  const Name result = model.Op("MatMul", {model.Op("Softmax", {scores}), values});
  model.Output(model.Cast(result, NPUKIT_F32, node.type.dtype),
               {node.type.dtype, {kDynamic, node.type.shape.at(3)}});
  return std::move(model).Build();
}

// Gives each query exactly the keys of its span, so there is no mask and the cost follows the
// spans.
class Attention : public Step {
 public:
  Attention(const Runtime& runtime, const Graph& graph, int32_t index)
      : graph_(graph),
        node_(graph.nodes[index]),
        index_(index),
        paged_(node_.op == "paged_attention"),
        tokens_(node_.type.shape.at(1)),
        heads_(node_.type.shape.at(2)),
        kv_heads_(TypeOf(kKey).shape.at(paged_ ? 1 : 2)),
        group_(heads_ / kv_heads_),
        session_(BuildHead(runtime, graph, node_)) {}

  void Run(const Addresses& values) override {
    // A query that sees no key keeps these zeros.
    std::memset(values[index_], 0, node_.type.Bytes());
    for (int64_t batch = 0; batch < node_.type.shape[0]; ++batch) {
      std::vector<Range> spans(tokens_);
      for (int64_t token = 0; token < tokens_; ++token) spans[token] = Span(values, batch, token);
      for (int64_t token = 0; token < tokens_;) token = RunOverlapping(values, batch, spans, token);
    }
  }

 private:
  // A dense copy of some keys and values of one KV head.
  struct Window {
    int64_t batch;
    int64_t kv_head;
    Range range;
    std::vector<std::byte> keys;
    std::vector<std::byte> values;
  };

  bool Has(AttentionOperand operand) const { return node_.operands.at(operand) != kAbsent; }
  const Type& TypeOf(AttentionOperand operand) const { return graph_.OperandType(node_, operand); }
  const std::byte* Data(const Addresses& values, AttentionOperand operand) const {
    return values.at(node_.operands.at(operand));
  }

  Range Span(const Addresses& values, int64_t batch, int64_t token) const {
    const Shape& keys = TypeOf(kKey).shape;
    if (!Has(kSpans)) return {0, keys[1]};
    const int64_t at = 2 * (batch * tokens_ + token);
    Range span = {ReadInt(Data(values, kSpans), at), ReadInt(Data(values, kSpans), at + 1)};
    if (!paged_) span = {std::max<int64_t>(span.start, 0), std::min(span.end, keys[1])};
    if (span.size() <= 0) return {};
    if (span.start < 0 || (paged_ && span.size() > TypeOf(kBlockTable).shape.at(1) * keys[2]) ||
        (Has(kBias) && span.end > TypeOf(kBias).shape.at(3))) {
      throw Error(NPUKIT_INVALID_ARGUMENT, node_.op + ": the span " + std::to_string(span.start) +
                                               ":" + std::to_string(span.end) +
                                               " does not fit the block table or the bias");
    }
    return span;
  }

  // The row of the key and value operands that holds `key`.
  int64_t Row(const Addresses& values, const Window& window, int64_t key) const {
    const Shape& shape = TypeOf(kKey).shape;
    if (!paged_) return (window.batch * shape[1] + key) * kv_heads_ + window.kv_head;
    const int64_t length = shape[2];
    const int64_t width = TypeOf(kBlockTable).shape.at(1);
    const int64_t block =
        ReadInt(Data(values, kBlockTable), window.batch * width + key / length % width);
    if (block < 0 || block >= shape[0]) {
      throw Error(NPUKIT_INVALID_ARGUMENT,
                  "paged_attention: block " + std::to_string(block) + " is outside the pool");
    }
    return (block * kv_heads_ + window.kv_head) * length + key % length;
  }

  void Fill(const Addresses& values, Window& window) const {
    const int64_t key_bytes = RowBytes(TypeOf(kKey));
    const int64_t value_bytes = RowBytes(TypeOf(kValue));
    window.keys.reserve(window.range.size() * key_bytes);
    window.values.reserve(window.range.size() * value_bytes);
    for (int64_t key = window.range.start; key < window.range.end; ++key) {
      const int64_t row = Row(values, window, key);
      Append(window.keys, Data(values, kKey) + row * key_bytes, key_bytes);
      Append(window.values, Data(values, kValue) + row * value_bytes, value_bytes);
    }
  }

  // Runs the queries from `first` on whose spans join into one range, so that they share one copy
  // of its keys. Returns the next query.
  int64_t RunOverlapping(const Addresses& values, int64_t batch, const std::vector<Range>& spans,
                         int64_t first) {
    Range range = spans[first];
    int64_t end = first + 1;
    if (range.size() == 0) return end;
    for (; end < tokens_; ++end) {
      const Range span = spans[end];
      if (span.size() == 0 || span.start > range.end || span.end < range.start) break;
      range = {std::min(range.start, span.start), std::max(range.end, span.end)};
    }
    for (int64_t kv_head = 0; kv_head < kv_heads_; ++kv_head) {
      Window window = {.batch = batch, .kv_head = kv_head, .range = range};
      Fill(values, window);
      for (Range queries = {first, first}; queries.end < end; queries.start = queries.end) {
        const Range span = spans[queries.start];
        do {
          ++queries.end;
        } while (queries.end < end && spans[queries.end] == span &&
                 queries.size() * group_ * span.size() < kMaxScores);
        RunQueries(values, window, queries, span);
      }
    }
    return end;
  }

  std::vector<std::byte> CopyBias(const Addresses& values, const Window& window, Range queries,
                                  Range span) const {
    const auto& [dtype, shape] = TypeOf(kBias);
    const int64_t first_head =
        (shape[0] == 1 ? 0 : window.batch) * heads_ + window.kv_head * group_;
    std::vector<std::byte> bias;
    for (int64_t token = queries.start; token < queries.end; ++token) {
      for (int64_t head = first_head; head < first_head + group_; ++head) {
        const int64_t at = (head * tokens_ + token) * shape[3] + span.start;
        Append(bias, Data(values, kBias) + at * ElementBytes(dtype),
               span.size() * ElementBytes(dtype));
      }
    }
    return bias;
  }

  // Runs the query heads of the window's KV head, for queries that all see `span`.
  void RunQueries(const Addresses& values, Window& window, Range queries, Range span) {
    const auto first_row = [&](int64_t token) {
      return (window.batch * tokens_ + token) * heads_ + window.kv_head * group_;
    };
    const auto matrix = [](const Type& type, int64_t rows, std::byte* data) {
      return View{{type.dtype, {rows, type.shape[3]}}, data};
    };
    const int64_t rows = queries.size() * group_;
    const int64_t query_bytes = RowBytes(TypeOf(kQuery));
    std::vector<std::byte> dense;
    for (int64_t token = queries.start; token < queries.end; ++token) {
      Append(dense, Data(values, kQuery) + first_row(token) * query_bytes, group_ * query_bytes);
    }
    const int64_t skipped = span.start - window.range.start;
    std::vector<View> inputs = {
        matrix(TypeOf(kQuery), rows, dense.data()),
        matrix(TypeOf(kKey), span.size(), &window.keys[skipped * RowBytes(TypeOf(kKey))]),
        matrix(TypeOf(kValue), span.size(), &window.values[skipped * RowBytes(TypeOf(kValue))])};
    std::vector<std::byte> bias;
    if (Has(kBias)) {
      bias = CopyBias(values, window, queries, span);
      inputs.push_back({{TypeOf(kBias).dtype, {rows, span.size()}}, bias.data()});
    }

    const int64_t result_bytes = RowBytes(node_.type);
    std::vector<std::byte> result(rows * result_bytes);
    session_.Run(inputs, {matrix(node_.type, rows, result.data())});
    for (int64_t token = queries.start; token < queries.end; ++token) {
      std::memcpy(values[index_] + first_row(token) * result_bytes,
                  &result[(token - queries.start) * group_ * result_bytes], group_ * result_bytes);
    }
  }

  const Graph& graph_;
  const Node& node_;
  const int32_t index_;
  const bool paged_;
  const int64_t tokens_;
  const int64_t heads_;
  const int64_t kv_heads_;
  const int64_t group_;  // Query heads for each KV head.
  Session session_;
};

class KvWrite : public Step {
 public:
  KvWrite(const Runtime& runtime, const Graph& graph, int32_t index)
      : node_(graph.nodes[index]),
        tokens_(graph.OperandType(node_, 1)),
        rounded_{node_.type.dtype, tokens_.shape} {
    if (tokens_.dtype == rounded_.dtype) return;
    ModelBuilder model(runtime);
    model.Output(model.Cast(model.Input(tokens_), tokens_.dtype, rounded_.dtype), rounded_);
    cast_.emplace(std::move(model).Build());
  }

  void Run(const Addresses& values) override {
    std::byte* const pool = values.at(node_.operands.at(0));
    std::byte* rows = values.at(node_.operands.at(1));
    const std::byte* const slots = values.at(node_.operands.at(2));
    std::vector<std::byte> rounded;
    if (cast_) {
      rounded.resize(rounded_.Bytes());
      cast_->Run({{tokens_, rows}}, {{rounded_, rounded.data()}});
      rows = rounded.data();
    }
    const int64_t row_bytes = RowBytes(node_.type);
    const int64_t heads = node_.type.shape[1];
    const int64_t length = node_.type.shape[2];
    for (int64_t token = 0; token < tokens_.shape.at(0) * tokens_.shape.at(1); ++token) {
      const int64_t slot = ReadInt(slots, token);
      if (slot < 0 || slot >= node_.type.shape[0] * length) continue;
      for (int64_t head = 0; head < heads; ++head) {
        const int64_t row = (slot / length * heads + head) * length + slot % length;
        std::memcpy(pool + row * row_bytes, rows + (token * heads + head) * row_bytes, row_bytes);
      }
    }
  }

 private:
  const Node& node_;
  const Type tokens_;
  const Type rounded_;
  std::optional<Session> cast_;  // From `tokens_` to `rounded_`, if they differ.
};

}  // namespace

std::unique_ptr<Step> MakeAttention(const Runtime& runtime, const Graph& graph, int32_t index) {
  return std::make_unique<Attention>(runtime, graph, index);
}

std::unique_ptr<Step> MakeKvWrite(const Runtime& runtime, const Graph& graph, int32_t index) {
  return std::make_unique<KvWrite>(runtime, graph, index);
}

}  // namespace npukit::ort
