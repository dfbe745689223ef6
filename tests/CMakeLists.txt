find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp simulation/*.cpp)
add_executable(grinder-tests ${sources})
target_link_libraries(grinder-tests PRIVATE grinder_cli grinder_daemon
  GTest::gtest GTest::gmock rapidcheck)
