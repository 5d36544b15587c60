#include "sdk/frontend/attention.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "sdk/frontend/arithmetic.h"
#include "sdk/frontend/movement.h"

namespace npukit::frontend {
namespace {

// Our attention takes a finite bias, and `where` is arithmetic on the device. kBlocked stands for
// -inf and kFaint for the likes of finfo.min. Either swallows a score, and their sums stay finite.
constexpr double kBlocked = -0x1p112;
constexpr double kFaint = -0x1p100;

// A score that is replaced by this or less is taken as masked.
constexpr double kMaskingFill = -1e4;

// How many terms a search looks at.
constexpr int kReach = 64;

class FiniteMasks {
 public:
  // `is_mask` says that `term` is added to something else.
  Term Rewrite(Term term, bool is_mask = false) {
    if (!IsFloat(term.dtype()) || --reach_ < 0) return term;
    if (Compact(term).constant()) return Expand(Clamp(Compact(term)), term.shape());
    if (term.is(Kind::kInput) && is_mask) {
      may_block_ = true;
      return Max(term, kBlocked);
    }
    const bool scales = (term.is(Kind::kMul) || term.is(Kind::kDiv)) && term[1].scalar();
    if (!scales && !term.is(Kind::kAdd) && !term.is(Kind::kWhere) && !IsMovement(term.kind()))
      return term;
    std::vector<Term> operands = term->operands;
    // A mask usually comes last, and the scores may have a long history.
    for (Term& operand : std::views::reverse(operands)) {
      const Term rewritten = Rewrite(operand, is_mask || term.is(Kind::kAdd));
      if (rewritten.shape() == operand.shape()) operand = rewritten;
    }
    return term.graph().Make({term.kind(), term->type, operands, term->attributes});
  }

  bool may_block() const { return may_block_; }

 private:
  Term Clamp(Term constant) {
    const Tensor* known = constant.graph().Peek(constant);
    if (known == nullptr || known->elements() == 0) return constant;
    const double lowest = std::ranges::min(known->values<double>());
    if (!(lowest < kFaint)) return constant;
    may_block_ = may_block_ || lowest == -kInfinity;
    return Where(Equal(constant, Number(constant, -kInfinity)), Number(constant, kBlocked),
                 Max(constant, kFaint));
  }

  int reach_ = kReach;
  bool may_block_ = false;
};

// `softcap * tanh(scale * product / softcap) + mask`, or without a cap `scale * product + mask`.
struct Scores {
  Term product;
  double scale = 1;
  double softcap = 0;
  Term mask;
};

// Gives a mask of scores of shape `from` the leading axes of `to`.
Term Regroup(Term mask, const Shape& from, const Shape& to) {
  if (!mask || from == to) return mask;
  const Shape plane = {Compact(mask).dim(-2), Compact(mask).dim(-1)};
  if (Compact(mask).elements() == NumElements(plane)) return Reshape(Compact(mask), plane);
  return Reshape(Expand(mask, from), to);
}

bool KeepsMatrices(Term reshape) {
  return reshape.is(Kind::kReshape) && reshape.rank() >= 2 && reshape[0].rank() >= 2 &&
         reshape.dim(-1) == reshape[0].dim(-1) && reshape.dim(-2) == reshape[0].dim(-2);
}

std::optional<Scores> ReadScores(Term term, int& reach) {
  if (--reach < 0) return std::nullopt;
  if (term.is(Kind::kMatmul)) return Scores{term};
  const auto operand = [&](Term inner) {
    return inner.shape() == term.shape() ? ReadScores(inner, reach) : std::nullopt;
  };
  std::optional<Scores> scores;
  if (KeepsMatrices(term)) {
    scores = ReadScores(term[0], reach);
    if (scores) scores->mask = Regroup(scores->mask, term[0].shape(), term.shape());
  } else if (const Scaled scaled(term); scaled.term != term && scaled.factor > 0) {
    scores = operand(scaled.term);
    if (!scores) return scores;
    scores->scale *= scaled.factor;
    scores->softcap *= scaled.factor;
    if (scores->mask) scores->mask = scores->mask * scaled.factor;
  } else if (term.is(Kind::kActivation) && term.String("activation") == "tanh") {
    scores = operand(term[0]);
    if (!scores || scores->mask || scores->softcap > 0) return std::nullopt;
    scores->softcap = 1;
  } else if (term.is(Kind::kAdd)) {
    for (int side = 0; side < 2 && !scores; ++side) {
      scores = operand(term[side]);
      if (scores) scores->mask = scores->mask ? scores->mask + term[1 - side] : term[1 - side];
    }
  } else if (term.is(Kind::kWhere)) {
    const int kept = term[1].scalar() ? 2 : 1;
    const double fill = term[3 - kept].scalar().value_or(0);
    if (fill <= kMaskingFill) scores = operand(term[kept]);
    if (!scores) return scores;
    const Term before = scores->mask ? scores->mask : Number(term, 0);
    const Term masked = Number(term, std::min(fill, kFaint));
    scores->mask = kept == 1 ? Where(term[0], before, masked) : Where(term[0], masked, before);
  }
  return scores;
}

std::optional<Scores> ReadScores(Term term) {
  int reach = kReach;
  return ReadScores(term, reach);
}

// Moves the scalar factors of `x` into `scale`.
Term Unscale(Term x, double& scale, int depth = 3) {
  if (const Scaled scaled(x); scaled.factor > 0 && IsFloat(scaled.term.dtype())) {
    scale *= scaled.factor;
    x = scaled.term;
  }
  if (depth == 0 || (!x.is(Kind::kReshape) && !x.is(Kind::kPermute))) return x;
  return Replay(x, Unscale(x[0], scale, depth - 1));
}

// Keys or values [B,H,S,D] before each head was repeated for a group of query heads.
Term DistinctHeads(Term x) {
  const bool merged = x.is(Kind::kReshape) && x[0].rank() == 5;
  const Term repeated = merged ? x[0] : x;
  const Term source = Compact(repeated);
  if (repeated.dim(0) != x.dim(0) || repeated.dim(-2) != x.dim(2) || repeated.dim(-1) != x.dim(3) ||
      source.shape() != Resized(repeated.shape(), merged ? 2 : 1, 1)) {
    return x;
  }
  return Reshape(source, Resized(x.shape(), 1, source.dim(1)));
}

// The spans [B or 1,T or 1,2] that say the same as a constant mask, if there are any.
Term SpansOf(Term mask, int64_t keys) {
  const Tensor* known =
      mask.dim(-3) == 1 && mask.dim(-1) == keys ? mask.graph().Peek(mask) : nullptr;
  if (known == nullptr) return {};
  const auto is_masked = [](double bias) { return bias <= kFaint; };
  std::vector<double> ends;
  for (int64_t start = 0; start < mask.elements(); start += keys) {
    const auto row = known->values<double>().subspan(start, keys);
    const auto first = std::ranges::find_if_not(row, is_masked);
    const auto last = std::find_if(first, row.end(), [](double bias) { return bias != 0; });
    if (first == last || !std::all_of(last, row.end(), is_masked)) return {};
    ends.push_back(static_cast<double>(first - row.begin()));
    ends.push_back(static_cast<double>(last - row.begin()));
  }
  return mask.graph().Table({DType::kI64, {mask.dim(-4), mask.dim(-2), 2}},
                            [&](int64_t i) { return ends[i]; });
}

bool IsAll(Term constant, double value) {
  const Tensor* known = constant.graph().Peek(Compact(constant));
  return known != nullptr &&
         std::ranges::count(known->values<double>(), value) == known->elements();
}

// The [B,H] that the leading axes of the scores stand for.
Shape BatchAndHeads(Term softmax, Term queries) {
  if (softmax.rank() == 4) return Axes(softmax.shape(), 0, 2);
  if (KeepsMatrices(queries) && queries[0].rank() == 4) return Axes(queries[0].shape(), 0, 2);
  const int64_t heads = softmax.rank() > 4 ? softmax.dim(-3) : 1;
  return {NumElements(Axes(softmax.shape(), 0, softmax.rank() - 2)) / heads, heads};
}

Term Attention(Term softmax, Term values) {
  if (!softmax.is(Kind::kSoftmax) || softmax.Int("axis") != softmax.rank() - 1) return {};
  std::optional<Scores> scores = ReadScores(softmax[0]);
  if (!scores || scores->product[1].constant()) return {};
  const Term queries = Unscale(scores->product[0], scores->scale);
  const Shape leading = BatchAndHeads(softmax, queries);
  const Shape all = Joined({leading, {softmax.dim(-2), softmax.dim(-1)}});
  const Shape keys_shape = Joined({leading, {softmax.dim(-1), queries.dim(-1)}});
  if (values.dim(-1) != queries.dim(-1) || values.elements() != NumElements(keys_shape) ||
      scores->product[1].elements() != values.elements()) {
    return {};
  }
  const Term q = Reshape(queries, Resized(keys_shape, 2, all[2]));
  const Term transposed = Reshape(scores->product[1], Joined({leading, {keys_shape[3], all[3]}}));
  Term k = Reshape(Unscale(SwapLastAxes(transposed), scores->scale), keys_shape);
  Term v = Reshape(values, keys_shape);
  if (DistinctHeads(k).shape() == DistinctHeads(v).shape()) {
    k = DistinctHeads(k);
    v = DistinctHeads(v);
  }
  Term spans;
  Term bias;
  if (const Term mask = Regroup(scores->mask, softmax.shape(), all); mask && !IsAll(mask, 0)) {
    spans = SpansOf(Compact(mask), all[3]);
    if (spans) spans = Expand(spans, {all[0], all[2], 2});
    if (!spans) bias = Expand(Compact(mask), Resized(all, 0, Compact(mask).dim(-4)));
  }
  return q.graph().Make({Kind::kAttention,
                         {DType::kF32, q.shape()},
                         {q, k, v, spans, bias},
                         {{"scale", scores->scale}, {"softcap", scores->softcap}}});
}

Term PlainSoftmax(Term scores, int64_t axis) {
  if (axis < 0 || axis >= scores.rank()) return scores.graph().Fail("the tensor has no such axis");
  return scores.graph().Make(
      {Kind::kSoftmax, {DType::kF32, scores.shape()}, {scores}, {{"axis", axis}}});
}

// A softmax whose masks are made finite, and for each row whether a key is left. The second is
// absent if that is certain. A row without a key is NaN in PyTorch's softmax, and 0 in its safe
// one.
std::pair<Term, Term> MaskedSoftmax(Term scores, int64_t axis) {
  FiniteMasks masks;
  scores = masks.Rewrite(scores);
  const Term softmax = PlainSoftmax(scores, axis);
  if (!masks.may_block()) return {softmax, Term()};
  const std::optional<Scores> parts = ReadScores(scores);
  const Term mask = parts && parts->mask ? Expand(parts->mask, scores.shape()) : scores;
  const Term sees_a_key = Less(Number(mask, kBlocked / 64), Largest(mask, axis));
  return {softmax, IsAll(sees_a_key, 1) ? Term() : sees_a_key};
}

}  // namespace

Term Softmax(Term scores, int64_t axis) {
  const auto [softmax, sees_a_key] = MaskedSoftmax(scores, axis);
  return sees_a_key ? softmax * (sees_a_key / sees_a_key) : softmax;
}

Term SafeSoftmax(Term scores, int64_t axis) {
  const auto [softmax, sees_a_key] = MaskedSoftmax(scores, axis);
  return sees_a_key ? softmax * sees_a_key : softmax;
}

Term WhereOrSafeSoftmax(Term condition, Term a, Term b) {
  if (const Term softmax = b.is(Kind::kMul) ? b[0] : b;
      softmax.is(Kind::kSoftmax) && a.scalar() == 0) {
    // Not(Any(Not(Equal(scores, -inf)))).
    const Term any = condition[1];
    const Term equal = any.is(Kind::kLargest) ? any[0][1] : condition;
    if (equal.is(Kind::kEqual) && equal[1].scalar() == -kInfinity) {
      const int64_t axis = softmax.Int("axis");
      if (condition == Not(Any(Not(equal), axis)) && b == Softmax(equal[0], axis))
        return SafeSoftmax(equal[0], axis);
    }
  }
  return Where(condition, a, b);
}

Term MatmulOrAttention(Term weights, Term values) {
  const Term product = Matmul(weights, values);
  if (!product.is(Kind::kMatmul)) return product;
  Term softmax = KeepsMatrices(product[0]) ? product[0][0] : product[0];
  Term row_factor;
  if (softmax.is(Kind::kMul) && softmax[0].shape() == softmax.shape() && softmax[1].dim(-1) == 1) {
    row_factor = softmax[1];
    softmax = softmax[0];
  }
  Term attention = Attention(softmax, product[1]);
  if (!attention) return product;
  if (row_factor)
    attention = Reshape(attention, Resized(softmax.shape(), softmax.rank() - 1, product.dim(-1))) *
                row_factor;
  return Reshape(attention, product.shape());
}

}  // namespace npukit::frontend
