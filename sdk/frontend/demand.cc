#include "sdk/frontend/demand.h"

#include <map>
#include <optional>
#include <set>
#include <string>

#include "absl/strings/str_join.h"
#include "sdk/base/status.h"

namespace npukit::frontend {
namespace {

constexpr size_t kModulesShown = 4;

// Why the device cannot compute a term. Empty for an op that we do not know at all.
std::optional<std::string> Obstacle(Term term) {
  if (term.is(Kind::kLacking)) return term.String("reason");
  if (term.is(Kind::kStorage)) return "with these arguments";
  if (term.constant()) return std::nullopt;
  if (term.is(Kind::kFloor) || (term.is(Kind::kConvert) && !IsFloat(term.dtype()) &&
                                IsFloat(term[0].dtype()) && term[0].constant()))
    return "it rounds a constant of more than 2^26 elements";
  if (term.is(Kind::kPow)) return "with this exponent, except on constants";
  return std::nullopt;
}

bool NeedsExact(Term term, size_t operand) {
  if (term.is(Kind::kAttention)) return operand == 4;
  if (term.is(Kind::kUnary))
    return term.String("function") == "sin" || term.String("function") == "cos";
  return term.is(Kind::kSoftmax);
}

std::string PlaceOf(const AtenCall& call) {
  const std::string module = call.module.empty() ? "the top module" : call.module;
  return call.module_class.empty() ? module : absl::StrCat(module, " (", call.module_class, ")");
}

// `calls` holds, for each op and reason, the calls that have it.
absl::Status Report(const std::map<std::string, std::set<int32_t>>& calls,
                    const AtenGraph& program) {
  std::string text = absl::StrCat("the program has ", calls.size(),
                                  calls.size() == 1 ? " op" : " ops", " that npukit lacks:");
  for (const auto& [op, origins] : calls) {
    std::set<std::string> seen;
    std::vector<std::string> places;
    for (const int32_t origin : origins) {
      std::string place = PlaceOf(program.calls[origin]);
      if (seen.insert(place).second && places.size() < kModulesShown)
        places.push_back(std::move(place));
    }
    absl::StrAppend(&text, "\n  ", op, ", in ", absl::StrJoin(places, ", "));
    if (seen.size() > places.size())
      absl::StrAppend(&text, " and ", seen.size() - places.size(), " more");
  }
  return Unsupported(text, "\nRewrite these or move them out of the model. Exporting after ",
                     "run_decompositions() also helps, where PyTorch composes an op from others");
}

}  // namespace

bool IsFolded(Term term) {
  return term.constant() && !term.is(Kind::kReshape) && !term.is(Kind::kPermute) &&
         !term.is(Kind::kExpand);
}

absl::StatusOr<Demand> Demand::Of(const Translation& translation, const AtenGraph& program) {
  const TermGraph& graph = *translation.graph;
  Demand demand{std::vector<bool>(graph.size()), std::vector<bool>(graph.size())};
  for (const auto& [name, term] : translation.outputs) demand.live[term->id] = true;
  for (const Term effect : translation.effects) demand.live[effect->id] = true;
  std::map<std::string, std::set<int32_t>> lacking;
  for (int32_t id = graph.size(); id-- > 0;) {
    const Term term = graph.at(id);
    if (!IsFloat(term.dtype()) || term.is(Kind::kRound)) demand.exact[id] = true;
    if (!demand.live[id] || IsFolded(term)) continue;
    if (const std::optional<std::string> reason = Obstacle(term); reason && term->origin >= 0) {
      const std::string& op = program.calls[term->origin].target;
      lacking[reason->empty() ? op : absl::StrCat(op, " (", *reason, ")")].insert(term->origin);
    }
    const bool passes_on =
        demand.exact[id] &&
        (IsElementwise(term.kind()) || IsMovement(term.kind()) || term.is(Kind::kLargest) ||
         term.is(Kind::kAlongAxis) || term.is(Kind::kResult));
    for (size_t i = 0; i < term->operands.size(); ++i) {
      if (!term[i]) continue;
      demand.live[term[i]->id] = true;
      if (passes_on || NeedsExact(term, i)) demand.exact[term[i]->id] = true;
    }
  }
  if (!lacking.empty()) return Report(lacking, program);
  if (!program.mutated.empty()) {
    return Unsupported("the program writes to `", program.mutated[0], "`, and a compiled program ",
                       "keeps no state; call model.eval() before the export, and turn caches off");
  }
  return demand;
}

}  // namespace npukit::frontend
