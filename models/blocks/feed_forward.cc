#include "models/blocks/feed_forward.h"

#include <string_view>

#include "models/blocks/stack_context.h"

namespace npukit {

ValueId FeedForward::Build(StackContext& context, ValueId x) const {
  Network& net = context.net();
  const auto project = [&](ValueId from, const Projection& projection, std::string_view label) {
    context.Label(label);
    return context.KeepInRange(net.Project(from, projection, WeightRole::kProjection));
  };
  const bool gated = !gate.name.empty();
  ValueId inner = gated ? project(x, gate, "mlp.gate") : project(x, up, "mlp.up");
  inner = context.KeepInRange(net.Activate(inner, activation));
  if (gated) inner = context.KeepInRange(net.Add(Op::kMul, {inner, project(x, up, "mlp.up")}));
  return project(inner, down, "mlp.down");
}

}  // namespace npukit
