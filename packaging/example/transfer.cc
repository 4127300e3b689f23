// Moves points between two accounts, which each start with 100. However many machines run it at once, no point is made
// or lost.
//
// usage: transfer STORE FROM TO POINTS

#include <gitkv/gitkv.h>

#include <iostream>

namespace {

void transfer(gitkv::Database& database, const std::string& from, const std::string& to, int points) {
  database.transact([&](gitkv::Database::Transaction& transaction) {
    for (const auto& [name, change] : {std::pair(from, -points), std::pair(to, points)}) {
      const std::string key = "accounts/" + name;
      const int balance = std::stoi(transaction.get(key).value_or("100")) + change;
      if (balance < 0) throw std::runtime_error(name + " has too few points");
      transaction.put(key, std::to_string(balance));
    }
  });
}

}  // namespace

int main(int count, char** words) {
  if (count != 5) {
    std::cerr << "usage: transfer STORE FROM TO POINTS\n";
    return 2;
  }
  try {
    gitkv::Database database(words[1], {.create = true});
    transfer(database, words[2], words[3], std::stoi(words[4]));
    for (const std::string& key : database.keys("accounts/"))
      std::cout << key << ' ' << database.get(key).value() << '\n';
    return 0;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}
