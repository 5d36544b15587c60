#include "sdk/frontend/translate.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sdk/base/status.h"
#include "sdk/frontend/arithmetic.h"
#include "sdk/frontend/call.h"
#include "sdk/frontend/evaluate.h"
#include "sdk/frontend/movement.h"
#include "sdk/frontend/narrow_types.h"

namespace npukit::frontend {
namespace {

using RuleTable = std::map<std::string_view, Rule>;

const RuleTable& Rules() {
  static const auto* const table = [] {
    auto* rules = new RuleTable();
    for (const auto& family :
         {ViewRules(), AssemblyRules(), IndexingRules(), ElementwiseRules(), ReductionRules(),
          NormRules(), ProductRules(), WindowRules(), ResamplingRules(), RecurrentRules()}) {
      for (const Rule& rule : family) {
        for (const std::string_view name : absl::StrSplit(rule.names, ' ')) (*rules)[name] = rule;
      }
    }
    return rules;
  }();
  return *table;
}

// What the name of a call says.
struct Target {
  explicit Target(const AtenCall& call) {
    std::string_view name = call.target;
    if (!absl::ConsumePrefix(&name, "aten.")) {
      // Python's operators on sizes and truth values feed only checks and symbolic arguments.
      is_pure = name.starts_with("_operator.") || name.starts_with("torch.sym_") ||
                name.starts_with("math.");
      return;
    }
    name = name.substr(0, name.find('.'));
    in_place = name.ends_with("__") ? name.starts_with("__i") : absl::ConsumeSuffix(&name, "_");
    if (std::ranges::count(call.arguments, "out", &Argument::name) > 0) return;
    is_pure = !in_place;
    if (const auto exact = Rules().find(name); exact != Rules().end()) {
      rule = exact->second;
    } else if (const auto view = Rules().find(absl::StripSuffix(name, "_copy"));
               view != Rules().end() && view->second.is_view != nullptr) {
      rule.translate = view->second.translate;
    }
    // Such ops as squeeze_ change no element.
    if (rule.is_view != nullptr) in_place = false;
  }

  Rule rule{};
  bool in_place = false;

  // Whether the call may be dropped if nothing uses its results.
  bool is_pure = false;
};

TensorType TypeOf(const TensorMeta& meta) { return {TermType(meta.type.dtype), meta.type.shape}; }

class Translator {
 public:
  explicit Translator(const AtenGraph& program)
      : program_(program),
        result_{std::make_shared<TermGraph>(Evaluate)},
        graph_(*result_.graph),
        narrow_(program),
        bindings_(program.tensors.size()) {}

  absl::StatusOr<Translation> Run(StoredTensors& stored) && {
    for (const auto& [name, id] : program_.inputs) {
      result_.inputs.push_back(
          graph_.Make({Kind::kInput, TypeOf(program_.tensors[id]), {}, {{"name", name}}}));
      Define(id, result_.inputs.back());
    }
    for (const auto& [name, id] : program_.stored) {
      NPUKIT_ASSIGN_OR_RETURN(auto found,
                              WithContext(stored.Find(name), absl::StrCat("`", name, "`")));
      const Term term = graph_.Stored(found.name, std::move(found.weight));
      if (term->type != TypeOf(program_.tensors[id])) {
        return InvalidArgument("`", name, "` is stored as ", ToString(term->type),
                               ", and the graph takes ", ToString(program_.tensors[id].type));
      }
      Define(id, term);
      storages_.back().is_state = true;
    }
    for (int32_t index = 0; index < std::ssize(program_.calls); ++index) {
      graph_.Begin(index);
      TranslateCall(program_.calls[index]);
      NPUKIT_RETURN_IF_ERROR(graph_.status());
    }
    graph_.Begin(-1);
    for (const auto& [name, id] : program_.outputs) result_.outputs.emplace_back(name, Read(id));
    NPUKIT_RETURN_IF_ERROR(graph_.status());
    if (graph_.failed()) return Unsupported("an output cannot be read: ", graph_.failure());
    graph_.ForgetPeeks();
    return std::move(result_);
  }

 private:
  struct Storage {
    Term contents;

    // Whether it outlives a call of the program.
    bool is_state = false;
  };

  struct Binding {
    int64_t storage = 0;

    // Absent if the tensor is the whole storage.
    Term view;
  };

  void Define(TensorId id, Term contents) {
    narrow_.Declare(contents, program_.tensors[id].type.dtype);
    bindings_[id] = {std::ssize(storages_)};
    storages_.push_back({contents});
  }

  Term Read(TensorId id) const {
    const auto& [storage, view] = bindings_[id];
    return view ? ReadView(view, storages_[storage].contents) : storages_[storage].contents;
  }

  Term ViewOf(TensorId id) {
    const auto& [storage, view] = bindings_[id];
    if (view) return view;
    return graph_.Make({Kind::kStorage, storages_[storage].contents->type, {}, {{"id", storage}}});
  }

  Term Lacking(const AtenCall& call, const TensorType& type, const std::string& reason) {
    Definition lacking{Kind::kLacking, type, {}, {{"id", lacking_++}, {"reason", reason}}};
    for (const Argument& argument : call.arguments) {
      for (const TensorId id : argument.tensors) {
        if (id != kNoTensor) lacking.operands.push_back(Read(id));
      }
    }
    return graph_.Make(std::move(lacking));
  }

  // Why the tensors of a call rule it out, or nothing.
  std::string ObstacleOf(const AtenCall& call) const {
    for (const Argument& argument : call.arguments) {
      for (const TensorId id : argument.tensors) {
        if (id != kNoTensor && !program_.tensors[id].obstacle.empty())
          return absl::StrCat("on a tensor that ", program_.tensors[id].obstacle);
      }
    }
    for (const TensorId id : call.results) {
      if (!program_.tensors[id].obstacle.empty())
        return absl::StrCat("its result ", program_.tensors[id].obstacle);
    }
    return call.symbolic ? "an argument is a dynamic number, such as item() gives" : "";
  }

  // Binds the first results of a call and says how many, unless the graph fails.
  size_t Apply(const AtenCall& aten, const Target& target) {
    const TensorId self = FirstTensor(aten);
    bool is_view = false;
    const Call call(aten, program_, graph_,
                    [&](TensorId id) { return is_view && id == self ? ViewOf(id) : Read(id); });
    is_view = self != kNoTensor && target.rule.is_view != nullptr && target.rule.is_view(call);
    std::vector<Term> terms = target.rule.translate(call).terms;
    terms.resize(std::min(terms.size(), call.results()));
    for (size_t i = 0; i < terms.size() && !graph_.failed(); ++i) {
      const TensorType type = TypeOf(call.result_meta(i));
      const Term term =
          is_view ? terms[i]
                  : narrow_.Store(Convert(terms[i], type.dtype), call.result_meta(i).type.dtype);
      if (term->type != type) {
        graph_.Fail(absl::StrCat("with these arguments: it gives ", ToString(type),
                                 ", and npukit would give ", ToString(term->type)));
      } else if (is_view) {
        bindings_[aten.results[i]] = {bindings_[self].storage, term};
      } else if (target.in_place && self != kNoTensor) {
        Write(self, term);
        bindings_[aten.results[i]] = bindings_[self];
      } else {
        Define(aten.results[i], term);
      }
    }
    return terms.size();
  }

  void Write(TensorId id, Term value) {
    Storage& storage = storages_[bindings_[id].storage];
    if (storage.is_state) {
      graph_.Fail("it writes to a parameter or a buffer, and a compiled program keeps no state");
    } else if (value->type != Read(id)->type) {
      graph_.Fail("it changes the shape or the type in place");
    } else if (const Term written = WriteToView(ViewOf(id), storage.contents, value);
               !graph_.failed()) {
      storage.contents = written;
    }
  }

  void TranslateCall(const AtenCall& call) {
    const Target target(call);
    const bool has_rule = target.rule.translate != nullptr && !call.results.empty();
    if (const std::string obstacle = ObstacleOf(call); !obstacle.empty()) graph_.Fail(obstacle);
    size_t bound = has_rule && !graph_.failed() ? Apply(call, target) : 0;
    if (graph_.failed()) bound = 0;
    const std::string reason = bound > 0 ? "only its first result is supported" : graph_.failure();
    if (bound == 0 && !target.is_pure) result_.effects.push_back(Lacking(call, {}, reason));
    for (size_t i = bound; i < call.results.size(); ++i)
      Define(call.results[i], Lacking(call, TypeOf(program_.tensors[call.results[i]]), reason));
  }

  const AtenGraph& program_;
  Translation result_;
  TermGraph& graph_;
  NarrowTypes narrow_;
  std::vector<Binding> bindings_;
  std::vector<Storage> storages_;
  int64_t lacking_ = 0;
};

}  // namespace

absl::StatusOr<Translation> Translate(const AtenGraph& program, StoredTensors& stored) {
  return Translator(program).Run(stored);
}

}  // namespace npukit::frontend
