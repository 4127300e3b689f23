# The drivers share no code with the product, so that they can't share its mistakes.
add_library(model-support STATIC host.cc machine.cc posix.cc process.cc snapshot.cc trial.cc)

add_executable(model-test model_test.cc actor.cc calendar.cc choices.cc expiries.cc expiry_operations.cc held_files.cc
               history.cc keeper.cc names.cc operations.cc)
target_link_libraries(model-test PRIVATE model-support)

add_executable(crash-test crash_test.cc writer.cc)
target_link_libraries(crash-test PRIVATE model-support Threads::Threads)
