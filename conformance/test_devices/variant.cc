#include "conformance/test_devices/variant.h"

#include <algorithm>

namespace npukit::conformance {

std::vector<Variant> FaultyVariants() {
  std::vector<Variant> all;
  for (const auto part : {SmallFaults(), DeploymentFaults(), FirstBlindFaults(),
                          SecondBlindFaults(), ThirdBlindFaults()})
    all.insert(all.end(), part.begin(), part.end());
  return all;
}

std::optional<Variant> VariantNamed(std::string_view name) {
  std::vector<Variant> all = FaultyVariants();
  all.insert(all.end(), LegalVariants().begin(), LegalVariants().end());
  const auto found = std::ranges::find(all, name, &Variant::name);
  return found == all.end() ? std::nullopt : std::optional(*found);
}

}  // namespace npukit::conformance
