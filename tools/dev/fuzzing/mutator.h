#ifndef NPUKIT_TOOLS_DEV_FUZZING_MUTATOR_H_
#define NPUKIT_TOOLS_DEV_FUZZING_MUTATOR_H_

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace npukit::fuzzing {

// Edits text by its numbers, words and brackets, so that most mutants get past the syntax and reach
// the code behind it. One seed gives one sequence of edits on every host.
class Mutator {
 public:
  // Pieces of the `donors` and the `words` are spliced into mutants.
  Mutator(std::vector<std::string> donors, std::vector<std::string> words);

  std::string Mutate(std::string text, uint32_t seed);

 private:
  struct Range {
    size_t start = 0;
    size_t size = 0;
  };

  size_t Below(size_t count) { return count == 0 ? 0 : random_() % count; }

  // These are empty if the text has none. An item ends with its comma or its line.
  Range PickRun(std::string_view text, bool (*belongs)(char));
  Range PickValue(std::string_view text);
  Range PickItem(std::string_view text);

  std::string Borrow(Range (Mutator::*pick)(std::string_view));
  std::string Number(std::string_view old);
  std::string Word();
  std::string Value();
  void Edit(std::string& text);

  std::vector<std::string> donors_;
  std::vector<std::string> words_;
  std::mt19937 random_;
};

}  // namespace npukit::fuzzing

#endif  // NPUKIT_TOOLS_DEV_FUZZING_MUTATOR_H_
