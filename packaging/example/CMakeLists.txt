cmake_minimum_required(VERSION 3.22)
project(transfer LANGUAGES CXX)

find_package(gitkv 0.1 REQUIRED)

add_executable(transfer transfer.cc)
target_link_libraries(transfer PRIVATE gitkv::gitkv)
