// Most of the formats are JSON or fields between tabs, and nearly any change of their bytes makes them malformed. So
// half of the mutations replace a whole word.

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <string_view>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(char* bytes, size_t size, size_t size_max);

namespace gitkv::fuzz {
namespace {

constexpr std::array kEdgeWords{"0",
                                "-1",
                                "1.5",
                                "1e308",
                                "4294967295",
                                "4294967296",
                                "9007199254740991",
                                "9223372036854775807",
                                "-9223372036854775808",
                                "18446744073709551615",
                                "null",
                                "true",
                                "[]",
                                "{}",
                                R"("")",
                                R"("..")",
                                R"("\u0000")",
                                R"("\u001b")",
                                R"("\u009b")",
                                R"("AA==")",
                                R"("0000000000000000000000000000000000000000")"};

/// Strings with their quotes, numbers, and other runs without punctuation.
std::vector<std::string_view> words_in(std::string_view text) {
  constexpr std::string_view kPunctuation = "{}[]:, \t\n";
  std::vector<std::string_view> words;
  for (size_t start = 0; (start = text.find_first_not_of(kPunctuation, start)) != std::string_view::npos;) {
    const bool is_string = text[start] == '"';
    const size_t end = std::min(text.find_first_of(is_string ? "\"" : kPunctuation, start + 1), text.size());
    start += words.emplace_back(text.substr(start, end - start + (is_string ? 1 : 0))).size();
  }
  return words;
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(char* bytes, size_t size, size_t size_max, unsigned seed) {
  std::minstd_rand random(seed);
  const std::vector<std::string_view> words = words_in({bytes, size});
  if (words.empty() || random() % 2 == 0) return LLVMFuzzerMutate(bytes, size, size_max);
  const std::string_view old = words[random() % words.size()];
  const std::string_view word =
      random() % 3 == 0 ? words[random() % words.size()] : kEdgeWords[random() % kEdgeWords.size()];
  return std::string(bytes, size).replace(old.data() - bytes, old.size(), word).copy(bytes, size_max);
}

}  // namespace gitkv::fuzz
