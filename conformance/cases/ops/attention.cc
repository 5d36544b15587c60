// Cases for attention and the KV pool. Scores have a deviation near 2: with flat attention, a key
// too many or too few hides below the rounding.
#include <algorithm>
#include <cmath>

#include "conformance/cases/op_case.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum DType;

using Numbers = std::vector<double>;

struct Mask {
  int64_t queries;
  std::vector<int64_t> first_positions = {0};  // One for each row of the batch.
  int64_t window = 1 << 30;

  // These positions also see each other's later ones, as an image's tokens do.
  int64_t image_start = 0;
  int64_t image_end = 0;
};

OperandRecipe Spans(const Mask& mask) {
  Numbers spans;
  for (const int64_t first : mask.first_positions) {
    for (int64_t position = first; position < first + mask.queries; ++position) {
      const bool in_image = position >= mask.image_start && position < mask.image_end;
      spans.push_back(std::max<int64_t>(0, position + 1 - mask.window));
      spans.push_back(in_image ? mask.image_end : position + 1);
    }
  }
  return Indices({std::ssize(mask.first_positions), mask.queries, 2}, spans);
}

// clang-format off
void AddDense(Recipes& recipes) {
  const auto add = [&](const char* variant, const Shape& q, int64_t keys, int64_t kv_heads,
                       const OperandRecipe& spans = {}) -> OpRecipe& {
    const OperandRecipe kv = Input({q[0], keys, kv_heads, q[3]});
    return recipes.emplace_back(OpRecipe{kAttention, variant, {Input(q), kv, kv, spans, {}}, {{"scale", 2 / std::sqrt(q[3])}}});
  };
  add("unmasked", {2, 9, 3, 17}, 37, 3);
  add("one_key", {1, 3, 2, 8}, 1, 2);
  add("long", {1, 3, 1, 64}, 1501, 1);
  add("causal", {1, 131, 2, 16}, 131, 2, Spans({131}));
  add("grouped", {2, 9, 6, 16}, 9, 2, Spans({9, {0, 0}}));
  add("window", {1, 37, 2, 16}, 37, 1, Spans({.queries = 37, .window = 5}));
  add("image_tokens", {1, 19, 2, 16}, 19, 1, Spans({.queries = 19, .image_start = 4, .image_end = 13}));
  add("cut_and_empty_spans", {1, 5, 2, 8}, 7, 2, Indices({1, 5, 2}, {-3, 2, 5, 99, 4, 4, 6, 2, 7, 9}));
  add("softcap", {1, 9, 2, 16}, 33, 2).attributes["softcap"] = 2.5;
  add("large_scores", {1, 9, 2, 16}, 33, 2).attributes["scale"] = 15.0;
  add("shared_bias", {2, 9, 4, 8}, 13, 2).operands[4] = Input({1, 4, 9, 13}, 2);
  OpRecipe& biased = add("bias_after_softcap", {2, 9, 2, 8}, 9, 2, Spans({9, {0, 0}}));
  biased.operands[4] = Input({2, 2, 9, 9}, 2).As(kF32);
  biased.attributes["softcap"] = 1.5;
  OpRecipe& unseen = add("unseen_nan", {1, 3, 1, 8}, 9, 1, Indices({1, 3, 2}, {1, 4, 5, 8, 1, 6}));
  unseen.operands[1] = unseen.operands[1].Poison(0, 8).Poison(64, 8);
  unseen.operands[2] = unseen.operands[2].Poison(0, 8).Poison(32, 8).Poison(64, 8);
  add("narrow_values", {2, 9, 6, 24}, 37, 2, Spans({9, {0, 28}})).operands[2] = Input({2, 37, 2, 13});
  add("wide_values", {1, 131, 2, 8}, 131, 2, Spans({131})).operands[2] = Input({1, 131, 2, 67});
  OpRecipe& narrow = add("f8", {2, 9, 4, 16}, 37, 2, Spans({9, {0, 28}}));
  narrow.operands[1] = narrow.operands[2] = narrow.operands[1].As(kF8E5M2);
}

void AddPaged(Recipes& recipes) {
  recipes.insert(recipes.end(), {
      {kKvWrite, "chunk", {Pool({5, 2, 8, 17}), Input({1, 19, 2, 17}), Indices({1, 19}, Counting(13, 19))}},
      {kKvWrite, "scattered", {Pool({4, 3, 5, 16}), Input({2, 3, 3, 16}), Indices({2, 3}, {19, 0, 7, 4, 5, 12})}},
      {kKvWrite, "outside", {Pool({3, 2, 4, 8}), Input({5, 1, 2, 8}), Indices({5, 1}, {-1, 12, 6, -1, 2147483647})}},
      {kKvWrite, "rounding", {Pool({2, 2, 4, 33}), Input({1, 3, 2, 33}).As(kF32), Indices({1, 3}, {3, 4, 7})}},
      {kKvWrite, "f8", {Pool({2, 2, 4, 33}).As(kF8E4M3), Input({1, 3, 2, 33}, 200), Indices({1, 3}, {3, 4, 7})}},
  });
  const auto add = [&](const char* variant, int64_t heads, const Shape& pool, const OperandRecipe& spans,
                       const Numbers& table) -> OpRecipe& {
    const int64_t rows = spans.shape->at(0);
    return recipes.emplace_back(OpRecipe{
        kPagedAttention, variant,
        {Input({rows, spans.shape->at(1), heads, pool[3]}), Pool(pool), Pool(pool), spans, {},
         Indices({rows, std::ssize(table) / rows}, table)},
        {{"scale", 2 / std::sqrt(pool[3])}}});
  };
  add("prefill", 2, {6, 2, 8, 16}, Spans({33}), {4, 0, 5, 2, 1, -1});
  add("later_chunk", 2, {6, 2, 7, 17}, Spans({9, {23}}), {3, 5, 0, 4, 1});
  add("decode", 6, {9, 2, 4, 16}, Spans({1, {0, 11, 4}}), {8, -1, 99, 2, 7, 0, 5, 3, -1});
  add("shared_blocks", 2, {4, 1, 4, 8}, Spans({1, {9, 10}}), {2, 0, 1, 2, 0, 3});
  add("one_large_block", 2, {2, 1, 300, 64}, Spans({3, {256}}), {1});
  add("window", 2, {5, 1, 4, 16}, Spans({.queries = 9, .first_positions = {9}, .window = 5}), {-1, 3, 0, 4, 1});
  add("ring", 2, {4, 2, 4, 16}, Spans({.queries = 5, .first_positions = {46, 9}, .window = 8}), {2, 0, 3, 1, 3, 0});
  add("image_tokens", 2, {4, 1, 8, 16}, Spans({.queries = 16, .first_positions = {8}, .image_start = 11, .image_end = 20}), {3, 0, 2});
  add("idle_row", 2, {2, 2, 4, 8}, Indices({2, 1, 2}, {0, 0, 0, 3}), {-1, 1});
  add("softcap", 2, {3, 1, 8, 16}, Spans({5, {17}}), {1, 2, 0}).attributes["softcap"] = 2.5;
  add("bias", 4, {4, 2, 4, 8}, Spans({3, {2, 5}}), {3, 1, 0, 2}).operands[4] = Input({2, 4, 3, 9}, 2);
  add("flash", 2, {9, 1, 16, 16}, Spans({9, {122}}), {8, 1, 6, 3, 4, 5, 2, 7, 0}).attributes["partition"] = 32;
  add("flash_window", 2, {5, 1, 8, 16}, Spans({.queries = 17, .first_positions = {20}, .window = 11}), {-1, 3, 0, 4, 1})
      .attributes["partition"] = 8;
  OpRecipe& unseen = add("unseen_nan", 1, {3, 1, 4, 8}, Indices({1, 2, 2}, {1, 5, 2, 6}), {2, 1, 0});
  unseen.operands[1] = unseen.operands[2] = unseen.operands[1].Poison(0, 32).Poison(48, 24);
  // The sizes of DeepSeek-V3's latent attention.
  add("narrow_values", 8, {5, 1, 16, 576}, Spans({1, {40, 17}}), {4, 0, 2, 1, 3, -1}).operands[2] = Pool({5, 1, 16, 512});
  add("wide_values", 4, {6, 2, 7, 8}, Spans({9, {23}}), {3, 5, 0, 4, 1}).operands[2] = Pool({6, 2, 7, 21});
  OpRecipe& narrow = add("f8", 4, {6, 2, 7, 17}, Spans({9, {23}}), {3, 5, 0, 4, 1});
  narrow.operands[1] = narrow.operands[2] = narrow.operands[1].As(kF8E4M3).Poison(476, 238);
  add("sinks", 6, {9, 2, 4, 16}, Indices({3, 1, 2}, {0, 1, 0, 12, 0, 0}), {8, -1, 99, 2, 7, 0, -1, -1, -1})
      .operands.push_back(Weight({6}, 2, 2).As(kF32).StartingWith({-200, 200}));
}

// The queries are the last of `keys` positions from `first` on. Whatever the mask, the last query
// of row 0 sees them all. With a window or scattered spans, the first of several sees the last two.
OperandRecipe SpansAt(const Point& p, int64_t queries, int64_t keys, int64_t first) {
  Random random(p.seed);
  Numbers spans;
  for (int64_t i = 0; i < p["batch"] * queries; ++i) {
    const int64_t length = keys - (i < queries ? 0 : random.Below(keys / 2 + 1));
    int64_t end = std::max<int64_t>(1, length - (queries - 1 - i % queries));
    int64_t start = p.Is("mask", "window") ? std::max<int64_t>(0, end - 1 - keys / 3) : 0;
    if (p.Is("mask", "scattered")) {
      start = random.Below(keys);
      end = start + random.Below(keys - start + 1);
    }
    // Causal at both ends, as a prompt with an image in it is.
    const int64_t t = i % queries;
    if (p.Is("mask", "image") && t > 0 && t < queries - 1) end = std::max<int64_t>(1, length - 1);
    if (i == queries - 1 || (i == 0 && queries > 2 && (p.Is("mask", "window") || p.Is("mask", "scattered")))) {
      start = i == queries - 1 ? 0 : std::max<int64_t>(0, keys - 2);
      end = keys;
    }
    spans.push_back(first + start);
    spans.push_back(first + end);
  }
  return Indices({p["batch"], queries, 2}, spans);
}

Numbers BlockTable(const Point& p, int64_t blocks, int64_t entries, int64_t last_position) {
  const int64_t batch = p["batch"];
  const std::vector<int32_t> order = Random(p.seed).Permutation(blocks);
  Numbers table(order.begin(), order.begin() + batch * entries);
  // The last key lies in the last block.
  double& last = table[last_position / p["block"] % entries];
  std::ranges::replace(table, blocks - 1, double{last});
  last = blocks - 1;
  if (p.Is("table", "nearly_consecutive")) {
    table = Counting(blocks - batch * entries, batch * entries);
    for (int64_t row = 0; row < batch && entries > 3; ++row) std::swap(table[row * entries + entries / 2], table[row * entries + entries / 2 - 1]);
  }
  // Each row shares a shorter prefix with row 0 than the row before it.
  for (int64_t row = 1; row < batch && p.Is("table", "shared"); ++row) std::copy_n(table.begin(), (entries + row - 1) / (row * row), &table[row * entries]);
  return table;
}

// "tokens" adds to both the queries and the keys, as a prompt does.
// At a whole point each third head attends evenly, and odd columns of v have only a few values that
// are not zero: anywhere, or among the first or the last keys. Such a column is wrong by its whole
// size if those keys are left out.
OpRecipe Attention(const Point& p, bool paged, const std::string& variant) {
  const int64_t batch = p["batch"];
  const int64_t queries = p["queries"] + p["tokens"] - 1;
  const int64_t keys = p["keys"] + p["tokens"] - 1;
  const int64_t heads = p["kv_heads"] * p["group"];
  const int64_t depth = p["depth"];
  const int64_t width = variant == "value_width" ? depth / 2 + (depth < 4 ? 3 : 1) : depth;
  // A full ring has no entry to spare, and its keys start at the end of a block, to which they return.
  const bool full = p.Is("ring", "full");
  const int64_t first = !paged ? 0 : full ? (p["position"] / p["block"] + 1) * p["block"] - 1 : p["position"] - 1;
  const int64_t entries = paged ? (keys - 1 + (full ? 0 : p["block"] - 1)) / p["block"] + 1 : 0;
  const int64_t blocks = paged ? batch * entries + p["spare_blocks"] - 1 : 0;
  const auto cached = [&](int64_t size) {
    const OperandRecipe x = p.Terms(paged ? Pool({blocks, p["kv_heads"], p["block"], size}) : Input({batch, keys, p["kv_heads"], size}));
    return variant == "f8" ? x.As(kF8E4M3) : x;
  };
  OpRecipe recipe{.operands = {p.SparseTerms(Input({batch, queries, heads, depth}), depth), cached(depth), cached(width), SpansAt(p, queries, keys, first), {}},
                  .attributes = {{"scale", p.whole ? PowerOfTwoBelow(2 / std::sqrt(depth)) : 2 / std::sqrt(depth)}}};
  // A bias reaches from position 0.
  if (first < 512) recipe.operands[4] = Input({p.Is("bias_rows", "one") ? 1 : batch, heads, queries, first + keys}, p.whole ? 0.125 : 1);
  const Numbers table = paged ? BlockTable(p, blocks, entries, first + keys - 1) : Numbers();
  if (paged) recipe.operands.push_back(Indices({batch, entries}, table));
  // A sink shows if it weighs about as much as all the keys.
  if (variant == "sinks") recipe.operands.push_back(Weight({heads}, 1, std::log(keys)));
  if (!p.whole) return recipe;

  // Which of its sequence's keys a row of v belongs to.
  Numbers entry_of(blocks);
  for (size_t i = 0; i < table.size(); ++i) entry_of[table[i]] = i % entries;
  const auto key_of = [=, block = paged ? p["block"] : 1, groups = p["kv_heads"]](int64_t row) -> int64_t {
    if (!paged) return row / groups % keys;
    const int64_t ring = entries * block;
    return (static_cast<int64_t>(entry_of[row / block / groups]) * block + row % block + ring - first % ring) % ring;
  };
  recipe.operands[0] = recipe.operands[0].With([depth](int64_t i, double value, Random&) { return i / depth % 3 == 2 ? 0 : value; });
  recipe.operands[2] = recipe.operands[2].With([=](int64_t i, double value, Random& random) {
    const int64_t column = i % width % 8;
    if (column == 1 || column == 3) return key_of(i / width) * 8 / keys == (column == 1 ? 0 : 7) && random.Below(keys) < 48 ? std::abs(value) : 0;
    return column % 2 == 0 || random.Below(keys) < 8 ? value : 0;
  });
  return recipe;
}

OpRecipe KvWrite(const Point& p, bool narrow) {
  const int64_t tokens = p["batch"] * p["tokens"];
  const int64_t blocks = tokens / p["block"] + p["spare_blocks"];
  const int64_t slots = blocks * p["block"];
  const int64_t gap = p.Is("order", "scattered") ? slots / tokens : 1;
  // The ends of each row are those of a consecutive run.
  const int64_t swapped = p.Is("order", "nearly_consecutive") && p["tokens"] > 3 ? p["tokens"] : 0;
  const bool padded = p.Is("padding", "some");
  const OperandRecipe pool = Pool({blocks, p["heads"], p["block"], p["head_size"]});
  const OperandRecipe x = Input({p["batch"], p["tokens"], p["heads"], p["head_size"]});
  return {.operands = {narrow ? pool.As(kF8E4M3) : pool, p.Is("written", "wide") ? x.As(kF32) : x,
                       Indices({p["batch"], p["tokens"]}, {}).With([=](int64_t i, double, Random&) {
                         const int64_t place = swapped == 0 ? i : i + (i % swapped == 1) - (i % swapped == 2);
                         return padded && i % 3 == 1 ? -1 : slots - 1 - (tokens - 1 - place) * gap;
                       })}};
}

Spaces FamilySpaces() {
  const std::vector<Dimension> dense = {{"batch", 2, 1, 512},   {"queries", 5, 3, 8192}, {"keys", 37, 5, 131072}, {"tokens", 1, 1, 1024, 1, 2},
                                        {"kv_heads", 2, 1, 128}, {"group", 3, 2, 128},    {"depth", 16, 8, 576}};
  std::vector<Dimension> paged = dense;
  paged[0].usual = 3;
  paged.insert(paged.end(), {{"block", 8, 3, 4096}, {"spare_blocks", 3, 1, 65536}, {"position", 12, 1, 1 << 20, 1, 0}});
  const std::vector<Factor> factors = {{"mask", {"causal", "window", "scattered", "image"}}, {"softcap", {"0", "3.5"}}, {"bias_rows", {"one", "each"}}};
  std::vector<Factor> flash = factors;
  flash.insert(flash.end(), {{"partition", {"0", "16", "1000"}}, {"ring", {"roomy", "full"}},
                             {"table", {"shuffled", "nearly_consecutive", "shared"}}});
  Spaces spaces;
  for (const std::string variant : {"", "value_width", "f8"}) {
    spaces.push_back({kAttention, dense, factors, [variant](const Point& p) { return Attention(p, false, variant); }, variant, variant.empty()});
    spaces.push_back({kPagedAttention, paged, flash, [variant](const Point& p) { return Attention(p, true, variant); }, variant, false});
    if (variant == "value_width") continue;
    spaces.push_back({kKvWrite,
                      {{"batch", 2, 1, 512}, {"tokens", 5, 3, 65536}, {"heads", 2, 1, 128}, {"head_size", 17, 2, 576},
                       {"block", 4, 3, 4096}, {"spare_blocks", 3, 1, 131072}},
                      {{"order", {"consecutive", "scattered", "nearly_consecutive"}}, {"padding", {"none", "some"}}, {"written", {"plain", "wide"}}},
                      [variant](const Point& p) { return KvWrite(p, variant == "f8"); }, variant, false});
  }
  spaces.push_back({kPagedAttention, paged, flash, [](const Point& p) { return Attention(p, true, "sinks"); }, "sinks", false});
  return spaces;
}
// clang-format on

const OpFamilyCases kCases({AddDense, AddPaged}, FamilySpaces);

}  // namespace
}  // namespace npukit::conformance
