#include "tests/model/trial.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <deque>
#include <fstream>
#include <iostream>

#include "tests/model/posix.h"

namespace model {
namespace {

constexpr const char* kJournal = "journal";
constexpr size_t kReportedLines = 60;

void print_end_of_journal() {
  std::deque<std::string> lines;
  std::ifstream journal(kJournal);
  for (std::string line; std::getline(journal, line);) {
    lines.push_back(line);
    if (lines.size() > kReportedLines) lines.pop_front();
  }
  for (const std::string& line : lines) std::cerr << "  " << line << "\n";
}

}  // namespace

uint64_t setting(const char* variable, uint64_t fallback) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : fallback;
}

void note(const std::string& line) {
  static const File journal(kJournal, O_WRONLY | O_CREAT | O_APPEND);
  static const auto start = std::chrono::steady_clock::now();
  const auto elapsed = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  journal.write(std::to_string(elapsed.count()) + " ms  " + line + "\n");
}

void require_equal(const std::string& what, const std::string& expected, const std::string& actual) {
  if (expected != actual) throw std::runtime_error(what + "\n  expected: " + expected + "\n    actual: " + actual);
}

int run_trial(const std::function<void(Random&)>& body) {
  const uint64_t seed = setting("MODEL_SEED", 1);
  std::cout << "MODEL_SEED=" << seed << std::endl;
  umask(022);
  try {
    Random random(seed);
    body(random);
    return 0;
  } catch (const std::exception& failure) {
    std::cerr << "The last steps:\n";
    print_end_of_journal();
    std::cerr << "Failed with MODEL_SEED=" << seed << ": " << failure.what() << "\n";
    return 1;
  }
}

}  // namespace model
