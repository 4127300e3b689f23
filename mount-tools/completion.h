#pragma once

#include <string>
#include <vector>

namespace gitkv::tools {

/// Answers a shell, which gives the words after `gitkv` up to the one being typed. The first line is `files`,
/// `directories`, `keys` or `words`. After the last two, each line has a candidate, and perhaps a tab and what it does.
/// Keys come from the local state, so it never waits for the network.
std::string complete(std::vector<std::string> words);

}  // namespace gitkv::tools
