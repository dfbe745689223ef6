# The libraries in a fully static build; see scripts/dist. GRINDER_STATIC_LIBRARIES holds Debian's -dev
# packages for the target, unpacked. Their own CMake files describe shared libraries, so the targets are made here.
set(static_root ${GRINDER_STATIC_LIBRARIES}/usr)
set(triplet ${CMAKE_LIBRARY_ARCHITECTURE})
find_package(Threads REQUIRED)
include_directories(SYSTEM ${static_root}/include ${static_root}/include/${triplet})
add_compile_options(-ffunction-sections -fdata-sections -fstack-protector-strong -D_FORTIFY_SOURCE=2 -Wno-psabi)
add_link_options(-static -s -Wl,--gc-sections)

function(static_library target)
  list(TRANSFORM ARGN REPLACE ".+" "${static_root}/lib/${triplet}/lib\\0.a" OUTPUT_VARIABLE archives)
  add_library(${target} INTERFACE IMPORTED)
  target_link_libraries(${target} INTERFACE ${archives})
endfunction()

static_library(OpenSSL::Crypto crypto)
static_library(OpenSSL::SSL ssl crypto)
static_library(PkgConfig::zstd zstd)
static_library(PkgConfig::re2 re2)
static_library(pugixml pugixml)
static_library(Boost::url boost_url)
set(BOOST_URL_LIBRARY Boost::url)
static_library(SQLite::SQLite3 sqlite3)
static_library(ZLIB::ZLIB z)
# Debian's own needs Kerberos, which cannot be linked statically, so scripts/install-dist.sh builds one without.
static_library(CURL::libcurl curl ssl crypto z)
set(MIMALLOC_LIBRARY ${static_root}/lib/${triplet}/mimalloc.o CACHE FILEPATH "")
# Without libxml2, and so without ICU: only the xar format needs it, and grinder never asks for that.
static_library(LibArchive::LibArchive archive nettle acl lzma zstd lz4 bz2 z)

# The rest is headers, which are the same for every architecture. Debian's cross compilers look in /usr/include last.
add_library(Boost::headers INTERFACE IMPORTED)
add_library(CLI11::CLI11 INTERFACE IMPORTED)

# Debian has no static fmt, spdlog or toml++. The two that several files use are compiled once.
add_library(static_fmt STATIC schema/static/fmt_library.cpp)
add_library(fmt::fmt ALIAS static_fmt)
add_library(spdlog::spdlog ALIAS static_fmt)
add_library(static_toml STATIC schema/static/toml_library.cpp)
target_compile_definitions(static_toml PUBLIC TOML_HEADER_ONLY=0 TOML_ENABLE_FORMATTERS=0)
add_library(tomlplusplus::tomlplusplus ALIAS static_toml)

# The linker warns of dlopen, getaddrinfo and gethostbyname. This file is what makes them safe.
add_library(static_host_system OBJECT schema/static/host_system.cpp)
target_include_directories(static_host_system PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(static_host_system PRIVATE GRINDER_TRIPLET="${triplet}")
foreach(name setlocale nl_langinfo iconv_open confstr getaddrinfo X509_get_default_cert_file)
  target_link_options(static_host_system INTERFACE -Wl,--wrap=${name})
endforeach()
