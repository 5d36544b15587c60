#include "models/text/jinja/interpreter.h"

#include <random>

#include "sdk/base/testing.h"

namespace npukit::jinja {
namespace {

Json Goldens() { return Json::Load("models/text/jinja/testdata/goldens.json").value(); }

absl::StatusOr<std::string> Expand(std::string_view source, const Json& variables = {}) {
  NPUKIT_ASSIGN_OR_RETURN(const Node root, Parse(source));
  return Render(root, variables);
}

std::string Times(int count, std::string_view text) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

TEST(JinjaTest, SnippetsMatchTransformers) {
  const Json goldens = Goldens();
  const Json& snippets = goldens["snippets"];
  ASSERT_GE(snippets.size(), 40);
  for (const std::string& source : snippets.keys()) {
    const absl::StatusOr<std::string> found = Expand(source, goldens["variables"]);
    EXPECT_EQ(found.value_or(found.status().ToString()), snippets[source].as_string()) << source;
  }
}

TEST(JinjaTest, NamesTheLineAndTheCause) {
  for (const auto& [source, error] : std::vector<std::pair<const char*, const char*>>{
           {"{% include 'other' %}", "the tag `include` is not supported"},
           {"{{ 'a' | wordwrap }}", "the filter `wordwrap` is not supported"},
           {"{{ 1 is escaped }}", "the test `escaped` is not supported"},
           {"{{ [].append(1) }}", "the function or method `append` is not supported"},
           {"{{ '1' | int(base=2) }}", "the argument `base` of `int` is not supported"},
           {"{{ '{1}'.format(1) }}", "`format` has no argument for {1}"},
           {"{{ '{:,}'.format(1) }}", "`,` is not supported in a field of `format`"},
           {"{{ '%s %s' % 1 }}", "a % field has no argument"},
           {"{{ '%s' % (1, 2) }}", "there are more arguments than % fields"},
           {"{{ dict(**[1]) }}", "cannot apply `**` to a list"},
           {"{% raw %}", "`raw` is never closed"},
           {"{{ '%d' % 'a' }}", "cannot apply this format to a string"},
           {"{{ 'a' + [] }}", "cannot apply `+` to a string and a list"},
           {"{{ 'a' + missing }}", "cannot apply `+` to `missing`, which is undefined"},
           {"{{ missing.role }}", "cannot look into `missing`"},
           {"{{ [1, 'a'] | sort }}", "cannot apply `<` to a string and an integer"},
           {"{{ 1 // 0 }}", "division by zero"},
           {"{{ 2 ** 64 }}", "an integer does not fit in 64 bits"},
           {"{% for x in 1 %}{% endfor %}", "cannot iterate over an integer"},
           {"{% set a, b = [1] %}", "cannot unpack 1 values into 2 names"},
           {"{% macro f(a) %}{% endmacro %}{{ f(b=1) }}", "the macro `f` does not take"},
           {"{{ raise_exception('no') }}", "the template refuses these messages: no"},
           {"{% if 1 %}", "expected `endif`, found the end of the template"},
           {"{% if 1 %}{% endfor %}", "expected `endif`, found `endfor`"},
           {"{% endif %}", "`endif` has no block to close"},
           {"{% break %}", "`break` is outside a loop"},
           {"{{ 1 + }}", "expected an expression, found `}}`"},
           {"{{ 'a }}", "a string is never closed"},
           {"{# a", "`{#` is never closed"},
       }) {
    EXPECT_ERROR(Expand(absl::StrCat("a\r\n{# b\n #}", source)), absl::StrCat("line 3: ", error));
  }
}

TEST(JinjaTest, StopsAtItsLimits) {
  const auto repeat = [](std::string_view update) {
    return absl::StrCat("{% set n = namespace(v='x') %}{% for i in range(99999) %}{% set n.v = ",
                        update, " %}{% endfor %}");
  };
  EXPECT_ERROR(Expand(repeat("range(99999) | length")), "more than 10000000 steps");
  EXPECT_ERROR(Expand(repeat("n.v + n.v")), "more than 16777216 bytes");
  EXPECT_ERROR(Expand(repeat("[n.v, n.v]")), "more than 16777216 bytes");
  EXPECT_ERROR(Expand(repeat("[n.v]")), "nests deeper than 256");
  EXPECT_ERROR(Expand("{{ 'ab' * 10 ** 15 }}"), "more than 16777216 bytes");
  EXPECT_ERROR(Expand("{% for i in range(99) %}{{ 'a' * 10 ** 6 }}{% endfor %}"), "16777216 bytes");
  EXPECT_ERROR(Expand("{{ '%99999999999999999999d' % 1 }}"), "more than 16777216 bytes");
  EXPECT_ERROR(Expand("{{ range(*range(99)) }}"), "more than 64 arguments");
  EXPECT_ERROR(Expand("{{ range(10 ** 9) }}"), "a range is longer than 100000");
  EXPECT_ERROR(Expand("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}"), "recurses deeper");
  for (const char* opener : {"(", "[", "-", "not ", "f("}) {
    EXPECT_ERROR(Expand("{{ " + Times(5000, opener) + "1 }}"), "nested deeper than 100");
  }
  EXPECT_ERROR(Expand(Times(5000, "{% if 1 %}")), "nested deeper than 100");
  EXPECT_ERROR(Expand("{{ 1" + Times(5000, " + 1") + " }}"), "chained deeper than 400");
}

// Any of these would run for hours if some of its work were free.
TEST(JinjaTest, PaysForAllItsWork) {
  const std::string setup = "{% set s = 'a' * 8000000 %}{% set n = namespace() %}";
  for (const char* costly : {"(s ~ 'b') in (s ~ s)", "(s ~ s).find(s ~ 'b')", "n[s]",
                             "'' | indent(s)", "'' | indent(8000000)", "'a' * 8000000",
                             "[0] * 100000", "range(99999) | map(attribute=s)"}) {
    EXPECT_ERROR(Expand(absl::StrCat(setup, "{% for i in range(99999) %}{% set x = ", costly,
                                     " %}{% endfor %}")),
                 "more than 10000000 steps");
  }
  std::string up;
  std::string down;
  for (int i = 0; i < 1000; ++i) {
    absl::StrAppend(&up, i, ":0,");
    absl::StrAppend(&down, 999 - i, ":0,");
  }
  EXPECT_ERROR(Expand(absl::StrCat("{% set a, b = {", up, "}, {", down,
                                   "} %}{% for i in range(9999) %}{{ a == b }}{% endfor %}")),
               "more than 10000000 steps");
  EXPECT_ERROR(Expand("{{ " + Times(257, "a") + " }}"), "a name is longer than 256 bytes");
  EXPECT_ERROR(Expand("{{ f(" + Times(65, "1,") + ") }}"), "more than 64 arguments");
}

TEST(JinjaTest, DamagedTemplatesGiveTextOrAnErrorWithALine) {
  const Json goldens = Goldens();
  const std::vector<std::string>& sources = goldens["snippets"].keys();
  std::mt19937 random(1);
  int rendered = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string source = sources[random() % sources.size()];
    const std::string& donor = sources[random() % sources.size()];
    const size_t at = random() % source.size();
    const size_t from = random() % donor.size();
    const size_t size = random() % 8;
    source.replace(at, size, donor, from, size);
    const absl::StatusOr<std::string> result = Expand(source, goldens["variables"]);
    rendered += result.ok() ? 1 : 0;
    if (!result.ok()) {
      ASSERT_THAT(result.status().message(), testing::ContainsRegex("^line |UTF-8")) << source;
    }
  }
  EXPECT_GT(rendered, 500);
}

}  // namespace
}  // namespace npukit::jinja
