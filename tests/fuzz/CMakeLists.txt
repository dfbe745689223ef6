# A project of its own, since libFuzzer needs clang and only the parsers have to be built. scripts/fuzz runs it.
cmake_minimum_required(VERSION 3.22)
project(grinder_fuzz LANGUAGES CXX)

get_filename_component(root ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${root} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

find_package(PkgConfig REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET libzstd re2)

set(base bytes clock field files json remove_tree text)
list(TRANSFORM base REPLACE "(.+)" "${root}/schema/base/\\1.cpp")
file(GLOB sources CONFIGURE_DEPENDS ${root}/schema/model/*.cpp ${root}/schema/reports/*.cpp
  ${root}/agent/causes/*.cpp ${root}/agent/test_runners/*.cpp ${root}/agent/verdict/*.cpp)
# Not an archive, from which the linker would leave out the runners: nothing refers to them by name.
add_library(parsers OBJECT ${base} ${sources} ${root}/agent/tools/profile_file.cpp)
target_include_directories(parsers PUBLIC ${root})
target_include_directories(parsers SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
# Clang and gcc give one of fmt's templates different names, so its library cannot be used.
target_link_libraries(parsers PUBLIC Boost::headers OpenSSL::Crypto fmt::fmt-header-only pugixml PkgConfig::libraries)
set_source_files_properties(${root}/schema/base/json.cpp PROPERTIES
  COMPILE_OPTIONS -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/ignored.txt)

foreach(target labels reports profiles signatures documents)
  add_executable(${target} ${target}.cpp)
  target_link_libraries(${target} PRIVATE parsers)
endforeach()
